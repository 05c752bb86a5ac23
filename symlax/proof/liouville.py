"""Counting integrals: Poisson brackets, Jacobian ranks, and Liouville's theorem."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from symlax.algebra import Derivation, Element, Matrix, Point, Span, row_reduce
from symlax.systems.calculus import SystemRing
from symlax.systems.jets import gradient
from symlax.systems.model import Jet

Vector = list[Element]


@dataclass
class Count:
    """How far some integrals go. `chosen` are independent, and proved to be in involution.

    With a bracket, `found` and `needed` leave out the Casimirs. `needed` is a lower bound, and
    `is_exact` says whether it is the true number.
    """

    chosen: list[Element]
    found: int
    needed: int
    is_exact: Callable[[], bool] = lambda: True

    @property
    def enough(self) -> bool:
        return self.found >= self.needed and self.is_exact()


class PhaseSpace:
    """A mechanical system on its constraint surface, in the variables that stay free."""

    def __init__(self, ring: SystemRing) -> None:
        self.ring, self.system = ring, ring.system
        self.variables = [v for v in self.system.variables if Jet(v) not in ring.eliminated]
        self.dimension = len(self.variables)
        self.hamiltonian = (
            None if self.system.hamiltonian is None else ring(self.system.hamiltonian)
        )
        self._partials = [Derivation.partial(ring, v) for v in self.variables]
        self._gradients: dict[int, tuple[Element, Vector]] = {}
        self._flows: dict[int, tuple[Element, Vector]] = {}
        self._brackets: dict[tuple[int, int], Element] = {}
        self.poisson = self._poisson_tensor()
        if self.hamiltonian is not None and self.system.equations:
            rates = [ring.jet(v, t=1) for v in self.variables]
            self._flows[id(self.hamiltonian)] = self.hamiltonian, rates

    def gradient(self, function: Element) -> Vector:
        if id(function) not in self._gradients:
            self._gradients[id(function)] = function, [d(function) for d in self._partials]
        return self._gradients[id(function)][1]

    def flow(self, function: Element) -> Vector:
        """The Hamiltonian vector field, {variable, function}."""
        assert self.poisson is not None
        if id(function) not in self._flows:
            self._flows[id(function)] = function, self._apply(self.poisson, self.gradient(function))
        return self._flows[id(function)][1]

    def along(self, vector: Vector, function: Element) -> Element:
        return self.ring.dot(zip(self.gradient(function), vector, strict=True))

    def bracket(self, left: Element, right: Element) -> Element:
        key = id(left), id(right)  # `_gradients` and `_flows` keep both alive
        if key not in self._brackets:
            self._brackets[key] = self.along(self.flow(right), left)
        return self._brackets[key]

    def rank(self, functions: Iterable[Element], point: Point) -> int:
        """A lower bound on the rank of their Jacobian."""
        return len(self.independent(functions, point))

    def independent(self, functions: Iterable[Element], point: Point) -> list[Element]:
        """The earliest functions that are proved independent."""
        span = Span(point.prime)
        return [
            f
            for f in functions
            if len(span) < self.dimension and span.add(list(map(point, self.gradient(f))))
        ]

    def flow_rank(self, functions: Iterable[Element], point: Point) -> int:
        """A lower bound on how many are independent, given the Casimirs."""
        return len(Span(point.prime, (list(map(point, self.flow(f))) for f in functions)))

    @cached_property
    def needed(self) -> int:
        """Half the exact rank of the bracket, or dimension − 1 without one."""
        if self.poisson is None or 2 * self._at_least >= self.dimension - 1:
            return self._at_least
        return len(row_reduce(dict(enumerate(row)) for row in self.poisson)) // 2

    @cached_property
    def _at_least(self) -> int:
        """A lower bound on `needed`, from one point."""
        if self.poisson is None:
            return self.dimension - 1
        return int(Point(self.ring).matrix(self.poisson).rank()) // 2

    def is_maximal(self, count: Count) -> bool:
        """No more can commute. That caps the bracket's rank, and spares finding it exactly."""
        most = self._at_least if self.poisson is None else self.dimension - self._at_least
        return len(count.chosen) >= most

    def count(self, integrals: Sequence[Element], point: Point) -> Count:
        """The best subset of conserved functions. If it is enough, that proves integrability."""
        if self.poisson is None:
            chosen = self.independent(integrals, point)
            return Count(chosen, len(chosen), self._at_least)
        values = [point.matrix([self.gradient(f)]) for f in integrals]
        poisson = point.matrix(self.poisson)
        flows = [poisson * value.transpose() for value in values]
        order = range(len(integrals))
        clashes = [{j for j in order if (values[i] * flows[j])[0, 0]} for i in order]
        best = Count([], 0, self._at_least)
        for first in order:
            span, picked = Span(point.prime), set[int]()
            for k in [first, *sorted(order, key=lambda k: len(clashes[k]))]:
                if clashes[k].isdisjoint(picked) and span.add(values[k].entries()):
                    picked.add(k)
            found = len(Span(point.prime, (flows[k].entries() for k in picked)))
            if found > best.found or not best.chosen:
                best = Count([integrals[k] for k in sorted(picked)], found, self._at_least)
            if best.found >= best.needed or not any(clashes):
                break
        if any(self.bracket(f, g) for f, g in combinations(best.chosen, 2)):
            return self.count(integrals, Point(self.ring, point.random(1)[0]))  # a special point
        best.is_exact = lambda: self.is_maximal(best) or self.needed == best.needed
        return best

    def may_combine(self, integrals: Sequence[Element], point: Point) -> bool:
        """Whether the rank of their brackets leaves room for enough commuting functions of them."""
        if self.poisson is None or not integrals:
            return False
        slopes = point.matrix(list(map(self.gradient, integrals)))
        brackets = slopes * point.matrix(self.poisson) * slopes.transpose()
        return bool(self.flow_rank(integrals, point) - brackets.rank() // 2 >= self._at_least)

    def _apply(self, matrix: Matrix, vector: Vector) -> Vector:
        return [self.ring.dot(zip(row, vector, strict=True)) for row in matrix]

    def _poisson_tensor(self) -> Matrix | None:
        """The bracket of the free variables, or None if the surface has no Poisson bracket."""
        ring, system = self.ring, self.system
        if system.brackets is None:
            return None
        tensor = ring.matrix(system.brackets)
        normals = [
            [ring(slopes.get(v, 0)) for v in system.variables]
            for slopes in map(gradient, system.constraints)
        ]
        while flows := [flow for n in normals if any(flow := self._apply(tensor, n))]:
            # Dirac's bracket, one pair of second-class constraints at a time.
            brackets = [
                (a, b, ring.dot(zip(n, b, strict=True)))
                for n in normals
                if any(a := self._apply(tensor, n))
                for b in flows
            ]
            if (pair := next((item for item in brackets if item[2]), None)) is None:
                return None
            a, b, value = pair
            tensor = [
                [entry - (a[i] * b[j] - b[i] * a[j]) / value for j, entry in enumerate(row)]
                for i, row in enumerate(tensor)
            ]
        free = [system.variables.index(v) for v in self.variables]
        return [[tensor[i][j] for j in free] for i in free]
