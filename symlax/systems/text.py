"""Expressions as text that the grammar reads back exactly."""

import sympy as sp
from sympy.printing.str import StrPrinter

from symlax.systems.model import System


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

    def _print_ImaginaryUnit(self, _: sp.Expr) -> str:
        return "sqrt(-1)" if "I" in self.names else "I"

    def _print_Pi(self, _: sp.Expr) -> str:
        return "acos(-1)" if "pi" in self.names else "pi"

    def _print_Exp1(self, _: sp.Expr) -> str:
        return "exp(1)"
