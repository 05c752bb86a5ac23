"""Sparse quadratic equations in the unknowns of an ansatz."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symlax.ansatz.layout import Layout
from symlax.ansatz.table import Terms, survivors


@dataclass(frozen=True)
class Equations:
    """Equation r is Σ value·x[p]·x[q] over the terms in row r, with p ≤ q and x[count] = 1."""

    count: int
    row: np.ndarray
    p: np.ndarray
    q: np.ndarray
    value: np.ndarray

    @classmethod
    def collect(
        cls, count: int, row: np.ndarray, p: np.ndarray, q: np.ndarray, value: np.ndarray
    ) -> Equations:
        """Sort the terms, add up like ones, and number the rows from 0."""
        base = count + 1
        keys, place = np.unique(
            (row * base + np.minimum(p, q)) * base + np.maximum(p, q), False, True
        )
        sums = np.bincount(place, value.real) + 1j * np.bincount(place, value.imag)
        kept = np.abs(sums) > 1e-13 * np.bincount(place, np.abs(value))
        keys = keys[kept]
        row = keys // base**2
        row = np.cumsum(np.diff(row, prepend=row[:1]) > 0)
        return cls(count, row, keys // base % base, keys % base, sums[kept])

    @property
    def rows(self) -> int:
        return int(self.row[-1]) + 1 if len(self.row) else 0

    @property
    def effort(self) -> float:
        """Roughly the seconds of one step of one start, for a budget that ignores the clock."""
        widths = np.bincount(self.row)
        return 5e-10 * (200 + 3 * len(self.row) + 0.5 * (widths**2).sum() + 0.03 * self.count**3)

    def keeping(self, alive: np.ndarray) -> Equations:
        """The equations in which the other unknowns are zero."""
        alive = np.append(alive, True)
        kept, number = alive[self.p] & alive[self.q], np.cumsum(alive) - 1
        terms = self.row[kept], number[self.p[kept]], number[self.q[kept]], self.value[kept]
        return Equations.collect(number[-1], *terms)

    def with_row(self, p: np.ndarray, q: np.ndarray, value: np.ndarray) -> Equations:
        """Add the equation Σ value·x[p]·x[q] = 1."""
        return Equations(
            self.count,
            np.concatenate([self.row, np.full(len(p) + 1, self.rows)]),
            np.concatenate([self.p, np.minimum(p, q), [self.count]]),
            np.concatenate([self.q, np.maximum(p, q), [self.count]]),
            np.concatenate([self.value, value, [-1]]),
        )

    def jacobian(self, point: np.ndarray) -> np.ndarray:
        x = np.append(point, 1)
        result = np.zeros((self.rows, self.count + 1), dtype=complex)
        np.add.at(result, (self.row, self.p), self.value * x[self.q])
        np.add.at(result, (self.row, self.q), self.value * x[self.p])
        return result[:, :-1]

    def survivors(self) -> np.ndarray:
        return survivors(self.row, self.p, self.q, self.count)


def matches(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All index pairs (a, b) with left[a] == right[b]."""
    order = np.argsort(right, kind="stable")
    start = np.searchsorted(right[order], left)
    counts = np.searchsorted(right[order], left, side="right") - start
    a = np.repeat(np.arange(len(left)), counts)
    return a, order[np.arange(len(a)) - np.repeat(np.cumsum(counts) - counts - start, counts)]


def expand(table: Terms, layout: Layout) -> tuple[np.ndarray, ...]:
    """The curvature's terms as (row, term of the table, first place, second place, sign).

    A linear term's second place is -1.
    """
    functions, size, _ = layout.shape
    f, i, j = layout.f, layout.i, layout.j
    keys = table.f * (functions + 1) + table.g
    place, term = matches(f * (functions + 1) + functions, keys)
    parts = [(i[place] * size + j[place], term, place, np.full(len(term), -1), np.ones(len(term)))]
    space, time = np.flatnonzero(f < table.split), np.flatnonzero(f >= table.split)
    for left, right, sign in ((space, time, 1), (time, space, -1)):
        a, b = matches(j[left], i[right])
        a, b = left[a], right[b]
        pair, term = matches(
            np.minimum(f[a], f[b]) * (functions + 1) + np.maximum(f[a], f[b]), keys
        )
        a, b = a[pair], b[pair]
        parts.append((i[a] * size + j[b], term, a, b, np.full(len(term), sign)))
    entry, term, *rest = map(np.concatenate, zip(*parts, strict=True))
    return table.row[term] * size**2 + entry, term, *rest


def flatness(table: Terms, layout: Layout) -> Equations:
    row, term, first, second, sign = expand(table, layout)
    unknown, weight = np.append(layout.unknown, layout.count), np.append(layout.weight, 1)
    value = table.values[term] * weight[first] * weight[second] * sign
    return Equations.collect(layout.count, row, unknown[first], unknown[second], value)
