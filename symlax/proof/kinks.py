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
    # A verdict names the signs that it assumed. But an orbit may leave their region.
    assumed = [ring(condition.args[0]) for condition in list(ring.conditions) if roots]
    edges = [factor for value in assumed for factor, _ in _factors(ring, value)]
    for edge in edges if integrals is not None else ():
        if not _is_wall(ring, edge):
            raise Undecided(
                f"the roots may have a kink where {ring.to_sympy(edge)} = 0, beyond which their "
                "branches differ, and an integral may jump there"
            )
    for radicand, kink in _kinks(ring, radicands, edges):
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


def _kinks(
    ring: SystemRing, radicands: list[sp.Expr], edges: list[Element]
) -> Iterator[tuple[sp.Expr, Element]]:
    """The zeros and poles of the radicands at which the system may be real on both sides."""
    # Roots of positive multiples of one function are one root.
    values = zip(map(ring, radicands), radicands, strict=True)
    distinct = {v / ring.number(abs(v.parts()[0].leading_coefficient())): r for v, r in values}
    found = [(r, *factor) for value, r in distinct.items() for factor in _factors(ring, value)]
    shared = Counter(factor for _, factor, _ in found)
    for radicand, factor, power in found:
        # Beyond an odd power the root is imaginary, unless another makes up for it.
        if power % 2 and (shared[factor] < 2 or (factor in edges and abs(power) == 1)):
            continue
        if (power > 0 and power % 2 == 0) or not _is_wall(ring, factor):
            yield radicand, factor


def _factors(ring: SystemRing, value: Element) -> Iterator[tuple[Element, int]]:
    """Those of its zeros, with their powers, and of its poles, with negative ones."""
    above, below = value.parts()
    # The inverse has its denominator free of roots and of i, so that it factors.
    zeros = (1 / ring.polynomial(above)).parts()[1]
    for side, sign in ((zeros, 1), (below, -1)):
        for factor, power in costly.factor(side)[1]:
            monic = ring.polynomial(factor / factor.leading_coefficient())
            never_zero = len(factor) == 1 and ring.generators[monic.support()[0]].kind == "exp"
            if not (never_zero or monic.is_constant()):
                yield monic, sign * power


def _is_wall(ring: SystemRing, factor: Element) -> bool:
    """Whether the norm of some equation has a pole there, which no motion crosses."""
    wall = factor.parts()[0]
    for _, rhs in ring.system.equations:
        above, below = ring(rhs).parts()
        if not below % wall:
            norm, scaled = (ring.rationalise(side)[1] for side in (above, above * below))
            if not ring.fraction(norm**2, scaled).parts()[1] % wall:
                return True
    return False
