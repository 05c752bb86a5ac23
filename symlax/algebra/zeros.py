"""Polynomials over algebraic numbers, and their common zeros, each with its conjugates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import lcm, prod
from typing import NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mat, fmpq_poly

from symlax.algebra import costly
from symlax.algebra.element import Polynomial
from symlax.algebra.groebner import basis_of, remainder
from symlax.algebra.tower import UnsupportedError

MAX_ZEROS = 130
MAX_FIELD_DEGREE = 16  # past it, single steps in sympy take seconds and cannot be stopped
SLICES = (0, 2)  # where a curve of zeros is cut


def over_numbers(expressions: Sequence[sp.Expr], *variables: sp.Symbol) -> list[sp.Poly]:
    """The polynomials over one field: the rationals, or those with an algebraic number."""
    if _degree_of_roots(sp.Tuple(*expressions)) > MAX_FIELD_DEGREE:
        raise UnsupportedError("the coefficients hold too many roots of numbers.")
    try:
        polynomials, options = sp.parallel_poly_from_expr(expressions, *variables, extension=True)
    except sp.BasePolynomialError:
        raise UnsupportedError("the coefficients are not algebraic numbers.") from None
    field = options.domain.get_field()
    if field.is_QQ_I:  # sympy's Gaussian numbers have no generator, and convert slowly
        field = sp.QQ.algebraic_field(sp.I)
        terms = (p.to_field().as_dict(native=True).items() for p in polynomials)
        tables = ({powers: field([c.y, c.x]) for powers, c in each} for each in terms)
        return [sp.Poly.from_dict(table, *variables, domain=field) for table in tables]
    if not (field.is_QQ or field.is_AlgebraicField):
        raise UnsupportedError("the coefficients are not algebraic numbers.")
    return [polynomial.set_domain(field) for polynomial in polynomials]


def _degree_of_roots(formulas: sp.Basic) -> int:
    """A bound on the degree of the field that its roots of numbers generate."""
    orders: dict[sp.Expr | int, int] = {}
    for root in formulas.atoms(sp.Pow):
        if root.exp.is_Rational and root.is_number:
            for base in (
                sp.factorint(root.base, limit=1000) if root.base.is_Integer else [root.base]
            ):
                orders[base] = lcm(orders.get(base, 1), root.exp.q)
    return prod(orders.values())


class Zero(NamedTuple):
    """A point whose coordinates are polynomials in a root of the irreducible `modulus`."""

    modulus: fmpq_poly
    coordinates: list[fmpq_poly]

    def value(self, polynomial: Polynomial) -> fmpq_poly:
        total = fmpq_poly([])
        for powers, coefficient in polynomial.terms():
            term = fmpq_poly([coefficient])
            for coordinate, power in zip(self.coordinates, powers, strict=True):
                term = term * coordinate ** int(power) % self.modulus
            total += term
        return total

    def inverse(self, value: fmpq_poly) -> fmpq_poly:
        return costly.run(lambda: value.xgcd(self.modulus)[1], value.degree() > costly.MATRIX_ROWS)

    def in_powers_of(self, index: int) -> list[fmpq_poly] | None:
        """The coordinates as polynomials in one of them, if that one generates their field."""
        size = self.modulus.degree()
        powers = [self.coordinates[index] ** k % self.modulus for k in range(size)]
        basis = fmpq_mat([[power[k] for power in powers] for k in range(size)])
        wanted = fmpq_mat([[c[k] for c in self.coordinates] for k in range(size)])
        is_costly = size > costly.MATRIX_ROWS
        solved = costly.run(lambda: basis.solve(wanted) if basis.det() else None, is_costly)
        if solved is None:
            return None
        return [fmpq_poly(column) for column in solved.transpose().tolist()]


def zeros(
    polynomials: Sequence[Polynomial], unwanted: Polynomial, meter: Callable[[int], object]
) -> list[Zero]:
    """All isolated zeros, or some points where the zeros form a curve. Each is checked.

    The last variable is spare. It removes a curve on which `unwanted` vanishes.
    """
    context = unwanted.context()
    spare = context.gens()[-1]
    basis = basis_of([*polynomials, spare], context)
    if _unbounded(basis):
        basis = basis_of([*polynomials, spare * unwanted - 1], context)
    return [z for z in _solve(basis, meter) if not any(z.value(p) for p in polynomials)]


def _unbounded(basis: Sequence[Polynomial]) -> list[int]:
    leading = [rule.monomial(0) for rule in basis]
    return [k for k in range(len(leading[0])) if not any(m[k] == sum(m) for m in leading)]


def _solve(basis: list[Polynomial], meter: Callable[[int], object]) -> list[Zero]:
    context = basis[0].context()
    meter(100 * sum(map(len, basis)))
    if any(rule.is_constant() for rule in basis):
        return []
    variables = context.gens()
    if free := _unbounded(basis):
        cuts = (basis_of([*basis, variables[free[0]] - value], context) for value in SLICES)
        return [zero for cut in cuts for zero in _solve(cut, meter)]
    for step in range(2, 7):
        separating = sum(step**k * variable for k, variable in enumerate(variables))
        minimal, coordinates = _in_powers(separating, basis, meter)
        if coordinates is not None:
            return [Zero(f, [c % f for c in coordinates]) for f, _ in costly.factor(minimal)[1]]
        if step == 2:  # multiple zeros become simple
            simple = []
            for variable in variables:
                own = _in_powers(variable, basis, meter)[0]
                own //= own.gcd(own.derivative())
                simple.append(sum(c * variable**k for k, c in enumerate(own.coeffs())))
            basis = basis_of([*basis, *simple], context)
    raise UnsupportedError("the zeros could not be told apart.")


def _in_powers(
    element: Polynomial, basis: Sequence[Polynomial], meter: Callable[[int], object]
) -> tuple[fmpq_poly, list[fmpq_poly] | None]:
    """Its minimal polynomial modulo the basis, and the variables as polynomials in it."""
    variables = [remainder(variable, basis) for variable in element.context().gens()]
    powers = [element**0]
    monomials = {m for part in (*powers, *variables) for m in part.monoms()}
    while len(powers) <= len(monomials):
        if len(monomials) > MAX_ZEROS:
            raise UnsupportedError("there are too many zeros.")
        meter(10 * len(monomials) * sum(map(len, basis)))
        powers.append(remainder(powers[-1] * element, basis))
        monomials |= set(powers[-1].monoms())
    columns = [part.to_dict() for part in (*powers, *variables)]
    matrix = fmpq_mat([[c.get(m, fmpq(0)) for c in columns] for m in monomials])
    echelon, rank = costly.run(matrix.rref, len(monomials) > costly.MATRIX_ROWS)
    degree = next(k for k in range(len(powers)) if k == rank or not echelon[k, k])
    found = [fmpq_poly(column[:degree]) for column in echelon.transpose().tolist()]
    minimal = fmpq_poly([0] * degree + [1]) - found[degree]
    return minimal, found[len(powers) :] if rank == degree else None
