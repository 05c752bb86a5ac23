"""That the characteristic matrices obey no linear differential equation free of λ, of any order.

A relation Σ q_jk ∇ᵏX_j = 0 is a family of changes of the fields, with a free function, that the
pair cannot see. Near a pole of the connection in λ, each ∇ raises the order of the pole. So the
top terms of a relation must cancel there, and that bounds its order. docs/verdicts.md has the
argument.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations_with_replacement, product
from math import factorial, prod

from flint import nmod_mat, nmod_poly

from symlax.algebra import Element, Matrix, Point, Span, entries
from symlax.algebra.interpolation import denominator_through, polynomials_through
from symlax.algebra.linear import content
from symlax.algebra.points import NoRootError
from symlax.algebra.series import Germ
from symlax.proof.connection import spectral_generators
from symlax.proof.invariants import covariant_series, germ_at
from symlax.proof.leading import leading_terms
from symlax.proof.surface import Surface
from symlax.proof.transport import Carried
from symlax.proof.work import Undecided
from symlax.systems.calculus import SystemRing

LOW_ORDERS = 3  # most relations show among so few derivatives, which are cheap to try first
MAX_MISSES = 5000  # values of λ in a row at which the prime lacks some sheet of the curve


@dataclass
class Completeness:
    """The test along one direction, 0 for x and 1 for t, for the `matrices` X_j.

    `algebra` is the dimension of their Lie algebra. `irreducible` says that it has no invariant
    subspace, so that traces lose nothing.
    """

    surface: Surface
    direction: int
    connection: Matrix
    matrices: list[Matrix]
    algebra: int
    irreducible: bool

    def holds(self, point: Point, carried: Carried) -> bool:
        """True if there is no relation, once the `carried` functions are held fixed."""
        if self.irreducible and self._leading_terms_suffice(point, carried):
            return True
        if self.matrices[1:] and _Line(self, point, carried, LOW_ORDERS, True).has_relation():
            return False
        start, steps = self._cyclic_order(point, carried), 2
        while True:
            line = _Line(self, point, carried, start + steps)
            cancelling = line.cancelling(start)
            if line.has_relation():
                return False
            if cancelling < steps:
                return True
            steps = cancelling + 2

    def germ(self, point: Point, carried: Carried, length: int) -> Germ:
        given = [self.connection, *self.matrices]
        further = [c for density in carried.characteristics for c in density.values()]
        return germ_at(self.surface, given, point, length, self.direction, further)

    def fixed(self, ring: SystemRing) -> set[int]:
        """The generators that do not change along the direction."""
        along = [c for c, axis in ring.system.coordinates.items() if axis == self.direction]
        moving = (
            k
            for k, g in enumerate(ring.generators)
            if g.kind == "symbol" and (g.expression in along or ring.system.jets_in(g.expression))
        )
        return set(range(len(ring.generators))) - ring.descendants(moving)

    @cached_property
    def fixed_poles(self) -> Element:
        """The factors of the connection's denominators that do not change along the direction."""
        ring = self.surface.ambient
        below = {ring.polynomial(e.parts()[1]) for e in entries(self.connection)}
        fixed = self.fixed(ring)
        return prod((content(d, fixed) for d in below), start=ring.one)

    def _cyclic_order(self, point: Point, carried: Carried) -> int:
        """The highest order of the differential equations, rational in λ, of the single X_j."""
        ring = self.surface.ring
        roots = (ring.generators[k] for k in spectral_generators(ring) & self.fixed(ring))
        most = self.algebra * prod(len(g.relation) for g in roots if g.relation)
        if most <= LOW_ORDERS + 1:
            return most
        rows = _Line(self, point, carried, most, True).sample().tolist()
        blocks = (rows[k : k + most] for k in range(0, len(rows), most))
        return max(nmod_mat(block, point.prime).rank() for block in blocks)

    def _leading_terms_suffice(self, point: Point, carried: Carried) -> bool:
        """Whether the leading terms of the ∇ᵏX_j are independent, for large k."""
        ring, at = self.surface.ambient, self.germ(point, carried, 1).point
        rows = [list(map(point, row)) for row in carried.top_terms(point.tower.zero)]
        derivation, spectral = (ring.d_x, ring.d_t)[self.direction], spectral_generators(ring)
        given = self.connection, self.matrices, derivation, self.fixed_poles, spectral
        for terms in leading_terms(*given, at):
            for row, term in zip(rows, terms, strict=True):
                row += term
        trials = chain([rows], leading_terms(*given, at, sheared=True))
        return any(len(Span(point.prime, trial)) == len(rows) for trial in trials)


