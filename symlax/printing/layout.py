"""Formulas set for a page: common factors out, powers of λ apart, Pauli matrices, short lines."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import sympy as sp

from symlax.language.names import lam, subscripted
from symlax.printing.factors import by_power, common_factor, pauli
from symlax.printing.lines import (
    enclosed,
    filled,
    outer_terms,
    pieces,
    signed_sum,
    width,
    with_factor,
)
from symlax.printing.marks import Mark
from symlax.printing.tex import latex

INDENT = 2.4  # ems taken by "= " or by a further line's indent
_LONGEST_LABEL = 9
_TALLEST_MATRIX = 12
_PAULI = [Mark("1", r"\mathbf{1}"), *(Mark(f"σ{k}", rf"\sigma_{{{k}}}") for k in (1, 2, 3))]


class Layout:
    """Sets formulas that stand together as the rows of an alignment, `room` ems wide."""

    def __init__(self, formulas: Sequence[tuple[str, Any]], room: float) -> None:
        """Each formula is (its label in LaTeX or "", its value)."""
        self.formulas = [(label, sp.sympify(subscripted(v), strict=True)) for label, v in formulas]
        self._names = {s.name for _, value in self.formulas for s in value.free_symbols}
        self.show = partial(latex, beside=self._names)
        labels = [width(label) for label, _ in formulas if width(label) <= _LONGEST_LABEL]
        self.room = room - max([2, *labels]) - INDENT
        self._widths: dict[str, float] = {}
        self._long_entries: dict[sp.Expr, str] = {}

    def rows(self) -> list[tuple[str, str]]:
        """(left, right) of each alignment point."""
        rows: list[tuple[str, str]] = []
        for label, value in self.formulas:
            named = len(self._long_entries)
            is_matrix = isinstance(value, sp.MatrixBase)
            rows += self._rows(label, self._matrix(value) if is_matrix else self._scalar(value))
            for entry, name in list(self._long_entries.items())[named:]:
                rows += self._rows(name, self._entry(entry))
        return rows

    def measure(self, tex: str) -> float:
        """The width of a piece or a line, which may hold this layout's matrices."""
        total = 0.0
        for matrix, own in self._widths.items() if r"\begin" in tex else ():
            total += own * tex.count(matrix)
            tex = tex.replace(matrix, "")
        return total + width(tex)

    def _rows(self, label: str, found: list[str]) -> list[tuple[str, str]]:
        if width(label) > _LONGEST_LABEL:  # a constraint's left side
            label, found = "", [*outer_terms(label), f"= {found[0]}", *found[1:]]
        first, *rest = filled(found, self.room, self.measure)
        further = [("", rf"\quad {line}") for line in rest]
        return [(label, f"= {first}" if label else first), *further]

    def _fits(self, found: list[str]) -> bool:
        return self.measure(" ".join(found)) <= self.room

    def _sum(self, summands: Iterable[list[str]]) -> list[str]:
        """A summand that fits on a line, with a sign and a bracket, is not broken."""
        return signed_sum([" ".join(s)] if self._fits([*s, "+ + +"]) else s for s in summands)

    def _scalar(self, value: sp.Basic) -> list[str]:
        if not isinstance(value, sp.Expr):
            return [self.show(value)]
        found = pieces(value, self.show, self.room)
        is_split = value.has(lam) and value.is_commutative and not self._fits(found)
        return self._entry(value) if is_split else found

    def _entry(self, value: sp.Expr) -> list[str]:
        return self._sum(self._summands(value))

    def _summands(self, value: sp.Expr) -> list[list[str]]:
        """One for each power of λ, with its common factor out, unless they all share a factor."""
        factor, rest = common_factor([value])
        groups = by_power(rest)
        is_outside = len(groups) > 1 and not factor.is_number
        outside, inner = (factor, sp.S.One) if is_outside else (sp.S.One, factor)
        summands = []
        for power, parts in groups.items():
            common, (part,) = common_factor(parts)
            lead = inner * power * common
            if part.is_Add and lead not in (1, -1):
                inside = enclosed(pieces(part, self.show, self.room))
                summands.append(with_factor(lead, inside, self.show))
            else:
                terms = (lead * part).as_ordered_terms()
                summands += [pieces(term, self.show, self.room) for term in terms]
        return self._times(outside, summands)

    def _times(self, factor: sp.Expr, summands: list[list[str]]) -> list[list[str]]:
        if factor == 1:
            return summands
        return [with_factor(factor, enclosed(self._sum(summands)), self.show)]

    def _matrix(self, matrix: sp.MatrixBase) -> list[str]:
        if matrix.rows > _TALLEST_MATRIX or 3 * matrix.cols > self.room:
            return self._as_units(matrix)
        whole = self._sum(self._block(sp.S.One, list(matrix), matrix.cols, abbreviate=False))
        if self._fits(whole):
            return whole
        factor, rest = common_factor(list(matrix))
        groups = by_power(rest)
        has_sum = any(f.as_base_exp()[0].is_Add for f in sp.Mul.make_args(factor))
        outside, inner = (factor, sp.S.One) if len(groups) > 1 and has_sum else (sp.S.One, factor)
        blocks = (self._block(inner * p, cells, matrix.cols) for p, cells in groups.items())
        return self._sum(self._times(outside, [summand for b in blocks for summand in b]))

    def _block(
        self, factor: sp.Expr, cells: list[sp.Expr], columns: int, abbreviate: bool = True
    ) -> list[list[str]]:
        """The summands of factor · matrix."""
        common, cells = common_factor(cells)
        parts = None if any(n.startswith("sigma") for n in self._names) else pauli(cells, columns)
        if parts is None:
            return [self._grid(factor * common, cells, columns, abbreviate)]
        more, parts = common_factor(parts)
        outside = factor * common * more
        terms = [(c, unit) for c, unit in zip(parts, _PAULI, strict=True) if c != 0]
        if len(terms) == 1 or outside in (1, -1):
            return [self._with_unit(outside * c, unit) for c, unit in terms]
        return self._times(outside, [self._with_unit(*term) for term in terms])

    def _grid(
        self, factor: sp.Expr, cells: list[sp.Expr], columns: int, abbreviate: bool
    ) -> list[str]:
        """Entries that make the matrix too wide get names, and follow it."""
        texts = [" ".join(self._entry(cell)) for cell in cells]
        room = self.room - self.measure(with_factor(factor, ["+"], self.show)[0]) - 1
        while abbreviate and _matrix_width(texts, columns) > room:
            longest, widest = max(zip(cells, map(width, texts), strict=True), key=lambda c: c[1])
            if widest < 3:
                break
            new = rf"\mathsf{{a}}_{{{len(self._long_entries) + 1}}}"
            name = self._long_entries.setdefault(longest, new)
            names = {longest: name, -longest: f"-{name}"}
            texts = [names.get(cell, text) for cell, text in zip(cells, texts, strict=True)]
        rows = [" & ".join(texts[k : k + columns]) for k in range(0, len(texts), columns)]
        body = (r" \\[1ex] " if r"\frac" in "".join(texts) else r" \\ ").join(rows)
        tex = rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"
        if columns > 10:  # the most that amsmath's matrices take
            tex = rf"\left(\begin{{array}}{{{'c' * columns}}} {body} \end{{array}}\right)"
        self._widths[tex] = _matrix_width(texts, columns)
        return with_factor(factor, [tex], self.show)

    def _with_unit(self, coefficient: sp.Expr, unit: Mark) -> list[str]:
        if coefficient in (1, -1):
            return with_factor(coefficient, [self.show(unit)], self.show)
        summands = self._summands(coefficient)
        *first, last = enclosed(self._sum(summands)) if len(summands) > 1 else summands[0]
        return [*first, rf"{last} \, {self.show(unit)}"]

    def _as_units(self, matrix: sp.MatrixBase) -> list[str]:
        """A large matrix, as a sum of matrix units."""
        cells = sorted(matrix.todok().items())
        units = [(v, Mark("E", rf"E_{{{i + 1},{j + 1}}}")) for (i, j), v in cells]
        return self._sum(self._with_unit(*item) for item in units)


def _matrix_width(texts: list[str], columns: int) -> float:
    return sum(max(map(width, texts[k::columns])) + 1 for k in range(columns)) + 1.4
