"""The leading terms of a movable singularity: its exponents, and their coefficients."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import gcd
from typing import NamedTuple

from flint import fmpq, fmpz_mat

from symlax.algebra import Element, Ring, costly
from symlax.proof.obstructions.spectra import roots, substituted

#: A derivative of a variable: its place among the variables, and the orders in x and t.
Factor = tuple[int, int, int]
#: A reduced echelon form, row after row, in coprime whole numbers with positive pivots.
Rows = tuple[int, ...]

_COST = 300  # of one small elimination
_MOST_RESULTANTS = 6


class Term(NamedTuple):
    coefficient: Element
    factors: tuple[Factor, ...]

    def power(self, exponents: Sequence[fmpq]) -> fmpq:
        """Of the distance to the singularity."""
        return sum((exponents[v] - x - t for v, x, t in self.factors), fmpq(0))


def dominant(terms: list[Term], exponents: Sequence[fmpq]) -> list[Term]:
    lowest = min(term.power(exponents) for term in terms)
    return [term for term in terms if term.power(exponents) == lowest]


def singular_exponents(ring: Ring, equations: list[list[Term]]) -> list[tuple[fmpq, ...]]:
    """Those at which two terms lead in each equation. Open ones are made equal, or −1 or −2."""
    size, width = range(len(equations)), len(equations) + 1

    def extended(systems: set[Rows], rows: list[list[int]]) -> set[Rows]:
        found = set()
        for known in systems:
            for row in rows:
                ring.meter(_COST)
                stacked = fmpz_mat(len(known) // width + 1, width, [*known, *row])
                echelon, pivot, rank = stacked.rref()
                if rank * width == len(known):
                    found.add(known)
                elif rank < width and any((own := echelon.entries()[: rank * width])[-width:-1]):
                    whole = list(map(int, own))
                    common = gcd(*whole) * (1 if pivot > 0 else -1)
                    found.add(tuple([entry // common for entry in whole]))
        return found

    systems: set[Rows] = {()}
    for terms in sorted(equations, key=len):
        orders: dict[tuple[int, ...], int] = {}
        for _, factors in terms:
            degrees = tuple(sum(v == own for v, _, _ in factors) for own in size)
            orders[degrees] = max(orders.get(degrees, 0), sum(x + t for _, x, t in factors))
        points = [[*degrees, order] for degrees, order in orders.items()]
        gaps = [[a - b for a, b in zip(p, q, strict=True)] for p, q in combinations(points, 2)]
        systems = extended(systems, gaps) if gaps else systems
    solutions, seen = set(), set(systems)
    while systems:
        known = systems.pop()
        rows = [known[k : k + width] for k in range(0, len(known), width)]
        if len(rows) == len(size):
            solutions.add(tuple(fmpq(row[-1], row[k]) for k, row in enumerate(rows)))
            continue
        i = min(set(size) - {next(k for k in size if row[k]) for row in rows})
        guesses = [[int(k == i) for k in size] + [value] for value in (-1, -2)]
        guesses += [[(k == i) - (k == j) for k in size] + [0] for j in range(i)]
        new = extended({known}, guesses) - seen
        systems |= new
        seen |= new
    singular = [p for p in solutions if any(e < 0 or e.q > 1 for e in p)]
    balanced = [p for p in singular if all(len(dominant(e, p)) > 1 for e in equations)]
    return sorted(balanced, key=lambda p: (max(e.q for e in p), p))


def leading_coefficients(
    ring: Ring, equations: list[Element], values: list[Element], unknowns: set[int], spent: int = 0
) -> Iterator[list[Element]]:
    """The `values` at solutions for the `unknowns`, some of which may stay free.

    Solutions that need the roots of a general cubic, or a pivot to vanish, may be missed.
    """
    equations = sorted(dict.fromkeys(e.numerator() for e in equations if e), key=Element.size)
    if not equations:
        yield values
        return
    if any(e.free_of(unknowns) for e in equations):
        return
    first, *others = equations
    for factor, _ in first.factors():
        held = sorted(unknowns.intersection(factor.support()))
        if not held:
            continue
        index = min(held, key=lambda k: (len(c := factor.coefficients_in(k)), c[-1].size()))
        if len(factor.coefficients_in(index)) > 2 and len(held) > 1 and others:
            sharing = [e for e in others if index in e.support()]
            if sharing and spent < _MOST_RESULTANTS:
                ring.meter(100 * factor.size() * sharing[0].size())
                result = costly.resultant(
                    factor.parts()[0], sharing[0].parts()[0], ring.slot(index)
                )
                lower = ring.polynomial(ring.reduce(result))
                for part in leading_coefficients(
                    ring, [lower], [*values, factor, *others], unknowns, spent + 1
                ):
                    rest, own = part[len(values) :], part[: len(values)]
                    yield from leading_coefficients(ring, rest, own, unknowns, spent + 1)
            continue
        for root in roots(ring, factor, index):
            if others and not root.free_of(ring.descendants(unknowns) - unknowns):
                continue
            try:
                rest = [substituted(e, index, root) for e in others]
                own = [substituted(e, index, root) for e in values]
            except ZeroDivisionError:
                continue
            yield from leading_coefficients(ring, rest, own, unknowns, spent)
