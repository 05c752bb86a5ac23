"""A few short integrals of motion in which all the others are polynomials."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import prod

import sympy as sp

from symlax.algebra import Derivation, Element, Point, Span
from symlax.algebra.normal_forms import degree, normaliser, shortened
from symlax.algebra.spelling import spell_constant
from symlax.algebra.undetermined import LinearAnsatz
from symlax.proof.constrained import ConstrainedRing

_MAX_TERMS = 100_000  # in all products together
_MAX_PAIRS = 10_000_000  # of terms, in one product
_FRACTION_COST = 10  # a common denominator makes them about so much longer

Factors = tuple[int, ...]  # indices of generators, in rising order


class Generators:
    """`values` grows until every integral offered is a polynomial in it."""

    def __init__(self, ring: ConstrainedRing, values: Iterable[Element] = ()) -> None:
        self.ring, self.values = ring, list(values)
        self._products: dict[Factors, Element] = {(): ring.one}

    def absorb(self, integrals: Iterable[Element]) -> None:
        left = sorted((f for f in integrals if not f.is_constant()), key=_simplicity)
        while left:
            first = left[0]
            for longest in () if self._are_independent([*self.values, first]) else _lengths(first):
                known = list(self.products(degree(first), longest).values())
                alike = [f for f in left if degree(f) == degree(first)]
                spent = {max(r) - len(known) for r in self._relations([*known, *alike])}
                left = [f for k, f in enumerate(left) if k not in spent]
                if 0 in spent:
                    break
            else:
                left = sorted([*self._add(first), *left[1:]], key=_simplicity)

    def _add(self, integral: Element) -> list[Element]:
        """Take it in, shortened. Or return the integrals that it is a product of, and itself."""
        ring = self.ring
        # A product with twice as many terms cannot shorten it.
        lower = list(self.products(degree(integral), 2 * integral.size()).values())
        integral -= ring.total(c * lower[k] for k, c in shortened(integral, lower).items())
        if factors := self._factors(integral):
            return [*factors, integral]
        self.values.append(integral * normaliser(ring, integral))
        return []

    def prune(self) -> None:
        """Drop those that later, lower ones have made superfluous."""
        for value in sorted(self.values, key=_simplicity, reverse=True):
            if self._are_independent(self.values):
                return
            others = Generators(self.ring, [f for f in self.values if f is not value])
            if others.generate(value):
                self.values, self._products = others.values, others._products

    def generate(self, element: Element) -> bool:
        """Whether it is a polynomial in them, of no higher degree."""
        lower = self.products(degree(element), _MAX_TERMS).values()
        return any(len(lower) in relation for relation in self._relations([*lower, element]))

    def products(self, most: int, longest: int) -> dict[Factors, Element]:
        """The generators, and their products up to a degree and a number of terms."""
        degrees = list(map(degree, self.values))
        keys: list[Factors] = [()]
        terms = 0
        for key in keys:
            room = most - sum(degrees[k] for k in key)
            for k in range(key[-1] if key else 0, len(degrees)):
                if key and (degrees[k] > room or terms > _MAX_TERMS):
                    continue
                if key and self._products[key].size() * self.values[k].size() > _MAX_PAIRS:
                    continue
                if (*key, k) not in self._products:
                    value = self.ring.dot([(self._products[key], self.values[k])])
                    self._products[*key, k] = self.ring.normal(value)
                numerator, denominator = self._products[*key, k].parts()
                if not key or len(numerator) <= longest:
                    keys.append((*key, k))
                    terms += bool(key) * len(numerator) * min(len(denominator), _FRACTION_COST)
        return {key: self._products[key] for key in keys}

    def express(
        self, element: Element, names: Sequence[sp.Symbol], *, rational: bool = False
    ) -> sp.Expr | None:
        """The element as a polynomial in the generators, or as a quotient of two."""
        ring, spare = self.ring, max(map(degree, self.values), default=0) * rational
        for value, name in zip(self.values, names, strict=True):
            if value in (element, -element) and not (rational or value.is_constant()):
                return name if value == element else -name
        for longest in _lengths(element):
            above = self.products(degree(element) + spare, longest)
            below = list((self.products(spare, longest) if rational else {(): ring.one}).items())
            multiples = [ring.normal(element * value) for _, value in below]
            keys = [*above, *(key for key, _ in below)]
            for relation in self._relations([*above.values(), *multiples]):
                lower = {k: c for k, c in relation.items() if k >= len(above)}
                if ring.normal(ring.total(c * below[k - len(above)][1] for k, c in lower.items())):
                    terms = {
                        k: sp.Mul(spell_constant(ring, c), *(names[j] for j in keys[k]))
                        for k, c in relation.items()
                    }
                    numerator = sp.Add(*(-terms[k] for k in relation.keys() - lower))
                    return numerator / sp.Add(*(terms[k] for k in lower))
        return None

    def _are_independent(self, elements: list[Element]) -> bool:
        """True spares the products. On a constraint surface, this ring cannot tell."""
        ring = self.ring
        if ring.is_constrained or len(elements) > len(ring.system.variables):
            return False
        point = Point(ring)
        partials = [Derivation.partial(ring, variable) for variable in ring.system.variables]

        def gradient(f: Element) -> list[int]:
            """Times the square of its denominator, which would be long to multiply out."""
            above, below = f.numerator(), f.denominator()
            a, b = point(above), point(below)
            return [(point(d(above)) * b - a * point(d(below))) % point.prime for d in partials]

        gradients = map(gradient, elements)
        return len(Span(point.prime, gradients)) == len(elements)

    def _relations(self, elements: Sequence[Element]) -> list[dict[int, Element]]:
        self.ring.meter(100 * sum(e.size() for e in elements))
        return LinearAnsatz(self.ring, [{0: e} for e in self.ring.comparable(elements)]).kernel()

    def _is_conserved(self, polynomial: Element) -> bool:
        """One point shows most that are not. With many poles their exact rates are very long."""
        ring = self.ring
        if not ring.is_constrained:
            rates = {k: ring.d_t.of_generator(k) for k in polynomial.support()}
            point, terms = Point(ring), polynomial.parts()[0]
            slopes = {k: ring.polynomial(terms.derivative(ring.slot(k))) for k in rates}
            if sum(point(slopes[k]) * point(rates[k]) for k in rates) % point.prime:
                return False
        return not ring.normal(ring.d_t(polynomial))

    def _factors(self, element: Element) -> list[Element]:
        """The integrals that it is a product of, if any."""
        ring = self.ring
        factors = [(f, k) for f, k in element.factors() if not f.is_constant()]
        conserved = [(f, k) for f, k in factors if self._is_conserved(f)]
        rest = element / prod((f**k for f, k in conserved), start=ring.one)
        pieces = [f for f, k in conserved for _ in range(k)]
        if not rest.is_constant():
            pieces.append(rest)
        return pieces if len(pieces) > 1 else []


def _lengths(element: Element) -> tuple[int, int]:
    """Short products are tried first: they nearly always suffice."""
    return 3 * element.size() + 50, _MAX_TERMS


def _simplicity(element: Element) -> tuple[int, int]:
    return degree(element), element.size()
