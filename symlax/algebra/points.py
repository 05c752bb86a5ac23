"""Evaluation at an exact random point, modulo a prime."""

from __future__ import annotations

import random

from flint import fmpq, fmpz, nmod_poly

from symlax.algebra.element import Element, Polynomial
from symlax.algebra.tower import Tower


class NoRootError(ArithmeticError):
    """A relation has no simple root at this point. Draw another point."""


class Point:
    """A homomorphism from the tower's regular elements to the integers modulo `prime`.

    A value that is not zero here is not zero in the tower, and a rank here is a lower bound.
    The converse is only likely, so it proves nothing. Free generators that the tower gains later
    get values too; make a new point after adjoining a root.
    """

    def __init__(self, tower: Tower, seed: int = 0) -> None:
        self.tower = tower
        self._draw = random.Random(seed)
        while True:
            self.prime = self._draw.randrange(2**59, 2**60) * 4 + 1
            if not fmpz(self.prime).is_prime():
                continue
            self.values: list[int] = []
            try:
                self._extend()
            except (NoRootError, ZeroDivisionError):
                continue
            return

    def _extend(self) -> None:
        for generator in self.tower.generators[len(self.values) :]:
            if generator.relation is None:
                self.values.append(self._draw.randrange(1, self.prime))
                continue
            coefficients = [self._polynomial(c.parts()[0]) for c in generator.relation]
            roots = nmod_poly([*coefficients, 1], self.prime).roots()
            simple = sorted(int(root) for root, multiplicity in roots if multiplicity == 1)
            if not simple:
                raise NoRootError
            self.values.append(self._draw.choice(simple))

    def _polynomial(self, polynomial: Polynomial) -> int:
        padding = [0] * (self.tower.capacity - len(self.values))
        value = fmpq(polynomial(*padding, *reversed(self.values)))
        return self._quotient(int(value.p), int(value.q))

    def _quotient(self, numerator: int, denominator: int) -> int:
        if denominator % self.prime == 0:
            raise ZeroDivisionError("a denominator vanishes at this point")
        return numerator * pow(denominator, -1, self.prime) % self.prime

    def __call__(self, element: Element) -> int:
        if not element:
            return 0
        self._extend()
        numerator, denominator = element.parts()
        value = self._polynomial(numerator)
        return (
            value if denominator.is_one() else self._quotient(value, self._polynomial(denominator))
        )
