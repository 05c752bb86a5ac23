"""From a tower's elements back to sympy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import sympy as sp

from symlax.algebra.element import Element, Polynomial
from symlax.algebra.tower import Tower


def to_sympy(tower: Tower, element: Element) -> sp.Expr:
    """The element as an expression, with exp(I*a) written as cos(a) + I*sin(a)."""
    numerator, denominator = element.parts()
    if denominator.is_one() and not _circular(tower, numerator):
        return tower.plain_expression(numerator)
    if len(denominator) == 1:
        return _laurent(tower, numerator, tower.terms(denominator)[0][0])
    content, factors = denominator.factor()
    below, total = [], Counter[int]()
    for factor, power in factors:
        # Centring its frequencies makes a real fraction look real.
        degrees, lowest = factor.degrees(), factor.term_content().degrees()
        shift = {
            k: int(degrees[tower.slot(k)] + lowest[tower.slot(k)]) // 2
            for k in _circular(tower, factor)
        }
        if len(factor) == 1 and tower.generators[tower.support(factor)[0]].kind == "exp":
            shift = {tower.support(factor)[0]: 1}
        below.append(_laurent(tower, factor, shift) ** int(power))
        total.update({k: step * int(power) for k, step in shift.items()})
    return _laurent(tower, numerator / content, total) / sp.Mul(*below)


def _circular(tower: Tower, polynomial: Polynomial) -> list[int]:
    return [
        k
        for k in tower.support(polynomial)
        if tower.generators[k].expression.func is sp.exp
        and tower.generators[k].expression.has(sp.I)
    ]


def _laurent(tower: Tower, polynomial: Polynomial, divisor: dict[int, int]) -> sp.Expr:
    held = (tower.generators[k].expression for k in tower.support(polynomial))
    if not divisor and not any(expression.func is sp.exp for expression in held):
        return tower.plain_expression(polynomial)
    waves: dict[tuple[tuple[int, int], ...], list[sp.Expr]] = {}
    result = []
    for powers, coefficient in tower.terms(polynomial):
        tower.meter(2000)
        factors, exponents = [sp.Rational(int(coefficient.p), int(coefficient.q))], []
        for k in sorted(powers.keys() | divisor.keys()):
            power = powers.get(k, 0) - divisor.get(k, 0)
            if tower.generators[k].expression.func is sp.exp:
                exponents.append((k, power))
            else:
                factors.append(tower.generators[k].expression ** power)
        if (key := tuple(exponents)) not in waves:
            waves[key] = _wave(tower, key)
        result += [sp.Mul(*factors, wave) for wave in waves[key]]
    return sp.Add(*result)


def _wave(tower: Tower, powers: Iterable[tuple[int, int]]) -> list[sp.Expr]:
    """The terms of a product of exponentials."""
    terms = (power * tower.generators[k].expression.args[0] for k, power in powers)
    exponent = sp.expand_mul(sp.Add(*terms))
    angle = exponent.coeff(sp.I)
    size = sp.exp(sp.expand_mul(exponent - sp.I * angle))
    return [size * sp.cos(angle), sp.I * size * sp.sin(angle)] if angle else [size]
