"""Use up a family's spare freedom by holding unknowns at simple values, while its merit lasts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from symlax.rounding.gauge import well_conditioned
from symlax.runner import Deadline
from symlax.solving import tuning
from symlax.solving.damping import ALWAYS, FREE, SOLVED
from symlax.solving.family import assess, tangents
from symlax.solving.matrices import clearance, irreducible
from symlax.solving.merit import Judge, Merit
from symlax.solving.problem import Problem
from symlax.solving.states import gaussian


@dataclass(frozen=True)
class Pinned:
    """A solution whose `held` unknowns stay as they are. `split` functions are in A_x or L."""

    problem: Problem
    judge: Judge
    split: int
    point: np.ndarray
    held: np.ndarray

    @cached_property
    def matrices(self) -> np.ndarray:
        return self.problem.matrices(self.point[None])[0]

    @cached_property
    def merit(self) -> Merit:
        return assess(self.problem, self.judge, self.point, self.held)[0]


def recentre(problem: Problem, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Walk to a generic point, away from places such as λ = 0 where entries happen to be tiny.

    Returns that point, and its matrices in a well conditioned gauge.
    """
    draw, present = np.random.default_rng(0), None
    # The first step is short and may lose a little, for a start may have held λ at a round number.
    for step, allowance in ((0.02, 0.3), *[(0.3, 1)] * 5):
        shaken = point + gaussian(draw, tuning.TRIALS_AT_ONCE, problem.count) * step * (
            np.abs(point) + 0.03
        )
        outcome = problem.solve(shaken, np.full(shaken.shape, FREE), 1e-4, 30)
        points = np.concatenate([point[None], outcome.points[outcome.solved]])
        matrices = problem.matrices(points)
        if present is None:
            norms = np.linalg.norm(matrices[0], axis=(1, 2))
            present = norms > 1e-6 * norms.max()
        matrices = well_conditioned(matrices)
        norms = np.linalg.norm(matrices[:, present], axis=(2, 3))
        evenness = norms.min(axis=1) / np.maximum(norms.max(axis=1), 1)
        evenness = np.minimum(evenness, clearance(matrices))
        best = np.argmax(evenness * [allowance, *[1] * (len(points) - 1)])
        point = points[best]
        if evenness[best] > 0.01 or Deadline.has_passed():
            break
    return point, matrices[best]


def settle(problem: Problem, points: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, ...]:
    """Solve, and hold at zero whatever has nearly vanished. Returns points, held and solved.

    Near a double root the solver creeps, and only setting the unknown to zero gets there.
    """
    points, costs, _ = problem.solve(points, held, 1e-3, 40)
    for share in tuning.SNAP_SHARES:
        sizes = np.abs(points)
        bound = share * np.minimum(sizes.max(axis=1), 3)
        tiny = (sizes < bound[:, None]) & (costs < 1e-9)[:, None] & (held == FREE)
        if not tiny.any():
            break
        snapped = np.where(tiny, ALWAYS, held)
        again = problem.solve(points * ~tiny, snapped, 1e-6, 12)
        good = again.costs < np.maximum(costs, SOLVED)
        points, held = (
            np.where(good[:, None], again.points, points),
            np.where(good[:, None], snapped, held),
        )
        costs = np.where(good, again.costs, costs)
    return points, held, costs < SOLVED


def _may_keep(start: Pinned, matrices: np.ndarray) -> np.ndarray:
    """Quick tests, for most trials only shrink the first matrix to nothing or lose a field."""
    kept = np.count_nonzero(matrices[:, : start.split], axis=(1, 2, 3)) > 0
    if kept.any():
        both = np.concatenate([start.matrices[None], matrices[kept]])
        substance, is_irreducible = start.judge.substance(both), irreducible(both)
        is_sound = (substance > tuning.ZERO_ENTRY) | (substance[0] < tuning.LEAST_SUBSTANCE)
        kept[kept] = (is_sound & (is_irreducible | ~is_irreducible[0]))[1:]
    return kept


def pin(start: Pinned, values: np.ndarray, order: np.ndarray, least: int) -> Pinned:
    """Hold unknowns, in this `order`, at their `values`, until `least` directions remain."""
    problem, current, waiting = start.problem, start, order.tolist()
    while True:
        moves = tangents(problem, current.point, current.held == FREE)
        if moves.shape[1] <= least:
            return current
        can_move = np.linalg.norm(moves, axis=1) > 1e-6
        waiting = [k for k in waiting if can_move[k]]
        while waiting and not Deadline.has_passed():
            tried = waiting[: tuning.TRIALS_AT_ONCE]
            points, held = (np.tile(a, (len(tried), 1)) for a in (current.point, current.held))
            points[range(len(tried)), tried], held[range(len(tried)), tried] = values[tried], ALWAYS
            points, held, good = settle(problem, points, held)
            good &= np.abs(points).max(axis=1) < tuning.MOST_GROWTH * max(
                np.abs(current.point).max(), 1
            )
            if good.any():
                good[good] = _may_keep(start, problem.matrices(points[good]))
            found, settled = None, set(np.compress(~good, tried))
            zeros = (points == 0).sum(axis=1)
            for k in sorted(np.flatnonzero(good), key=lambda k: -zeros[k]):
                settled.add(tried[k])
                trial = replace(start, point=points[k], held=held[k])
                if trial.merit.keeps(start.merit):
                    found = trial
                    break
            waiting = [k for k in waiting if k not in settled]
            if found:
                current = found
                break
        else:
            return current
