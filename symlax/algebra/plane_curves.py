"""The components of a plane curve modulo a prime."""

from __future__ import annotations

from functools import reduce
from typing import Any

from flint import nmod_mat, nmod_poly

from symlax.errors import LimitError

Curve = Any  # flint.nmod_mpoly, in y and x
_PLACES_TRIED = 60


def by_powers(polynomial: Curve) -> list[nmod_poly]:
    """The polynomials in x that multiply 1, y, y², …"""
    in_y, in_x = map(int, polynomial.degrees())
    rows = [[0] * (in_x + 1) for _ in range(in_y + 1)]
    for (k, n), value in polynomial.terms():
        rows[k][n] = int(value)
    return [nmod_poly(row, polynomial.context().modulus()) for row in rows]


def from_powers(context: Any, coefficients: list[nmod_poly]) -> Curve:
    terms = ((k, n, int(c)) for k, p in enumerate(coefficients) for n, c in enumerate(p.coeffs()))
    return context.from_dict({(k, n): c for k, n, c in terms if c})


def components(curve: Curve) -> list[Curve]:
    """Its distinct irreducible factors that hold both y and x."""
    if min(curve.degrees()) < 1:
        return []
    curve /= curve.gcd(curve.derivative(0))
    curve /= curve.gcd(curve.derivative(1))
    try:
        return [factor for factor, _ in curve.factor()[1]]
    except OverflowError:  # python-flint cannot sort two factors that differ in a large coefficient
        part = _proper_factor(curve)
        return components(part) + components(curve / part)


def _proper_factor(curve: Curve) -> Curve:
    """One branch y(x), as a series, solves a polynomial of lower degree: that of its component."""
    context, (in_y, in_x) = curve.context(), map(int, curve.degrees())
    prime, length = context.modulus(), 2 * in_y * (in_x + 1)
    for place in range(_PLACES_TRIED):
        moved = [c(nmod_poly([place, 1], prime)) for c in by_powers(curve)]
        roots = [r for r, k in nmod_poly([c[0] for c in moved], prime).roots() if k == 1]
        if not roots:
            continue
        branch, slope = nmod_poly([roots[0]], prime), [c * k for k, c in enumerate(moved)][1:]
        for _ in range(length.bit_length()):
            value, derivative = (_along(own, branch, length) for own in (moved, slope))
            branch -= value.mul_low(derivative.inverse_series_trunc(length), length)
        powers = [branch.pow_trunc(k, length) if k else branch**0 for k in range(in_y)]
        rows = [
            [p[i - n] if i >= n else 0 for p in powers for n in range(in_x + 1)]
            for i in range(length)
        ]
        kernel, count = nmod_mat(rows, prime).nullspace()
        if count:
            column, back = kernel.transpose().tolist()[0], nmod_poly([-place, 1], prime)
            parts = [nmod_poly(column[k * (in_x + 1) :][: in_x + 1], prime) for k in range(in_y)]
            part = curve.gcd(from_powers(context, [p(back) for p in parts]))
            if not part.is_constant():
                return part
    raise LimitError("A curve could not be split into its components.")


def _along(coefficients: list[nmod_poly], branch: nmod_poly, length: int) -> nmod_poly:
    return reduce(lambda total, c: total.mul_low(branch, length) + c, reversed(coefficients))
