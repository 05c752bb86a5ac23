"""Roots that hide an absolute value or a jump.

Identities then hold on each side alone, and a system that is integrable piece by piece may be
chaotic.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import sympy as sp

from symlax.algebra import Element, costly
from symlax.proof.work import Undecided
from symlax.systems.calculus import SystemRing


def check_no_kink(ring: SystemRing, integrals: Sequence[Element] | None = None) -> None:
    """That no root in the system has a kink, as sqrt(2 x²) has, or a cut, as sqrt(x + i y) has.

    `integrals` that are continuous there stand.
    """
    system, jump = ring.system, "the pair" if integrals is None else "an integral"
    stated = sp.Tuple(*(rhs for _, rhs in system.equations), *system.constraints)
    roots = [p for p in stated.atoms(sp.Pow) if p.exp.is_Rational and p.exp.q > 1]
    roots = sorted((root for root in roots if not ring(root.base).is_constant()), key=str)
    radicands = list(dict.fromkeys(root.base for root in roots if root.exp.q % 2 == 0))
    for radicand, kink in _kinks(ring, radicands):
        factor = kink.parts()[0]
        if integrals is None or any(not f.parts()[1] % factor for f in integrals):
            raise Undecided(
                f"sqrt({radicand}) may have a kink where {ring.to_sympy(kink)} = 0, as an "
                f"absolute value has, and {jump} may jump there"
            )
    # A complex root makes a real system only together with another.
    for root in roots if len({root.base for root in roots}) > 1 else ():
        if root.base.xreplace(system.parameters).has(sp.I) and root.base.func is not sp.exp:
            held = ring.ancestors(k for f in integrals or () for k in f.support())
            own = {k for k in ring(root).support() if k and ring.generators[k].relation}
            if integrals is None or own & held:
                raise Undecided(
                    f"{root} has a kink or a jump along its branch cut, and {jump} may jump there"
                )


def _kinks(ring: SystemRing, radicands: list[sp.Expr]) -> Iterator[tuple[sp.Expr, Element]]:
    """The zeros and poles of the radicands at which the system may be real on both sides."""
    # Roots of positive multiples of one function are one root.
    values = zip(map(ring, radicands), radicands, strict=True)
    distinct = {v / ring.number(abs(v.parts()[0].leading_coefficient())): r for v, r in values}
    found = [(r, *factor) for value, r in distinct.items() for factor in _factors(ring, value)]
    shared = Counter(factor for _, factor, _ in found)
    # A proof names the signs that it assumed, and says nothing beyond them.
    assumed = [ring(condition.args[0]) for condition in list(ring.conditions)]
    signed = {factor for value in assumed for factor, _ in _factors(ring, value)}
    for radicand, factor, power in found:
        is_term = len(factor.parts()[0]) == 1
        if factor.is_constant() or (is_term and ring.generators[factor.support()[0]].kind == "exp"):
            continue
        # Beyond an odd power the root is imaginary, unless another makes up for it.
        if power % 2 and (shared[factor] < 2 or (factor in signed and abs(power) == 1)):
            continue
        if power > 0 or not any(_has_pole(ring(e.rhs), factor) for e in ring.system.equations):
            yield radicand, factor


def _factors(ring: SystemRing, value: Element) -> Iterator[tuple[Element, int]]:
    """Those of its zeros, with their powers, and of its poles, with negative ones."""
    above, below = value.parts()
    # The inverse has its denominator free of roots and of i, so that it factors.
    zeros = (1 / ring.polynomial(above)).parts()[1]
    for side, sign in ((zeros, 1), (below, -1)):
        for factor, power in costly.factor(side)[1]:
            yield ring.polynomial(factor / factor.leading_coefficient()), sign * power


def _has_pole(value: Element, factor: Element) -> bool:
    """Whether its norm has one. No motion crosses a pole of the equations."""
    ring, (above, below), wall = value.tower, value.parts(), factor.parts()[0]
    if below % wall:
        return False
    norm, scaled = (ring.rationalise(side)[1] for side in (above, above * below))
    return not ring.fraction(norm**2, scaled).parts()[1] % wall
