"""A field pair in the user's own variables, in the basis and the grouping that read best."""

from __future__ import annotations

from contextlib import suppress
from itertools import combinations, permutations, product

import sympy as sp

from symlax.algebra import Element, Matrix, add, entries, trace
from symlax.algebra import product as times
from symlax.ansatz.chart import GIVING_UP, Chart
from symlax.rounding.grouping import Writer, width
from symlax.solving import tuning
from symlax.systems import Pair, System, lam
from symlax.systems.calculus import SystemRing


def for_print(pair: Pair, system: System) -> Pair:
    """The same pair up to a gauge. A short polynomial one stays as it is."""
    pair = _real_companion(pair, system) or pair
    given = [*pair.first, *pair.second]
    room = sum(map(width, given))
    if room < tuning.SHORT_PAIR and _is_expanded(given):
        return pair
    with suppress(*GIVING_UP):
        chart, size = Chart(system, given), pair.first.rows
        chart(lam)
        own = [[list(map(chart, row)) for row in m.tolist()] for m in (pair.first, pair.second)]
        matrices = _aligned(chart, _without_trace(chart, own))
        powers = sp.Tuple(*given).atoms(sp.Pow)
        below = (p.base for p in powers if not (p.exp.is_Integer and p.exp > 0))
        options = [matrices]
        if size == 2 and not system.constraints and any(map(system.jets_in, below)):
            options.append(_without_poles_of_gauge(chart, matrices))
        writer = Writer(chart)
        forms = [list(map(writer, entries(*option))) for option in options]
        widths = [sum(entry.width for entry in form) for form in forms]
        best = -1 if widths[-1] < tuning.GROUPING_GAIN * widths[0] else 0
        is_same = options[best] == own
        if is_same and _is_expanded(given) and widths[best] > tuning.GROUPING_GAIN * room:
            return pair
        written = [
            old if is_same and width(old) <= new.width else new.expression()
            for old, new in zip(given, forms[best], strict=True)
        ]
        halves = written[: size**2], written[size**2 :]
        first, second = (sp.ImmutableMatrix(size, size, half) for half in halves)
        return Pair(first, second, pair.curve)
    return pair


def _real_companion(pair: Pair, system: System) -> Pair | None:
    """A complex A_x = [[a, b], [c, −a]] with a constant b as [[0, 1], [V, 0]], if that is real."""
    if pair.curve or pair.first.rows != 2 or not pair.first.has(sp.I) or system.constraints:
        return None
    for transposed in (False, True):
        first, second = ((-m.T if transposed else m) for m in (pair.first, pair.second))
        a, b = first[0, :]
        if a == 0 or b == 0 or system.jets_in(b) or first.trace() != 0:
            continue
        with suppress(*GIVING_UP):
            ring = SystemRing(system, [*first, *second])
            gauge = ring.matrix(sp.Matrix([[1, 0], [a, b]]))
            undo = ring.matrix(sp.Matrix([[1, 0], [-a / b, 1 / b]]))
            turned = (
                times(add(times(gauge, ring.matrix(matrix)), d.matrix(gauge)), undo)
                for matrix, d in ((first, ring.d_x), (second, ring.d_t))
            )
            both = [sp.ImmutableMatrix(2, 2, list(map(ring.to_sympy, entries(m)))) for m in turned]
            for unit in (1, sp.I):
                written = [matrix.xreplace({lam: unit * lam}).expand() for matrix in both]
                if not sp.Tuple(*written).has(sp.I):
                    return Pair(written[0], written[1])
    return None


def _is_expanded(given: list[sp.Expr]) -> bool:
    return not any(part.has(sp.Add) for entry in given for part in entry.args if entry.is_Add) and (
        not any(entry.has(sp.Add) for entry in given if not entry.is_Add)
    )


def _terms(matrices: list[Matrix]) -> int:
    return sum(e.size() + e.denominator().total_degree() for e in entries(*matrices))


