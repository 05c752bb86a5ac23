"""Expressions as text that the grammar reads back exactly."""

import sympy as sp
from sympy.printing.str import StrPrinter

from symlax.systems.model import System

LONG_SUM = 300  # terms


def to_text(expression: sp.Expr | int, system: System | None = None) -> str:
    """An expression in the syntax of system files.

    Pass the system: if it declares `I` or `pi`, those numbers need another spelling.
    """
    expression = sp.sympify(expression, strict=True)
    declared = system.declared if system else ()
    return FilePrinter({s.name for s in (*declared, *expression.free_symbols)}).doprint(expression)


class FilePrinter(StrPrinter):
    def __init__(self, names: set[str]) -> None:
        super().__init__()
        self.names = names
        self._calls: dict[sp.Expr, str] = {}

    def _as_ordered_terms(self, total: sp.Add, order: str | None = None) -> list[sp.Expr]:
        """sympy's order for reading costs terms × distinct factors. Nobody reads a long sum."""
        is_long = len(total.args) > LONG_SUM
        return list(total.args) if is_long else super()._as_ordered_terms(total, order)

    def _print_Function(self, call: sp.Expr) -> str:
        if call not in self._calls:
            self._calls[call] = super()._print_Function(call)
        return self._calls[call]

    def _print_ImaginaryUnit(self, _: sp.Expr) -> str:
        return "sqrt(-1)" if "I" in self.names else "I"

    def _print_Pi(self, _: sp.Expr) -> str:
        return "acos(-1)" if "pi" in self.names else "pi"

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"
