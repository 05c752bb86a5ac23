"""From a tower's elements back to sympy, so that what is real looks real."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import sympy as sp

from symlax.algebra.building import added, multiplied, raised
from symlax.algebra.circular import centred, circular, real_factors
from symlax.algebra.element import Element, Polynomial, coefficients_in
from symlax.algebra.linear import by_monomial
from symlax.algebra.tower import Tower

_READABLE = 300  # terms; a longer formula is not worth shortening


def to_sympy(tower: Tower, element: Element) -> sp.Expr:
    """The element as an expression, with exp(I*a) written as cos(a) + I*sin(a).

    A real function of real angles comes out without I.
    """
    numerator, denominator = element.parts()
    if (by_roots := _by_scaled_root(tower, element)) is not None:
        return by_roots
    if denominator.is_one() and not circular(tower, numerator):
        return tower.plain_expression(numerator)
    if len(denominator) == 1:
        return _laurent(tower, numerator, tower.terms(denominator)[0][0])
    if circular(tower, denominator) and (terms := _term_by_term(tower, element)):
        return sp.Add(*terms)
    numerator, factors = real_factors(tower, numerator, denominator)
    below, total = [], Counter[int]()
    for factor, power in factors:
        shift = centred(tower, factor)
        if len(factor) == 1 and tower.generators[tower.support(factor)[0]].kind == "exp":
            shift = {tower.support(factor)[0]: 1}
        base = _laurent(tower, factor, shift)
        if shift:
            content, base = base.as_content_primitive()
            numerator = numerator * int(content.q) ** power / int(content.p) ** power
        below.append(raised(base, -power))
        total.update({k: step * power for k, step in shift.items()})
    return multiplied([_laurent(tower, numerator, total), *below])


def _term_by_term(tower: Tower, element: Element) -> list[sp.Expr]:
    """p² + k/sin(a)², where one fraction would be longer. Otherwise nothing."""
    numerator, denominator = element.parts()
    outside = set(tower.support(numerator)) - set(tower.support(denominator))
    plain = [k for k in sorted(outside) if tower.generators[k].kind == "symbol"]
    if not plain or len(numerator) > _READABLE:
        return []
    groups = by_monomial(numerator, [tower.slot(k) for k in plain])
    parts = {powers: tower.fraction(part, denominator) for powers, part in groups.items()}
    if sum(len(part.parts()[0]) for part in parts.values()) >= len(numerator):
        return []
    symbols = [tower.generators[k].expression for k in plain]
    return [
        sp.Mul(term, *(symbol ** int(n) for symbol, n in zip(symbols, powers, strict=True)))
        for powers, part in parts.items()
        for term in sp.Add.make_args(to_sympy(tower, part))
    ]


def _by_scaled_root(tower: Tower, element: Element) -> sp.Expr | None:
    """The generator for √cos(a) is exp(I*a) √cos(a). Such a factor goes to the coefficients."""
    numerator, denominator = element.parts()
    for k in reversed(tower.support(numerator)):
        generator = tower.generators[k]
        if not (generator.relation and generator.expression.is_Mul and callable(tower)):
            continue
        factors = sp.Mul.make_args(generator.expression)
        scale = [f for f in factors if f.has(sp.I) and f.has(sp.exp) and not f.is_Pow]
        if scale and len(scale) < len(factors):
            root = sp.Mul(*(f for f in factors if f not in scale))
            parts = [
                tower.fraction(c, denominator) for c in coefficients_in(numerator, tower.slot(k))
            ]
            size = tower(sp.Mul(*scale))
            return sp.Add(*(to_sympy(tower, c * size**n) * root**n for n, c in enumerate(parts)))
    return None


def _laurent(tower: Tower, polynomial: Polynomial, divisor: dict[int, int]) -> sp.Expr:
    held = (tower.generators[k].expression for k in tower.support(polynomial))
    if not divisor and not any(expression.func is sp.exp for expression in held):
        return tower.plain_expression(polynomial)
    waves: dict[tuple[tuple[int, int], ...], list[sp.Expr]] = {(): [sp.S.One]}
    result = []
    for powers, coefficient in tower.terms(polynomial):
        tower.meter(2000)
        factors, exponents = [sp.Rational(int(coefficient.p), int(coefficient.q))], []
        for k in sorted(powers.keys() | divisor.keys()):
            power = powers.get(k, 0) - divisor.get(k, 0)
            if tower.generators[k].expression.func is sp.exp:
                exponents.append((k, power))
            else:
                factors.append(raised(tower.generators[k].expression, power))
        if (key := tuple(exponents)) not in waves:
            waves[key] = _wave(tower, key)
        result += [multiplied([*factors, wave]) for wave in waves[key]]
    return added(result)


def _wave(tower: Tower, powers: Iterable[tuple[int, int]]) -> list[sp.Expr]:
    """The terms of a product of exponentials."""
    terms = (power * tower.generators[k].expression.args[0] for k, power in powers)
    exponent = sp.expand_mul(sp.Add(*terms))
    angle = exponent.coeff(sp.I)
    size = sp.exp(sp.expand_mul(exponent - sp.I * angle))
    return [size * sp.cos(angle), sp.I * size * sp.sin(angle)] if angle else [size]
