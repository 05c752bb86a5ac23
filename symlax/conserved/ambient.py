"""A system's functions with every variable kept, so that results on a constraint stay readable.

`SystemRing` solves S1² + S2² + S3² = 1 for S3, which turns S3_x² into a long fraction. Here the
constraints only rewrite polynomials to lower ones.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import sympy as sp
from flint import fmpq, fmpz, fmpz_mpoly_ctx, fmpz_mpoly_vec

from symlax.algebra import Element, Matrix
from symlax.algebra.element import Polynomial
from symlax.proof.blocks import spectrum
from symlax.systems import Jet, System
from symlax.systems.calculus import SystemRing

# Buchberger stops here. The rules stay true, but a result may be longer than it need be.
_MAX_RULES = 300


class AmbientRing(SystemRing):
    """Functions on solutions, off the constraint surface. `normal` takes them onto it.

    The Gröbner basis of the constraints' derivatives is infinite, so it is built only up to the
    number of derivatives that has been met.
    """

    _vector: Any  # the rules, as flint wants them

    def __init__(
        self, system: System, functions: Iterable[sp.Expr] = (), curve: Iterable[sp.Expr] = ()
    ) -> None:
        super().__init__(replace(system, constraints=()), functions, curve)
        for symbol in (*system.symbols, *system.variables):  # later generators are rewritten first
            self(symbol)
        self._derived = [self(constraint) for constraint in system.constraints]
        self.is_constrained = bool(system.constraints)
        self._jets: dict[int, list[Jet]] = {}
        self._order = -1
        self._rules: list[Any] = []
        self._pairs: list[tuple[int, int, int, int]] = []

    def normal(self, element: Element) -> Element:
        """An element that equals this one on the constraint surface, and is 0 if it vanishes."""
        if not self.is_constrained or element.is_constant():
            return element
        orders = (j.x + j.t for k in element.support() for j in self.jets_of(k))
        self._extend(max(orders, default=0))
        numerator, denominator = element.parts()
        shorter = denominator if denominator.is_one() else self._remainder(denominator)
        if 0 < len(shorter) < len(denominator):
            return self.polynomial(self._remainder(numerator)) / self.polynomial(shorter)
        return self.fraction(self._remainder(numerator), denominator)

    def comparable(self, elements: Sequence[Element]) -> Sequence[Element]:
        """Normal forms with the same linear relations as the elements have on the surface."""
        if not self.is_constrained:
            return elements
        common = self.one
        for element in elements:
            common *= self.polynomial((element * common).parts()[1])
        return elements if common.is_constant() else [self.normal(e * common) for e in elements]

    def normal_matrix(self, matrix: Matrix) -> Matrix:
        return [[self.normal(entry) for entry in row] for row in matrix]

    def identity(self, size: int) -> Matrix:
        return [[self.number(int(i == j)) for j in range(size)] for i in range(size)]

    def characteristic(self, matrix: Matrix) -> list[Element]:
        """The coefficients of det(z − matrix), from z**0 up."""
        lower = map(self.normal, spectrum(matrix, self.identity(len(matrix))))
        return [self.one, *lower][::-1]

    def jets_of(self, index: int) -> list[Jet]:
        """The jets that one generator is a function of."""
        if index not in self._jets:
            self._jets[index] = self.free_jets([self.generator(index)])
        return self._jets[index]

    def _extend(self, order: int) -> None:
        while self._order < order:
            if self._order >= 0:
                self._derived = [self.d_x(c) for c in self._derived]
            self._order += 1
            relations = self._derived
            if self._order == 0 and self.system.is_field:
                if any(lhs.x or lhs.t > 1 for lhs, _ in self.system.equations):
                    relations = [*relations, *map(self.d_t, relations)]
                if any(lhs.t > 1 for lhs, _ in self.system.equations):
                    self._derived = relations
            self._add_rules(relations)

    def _add_rules(self, relations: list[Element]) -> None:
        jets = [
            self.jets_of(k) if g.kind == "symbol" else [] for k, g in enumerate(self.generators)
        ]
        orders = [(self.slot(k), j.x + j.t) for k, own in enumerate(jets) for j in own]

        def add(polynomial: Any) -> None:
            rule = polynomial.reduction_primitive_part(self._vector)
            if rule.is_zero():
                return
            for k, other in enumerate(self._rules):
                first, second = rule.monomial(0), other.monomial(0)
                if any(a and b for a, b in zip(first, second, strict=True)):
                    common = list(map(max, first, second))
                    weight = sum(common[slot] * order for slot, order in orders)
                    heapq.heappush(self._pairs, (weight, sum(common), k, len(self._rules)))
            self._rules.append(rule)
            self._vector = fmpz_mpoly_vec(self._rules, self._integers)

        for relation in relations:
            add(self._integral(relation.parts()[0])[0])
        while self._pairs and self._pairs[0][0] <= self._order and len(self._rules) < _MAX_RULES:
            _, _, j, k = heapq.heappop(self._pairs)
            add(self._rules[j].spoly(self._rules[k]))

    def _resize(self, capacity: int) -> None:
        super()._resize(capacity)
        self._integers = fmpz_mpoly_ctx.get(self.context.names(), "deglex")
        self._rules = [r.project_to_context(self._integers) for r in getattr(self, "_rules", [])]
        self._vector = fmpz_mpoly_vec(self._rules, self._integers)

    def _integral(self, polynomial: Polynomial) -> tuple[Any, fmpz]:
        scale = reduce(fmpz.lcm, (c.q for c in polynomial.coeffs()), fmpz(1))
        return self._integers.from_dict({m: (c * scale).p for m, c in polynomial.terms()}), scale

    def _remainder(self, polynomial: Polynomial) -> Polynomial:
        # flint's remainder is scaled at will. The tower's spare variable records by how much.
        integral, scale = self._integral(polynomial)
        marker = self._integers.gen(0)
        remainder = (integral + marker).reduction_primitive_part(self._vector)
        factor = remainder[marker.monomial(0)]
        rational = self.context.from_dict((remainder - factor * marker).to_dict())
        return self.reduce(rational * fmpq(1, factor * scale))
