"""Products of any size, in steps that are short and fit in memory.

A call into flint cannot be interrupted, and ends the process if memory runs out. So a large
product is formed in pieces, and given up once it is too long to hold.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import comb, prod
from typing import Any

from symlax.errors import LimitError

Polynomial = Any  # flint.fmpq_mpoly

POLYNOMIAL_BYTES = 100_000_000
SMALL = 50_000  # pairs of terms, below which nothing is estimated
STEP = 20_000_000  # pairs of terms in one call, which is about half a second
_LISTED_TERMS = 5000


class Undecided(Exception):
    """The proof stops here, at the verdict that it has reached. The message says why."""


class OutOfWork(Undecided):
    def __str__(self) -> str:
        return str(self.args[0]) if self.args else "it reached its work limit"


class TooLarge(OutOfWork, LimitError):
    """It ends a proof as any limit on work does, and elsewhere refuses the input."""


def too_large() -> TooLarge:
    return TooLarge(f"an exact expression grew past the limit of {POLYNOMIAL_BYTES // 10**6} MB")


def times(left: Polynomial, right: Polynomial) -> Polynomial:
    pairs = len(left) * len(right)
    if pairs <= SMALL:
        return left * right
    context = left.context()
    room = POLYNOMIAL_BYTES // (context.nvars() + 8 + _height(left) + _height(right))
    if pairs <= room or (pairs <= STEP and _most_terms(left, right) <= room):
        return left * right
    short, long = sorted((left, right), key=len)
    total, rows = context.constant(0), max(1, room // len(long))
    for start in range(0, len(short), rows):
        places = range(start, min(start + rows, len(short)))
        total += long * context.from_dict({short.monomial(k): short.coefficient(k) for k in places})
        if len(total) > room:
            raise too_large()
    return total


def is_small_power(base: Polynomial, exponent: int) -> bool:
    """Whether flint may form it in one call."""
    count = len(base)
    return count < 2 or exponent * comb(count + exponent - 1, count - 1) <= SMALL


def terms_of(polynomial: Polynomial) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Exponents and coefficients. As Python's objects, all at once take forty times the room."""
    if len(polynomial) <= _LISTED_TERMS:
        return zip(polynomial.monoms(), polynomial.coeffs(), strict=True)
    return ((polynomial.monomial(k), polynomial.coefficient(k)) for k in range(len(polynomial)))


def _height(polynomial: Polynomial) -> int:
    """The bytes that a coefficient takes beyond one word, going by a few of them."""
    places = range(0, len(polynomial), len(polynomial) // 4 + 1)
    bits = max(polynomial.coefficient(k).height_bits() for k in places)
    return 0 if bits < 30 else 32 + bits // 8


def _most_terms(left: Polynomial, right: Polynomial) -> int:
    """Of their product, by its degree in each variable and in all."""
    degrees = [int(a + b) for a, b in zip(left.degrees(), right.degrees(), strict=True) if a + b]
    total = int(left.total_degree() + right.total_degree())
    return min(prod(degree + 1 for degree in degrees), comb(total + len(degrees), total))
