"""The family of solutions through one solution."""

from __future__ import annotations

import numpy as np

from symlax.solving import tuning
from symlax.solving.damping import FREE
from symlax.solving.matrices import null_space
from symlax.solving.merit import Judge, Merit
from symlax.solving.problem import Problem
from symlax.solving.states import fixed_noise


def tangents(problem: Problem, point: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Orthonormal columns in which the `free` unknowns can move, to first order."""
    basis = null_space(problem.jacobian(point)[:, free], tuning.TANGENT_TOLERANCE)
    result = np.zeros((problem.count, basis.shape[1]), dtype=complex)
    result[free] = basis
    return result


def assess(
    problem: Problem, judge: Judge, point: np.ndarray, held: np.ndarray | None = None
) -> tuple[Merit, np.ndarray]:
    """The merit of the family through `point`, and some of its other points.

    Solving again after a shake moves only along true solutions, where the Jacobian's null space
    would also count directions that are obstructed at second order.
    """
    held = np.full(problem.count, FREE) if held is None else held
    shake = np.concatenate([tuning.NEAR_SHAKES, tuning.FAR_SHAKES])
    noise = fixed_noise(1, len(shake), problem.count) * (held == FREE)
    noise *= np.linalg.norm(point) / problem.count**0.5 + 1e-9
    outcome = problem.solve(point + shake[:, None] * noise, held, 1e-4, 30)
    # A solution farther away than the shake may lie on another component.
    distances = np.linalg.norm(outcome.points - point, axis=1)
    solved = outcome.solved & (distances < 1.2 * shake * np.linalg.norm(noise, axis=1))
    solved[0] = True
    matrices = problem.matrices(outcome.points)
    near = solved & (shake > 0) & (shake < tuning.FAR_SHAKES[0])
    slopes = (matrices[near] - matrices[0]) / shake[near, None, None, None]
    return judge.merit(matrices[solved], slopes), outcome.points[solved]
