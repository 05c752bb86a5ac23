"""Working beside the constraints, and imposing them last.

Solving S₁² + S₂² + S₃² = 1 for S₃ turns each derivative of S₃ into a long fraction. The pair's
curvature and characteristic matrices are short even where the pair is long, so they are computed
with S₃ left free, and only then restricted to the surface.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from symlax.algebra import Element, Matrix, Point, costly
from symlax.algebra.element import Polynomial, coefficients_in
from symlax.errors import InputError
from symlax.systems.calculus import SystemRing, system_ring
from symlax.systems.model import Jet, System


class Surface:
    """`ring` obeys the constraints. `ambient` does not, unless it is the same ring."""

    def __init__(self, ring: SystemRing, ambient: SystemRing | None = None) -> None:
        self.ring, self.ambient = ring, ambient or ring
        self._solved: dict[Jet, Element] = {}

    @classmethod
    def of(cls, system: System, functions: list[sp.Expr], curve: Iterable[sp.Expr]) -> Surface:
        ring = system_ring(system, functions, curve)
        jets = [jet for c in system.constraints for jet in system.jets_in(c).values()]
        if not (system.kind.extended and jets) or any(jet.x or jet.t for jet in jets):
            return cls(ring)
        return cls(ring, system_ring(replace(system, constraints=()), functions, curve))

    def admit(self, elements: Iterable[Element]) -> None:
        """Refuse a pair with a pole on the surface, and give the surface all of its generators."""
        if self.ambient is self.ring:
            return
        for index, generator in enumerate(self.ambient.generators):
            if generator.constant or generator.inputs:
                self.image(index)
        for element in elements:
            denominator = self.ambient.polynomial(element.parts()[1])
            if not denominator.is_constant() and not self.is_nonzero(denominator):
                zero = self.ambient.to_sympy(denominator)
                raise InputError(f"The pair divides by {zero}, which the constraints make zero.")

    def restrict(self, element: Element) -> Element:
        """An ambient function on the surface."""
        if self.ambient is self.ring:
            return element
        # The highest derivatives go first, since most terms cancel on the way down.
        done: set[Jet] = set()
        while jet := self._highest_bound_jet(element, done):
            done.add(jet)
            value = self._solved_for(jet)
            element = _substituted(element, self.ambient(jet.symbol).support()[0], value)
        return self._carried_over(element)

    def _carried_over(self, element: Element) -> Element:
        ring, ambient = self.ring, self.ambient
        images = {k: self.image(k) for k in element.support()}
        fractions = [k for k, image in images.items() if not image.parts()[1].is_one()]

        def evaluate(polynomial: Polynomial, indices: list[int]) -> Element:
            if indices:
                parts = coefficients_in(polynomial, ambient.slot(indices[0]))
                return _horner([evaluate(part, indices[1:]) for part in parts], images[indices[0]])
            ring.meter(100 * len(polynomial))
            values = [
                images.get(k, ring.zero).parts()[0] for k in reversed(range(ambient.capacity))
            ]
            return ring.polynomial(ring.reduce(costly.composed(polynomial, values)))

        above, below = (evaluate(part, fractions) for part in element.parts())
        return above / below

    def matrix(self, matrix: Matrix) -> Matrix:
        return [[self.restrict(entry) for entry in row] for row in matrix]

    def lift(self, element: Element) -> Element:
        """An ambient function that restricts to this one."""
        return element if self.ambient is self.ring else self.ambient(self.ring.to_sympy(element))

    def is_nonzero(self, element: Element) -> bool:
        """Decided exactly. A value at one point is the quick way to say yes."""
        if self.ambient is self.ring or not element:
            return bool(element)
        images = {index: self.image(index) for index in element.support()}
        point = Point(self.ring)
        values = {index: point(image) for index, image in images.items()}
        return bool(point.carried_to(self.ambient, values)(element) or self.restrict(element))

    def image(self, index: int) -> Element:
        return self.ring(self.ambient.generators[index].expression)

    def _highest_bound_jet(self, element: Element, done: set[Jet]) -> Jet | None:
        order = {jet.variable: position for position, jet in enumerate(self.ring.eliminated)}
        generators = (self.ambient.generators[k] for k in element.support())
        jets = (self.ring.system.jet_of(g.expression) for g in generators if g.kind == "symbol")
        bound = [jet for jet in jets if jet and jet.variable in order and (jet.x or jet.t)]
        return max(set(bound) - done, key=lambda j: (j.t, j.x, order[j.variable]), default=None)

    def _solved_for(self, jet: Jet) -> Element:
        """From a derivative of the constraint, which is linear in the jet."""
        if jet not in self._solved:
            ambient = self.ambient
            relation = ambient(self.ring.eliminated[Jet(jet.variable)])
            for derivation in [ambient.d_x] * jet.x + [ambient.d_t] * jet.t:
                relation = derivation(relation)
            slot = ambient.slot(ambient(jet.symbol).support()[0])
            rest, slope = map(ambient.polynomial, coefficients_in(relation.parts()[0], slot))
            self._solved[jet] = -rest / slope
        return self._solved[jet]


def _horner(coefficients: list[Element], value: Element) -> Element:
    total = value.tower.zero
    for coefficient in reversed(coefficients):
        total = total * value + coefficient
    return total


def _substituted(element: Element, index: int, value: Element) -> Element:
    tower = element.tower
    above, below = (
        _horner(list(map(tower.polynomial, coefficients_in(part, tower.slot(index)))), value)
        for part in element.parts()
    )
    return above / below
