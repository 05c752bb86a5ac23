"""Where the unknowns sit in the coefficient matrices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

#: Function, row and column.
Place = tuple[int, int, int]


@dataclass(frozen=True)
class Layout:
    """Entry (i, j) of function f's matrix is the sum of `weight`·x[`unknown`] over its places.

    `shape` is (functions, size, size). There are `count` unknowns, and x[count] = 1.
    """

    shape: tuple[int, int, int]
    count: int
    f: np.ndarray
    i: np.ndarray
    j: np.ndarray
    unknown: np.ndarray
    weight: np.ndarray

    @classmethod
    def of_mask(cls, mask: np.ndarray, *, traceless: bool) -> Layout:
        """One unknown for each entry of `mask[f, i, j]`, the last function's first.

        Without a trace, the last diagonal entry in a matrix's mask is minus the others.
        """
        mask = mask.copy()
        size = mask.shape[1]
        last = size - 1 - np.diagonal(mask, axis1=1, axis2=2)[:, ::-1].argmax(axis=1)
        if traceless:
            mask[np.arange(len(mask)), last, last] = False
        f, i, j = (index[::-1] for index in np.nonzero(mask))
        unknown = np.arange(len(f))
        twice = unknown[(i == j) & traceless]
        return cls(
            mask.shape,
            len(f),
            np.concatenate([f, f[twice]]),
            np.concatenate([i, last[f[twice]]]),
            np.concatenate([j, last[f[twice]]]),
            np.concatenate([unknown, twice]),
            np.repeat([1.0 + 0j, -1.0], [len(f), len(twice)]),
        )

    def keeping(self, alive: np.ndarray) -> Layout:
        """The layout in which the other unknowns are zero."""
        alive = np.append(alive, True)
        kept, number = alive[self.unknown], np.cumsum(alive) - 1
        places = (self.f[kept], self.i[kept], self.j[kept])
        return Layout(
            self.shape, number[-1], *places, number[self.unknown[kept]], self.weight[kept]
        )

    @property
    def mask(self) -> np.ndarray:
        mask = np.zeros(self.shape, dtype=bool)
        mask[self.f, self.i, self.j] = True
        return mask

    @cached_property
    def home(self) -> np.ndarray:
        """The first place of each unknown."""
        home = np.zeros(self.count + 1, dtype=int)
        home[self.unknown[::-1]] = np.arange(len(self.unknown))[::-1]
        return home[:-1]

    def matrices(self, points: np.ndarray) -> np.ndarray:
        """[start, unknown] to [start, function, i, j]."""
        padded = np.concatenate([points, np.ones((len(points), 1))], axis=1)
        result = np.zeros((len(points), prod(self.shape)), dtype=complex)
        places, are_distinct = self._places
        if are_distinct:
            result[:, places] = padded[:, self.unknown] * self.weight
        else:
            columns: Any = slice(None), places
            np.add.at(result, columns, padded[:, self.unknown] * self.weight)
        return result.reshape(-1, *self.shape)

    @cached_property
    def _places(self) -> tuple[Any, bool]:
        places = np.ravel_multi_index((self.f, self.i, self.j), self.shape)
        return places, np.bincount(places).max(initial=0) <= 1

    def points(self, matrices: np.ndarray) -> np.ndarray:
        """The inverse of `matrices`, for a layout made from a mask."""
        return matrices[..., self.f[self.home], self.i[self.home], self.j[self.home]]
