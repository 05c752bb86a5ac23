"""Yamilov's conditions for a lattice of one field.

In the linearised equation put ψ[n+1]/ψ[n] = r and ψ_t/ψ = θ, as series in 1/k with θ = k + ….
Each term of log r then follows from earlier terms, and must be a conserved density, since
D_t log r = θ[n+1] − θ[n]. Symmetries that reach ever further to the right make every term local.
The mirror image of the lattice gives the conditions for the left.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symlax.algebra import Derivation, Element, Point, Span
from symlax.algebra.linear import coefficients
from symlax.algebra.series import Germ
from symlax.proof.differences import summed, variation
from symlax.proof.kinks import check_no_kink
from symlax.proof.obstructions.finding import DoesNotApply, Finding, Test
from symlax.proof.work import Meter, OutOfTime, OutOfWork
from symlax.systems import Equation, Jet, System
from symlax.systems.lattice_ring import LatticeRing

NAME = "Yamilov's conditions"
DENSITIES = 3  # in each direction, as many as Yamilov's classifications need
_DERIVATIVES = 2
_NONLOCAL = (
    "A canonical density changes by a conserved one. Its flux is then local only in a potential, "
    "as for the Toda chain in relative coordinates. State the lattice in that potential."
)
Series = list[Element]


def yamilov(system: System, meter: Meter) -> Finding:
    lhs, rhs = system.equations[0]
    if system.variables[1:] or system.constraints or lhs.x or lhs.t > 2:
        raise DoesNotApply(
            "It is for one field, with an equation for u_t[n] or u_tt[n] and no constraint."
        )
    mirror = {s: jet._replace(x=-jet.x).symbol for s, jet in system.jets_in(rhs).items()}
    sides = {
        "right": system,
        "left": replace(system, equations=(Equation(lhs, rhs.xreplace(mirror)),)),
    }
    rings = {side: LatticeRing(own) for side, own in sides.items()}
    for ring in rings.values():
        ring.meter = meter
    check_no_kink(rings["right"])
    series, passed = {side: _rates(ring) for side, ring in rings.items()}, 0
    try:
        for number in range(1, DENSITIES * lhs.t + 1):
            for side, ring in rings.items():
                lead, rate = next(series[side], (ring.one, None))
                if rate is not None and (defect := variation(ring, rate)):
                    if _may_be_conserved(ring, rate):
                        raise DoesNotApply(_NONLOCAL)
                    return _failure(ring, side, number, lead, list(defect.values()))
                passed += rate is not None
    except OutOfWork as cause:
        if isinstance(cause, OutOfTime) or not passed:
            raise
    if not passed:
        raise DoesNotApply("No neighbour's field, without its derivative, leads the equation.")
    return Finding(NAME, "passes", f"The first {passed} canonical densities are conserved.")


def _may_be_conserved(ring: LatticeRing, density: Element) -> bool:
    """Whether its sum S over a ring of sites may be conserved, up to functions of t.

    False is a proof: at a few states, 1, S and S's first two derivatives are independent.
    """
    system, formula = ring.system, ring.to_sympy(density)
    period = 2 * len(ring.sites([density, ring(system.equations[0].rhs)])) + 1
    closed = LatticeRing(system, [formula], period=period)
    closed.meter = ring.meter
    terms = [closed.at_site(formula, site) for site in range(period)]
    for index, _ in enumerate(closed.generators):  # it grows until the ring of sites is complete
        closed.d_t.of_generator(index)
    point, everything = Point(closed), set(range(len(closed.generators)))
    state = {k for k in everything if not closed.generators[k].constant}
    span = Span(point.prime)
    for _ in range(_DERIVATIVES + 2):
        orbit = Germ(closed.d_t, point.moved(state), _DERIVATIVES + 1, {}, everything, set())
        total = sum(map(orbit, terms[1:]), orbit(terms[0]))
        span.add([1, *(total[k] for k in range(_DERIVATIVES + 1))])
    return len(span) < _DERIVATIVES + 2


def _rates(ring: LatticeRing) -> Iterator[tuple[Element, Element]]:
    """The leading slope, and D_t of each density. The next is asked for only if it is conserved."""
    lhs, rhs = ring.system.equations[0]
    force = ring(rhs)
    slopes = {jet: Derivation.partial(ring, jet.symbol)(force) for jet in ring.free_jets([force])}
    slopes = {jet: slope for jet, slope in slopes.items() if slope}
    reach = max((jet.x for jet in slopes), default=0)
    if reach < 1 or (lhs.t == 2 and (reach > 1 or Jet(lhs.variable, 1, 1) in slopes)):
        return
    lead = slopes[Jet(lhs.variable, reach)]
    rate = -ring.d_t(lead) / lead
    yield lead, rate
    if reach > 1:  # the next terms need a root of the shift, which is not local
        return
    theta, ratio, logarithm = [ring.one], [1 / lead], [ring.zero]
    while True:
        flux, rest = summed(ring, rate)
        if rest:
            return
        theta.append(flux)
        order = len(ratio)
        ratio.append(ring.zero)
        ratio[order] = _imbalance(ring, slopes, theta, ratio) / lead
        earlier = ring.dot((k * logarithm[k], ratio[order - k]) for k in range(1, order))
        logarithm.append((ratio[order] - earlier / order) * lead)
        rate = ring.d_t(logarithm[order])
        yield lead, rate


def _imbalance(
    ring: LatticeRing, slopes: dict[Jet, Element], theta: Series, ratio: Series
) -> Element:
    """The last known term of ψ_t/ψ, or of ψ_tt/ψ, less that of the linearised right side.

    With s the order in t, θ = k Σ theta[j] k⁻ʲ and r = kˢ Σ ratio[j] k⁻ʲ.
    """
    s, last = ring.system.equations[0].lhs.t, len(ratio) - 1

    def times(a: Series, b: Series) -> Series:
        return [ring.dot(zip(a[: j + 1], b[j::-1], strict=True)) for j in range(last + 1)]

    def moved(a: Series, steps: int) -> Series:
        return [ring.shift(term, steps) for term in a]

    total = theta[last] if s == 1 else times(theta, theta)[last] + ring.d_t(theta[last - 1])
    inverse = [1 / ratio[0]]
    for j in range(1, last + 1):
        inverse.append(-ring.dot(zip(ratio[1 : j + 1], inverse[::-1], strict=True)) / ratio[0])
    for jet, slope in slopes.items():
        place = last - s * (1 - jet.x) + jet.t
        if jet.x > 0 or place < 0:  # the leading one holds only the term that is sought
            continue
        term = moved(theta, jet.x) if jet.t else [ring.one] + [ring.zero] * last
        for site in range(jet.x, 0):
            term = times(term, moved(inverse, site))
        total -= slope * term[place]
    return total


def _failure(
    ring: LatticeRing, side: str, number: int, lead: Element, defect: list[Element]
) -> Finding:
    system = ring.system
    constant = {k for k, g in enumerate(ring.generators) if g.constant}
    symbols = {k for k in constant if ring.generators[k].expression in system.symbols}
    conditions = [c for part in defect for c in coefficients(part, constant)]
    if any(c.free_of(symbols) for c in conditions):
        conditions = []
    # The leading slope is not zero wherever one of its coefficients is not.
    guards = [
        min(coefficients(e, constant), key=lambda c: (not c.free_of(symbols), c.size()))
        for e in (lead, lead.denominator(), *(d.denominator() for d in defect))
    ]
    assumed = [f for guard in guards for f, _ in guard.factors() if not f.free_of(symbols)]
    shortest = ring.to_sympy(min(defect, key=Element.size))
    jets = system.jets_in(shortest).items() if side == "left" else ()
    shortest = shortest.xreplace({s: jet._replace(x=-jet.x).symbol for s, jet in jets})
    subject = "For generic values of the constants, it" if system.symbols else "It"
    return Finding(
        NAME,
        "fails",
        f"Canonical density number {number} towards the {side} is not conserved: its time "
        "derivative is no total difference.",
        sense=(
            f"{subject} has no infinite hierarchy of local symmetries that reach ever further to "
            f"the {side}, and hold neither {system.site} nor t."
        ),
        theorem="Yamilov; Levi and Yamilov",
        witness=(("a variational derivative of its time derivative", shortest),)
        * (sp.count_ops(shortest) < 300),
        conditions=tuple(dict.fromkeys(map(ring.to_sympy, conditions))),
        assumed=tuple(dict.fromkeys(map(ring.to_sympy, assumed))),
    )


YAMILOV = Test(NAME, yamilov)
