"""Real functions of angles, which a tower holds as fractions in z = exp(I*a).

The complex conjugate takes I to -I and each z to 1/z. All other generators count as real.
"""

from __future__ import annotations

from itertools import product

import sympy as sp
from flint import fmpq, fmpq_mat

from symlax.algebra import costly
from symlax.algebra.element import Element, Polynomial, coefficients_in
from symlax.algebra.sizes import terms_of
from symlax.algebra.tower import Tower

Factors = list[tuple[Polynomial, int]]

# Only small polynomials are factored over the Gaussian numbers.
_MOST_TERMS, _MOST_GENERATORS = 30, 3


def circular(tower: Tower, polynomial: Polynomial) -> list[int]:
    """The generators exp(I*a) that a polynomial holds."""
    return [
        k
        for k in tower.support(polynomial)
        if tower.generators[k].expression.func is sp.exp
        and tower.generators[k].expression.has(sp.I)
    ]


def centred(tower: Tower, polynomial: Polynomial) -> dict[int, int]:
    """The powers of each z to divide by, for the frequencies to lie evenly about zero."""
    return {k: span // 2 for k, span in _spans(tower, polynomial).items()}


def real_phase(element: Element) -> Element:
    """The number whose product with a function of angles is real. Where there is none, 1."""
    tower = element.tower
    if not any(circular(tower, part) for part in element.parts()):
        return tower.one
    above, below = (_conjugate(tower, part) for part in element.parts())
    return _phase(above / below / element) or tower.one


def real_factors(
    tower: Tower, numerator: Polynomial, denominator: Polynomial
) -> tuple[Polynomial, Factors]:
    """The same fraction, over factors that are real once they are centred, where that can be."""
    content, found = costly.factor(denominator)
    numerator /= content
    plain: Factors = []
    waves: Factors = []
    for factor, power in found:
        if len(factor) > 1 and circular(tower, factor):
            numerator, pieces = _cancel_gaussian(tower, numerator, factor, int(power))
            waves += pieces
        else:
            plain.append((factor, int(power)))
    while waves:
        factor, power = waves.pop(0)
        if not power:
            continue
        if (phase := _centred_phase(tower, factor)) is None:
            # z − 1 and z + 1 make a sine, z − 2 and 2z − 1 a cosine, and so does z + 1 twice.
            options = [*waves, (factor, power // 2), (factor, 0)]
            for place, (other, most) in enumerate(options):
                joined = tower.reduce(factor * other)
                is_last = place == len(options) - 1
                if (most or is_last) and (phase := _centred_phase(tower, joined)) is not None:
                    break
            if phase is not None:
                common = min(power, most) or 1
                if place < len(waves):
                    waves[place] = other, most - common
                elif is_last:
                    numerator = tower.reduce(numerator * other)
                else:
                    power -= common
                waves.insert(0, (factor, power - common))
                factor, power = joined, common
        if phase is not None:
            factor = tower.reduce(factor * phase.parts()[0])
            numerator = tower.reduce(numerator * (phase**power).parts()[0])
        plain.append((factor, power))
    return numerator, plain


def _spans(tower: Tower, polynomial: Polynomial) -> dict[int, int]:
    """The highest plus the lowest power of each z."""
    highest, lowest = polynomial.degrees(), polynomial.term_content().degrees()
    slots = {k: tower.slot(k) for k in circular(tower, polynomial)}
    return {k: int(highest[slot] + lowest[slot]) for k, slot in slots.items()}


def _mirrored(tower: Tower, polynomial: Polynomial) -> Polynomial:
    """The conjugate, times the powers of each z that give it the polynomial's own degrees."""
    spans = {tower.slot(k): span for k, span in _spans(tower, polynomial).items()}
    terms = {}
    for exponents, number in terms_of(polynomial):
        powers = tuple(spans[s] - n if s in spans else n for s, n in enumerate(exponents))
        terms[powers] = -number if exponents[tower.slot(0)] else number
    return tower.context.from_dict(terms)


def _conjugate(tower: Tower, polynomial: Polynomial) -> Element:
    conjugate = tower.polynomial(tower.reduce(_mirrored(tower, polynomial)))
    for k, span in _spans(tower, polynomial).items():
        conjugate /= tower.generator(k) ** span
    return conjugate


def _phase(ratio: Element) -> Element | None:
    """A number w for which w f is real, if the conjugate of f is a number `ratio` times f."""
    if ratio.support() not in ([], [0]):
        return None
    return (1 + ratio) * fmpq(1, 2) or -ratio.tower.imaginary_unit


def _centred_phase(tower: Tower, polynomial: Polynomial) -> Element | None:
    """The number that makes the centred polynomial real, if there is one."""
    if any(span % 2 for span in _spans(tower, polynomial).values()):
        return None
    return _phase(tower.polynomial(_mirrored(tower, polynomial)) / tower.polynomial(polynomial))


def _cancel_gaussian(
    tower: Tower, numerator: Polynomial, factor: Polynomial, power: int
) -> tuple[Polynomial, Factors]:
    """A tower keeps I out of denominators, so it holds 1/(1 + sin a) as (1 − sin a)/cos² a."""
    held = tower.support(factor)
    if len(factor) > _MOST_TERMS or len(held) > _MOST_GENERATORS:
        return numerator, [(factor, power)]
    parts = coefficients_in(numerator % factor, tower.slot(0))
    if len(parts) < 2 or not ((parts[0] ** 2 + parts[1] ** 2) % factor).is_zero():
        return numerator, [(factor, power)]
    pieces = []
    for half, other in (halves := _gaussian_halves(tower, factor, *parts)), halves[::-1]:
        left = power
        while left and not (division := divmod(tower.reduce(numerator * other), factor))[1]:
            numerator, left = division[0], left - 1
        pieces.append((half, left))
    return numerator, pieces


def _gaussian_halves(
    tower: Tower, factor: Polynomial, real: Polynomial, imaginary: Polynomial
) -> tuple[Polynomial, Polynomial]:
    """The factors P ± I Q of a polynomial that divides `real`² + `imaginary`².

    On one of them P/Q = −I = real/imaginary, which is linear in P and Q.
    """
    powers = product(*(range(n // 2 + 1) for n in factor.degrees()))
    terms = [tower.context.from_dict({p: 1}) for p in powers if 2 * sum(p) <= factor.total_degree()]
    columns = [(term * part % factor).to_dict() for part in (imaginary, -real) for term in terms]
    rows = [[column.get(key, 0) for column in columns] for key in sorted(set().union(*columns))]
    kernel = fmpq_mat(rows).numer_denom()[0].nullspace()[0]
    unit = tower.imaginary_unit.parts()[0]
    half: Polynomial = sum(
        kernel[k, 0] * t for k, t in enumerate([*terms, *(unit * t for t in terms)])
    )
    half /= half.leading_coefficient()
    return half, (tower.polynomial(factor) / tower.polynomial(half)).parts()[0]
