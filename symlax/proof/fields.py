"""The verdict on a flat pair for a field system."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from flint import nmod_mat, nmod_poly

from symlax.algebra import Element, Matrix, Point, Span, entries, trace
from symlax.algebra.series import Germ
from symlax.proof.characteristic import (
    OffShell,
    Operator,
    OverdeterminedError,
    characteristic_matrices,
)
from symlax.proof.connection import Connection
from symlax.proof.invariants import Sample, covariant_series, germ_at, with_slope
from symlax.proof.lie import bracket, derived_series, is_solvable, lie_algebra
from symlax.proof.transport import carried_functions
from symlax.proof.verdict import Finding
from symlax.systems.model import Jet

MAX_FAMILY_ORDER = 40
NOT_EVIDENCE = "By itself this is no evidence of integrability."


def field_findings(connection: Connection) -> Iterator[Finding]:
    """Ever better findings. Each stands if the work runs out before the next."""
    flat = "The pair is flat"
    yield Finding("fake", f"{flat}. Whether it is solvable was not decided.", decided=False)
    try:
        characteristics = characteristic_matrices(connection)
    except OverdeterminedError as error:
        reason = (
            f"{flat}, but it depends on {error}, whose derivative a constraint fixes, and its "
            "algebra cannot be found then. Solve the constraint and state the system without it."
        )
        yield Finding("fake", reason, decided=False)
        return
    point = Point(connection.ring)
    algebra, depth = _algebra(connection, characteristics, point)
    if is_solvable(point, algebra):
        yield _fake(characteristics, derived_series(point, algebra))
        return
    start = f"{flat} and not solvable in any gauge"
    yield Finding("partial", f"{start}. The further tests were not decided.", decided=False)
    tests = FieldTests(connection, characteristics, depth)
    ranks = tests.ranks(point)
    if shortfall := tests.shortfall(ranks, point):
        reason = f"{start}, but {shortfall} {NOT_EVIDENCE}"
        yield Finding(
            "partial",
            reason,
            _shown(characteristics),
            holds_at=lambda at: not is_solvable(at, _algebra(connection, characteristics, at)[0]),
            suspects=tests.suspects,
        )
        return
    pinned = " once the carried functions below are given" if tests.carried else ""
    reason = (
        f"{flat} on solutions. Every equation follows from the flatness of simple factors of its "
        f"algebra (of dimension {len(algebra)}) in which no gauge removes λ. A_t is not f·A_x up "
        f"to gauge, and A_x admits no family of flows with a free function{pinned} (tested to "
        f"order {tests.length - 1} in that function)."
    )
    carried: list[tuple[str, Element | Matrix]] = [
        ("a function that the flow only carries along", function) for function, _ in tests.carried
    ]
    finding = Finding("genuine", reason, carried, holds_at=tests.pass_at, suspects=tests.suspects)
    yield finding
    finding.witness = [*tests.invariant(point), *carried]


def _algebra(
    connection: Connection, characteristics: dict[Jet, Matrix], point: Point
) -> tuple[list[nmod_mat], int]:
    """The algebra of the covariant derivatives of C, and the depth at which their span closes."""
    matrices = list(characteristics.values())
    mixed = any(equation.lhs.x for equation in connection.ring.system.equations)
    newest, length, known = matrices, 4, -1
    while True:
        germ = germ_at(connection, point, length)
        derivatives = covariant_series(germ, connection.a_x, matrices)
        span, depth = Span(point.prime), 0
        while depth < length and any([span.add(d.entries()) for d in derivatives[depth::length]]):  # noqa: C419
            depth += 1
        if depth == length:
            length *= 2
            continue
        algebra = lie_algebra(point, derivatives)
        # For evolution equations ∇_t C is a combination of the ∇_xᵏC. For others it may be new.
        if not mixed or len(span) == known or not is_solvable(point, algebra):
            return algebra, depth
        known, newest = len(span), [connection.covariant_t(c) for c in newest]
        matrices = matrices + newest


def _shown(characteristics: dict[Jet, Matrix]) -> list[tuple[str, Element | Matrix]]:
    return [
        (f"characteristic matrix C for {unknown.symbol}", matrix)
        for unknown, matrix in characteristics.items()
    ]


def _fake(characteristics: dict[Jet, Matrix], dimensions: list[int]) -> Finding:
    if not dimensions[0]:
        reason = (
            "The pair is flat, but it is pure gauge: its characteristic matrices vanish, so it "
            "says nothing about the equations."
        )
        return Finding("fake", reason)
    if len(dimensions) == 2:
        kind = f"an abelian algebra of dimension {dimensions[0]}"
        meaning = "conservation laws or linear equations"
    else:
        series = ", ".join(map(str, dimensions))
        kind = f"a solvable algebra, whose derived series has the dimensions {series}"
        meaning = "conservation laws, one on top of another"
    reason = (
        f"The pair is flat, but its characteristic matrices generate {kind}. So in some gauge it "
        f"is triangular, and it states only {meaning}."
    )
    return Finding("fake", reason, _shown(characteristics))


@dataclass
class Ranks:
    """What the invariants that change with λ see at one point.

    `columns` spans their values on the ∇ᵏC_j. `motion` spans them on the rows C_k, then ∇_x C_j
    and ∇_t C_j, which decide whether A_t is f·A_x.
    """

    germ: Germ
    columns: list[list[int]]
    motion: list[list[int]]


class FieldTests:
    """The tests for `genuine`. Each passes when a rank is high enough, so one point proves it."""

    def __init__(
        self, connection: Connection, characteristics: dict[Jet, Matrix], depth: int
    ) -> None:
        self.connection, self.characteristics = connection, characteristics
        self.unknowns = list(characteristics)
        self.length = 1 + max(depth, self._family_order())
        self.carried: list[tuple[Element, Operator]] = []
        matrices = list(characteristics.values())
        self._a_x, self._a_t, *self._matrices = (
            with_slope(connection, m) for m in [connection.a_x, connection.a_t, *matrices]
        )
        self._rates = [connection.ring.d_t.matrix(matrix) for matrix in self._matrices]

    def _family_order(self) -> int:
        """How high to look: a gauge can trade a derivative in A_x for a power of λ."""
        ring, a_x = self.connection.ring, entries(self.connection.a_x)
        orders: dict[object, int] = {}
        for jet in ring.free_jets(a_x):
            orders[jet.variable, jet.t] = max(jet.x, orders.get((jet.variable, jet.t), 0))
        slots = [ring.slot(k) for k in self.connection.spectral]
        degrees = [[sum(part.degrees()[s] for s in slots) for part in e.parts()] for e in a_x if e]
        degree = sum(int(max(column)) for column in zip(*degrees, strict=True))
        return min(MAX_FAMILY_ORDER, 3 + sum(orders.values()) + len(self.connection.a_x) * degree)

    def ranks(self, point: Point) -> Ranks:
        ranks = Ranks(germ_at(self.connection, point, self.length), [], [])
        count = len(self.unknowns)
        columns, motion, germ = Span(point.prime), Span(point.prime), ranks.germ
        while True:
            sample = Sample(germ, self._a_x, self._matrices)
            before = len(columns) + len(motion)
            ranks.columns += sample.extend(columns, sample.derivatives)
            if not self._moves(ranks):
                values = sample.derivatives[:: self.length]
                a_t = germ.point.matrix(self._a_t)
                in_t = [
                    germ.point.matrix(rate) + bracket(value, a_t)
                    for rate, value in zip(self._rates, values, strict=True)
                ]
                in_x = sample.derivatives[1 :: self.length]
                ranks.motion += sample.extend(motion, values + in_x + in_t)
            done = len(columns) == count * self.length and self._moves(ranks)
            if done or len(columns) + len(motion) == before:
                return ranks
            germ = germ.moved()

    def _moves(self, ranks: Ranks) -> bool:
        """Whether no f and b free of λ give ∇_t C_j = f ∇_x C_j + Σ b_jk C_k."""
        count, prime = len(self.unknowns), ranks.germ.point.prime
        equations = [
            [0] * (j * count)
            + column[:count]
            + [0] * ((count - 1 - j) * count)
            + [column[count + j], column[2 * count + j]]
            for j in range(count)
            for column in ranks.motion
        ]
        return bool(equations) and nmod_mat(equations, prime).rank() == count**2 + 2

    def _missing(self, ranks: Ranks) -> list[Jet]:
        """The unknowns whose equations do not follow."""
        is_last = OffShell(self.connection.ring).is_last
        own = [j for j, unknown in enumerate(self.unknowns) if is_last(unknown)]
        seen = Span(
            ranks.germ.point.prime, ([c[j * self.length] for j in own] for c in ranks.columns)
        )
        return [self.unknowns[j] for j in own if [int(j == k) for k in own] not in seen]

    def _free_functions(self, ranks: Ranks) -> int:
        """The rank that the ∇ᵏC_j lack, once the carried functions are fixed."""
        full, germ = len(self.unknowns) * self.length, ranks.germ
        if len(ranks.columns) == full:
            return 0
        span = Span(germ.point.prime, ranks.columns)
        for _, adjoint in self.carried:
            while span.add(self._on_random_function(germ, adjoint)):
                pass
        return full - len(span)

    def _on_random_function(self, germ: Germ, operator: Operator) -> list[int]:
        """The Taylor coefficients of Σ Q_ja D_xᵃφ for each j."""
        order = max((a for _, a, _ in operator), default=0)
        tests = [nmod_poly(germ.point.random(self.length + order), germ.point.prime)]
        for _ in range(order):
            tests.append(tests[-1].derivative())
        sums = dict.fromkeys(self.unknowns, tests[0] * 0)
        for (unknown, a, _), coefficient in operator.items():
            sums[unknown] = sums[unknown] + germ(coefficient) * tests[a]
        return [series[k] for series in sums.values() for k in range(self.length)]

    def pass_at(self, point: Point) -> bool:
        ranks = self.ranks(point)
        return self._moves(ranks) and not self._missing(ranks) and not self._free_functions(ranks)

    def shortfall(self, ranks: Ranks, point: Point) -> str:
        """The first test that fails, in words, or nothing."""
        if not ranks.columns:
            if all(e.free_of(self.connection.spectral) for e in entries(self._a_x, self._a_t)):
                return "it has no spectral parameter."
            return (
                "no invariant of its simple factors depends on λ, so a gauge removes λ from them."
            )
        if missing := self._missing(ranks):
            names = ", ".join(str(unknown.variable) for unknown in missing)
            subject = f"equations for {names} do" if missing[1:] else f"equation for {names} does"
            return f"the {subject} not follow from the simple factors in which λ is essential."
        if not self._moves(ranks):
            return (
                "A_t acts as f·A_x does, up to gauge, for a function f free of λ: the flow only "
                "moves the fields along x."
            )
        if self._free_functions(ranks):
            for carried in carried_functions(self.connection, self.characteristics):
                self.carried = carried
                if not self._free_functions(self.ranks(point)):
                    return ""
            return (
                "this A_x admits a family of flows with a free function, such as a change of x or "
                "a field that a gauge removes, and the flow is one of them."
            )
        return ""

    def invariant(self, point: Point) -> list[tuple[str, Element | Matrix]]:
        """The simplest tr(∇ᵃC ∇ᵇC) that depends on λ."""
        germ = germ_at(self.connection, point, self.length)
        sample = Sample(germ, self._a_x, self._matrices)
        stacked = sample.stack(sample.derivatives)
        rows = list(product(self.unknowns, range(self.length)))
        changing = [
            (max(a, b), a + b, first, second)
            for second, ((_, b), word) in enumerate(zip(rows, sample.derivatives, strict=True))
            for first, ((_, a), slope) in enumerate(
                zip(rows, sample.slopes(stacked, word), strict=True)
            )
            if slope
        ]
        if not changing:
            return []
        factors = [rows[k] for k in min(changing)[2:]]
        derivatives: dict[Jet, list[Matrix]] = {}
        for unknown, order in factors:
            known = derivatives.setdefault(unknown, [self.characteristics[unknown]])
            while len(known) <= order:
                known.append(self.connection.covariant_x(known[-1]))
        names = " ".join(f"{'∇' * order}C_{unknown.symbol}" for unknown, order in factors)
        value = trace(*(derivatives[unknown][order] for unknown, order in factors))
        return [(f"a gauge invariant that depends on λ, tr({names})", value)]

    def suspects(self) -> list[Element]:
        matrices: Sequence[Matrix] = list(self.characteristics.values())
        once = [self.connection.covariant_x(c) for c in matrices]
        forms = [trace(a, b) for a in [*matrices, *once] for b in [*matrices, *once]]
        return [*entries(*matrices, *once), *forms]
