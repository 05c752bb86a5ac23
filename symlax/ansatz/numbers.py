"""Floating-point values of exact constants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod, sin
from typing import Any

import sympy as sp

from symlax.algebra import Element, Ring
from symlax.algebra.element import Polynomial
from symlax.systems import System


def stand_ins(system: System) -> dict[sp.Symbol, complex]:
    """Generic values for the free symbols: of order 1, well apart, and far from any fraction."""
    return {
        s: 0.83 * 1.57 ** (k % 4) * (1 + 0.1 * sin(k + 1)) for k, s in enumerate(system.symbols)
    }


class Numbers:
    """Evaluates a ring of constants, with a stand-in value for each free symbol."""

    def __init__(self, ring: Ring, symbols: Mapping[sp.Symbol, complex]) -> None:
        self.ring = ring
        self.symbols = dict(symbols)
        self._generators: dict[int, complex] = {0: 1j}

    def generator(self, index: int) -> complex:
        if index not in self._generators:
            expression = self.ring.generators[index].expression
            self._generators[index] = complex(expression.xreplace(self.symbols))
        return self._generators[index]

    def __call__(self, element: Element) -> complex:
        number = element.rational()
        if number is not None:
            return complex(int(number.p) / int(number.q))
        numerator, denominator = (sum(self.terms(part)) for part in element.parts())
        return numerator / denominator

    def terms(self, polynomial: Polynomial, values: Sequence[Any] | None = None) -> list[Any]:
        """The value of each term, where the generators may be given other `values`."""
        value = self.generator if values is None else values.__getitem__
        return [
            int(c.p) / int(c.q) * prod(value(k) ** e for k, e in powers.items())
            for powers, c in self.ring.terms(polynomial)
        ]
