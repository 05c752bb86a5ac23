"""Floating-point values of exact constants."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod

import sympy as sp

from symlax.algebra import Element, Ring


class Numbers:
    """Evaluates a ring of constants, with a stand-in value for each free symbol."""

    def __init__(self, ring: Ring, symbols: Mapping[sp.Symbol, complex]) -> None:
        self.ring = ring
        self.symbols = dict(symbols)
        self._generators: dict[int, complex] = {}

    def generator(self, index: int) -> complex:
        if index not in self._generators:
            expression = self.ring.generators[index].expression
            self._generators[index] = complex(expression.xreplace(self.symbols))
        return self._generators[index]

    def __call__(self, element: Element) -> complex:
        number = element.rational()
        if number is not None:
            return complex(int(number.p) / int(number.q))
        numerator, denominator = (
            sum(
                int(c.p) / int(c.q) * prod(self.generator(k) ** e for k, e in powers.items())
                for powers, c in self.ring.terms(part)
            )
            for part in element.parts()
        )
        return numerator / denominator
