"""Expressions as compact text for a terminal. The grammar of system files reads it back."""

import re
from typing import Any

import sympy as sp
from sympy.core.cache import cacheit

from symlax.language.messages import printable
from symlax.language.names import subscripted
from symlax.language.text import FilePrinter

WIDTH = 100

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def pretty(expression: Any) -> str:
    """`-2*I*lam**2*u_x` is `-2 i λ² u_x`. A matrix takes one line for each row."""
    if isinstance(expression, sp.MatrixBase):
        return _matrix(expression)
    return _scalar(expression)


@cacheit  # a pair's entries are measured several times before they are shown
def _scalar(expression: Any) -> str:
    expression = subscripted(expression)
    names = {s.name for s in getattr(expression, "free_symbols", ())}
    text = _Printer(names).doprint(expression)
    text = re.sub(r"\*\*([0-9]+)(?![0-9.*]*\*\*)", lambda m: m[1].translate(_RAISED), text)
    text = re.sub(r"\*(?=[0-9])", "·", text.replace("**", "^"))  # 2 2^a would read as 22^a
    return printable(text.replace("*", " "))


def labelled(label: str, expression: Any) -> str:
    """`label = expression`. A matrix too wide for the terminal is listed entry by entry."""
    lines = pretty(expression).split("\n")
    lead = f"{label} = " if label else ""
    if isinstance(expression, sp.MatrixBase) and len(lead + lines[0]) > WIDTH:
        entries = sorted(expression.todok().items())
        listed = [f"{label}[{i + 1},{j + 1}] = {pretty(entry)}" for (i, j), entry in entries]
        zeros = [f"The other entries of {label or 'the matrix'} are 0."]
        return "\n".join(listed + zeros * (len(entries) < len(expression)))
    middle = (len(lines) - 1) // 2
    return "\n".join((lead if k == middle else " " * len(lead)) + s for k, s in enumerate(lines))


def _matrix(matrix: sp.MatrixBase) -> str:
    cells = [[pretty(entry) for entry in row] for row in matrix.tolist()]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    rows = ["   ".join(c.center(w) for c, w in zip(row, widths, strict=True)) for row in cells]
    sides = ["[]"] if len(rows) == 1 else ["⎡⎤", *["⎢⎥"] * (len(rows) - 2), "⎣⎦"]
    return "\n".join(f"{s[0]} {row} {s[1]}" for s, row in zip(sides, rows, strict=False))


class _Printer(FilePrinter):
    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        return "λ" if symbol.name == "lam" else symbol.name

    def _print_ImaginaryUnit(self, unit: sp.Expr) -> str:
        is_taken = any(re.match(r"i$|.*\[i\b", name) for name in self.names)
        return super()._print_ImaginaryUnit(unit) if is_taken else "i"

    def _print_Equality(self, equation: sp.Equality) -> str:
        return f"{self._print(equation.lhs)} = {self._print(equation.rhs)}"
