"""An ansatz that runs on its own generated code, as any must that is not linear in its unknowns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from symlax.ansatz.equation import curvature, slopes
from symlax.ansatz.filling import Filling
from symlax.codegen import Generated, generate
from symlax.errors import LimitError
from symlax.search.dense import Arrays, DenseSolver
from symlax.search.problem import Solver

MAX_GENERATED_TERMS = 20_000


@dataclass(frozen=True)
class GeneratedProblem:
    """`code` gives the equations, the matrices' entries, and then the slopes of both.

    `units` turns these first two into natural units. The slopes stand at `pattern`.
    """

    code: Generated
    constants: np.ndarray
    rows: int
    units: np.ndarray
    pattern: tuple[np.ndarray, np.ndarray]
    places: tuple[np.ndarray, np.ndarray, np.ndarray]
    homes: tuple[np.ndarray, np.ndarray, np.ndarray]
    shape: tuple[int, int, int]
    is_rigid: bool
    arrays: Arrays

    @classmethod
    def of(cls, filling: Filling, arrays: Arrays) -> GeneratedProblem:
        table, equations = filling.table, curvature(filling)
        if sum(len(sp.Add.make_args(e)) for e in equations.values()) > MAX_GENERATED_TERMS:
            raise LimitError(
                f"Generated code takes equations of up to {MAX_GENERATED_TERMS:,} terms."
            )
        values = [*equations.values(), *filling.entries.values()]
        jacobian = slopes(values, filling.unknowns)
        symbols = table.setting.numbers.symbols
        places = np.array(list(filling.entries)).T
        first = [e for place, e in filling.entries.items() if place[0] < table.split]
        return cls(
            generate([*values, *jacobian.values()], [*filling.unknowns, *symbols]),
            np.array(list(symbols.values()), dtype=complex),
            len(equations),
            np.concatenate(
                [table.row_units[[k for k, _, _ in equations]], 1 / table.units[places[0]]]
            ),
            tuple(np.array(list(jacobian)).T),
            tuple(places),
            tuple(np.array(filling.homes).T),
            (len(table.functions), filling.size, filling.size),
            any(not e.free_symbols or not e.is_Symbol for e in first),
            arrays,
        )

    @property
    def count(self) -> int:
        return len(self.homes[0])

    @property
    def effort(self) -> float:
        return 1e-5 + 1e-9 * self.count**2 * (self.rows + self.count)

    def _evaluate(self, arrays: Arrays, points: Any) -> tuple[Any, Any]:
        xp, total = arrays.module, len(self.units)
        constants = arrays.put(np.tile(self.constants, (len(points), 1)))
        run = self.code if arrays.device is None else self.code.torch
        out = run(xp.concatenate([points, constants], 1))
        row, column = map(arrays.put, self.pattern)
        units = arrays.put(self.units)
        jacobian = arrays.put(np.zeros((len(points), total, self.count), dtype=complex))
        jacobian[:, row, column] = out[:, total:] * units[row]
        return out[:, :total] * units, jacobian

    def _linearise(self, weights: Any, points: Any) -> tuple[Any, Any]:
        values, jacobian = self._evaluate(self.arrays, points)
        if weights is None:
            return values[:, : self.rows], jacobian[:, : self.rows]
        values[:, self.rows], jacobian[:, self.rows] = (
            values[:, self.rows :] @ weights - 1,
            weights @ jacobian[:, self.rows :],
        )
        return values[:, : self.rows + 1], jacobian[:, : self.rows + 1]

    def _solver(self, weights: Any) -> Solver:
        return DenseSolver(
            partial(self._linearise, weights), len(self.units) * self.count, self.arrays
        )

    @property
    def solve(self) -> Solver:
        return self._solver(None)

    def normalised(self, weights: np.ndarray) -> Solver:
        return self._solver(self.arrays.put(weights[self.places]))

    def matrices(self, points: np.ndarray) -> np.ndarray:
        result = np.zeros((len(points), *self.shape), dtype=complex)
        result[:, *self.places] = self._evaluate(Arrays(), points)[0][:, self.rows :]
        return result

    def jacobian(self, point: np.ndarray) -> np.ndarray:
        return self._evaluate(Arrays(), point[None])[1][0, : self.rows]
