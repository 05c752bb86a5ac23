"""Coordinates that are angles: their wrapping, and the waves that take the place of powers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import sympy as sp

from symlax.learning.trajectories import Trajectories

RADIANS, DEGREES = 2 * math.pi, 360.0
#: Over less than this part of a turn, a sine is a power.
LEAST_SWING = 0.03


def unwrapped(data: Trajectories, named: Sequence[int] = ()) -> Trajectories:
    """The data with `turns` for the `named` axes and for those that jump by whole turns."""
    states, turns = data.states, {}
    for axis in range(len(data.names.coordinates)):
        width = np.ptp(states[:, axis])
        for turn in (RADIANS, DEGREES):
            if not 0.8 * turn < width < 1.1 * turn:
                continue
            steps = np.diff(states[:, axis]) * (np.diff(data.orbits) == 0)
            jumps = np.round(steps / turn)
            at = np.flatnonzero(jumps)
            mended = steps - turn * jumps
            # A true wrap leaves a step like the one before it. A coarsely sampled swing does not.
            if len(at) and np.median(np.abs(mended[at] - mended[at - 1])) < 0.08 * turn:
                turned = np.append(0, np.cumsum(jumps))
                turned -= turned[np.searchsorted(data.orbits, data.orbits)]
                states = states.copy()
                states[:, axis] -= turn * turned
                turns[axis] = turn
    data = replace(data, states=states)
    return replace(data, turns={axis: likely_turn(data, axis) for axis in named} | turns)


def likely_turn(data: Trajectories, axis: int) -> float:
    """A turn of this coordinate, were it an angle. In radians no row is far from the last."""
    if axis in data.turns:
        return data.turns[axis]
    column = data.states[:20_000, axis]
    steps = np.diff(column)[np.diff(data.orbits[:20_000]) == 0]
    # Many turns in radians span as much as a swing in degrees, but a swing keeps coming back.
    swings = np.abs(steps).sum() > 6 * np.ptp(column) and np.abs(column).max() < DEGREES
    is_fast = np.quantile(np.abs(steps), 0.9) > 1.5
    reversals = np.count_nonzero(np.diff(column > column.mean()))
    is_wide = np.ptp(column) > 3 * RADIANS
    return (
        DEGREES
        if is_fast or (is_wide and swings and reversals > 8 * len(data.parameters))
        else RADIANS
    )


def may_be_degrees(data: Trajectories, axis: int) -> bool:
    """A swing of a few degrees spans as much as a tumble in radians."""
    return bool(LEAST_SWING * DEGREES < np.ptp(data.states[:, axis]) <= 3 * RADIANS)


def waves(size: int, axes: Sequence[int], order: int) -> Iterator[tuple[int, ...]]:
    """Whole wave numbers on these axes, up to sign, whose sizes add up to `order` or less."""
    for total in range(1, order + 1):
        for count in range(1, total + 1):
            numbers = [k for k in range(-total, total + 1) if k]
            for chosen, values in product(
                combinations(axes, count), product(numbers, repeat=count)
            ):
                if values[0] > 0 and sum(map(abs, values)) == total:
                    own = dict(zip(chosen, values, strict=True))
                    yield tuple(own.get(axis, 0) for axis in range(size))


def phase(wave: Sequence[int], symbols: Sequence[sp.Symbol], turns: Sequence[float]) -> sp.Expr:
    """k·q in radians."""
    units = (sp.pi / 180 if turn == DEGREES else 1 for turn in turns)
    return sp.Add(*(k * unit * q for k, unit, q in zip(wave, units, symbols, strict=False)))
