"""Sparse Gaussian elimination over any exact field: residues, rationals or a tower's elements."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from math import prod
from typing import Any

from flint import nmod, nmod_mat

from symlax.algebra import costly
from symlax.algebra.sizes import too_large

Vector = dict[int, Any]

_DENSE_ROW = 40  # once the shortest row is this long, flint's dense elimination is faster
_LONG_ELIMINATION = 500_000_000  # products of residues


class Elimination:
    """Eliminates the shortest row's rarest column, again and again. It consumes `rows`.

    The columns in `keep` never become pivots. `used` lists the rows that gave a pivot, and
    `left` holds those that could not, as they lie within `keep`.
    """

    def __init__(self, rows: Iterable[Vector], keep: Collection[int] = ()) -> None:
        self.pivots: list[tuple[int, Vector]] = []  # (j, row) says x[j] = Σ row[k] x[k]
        self.used: list[int] = []
        self.left: list[Vector] = []
        self._rows = {i: row for i, row in enumerate(rows) if row}
        self._holders: dict[int, set[int]] = defaultdict(set)
        for i, row in self._rows.items():
            for j in row:
                self._holders[j].add(i)
        self._queue = [(len(row), i) for i, row in self._rows.items()]
        heapq.heapify(self._queue)
        while self._queue:
            length, i = heapq.heappop(self._queue)
            if len(self._rows.get(i, ())) != length:
                continue
            if length >= _DENSE_ROW and not keep and _holds_residues(self._rows[i]):
                self._finish_densely()
                break
            self._use(i, keep)

    def _use(self, i: int, keep: Collection[int]) -> None:
        row, holders = self._rows.pop(i), self._holders
        for j in row:
            holders[j].discard(i)
        choices = [(len(holders[j]), -j) for j in row if j not in keep]
        if not choices:
            self.left.append(row)
            return
        pivot = -min(choices)[1]
        leading = row.pop(pivot)
        if row:
            scale = -1 / leading
            row = {j: value * scale for j, value in row.items()}
        self.pivots.append((pivot, row))
        self.used.append(i)
        for k in holders.pop(pivot):
            other = self._rows[k]
            factor = other.pop(pivot)
            for j, value in row.items():
                if j not in other:
                    other[j] = factor * value
                    holders[j].add(k)
                elif updated := other[j] + factor * value:
                    other[j] = updated
                else:
                    del other[j]
                    holders[j].discard(k)
            if other:
                heapq.heappush(self._queue, (len(other), k))
            else:
                del self._rows[k]

    def _finish_densely(self) -> None:
        numbers, rows = list(self._rows), list(self._rows.values())
        columns = sorted({j for row in rows for j in row})
        place = {j: k for k, j in enumerate(columns)}
        prime = next(iter(rows[0].values())).modulus()
        shape = len(rows), len(columns)
        if 16 * prod(shape) > costly.SPARE_BYTES:  # a word each, and the transpose
            raise too_large()

        def reduced() -> tuple[list[int], list[int], list[int], list[list[int]]]:
            matrix = nmod_mat(*shape, prime)
            for i, row in enumerate(rows):
                for j, value in row.items():
                    matrix[i, place[j]] = value
            used = _leading_columns(*matrix.transpose().rref(inplace=True))
            echelon, rank = matrix.rref(inplace=True)
            leading = _leading_columns(echelon, rank)
            free = sorted(set(range(len(columns))) - set(leading))
            return used, leading, free, [[int(echelon[i, f]) for f in free] for i in range(rank)]

        used, leading, free, rest = costly.run(
            reduced, prod(shape) * min(shape) > _LONG_ELIMINATION
        )
        self.used += [numbers[i] for i in used]
        for k, values in zip(leading, rest, strict=True):
            row = {columns[f]: nmod(-v, prime) for f, v in zip(free, values, strict=True) if v}
            self.pivots.append((columns[k], row))

    def kernel(self, columns: Iterable[int], one: Any) -> dict[int, Vector]:
        """For each of `columns` without a pivot, the solution that is 1 there and 0 at the rest."""
        bound = {j for j, _ in self.pivots}
        values = {j: {j: one} for j in columns if j not in bound}
        solutions: dict[int, Vector] = {j: {} for j in values}
        for pivot, row in reversed(self.pivots):
            values[pivot] = {}
            for j, factor in row.items():
                add_multiple(values[pivot], factor, values.get(j, {}))
        for j, value in values.items():
            for free, entry in value.items():
                solutions[free][j] = entry
        return solutions


def add_multiple(target: dict[Any, Any], factor: Any, source: Mapping[Any, Any]) -> None:
    """target += factor * source, dropping the zeros that arise."""
    for j, value in source.items():
        if updated := target[j] + factor * value if j in target else factor * value:
            target[j] = updated
        else:
            target.pop(j, None)


def add_row(
    echelon: dict[int, Vector], row: Vector, choose: Callable[[Vector], int] = min
) -> Vector:
    """Extend a reduced echelon form. Returns the new row, which is empty if there is none."""
    row = {j: value for j, value in row.items() if value}
    for pivot in [j for j in row if j in echelon]:
        add_multiple(row, -row[pivot], echelon[pivot])
    if row:
        pivot = choose(row)
        scale = row[pivot] ** -1
        row = {j: value * scale for j, value in row.items()}
        for other in echelon.values():
            if pivot in other:
                add_multiple(other, -other[pivot], row)
        echelon[pivot] = row
    return row


def row_reduce(rows: Iterable[Vector], choose: Callable[[Vector], int] = min) -> dict[int, Vector]:
    """The reduced echelon form, as {pivot column: row}. With `max`, rows end at their pivots."""
    echelon: dict[int, Vector] = {}
    for row in sorted(rows, key=len):
        add_row(echelon, row, choose)
    return echelon


def _holds_residues(row: Vector) -> bool:
    return isinstance(next(iter(row.values())), nmod)


def _leading_columns(echelon: nmod_mat, rank: int) -> list[int]:
    leading, k = [], 0
    for i in range(rank):
        while not echelon[i, k]:
            k += 1
        leading.append(k)
    return leading
