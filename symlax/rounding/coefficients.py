"""A pair's coefficients as a rational number times a shape, each of which is held once.

Shortening a pair tries thousands of products and changes of λ on a handful of shapes. So equal
values are the same object, and remember what became of them.
"""

from __future__ import annotations

from functools import cached_property, reduce
from typing import Any

from flint import fmpq

from symlax.algebra import Element, Ring
from symlax.solving.guided_field import Substitution

_ONE = fmpq(1)


def _digits(number: Any) -> float:
    return 1 + bits / 3 if (bits := number.bit_length()) > 1 else 0


class Coefficients:
    """`coefficients(element)` is the one object for that value, which must not be zero."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self._shapes: dict[tuple[str, str], Shape] = {}
        self._unit = self(ring.one).shape

    def __call__(self, element: Element) -> Coefficient:
        above, below = element.parts()
        numbers = above.coeffs()
        number = numbers[0]
        if len(numbers) > 1:
            number = reduce(fmpq.gcd, numbers) * (-1 if number < 0 else 1)
        above = above if number == 1 else above / number
        key = str(above), "" if below.is_one() else str(below)
        shape = self._shapes.get(key)
        if shape is None:
            shape = self._shapes[key] = Shape(self, Element(self.ring, above, below))
        return shape.times(number)

    def number(self, number: fmpq) -> Coefficient:
        return self._unit.times(number)


class Shape:
    """The numerator has whole numbers with no common factor, and the first is positive."""

    def __init__(self, owner: Coefficients, element: Element) -> None:
        self.owner, self.element = owner, element
        self.multiples: dict[tuple[int, int], Coefficient] = {}
        self.products: dict[Shape, Coefficient] = {}
        self.images: dict[Substitution, Coefficient | None] = {}
        above, below = element.parts()
        self.size, self.numbers = len(above) + len(below), above.coeffs()
        self.is_one, self.content, room = above == below, _ONE, 0.0
        if not below.is_one():
            numbers = below.coeffs()
            self.content = reduce(fmpq.gcd, numbers)
            room = 2 + int(below.total_degree())
            for n in numbers:
                room += 3 + _digits((n / self.content).p) + 0.1 * (n < 0)
        room += int(above.total_degree())
        negative = 0
        for n in self.numbers:
            room, negative = room + 3 + _digits(n.p), negative + (n < 0)
        #: In print, with a positive and a negative number before it.
        self.rooms = room + 0.1 * negative, room + 0.1 * (len(above) - negative)

    @cached_property
    def support(self) -> list[int]:
        return self.element.support()

    @cached_property
    def inverse(self) -> Coefficient:
        return self.owner(self.element.inverse())

    def times(self, number: fmpq) -> Coefficient:
        key = int(number.p), int(number.q)
        found = self.multiples.get(key)
        if found is None:
            found = self.multiples[key] = Coefficient(self, number, *key)
        return found


class Coefficient:
    """`length` is about its room in print. Denominators and the imaginary unit cost extra."""

    __slots__ = ("_inverse", "_products", "length", "magnitude", "number", "shape")

    def __init__(self, shape: Shape, number: fmpq, above: int, below: int) -> None:
        self.shape, self.number = shape, number
        #: What it shares with its negative.
        self.magnitude = shape, abs(above), below
        if shape.content is not _ONE:
            shown = number / shape.content
            above, below = int(shown.p), int(shown.q)
        self.length = shape.rooms[above < 0] + _digits(above) + 2.2 * _digits(below)
        self._products: dict[Coefficient, Coefficient] = {}
        self._inverse: Coefficient | None = None

    @property
    def element(self) -> Element:
        above, below = self.shape.element.parts()
        return Element(self.shape.owner.ring, above * self.number, below)

    def __mul__(self, other: Coefficient) -> Coefficient:
        found = self._products.get(other)
        if found is None:
            left, right, number = self.shape, other.shape, self.number * other.number
            if left.is_one or right.is_one:
                found = (right if left.is_one else left).times(number)
            else:
                product = left.products.get(right)
                if product is None:
                    product = left.owner(left.element * right.element)
                    left.products[right] = right.products[left] = product
                found = product.shape.times(product.number * number)
            self._products[other] = found
        return found

    def __pow__(self, exponent: int) -> Coefficient:
        """For an exponent that is not 0."""
        if exponent > 0:
            return self if exponent == 1 else self * self ** (exponent - 1)
        if self._inverse is None:
            inverse = self.shape.inverse
            self._inverse = inverse.shape.times(inverse.number / self.number)
        return self._inverse if exponent == -1 else self._inverse**-exponent

    def after(self, change: Substitution) -> Coefficient | None:
        """None if it becomes zero."""
        shape = self.shape
        if change not in shape.images:
            element = change(shape.element)
            shape.images[change] = shape.owner(element) if element else None
        image = shape.images[change]
        return image and image.shape.times(image.number * self.number)
