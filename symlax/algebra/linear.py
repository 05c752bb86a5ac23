"""Matrices of elements, and exact sparse linear algebra."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from symlax.algebra import costly
from symlax.algebra.element import Element, Polynomial, coefficients_in
from symlax.algebra.elimination import add_row, row_reduce
from symlax.algebra.sizes import times
from symlax.algebra.tower import Tower

Matrix = list[list[Element]]
Row = dict[int, Element]


def product(left: Matrix, right: Matrix) -> Matrix:
    dot = left[0][0].tower.dot
    columns = list(zip(*right, strict=True))
    return [[dot(zip(row, column, strict=True)) for column in columns] for row in left]


def commutator(left: Matrix, right: Matrix) -> Matrix:
    beside = [a + [-e for e in b] for a, b in zip(left, right, strict=True)]
    return product(beside, right + left)


def add(*matrices: Matrix) -> Matrix:
    total = matrices[0][0][0].tower.total
    return [
        [total(terms) for terms in zip(*rows, strict=True)] for rows in zip(*matrices, strict=True)
    ]


def scale(factor: Element | int, matrix: Matrix) -> Matrix:
    return [[entry * factor for entry in row] for row in matrix]


def entries(*matrices: Matrix) -> list[Element]:
    return [entry for matrix in matrices for row in matrix for entry in row]


def trace(left: Matrix, right: Matrix | None = None) -> Element:
    """The trace of a matrix, or of the product of two."""
    tower, size = left[0][0].tower, range(len(left))
    if right is None:
        return tower.total(left[i][i] for i in size)
    return tower.dot((left[i][j], right[j][i]) for i in size for j in size)


def split(element: Element, generators: set[int]) -> list[Element]:
    """Its coefficients as a function of these generators. They determine it, and it them."""
    tower = element.tower
    slots = sorted(tower.slot(k) for k in generators.intersection(element.support()))
    if not slots:
        return [element]
    above, below = (list(by_monomial(part, slots).values()) for part in element.parts())
    unit = min(below, key=len)
    return [tower.fraction(part, unit) for part in above + below]


def by_monomial(polynomial: Polynomial, slots: Sequence[int]) -> dict[tuple[int, ...], Polynomial]:
    """The coefficient of each monomial in some of flint's variables, by its exponents."""
    groups: dict[tuple[int, ...], Polynomial] = {(): polynomial}
    for slot in slots:
        groups = {
            (*powers, power): coefficient
            for powers, part in groups.items()
            for power, coefficient in enumerate(coefficients_in(part, slot))
            if not coefficient.is_zero()
        }
    return groups


def coefficients(element: Element, generators: set[int]) -> list[Element]:
    """The polynomials in these generators that multiply each monomial in its numerator."""
    tower = element.tower
    tower.meter(100 * element.size())
    others = [tower.slot(k) for k in element.support() if k not in generators]
    return [tower.polynomial(c) for c in by_monomial(element.parts()[0], others).values()]


def content(element: Element, generators: set[int]) -> Element:
    """The largest factor of its numerator that holds only these generators."""
    common = element.tower.zero.parts()[0]
    for coefficient in coefficients(element, generators):
        common = costly.gcd(common, coefficient.parts()[0])
    return element.tower.polynomial(common)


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
            tower.meter(len(common) * len(denominator))
            common = times(common, denominator / costly.gcd(common, denominator))
    constant = [g.constant and not rational for g in tower.generators]
    rows: dict[tuple[tuple[int, int], ...], dict[int, Polynomial]] = {}
    for column, (numerator, denominator) in enumerate(parts):
        tower.meter(500 * len(numerator) * len(common) // len(denominator))
        for powers, number in tower.terms(times(numerator, common / denominator)):
            coefficient = tower.context.constant(number)
            for k, power in powers.items():
                if constant[k]:
                    coefficient *= tower.context.gen(tower.slot(k)) ** power
            row = rows.setdefault(tuple(p for p in powers.items() if not constant[p[0]]), {})
            row[column] = row[column] + coefficient if column in row else coefficient
    return [{j: tower.polynomial(c) for j, c in row.items()} for row in rows.values()]


def inverse(matrix: Matrix) -> Matrix | None:
    """None if the matrix is singular."""
    tower, size = matrix[0][0].tower, len(matrix)
    rows = (dict(enumerate(row)) | {size + i: tower.one} for i, row in enumerate(matrix))
    echelon = row_reduce(rows)
    if max(echelon) >= size:
        return None
    return [[echelon[i].get(size + j, tower.zero) for j in range(size)] for i in range(size)]


class MatrixSpan:
    """The span of some matrices over the tower. `basis` only ever grows at its end."""

    def __init__(self, matrices: Iterable[Matrix]) -> None:
        self.basis: list[Matrix] = []
        self._echelon: dict[int, Row] = {}
        self.extend(matrices)

    def extend(self, matrices: Iterable[Matrix]) -> None:
        for matrix in matrices:
            if row := add_row(self._echelon, dict(enumerate(entries(matrix)))):
                self.basis.append(square(row, len(matrix)))


def square(row: Row, size: int) -> Matrix:
    """The matrix whose entries, line by line, a row holds. The row must not be empty."""
    zero = next(iter(row.values())).tower.zero
    return [[row.get(i * size + j, zero) for j in range(size)] for i in range(size)]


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
