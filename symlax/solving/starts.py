"""Random starts. Each style wins on some systems, so every batch mixes them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symlax.ansatz.table import Terms
from symlax.solving import tuning
from symlax.solving.damping import ALWAYS, FIRST_STEP
from symlax.solving.problem import Problem, Solver, TableProblem
from symlax.solving.states import gaussian


class Launch(NamedTuple):
    """Starts, and the solver for them."""

    solve: Solver
    points: np.ndarray
    held: np.ndarray
    damping: float | np.ndarray = tuning.START_DAMPING


#: Draws this many starts on a problem.
Starts = Callable[[Problem, Terms, int, np.random.Generator], Launch]


def _one_of(draw: np.random.Generator, count: int, *options: float) -> np.ndarray:
    """A column. `draw.choice` takes longer than a small problem's step."""
    return np.array(options)[(draw.random((count, 1)) * len(options)).astype(int)]


def field_starts(
    problem: Problem, split: int, count: int, draw: np.random.Generator, most_pins: int = 99
) -> tuple[np.ndarray, np.ndarray]:
    """Draw A_x, and let the first step solve for A_t. Returns the points and how they are held.

    A few off-diagonal entries are held fixed, which keeps A_x from collapsing to a constant or
    triangular matrix. On a tree of the indices that costs only gauge freedom.
    """
    f, i, j = problem.homes
    first, size = f < split, problem.shape[-1]
    scale = _one_of(draw, count, 1, 1, 2.5)
    points = gaussian(draw, count, problem.count) * first * scale
    points = np.where(draw.random((count, 1)) < 0.4, points.real * 2**0.5, points)
    points *= draw.random(points.shape) < _one_of(draw, count, 1, 1, 0.5, 0.3, 0.15)
    held = np.tile(first * FIRST_STEP, (count, 1))
    beside = np.flatnonzero(first & (i != j))
    if not len(beside):
        return points, held
    i, j, lots = i[beside], j[beside], draw.random((count, len(beside)))
    pins = _one_of(draw, count, 0, 1, 1, 1, *[size - 1] * 7, size)[:, 0]
    starts, branch = np.arange(count), np.tile(np.arange(size), (count, 1))
    for pin in range(min(size, most_pins)):
        chosen = (lots + (branch[:, i] == branch[:, j])).argmin(axis=1)
        lots[starts, chosen] = 2
        place = starts[pins > pin], beside[chosen[pins > pin]]
        points[place], held[place] = scale[pins > pin, 0], ALWAYS
        ends = branch[starts, i[chosen], None], branch[starts, j[chosen], None]
        branch = np.where(branch == ends[0], ends[1], branch)
    return points, held


def launch_fields(problem: Problem, terms: Terms, count: int, draw: np.random.Generator) -> Launch:
    """Most starts end at commuting matrices, so most batches demand one commutator's size.

    It is that of A_x with A_t, or of the part of A_x that moves with all of A_x.
    """
    style = draw.random()
    if style < 0.25 or problem.is_rigid or not isinstance(problem, TableProblem):
        return Launch(problem.solve, *field_starts(problem, terms.split, count, draw))
    is_first = np.arange(terms.count) < terms.split
    left, right = gaussian(draw, 2, terms.count) * [is_first, is_first ^ (style < 0.78)]
    if style >= 0.78:
        left[: terms.split] *= terms.speeds.any(axis=0)
    solve = problem.non_abelian(left, right, gaussian(draw, *problem.shape[1:]), 4.5)
    return Launch(solve, *field_starts(problem, terms.split, count, draw, most_pins=1))


def launch_mechanics(
    problem: Problem, terms: Terms, count: int, draw: np.random.Generator
) -> Launch:
    """Draw M, and let the first step solve for an L that moves: dL/dt is normalised.

    Some starts draw L too. In some batches, entries held at 1 take the normalisation's place,
    and some are real.
    """
    second = problem.homes[0] >= terms.split
    points = gaussian(draw, count, problem.count)
    # Tops want a small M, and particles in a potential a sparse one.
    is_sparse = draw.random((count, 1)) < 0.55
    scale = np.where(is_sparse, 0.5, _one_of(draw, count, 0.05, 0.1, 0.2))
    points *= np.where(second, scale, _one_of(draw, count, 0, 0, 0, 0.5))
    points *= draw.random(points.shape) < np.where(is_sparse, _one_of(draw, count, 0.3, 0.15), 1)
    held = (second & ~points[:, ~second].any(axis=1, keepdims=True)) * FIRST_STEP
    style = draw.random()
    if problem.is_rigid and style < 0.5:
        return launch_fields(problem, terms, count, draw)
    if style > 0.82:
        _hold_a_skeleton(problem, terms, points, held, draw)
        return Launch(problem.solve, points, held)
    _hold_a_constant(problem, terms, points, held, np.flatnonzero(is_sparse)[::2], draw)
    weights = np.zeros(problem.shape, dtype=complex)
    directions = gaussian(draw, len(terms.speeds), *problem.shape[1:])
    if style > 0.7:
        points, directions = points.real + 0j, directions.real
    weights[: terms.split] = np.tensordot(terms.speeds.T, directions, 1)
    weights *= 3 / (np.linalg.norm(weights[problem.homes]) or 1)
    return Launch(problem.normalised(weights), points, held, _one_of(draw, count, 0.3, 2, 10)[:, 0])


def _hold_a_constant(
    problem: Problem,
    terms: Terms,
    points: np.ndarray,
    held: np.ndarray,
    starts: np.ndarray,
    draw: np.random.Generator,
) -> None:
    """In these starts, hold at 1 an entry beside the diagonal of M's first function."""
    f, i, j = problem.homes
    places = np.flatnonzero((f == terms.split) & (i != j))
    if len(places):
        chosen = places[draw.integers(len(places), size=len(starts))]
        points[starts, chosen], held[starts, chosen] = 1, ALWAYS


def _hold_a_skeleton(
    problem: Problem, terms: Terms, points: np.ndarray, held: np.ndarray, draw: np.random.Generator
) -> None:
    """Hold at 1 a moving entry on L's diagonal, and an entry beside it in all rows but the last."""
    f, i, j = problem.homes
    moves = np.append(terms.speeds.any(axis=0), False)[np.minimum(f, terms.split)]
    groups = [(f < terms.split) & (i == row) & (j != row) for row in range(problem.shape[-1] - 1)]
    groups.append(moves & (i == j) if (moves & (i == j)).any() else moves)
    lots, starts = draw.random(points.shape), np.arange(len(points))
    for group in filter(np.any, groups):
        chosen = np.where(group, lots, 2).argmin(axis=1)
        points[starts, chosen], held[starts, chosen] = 1, ALWAYS
