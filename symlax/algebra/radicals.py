"""Roots of polynomials over a ring, where radicals can name them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import sympy as sp

from symlax.algebra import Element, Ring, UnsupportedError, costly
from symlax.algebra.element import Polynomial, coefficients_in


def roots(ring: Ring, coefficients: Sequence[Element]) -> list[Element]:
    """Distinct non-zero roots of Σ coefficients[k] z**k: those of its linear and quadratic
    factors, and one for each factor z**n − c.
    """
    unknown = ring(sp.Dummy())
    [index] = unknown.support()

    def at(value: Element) -> Element:
        return ring.total(c * value**k for k, c in enumerate(coefficients))

    def solve(polynomial: Polynomial, longest: int) -> list[Element]:
        factors = [
            [ring.polynomial(c) for c in coefficients_in(factor, ring.slot(index))]
            for factor, _ in costly.factor(polynomial)[1]
        ]
        short = (factor for factor in sorted(factors, key=len) if 1 < len(factor) <= longest)
        return [root for factor in short for root in _solved(ring, factor) if not at(root)]

    polynomial = at(unknown)
    # flint factors over the rationals. The norm shows the factors that need I or other roots.
    found = solve(ring.rationalise(polynomial.parts()[0])[1], 3)
    found = found or solve(polynomial.parts()[0], len(coefficients))
    return [root for k, root in enumerate(found) if root and root not in found[:k]]


def _solved(ring: Ring, coefficients: list[Element]) -> list[Element]:
    *lower, leading = coefficients
    with suppress(UnsupportedError):
        if len(lower) == 2:
            centre = -lower[1] / (2 * leading)
            offset = radical(ring, centre * centre - lower[0] / leading, 2)
            return [centre + offset, centre - offset]
        if not any(lower[1:]):
            return [radical(ring, -lower[0] / leading, len(lower))]
    return []


def radical(ring: Ring, value: Element, order: int) -> Element:
    """Some root of this order, with every perfect power taken out."""
    if order == 1 or not value:
        return value
    numerator, denominator = value.parts()
    outside, inside, phase = 1 / ring.polynomial(denominator), sp.S.One, sp.S.One
    content, factors = costly.factor(numerator * denominator ** (order - 1))
    for factor, power in [(ring.polynomial(f), int(power)) for f, power in factors]:
        if ring.to_sympy(factor).could_extract_minus_sign():
            factor, content = -factor, content * (-1) ** power
        outside *= factor ** (power // order)
        if factor == ring.imaginary_unit:
            phase = sp.I
        else:
            inside *= ring.to_sympy(factor) ** (power % order)
    if content < 0 and order % 2:
        outside = -outside
    elif content < 0:
        phase = -phase
    number = sp.Rational(abs(int(content.p)), int(content.q))
    unit = sp.expand_complex(sp.root(phase, order))
    return outside * ring(unit * sp.root(number, order)) * ring(sp.root(inside, order))
