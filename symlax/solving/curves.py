"""The relations that are linear in no parameter: algebraic numbers, conics and other curves."""

from __future__ import annotations

from fractions import Fraction
from itertools import product

import numpy as np
import sympy as sp

from symlax.algebra import Element
from symlax.solving import tuning
from symlax.solving.elimination import GuidedElimination
from symlax.solving.guided_field import GuidedField, RoundingError, Univariate, horner

_SMALL_POINTS = sorted(
    {Fraction(p, q) for p in range(-6, 7) for q in (1, 2, 3)},
    key=lambda t: (abs(t.numerator) + t.denominator, -t),
)


def parametrise(state: GuidedElimination) -> None:
    """Solve the relations rationally where possible, and leave the others in triangular form."""
    for _ in range(tuning.MOST_MOVES):
        field = state.field
        field.charge()
        state.relations.sort(key=lambda r: (len(field.parameters_in(r)), r.size()))
        moves = (_solve_quadratic, _shear)
        if not any(move(state, r) for r in list(state.relations) for move in moves) and not _reduce(
            state
        ):
            return
    raise RoundingError("the relations do not simplify")


def spectral_curve(state: GuidedElimination) -> list[Element]:
    """Equations, each monic in a new parameter, in terms of which the values are then written.

    The parameters pass through the ring as roots, so that the values come out reduced.
    """
    field, ring = state.field, state.field.ring
    first_root = len(ring.generators)
    while state.relations:
        relation = min(state.relations, key=lambda r: max(field.parameters_in(r)))
        index = max(field.parameters_in(relation))
        if len(state.relations) == 1:
            index = min(field.parameters_in(relation), key=lambda k: field.degree(relation, k))
        value = field.numbers.generator(index)
        factor = field.minimal_factor(field.coefficients(relation, index), value)
        centre, scale = ring.zero, ring.one
        if len(factor) == 3:
            centre, scale, radicand = field.completed_square(factor)
            factor = [-radicand, ring.zero, ring.one]
        size = (value - field.numbers(centre)) / field.numbers(scale)
        state.replace({index: centre + scale * field.root(factor, size, sp.Dummy())})
    equations: list[Element] = []
    roots: dict[int, Element] = {}
    for index, generator in list(enumerate(ring.generators))[first_root:]:
        if generator.relation:
            free = field.new_parameter(field.numbers.generator(index))
            equations.append(horner([*generator.relation, ring.one], free))
            roots[index] = free
    for index, free in roots.items():
        equations = [field.substitute(e, index, free) for e in equations]
        state.values = {k: field.substitute(e, index, free) for k, e in state.values.items()}
    return equations


def _solve_quadratic(state: GuidedElimination, relation: Element) -> bool:
    field = state.field
    for index in reversed(field.parameters_in(relation)):
        polynomial, value = field.coefficients(relation, index), field.numbers.generator(index)
        if field.vanishes(polynomial[-1]):
            state.relations.remove(relation)
            state.impose(polynomial[-1], horner(polynomial[:-1], field.ring.generator(index)))
            return True
        polynomial = field.minimal_factor(polynomial, value)
        if len(polynomial) == 2:
            state.replace({index: -polynomial[0] / polynomial[1]})
            return True
        if len(polynomial) > 3:
            continue
        centre, scale, radicand = field.completed_square(polynomial)
        found = _rational_root(
            field, radicand, (value - field.numbers(centre)) / field.numbers(scale)
        )
        if found:
            root, changes = found
            for other, image in changes.items():
                centre, scale = (field.substitute(e, other, image) for e in (centre, scale))
            state.relations.remove(relation)
            state.replace({**changes, index: centre + scale * root})
            return True
    return False