def _without_trace(chart: Chart, matrices: list[Matrix]) -> list[Matrix]:
    """The trace is flat by itself, so it may go if that is shorter."""
    axes = range(len(matrices[0]))
    traceless = [
        [[m[i][j] - share * int(i == j) for j in axes] for i in axes]
        for m in matrices
        for share in [trace(m) / len(axes)]
    ]
    return min(matrices, traceless, key=_terms)


def _without_poles_of_gauge(chart: Chart, matrices: list[Matrix]) -> list[Matrix]:
    """A 2×2 pair after diagonal gauges by its own denominators and roots, while they shorten it."""
    places = (p for entry in entries(*matrices) for p in chart.places(entry.denominator()))
    roots = (
        k for e in entries(*matrices) for k in e.support() if k and chart.generators[k].relation
    )
    factors = [
        f
        for f in dict.fromkeys([*places, *map(chart.generator, roots)])
        if not (f.is_constant() or chart.derivatives_in(f))
    ]
    for angle in chart.angles.values():
        circle = chart.circle(angle)
        degrees = [chart.degree(f, angle.tangent) for f in factors]
        factors = [f / circle ** ((k + 1) // 2) for f, k in zip(factors, degrees, strict=True)]

    def gauged(factor: Element) -> list[Matrix]:
        slopes = (chart.along(factor, *d) / (2 * factor) for d in ((1, 0), (0, 1)))
        return [
            [[a + slope, b * factor], [c / factor, d - slope]]
            for ((a, b), (c, d)), slope in zip(matrices, slopes, strict=True)
        ]

    for _ in range(2 * len(factors)):
        best = min(matrices, *(gauged(f**sign) for f in factors for sign in (1, -1)), key=_terms)
        if best is matrices:
            break
        matrices = best
    return matrices


def _aligned(chart: Chart, matrices: list[Matrix]) -> list[Matrix]:
    """Where each generator has fields of its own, the generators in the order of the fields."""
    fields, size = chart.system.variables, len(matrices[0])

    def held(*elements: Element) -> list[int]:
        symbols = (chart.generators[k].expression for e in elements for k in e.support())
        jets = (chart.system.jet_of(symbol) for symbol in symbols if symbol.is_Symbol)
        return sorted({fields.index(jet.variable) for jet in jets if jet})

    def are_apart(groups: list[list[int]]) -> bool:
        return all(groups) and not any(set(a) & set(b) for a, b in combinations(groups, 2))

    i = chart.imaginary_unit
    if size == 2 and not any(map(trace, matrices)):
        # Components along the Pauli matrices. A rotation of these is a gauge.
        vectors = [[(b + c) / 2, i * (b - c) / 2, a] for (a, b), (c, _) in matrices]
        groups = [held(*axis) for axis in zip(*vectors, strict=True)]
        if not are_apart(groups) or not any(0 in e.support() for e in entries(*matrices)):
            return matrices
        order = sorted(range(3), key=groups.__getitem__)
        parity = 1 if order[1] == (order[0] + 1) % 3 else -1
        options = [
            [
                [v[k] * s for k, s in zip(order, (a, b, parity * a * b), strict=True)]
                for v in vectors
            ]
            for a, b in product((1, -1), repeat=2)
        ]
        best = min(options, key=lambda option: len({_lead(chart, v) for v in option[0]}))
        return [[[z, x - i * y], [x + i * y, -z]] for x, y, z in best]
    above = list(combinations(range(size), 2))
    first = matrices[0]
    if size > 4 or not are_apart([held(first[a][b], first[b][a]) for a, b in above]):
        return matrices
    places = min(
        permutations(range(size)),
        key=lambda p: [held(first[p[a]][p[b]], first[p[b]][p[a]]) for a, b in above],
    )
    return [[[m[a][b] for b in places] for a in places] for m in matrices]


def _lead(chart: Chart, element: Element) -> bool:
    """The sign of its first field's term."""
    terms = chart.terms(element.parts()[0])
    moving = [k for k in element.support() if not chart.generators[k].constant]
    first = min(moving, key=lambda k: str(chart.generators[k].expression), default=None)
    return next((number > 0 for powers, number in terms if first in powers), True)
