"""Darboux points of a homogeneous potential: the directions d in which K ∇V(d) = γ d."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mat, fmpq_poly

from symlax.algebra import UnsupportedError, costly
from symlax.algebra.element import Polynomial
from symlax.algebra.groebner import polynomial_variables
from symlax.algebra.zeros import MAX_ZEROS, Zero, over_numbers, zeros
from symlax.proof.work import Meter
from symlax.systems.solve import invert, tidy

MAX_COORDINATES = 5


class DarbouxPoint(NamedTuple):
    """A direction with its conjugates.

    `directions` are those of them that can be written out. `spectrum` has the irreducible factors
    for the eigenvalues of K V″(d)/γ at all of them, and is empty where γ = 0.
    """

    directions: list[tuple[sp.Expr, ...]]
    spectrum: list[fmpq_poly]
    zero: Zero


def darboux_points(
    above: sp.Expr, below: sp.Expr, kinetic: sp.Matrix, q: Sequence[sp.Symbol], meter: Meter
) -> Iterator[DarbouxPoint]:
    """For V = above / below, with numbers as coefficients. Complex points are included."""
    size = len(q)
    polynomials = over_numbers([above, below, *kinetic], *q)
    field = polynomials[0].domain
    # After the coordinates come the field's generator and a spare variable.
    context = polynomial_variables(size + 2)
    x = context.gens()
    top, bottom, *entries = (_in_flint(polynomial, context) for polynomial in polynomials)
    if top.is_zero() or bottom.is_zero():
        raise UnsupportedError("the potential degenerates at the sample values.")
    minimal = x[size] if field.is_QQ else _in_generator(field.mod.to_list(), x[size])
    slopes = [bottom * top.derivative(k) - top * bottom.derivative(k) for k in range(size)]
    force: list[Polynomial] = [
        sum(entries[size * i + k] * slopes[k] for k in range(size)) for i in range(size)
    ]
    degree = sum(polynomial.total_degree() for polynomial in polynomials[:2])
    is_small = size <= MAX_COORDINATES and degree ** (size - 1) <= MAX_ZEROS
    # K V″ / γ is this matrix over bottom · force[j], where d_j = 1.
    hessian = [
        [bottom * f.derivative(k) - 2 * f * bottom.derivative(k) for k in range(size)]
        for f in force
    ]
    for j, sheet in _sheets(x[:size], is_small):
        chart = [minimal, *sheet, x[j] - 1, *(force[i] - x[i] * force[j] for i in range(size))]
        for zero in zeros(chart, bottom * force[j], meter):
            spectrum = []
            if scale := zero.value(bottom * force[j]):
                meter((size * zero.modulus.degree()) ** 3)
                factor = zero.inverse(scale)
                matrix = [[zero.value(entry) * factor for entry in row] for row in hessian]
                spectrum = [f for f, _ in costly.factor(_norm_of_spectrum(matrix, zero.modulus))[1]]
            yield DarbouxPoint(_directions(zero, size, field), spectrum, zero)


def _sheets(x: Sequence[Polynomial], is_small: bool) -> Iterator[tuple[int, list[Polynomial]]]:
    """Where to look: a coordinate that is 1, and linear forms that vanish.

    These cover all directions if the problem is small. Otherwise they are the planes of two
    coordinates, and the planes of the patterns (a, b, a, b, …) and (a, b, −a, −b, …).
    """
    size = len(x)
    if is_small:
        yield from ((j, list(x[:j])) for j in reversed(range(size)))
        return
    for sign, j in product((1, -1), (0, 1)):
        yield j, [*x[:j], *(x[k] - sign * x[k - 2] for k in range(2, size))]
    for j, k in combinations_with_replacement(range(size), 2):
        yield j, [x[i] for i in range(size) if i not in (j, k)]


def _in_generator(coefficients: Sequence[Any], generator: Polynomial) -> Polynomial:
    numbers = (fmpq(int(c.numerator), int(c.denominator)) for c in reversed(coefficients))
    return sum((c * generator**k for k, c in enumerate(numbers)), 0 * generator)


def _in_flint(polynomial: sp.Poly, context: Any) -> Polynomial:
    generator = context.gens()[-2]
    total = 0 * generator
    for powers, c in polynomial.as_dict(native=True).items():
        number = _in_generator([c] if polynomial.domain.is_QQ else c.to_list(), generator)
        total += number * context.from_dict({(*powers, 0, 0): 1})
    return total


def _norm_of_spectrum(matrix: list[list[fmpq_poly]], modulus: fmpq_poly) -> fmpq_poly:
    """The product of the characteristic polynomials of the matrix and of its conjugates."""
    powers = range(modulus.degree())
    images = [[e.left_shift(k) % modulus for e in row] for row in matrix for k in powers]
    whole = fmpq_mat([[image[k] for image in row for k in powers] for row in images])
    return costly.run(whole.charpoly, len(images) > costly.MATRIX_ROWS)


def at(polynomial: fmpq_poly, value: sp.Expr) -> sp.Expr:
    terms = (sp.Rational(int(c.p), int(c.q)) * value**k for k, c in enumerate(polynomial.coeffs()))
    return sp.expand(sp.Add(*terms))


def _directions(zero: Zero, size: int, field: Any) -> list[tuple[sp.Expr, ...]]:
    if not field.is_QQ:
        found = zero.in_powers_of(size)
        return [tuple(at(c, field.ext.as_expr()) for c in found[:size])] if found else []
    if zero.modulus.degree() > 2:
        return []
    unknown = sp.Dummy()
    roots = sorted(sp.roots(at(zero.modulus, unknown), unknown), key=sp.default_sort_key)
    return [tuple(at(c, root) for c in zero.coordinates[:size]) for root in roots]


def homogeneous_parts(polynomial: sp.Expr, q: Sequence[sp.Symbol]) -> dict[int, sp.Expr]:
    """By their degrees, the lowest first."""
    parts: dict[int, list[sp.Expr]] = {}
    for powers, coefficient in sp.Poly(polynomial, *q).terms():
        parts.setdefault(sum(powers), []).append(coefficient * sp.prod(map(sp.Pow, q, powers)))
    return {degree: sp.Add(*parts[degree]) for degree in sorted(parts)}


def centre(polynomial: sp.Expr, kinetic: sp.Matrix, q: Sequence[sp.Symbol]) -> list[sp.Expr]:
    """A point that every symmetry of the polynomial and of the constant K leaves in place.

    About it, the second part from the top is orthogonal to the slopes of the top part, in the
    product ⟨f, g⟩ = f(K∂) g, which those symmetries keep.
    """
    parts = homogeneous_parts(polynomial, q)
    degree, origin = max(parts), [sp.S.Zero] * len(q)
    if degree < 2 or degree - 1 not in parts:
        return origin
    turned = dict(zip(q, kinetic * sp.Matrix(q), strict=True))
    slopes = [parts[degree].diff(x) for x in q]
    duals = [sp.Poly(slope.xreplace(turned), *q).as_dict() for slope in slopes]
    others = [sp.Poly(f, *q).as_dict() for f in (*slopes, parts[degree - 1])]
    gram = sp.zeros(len(q), len(q) + 1)
    for (i, f), (j, g) in product(enumerate(duals), enumerate(others)):
        gram[i, j] = sum(c * g.get(m, 0) * sp.prod(map(sp.factorial, m)) for m, c in f.items())
    kept = [i for i, dual in enumerate(duals) if dual]
    inverse = invert(gram.extract(kept, kept))
    if inverse is None:
        return origin
    found = dict(zip(kept, -inverse * gram.extract(kept, [len(q)]), strict=True))
    return [tidy(found.get(i, sp.S.Zero)) for i in range(len(q))]
