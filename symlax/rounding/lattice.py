"""The exact family of pairs through a sparse numerical one.

With the zeros known, the Lax equation is a few short polynomials in the other coefficients. They
are solved one at a time, exactly. The numerical point only says which factor of each to follow.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import isqrt, prod

import numpy as np
import sympy as sp

from symlax.algebra import Element, add, entries, product, scale
from symlax.algebra.linear import coefficients
from symlax.ansatz.lattice import LatticeTable
from symlax.proof.lattice_surface import LatticeSurface
from symlax.proof.work import Meter
from symlax.runner import Deadline
from symlax.systems import Pair, System, lam
from symlax.systems.lattice_ring import LatticeRing

VANISHES = 1e-6  # a polynomial's value, over the sum of its terms' sizes
WORK = 5_000_000
LONGEST = 150  # in terms: a longer equation shows a gauge that was not sparse enough


def exact_pairs(
    system: System, table: LatticeTable, x: np.ndarray, constants: dict[sp.Symbol, complex]
) -> Iterator[Pair]:
    """One for each coefficient that stays free, as λ, with the others at 1. The shortest first."""
    ring, indices, solved = _solved(system, table, x, constants, ())
    if solved is None:
        return
    values = {k: solved.get(index, ring.generator(index)) for k, index in indices.items()}
    free = [index for index in indices.values() if index not in solved]
    found = []
    for spectral in free:
        if Deadline.has_passed():
            return
        for others in (1, 2):
            chosen = {k: ring(lam) if k == spectral else ring.number(others) for k in free}
            try:
                final = {k: ring.substitute(value, chosen) for k, value in values.items()}
            except ZeroDivisionError:
                continue
            if all(final.values()):
                found.append(final)
                break
    for final in sorted(
        found, key=lambda own: sum(v.size() + v.total_degree() for v in own.values())
    ):
        first, second = _matrices(
            table, len(x), {k: sp.factor(ring.to_sympy(v)) for k, v in final.items()}
        )
        yield Pair(first, second)


def exact_member(
    system: System, table: LatticeTable, x: np.ndarray, constants: dict[sp.Symbol, complex]
) -> dict[sp.Symbol, sp.Expr]:
    """The relations among a family's constants that a pair with these zeros needs."""
    ring, _, solved = _solved(system, table, x, constants, system.symbols)
    values = {ring.generators[k].expression: value for k, value in (solved or {}).items()}
    return {s: ring.to_sympy(values[s]) for s in system.symbols if s in values}


