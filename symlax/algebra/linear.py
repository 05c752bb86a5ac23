"""Matrices of elements, and exact sparse linear algebra."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from symlax.algebra.element import Element, Polynomial
from symlax.algebra.tower import Tower

Matrix = list[list[Element]]
Row = dict[int, Element]


def product(left: Matrix, right: Matrix) -> Matrix:
    zero = left[0][0].tower.zero
    columns = list(zip(*right, strict=True))
    return [
        [sum((a * b for a, b in zip(row, c, strict=True) if a and b), zero) for c in columns]
        for row in left
    ]


def commutator(left: Matrix, right: Matrix) -> Matrix:
    rows = zip(product(left, right), product(right, left), strict=True)
    return [[a - b for a, b in zip(*pair, strict=True)] for pair in rows]


def coordinates(elements: Sequence[Element], *, rational: bool = False) -> list[Row]:
    """The linear equations on constants c that say Σ c[j] elements[j] = 0.

    The constants may hold algebraic numbers, `lam` and free symbols; with `rational`, they are
    rational numbers.
    """
    if not elements:
        return []
    tower = elements[0].tower
    parts = [element.parts() for element in elements]
    common = tower.one.parts()[0]
    for _, denominator in parts:
        if not denominator.is_one():
            common *= denominator / common.gcd(denominator)
    constant = [g.constant and not rational for g in tower.generators]
    rows: dict[tuple[tuple[int, int], ...], dict[int, Polynomial]] = {}
    for column, (numerator, denominator) in enumerate(parts):
        for powers, number in tower.terms(numerator * (common / denominator)):
            coefficient = tower.context.constant(number)
            for k, power in powers.items():
                if constant[k]:
                    coefficient *= tower.context.gen(tower.slot(k)) ** power
            row = rows.setdefault(tuple(p for p in powers.items() if not constant[p[0]]), {})
            row[column] = row[column] + coefficient if column in row else coefficient
    return [{j: tower.polynomial(c) for j, c in row.items()} for row in rows.values()]


def row_reduce(rows: Iterable[Row]) -> dict[int, Row]:
    """The reduced row echelon form, as {pivot column: row}."""
    echelon: dict[int, Row] = {}
    for row in sorted(rows, key=len):
        row = {j: value for j, value in row.items() if value}
        for pivot in [j for j in row if j in echelon]:
            _eliminate(row, echelon[pivot], pivot)
        if row:
            pivot = min(row)
            scale = row[pivot].inverse()
            row = {j: value * scale for j, value in row.items()}
            for other in echelon.values():
                if pivot in other:
                    _eliminate(other, row, pivot)
            echelon[pivot] = row
    return echelon


def _eliminate(row: Row, pivot_row: Row, pivot: int) -> None:
    factor = -row[pivot]
    for j, value in pivot_row.items():
        updated = row[j] + factor * value if j in row else factor * value
        if updated:
            row[j] = updated
        else:
            del row[j]


def nullspace(tower: Tower, rows: Iterable[Row], columns: int) -> list[list[Element]]:
    """A basis of the solutions, one for each column without a pivot."""
    echelon = row_reduce(rows)
    return [
        [
            -echelon[j].get(free, tower.zero) if j in echelon else tower.number(int(j == free))
            for j in range(columns)
        ]
        for free in range(columns)
        if free not in echelon
    ]