class _Line:
    """The invariants tr(∇ᵏX_j Y), k < `length`, at one state and along a line of values of λ.

    The Y are the first independent ∇ᵏX_j. On a curve the invariants are summed over its sheets,
    weighted with each monomial in the roots, which leaves rational functions on the line.
    `plain` takes the entries in their place, which will do to find a relation.
    """

    def __init__(
        self, test: Completeness, point: Point, carried: Carried, length: int, plain: bool = False
    ) -> None:
        self._plain = plain
        self.test, self.point, self.carried, self.length = test, point, carried, length
        self.germ = test.germ(point, carried, length)
        self.places: list[int] = []
        self.samples: list[nmod_mat] = []
        ring = test.surface.ring
        spectral = spectral_generators(ring)
        self._with_fields = spectral - test.fixed(ring)
        self._roots = {k for k in spectral - self._with_fields if ring.generators[k].relation}
        free = sorted(spectral - self._with_fields - self._roots)
        self._line = {k: nmod_poly(point.random(2), point.prime) for k in free}
        self._words: list[int] = []

    def _evaluated(self, choose: Callable[[], int]) -> tuple[int, nmod_mat]:
        for _ in range(MAX_MISSES):
            place = choose()
            values = {k: int(line(place)) for k, line in self._line.items()}
            with suppress(NoRootError):
                return place, self._invariants(
                    self.point.sheets(values, self._roots, self._with_fields)
                )
        raise Undecided("the sheets of its curve could not be told apart")

    def _invariants(self, points: list[Point]) -> nmod_mat:
        """One row for each ∇ᵏX_j, and one column for each word and weight."""
        prime, generators = self.point.prime, self.point.tower.generators
        given = self.test.connection, self.test.matrices
        sheets = [covariant_series(self.germ.moved(at), *given) for at in points]
        if self._plain:
            rows = zip(*sheets, strict=True)
            return nmod_mat(
                [[e for matrix in row for e in matrix.entries()] for row in rows], prime
            )
        if not self._words:
            span = Span(prime)
            lowest = sorted(range(len(sheets[0])), key=lambda row: row % self.length)
            self._words = [row for row in lowest if span.add(sheets[0][row].entries())] or [0]
        degrees = [range(len(generators[k].relation or ())) for k in self._roots]
        total = None
        for series, at in zip(sheets, points, strict=True):
            roots = list(map(at.value, self._roots))
            weights = [prod(map(pow, roots, powers)) % prime for powers in product(*degrees)]
            words = [
                (series[row].transpose() * w).entries() for w in weights for row in self._words
            ]
            self.point.tower.meter(len(series) * (100 + 20 * len(words[0])))
            stacked = nmod_mat([matrix.entries() for matrix in series], prime)
            term = stacked * nmod_mat(words, prime).transpose()
            total = term if total is None else total + term
        return total

    def sample(self) -> nmod_mat:
        """At one more place on the line."""
        place, values = self._evaluated(lambda: self.point.random(1)[0])
        is_first = self._with_fields and not (self._plain or self.samples)
        if is_first and self._evaluated(lambda: place)[1] != values:
            raise Undecided("its invariants hold roots or exponentials of both λ and a field")
        self.places.append(place)
        self.samples.append(values)
        return values

    def has_relation(self) -> bool:
        """Whether the rows are dependent, over all λ. False is a proof."""
        count = len(self.test.matrices) * self.length
        span = Span(self.point.prime, self._carried_columns(self.carried.lowest_orders()))
        for index in range(count + 1):
            if len(span) == count:
                break
            if index == len(self.samples):
                self.sample()
            self.point.tower.meter(5 * count * len(span) * self.samples[index].ncols())
            if not sum(map(span.add, self.samples[index].transpose().tolist())):
                break
        return len(span) < count

    def cancelling(self, start: int) -> int:
        """How many combinations of the rows from order `start` on have no new pole."""
        prime, count = self.point.prime, len(self.test.matrices) * self.length
        below = self._denominator()
        high = [row for row in range(count) if row % self.length >= start]
        picks = nmod_mat(len(high) + 1, count, prime)
        for row, weight in enumerate(self.point.random(count)):
            picks[len(high), row] = weight if row % self.length < start else 0
        for index, row in enumerate(high):
            picks[index, row] = 1
        scaled = zip(self.samples, self.places, strict=True)
        sampled = [
            (picks * sample * below(place)).transpose().entries() for sample, place in scaled
        ]
        numerators = polynomials_through(self.places, sampled, prime)
        fixed = self._fixed_poles()
        orders = {pin: order + start for pin, order in self.carried.top_orders().items()}
        columns = self._carried_columns(orders)
        rows = [[column[row] for column in columns] for row in high]
        for first in range(0, len(numerators), len(high) + 1):
            *tops, low = numerators[first : first + len(high) + 1]
            # The low rows fall short of the common denominator's poles by this factor.
            spare = low.gcd(fixed ** max(low.degree(), below.degree(), 0))
            for values, top in zip(rows, tops, strict=True):
                remainder = top % spare
                values += [remainder[k] for k in range(spare.degree())]
                values += [top[k] for k in range(low.degree() + 1, len(self.places))]
        return len(high) - (nmod_mat(rows, prime).rank() if rows[0] else 0)

    def _denominator(self) -> nmod_poly:
        """Sample until a random combination of the invariants is seen to be a fraction."""
        self.sample()
        prime, rows, columns = self.point.prime, self.samples[0].nrows(), self.samples[0].ncols()
        left = nmod_mat(1, rows, self.point.random(rows), prime)
        right = nmod_mat(columns, 1, self.point.random(columns), prime)
        while True:
            for _ in range(max(2, len(self.samples) // 4)):
                self.sample()
            values = [(left * sample * right)[0, 0] for sample in self.samples]
            self.point.tower.meter(100 * len(values) ** 2)
            if (below := denominator_through(self.places, values, prime)) is not None:
                return below

    def _fixed_poles(self) -> nmod_poly:
        surface = self.test.surface
        return self.point.along(surface.restrict(self.test.fixed_poles).parts()[0], self._line)

    def _carried_columns(self, lowest: dict[int, int]) -> list[list[int]]:
        """For each carried function, the coefficients of φ's derivatives from `lowest` on."""
        tops, count = self.carried.top_orders(), len(self.test.matrices) * self.length
        columns = {
            (pin, order): [0] * count
            for pin, first in lowest.items()
            for order in range(first, tops[pin] + self.length)
        }
        for j, density in enumerate(self.carried.characteristics):
            for (pin, order), coefficient in density.items():
                series = self.germ.base(coefficient)
                for k, shift in combinations_with_replacement(range(self.length), 2):
                    if column := columns.get((pin, order + k)):
                        column[j * self.length + shift] += series[shift - k] / factorial(k)
        return list(columns.values())
