"""Derivations of a ring: total derivatives, partial derivatives and vector fields."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symlax.algebra.element import Element, Polynomial
from symlax.algebra.ring import Ring


class Derivation:
    """The derivation with given values on the free symbols, extended by the chain rule."""

    def __init__(self, ring: Ring, on_symbol: Callable[[sp.Symbol], Element]) -> None:
        self.ring = ring
        self._on_symbol = on_symbol
        self._values: dict[int, Element] = {}

    @classmethod
    def partial(cls, ring: Ring, symbol: sp.Symbol) -> Derivation:
        """∂/∂symbol, with the other free generators fixed. Roots follow their relations."""
        return cls(ring, lambda other: ring.one if other == symbol else ring.zero)

    def of_generator(self, index: int) -> Element:
        if index not in self._values:
            self._values[index] = self._derive_generator(index)
        return self._values[index]

    def _derive_generator(self, index: int) -> Element:
        ring = self.ring
        generator, value = ring.generators[index], ring.generator(index)
        if generator.relation:
            lower = generator.relation
            explicit = ring.total([self(c) * value**k for k, c in enumerate(lower)])
            if not explicit:
                return ring.zero
            terms = [k * c * value ** (k - 1) for k, c in enumerate([*lower, ring.one]) if k]
            return -explicit / ring.total(terms)
        if generator.argument is None:
            return self._on_symbol(generator.expression)
        inner = self(generator.argument)
        return inner * value if generator.kind == "exp" else inner / generator.argument

    def __call__(self, element: Element) -> Element:
        # This may add generators, so it comes before the polynomials are taken out.
        moving = [k for k in element.support() if self.of_generator(k)]
        numerator, denominator = element.parts()
        derivative = self._of_polynomial(numerator, moving)
        if denominator.is_one():
            return derivative
        derivative -= element * self._of_polynomial(denominator, moving)
        return derivative * self.ring.fraction(self.ring.one.parts()[0], denominator)

    def _of_polynomial(self, polynomial: Polynomial, moving: list[int]) -> Element:
        ring = self.ring
        terms = []
        for k in moving:
            numerator, denominator = self._values[k].parts()
            term = ring.reduce(polynomial.derivative(ring.slot(k)) * numerator)
            terms.append(Element(ring, term, denominator))  # `total` brings it to lowest terms
        return ring.total(terms)
