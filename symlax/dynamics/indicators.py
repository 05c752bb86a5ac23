"""From the records of orbits to exponents, SALI, and what to call each orbit."""

from __future__ import annotations

from itertools import accumulate

import numpy as np

from symlax.dynamics import local
from symlax.dynamics.batch import Records
from symlax.dynamics.flow import Flow

STATUSES = ("regular", "chaotic", "escaped", "singular", "inaccurate", "unstable", "undecided")
REGULAR, CHAOTIC, ESCAPED, SINGULAR, INACCURATE, UNSTABLE, UNDECIDED = range(7)

#: The shares of the time at which histories are recorded: two for each doubling.
HISTORY = 2.0 ** (np.arange(-24, 1) / 2)
SALI_THRESHOLD = 1e-8
# Growths are natural logarithms. While the time grows 32-fold, a vector on a torus grows 32-fold,
# which is 3.5.
_POWER_LAW_GROWTH = 8.0
_CERTAIN_GROWTH = 30.0
#: Nothing is known of a motion that was followed for less than this many of its time scales.
FEWEST_TIME_SCALES = 50.0


def has_indicators(status: np.ndarray) -> np.ndarray:
    """Whether each orbit was followed to the end."""
    return (status <= CHAOTIC) | (status >= UNSTABLE)


def sali(cotangent: np.ndarray) -> np.ndarray:
    """min |u ± v| = 2 sin(θ/2), for unit vectors at the acute angle θ."""
    size = np.abs(cotangent)
    cosecant = np.sqrt(1 + size * size)
    return np.sqrt(2 / (cosecant * (cosecant + size)))


def exponents(flow: Flow, records: Records) -> np.ndarray:
    """λ_i(t) = Σ log R_ii / t, by (record, vector, orbit).

    Unless it is conservative, a flow must first reach its attractor: the first eighth is left out.
    """
    growth, time = records.growth, records.time
    if not flow.is_conservative:
        growth, time = growth - _earlier(growth, 3), time - _earlier(time, 3)
    return growth / np.maximum(time, 1e-300)[:, None]


def _earlier(history: np.ndarray, doublings: int) -> np.ndarray:
    shift = 2 * doublings
    return np.concatenate([np.zeros_like(history[:shift]), history[:-shift]])


def _heights(flow: Flow, records: Records) -> np.ndarray:
    """The logarithm of the first vector's greatest length: so far, or else in the last doubling.

    Where a drive speeds up or the orbit swells, a torus stretches a vector by a power of the
    number of steps and of the orbit's size. Those powers are taken off.
    """
    peak = records.peak_growth
    if flow.drive and not flow.drive.is_recurrent:
        pace = np.maximum(records.steps, 100.0) / np.maximum(records.time, 1e-300)
        swelling = 3 * np.log(pace / np.minimum.accumulate(pace)) + 2 * np.log(records.extent)
        peak = peak - swelling + swelling[0]
    if flow.is_conservative:
        return np.array(list(accumulate(peak, np.maximum)))
    return np.maximum(peak, np.concatenate([peak[:1], peak[:-1]]))


def grows_exponentially(flow: Flow, records: Records) -> np.ndarray:
    """Whether each orbit's tangent vector has shown so by each record.

    In a Hamiltonian or Poisson flow, SALI must have passed its threshold while the tangent vector
    grew faster than a power of t, or else that growth must be beyond doubt, as when two exponents
    are nearly equal. In any other flow SALI decays on a limit cycle too, and chaos may be a
    transient, so the growth must go on through both of the last two doublings, and to the end.
    """
    heights = _heights(flow, records)
    if flow.is_conservative:
        growth = heights - _earlier(heights, 5)
        is_aligned = records.peak_cotangent > 1 / SALI_THRESHOLD
        return (is_aligned & (growth > _POWER_LAW_GROWTH)) | (growth > _CERTAIN_GROWTH)
    growth = heights - _earlier(heights, 1)
    lately = np.diff(records.peak_growth, axis=0, prepend=0.0)
    is_steady = (_earlier(growth, 1) > _POWER_LAW_GROWTH / 2) & (lately > 0.15 * growth)
    return (growth > _POWER_LAW_GROWTH) & is_steady


def can_be_chaotic(flow: Flow) -> bool:
    return not flow.is_linear and flow.dimension + bool(flow.drive) - flow.constraint_count > 2


