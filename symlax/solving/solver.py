"""Multi-start Levenberg-Marquardt on quadratic equations, through the compiled kernel."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from symlax.codegen.cache import load_module, source_of
from symlax.runner import Deadline
from symlax.solving import tuning
from symlax.solving.damping import CONVERGED, FREE, ROUGH, SOLVED, initial_states
from symlax.solving.equations import Equations


class Outcome(NamedTuple):
    """Where each start ended, its squared residual there, and its number of steps."""

    points: np.ndarray
    costs: np.ndarray
    steps: np.ndarray

    @property
    def solved(self) -> np.ndarray:
        return self.costs < SOLVED

    @property
    def work(self) -> float:
        """Steps, with those of the lanes that stood idle beside the slowest start."""
        return max(self.steps.sum(), 8 * self.steps.max(initial=0))


@cache
def _kernel(is_single: bool) -> Any:
    source = source_of("symlax.solving.kernel")
    if is_single:
        source = source.replace("REAL = np.float64", "REAL = np.float32")
    return load_module(source, "solver", ("symlax.solving.damping",))


def load_kernel() -> None:
    """Have the machine code ready, by solving x = 1."""
    equations = Equations.collect(
        1, np.array([0, 0]), np.array([0, 1]), np.array([1, 1]), np.array([1, -1.0])
    )
    SparseSolver(equations)(np.zeros((1, 1)), np.array(FREE), 0.1, 1)


class SparseSolver:
    """The equations in the kernel's form. Calling it releases the GIL."""

    def __init__(self, equations: Equations) -> None:
        self.count = count = equations.count
        self._effort = equations.effort
        row, rows = equations.row, np.arange(equations.rows + 1)
        pattern = np.sort(
            np.concatenate([row, row, rows[:-1]]) * (count + 1)
            + np.concatenate([equations.p, equations.q, np.full(equations.rows, count)])
        )
        owner, columns = np.divmod(pattern[np.diff(pattern, prepend=-1) > 0], count + 1)
        column_start = np.searchsorted(owner, rows)
        # Rows of the normal matrix come in pairs; the residual is one more, after the unknowns.
        index = np.arange((count + 2) // 2 * 2)
        first = index.copy()
        np.minimum.at(first, columns, columns[column_start[owner]])
        first = np.repeat(first.reshape(-1, 2).min(axis=1) // 2 * 2, 2)
        lengths = index // 2 * 2 + 2 - first
        self._packs = 4 * count + 7 + int(lengths.sum())
        self._arrays = (
            np.searchsorted(row, rows),
            np.stack([equations.p, equations.q], axis=1),
            equations.value,
            column_start,
            columns,
            np.cumsum(lengths) - lengths - first,
            first,
        )

    def __call__(
        self, starts: np.ndarray, held: np.ndarray, damping: Any, steps: int, rough: bool = False
    ) -> Outcome:
        # A small problem gains too little to be worth compiling a second kernel.
        kernel = _kernel(rough and self.count > tuning.SINGLE_PRECISION_UNKNOWNS)
        points = np.array(starts, dtype=complex, order="C")
        states, goal = initial_states(len(points), damping), ROUGH if rough else CONVERGED
        # Aligned to a cache line, which a misaligned vector would straddle.
        memory = np.zeros((self._packs + 1) * 2 * kernel.LANES, kernel.REAL)
        skipped = -memory.ctypes.data % 64 // memory.itemsize
        work = memory[skipped : skipped - 2 * kernel.LANES].reshape(-1, 2, kernel.LANES)
        parts = points.view(float).reshape(len(points), self.count, 2)
        holding = np.empty(points.shape, np.int8)
        holding[:] = held
        # A large problem comes back to Python now and then, to hear of a time limit or Ctrl-C.
        stride = max(1, int(tuning.PAUSE_EFFORT / self._effort))
        kernel.solve(*self._arrays, work, parts, holding, states, min(stride, steps), goal)
        for done in range(stride, steps, stride):
            running = np.flatnonzero((states[:, 0] >= goal) & (states[:, 3] > 0))
            if not len(running) or Deadline.has_passed():
                break
            ends, progress, most = parts[running], states[running], min(done + stride, steps)
            kernel.solve(*self._arrays, work, ends, holding[running], progress, most, goal)
            parts[running], states[running] = ends, progress
        return Outcome(points, states[:, 0], states[:, 2])
