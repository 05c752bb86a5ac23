"""The tests that make a field pair `genuine`. Each asks for a high rank, so one point proves it.

They see a matrix X only through ∂/∂λ tr(X Y), for words Y in [g, g]. The radical of g drops out
of the trace, and a simple factor from which a gauge removes λ drops out of the derivative.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

from flint import nmod_mat, nmod_poly

from symlax.algebra import Element, Matrix, Point, Span, entries
from symlax.algebra.series import Germ
from symlax.proof.characteristic import Operator
from symlax.proof.connection import Connection
from symlax.proof.invariants import Sample, germ_at, with_slope
from symlax.proof.surface import Surface
from symlax.systems.model import Jet

MAX_ORDER_FROM_LAM = 30


@dataclass
class Ranks:
    """What the words see at one state, over as many values of λ as add anything.

    Each of the `columns` is what one word sees of all the ∇_xᵏC_j. Each of `motion` is what one
    sees of the C_j, then the ∇_x C_j, then the ∇_t C_j.
    """

    first: Sample
    columns: list[list[int]]
    motion: list[list[int]]


class RankTests:
    """`carried` holds the functions that `free_functions` keeps fixed."""

    def __init__(
        self,
        connection: Connection,
        surface: Surface,
        characteristics: dict[Jet, Matrix],
        depth: int,
    ) -> None:
        self.connection, self.surface, self.unknowns = connection, surface, list(characteristics)
        self.length = 1 + max(depth, self._family_order())
        self.carried: list[tuple[Element, Operator]] = []
        self._a_x = with_slope(connection, connection.a_x)
        self._matrices = [with_slope(connection, c) for c in characteristics.values()]
        self._rates = [
            with_slope(connection, connection.covariant_t(c)) for c in characteristics.values()
        ]

    def _family_order(self) -> int:
        """How high to look: a gauge can trade a derivative in A_x for a power of λ."""
        ring, a_x = self.connection.ring, entries(self.connection.a_x)
        orders: dict[object, int] = {}
        for jet in ring.free_jets(a_x):
            orders[jet.variable, jet.t] = max(jet.x, orders.get((jet.variable, jet.t), 0))
        in_t = max((j.t for j in ring.free_jets(a_x + entries(self.connection.a_t))), default=0)
        slots = [ring.slot(k) for k in self.connection.spectral]
        degrees = [[sum(part.degrees()[s] for s in slots) for part in e.parts()] for e in a_x if e]
        degree = sum(int(max(column)) for column in zip(*degrees, strict=True))
        return (
            3
            + in_t
            + sum(orders.values())
            + min(MAX_ORDER_FROM_LAM, len(self.connection.a_x) * degree)
        )

    def ranks(self, point: Point) -> Ranks:
        germ = germ_at(self.surface, [self._a_x, *self._matrices, *self._rates], point, self.length)
        sample = Sample(germ, self._a_x, self._matrices)
        ranks, moves = Ranks(sample, [], []), False
        columns, motion = Span(point.prime), Span(point.prime)
        while True:
            before = len(columns) + len(motion)
            ranks.columns += sample.extend(columns, sample.derivatives)
            if not moves:
                values, in_x = (sample.derivatives[k :: self.length] for k in (0, 1))
                in_t = [germ.point.matrix(rate) for rate in self._rates]
                ranks.motion += sample.extend(motion, values + in_x + in_t)
                moves = self.moves(ranks)
            full = moves and len(columns) == len(self.unknowns) * self.length
            if full or len(columns) + len(motion) == before:
                return ranks
            germ = germ.moved()
            sample = Sample(germ, self._a_x, self._matrices)

    def missing(self, ranks: Ranks) -> list[Jet]:
        """The unknowns whose C_j is a combination of the others, so that E_j need not follow."""
        seen = Span(ranks.first.germ.point.prime, (c[:: self.length] for c in ranks.columns))
        return [u for u in self.unknowns if [int(u == v) for v in self.unknowns] not in seen]

    def moves(self, ranks: Ranks) -> bool:
        """Whether no f and b free of λ give ∇_t C_j = f ∇_x C_j + Σ b_jk C_k."""
        count = len(self.unknowns)
        equations = [
            [0] * (j * count)
            + column[:count]
            + [0] * ((count - 1 - j) * count)
            + [column[count + j], column[2 * count + j]]
            for j in range(count)
            for column in ranks.motion
        ]
        prime = ranks.first.germ.point.prime
        return bool(equations) and nmod_mat(equations, prime).rank() == count**2 + 2

    def free_functions(self, ranks: Ranks) -> bool:
        """Whether Σ q_jk ∇_xᵏC_j = 0 for some q free of λ that the carried functions don't explain.

        Such a q is a family of flows. The carried functions must leave none once they are fixed.
        Nor may a family change one of them at will: that is a field which a gauge removes.
        """
        germ, full = ranks.first.germ.base, len(self.unknowns) * self.length
        span = Span(germ.point.prime, ranks.columns)
        if len(span) == full:
            return False
        needed = []
        for _, operator in self.carried:
            order = max((a for _, a, _ in operator), default=0)
            trials = [
                self._on_random_function(germ, operator) for _ in range(self.length + order + 1)
            ]
            if sum(span.add(column) for column, _ in trials):
                needed.append(trials)
        for changed in needed:
            rows = [[*column, 0] for column in ranks.columns]
            rows += [[*column, value * (ts is changed)] for ts in needed for column, value in ts]
            if len(Span(germ.point.prime, rows)) == len(span):
                return True
        return len(span) < full

    def _on_random_function(self, germ: Germ, operator: Operator) -> tuple[list[int], int]:
        """The Taylor coefficients of Σ Q_ja D_xᵃφ for each j, and the value of φ."""
        order = max((a for _, a, _ in operator), default=0)
        tests = [nmod_poly(germ.point.random(self.length + order), germ.point.prime)]
        for _ in range(order):
            tests.append(tests[-1].derivative())
        sums = dict.fromkeys(self.unknowns, tests[0] * 0)
        for (unknown, a, _), coefficient in operator.items():
            sums[unknown] = sums[unknown] + germ(coefficient) * tests[a]
        return [series[k] for series in sums.values() for k in range(self.length)], int(tests[0][0])

    def pass_at(self, point: Point) -> bool:
        ranks = self.ranks(point)
        return self.moves(ranks) and not self.missing(ranks) and not self.free_functions(ranks)

    def changing_trace(self, ranks: Ranks) -> list[tuple[Jet, int]]:
        """(j, a) and (k, b) for the lowest tr(∇ᵃC_j ∇ᵇC_k) that depends on λ, if one does."""
        sample = ranks.first
        stacked = sample.stack(sample.derivatives)
        rows = list(product(self.unknowns, range(self.length)))
        for order in range(self.length):
            changing = [
                (rows[first][1], first, second)
                for second in range(order, len(rows), self.length)
                for first, slope in enumerate(sample.slopes(stacked, sample.derivatives[second]))
                if slope and rows[first][1] <= order
            ]
            if changing:
                return [rows[k] for k in min(changing)[1:]]
        return []
