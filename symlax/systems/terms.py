"""A derived formula as one would write it down: term by term, each coefficient in factors."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symlax.algebra import Element, Ring
from symlax.algebra.linear import by_monomial
from symlax.algebra.spelling import spell_constant

_LONGEST = 200  # terms; a longer coefficient is not worth shortening


def by_terms(
    ring: Ring, element: Element, symbols: Iterable[sp.Symbol], rapidities: Iterable[sp.Symbol] = ()
) -> sp.Expr:
    """As a polynomial in the symbols. Terms that share a long coefficient stand together.

    Exponentials of the `rapidities` are written through sinh and cosh.
    """
    numerator, denominator = element.parts()
    wanted, support = set(symbols), set(element.support())
    inner = {k for other in support for k in ring.ancestors([other]) if k != other}
    plain = sorted(support - inner - set(ring.support(denominator)))
    plain = [k for k in plain if ring.generators[k].expression in wanted]
    groups: dict[sp.Expr, sp.Expr] = {}
    for powers, part in by_monomial(numerator, [ring.slot(k) for k in plain]).items():
        factors = (ring.generators[k].expression ** n for k, n in zip(plain, powers, strict=True))
        sign = 1 if part.leading_coefficient() > 0 else -1  # so that ±c are spelt alike
        coefficient = in_factors(ring, ring.fraction(sign * part, denominator))
        number, rest = _hyperbolic(coefficient, rapidities).as_coeff_Mul()
        groups[rest] = groups.get(rest, 0) + sp.Mul(sign * number, *factors)
    return sp.Add(
        *(terms if c == 1 else sp.Mul(c, sp.factor_terms(terms)) for c, terms in groups.items())
    )


def _hyperbolic(value: sp.Expr, rapidities: Iterable[sp.Symbol]) -> sp.Expr:
    """A rapidity is an imaginary angle."""
    turned = [u for u in rapidities if any(call.has(u) for call in value.atoms(sp.exp))]
    if not turned or any(not p.exp.is_Integer for p in value.atoms(sp.Pow)):
        return value
    angles = {u: sp.I * sp.Symbol(f"{u} turned") for u in turned}
    circular = value.xreplace({call: call.xreplace(angles) for call in value.atoms(sp.exp)})
    ring = Ring(assume_signs=False)
    ring.prepare([circular])
    back = {angle / sp.I: u / sp.I for u, angle in angles.items()}
    written = in_factors(ring, ring(circular)).xreplace(back)
    return sp.factor_terms(written) if written.has(sp.I) else written


def in_factors(ring: Ring, element: Element) -> sp.Expr:
    """With the sines and cosines of single angles, and the squares of only one of the two."""
    written = spell_constant(ring, element)
    is_gaussian = any(term.has(sp.I) for term in written.atoms(sp.Add))  # slow to factor
    if not written.has(sp.sin, sp.cos) or is_gaussian or element.size() > _LONGEST:
        return written
    calls = written.atoms(sp.sin, sp.cos)
    single = written.xreplace({f: sp.expand_trig(f.func(sp.expand(*f.args))) for f in calls})
    angles = sorted({call.args[0] for call in single.atoms(sp.sin, sp.cos)}, key=str)
    parts, options = list(map(sp.expand, sp.fraction(sp.together(single)))), []
    for kept, gone in [(sp.sin, sp.cos), (sp.cos, sp.sin)]:
        squares = {
            power: (1 - kept(*power.base.args) ** 2) ** (power.exp // 2)
            * power.base ** (power.exp % 2)
            for power in sp.Tuple(*parts).atoms(sp.Pow)
            if power.base in map(gone, angles) and power.exp.is_Integer and power.exp > 1
        }
        factors = []
        for part, sign in zip(parts, (1, -1), strict=True):
            number, found = sp.factor_list(sp.expand(part.xreplace(squares)))
            factors += [number**sign, *(base ** (sign * power) for base, power in found)]
        options.append(sp.Mul(*factors))
    return min(options, key=lambda o: len(list(sp.preorder_traversal(o.as_coeff_Mul()[1]))))
