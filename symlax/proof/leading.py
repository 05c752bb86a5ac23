"""The leading terms of ∇ᵏX, for large k, at the poles and branch points in λ."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from flint import nmod, nmod_mat, nmod_poly

from symlax.algebra import Derivation, Element, Matrix, Point, entries
from symlax.algebra.element import coefficients_in
from symlax.proof.lie import bracket

# a + b·root, as the numerators of a and b and their denominator, each a polynomial in λ.
Fraction = tuple[nmod_poly, nmod_poly, nmod_poly]
# For each entry that is not zero, a bound on the order of its pole, and the term of that order.
Poles = dict[tuple[int, int], tuple[int, int]]


def leading_terms(
    connection: Matrix,
    matrices: list[Matrix],
    derivation: Derivation,
    fixed_poles: Element,
    spectral: set[int],
    point: Point,
    sheared: bool = False,
) -> Iterator[list[list[int]]]:
    """For each place, a term of each X that a combination's top order must cancel.

    At a fixed pole, ∇ᵏX leads with (−ad A₀)ᵏ X₀. At a branch point that moves, and where A is
    integrable, the derivative outgrows A, and ∇ᵏX leads with X₀ itself.

    With `sheared`, each place has its own gauge and its own k for each X. So the terms of two
    places then belong to different combinations, and each place must be judged alone.
    """
    ring, size = point.tower, len(connection)
    held = {k for element in entries(connection, *matrices) for k in element.support()}
    lam, *roots = sorted(ring.ancestors(held) & spectral) or [0]
    relation = (ring.generators[roots[0]].relation or []) if roots else []
    if not lam or roots[1:] or (roots and (len(relation) != 2 or relation[1])):
        return
    line = {lam: nmod_poly([0, 1], point.prime)}

    def fraction(element: Element) -> Fraction:
        above, below = element.parts()
        parts = coefficients_in(above, ring.slot(roots[0])) if roots else [above]
        even, odd = [*parts, above * 0, above * 0][:2]
        return point.along(even, line), point.along(odd, line), point.along(below, line)

    def split(values: list[int]) -> list[nmod_mat]:
        starts = range(0, len(values), size**2)
        return [nmod_mat(size, size, values[k : k + size**2], point.prime) for k in starts]

    own, others = (list(map(fraction, entries(*group))) for group in ([connection], matrices))
    if roots and sheared:
        return
    if roots:
        motion = fraction(derivation(relation[0]))[0]
        for place, multiplicity in fraction(relation[0])[0].roots():
            order, values = _top(others, place)
            if multiplicity == 1 and motion(place) and order > 0 and _top(own, place)[0] < 2:
                yield [term.entries() for term in split(values)]
        return
    for place in [None, *(root for root, _ in fraction(fixed_poles)[0].roots())]:
        order, values = _top(own, place)
        if order > 0 and sheared:
            yield from _sheared(own, others, place, size, point.prime)
        elif order > 0:
            [leading], terms = split(values), split(_top(others, place)[1])
            yield [_settled(leading, term, 0) for term in terms]


def _settled(leading: nmod_mat, term: nmod_mat, further: int) -> list[int]:
    """(ad A₀)ᵏ X₀, for a k that kills the nilpotent part, and so many `further` steps."""
    for _ in range(2 * leading.nrows() - 1 + further):
        term = bracket(leading, term)
    return list(term.entries())


def _sheared(
    own: list[Fraction], others: list[Fraction], place: nmod | None, size: int, prime: int
) -> Iterator[list[list[int]]]:
    """The same in the gauge diag(μ^w), where the pole in λ is one of order q in μ.

    That gauge is constant, so it keeps every relation. It turns a nilpotent A₀, as of a scalar
    operator's matrix, into one with eigenvalues. Each ∇ then raises a pole in μ by A's order. So
    two X meet at the top only if their orders differ by a multiple of that, and the lower one
    then has that many more ∇.
    """

    def poles(fractions: list[Fraction]) -> Poles:
        cells = zip(product(range(size), range(size)), fractions, strict=True)
        return {at: _pole(a, below, place) for at, (a, _, below) in cells if not a.is_zero()}

    def top(found: Poles) -> tuple[int, nmod_mat]:
        orders = {(i, j): q * order + w[i] - w[j] for (i, j), (order, _) in found.items()}
        highest, term = max(orders.values(), default=0), nmod_mat(size, size, prime)
        for at, order in orders.items():
            term[at] = found[at][1] if order == highest else 0
        return highest, term

    q, w = _shear(poles(own), size)
    step, leading = top(poles(own))
    if step > 0:
        tops = [top(poles(others[k : k + size**2])) for k in range(0, len(others), size**2)]
        highest, classes = max(order for order, _ in tops), {order % step for order, _ in tops}
        terms = [
            (order % step, _settled(leading, x, (highest - order) // step)) for order, x in tops
        ]
        yield [[e if k == kept else 0 for k in classes for e in term] for kept, term in terms]


def _shear(poles: Poles, size: int) -> tuple[int, list[int]]:
    """The q and w that make the pole lowest: its order is then the best mean around a cycle.

    Any choice would be sound.
    """
    orders = {at: order for at, (order, _) in poles.items()}
    p, q, walks = 0, 1, {(i, i): 0 for i in range(size)}
    for length in range(1, size + 1):
        shorter, walks = walks, {}
        for ((j, k), order), i in product(orders.items(), range(size)):
            if (i, j) in shorter:
                walks[i, k] = max(total := shorter[i, j] + order, walks.get((i, k), total))
        if (best := max(walks.get((i, i), 0) for i in range(size))) * q > p * length:
            p, q = best, length
    w = [0] * size
    for _, ((i, j), order) in product(range(size), orders.items()):
        w[j] = max(w[j], w[i] + q * order - p)
    return q, w


def _top(fractions: list[Fraction], place: nmod | None) -> tuple[int, list[int]]:
    """Twice the highest order of their poles at a value of λ, or at infinity, and those terms."""
    terms: list[dict[int, int]] = []
    for even, odd, below in fractions:
        parts = [(half, above) for half, above in enumerate((even, odd)) if not above.is_zero()]
        leads = [(half, *_pole(above, below, place)) for half, above in parts]
        terms.append({2 * order - half: value for half, order, value in leads})
    highest = max((order for term in terms for order in term), default=0)
    return highest, [term.get(highest, 0) for term in terms]


def _pole(above: nmod_poly, below: nmod_poly, place: nmod | None) -> tuple[int, int]:
    if place is None:
        ratio = above.leading_coefficient() / below.leading_coefficient()
        return above.degree() - below.degree(), ratio
    order, factor = 0, nmod_poly([-place, 1], above.modulus())
    while not below(place):
        order, below = order + 1, below // factor
    while order and not above(place):
        order, above = order - 1, above // factor
    return order, above(place) / below(place)