def _matrices(
    table: LatticeTable, count: int, values: dict[int, sp.Expr]
) -> list[sp.ImmutableMatrix]:
    functions = [*table.first, *table.second]
    size = isqrt(count // len(functions))
    found = [sp.zeros(size), sp.zeros(size)]
    for k, value in values.items():
        function, cell = divmod(k, size**2)
        found[function >= len(table.first)][cell] += value * functions[function]
    return list(map(sp.ImmutableMatrix, found))


def _solved(
    system: System,
    table: LatticeTable,
    x: np.ndarray,
    constants: dict[sp.Symbol, complex],
    open_constants: tuple[sp.Symbol, ...],
) -> tuple[LatticeRing, dict[int, int], dict[int, Element] | None]:
    """The ring, the generator of each coefficient that is not zero, and those that are solved."""
    unknowns = {int(k): sp.Symbol(f"#{k}") for k in np.flatnonzero(x)}
    point = constants | {symbol: x[k] for k, symbol in unknowns.items()}
    ring, equations = _equations(system, *_matrices(table, len(x), unknowns))
    indices = {k: ring(symbol).support()[0] for k, symbol in unknowns.items()}
    last = [ring(symbol).support()[0] for symbol in open_constants]
    return ring, indices, _Elimination(ring, point, list(indices.values()), last).solve(equations)


def _equations(
    system: System, first: sp.ImmutableMatrix, second: sp.ImmutableMatrix
) -> tuple[LatticeRing, list[Element]]:
    surface = LatticeSurface.of(system, [*first, *second], ())
    assert isinstance(surface, LatticeSurface)
    ambient, ring = surface.ambient, surface.ring
    ambient.meter = ring.meter = Meter(WORK, None)
    lax, partner = ambient.matrix(first), ambient.matrix(second)
    ahead = scale(-1, product(ambient.matrix_at(second, 1), lax))
    residual = entries(add(ambient.d_t.matrix(lax), ahead, product(lax, partner)))
    sides = [surface.restrict(entry.numerator()) for entry in residual]
    constant = {k for k, g in enumerate(ring.generators) if g.constant}
    return ring, [c for side in sides for c in coefficients(side, constant)]


class _Elimination:
    """A constant among `last` is solved for only from an equation that holds no other unknown."""

    def __init__(
        self,
        ring: LatticeRing,
        point: dict[sp.Symbol, complex],
        unknowns: list[int],
        last: list[int],
    ) -> None:
        self._ring, self._point, self._unknowns, self._last = ring, point, [*last, *unknowns], last
        self._values: dict[int, complex] = {}
        self._factors: dict[Element, Element | None] = {}

    def solve(self, equations: list[Element]) -> dict[int, Element] | None:
        """Some unknowns in terms of the others, or None if a curve is left that is not rational."""
        ring, solved = self._ring, dict[int, Element]()
        while equations := [e for e in equations if e]:
            if max(map(Element.size, equations)) > LONGEST or Deadline.has_passed():
                return None
            factors = list(dict.fromkeys(map(self._vanishing_factor, equations)))
            equations = sorted((f for f in factors if f is not None), key=Element.size)
            step = len(equations) == len(factors) and (
                self._linear(equations) or self._quadratic(equations)
            )
            if not step:
                return None

            def put(element: Element, step: dict[int, Element] = step) -> Element:
                return element if element.free_of(set(step)) else ring.substitute(element, step)

            equations = [put(equation).numerator() for equation in equations]
            solved = {k: put(value) for k, value in solved.items()} | step
            if max(map(Element.size, solved.values())) > LONGEST:
                return None
        return solved

    def _open_in(self, equation: Element) -> list[int]:
        held = [k for k in equation.support() if k in self._unknowns]
        return [k for k in held if k not in self._last] or held

    def _vanishing_factor(self, equation: Element) -> Element | None:
        if equation not in self._factors:
            best = min((f for f, _ in equation.factors()), key=self._smallness, default=None)
            self._factors[equation] = best if best and self._smallness(best) < VANISHES else None
        return self._factors[equation]

    def _linear(self, equations: list[Element]) -> dict[int, Element] | None:
        """The shortest step. The later unknowns, which are M's, go first."""
        options: list[tuple[tuple[int, ...], int, Element, Element]] = []
        for equation in equations:
            if options and equation.size() > min(options, key=lambda o: o[0])[0][0]:
                break
            for k in self._open_in(equation):
                rest, *higher = equation.coefficients_in(k)
                if len(higher) == 1 and self._smallness(higher[0]) > VANISHES:
                    cost = equation.size() + 3 * (higher[0].size() - 2), higher[0].total_degree()
                    options.append(((*cost, -self._unknowns.index(k)), k, rest, higher[0]))
        if not options:
            return None
        _, k, rest, slope = min(options, key=lambda option: option[0])
        return {k: -rest / slope}

    def _quadratic(self, equations: list[Element]) -> dict[int, Element] | None:
        """One whose discriminant is a square, up to a factor free of the unknowns."""
        ring, unknowns = self._ring, set(self._unknowns)
        for equation in equations:
            for k in self._open_in(equation):
                if len(parts := equation.coefficients_in(k)) != 3:
                    continue
                c, b, a = parts
                discriminant = b * b - 4 * a * c
                square = prod((f ** (n // 2) for f, n in discriminant.factors()), start=ring.one)
                if (rest := discriminant / square**2).free_of(unknowns):
                    root = square * ring(sp.sqrt(ring.to_sympy(rest)))
                    roots = [(sign * root - b) / (2 * a) for sign in (1, -1)]
                    unknown = ring.generator(k)
                    return {k: min(roots, key=lambda r: self._smallness((unknown - r).numerator()))}
        return None

    def _smallness(self, polynomial: Element) -> float:
        terms = [
            float(number) * prod(self._value(k) ** n for k, n in powers.items())
            for powers, number in self._ring.terms(polynomial.parts()[0])
        ]
        return abs(sum(terms)) / (sum(map(abs, terms)) or 1)

    def _value(self, index: int) -> complex:
        if index not in self._values:
            expression = self._ring.generators[index].expression
            known = expression.xreplace(dict(self._ring.system.parameters)).xreplace(self._point)
            self._values[index] = complex(known)
        return self._values[index]
