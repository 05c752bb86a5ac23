"""Derivations of a ring: total derivatives, partial derivatives and vector fields."""

from __future__ import annotations

from collections.abc import Callable

import sympy as sp

from symlax.algebra.element import Element, Polynomial
from symlax.algebra.linear import Matrix
from symlax.algebra.ring import Ring
from symlax.algebra.sizes import times

_LONG_DENOMINATOR = 12  # terms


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
        if len(denominator) > _LONG_DENOMINATOR:
            return self._of_long_fraction(numerator, denominator, moving)
        terms = self._terms(numerator, moving, self.ring.one.parts()[0], denominator)
        if not denominator.is_one():
            terms += self._terms(denominator, moving, -numerator, times(denominator, denominator))
        return self.ring.sum_of_fractions(terms)

    def _of_long_fraction(self, above: Polynomial, below: Polynomial, moving: list[int]) -> Element:
        """(a/b)′ = (a′ − a b′/b)/b. In lowest terms b′/b is short, where b² would be very long."""
        ring, one = self.ring, self.ring.one.parts()[0]
        slope = ring.sum_of_fractions(self._terms(below, moving, one, one)).parts()
        growth, poles = ring.fraction(slope[0], times(slope[1], below)).parts()
        ring.meter(len(above) * len(growth))
        terms = [*self._terms(above, moving, one, one), (times(-growth, above), poles)]
        numerator, denominator = ring.sum_of_fractions(terms).parts()
        ring.meter(len(denominator) * len(below))
        return ring.fraction(numerator, times(denominator, below)) if numerator else ring.zero

    def matrix(self, matrix: Matrix) -> Matrix:
        return [[self(entry) for entry in row] for row in matrix]

    def _terms(
        self, polynomial: Polynomial, moving: list[int], above: Polynomial, below: Polynomial
    ) -> list[tuple[Polynomial, Polynomial]]:
        """The chain rule's terms, each times above/below."""
        terms = []
        for k in moving:
            partial = polynomial.derivative(self.ring.slot(k))
            if not partial.is_zero():
                numerator, denominator = self._values[k].parts()
                self.ring.meter(len(partial) * len(numerator) * len(above))
                terms.append((times(times(partial, numerator), above), times(denominator, below)))
        return terms