def has_moved(starts: np.ndarray, records: Records) -> np.ndarray:
    """An orbit that sits on an unstable point, or falls onto one, has a positive exponent too."""
    moved = np.abs(records.states[-1] - records.states[-2]).max(axis=0)
    return moved > 1e-9 * np.abs(starts).max(axis=0)


def is_calm(flow: Flow, records: Records, slowest: float) -> np.ndarray:
    """Whether the tangent vector grows no faster than a power of t, on every time scale.

    While the time grows fourfold, a vector on a torus gains log 4 = 1.4.
    """
    heights = _heights(flow, records)
    last, before = heights[-1] - heights[-5], heights[-5] - heights[-9]
    is_power = (last < 4.5) & (np.abs(last - before) < 0.3)
    is_flat = (last < 2.0) & (heights[-1] - heights[-3] < 1.5)
    if flow.is_conservative:
        # A chaotic orbit may cling to an island for a long time.
        is_flat &= heights[-1] - heights[-11] < _POWER_LAW_GROWTH
    is_long = records.time[-1] * slowest >= FEWEST_TIME_SCALES
    return ((is_power | is_flat) & is_long) | (last < -_CERTAIN_GROWTH)


def is_sheared(flow: Flow, records: Records) -> np.ndarray:
    """Whether a calm orbit's vector still grows, as on a torus and not on an attractor."""
    heights = _heights(flow, records)
    return (heights[-1] - heights[-9] > 1.0) & can_be_chaotic(flow)


def is_steady(flow: Flow, records: Records, wanted_growth: float) -> np.ndarray:
    """Whether a positive exponent rests on enough growth, and is alike in both halves of it."""
    heights, time = _heights(flow, records), records.time
    is_enough = heights[-1] - heights[-7] >= wanted_growth
    if flow.is_conservative:
        return is_enough
    late, early = ((heights[i] - heights[j]) / (time[i] - time[j]) for i, j in ((-1, -3), (-3, -7)))
    return is_enough & (np.abs(late - early) < 0.3 * late)


def is_past_transient(flow: Flow, records: Records) -> np.ndarray:
    """Whether a calm orbit's vector did, since t/8, what it does now."""
    heights, time = _heights(flow, records), records.time
    expected = (heights[-1] - heights[-3]) * (time[-1] - time[-7]) / (time[-1] - time[-3])
    is_alike = np.abs(heights[-1] - heights[-7] - expected) < 2.0 + 0.3 * np.abs(expected)
    return is_alike | flow.is_conservative


def grew_late(records: Records) -> np.ndarray:
    """Whether each tangent vector grew beyond doubt after the first eighth of the time."""
    peak = records.peak_growth
    return np.fmax.reduce(peak[-6:]) - peak[:-6].max(axis=0) > _CERTAIN_GROWTH


def is_leaving(flow: Flow, starts: np.ndarray, records: Records) -> np.ndarray:
    """Whether each orbit is on its way out too slowly to have met the kernel's limits.

    A turning angle does not count, nor does a drift that nothing feels, as of a centre of mass.
    """
    count = flow.dimension // 2 if flow.is_canonical else flow.dimension
    watched = np.flatnonzero(flow.can_escape[:count])
    size = np.maximum(np.abs(starts).max(axis=0), 0.0 if flow.has_energy else 1.0)
    final = np.abs(records.states[-1, watched] - starts[watched]).max(axis=0, initial=0.0)
    # The records may have missed an earlier excursion, but the extent has not.
    leaving = (final > 10 * size) & (records.extent[-1] > 1.5 * records.extent[-5])
    if not leaving.any():
        return leaving
    moves = records.states[:, watched][:, :, leaving] - starts[watched][:, leaving]
    free = local.free_directions(flow, starts[:, leaving.argmax()], watched, records.time.max())
    distance = np.linalg.norm(moves - free @ (free.T @ moves), axis=1)
    first_quarter = distance[:-4].max(axis=0)
    is_far = distance[-1] > np.maximum(10 * size[leaving], 2.5 * first_quarter)
    is_steady = distance[-1] >= distance.max(axis=0)
    if not flow.is_canonical:
        # One or two far records may be spikes, as on Rössler's attractor.
        is_steady &= (distance[-2] > distance[-3]) & (distance[-3] > first_quarter)
    leaving[leaving] = is_far & is_steady
    return leaving
