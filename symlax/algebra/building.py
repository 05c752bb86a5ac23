"""The same sympy expressions as `*`, `+` and `**` give, sooner where nothing can combine.

Powers of different symbols, and unlike terms, only need sorting. Sympy spends most of its time
in finding that out.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cmp_to_key, lru_cache

import sympy as sp

_TERM_ORDER = cmp_to_key(sp.Basic.compare)
_FACTOR_ORDER = cmp_to_key(lru_cache(maxsize=1 << 13)(sp.Basic.compare))


def _is_inert(base: sp.Expr) -> bool:
    return (
        base.is_Symbol or isinstance(base, sp.sin | sp.cos) or (base.is_Add and not base.is_number)
    )


def raised(base: sp.Expr, exponent: int) -> sp.Expr:
    if exponent == 1:
        return base
    return sp.Pow(base, exponent, evaluate=not (exponent and _is_inert(base)))


def multiplied(factors: Iterable[sp.Expr]) -> sp.Expr:
    flat = [part for factor in factors for part in sp.Mul.make_args(factor)]
    number, by_base = sp.S.One, {}
    for factor in flat:
        if factor.is_Rational:
            number = factor if number is sp.S.One else number * factor
            continue
        base = factor.base if factor.is_Pow and factor.exp.is_Integer else factor
        if base in by_base or not (factor is sp.I or _is_inert(base)):
            return sp.Mul(*flat)
        by_base[base] = factor
    rest = sorted(by_base.values(), key=_FACTOR_ORDER)
    if number is sp.S.Zero or (len(rest) == 1 and rest[0].is_Add):
        return sp.Mul(number, *rest)
    return sp.Mul._from_args(rest if number is sp.S.One else [number, *rest], True)


def added(terms: Iterable[sp.Expr]) -> sp.Expr:
    flat = [part for term in terms for part in sp.Add.make_args(term) if part is not sp.S.Zero]
    factors = [sp.Mul.make_args(term) for term in flat]
    if len({own[own[0].is_Number :] for own in factors}) < len(flat):
        return sp.Add(*flat)
    rest = sorted((term for term in flat if not term.is_Number), key=_TERM_ORDER)
    return sp.Add._from_args([*(term for term in flat if term.is_Number), *rest], True)
