"""A field built from the rationals by adjoining transcendentals and roots, one at a time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Literal, TypeVar

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from symlax.algebra import costly
from symlax.algebra.building import added, multiplied, raised
from symlax.algebra.element import Element, Polynomial, coefficients_in
from symlax.algebra.sizes import SMALL, TooLarge, is_small_power, terms_of, times
from symlax.errors import InputError
from symlax.language import limits

Key = TypeVar("Key")


class UnsupportedError(InputError):
    """An expression for which no exact zero test is available."""


class ReducibleError(UnsupportedError):
    """A relation factors, so it does not define one field."""


@dataclass
class Generator:
    """One step of the tower. `relation` lists c_0 … c_(d-1) in y**d + Σ c_k y**k = 0."""

    kind: Literal["symbol", "exp", "log", "root"]
    expression: sp.Expr
    constant: bool
    argument: Element | None = None
    relation: list[Element] | None = None

    @property
    def inputs(self) -> list[Element]:
        return [self.argument] if self.argument else self.relation or []


class Tower:
    """Generators and their relations. Generator 0 is the imaginary unit.

    Every relation is monic and irreducible over the generators before it, which makes the
    reduced form canonical. Later generators come first in flint's lexicographic order, so a
    relation's leading term is the power of its own generator.

    `meter` hears the cost of each product, in pairs of terms, before it is done. It may raise.
    `fingerprint` is a hash of the input, which seeds the points so that no input can aim at them.
    """

    def __init__(self) -> None:
        self.generators: list[Generator] = []
        self.meter: Callable[[int], None] = lambda cost: None
        self.fingerprint = 0
        self._algebraic: list[int] = []
        self._resize(16)
        self.zero, self.one = self.number(0), self.number(1)
        self.imaginary_unit = self.append(
            Generator("root", sp.I, True, relation=[self.one, self.zero])
        )

    def _resize(self, capacity: int) -> None:
        self.capacity = capacity
        self.context = fmpq_mpoly_ctx.get([f"g{k}" for k in reversed(range(capacity))], "lex")
        self._unit = self.context.constant(1)
        self._relations = [self.relation(k) for k in reversed(self._algebraic)]

    def slot(self, index: int) -> int:
        """The position of a generator in flint's exponent vectors."""
        return self.capacity - 1 - index

    def relation(self, index: int) -> Polynomial:
        return self.monic(self.context.gen(self.slot(index)), self.generators[index].relation or [])

    def monic(self, variable: Polynomial, coefficients: list[Element]) -> Polynomial:
        result = self._unit
        for coefficient in reversed(coefficients):
            result = result * variable + coefficient.parts()[0]
        return result

    def append(self, generator: Generator) -> Element:
        """Add a generator. The caller vouches that it is independent, or irreducible."""
        index = len(self.generators)
        self.generators.append(generator)
        if index + 2 >= self.capacity:  # one slot stays spare for the irreducibility test
            self._resize(self.capacity + max(16, self.capacity // 2))
        if generator.relation:
            self._algebraic.append(index)
            self._relations.insert(0, self.relation(index))
        return self.generator(index)

    def generator(self, index: int) -> Element:
        return self.polynomial(self.context.gen(self.slot(index)))

    def number(self, value: int | fmpq) -> Element:
        return self.polynomial(self.context.constant(value))

    def polynomial(self, reduced: Polynomial) -> Element:
        return Element(self, reduced, self._unit)

    def fraction(self, reduced: Polynomial, denominator: Polynomial) -> Element:
        """Lowest terms of a reduced numerator over a denominator free of algebraic generators."""
        if denominator.is_one() or reduced.is_zero():
            return Element(self, reduced, self._unit)
        self.meter((len(reduced) + len(denominator)) * min(len(denominator), 500))
        common = costly.gcd(reduced, denominator) * denominator.leading_coefficient()
        return Element(self, reduced / common, denominator / common)

    def total(self, elements: Iterable[Element]) -> Element:
        """A sum, with one cancellation."""
        return self.sum_of_fractions([e.parts() for e in list(elements)])

    def collect(self, terms: Iterable[tuple[Key, Element]]) -> dict[Key, Element]:
        """The sums of the terms with equal keys, where they are not zero."""
        groups = defaultdict(list)
        for key, value in terms:
            groups[key].append(value)
        return {key: total for key, group in groups.items() if (total := self.total(group))}

    def dot(self, pairs: Iterable[tuple[Element, Element]]) -> Element:
        """A sum of products, with one reduction and one cancellation."""
        fractions = []
        for left, right in [pair for pair in pairs if pair[0] and pair[1]]:
            (a, b), (c, d) = left.parts(), right.parts()
            self.meter(len(a) * len(c))
            fractions.append((times(a, c), times(b, d)))
        return self.sum_of_fractions(fractions)

    def sum_of_fractions(self, fractions: Iterable[tuple[Polynomial, Polynomial]]) -> Element:
        """The numerators need not be reduced. The denominators hold no algebraic generator."""
        groups: list[list[Polynomial]] = []
        for numerator, denominator in fractions:
            for group in groups:
                if group[1] == denominator:
                    group[0] = group[0] + numerator
                    break
            else:
                groups.append([numerator, denominator])
        if not groups:
            return self.zero
        above, below = groups[0]
        for numerator, denominator in groups[1:]:
            common = costly.gcd(below, denominator)
            mine, theirs = denominator / common, below / common
            self.meter((len(above) + len(below)) * len(mine) + len(numerator) * len(theirs))
            below = times(below, mine)
            if len(below) > limits.DENOMINATOR_TERMS:
                raise TooLarge(
                    f"a common denominator is past the limit of {limits.DENOMINATOR_TERMS:,} "
                    "terms. For so many particles, use 'discover' or 'verify', which need none"
                )
            above = times(above, mine) + times(numerator, theirs)
        return self.fraction(self.reduce(above), below)

    def ancestors(self, indices: Iterable[int]) -> set[int]:
        """These generators, and all those that their arguments and relations hold."""
        seen: set[int] = set()
        stack = list(indices)
        while stack:
            index = stack.pop()
            if index not in seen:
                seen.add(index)
                stack += [k for element in self.generators[index].inputs for k in element.support()]
        return seen

    def descendants(self, indices: Iterable[int]) -> set[int]:
        """These generators, and all those that depend on them."""
        found = set(indices)
        for index, generator in enumerate(self.generators):
            if any(k in found for element in generator.inputs for k in element.support()):
                found.add(index)
        return found

    def reduce(self, polynomial: Polynomial) -> Polynomial:
        for relation in self._relations:
            polynomial %= relation
        return polynomial

    def power(self, reduced: Polynomial, exponent: int) -> Polynomial:
        """A high power of a root is reduced on the way, for it may stand for a long polynomial."""
        roots = self._algebraic[1:] if exponent > 3 else []
        if roots and not set(roots).isdisjoint(self.support(reduced)):
            half = self.power(reduced, exponent // 2)
            result = self._product(half, half)
            return self._product(result, reduced) if exponent % 2 else result
        if exponent < 2 or is_small_power(reduced, exponent):
            return self.reduce(reduced**exponent)
        result = reduced
        for _ in range(exponent - 1):  # for sparse polynomials this beats squaring
            result = self._product(result, reduced)
        return result

    def _product(self, left: Polynomial, right: Polynomial) -> Polynomial:
        """A step of a power or an inverse, where only large ones count as work."""
        if (pairs := len(left) * len(right)) > SMALL:
            self.meter(pairs)
        return self.reduce(times(left, right))

    def support(self, polynomial: Polynomial) -> list[int]:
        degrees = () if polynomial.is_zero() else polynomial.degrees()
        return list(compress(range(len(degrees)), reversed(degrees)))

    def rationalise(self, polynomial: Polynomial) -> tuple[Polynomial, Polynomial]:
        """A cofactor, and its product with `polynomial`, which holds no algebraic generator."""
        if polynomial.is_zero():
            raise ZeroDivisionError("division by an expression that vanishes")
        cofactor = self._unit
        for index in reversed(self._algebraic):
            if polynomial.degrees()[self.slot(index)] > 0:
                adjugate = self._adjugate(polynomial, index)
                cofactor = self._product(cofactor, adjugate)
                polynomial = self._product(polynomial, adjugate)
        return cofactor, polynomial

    def _adjugate(self, polynomial: Polynomial, index: int) -> Polynomial:
        """Norm over element, up to its sign, by Faddeev and LeVerrier: b ← p b − tr(p b)/k."""
        lower = [c.parts()[0] for c in reversed(self.generators[index].relation or [])]
        traces = [len(lower) * self._unit]  # of the root's powers, by Newton's identities
        for k in range(1, len(lower)):
            earlier = (times(c, traces[k - j]) for j, c in enumerate(lower[: k - 1], 1) if c)
            traces.append(-self.reduce(sum(earlier, k * lower[k - 1])))
        result = self._unit
        for k in range(1, len(lower)):
            result = self._product(result, polynomial)
            trace = sum(map(times, coefficients_in(result, self.slot(index)), traces), 0 * result)
            result -= self.reduce(trace) / k
        return result

    def terms(self, polynomial: Polynomial) -> list[tuple[dict[int, int], fmpq]]:
        """Each term as {generator index: exponent} and its coefficient."""
        slots = [(k, self.slot(k)) for k in self.support(polynomial)]
        return [
            ({k: int(exponents[slot]) for k, slot in slots if exponents[slot]}, coefficient)
            for exponents, coefficient in terms_of(polynomial)
        ]

    def plain_expression(self, polynomial: Polynomial) -> sp.Expr:
        expressions = {k: self.generators[k].expression for k in self.support(polynomial)}
        terms = [
            (sp.Rational(int(c.p), int(c.q)), powers.items())
            for powers, c in self.terms(polynomial)
        ]
        powers = {(k, n): raised(expressions[k], n) for k, n in {p for _, ps in terms for p in ps}}
        return added(multiplied([c, *map(powers.get, held)]) for c, held in terms)
