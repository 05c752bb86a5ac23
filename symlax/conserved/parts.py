"""Densities modulo total x-derivatives, by integration by parts."""

from __future__ import annotations

import sympy as sp

from symlax.algebra import Derivation, Element
from symlax.algebra.sizes import terms_of
from symlax.proof.constrained import ConstrainedRing
from symlax.systems import Jet


def by_parts(ring: ConstrainedRing, density: Element) -> tuple[Element, Element]:
    """(rest, primitive) with density = rest + D_x primitive.

    From the highest jet down, a term that is linear in it is integrated, unless it holds another
    jet that would then be higher. For polynomials the rest is canonical: it is 0 exactly for a
    total derivative.
    """
    variables = ring.system.variables

    def rank(jet: Jet) -> tuple[int, int, int]:
        return jet.x, jet.t, variables.index(jet.variable)

    primitive, done = ring.zero, set[Jet]()
    while True:
        held = {k: ring.jets_of(k) for k in density.support()}
        jets = {j: k for k, own in held.items() if ring.generators[k].kind == "symbol" for j in own}
        top = max((j for j in jets.keys() - done if j.x), key=rank, default=None)
        if top is None:
            is_explicit = any(not (own or ring.generators[k].constant) for k, own in held.items())
            step = _without_fields(ring, density) if is_explicit else ring.zero
            return (density - ring.d_x(step), primitive + step) if step else (density, primitive)
        done.add(top)
        lower = top._replace(x=top.x - 1)
        higher = {k for k, own in held.items() if any(rank(j) > rank(lower) for j in own)}
        numerator, denominator = density.parts()
        if higher.isdisjoint(ring.support(denominator)):
            linear = numerator.derivative(ring.slot(jets[top]))
            factor = ring.fraction(linear.subs({ring.slot(k): 0 for k in higher}), denominator)
            if factor:
                step = _integral(ring, factor, lower.symbol)
                density, primitive = density - ring.d_x(step), primitive + step


def _without_fields(ring: ConstrainedRing, density: Element) -> Element:
    """The integral over x of the terms that hold x or t, but no field."""
    fields = {k for k in density.support() if ring.jets_of(k)}
    space = ring.system.directions[0].coordinate
    if space not in ring.system.coordinates or not density.denominator().free_of(fields):
        return ring.zero
    return _integral(ring, density.at(dict.fromkeys(fields, 0)), space)


def _integral(ring: ConstrainedRing, integrand: Element, symbol: sp.Symbol) -> Element:
    """The integral over one jet or x, of those terms that are powers or exponentials of it."""
    variable = ring(symbol)
    [index] = variable.support()
    numerator, denominator = integrand.parts()
    composite = (k for k in integrand.support() if ring.generators[k].kind != "symbol")
    is_power = index not in ring.ancestors(composite)
    if is_power and index not in ring.support(denominator):
        return ring.fraction(numerator.integral(ring.slot(index)), denominator)
    terms = [ring.fraction(ring.context.term(c, m), denominator) for m, c in terms_of(numerator)]
    partial, found = Derivation.partial(ring, symbol), []
    for term in terms:
        rate = partial(term) / term
        if rate and rate.is_constant():
            found.append(term / rate)
        elif (power := rate * variable + 1) and power.is_constant():
            found.append(term * variable / power)
    return ring.total(found)
