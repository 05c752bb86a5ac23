"""The verdict on a flat pair for a field system."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement

from flint import nmod_mat

from symlax.algebra import Element, Matrix, Point, Span, coordinates, entries, trace
from symlax.proof.characteristic import OverdeterminedError, characteristic_matrices
from symlax.proof.connection import Connection
from symlax.proof.excluded import leading_minor
from symlax.proof.invariants import covariant_series, germ_at
from symlax.proof.lie import derived_series, is_solvable, lie_algebra
from symlax.proof.ranks import Ranks, RankTests
from symlax.proof.surface import Surface
from symlax.proof.transport import carried_functions, spectators
from symlax.proof.verdict import WITNESS_TERMS, Finding, Witnesses
from symlax.systems.model import Jet

FLAT = "The pair is flat"
NOT_SOLVABLE = f"{FLAT} and not solvable in any gauge"


def field_findings(connection: Connection, surface: Surface) -> Iterator[Finding]:
    """Ever better findings. Each stands if the work runs out before the next."""
    yield Finding("fake", f"{FLAT}. Whether it is solvable was not decided.", decided=False)
    try:
        yield from _Judge(connection, surface).findings()
    except OverdeterminedError as error:
        reason = (
            f"{FLAT}, but it depends on {error}, whose derivative a constraint fixes, and its "
            "algebra cannot be found then. Solve the constraint and state the system without it."
        )
        yield Finding("fake", reason, decided=False)


class _Judge:
    def __init__(self, connection: Connection, surface: Surface) -> None:
        self.connection, self.surface = connection, surface
        self.matrices = characteristic_matrices(connection, surface)
        self.point = Point(surface.ring)

    def findings(self) -> Iterator[Finding]:
        point = self.point
        algebra, depth = self._algebra(point)
        if is_solvable(point, algebra):
            yield self._fake(derived_series(point, algebra))
            return
        yield Finding(
            "partial", f"{NOT_SOLVABLE}. The other tests were not decided.", decided=False
        )
        tests = RankTests(self.connection, self.surface, self.matrices, depth)
        ranks = tests.ranks(point)
        if shortfall := self._shortfall(tests, ranks):
            yield Finding(
                "partial",
                f"{NOT_SOLVABLE}, but {shortfall} By itself this is no evidence of integrability.",
                self._shown(),
                holds_at=lambda at: not is_solvable(at, self._algebra(at)[0]),
                suspects=self._suspects,
            )
            return
        factors = tests.changing_trace(ranks)
        evidence = f": the gauge invariant {_name(factors)} depends on λ" if factors else ""
        pinned = " once the functions that it only carries along are given" * bool(tests.carried)
        reason = (
            f"{FLAT} on solutions. Every equation follows from the flatness of simple factors of "
            f"its algebra (of dimension {len(algebra)}) in which no gauge removes λ{evidence}. The "
            f"flow is no mere shift along x, and is in no family with a free function{pinned} "
            f"(families of differential order up to {tests.length - 1} were tested)."
        )
        carried: Witnesses = [("a function that is carried along", f) for f, _ in tests.carried]
        finding = Finding(
            "genuine", reason, carried, holds_at=tests.pass_at, suspects=self._suspects
        )
        yield finding
        finding.witness = self._invariant(factors) + carried

    def _algebra(self, point: Point) -> tuple[list[nmod_mat], int]:
        """The algebra of C's covariant derivatives, and the depth at which their span closes."""
        matrices = newest = list(self.matrices.values())
        mixed = any(equation.lhs.x for equation in self.surface.ring.system.equations)
        length, known = 4, -1
        while True:
            germ = germ_at(self.surface, [self.connection.a_x, *matrices], point, length)
            derivatives = covariant_series(germ, self.connection.a_x, matrices)
            span, depth = Span(point.prime), 0
            while depth < length and sum(span.add(d.entries()) for d in derivatives[depth::length]):
                depth += 1
            if depth == length:
                length *= 2
                continue
            algebra = lie_algebra(point, derivatives)
            # For evolution equations ∇_t C is a combination of the ∇_xᵏC. For others it may be new.
            if not mixed or len(span) == known or not is_solvable(point, algebra):
                return algebra, depth
            known, newest = len(span), list(map(self.connection.covariant_t, newest))
            matrices = matrices + newest

    def _shown(self) -> Witnesses:
        return [
            (f"characteristic matrix C_{u.symbol}", self.surface.matrix(c))
            for u, c in self.matrices.items()
            if _is_short(c)
        ]

    def _fake(self, dimensions: list[int]) -> Finding:
        if not dimensions[0]:
            reason = (
                f"{FLAT}, but it is pure gauge: its characteristic matrices vanish, so it says "
                "nothing about the equations."
            )
            return Finding("fake", reason)
        kind = f"an abelian algebra of dimension {dimensions[0]}"
        if len(dimensions) > 2:
            series = ", ".join(map(str, dimensions))
            kind = f"a solvable algebra, whose derived series has the dimensions {series}"
        reason = (
            f"{FLAT}, but its characteristic matrices and their covariant derivatives generate "
            f"{kind}. So it states only conservation laws, or linear equations on top of them."
        )
        return Finding("fake", reason, self._shown())

    def _shortfall(self, tests: RankTests, ranks: Ranks) -> str:
        """The first test that fails, in words, or nothing."""
        if not ranks.columns:
            pair = self.connection
            if all(e.free_of(pair.spectral) for e in entries(pair.a_x, pair.a_t)):
                return "it has no spectral parameter."
            return "no invariant of its simple factors depends on λ: a gauge removes λ from them."
        if missing := tests.missing(ranks):
            names = ", ".join(str(unknown.symbol) for unknown in missing)
            subject = f"equations for {names} do" if missing[1:] else f"equation for {names} does"
            chain = "as a system of first order in t, " * any(u.t for u in self.matrices)
            return (
                f"{chain}the {subject} not follow from the simple factors in which λ is essential."
            )
        if not tests.moves(ranks):
            return (
                "A_t acts as f·A_x does, up to gauge, for a function f free of λ: the flow only "
                "moves the fields along x."
            )
        if tests.free_functions(ranks) and not self._pin(tests):
            return (
                "this A_x admits a family of flows with a free function, such as a change of x or "
                "a field that a gauge removes, and the flow is one of them."
            )
        if found := spectators(self.surface.ring):
            return (
                f"{self.surface.ring.to_sympy(found[0])} is only carried along x at constant "
                "speeds. Any pair can take on such a field, by a block with A_t = f·A_x or by a "
                "free function."
            )
        return ""

    def _pin(self, tests: RankTests) -> bool:
        """Give the tests carried functions that leave no free function, if there are such."""
        for carried in carried_functions(self.surface, self.matrices):
            tests.carried = carried
            if not tests.free_functions(tests.ranks(self.point)):
                return True
        return False

    def _invariant(self, factors: list[tuple[Jet, int]]) -> Witnesses:
        """The trace of these ∇ᵏC_j, unless it takes long formulas to reach."""
        matrices: list[Matrix] = []
        for unknown, order in factors:
            if not (matrices and factors[0] == factors[1]):
                matrix = self.matrices[unknown]
                while _is_short(matrix) and order:
                    matrix, order = self.connection.covariant_x(matrix), order - 1
            matrices.append(matrix)
        if not (matrices and all(map(_is_short, matrices))):
            return []
        return [(f"the invariant {_name(factors)}", self.surface.restrict(trace(*matrices)))]

    def _suspects(self) -> list[Element]:
        matrices = list(self.matrices.values())
        both = matrices + list(map(self.connection.covariant_x, matrices))
        forms = [trace(a, b) for a, b in combinations_with_replacement(both, 2)]
        places = zip(*(entries(self.surface.matrix(c)) for c in matrices), strict=True)
        zero, count = self.surface.ring.zero, range(len(matrices))
        rows = [[row.get(j, zero) for j in count] for place in places for row in coordinates(place)]
        return [
            *map(self.surface.restrict, entries(*both) + forms),
            leading_minor(rows, self.point),
        ]


def _is_short(matrix: Matrix) -> bool:
    return sum(map(Element.size, entries(matrix))) <= 5 * WITNESS_TERMS


def _name(factors: list[tuple[Jet, int]]) -> str:
    return f"tr({' '.join('∇' * order + f'C_{unknown.symbol}' for unknown, order in factors)})"
