"""Sparse Laurent polynomials in numbered atoms, with exact constant coefficients.

A monomial is one integer, with an atom's exponent in each digit, so that multiplying is adding.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from symlax.algebra import Element

Monomial = int
Poly = dict[Monomial, Element]

_BITS = 10
_HALF = 1 << (_BITS - 1)
MAX_EXPONENT = 100


def first_power(atom: int) -> Monomial:
    return 1 << (_BITS * atom)


@lru_cache(maxsize=1 << 16)
def powers(monomial: Monomial) -> tuple[tuple[int, int], ...]:
    """(atom, exponent) for each atom that occurs."""
    found, atom = [], 0
    while monomial:
        exponent = (monomial + _HALF) % (2 * _HALF) - _HALF
        if exponent:
            found.append((atom, exponent))
        monomial, atom = (monomial - exponent) >> _BITS, atom + 1
    return tuple(found)


def degree(monomial: Monomial) -> int:
    return sum(abs(exponent) for _, exponent in powers(monomial))


def total(terms: Iterable[tuple[Monomial, Element]]) -> Poly:
    result: Poly = {}
    for monomial, coefficient in terms:
        result[monomial] = result[monomial] + coefficient if monomial in result else coefficient
    return {monomial: c for monomial, c in result.items() if c}


def plus(*polynomials: Poly) -> Poly:
    return total(term for polynomial in polynomials for term in polynomial.items())


def product(a: Element, b: Element) -> Element:
    """Most coefficients in a basis are 1."""
    return a if b is b.tower.one else b if a is a.tower.one else a * b


def times(left: Poly, right: Poly) -> Poly:
    if len(left) == 1 == len(right):
        [(m, a)], [(n, b)] = left.items(), right.items()
        return {m + n: product(a, b)}
    return total((m + n, product(a, b)) for m, a in left.items() for n, b in right.items())


def scaled(polynomial: Poly, factor: Element | int) -> Poly:
    return {monomial: c * factor for monomial, c in polynomial.items()}


def divisors(monomial: Monomial) -> list[Monomial]:
    result = [0]
    for atom, exponent in powers(monomial):
        step = first_power(atom) if exponent > 0 else -first_power(atom)
        result = [m + k * step for m in result for k in range(abs(exponent) + 1)]
    return result
