"""Proving that a monic polynomial over a tower does not factor."""

from __future__ import annotations

import random

from flint import fmpz, nmod_poly

from symlax.algebra import costly
from symlax.algebra.element import Element, Polynomial
from symlax.algebra.points import Point
from symlax.algebra.tower import Tower

POINTS = 40
TRAGER_DRAWS = 4


def is_irreducible(tower: Tower, relation: list[Element]) -> bool:
    """For y**d + Σ relation[k] y**k. True is a proof; False is all but certain."""
    degree = len(relation)
    # A factor's degree is a sum of the degrees of the factors at every point.
    possible = set(range(1, degree))
    for seed in range(POINTS):
        point = Point(tower, seed)
        _, factors = nmod_poly([*map(point, relation), 1], point.prime).factor()
        sums = {0}
        for factor, multiplicity in factors:
            sums = {s + k * factor.degree() for s in sums for k in range(multiplicity + 1)}
        possible &= sums
        if not possible:
            return True
    # Of a composite degree it may factor at every point all the same, as y⁴ − 10y² + 1 does.
    return not fmpz(degree).is_prime() and _has_irreducible_norm(tower, relation)


def _has_irreducible_norm(tower: Tower, relation: list[Element]) -> bool:
    """Trager's test, at random whole values of the transcendentals."""
    draw = random.Random(0)
    roots = [k for k, generator in enumerate(tower.generators) if generator.relation][::-1]
    free = [tower.slot(k) for k, generator in enumerate(tower.generators) if not generator.relation]
    for _ in range(TRAGER_DRAWS):
        values = {slot: draw.randrange(2, 1000) for slot in free}
        shifted = tower.context.gen(0)
        for index in roots:
            shifted += draw.randrange(1, 50) * tower.context.gen(tower.slot(index))
        norm: Polynomial = tower.monic(shifted, relation).subs(values)
        lower = [tower.relation(index).subs(values) for index in roots]
        for position, index in enumerate(roots):
            for below in lower[position:]:
                norm %= below
            norm = costly.resultant(lower[position], norm, tower.slot(index))
        _, factors = costly.factor(norm)
        if len(factors) == 1 and factors[0][1] == 1:
            return True
    return False
