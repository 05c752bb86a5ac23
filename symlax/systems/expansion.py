"""Substituting and multiplying out in a polynomial ring, where `sympy.expand` is too slow."""

from collections.abc import Callable
from math import prod

import sympy as sp

from symlax.algebra import Element, Generator, Ring


class Expansion:
    """Puts `value_of(symbol)` in for each symbol, and multiplies out.

    Functions, roots and denominators keep their shape: only their arguments are multiplied out.
    """

    def __init__(self, value_of: Callable[[sp.Symbol], sp.Expr] | None = None) -> None:
        self._ring = Ring()
        self._value_of = value_of
        # Keyed by an expression, and by whether its symbols are still to be replaced.
        self._elements: dict[tuple[sp.Expr, bool], Element] = {}
        self._atoms: dict[sp.Expr, Element] = {}

    def __call__(self, expression: sp.Expr) -> sp.Expr:
        return self._expression(self._element(expression, self._value_of is not None))

    def _expression(self, element: Element) -> sp.Expr:
        return self._ring.plain_expression(element.parts()[0])

    def _element(self, expression: sp.Expr, replace: bool) -> Element:
        key = expression, replace
        if key not in self._elements:
            self._elements[key] = self._convert(expression, replace)
        return self._elements[key]

    def _convert(self, expression: sp.Expr, replace: bool) -> Element:
        if expression.is_Symbol and replace and self._value_of:
            return self._element(self._value_of(expression), False)
        if expression.is_Add:
            return self._ring.total([self._element(term, replace) for term in expression.args])
        if expression.is_Mul:
            return prod((self._element(f, replace) for f in expression.args), start=self._ring.one)
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
            return self._element(expression.base, replace) ** int(expression.exp)
        if _is_algebraic_number(expression):
            return self._ring(expression)
        if expression.is_Atom:
            return self._atom(expression)
        arguments = (self._expression(self._element(a, replace)) for a in expression.args)
        rebuilt = expression.func(*arguments)
        return prod(map(self._factor, sp.Mul.make_args(rebuilt)), start=self._ring.one)

    def _factor(self, factor: sp.Expr) -> Element:
        """Building a function or a root may pull out numbers, signs and plain powers."""
        plain = not (factor.is_Function or factor.is_Pow) or _is_algebraic_number(factor)
        return self._element(factor, False) if plain else self._atom(factor)

    def _atom(self, atom: sp.Expr) -> Element:
        if atom not in self._atoms:
            self._atoms[atom] = self._ring.append(Generator("symbol", atom, False))
        return self._atoms[atom]


def _is_algebraic_number(expression: sp.Expr) -> bool:
    if expression.is_Pow:
        return bool(expression.exp.is_Rational) and _is_algebraic_number(expression.base)
    if expression.is_Add or expression.is_Mul:
        return all(map(_is_algebraic_number, expression.args))
    return bool(expression.is_Rational) or expression is sp.I
