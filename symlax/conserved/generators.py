"""A few short integrals of motion in which all the others are polynomials."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod

import sympy as sp

from symlax.algebra import Element
from symlax.algebra.undetermined import LinearAnsatz
from symlax.conserved.ambient import AmbientRing
from symlax.conserved.spelling import spell_constant
from symlax.conserved.tidy import degree, normaliser, shortened

_MAX_TERMS = 100_000  # in all products together
_FRACTION_COST = 10  # a common denominator makes them about so much longer

Exponents = tuple[int, ...]


class Generators:
    """`values` grows until every integral offered is a polynomial in it."""

    def __init__(self, ring: AmbientRing, values: Iterable[Element] = ()) -> None:
        self.ring, self.values = ring, list(values)
        self._products: dict[Exponents, Element] = {(): ring.one}

    def absorb(self, integrals: Iterable[Element]) -> None:
        ring = self.ring
        left = sorted((f for f in integrals if not f.is_constant()), key=_simplicity)
        while left:
            known = list(self.products(max(map(degree, left))).values())
            relations = self._relations([*known, *left])
            spent = {max(relation) - len(known) for relation in relations}
            left = [f for k, f in enumerate(left) if k not in spent]
            if left:
                lower = list(self.products(degree(left[0])).values())
                new = self._shortened(left.pop(0), lower)
                factors = self._factors(new)
                if factors:
                    left = sorted([*factors, *left, new], key=_simplicity)
                else:
                    self.values.append(new * normaliser(ring, new))

    def prune(self) -> None:
        """Drop those that later, lower ones have made superfluous."""
        for value in sorted(self.values, key=_simplicity, reverse=True):
            others = Generators(self.ring, [f for f in self.values if f is not value])
            lower = others.products(degree(value)).values()
            if any(len(lower) in relation for relation in self._relations([*lower, value])):
                self.values, self._products = others.values, others._products

    def products(self, most: int) -> dict[Exponents, Element]:
        """Products of generators up to a degree in the state, keyed by the factors' indices."""
        degrees = list(map(degree, self.values))
        keys: list[Exponents] = [()]
        terms = 0
        for key in keys:
            used = sum(degrees[k] for k in key)
            for k in range(key[-1] if key else 0, len(degrees)):
                if not key or (used + degrees[k] <= most and terms < _MAX_TERMS):
                    keys.append((*key, k))
                    if keys[-1] not in self._products:
                        value = self.ring.dot([(self._products[key], self.values[k])])
                        self._products[keys[-1]] = self.ring.normal(value)
                    numerator, denominator = self._products[keys[-1]].parts()
                    terms += len(numerator) * min(len(denominator), _FRACTION_COST)
        return {key: self._products[key] for key in keys}

    def express(
        self, element: Element, names: Sequence[sp.Symbol], *, rational: bool = False
    ) -> sp.Expr | None:
        """The element as a polynomial in the generators, or as a quotient of two."""
        highest = max(map(degree, self.values), default=0)
        above = self.products(degree(element) + highest * rational)
        below = self.products(highest) if rational else {(): self.ring.one}
        multiples = [self.ring.normal(element * value) for value in below.values()]
        spelt = [prod((names[k] for k in key), start=sp.S.One) for key in (*above, *below)]
        for relation in self._relations([*above.values(), *multiples]):
            terms = {k: spell_constant(self.ring, c) * spelt[k] for k, c in relation.items()}
            denominator = [k for k in relation if k >= len(above)]
            if self.ring.total(
                relation[k] * [*below.values()][k - len(above)] for k in denominator
            ):
                numerator = sp.Add(*(-terms[k] for k in relation if k < len(above)))
                return numerator / sp.Add(*(terms[k] for k in denominator))
        return None

    def _relations(self, elements: Sequence[Element]) -> list[dict[int, Element]]:
        self.ring.meter(100 * sum(e.size() for e in elements))
        return LinearAnsatz(self.ring, [{0: e} for e in self.ring.comparable(elements)]).kernel()

    def _shortened(self, element: Element, others: list[Element]) -> Element:
        multiples = shortened(element, others)
        return element - self.ring.total(c * others[k] for k, c in multiples.items())

    def _factors(self, element: Element) -> list[Element]:
        """The integrals that it is a product of, if any."""
        ring = self.ring
        factors = [(ring.polynomial(f), int(k)) for f, k in element.parts()[0].factor()[1]]
        factors = [(f, k) for f, k in factors if not f.is_constant()]
        conserved = [(f, k) for f, k in factors if not ring.normal(ring.d_t(f))]
        rest = element / prod((f**k for f, k in conserved), start=ring.one)
        pieces = [f for f, k in conserved for _ in range(k)] + [rest] * (not rest.is_constant())
        return pieces if len(pieces) > 1 else []


def _simplicity(element: Element) -> tuple[int, int]:
    return degree(element), element.size()
