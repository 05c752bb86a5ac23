"""An exact field whose generators also have numerical values, which choose between branches."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import sympy as sp
from flint import fmpq

from symlax.algebra import Element, Generator, Ring, UnsupportedError
from symlax.algebra.element import Polynomial, coefficients_in
from symlax.ansatz.numbers import Numbers
from symlax.errors import LimitError
from symlax.runner import Deadline
from symlax.solving import tuning

#: Coefficients of the powers 0, 1, … of one variable.
Univariate = list[Element]


class RoundingError(Exception):
    """This numerical solution does not lead to an exact one. The search goes on."""


class AbandonedError(Exception):
    """Unlike a RoundingError, it leaves no other choice worth trying on the same solution."""


#: What an attempt at an exact solution may raise.
FAILURES = (
    RoundingError,
    AbandonedError,
    UnsupportedError,
    LimitError,
    ZeroDivisionError,
    OverflowError,
    np.linalg.LinAlgError,
)


class GuidedField:
    """Constants, and parameters that are known by the index of their generator."""

    def __init__(self, symbols: Mapping[sp.Symbol, complex]) -> None:
        self.ring = Ring()
        self.numbers = Numbers(self.ring, symbols)
        self.parameters: list[int] = []
        self._work = 0

    def charge(self, *elements: Element) -> None:
        """Count the terms that pass through, and give up on a solution whose formulas swell."""
        size = sum(map(Element.size, elements))
        self._work += size * (1 + size // 20)
        if size > tuning.MOST_TERMS or self._work > tuning.MOST_WORK or Deadline.has_passed():
            raise AbandonedError("the formulas swell, or the time is up")

    def new_parameter(self, value: complex) -> Element:
        symbol = sp.Dummy()
        self.numbers.symbols[symbol] = value
        self.parameters.append(len(self.ring.generators))
        return self.ring.append(Generator("symbol", symbol, True))

    def parameters_in(self, element: Element) -> list[int]:
        return [k for k in element.support() if k in self.parameters]

    def numerator(self, element: Element) -> Element:
        return self.ring.polynomial(element.parts()[0])

    def degree(self, element: Element, index: int) -> int:
        return int(element.parts()[0].degrees()[self.ring.slot(index)])

    def coefficients(self, element: Element, index: int) -> Univariate:
        """Of the numerator."""
        parts = coefficients_in(element.parts()[0], self.ring.slot(index))
        return [self.ring.polynomial(part) for part in parts]

    def smallness(self, polynomial: Polynomial) -> float:
        if polynomial.is_constant():
            return float(not polynomial.is_zero())
        terms = self.numbers.terms(polynomial)
        return abs(sum(terms)) / (sum(map(abs, terms)) or 1)

    def vanishes(self, element: Element) -> bool:
        return self.smallness(element.parts()[0]) < tuning.ZERO_SUM

    def vanishing_factor(self, element: Element) -> Element:
        """The numerator's rational factor that is zero at the numerical solution."""
        self.charge(element)
        factors = [factor for factor, _ in element.parts()[0].factor()[1]]
        sizes = [self.smallness(factor) for factor in factors]
        if min(sizes, default=1) > 100 * tuning.ZERO_SUM:
            raise RoundingError("an equation has no solution near the numerical one")
        return self.ring.polynomial(factors[sizes.index(min(sizes))])

    def substitute(self, element: Element, index: int, value: Element) -> Element:
        return Substitution(self, index, value)(element)

    def square_part(self, element: Element) -> tuple[Element, Element]:
        """(s, r) with element = s²·r, where r is a polynomial with no square rational factor."""
        numerator, denominator = element.parts()
        content, factors = (numerator * denominator).factor()
        whole = content.p * content.q
        root = prod((p ** (k // 2) for p, k in whole.factor(trial_limit=2000)), start=fmpq(1))
        square = prod((f ** (k // 2) for f, k in factors), start=denominator**0) * root / content.q
        s = self.ring.polynomial(self.ring.reduce(square)) / self.ring.polynomial(denominator)
        return s, element / (s * s)

    def completed_square(self, quadratic: Univariate) -> tuple[Element, Element, Element]:
        """(centre, scale, radicand), such that the roots are centre ± scale·sqrt(radicand)."""
        c, b, a = quadratic
        centre = -b / (2 * a)
        radicand = centre * centre - c / a
        return (centre, *self.square_part(radicand)) if radicand else (centre, radicand, radicand)

    def roots(self, factor: Univariate) -> list[Element]:
        """Those of a linear or quadratic factor that need no new number."""
        if len(factor) == 2:
            return [-factor[0] / factor[1]]
        if len(factor) != 3 or len(self.parameters) > 1:
            return []
        centre, scale, radicand = self.completed_square(factor)
        offset = scale * self.ring.imaginary_unit
        return [centre + offset, centre - offset] if radicand == -1 else []

    def square_root(self, constant: Element) -> Element:
        """One of the two roots, adjoined if it is new."""
        if not constant:
            return constant
        square, rest = self.square_part(constant)
        number = rest.rational()
        if number is not None and number < 0:
            square, rest = square * self.ring.imaginary_unit, -rest
        if rest == 1:
            return square
        expression = sp.sqrt(self.ring.to_sympy(rest))
        value = complex(expression.xreplace(self.numbers.symbols))
        return square * self.root([-rest, self.ring.zero, self.ring.one], value, expression)

    def signed(self, element: Element, value: complex) -> Element:
        """The element or its negative, whichever is nearer to `value`."""
        return element if (self.numbers(element) / value).real > 0 else -element

    def root(self, polynomial: Univariate, value: complex, name: sp.Expr) -> Element:
        """The root near `value`. If it is new, it is adjoined under `name`."""
        if name.is_Symbol:
            self.numbers.symbols[name] = value
        return self.ring.adjoin_root(self.minimal_factor(polynomial, value), name)

    def minimal_factor(self, polynomial: Univariate, value: complex) -> Univariate:
        """The irreducible factor with the root `value`, by Trager's norms."""
        ring = self.ring
        roots = [k for k, generator in enumerate(ring.generators) if generator.relation]
        if len(polynomial) == 2:
            return polynomial
        if len(polynomial) == 3 and roots == [0] and all(c.free_of({0}) for c in polynomial):
            centre, scale, radicand = self.completed_square(polynomial)
            if radicand in (1, -1):
                offset = scale if radicand == 1 else scale * ring.imaginary_unit
                return [-centre - self.signed(offset, value - self.numbers(centre)), ring.one]
            if (number := radicand.rational()) is None or not abs(number.p).is_square():
                return polynomial
        shift = ring.total(ring.generator(k) * (3 * place + 2) for place, k in enumerate(roots))
        y = self.new_parameter(value + self.numbers(shift))
        index = self.parameters.pop()
        norm = self.numerator(horner(polynomial, y - shift))
        self.charge(*[norm] * 2 ** len(roots))
        norm = ring.polynomial(ring.rationalise(norm.parts()[0])[1])
        factor = self.coefficients(self.vanishing_factor(norm), index)
        if len(factor) > (len(polynomial) - 1) * prod(
            len(ring.generators[k].relation or ()) for k in roots
        ):
            return polynomial
        common, other = polynomial, self.coefficients(horner(factor, y + shift), index)
        while other:
            common, other = other, self.remainder(common, other)
        if len(common) < 2:
            raise RoundingError("a relation has no factor with the numerical root")
        return common

    def remainder(self, dividend: Univariate, divisor: Univariate) -> Univariate:
        rest = list(dividend)
        while len(rest) >= len(divisor):
            self.charge(*rest, *divisor)
            quotient = rest.pop() / divisor[-1]
            for k, coefficient in enumerate(divisor[:-1], len(rest) - len(divisor) + 1):
                rest[k] -= quotient * coefficient
        while rest and not rest[-1]:
            rest.pop()
        return rest


class Substitution:
    """Puts `value` in the place of a generator, until the field gains another."""

    def __init__(self, field: GuidedField, index: int, value: Element) -> None:
        self._field, self._slot, self.value = field, field.ring.slot(index), value
        self._number = value.rational()
        self._powers: dict[tuple[int, int], Polynomial] = {}

    def __call__(self, element: Element) -> Element:
        ring, slot, (above, below) = self._field.ring, self._slot, element.parts()
        has_pole = not (below.is_one() or below.derivative(slot).is_zero())
        if not has_pole and above.derivative(slot).is_zero():
            return element
        self._field.charge(element, self.value)
        if self._number is not None:
            above = above.subs({slot: self._number})
            below = below.subs({slot: self._number}) if has_pole else below
        else:
            upper = coefficients_in(above, slot)
            lower = coefficients_in(below, slot) if has_pole else [below]
            degree = max(len(upper), len(lower)) - 1
            above, below = ring.reduce(self._image(upper, degree)), self._image(lower, degree)
            if has_pole and self._holds_root:
                return self._quotient(above, ring.reduce(below))
        if below.is_zero():
            raise RoundingError("a denominator vanishes")
        return ring.fraction(above, below)

    @cached_property
    def _holds_root(self) -> bool:
        return any(self._field.ring.generators[k].relation for k in self.value.support())

    def _quotient(self, above: Polynomial, below: Polynomial) -> Element:
        if below.is_zero():
            raise RoundingError("a denominator vanishes")
        return self._field.ring.polynomial(above) / self._field.ring.polynomial(below)

    def _image(self, coefficients: list[Polynomial], degree: int) -> Polynomial:
        """Σ coefficients[k] a^k b^(degree − k), for the value a/b."""
        total = None
        for k, coefficient in enumerate(coefficients):
            if not coefficient.is_zero():
                if (k, degree) not in self._powers:
                    a, b = self.value.parts()
                    self._powers[k, degree] = a**k if b.is_one() else a**k * b ** (degree - k)
                term = coefficient * self._powers[k, degree]
                total = term if total is None else total + term
        return total


def horner(polynomial: Univariate, at: Any) -> Element:
    result = polynomial[-1]
    for coefficient in reversed(polynomial[:-1]):
        result = result * at + coefficient
    return result
