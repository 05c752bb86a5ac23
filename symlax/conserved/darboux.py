"""Rational and logarithmic integrals, from the invariant surfaces f = 0 of a flow (Darboux).

Such an f divides its own derivative, and so it divides the Wronskian of any monomials that span
it. Where that Wronskian vanishes, the coefficients of the relation are rational integrals.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, combinations_with_replacement
from math import comb, lcm, prod

import sympy as sp
from flint import nmod_mat

from symlax.algebra import Element, Point, Span, UnsupportedError, costly, nullspace
from symlax.algebra.monomials import monomials
from symlax.algebra.series import Germ
from symlax.conserved.search import combinations_conserved
from symlax.proof.blocks import spectrum
from symlax.proof.constrained import ConstrainedRing

WRONSKIAN_SIZE = 6  # the largest that is multiplied out; the cost grows very fast beyond
RELATION_MONOMIALS = 130  # a relation is sought at a point among so many monomials
RELATION_TERMS = 7  # and found exactly if it holds no more than these
MOST_TERMS = 400
MOST_POWER = 50


def darboux_integrals(ring: ConstrainedRing) -> Iterator[list[sp.Expr]]:
    """From ever wider searches. Some may be functions of the others."""
    variables = [ring(variable) for variable in ring.system.variables]
    rates = list(map(ring.d_t, variables))
    pairs = list(combinations(zip(variables, rates, strict=True), 2))
    suspects = [*variables, *rates, *(a + s * b for (_, a), (_, b) in pairs for s in (1, -1))]
    surfaces = _invariant(ring, suspects, rates)
    yield from _from_surfaces(ring, variables, surfaces)
    yield _from_relations(ring, variables, rates)
    for degree in (1, 2):
        if comb(len(variables) + degree, degree) <= WRONSKIAN_SIZE:
            wronskian = _wronskian(ring, monomials(variables, degree))
            if new := [f for f in _invariant(ring, [wronskian], rates) if f not in surfaces]:
                surfaces += new
                yield from _from_surfaces(ring, variables, surfaces)


def _invariant(
    ring: ConstrainedRing, suspects: list[Element], rates: list[Element]
) -> list[Element]:
    """Their irreducible factors that divide their own derivative, or the flow's denominators."""
    below = prod({rate.denominator() for rate in rates}, start=ring.one)
    factors: dict[Element, None] = {}
    for suspect in filter(None, [*suspects, below]):
        ring.meter(1000 * suspect.size())
        factors |= {ring.polynomial(f): None for f, _ in costly.factor(suspect.parts()[0])[1]}
    return [
        f
        for f in factors
        if not f.is_constant() and all(ring.generators[k].kind != "exp" for k in f.support())
        if (below / f).denominator() == 1 or (ring.d_t(f) * below / f).denominator() == 1
    ]


def _from_surfaces(
    ring: ConstrainedRing, variables: list[Element], surfaces: list[Element]
) -> Iterator[list[sp.Expr]]:
    """Σ c log f, plus a polynomial over one or two of the f."""
    logarithms: dict[sp.Expr, Element] = {}
    for surface in surfaces:
        with suppress(UnsupportedError):
            logarithm = sp.log(ring.to_sympy(surface))
            logarithms[logarithm] = ring(logarithm)
    for degree, poles in [(0, 0), (2, 0), (2, 1), (3, 2)]:
        polynomials = [ring.one, *monomials(variables, degree)]
        groups = (g for k in range(poles + 1) for g in combinations_with_replacement(surfaces, k))
        below = [prod(group, start=ring.one) for group in groups]
        if not surfaces or len(below) * len(polynomials) > MOST_TERMS:
            return
        fractions = dict.fromkeys(above / divisor for divisor in below for above in polynomials)
        terms = {ring.to_sympy(f): f for f in fractions if not f.is_constant()}
        found = combinations_conserved(ring, terms | logarithms)
        yield [_without_logarithms(integral) for integral in found]


def _without_logarithms(integral: sp.Expr) -> sp.Expr:
    """Σ n log f is the logarithm of a rational integral."""
    powers = integral.as_coefficients_dict()
    if not all(isinstance(term, sp.log) for term in powers):
        return integral
    scale = lcm(*(int(power.q) for power in powers.values()))
    if any(abs(power * scale) > MOST_POWER for power in powers.values()):
        return integral
    return sp.Mul(*(term.args[0] ** (power * scale) for term, power in powers.items()))


def _from_relations(
    ring: ConstrainedRing, variables: list[Element], rates: list[Element]
) -> list[sp.Expr]:
    """The coefficients of the shortest linear relations that monomials obey along an orbit."""
    degrees = (d for d in range(1, 9) if comb(len(variables) + d, d) <= RELATION_MONOMIALS)
    terms = [ring.one, *monomials(variables, max(degrees, default=0))]
    point, count = Point(ring), len(terms)
    driven = ring.ancestors(k for f in [*variables, *rates] for k in f.support())
    ring.meter(count**2 * sum(rate.size() for rate in rates) * 10)
    orbit = Germ(ring.d_t, point, count + 4, {}, driven, set())
    series = [(orbit(term).coeffs() + [0] * (count + 4))[: count + 4] for term in terms]
    echelon, rank = nmod_mat(series, point.prime).transpose().rref()
    pivots = [next(j for j, value in enumerate(row) if value) for row in echelon.tolist()[:rank]]
    found: list[Element] = []
    free = [j for j in range(count) if j not in pivots]
    for last in free[: 2 * len(variables)]:
        held = [terms[j] for i, j in enumerate(pivots) if echelon[i, last]] + [terms[last]]
        if len(held) <= RELATION_TERMS:
            rows = (dict(enumerate(row)) for row in _derivatives(ring, held, len(held) - 1))
            found += [c for relation in nullspace(ring, rows, len(held)) for c in relation]
    return [ring.to_sympy(f) for f in sorted(found, key=Element.size) if not f.is_constant()]


def _derivatives(ring: ConstrainedRing, terms: list[Element], count: int) -> list[list[Element]]:
    rows = [terms]
    while len(rows) < count:
        rows.append(list(map(ring.d_t, rows[-1])))
    return rows


def _wronskian(ring: ConstrainedRing, terms: list[Element]) -> Element:
    """That of 1 and those terms that are independent along an orbit."""
    rows, point = _derivatives(ring, terms, len(terms) + 1)[1:], Point(ring)
    span = Span(point.prime)
    columns = [list(c) for c in zip(*rows, strict=True) if span.add(list(map(point, c)))]
    size = range(len(columns))
    identity = [[ring.number(int(i == j)) for j in size] for i in size]
    square = [column[: len(size)] for column in columns]
    return list(spectrum(square, identity))[-1] if columns else ring.one
