"""Gröbner bases: remainders modulo some polynomials, and the codimension of their zeros."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from math import prod
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx, fmpz, fmpz_mpoly_ctx, fmpz_mpoly_vec

from symlax.algebra import costly
from symlax.algebra.element import Polynomial

# Buchberger's algorithm stops here. The rules stay true, but may not reduce all that they could.
_MAX_RULES = 300  # in a basis that grows
_LIMITS = (150, 3000, 4000)  # in one that is built at once: rules, terms and bits
_PLAIN_ZEROS = 100  # by Bézout's bound; with more, one step may take long


def polynomial_variables(count: int) -> Any:
    """flint's polynomials in so many variables, in the ordering that suits a basis best."""
    return fmpq_mpoly_ctx.get(("a", count), "degrevlex")


def basis_of(
    relations: Iterable[Polynomial], context: Any, limits: tuple[int, int, int] = _LIMITS
) -> list[Polynomial]:
    """The reduced basis, in the ordering of flint's `context`, to which the relations belong."""
    integers = fmpz_mpoly_ctx.get(context.names(), context.ordering())
    whole = fmpz_mpoly_vec([_whole(r, integers)[0] for r in relations if r], integers)

    def reduced() -> list[Polynomial]:
        basis, _ = whole.buchberger_naive(limits=limits)
        return [context.from_dict(rule.to_dict()) for rule in basis.autoreduction()]

    degrees = [degree for r in whole if (degree := int(r.total_degree())) > 1]
    return costly.run(reduced, len(degrees) > 1 and prod(degrees) > _PLAIN_ZEROS)


def remainder(polynomial: Polynomial, basis: Sequence[Polynomial]) -> Polynomial:
    previous = None
    while polynomial != previous:
        previous = polynomial
        for rule in basis:
            polynomial %= rule
    return polynomial


def _whole(polynomial: Polynomial, integers: Any) -> tuple[Any, fmpz]:
    scale = reduce(fmpz.lcm, (c.q for c in polynomial.coeffs()), fmpz(1))
    return integers.from_dict({m: (c * scale).p for m, c in polynomial.terms()}), scale


class GrowingBasis:
    """For ideals whose basis is infinite, as with all derivatives of a constraint.

    It is in the degree ordering, and no polynomial may hold the first variable.
    """

    def __init__(self) -> None:
        self.rules: list[Any] = []
        self._pairs: list[tuple[int, int, int, int]] = []

    def rename(self, names: Sequence[str]) -> None:
        """Go on in more variables. The old ones must keep their names and their order."""
        self._integers = fmpz_mpoly_ctx.get(names, "deglex")
        self.rules = [rule.project_to_context(self._integers) for rule in self.rules]
        self._vector = fmpz_mpoly_vec(self.rules, self._integers)

    def extend(
        self,
        relations: Iterable[Polynomial],
        weights: Sequence[tuple[int, int]],
        bound: int,
    ) -> None:
        """Buchberger's algorithm. With (variable, weight), pairs that weigh over `bound` wait."""

        def add(polynomial: Any) -> None:
            rule = polynomial.reduction_primitive_part(self._vector)
            if rule.is_zero():
                return
            first = rule.monomial(0)
            for k, other in enumerate(self.rules):
                second = other.monomial(0)
                if any(a and b for a, b in zip(first, second, strict=True)):
                    common = list(map(max, first, second))
                    weight = sum(common[slot] * each for slot, each in weights)
                    heapq.heappush(self._pairs, (weight, sum(common), k, len(self.rules)))
            self.rules.append(rule)
            self._vector = fmpz_mpoly_vec(self.rules, self._integers)

        for relation in relations:
            add(_whole(relation, self._integers)[0])
        while self._pairs and self._pairs[0][0] <= bound and len(self.rules) < _MAX_RULES:
            _, _, j, k = heapq.heappop(self._pairs)
            add(self.rules[j].spoly(self.rules[k]))

    def remainder(self, polynomial: Polynomial) -> Polynomial:
        # flint's remainder is scaled at will. The spare variable records by how much.
        whole, scale = _whole(polynomial, self._integers)
        marker = self._integers.gen(0)
        remainder = (whole + marker).reduction_primitive_part(self._vector)
        factor = remainder[marker.monomial(0)]
        rational = polynomial.context().from_dict((remainder - factor * marker).to_dict())
        return rational * fmpq(1, factor * scale)


def codimension_exceeds(
    polynomials: Sequence[Polynomial], count: int, constants: Collection[int] = ()
) -> bool:
    """True proves that their zeros have a higher codimension, for generic values of `constants`.

    It is so if no `count` variables between them divide every leading monomial. A bound with the
    constants as unknowns is cheaper, and holds for their generic values too.
    """

    def can_cover(monomials: list[set[int]], spare: int) -> bool:
        if not monomials or not spare:
            return not monomials
        choices = min(monomials, key=len)
        return any(can_cover([m for m in monomials if k not in m], spare - 1) for k in choices)

    def exceeds(names: Sequence[str], ordering: str, unknowns: int) -> bool:
        context = fmpq_mpoly_ctx.get(names, ordering)
        basis = basis_of((p.project_to_context(context) for p in polynomials), context)
        leading = [{k for k, n in enumerate(r.monomial(0)[:unknowns]) if n} for r in basis]
        return not can_cover(leading, count)

    names = polynomials[0].context().names()
    if exceeds(names, "degrevlex", len(names)):
        return True
    constants_last = [names[k] for k in sorted(range(len(names)), key=constants.__contains__)]
    return bool(constants) and exceeds(constants_last, "lex", len(names) - len(constants))
