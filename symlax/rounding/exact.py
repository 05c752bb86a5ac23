"""The exact family through a sparse numerical solution, as a pair in sympy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, count

import numpy as np
import sympy as sp
from flint import fmpq

from symlax.algebra import Element
from symlax.algebra.building import added, multiplied
from symlax.ansatz.layout import Layout, Place
from symlax.ansatz.table import Table
from symlax.rounding.coefficients import Coefficient
from symlax.rounding.explicit import shortened
from symlax.rounding.sparsify import Pinned
from symlax.rounding.specialise import STEP, specialise
from symlax.rounding.tidy import CURVE, Entries, Tidier, is_real
from symlax.solving import tuning
from symlax.solving.curves import parametrise, spectral_curve
from symlax.solving.elimination import Equation, GuidedElimination
from symlax.solving.equations import expand
from symlax.solving.guided_field import GuidedField
from symlax.solving.merit import Merit
from symlax.solving.methods import method_of
from symlax.systems import Pair, lam

#: Further equations, given the field and the unknown's number for each entry that is not zero.
Ties = Callable[[GuidedField, dict[Place, int]], list[Equation]]


class TooManyParametersError(Exception):
    """The family is not rational, so the spare parameters must be fixed numerically first."""


@dataclass(frozen=True)
class _Graded:
    """`merit` is that of the exact family. `cost` ranks pairs by how pleasant they are to read."""

    merit: Merit
    cost: float
    is_real: bool
    has_curve: bool

    def price(self, can_be_real: bool) -> float:
        return self.cost * (tuning.COMPLEX_PENALTY if can_be_real and not self.is_real else 1)

    def is_plain(self, can_be_real: bool) -> bool:
        return not self.has_curve and (self.is_real or not can_be_real)

    def rank(self, can_be_real: bool) -> tuple[object, ...]:
        """The least is the best."""
        return tuple(-rank for rank in self.merit.ranks), self.price(can_be_real)


@dataclass(frozen=True)
class Rounded(_Graded):
    pair: Pair


@dataclass(frozen=True)
class Draft(_Graded):
    """It is written in sympy only if it is the best of its rivals."""

    write: Callable[[], Pair]

    def finished(self) -> Rounded:
        return Rounded(self.merit, self.cost, self.is_real, self.has_curve, self.write())


@dataclass(frozen=True)
class Sparse:
    """A numerical solution in true units. The `ties` may hold `extra` unknowns."""

    matrices: np.ndarray
    pinned: Pinned
    known: dict[Place, sp.Expr]
    ties: Ties
    extra: np.ndarray
    is_gauge_free: bool


def make_exact(table: Table, sparse: Sparse) -> Draft:
    system, size = table.setting.system, sparse.matrices.shape[-1]
    layout = Layout.of_mask(sparse.matrices != 0, traceless=False)
    places = list(zip(layout.f.tolist(), layout.i.tolist(), layout.j.tolist(), strict=True))
    number = {place: k for k, place in enumerate(places)}
    field = GuidedField(table.setting.numbers.symbols)
    equations = sparse.ties(field, number) + flatness_equations(table, layout, field)
    point = np.concatenate([layout.points(sparse.matrices), sparse.extra])
    known = {number[place]: field.ring(value) for place, value in sparse.known.items()}
    state = GuidedElimination(field, point, known)
    state.solve(equations)
    parametrise(state)

    def measure(values: np.ndarray) -> Merit:
        family = layout.matrices(values[:, : layout.count]) / table.units[:, None, None]
        family = family * _balance(family[0])
        return sparse.pinned.judge.merit(family, (family[1:3] - family[0]) / STEP)

    has_lam = any(atom.kind == "lam" for atom in table.setting.model.atoms)
    is_scalable = method_of(system.kind).is_scalable
    if not state.relations:
        merit, curve = specialise(state, measure, int(not has_lam), is_scalable), []
    elif len(field.parameters) - len(state.relations) > (not has_lam):
        raise TooManyParametersError
    else:
        merit, curve = sparse.pinned.merit, spectral_curve(state)
    values = {place: state.values[k] for place, k in number.items() if state.values[k]}
    values |= {(CURVE, k, k): equation for k, equation in enumerate(curve)}
    free = sparse.is_gauge_free
    tidier = Tidier(field, table.split, size, gauge=free, scale=free and is_scalable)
    entries = tidier(values)
    held = {k for entry in entries.values() for k in entry.shape.support}
    roots = [k for k in held if k and field.ring.generators[k].relation]
    cost = tidier.cost(entries) * (1 + len(roots) / 2 + len(curve))

    def write() -> Pair:
        pair = _as_pair(table, field, entries, size, len(curve))
        return (
            shortened(pair, system) if free and system.explicit and system.kind.extended else pair
        )

    return Draft(merit, cost, is_real(entries.values()), bool(curve), write)


def flatness_equations(table: Table, layout: Layout, field: GuidedField) -> list[Equation]:
    """For a layout with one unknown in each place."""
    constants, ring = table.setting.model.constants, field.ring
    by_value = cache(lambda exact: ring(constants.to_sympy(exact)))

    @cache
    def converted(term: int, sign: float) -> Element:
        rational = table.exact[term].rational()
        if rational is not None:
            return ring.number(rational if sign > 0 else -rational)
        return by_value(table.exact[term]) if sign > 0 else -converted(term, 1)

    rows: dict[int, Equation] = defaultdict(list)
    is_diagonal = [*(layout.i == layout.j).tolist(), False]
    for row, term, a, b, sign in zip(
        *(part.tolist() for part in expand(table.terms, layout)), strict=True
    ):
        if not (is_diagonal[a] and is_diagonal[b]):
            rows[row].append((converted(term, sign), (a,) if b < 0 else (a, b)))
    return list(rows.values())


def _balance(matrices: np.ndarray) -> np.ndarray:
    """The diagonal gauge that evens out the entries, which simple values may have spread."""
    links = np.abs(matrices).sum(axis=0) * (1 - np.eye(matrices.shape[-1])) + 1e-30
    scales = np.ones(len(links))
    for _ in range(8):
        balanced = links * scales / scales[:, None]
        ratios = balanced.sum(axis=1) / balanced.sum(axis=0)
        scales *= np.minimum(np.maximum(ratios, 1e-8), 1e8) ** 0.25
        if ratios.max() < (1e8 if len(links) == 2 else 2):  # two rows are even after one step
            break
    return scales / scales[:, None]


def _names(taken: tuple[sp.Symbol, ...]) -> Iterator[sp.Symbol]:
    names = chain(["mu", "nu"], (f"mu{k}" for k in count(1)))
    return (symbol for name in names if (symbol := sp.Symbol(name)) not in taken)


def _as_pair(table: Table, field: GuidedField, entries: Entries, size: int, bound: int) -> Pair:
    """The last `bound` parameters are tied by the curve. A free one before them is λ."""
    ring, model = field.ring, table.setting.model
    names = chain([lam] * (len(field.parameters) - bound), _names(model.system.declared))
    for index, name in zip(field.parameters, names, strict=False):
        ring.generators[index].expression = name
    sums: dict[Place, list[sp.Expr]] = defaultdict(list)
    curve = []
    function = cache(lambda f: model.expression(table.functions[f]))

    written = cache(lambda value: ring.to_sympy(value.element))

    def terms(value: Coefficient) -> list[list[sp.Expr]]:
        """The factors of each term. A fraction keeps its number in its numerator."""
        if not value.shape.element.parts()[1].is_one():
            return [[term] for term in sp.Add.make_args(written(value))]
        number = sp.Rational(int(value.number.p), int(value.number.q))
        return [[number, term] for term in sp.Add.make_args(written(value.shape.times(fmpq(1))))]

    for (f, i, j), entry in entries.items():
        if f == CURVE:
            curve.append(written(entry))
            continue
        is_second = f >= table.split
        signed = entry.shape.times(entry.number * (model.system.kind.sign if is_second else 1))
        sums[is_second, i, j] += [multiplied([*term, function(f)]) for term in terms(signed)]
    first, second = (
        sp.ImmutableMatrix(
            size, size, [added(sums[k, i, j]) for i in range(size) for j in range(size)]
        )
        for k in (0, 1)
    )
    return Pair(first, second, tuple(curve))
