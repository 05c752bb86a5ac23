"""A matrix by its components: along Pauli's matrices, or along their like for su(n)."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import sympy as sp

from symlax.algebra import Element, Matrix, entries
from symlax.printing import Formula, pretty
from symlax.printing.factors import common_factor
from symlax.printing.marks import Mark, lowered
from symlax.printing.terminal import WIDTH
from symlax.systems.calculus import SystemRing
from symlax.systems.terms import by_terms

_SPREAD = 1.5  # components with so many times the terms of the entries are not worth spelling


class Notation(NamedTuple):
    """Each claim is a formula for Σ signs[n] · matrix n. The `definitions` follow them on the page.

    `meanings` has the matrix behind each mark, and `values` the formula behind each new name.
    """

    claims: list[tuple[Formula, dict[int, int]]]
    definitions: list[Formula]
    meanings: dict[Mark, sp.Matrix]
    values: dict[sp.Expr, sp.Expr]

    @property
    def formulas(self) -> list[Formula]:
        return [*(formula for formula, _ in self.claims), *self.definitions]

    def equals(self, ring: SystemRing, matrices: Sequence[sp.ImmutableMatrix]) -> bool:
        """Whether the formulas, as they are written, give the matrices back."""
        for formula, signs in self.claims:
            left = sum((sign * matrices[n] for n, sign in signs.items()), 0 * matrices[0])
            if any(map(ring, left - self._matrix(formula.value.subs(self.values), left.rows))):
                return False
        return True

    def _matrix(self, value: sp.Expr, size: int) -> sp.Matrix:
        if value.is_Add or value == 0:
            return sum((self._matrix(term, size) for term in value.args), sp.zeros(size))
        if isinstance(value, Mark):
            return self.meanings[value]
        scalars, [matrix] = value.args_cnc()
        return sp.Mul(*scalars) * self._matrix(matrix, size)


@cache
def basis_of(size: int) -> dict[Mark, sp.ImmutableMatrix]:
    """1 and Pauli's matrices, or E_ij ± E_ji and the E_ii. It is orthogonal under tr X†Y."""

    def unit(i: int, j: int) -> sp.ImmutableMatrix:
        return sp.ImmutableMatrix(sp.SparseMatrix(size, size, {(i, j): 1}))

    if size == 2:
        pauli = [unit(0, 1) + unit(1, 0), sp.I * (unit(1, 0) - unit(0, 1)), unit(0, 0) - unit(1, 1)]
        marks = (Mark(f"σ{lowered(a)}", rf"\,\sigma_{{{a}}}") for a in (1, 2, 3))
        identity = {Mark("𝟙", r"\,\mathbf{1}"): unit(0, 0) + unit(1, 1)}
        return identity | dict(zip(marks, pauli, strict=True))

    def name(i: int, j: int) -> tuple[str, str]:
        return f"E{lowered(i + 1)}{lowered(j + 1)}", f"E_{{{i + 1}{j + 1}}}"

    basis = {Mark(*name(i, i)): unit(i, i) for i in range(size)}
    for i, j in combinations(range(size), 2):
        for sign, between in [(1, "+"), (-1, "-")]:
            texts = (f"({a} {between} {b})" for a, b in zip(name(i, j), name(j, i), strict=True))
            basis[Mark(*texts)] = unit(i, j) + sign * unit(j, i)
    return basis


def _exact_components(ring: SystemRing, matrix: Matrix) -> dict[Mark, Element]:
    """Each entry of a unit has modulus 1, so its inverse is its conjugate."""
    return {
        mark: ring.total(matrix[i][j] / ring(value) for (i, j), value in cells.items()) / len(cells)
        for mark, unit in basis_of(len(matrix)).items()
        for cells in [unit.todok()]
    }


def components(ring: SystemRing, matrix: Matrix) -> dict[Mark, sp.Expr]:
    """Those that do not vanish, each as a sum over the derivatives and the fields."""
    found = _exact_components(ring, matrix)
    jets = ring.free_jets(found.values())
    symbols = [jet.symbol for jet in jets if jet.x or jet.t] or [jet.symbol for jet in jets]
    return {mark: by_terms(ring, value, symbols) for mark, value in found.items() if value}


def in_basis(ring: SystemRing, matrix: Matrix, notation: Notation) -> sp.Expr:
    notation.meanings.update(basis_of(len(matrix)))
    return sp.Add(*(value * mark for mark, value in components(ring, matrix).items()))


def component_notations(
    ring: SystemRing, matrices: Sequence[sp.ImmutableMatrix], labels: Sequence[sp.Expr]
) -> Iterator[Notation]:
    """Components that make the line too long get names, and follow it."""
    exact = list(map(ring.matrix, matrices))
    spread = (value for matrix in exact for value in _exact_components(ring, matrix).values())
    if _terms(spread) >= _SPREAD * _terms(entries(*exact)):
        return
    notation = Notation([], [], dict(basis_of(matrices[0].rows)), {})
    taken = {symbol.name[0] for symbol in sp.Tuple(*matrices, *ring.system.declared).free_symbols}
    letters = [letter for letter in "UVXYPQRW" if letter not in taken]
    for n, (label, matrix) in enumerate(zip(labels, matrices, strict=True)):
        own = components(ring, exact[n])
        common = common_factor(list(own.values()))[0]
        factor = common.as_independent(*common.free_symbols, as_Add=False)[0]
        terms = own if factor == 1 else components(ring, ring.matrix(matrix / factor))
        if len(pretty(_sum(terms))) > WIDTH - 15 and len(letters) > n:
            order = list(basis_of(matrix.rows))
            for number, (mark, value) in enumerate(terms.items(), 1):
                name = sp.Symbol(f"{letters[n]}{order.index(mark) if matrix.rows == 2 else number}")
                notation.definitions.append(Formula(name, value))
                notation.values[name], terms[mark] = value, name
        notation.claims.append((Formula(label, _times(factor, _sum(terms))), {n: 1}))
    yield notation


def _terms(elements: Iterable[Element]) -> int:
    return sum(len(element.parts()[0]) for element in elements)


def _sum(terms: dict[Mark, sp.Expr]) -> sp.Expr:
    return sp.Add(*(value * mark for mark, value in terms.items()))


def _times(factor: sp.Expr, total: sp.Expr) -> sp.Expr:
    is_kept_out = total.is_Add and factor != 1
    return sp.Mul(*sp.Mul.make_args(factor), total, evaluate=not is_kept_out)
