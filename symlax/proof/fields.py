"""The verdict on a flat pair for a field system."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement

from flint import nmod_mat

from symlax.algebra import Element, Matrix, Point, Span, coordinates, entries, trace
from symlax.proof.blindness import Blindness, Sight
from symlax.proof.cauchy import check_cauchy_data, hidden_fields
from symlax.proof.characteristic import OverdeterminedError, characteristic_matrices
from symlax.proof.connection import Connection
from symlax.proof.excluded import leading_minor
from symlax.proof.invariants import covariant_series, germ_at
from symlax.proof.kinks import check_no_kink
from symlax.proof.lie import is_irreducible, is_solvable, lie_algebra
from symlax.proof.ranks import Ranks, RankTests
from symlax.proof.solvable import derived_series, described
from symlax.proof.surface import Surface
from symlax.proof.verdict import WITNESS_TERMS, Finding, Witnesses
from symlax.proof.work import Undecided
from symlax.systems.model import Jet

FLAT = "The pair is flat"
NOT_SOLVABLE = f"{FLAT} and not solvable in any gauge"
TERMS = (
    "Off the solutions its curvature is Σ C_j E_j, up to covariant derivatives ∇ = D − [A, ·], "
    "where E_j = 0 are the equations. A gauge only conjugates these characteristic matrices C_j."
)


def field_findings(connection: Connection, surface: Surface) -> Iterator[Finding]:
    """Ever better findings. Each stands if the proof stops before the next."""
    yield Finding("undecided", f"{FLAT}. Whether it is solvable was not decided.", decided=False)
    check_cauchy_data(surface.ring)
    try:
        yield from _Judge(connection, surface).findings()
    except OverdeterminedError as error:
        raise Undecided(
            f"the pair depends on {error}, whose derivative a constraint fixes. Solve the "
            "constraint and state the system without it"
        ) from None


class _Judge:
    def __init__(self, connection: Connection, surface: Surface) -> None:
        self.connection, self.surface = connection, surface
        self.matrices = characteristic_matrices(connection, surface)
        self.point = Point(surface.ring)
        self.is_mixed = any(equation.lhs.x for equation in surface.ring.system.equations)

    def findings(self) -> Iterator[Finding]:
        point = self.point
        algebra, depth = self._algebra(point)
        if is_solvable(point, algebra):
            yield self._fake()
            return
        yield Finding(
            "partial", f"{NOT_SOLVABLE}. The other tests were not decided.", decided=False
        )
        tests = RankTests(self.connection, self.surface, self.matrices, depth)
        ranks = tests.ranks(point)
        sight = Sight(self._shortfall(tests, ranks))
        if not sight.lack:
            sight = self._sight(algebra, tests, ranks)
        if sight.lack:
            yield Finding(
                "partial",
                f"{NOT_SOLVABLE}, but {sight.lack} By itself this is no evidence of integrability. "
                + TERMS,
                self._shown(),
                holds_at=lambda at: not is_solvable(at, self._algebra(at)[0]),
                suspects=self._suspects,
            )
            return
        check_no_kink(self.surface.ring)
        factors = tests.changing_trace(ranks)
        carried: Witnesses = [("a function that is carried along", f) for f in sight.carried]
        finding = Finding(
            "genuine",
            self._reason(len(algebra), factors, sight),
            carried,
            holds_at=lambda at: tests.passes(tests.ranks(at)) and all(t(at) for t in sight.tests),
            suspects=self._suspects,
        )
        yield finding
        finding.witness = self._invariant(factors) + carried

    def _reason(self, dimension: int, factors: list[tuple[Jet, int]], sight: Sight) -> str:
        evidence = f", since the invariant {_name(factors)} depends on it" if factors else ""
        directions = "x or of t" if self.is_mixed else "x"
        pinned = ""
        if sight.carried:
            pinned = (
                ", once the functions below are given; the flow only carries them along, by a "
                "linear equation"
            )
        return (
            f"{FLAT} on solutions. {TERMS} With their derivatives they generate a Lie algebra of "
            f"dimension {dimension}, which is not solvable (Cartan's criterion). No gauge removes "
            f"λ{evidence}. Flatness for all λ gives back every equation, and no simple factor is "
            "merely shifted along x. The C_j obey no linear differential equation free of λ, of "
            "any order, that the equations do not force. So the pair is blind to no change of a "
            f"solution that holds a free function of {directions}{pinned}."
        )

    def _sight(self, algebra: list[nmod_mat], tests: RankTests, ranks: Ranks) -> Sight:
        connection, surface, point = self.connection, self.surface, self.point
        irreducible = is_irreducible(point, algebra)
        is_simple = irreducible and len(algebra) >= len(connection.a_x) ** 2 - 1
        if not (is_simple or tests.every_factor_moves()):
            return Sight(
                "in one simple factor of its algebra A_t acts as f·A_x does, up to gauge, for a "
                "function f free of λ: the fields in it are only carried along x."
            )
        return Blindness(
            connection, surface, self.matrices, len(algebra), irreducible, ranks.traces, point
        ).sight()

    def _algebra(self, point: Point) -> tuple[list[nmod_mat], int]:
        """The algebra of C's covariant derivatives, and the depth at which their span closes."""
        matrices = newest = list(self.matrices.values())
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
            if not self.is_mixed or len(span) == known or not is_solvable(point, algebra):
                return algebra, depth
            known, newest = len(span), list(map(self.connection.covariant_t, newest))
            matrices = matrices + newest

    def _shown(self) -> Witnesses:
        return [
            (f"characteristic matrix C_{u.symbol}", self.surface.matrix(c))
            for u, c in self.matrices.items()
            if _is_short(c)
        ]

    def _fake(self) -> Finding:
        surface, given = self.surface, (self.connection.a_x, self.connection.a_t)
        restricted = Connection(surface.ring, *map(surface.matrix, given))
        matrices = map(surface.matrix, self.matrices.values())
        dimensions = derived_series(restricted, matrices, self.is_mixed)
        if dimensions[-1]:
            raise Undecided("its algebra is solvable at one point, and not identically")
        if not dimensions[0]:
            reason = (
                f"{FLAT}, but it is pure gauge: its characteristic matrices vanish, so it says "
                f"nothing about the equations. {TERMS}"
            )
            return Finding("fake", reason)
        kind = described(dimensions)
        reason = (
            f"{FLAT}, but its characteristic matrices and their covariant derivatives generate "
            f"{kind}. So it states only conservation laws, or linear equations on top of them. "
            + TERMS
        )
        return Finding("fake", reason, self._shown())

    def _shortfall(self, tests: RankTests, ranks: Ranks) -> str:
        """The first test that fails, in words, or nothing."""
        if not ranks.columns:
            pair = self.connection
            if all(e.free_of(pair.spectral) for e in entries(pair.a_x, pair.a_t)):
                return "it has no spectral parameter."
            return "no invariant of its simple factors depends on λ: a gauge removes λ from them."
        if bound := hidden_fields(self.surface.ring):
            return (
                f"it says nothing of {', '.join(map(str, bound))}: a constraint on a derivative "
                "leaves a field its own motion."
            )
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
        return ""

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
