"""Elements as a physicist would write them: in partial fractions, with roots as powers."""

from __future__ import annotations

import sympy as sp

from symlax.algebra import Element, Ring, costly
from symlax.algebra.element import coefficients_in

_Fractions = dict[sp.Expr, Element]  # {product of negative powers: its numerator}


def spell(ring: Ring, element: Element) -> sp.Expr:
    divisor = element.denominator()
    held = [(k, ring.generators[k]) for k in element.support() if not ring.generators[k].constant]
    if divisor.size() == 2 or divisor.is_constant() or any(g.kind == "exp" for _, g in held):
        return ring.to_sympy(element)
    options = _partial_fractions(ring, element), _one_fraction(ring, element)
    terms = min(options, key=lambda option: sum(part.size() - 1 for part in option.values()))
    for k, generator in held:
        if generator.relation:
            terms = {
                rest * generator.expression**power: ring.fraction(coefficient, part.parts()[1])
                for rest, part in terms.items()
                for power, coefficient in enumerate(coefficients_in(part.parts()[0], ring.slot(k)))
            }
    return sp.Add(
        *(sp.Mul(*ring.to_sympy(part).as_content_primitive(), rest) for rest, part in terms.items())
    )


def spell_constant(ring: Ring, element: Element) -> sp.Expr:
    """In factors, as suits a function of the spectral parameters."""
    if len(element.parts()[0]) == 1 == len(element.parts()[1]):
        return ring.to_sympy(element)
    if any(ring.generators[k].kind == "exp" for k in element.support()):
        return sp.factor_terms(ring.to_sympy(element))
    factors = []
    for part, sign in zip(element.parts(), (1, -1), strict=True):
        content, found = costly.factor(part)
        factors.append(sp.Rational(int(content.p), int(content.q)) ** sign)
        for factor, power in found:
            base = ring.plain_expression(factor)
            flip = -1 if base.could_extract_minus_sign() else 1
            factors += [sp.Integer(flip) ** int(power), (flip * base) ** int(sign * power)]
    return sp.Mul(*factors)


def _poles(ring: Ring, element: Element) -> list[tuple[Element, int]]:
    factors = element.denominator().factors()
    return [
        (-f if ring.to_sympy(f).could_extract_minus_sign() else f, k)
        for f, k in factors
        if not f.is_constant()
    ]


def _one_fraction(ring: Ring, element: Element) -> _Fractions:
    rest = sp.S.One
    for factor, power in _poles(ring, element):
        element, rest = element * factor**power, rest / ring.to_sympy(factor) ** power
    return {rest: element}


def _partial_fractions(ring: Ring, element: Element) -> _Fractions:
    """Take off each pole's leading term, for as long as that brings in no new pole."""
    terms: _Fractions = {}

    def add(fractions: _Fractions, factor: sp.Expr) -> None:
        for rest, part in fractions.items():
            terms[rest * factor] = terms.get(rest * factor, ring.zero) + part

    poles = _poles(ring, element)
    for place, (factor, highest) in enumerate(poles):
        later = {other for other, _ in poles[place + 1 :]}
        for power in range(highest, 0, -1):
            remainders = (part % factor.parts()[0] for part in (element * factor**power).parts())
            above, below = map(ring.polynomial, remainders)
            if not below or not {f for f, _ in _poles(ring, above / below)} <= later:
                break
            add(_partial_fractions(ring, above / below), ring.to_sympy(factor) ** -power)
            element -= above / below / factor**power
    add(_one_fraction(ring, element), sp.S.One)
    return terms