def _rational_root(
    field: GuidedField, radicand: Element, size: complex
) -> tuple[Element, dict[int, Element]] | None:
    """The square root near `size`, and the change of a parameter that makes it rational."""
    parameters = sorted(field.parameters_in(radicand), key=lambda k: field.degree(radicand, k))
    if not parameters:
        return field.signed(field.square_root(radicand), size), {}
    for index in parameters:
        polynomial, t = field.coefficients(radicand, index), field.numbers.generator(index)
        if len(polynomial) == 2:
            root = field.new_parameter(size)
            return root, {index: (root * root - polynomial[0]) / polynomial[1]}
        if len(polynomial) > 3:
            break
        c, b, a = polynomial
        if b * b == 4 * a * c and not field.parameters_in(a):
            return field.signed(
                field.square_root(a) * (field.ring.generator(index) + b / (2 * a)), size
            ), {}
        point = _point_on_conic(field, polynomial)
        if point is None:
            continue
        t0, z0 = point
        if t0 is None:
            m = field.new_parameter(size - field.numbers(z0) * t)
            image = (m * m - c) / (b - 2 * z0 * m)
            return z0 * image + m, {index: image}
        m = field.new_parameter((size - field.numbers(z0)) / (t - field.numbers(t0)))
        image = (a * t0 + b - 2 * m * z0 + m * m * t0) / (m * m - a)
        return z0 + m * (image - t0), {index: image}
    return None


def _point_on_conic(field: GuidedField, conic: Univariate) -> tuple[Element | None, Element] | None:
    """(t, z) with z² = conic(t), in a small field. At infinity t is None and z is the slope."""
    c, b, a = conic
    ring = field.ring
    abscissas = [ring(sp.Rational(t)) for t in [*_SMALL_POINTS, *_rational_points(conic)]]
    squares = [a, b * b - 4 * a * c, *(horner(conic, t) for t in abscissas)]

    def price(square: Element) -> float:
        rest = field.square_part(square)[1] if square else ring.one
        if field.parameters_in(rest):
            return np.inf
        is_real = field.numbers(rest).real > 0
        return 0 if rest == 1 else 2 - 0.5 * (rest == -1) - is_real + len(repr(rest)) / 1e3

    prices = [price(square) for square in squares]
    best = int(np.argmin(prices))
    if prices[best] == np.inf:
        return None
    root = field.square_root(squares[best])
    if best == 1:
        return (root - b) / (2 * a), ring.zero
    return (abscissas[best - 2] if best else None), root


def _rational_points(conic: Univariate) -> list[sp.Rational]:
    """The abscissa of a rational point, if there is one (Legendre)."""
    from sympy.solvers.diophantine.diophantine import diop_ternary_quadratic_normal

    numbers = [coefficient.rational() for coefficient in conic]
    if any(n is None or n.q != 1 or abs(n) > 10**12 for n in numbers):
        return []
    c, b, a = (int(n.p) for n in numbers if n is not None)
    x, y, z = sp.symbols("x y z", integer=True)
    x0, y0, _ = diop_ternary_quadratic_normal(x**2 - (b * b - 4 * a * c) * y**2 - 4 * a * z**2)
    return [sp.Rational(x0 - b * y0, 2 * a * y0)] if y0 else []


def _shear(state: GuidedElimination, relation: Element) -> bool:
    """Change t_j to t_j·t_k^w_j, if that lowers the relation's least degree."""
    field = state.field
    parameters = field.parameters_in(relation)
    if not 2 <= len(parameters) <= 4:
        return False
    terms = field.ring.terms(relation.parts()[0])
    exponents = np.array([[powers.get(k, 0) for k in parameters] for powers, _ in terms])
    weights = np.array(list(product([0, 1, -1, 2, -2, 3, -3], repeat=len(parameters))))
    weights = weights[(weights == 1).any(axis=1)]
    widths = np.ptp(weights @ exponents.T, axis=1)
    if widths.min() >= np.ptp(exponents, axis=0).min():
        return False
    best = weights[np.lexsort((np.abs(weights).sum(axis=1), widths))[0]].tolist()
    pivot = field.ring.generator(parameters[best.index(1)])
    changes = {}
    for index, weight in zip(parameters, best, strict=True):
        if weight and index != parameters[best.index(1)]:
            size = field.numbers.generator(index) / field.numbers(pivot) ** weight
            changes[index] = field.new_parameter(size) * pivot**weight
    state.replace(changes)
    return True


def _reduce(state: GuidedElimination) -> bool:
    """Where two relations end in the same parameter, replace one by its remainder (Wu)."""
    field = state.field
    for index in reversed(field.parameters):
        rivals = [r for r in state.relations if max(field.parameters_in(r)) == index]
        if len(rivals) > 1:
            divisor, dividend = sorted(rivals, key=lambda r: field.degree(r, index))[:2]
            rest = field.remainder(*(field.coefficients(r, index) for r in (dividend, divisor)))
            state.relations.remove(dividend)
            state.impose(horner(rest, field.ring.generator(index)) if rest else field.ring.zero)
            return True
    return False
