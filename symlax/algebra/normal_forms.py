"""Short forms of functions: without constants, common factors or lower ones."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from math import prod
from operator import itemgetter

import sympy as sp
from flint import fmpq

from symlax.algebra import Element, Ring, coordinates
from symlax.algebra.circular import real_phase
from symlax.algebra.element import Polynomial
from symlax.algebra.sizes import terms_of

_READABLE = 1000  # terms; nobody reads a longer formula, so it is not worth shortening


def degree(element: Element) -> int:
    """The degree in the state, at least 1. A denominator with several terms lowers it."""
    tower = element.tower
    ones = {tower.slot(k): 1 for k in element.support() if tower.generators[k].constant}
    above, below = (_support(part).subs(ones) if ones else part for part in element.parts())
    high, low = int(above.total_degree()), int(below.total_degree())
    return max(1, high - low) if len(below) > 1 else max(1, high, low)


def _support(polynomial: Polynomial) -> Polynomial:
    return polynomial.context().from_dict({powers: 1 for powers, _ in terms_of(polynomial)})


def shortened(element: Element, others: Sequence[Element]) -> dict[int, Element]:
    """Constants c[k] such that element − Σ c[k] others[k] has few terms."""
    multiples: dict[int, Element] = {}
    while element.size() <= _READABLE:
        before = element
        for k, other in enumerate(others):
            rows = [row for row in coordinates([element, other]) if 1 in row]
            ratios = Counter(row[0] / row[1] for row in rows if 0 in row)
            ratio, cancelled = max(ratios.items(), key=lambda item: item[1], default=(None, 0))
            if ratio is not None and cancelled > len(rows) - ratios.total():
                element -= ratio * other
                multiples[k] = multiples.get(k, 0) + ratio
        if element is before:
            break
    return multiples


def normaliser(ring: Ring, element: Element) -> Element:
    """The constant factor that leaves coprime whole coefficients, the highest one positive."""
    numerator = element.parts()[0]
    state = [k for k in ring.support(numerator) if not ring.generators[k].constant]
    in_state = itemgetter(*map(ring.slot, state), 0, 0)  # slot 0 is always 0; it makes a tuple
    groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = defaultdict(dict)
    for exponents, number in terms_of(numerator):
        groups[in_state(exponents)][exponents] = number
    highest = ring.context.from_dict(groups[max(groups, key=lambda key: (sum(key), key))])
    coefficient = ring.polynomial(highest.subs({ring.slot(k): 1 for k in state}))
    scale = 1 / coefficient
    if coefficient.rational() is None:  # clear the denominators that it has brought in
        scale *= ring.polynomial((ring.polynomial(numerator) * scale).parts()[1])
    scale *= constant_factor(element.denominator())
    numbers = (element * scale).parts()[0].coeffs()
    scale /= reduce(fmpq.gcd, numbers, fmpq(0))
    exponentials = (
        ring.generators[k].expression for k in state if ring.generators[k].kind == "exp"
    )
    if any(e.has(sp.I) for e in exponentials):  # exp(iu) + exp(−iu) is 2 cos(u)
        scale *= real_phase(element * scale)
        scale /= ring(ring.to_sympy(element * scale).as_content_primitive()[0])
    return scale


def constant_factor(element: Element) -> Element:
    """The product of the numerator's irreducible factors that are free of the state."""
    return prod((f**k for f, k in element.factors() if f.is_constant()), start=element.tower.one)
