"""Counting integrals: Poisson brackets, Jacobian ranks, and the theorems of integrability."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from symlax.algebra import Derivation, Element, Matrix, Point, Span, entries, nullspace
from symlax.systems.calculus import SystemRing
from symlax.systems.jets import gradient
from symlax.systems.model import Jet

Vector = list[Element]


@dataclass
class Count:
    """How far some integrals go.

    The `chosen` ones are independent. `flows` independent, commuting vector fields are proved to
    keep them all: Hamiltonian flows of their functions, or without a bracket the motion itself.
    Where the two numbers add up to the `dimension`, these flows span each level set. That is the
    theorem of Liouville if the integrals `commute`, and that of Mishchenko and Fomenko if not.
    """

    chosen: list[Element]
    flows: int
    dimension: int
    commute: bool = True

    @property
    def enough(self) -> bool:
        return len(self.chosen) + self.flows >= self.dimension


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
            rates = [ring.jet(v, t=1) for v in self.variables]  # `check_brackets` proves it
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
        if left is right:
            return self.ring.zero
        key = id(left), id(right)  # `_gradients` and `_flows` keep both alive
        if key not in self._brackets:
            self._brackets[key] = self.along(self.flow(right), left)
        return self._brackets[key]

    def note_involution(self, functions: Sequence[Element]) -> None:
        """Their brackets are proved to vanish, and need not be multiplied out."""
        for function in functions:
            self.gradient(function)
            self._brackets |= {(id(function), id(other)): self.ring.zero for other in functions}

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
    def degrees_of_freedom(self) -> int:
        """Half the rank of the bracket, or more: it is read at one point. 1 without a bracket."""
        if self.poisson is None:
            return 1
        return int(Point(self.ring).matrix(self.poisson).rank()) // 2

    @property
    def needed(self) -> int:
        """The integrals in involution that integrability needs, Casimirs included."""
        return self.dimension - self.degrees_of_freedom

    def count(self, integrals: Sequence[Element], point: Point) -> Count:
        """The best subset in involution, of functions that are known to be conserved."""
        if self.poisson is None:
            return Count(self.independent(integrals, point), 1, self.dimension)
        values = [point.matrix([self.gradient(f)]) for f in integrals]
        poisson = point.matrix(self.poisson)
        flows = [poisson * value.transpose() for value in values]
        order = range(len(integrals))
        clashes = [{j for j in order if (values[i] * flows[j])[0, 0]} for i in order]
        best = Count([], 0, self.dimension)
        for first in order:
            span, picked = Span(point.prime), set[int]()
            for k in [first, *sorted(order, key=lambda k: len(clashes[k]))]:
                if clashes[k].isdisjoint(picked) and span.add(values[k].entries()):
                    picked.add(k)
            found = len(Span(point.prime, (flows[k].entries() for k in picked)))
            if (found, len(picked)) > (best.flows, len(best.chosen)):
                best = Count([integrals[k] for k in sorted(picked)], found, self.dimension)
            if best.enough or not any(clashes):
                break
        if any(self.bracket(f, g) for f, g in combinations(best.chosen, 2)):
            return self.count(integrals, Point(self.ring, point.random(1)[0]))  # a special point
        return best

    def count_noncommuting(self, integrals: Sequence[Element], point: Point) -> Count | None:
        """Mishchenko and Fomenko's count for them and their brackets, if it is enough."""
        if self.poisson is None:
            return None
        chosen: list[Element] = []
        closed = self.independent(integrals, point)
        while len(closed) > len(chosen):  # by Poisson's theorem a bracket is an integral too
            chosen = closed
            closed = self.independent(
                [*chosen, *(self.bracket(f, g) for f, g in combinations(chosen, 2))], point
            )
        if len(chosen) + self.tangent_flows(chosen, chosen, point) < self.dimension:
            return None
        brackets = [[self.bracket(f, g) for g in chosen] for f in chosen]
        flows = list(zip(*map(self.flow, chosen), strict=True))
        kernel = nullspace(self.ring, [dict(enumerate(row)) for row in brackets], len(chosen))
        tangents = [self._apply(list(map(list, flows)), weights) for weights in kernel]
        # The brackets must be functions of the integrals, for these fields to commute.
        if any(self.along(tangent, b) for tangent in tangents for b in entries(brackets)):
            return None
        rank = len(Span(point.prime, (list(map(point, tangent)) for tangent in tangents)))
        count = Count(chosen, rank, self.dimension, not any(entries(brackets)))
        return count if count.enough else None

    def tangent_flows(
        self, functions: Sequence[Element], integrals: Sequence[Element], point: Point
    ) -> int:
        """At the point: how many flows of the functions keep all of the integrals."""
        if not (functions and integrals):
            return self.flow_rank(functions, point)
        flows = point.matrix(list(map(self.flow, functions)))
        slopes = point.matrix(list(map(self.gradient, integrals)))
        return int(flows.rank() - (slopes * flows.transpose()).rank())

    def may_combine(self, integrals: Sequence[Element], point: Point) -> bool:
        """Whether the rank of their brackets leaves room for enough commuting functions of them."""
        if self.poisson is None:
            return False
        isotropic = self.flow_rank(integrals, point) + self.tangent_flows(
            integrals, integrals, point
        )
        return isotropic // 2 >= self.degrees_of_freedom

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
