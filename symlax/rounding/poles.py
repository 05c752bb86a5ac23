"""Changes of λ that put a field pair's poles where textbooks do: at ±1, or at 0 and ∞."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import permutations

from symlax.algebra import Element
from symlax.ansatz.layout import Place
from symlax.solving.guided_field import GuidedField, horner

#: A value of λ. None is ∞.
Value = Element | None
_SAMPLE = 12


class Poles:
    """Of entries that hold one parameter. `points` leaves out those that a diagonal gauge moves."""

    def __init__(self, field: GuidedField, entries: Mapping[Place, Element]) -> None:
        self._field, [self._index] = field, field.parameters
        self._entries = list(dict.fromkeys(entries.values()))
        invariants = self._entries
        if max(max(i, j) for _, i, j in entries) == 1:
            sides = [
                list(dict.fromkeys(e for (_, i, j), e in entries.items() if i - j == step))
                for step in (0, 1, -1)
            ]
            invariants = sides[0] + [a * b for a in sides[1][:_SAMPLE] for b in sides[2][:_SAMPLE]]
        self._roots = cache(self._find_roots)
        self.points = self._poles(dict.fromkeys(invariants))

    def _poles(self, elements: Iterable[Element]) -> list[Value]:
        """Those that need no new number."""
        field, index = self._field, self._index
        found: dict[Value, None] = {}
        for element in elements:
            above, below = element.numerator(), element.denominator()
            if field.degree(above, index) > field.degree(below, index):
                found[None] = None
            # Denominators are free of I, so a root may be one of both parts.
            for root in self._roots(below):
                if root not in found and self._order(below, root) > self._order(above, root):
                    found[root] = None
        return list(found)

    def _zeros(self, elements: Iterable[Element]) -> list[Value]:
        return self._poles(map(Element.inverse, elements))

    def _find_roots(self, polynomial: Element) -> list[Element]:
        factors = (self._field.coefficients(f, self._index) for f, _ in polynomial.factors())
        return [root for factor in factors for root in self._field.roots(factor)]

    def _order(self, polynomial: Element, root: Element) -> int:
        coefficients, order = self._field.coefficients(polynomial, self._index), 0
        while not horner(coefficients, root):
            coefficients, order = [c * k for k, c in enumerate(coefficients)][1:], order + 1
        return order

    def _vanishing(self) -> list[Value]:
        """Where the whole pair is zero."""
        shared = self._zeros(self._entries[:1])
        for entry in self._entries[1:]:
            own = self._zeros([entry]) if shared else []
            shared = [point for point in shared if point in own]
        return shared

    def standard_images(self) -> list[Element]:
        """The old λ in terms of the new. Nothing, if the poles are in place or cannot be put there.

        A pair that vanishes at some λ gets that at ∞ and its poles at ±1, as j±/(1 ∓ λ) has.
        """
        one, points = self._field.ring.one, self.points
        zero, lam = one * 0, self._field.ring.generator(self._index)
        zeros = self._vanishing() if len(points) == 2 else []
        if zeros:
            triples = [(a, b, zeros[0]) for a, b in permutations(points)]
            return [_through(*triple, (lam - 1) / (lam + 1)) for triple in triples]
        if len(points) == 3 and set(points) != {one, -one, None}:
            return [_through(a, b, c, (lam - 1) / (lam + 1)) for a, b, c in permutations(points)]
        if len(points) != 2 or set(points) in ({zero, None}, {one, -one}):
            return []
        others = [p for p in [*self._zeros(self._entries[:_SAMPLE]), zero, None] if p not in points]
        return [
            _through(a, b, c, ratio)
            for a, b in permutations(points)
            for c in list(dict.fromkeys(others))[:2]
            for ratio in (lam, (lam - 1) / (lam + 1))
        ]


def _through(a: Value, b: Value, c: Value, ratio: Element) -> Element:
    """The Möbius function of the `ratio` that is a, b and c where that is 0, ∞ and 1."""
    one = ratio.tower.one
    (a0, a1), (b0, b1), (c0, c1) = ((one, 0 * one) if p is None else (p, one) for p in (a, b, c))
    left, right = c0 * b1 - c1 * b0, (a0 * c1 - a1 * c0) * ratio
    return (left * a0 + right * b0) / (left * a1 + right * b1)
