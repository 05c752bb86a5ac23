"""The same Levenberg-Marquardt on dense Jacobians, batched over starts, in NumPy or torch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symlax.runner import Deadline, import_extra
from symlax.solving import tuning
from symlax.solving.damping import ALWAYS, CONVERGED, FIRST_STEP, ROUGH, after_step, initial_states
from symlax.solving.equations import Equations
from symlax.solving.solver import Outcome

#: From points [start, unknown] to residuals [start, row] and Jacobians [start, row, unknown].
Linearise = Callable[[Any], tuple[Any, Any]]


@dataclass(frozen=True)
class Arrays:
    """NumPy, or torch on a device."""

    device: str | None = None

    @property
    def module(self) -> Any:
        return np if self.device is None else import_extra("torch", 'backend="torch"')

    def put(self, array: Any) -> Any:
        return array if self.device is None else self.module.tensor(array, device=self.device)

    def get(self, array: Any) -> np.ndarray:
        return array if self.device is None else array.cpu().numpy()


@dataclass(frozen=True)
class DenseSolver:
    """`entries` is the size of one start's Jacobian."""

    linearise: Linearise
    entries: int
    arrays: Arrays

    def __call__(
        self, starts: np.ndarray, held: np.ndarray, damping: Any, steps: int, rough: bool = False
    ) -> Outcome:
        held, states = np.broadcast_to(held, starts.shape), initial_states(len(starts), damping)
        group = max(1, tuning.MOST_DENSE_ENTRIES // max(self.entries, 1))
        groups = [slice(k, k + group) for k in range(0, len(starts), group)]
        starts, goal = starts.astype(complex), ROUGH if rough else CONVERGED
        ends = [self._solve(starts[g], held[g], states[g], steps, goal) for g in groups]
        points, states = map(np.concatenate, zip(*ends, strict=True))
        return Outcome(points, states[:, 0], states[:, 2])

    def _solve(
        self, starts: np.ndarray, held: np.ndarray, states: np.ndarray, steps: int, goal: float
    ) -> tuple[np.ndarray, np.ndarray]:
        arrays, xp = self.arrays, self.arrays.module
        points, state, holding = (arrays.put(a.copy()) for a in (starts, states, held))
        running, identity = arrays.put(np.arange(len(starts))), arrays.put(np.eye(starts.shape[1]))
        x = points[running]
        residual, jacobian = self.linearise(x)
        for step in range(steps):
            cost, damping, _, patience = state[running].T
            free = (holding[running] != ALWAYS) & ((holding[running] != FIRST_STEP) | (step > 0))
            moving = jacobian * free[:, None, :]
            adjoint = moving.conj().swapaxes(1, 2)
            normal = adjoint @ moving + damping[:, None, None] * identity
            trial = x - self._linear_solve(normal, adjoint @ residual[..., None])[..., 0]
            new_residual, new_jacobian = self.linearise(trial)
            found = xp.nan_to_num((abs(new_residual) ** 2).sum(1), nan=1e300, posinf=1e300)
            better, cost, damping, patience, done = after_step(cost, damping, patience, found)
            done = done | (cost < goal)
            x[better], residual[better] = trial[better], new_residual[better]
            jacobian[better] = new_jacobian[better]
            points[running] = x
            state[running] = xp.stack([cost, damping, 0 * cost + step + 1, patience], 1)
            running, x, residual, jacobian = (a[~done] for a in (running, x, residual, jacobian))
            if not len(running) or Deadline.has_passed():
                break
        return arrays.get(points), arrays.get(state)

    def _linear_solve(self, matrices: Any, sides: Any) -> Any:
        """A singular start gives a bad step, which is refused. It must not stop the others."""
        if self.arrays.device is not None:
            return self.arrays.module.linalg.solve_ex(matrices, sides)[0]
        try:
            return np.linalg.solve(matrices, sides)
        except np.linalg.LinAlgError:
            return sides * np.nan


@dataclass(frozen=True)
class TorchBackend:
    """Quadratic equations on a torch device."""

    device: str

    def __call__(self, equations: Equations) -> DenseSolver:
        arrays, rows, width = Arrays(self.device), equations.rows, equations.count + 1
        torch, row = arrays.module, np.tile(equations.row, 2)
        places = arrays.put(row * width + np.concatenate([equations.p, equations.q]))
        others = arrays.put(np.concatenate([equations.q, equations.p]))
        values = arrays.put(np.tile(equations.value, 2))

        def linearise(points: Any) -> tuple[Any, Any]:
            x = torch.cat([points, torch.ones_like(points[:, :1])], 1)
            slopes = x.new_zeros(len(x), rows * width).index_add_(1, places, x[:, others] * values)
            slopes = slopes.reshape(len(x), rows, width)
            # With the 1 as an unknown the equations are homogeneous, so Euler's theorem holds.
            return (slopes @ x[..., None])[..., 0] / 2, slopes[..., :-1]

        return DenseSolver(linearise, rows * width, arrays)
