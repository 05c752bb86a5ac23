"""An element of a tower of fields, in canonical form."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from flint import fmpq

from symlax.algebra import costly
from symlax.algebra.sizes import Polynomial, times

if TYPE_CHECKING:
    from symlax.algebra.tower import Tower


def coefficients_in(polynomial: Polynomial, slot: int) -> list[Polynomial]:
    """Coefficients of the powers 0, 1, … of one of flint's variables."""
    variable = polynomial.context().gen(slot)
    result = []
    while not polynomial.is_zero():
        polynomial, remainder = divmod(polynomial, variable)
        result.append(remainder)
    return result


class Element:
    """A fraction in lowest terms.

    The numerator is reduced by the tower's relations. The denominator is monic and holds no
    algebraic generator. Build elements through a ring, not with this constructor.
    """

    __slots__ = ("_denominator", "_hash", "_numerator", "tower")

    def __init__(self, tower: Tower, numerator: Polynomial, denominator: Polynomial) -> None:
        self.tower = tower
        self._numerator = numerator
        self._denominator = denominator
        self._hash: int | None = None

    def parts(self) -> tuple[Polynomial, Polynomial]:
        """Numerator and denominator, valid until the tower gains a generator."""
        context = self.tower.context
        if self._numerator.context() is not context:
            self._numerator = self._numerator.project_to_context(context)
            self._denominator = self._denominator.project_to_context(context)
        return self._numerator, self._denominator

    def numerator(self) -> Element:
        return self.tower.polynomial(self.parts()[0])

    def denominator(self) -> Element:
        return self.tower.polynomial(self.parts()[1])

    def factors(self) -> list[tuple[Element, int]]:
        """Those of the numerator, irreducible over the rationals, with their powers."""
        return [(self.tower.polynomial(f), int(k)) for f, k in costly.factor(self.parts()[0])[1]]

    def coefficients_in(self, index: int) -> list[Element]:
        """What multiplies the powers 0, 1, … of one generator in the numerator."""
        parts = coefficients_in(self.parts()[0], self.tower.slot(index))
        return [self.tower.polynomial(part) for part in parts]

    def at(self, values: Mapping[int, int]) -> Element:
        """With whole numbers for some generators. Roots of them stay as they are."""
        slots = {self.tower.slot(k): value for k, value in values.items()}
        return self.tower.fraction(*(part.subs(slots) for part in self.parts()))

    def total_degree(self) -> int:
        """That of the numerator, in all generators."""
        return int(self.parts()[0].total_degree())

    def support(self) -> list[int]:
        """Indices of the generators that occur."""
        numerator, denominator = self.parts()
        found = self.tower.support(numerator)
        if denominator.is_one():
            return found
        return sorted({*found, *self.tower.support(denominator)})

    def is_constant(self) -> bool:
        """Whether it is free of the state. It may hold `lam` and free symbols."""
        return all(self.tower.generators[k].constant for k in self.support())

    def free_of(self, generators: set[int]) -> bool:
        return generators.isdisjoint(self.support())

    def rational(self) -> fmpq | None:
        """Its value, if it is a rational number."""
        if not (self._numerator.is_constant() and self._denominator.is_one()):
            return None
        return self._numerator.leading_coefficient() if self else fmpq(0)

    def size(self) -> int:
        return len(self._numerator) + len(self._denominator)

    def inverse(self) -> Element:
        if number := self.rational():
            return self.tower.number(1 / number)
        numerator, denominator = self.parts()
        cofactor, norm = self.tower.rationalise(numerator)
        return self.tower.fraction(self.tower.reduce(times(denominator, cofactor)), norm)

    def _coerce(self, other: Element | int | fmpq) -> Element:
        return other if isinstance(other, Element) else self.tower.number(other)

    def __add__(self, other: Element | int | fmpq) -> Element:
        other = self._coerce(other)
        if not other:
            return self
        if not self:
            return other
        (a, b), (c, d) = self.parts(), other.parts()
        if b == d:
            return self.tower.fraction(a + c, b)
        return self.tower.sum_of_fractions([(a, b), (c, d)])

    def __mul__(self, other: Element | int | fmpq) -> Element:
        other = self._coerce(other)
        if not self or not other:
            return self.tower.zero
        (a, b), (c, d) = self.parts(), other.parts()
        self.tower.meter(len(a) * len(c))
        # A rational factor leaves the other reduced, and in lowest terms.
        if c.is_constant() and d.is_one():
            return Element(self.tower, a * c, b)
        if a.is_constant() and b.is_one():
            return Element(self.tower, a * c, d)
        return self.tower.fraction(self.tower.reduce(times(a, c)), times(b, d))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Element:
        return Element(self.tower, -self._numerator, self._denominator)

    def __sub__(self, other: Element | int | fmpq) -> Element:
        return self + -other

    def __rsub__(self, other: int | fmpq) -> Element:
        return -self + other

    def __truediv__(self, other: Element | int | fmpq) -> Element:
        return self * self._coerce(other).inverse()

    def __rtruediv__(self, other: int | fmpq) -> Element:
        return self.inverse() * other

    def __pow__(self, exponent: int) -> Element:
        if exponent < 0:
            return self.inverse() ** -exponent
        if exponent == 1:
            return self
        return self.tower.fraction(*(self.tower.power(part, exponent) for part in self.parts()))

    def __bool__(self) -> bool:
        return not self._numerator.is_zero()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Element | int | fmpq):
            return NotImplemented
        return self.parts() == self._coerce(other).parts()

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(repr(self))
        return self._hash

    def __repr__(self) -> str:
        return f"({self._numerator})/({self._denominator})"
