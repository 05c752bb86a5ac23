"""Determinants and eigenvalues of small exact matrices."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

import sympy as sp

from symlax.algebra import Element, Generator, Matrix, Ring, UnsupportedError


def determinant(matrix: Matrix) -> Element:
    """By minors, which needs no division."""
    tower = matrix[0][0].tower

    @cache
    def minor(columns: tuple[int, ...]) -> Element:
        if not columns:
            return tower.one
        row = matrix[-len(columns)]
        return tower.dot(
            (-row[j] if place % 2 else row[j], minor(columns[:place] + columns[place + 1 :]))
            for place, j in enumerate(columns)
            if row[j]
        )

    return minor(tuple(range(len(matrix))))


def shifted(matrix: Matrix, value: Element) -> Matrix:
    """The matrix, less `value` times the identity."""
    return [[e - value if i == j else e for j, e in enumerate(row)] for i, row in enumerate(matrix)]


def placeholder(ring: Ring) -> int:
    """A new generator, to be the variable of a polynomial."""
    ring.append(Generator("symbol", sp.Dummy(), True))
    return len(ring.generators) - 1


def eigenvalues(ring: Ring, matrix: Matrix) -> dict[Element, int]:
    """Those that the ring can hold, with their multiplicities."""
    z = placeholder(ring)
    return roots(ring, determinant(shifted(matrix, ring.generator(z))), z)


def roots(ring: Ring, polynomial: Element, index: int) -> dict[Element, int]:
    """The roots in one generator, with multiplicities. Of a new cubic or higher, only one."""
    found: dict[Element, int] = {}
    for factor, _ in polynomial.factors():
        if index in factor.support():
            for root in _candidates(ring, factor, index):
                terms, count = polynomial.coefficients_in(index), 0
                while not ring.total(c * root**k for k, c in enumerate(terms)):
                    terms, count = [k * c for k, c in enumerate(terms)][1:], count + 1
                if count:
                    found[root] = count
    return found


def _candidates(ring: Ring, factor: Element, index: int, most: int | None = None) -> list[Element]:
    """With over `most` terms it has a proper factor in the ring, and cannot define a new root."""
    terms = factor.coefficients_in(index)
    if len(terms) == 2:
        return [-terms[0] / terms[1]]
    if len(terms) == 3:
        with suppress(UnsupportedError):
            root = _square_root(ring, terms[1] ** 2 - 4 * terms[0] * terms[2])
            return [(sign * root - terms[1]) / (2 * terms[2]) for sign in (1, -1)]
    # Over the rationals a polynomial that holds I factors only together with its conjugates.
    norm = ring.polynomial(ring.rationalise(factor.parts()[0])[1])
    if norm != factor:
        parts = [f for f, _ in norm.factors() if index in f.support()]
        return [root for part in parts for root in _candidates(ring, part, index, len(terms))]
    if not any(terms[1:-1]):
        with suppress(UnsupportedError):
            return [ring(ring.to_sympy(-terms[0] / terms[-1]) ** sp.Rational(1, len(terms) - 1))]
    if len(terms) <= (most or len(terms)) and all(c.rational() is not None for c in terms):
        with suppress(UnsupportedError):
            name = sp.CRootOf(sp.Poly([ring.to_sympy(c) for c in terms[::-1]], sp.Symbol("z")), 0)
            return [ring.adjoin_root(terms, name)]
    return []


def _square_root(ring: Ring, value: Element) -> Element:
    """Either one. Squares are taken out first, so that no sign is assumed."""
    outside = ring.one
    for factor, power in value.factors():
        outside *= factor ** (power // 2)
    inside = value / outside**2
    if not value or inside == 1:
        return outside * inside
    return outside * ring(sp.sqrt(ring.to_sympy(inside)))


def substituted(element: Element, index: int, value: Element) -> Element:
    """With `value` for one generator, on which no other generator may depend."""
    if index not in element.support():
        return element
    above, below = element.tower.zero, element.tower.zero
    for coefficient in reversed(element.coefficients_in(index)):
        above = above * value + coefficient
    for coefficient in reversed(element.denominator().coefficients_in(index)):
        below = below * value + coefficient
    return above if below == 1 else above / below
