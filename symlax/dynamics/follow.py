"""Following orbits to a tolerance: an orbit that misses it runs again, more carefully.

A Hamiltonian flow starts with its symplectic method, and shortens the step if need be. An
orbit that no fixed step suits, such as one with a close encounter, goes to the adaptive method.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from symlax.dynamics import indicators, instability, local, steps
from symlax.dynamics import layout as rows
from symlax.dynamics.batch import Batch, Job, Records
from symlax.dynamics.indicators import HISTORY
from symlax.dynamics.layout import STEP_BY_STEP, Method

_TRIES = 4
# A symplectic run ends early at this multiple of the tolerance.
_GIVE_UP = 100.0
# An orbit that needs less than this share of the pilot's step is cheaper with the adaptive method.
_SHORTEST_STEP = 0.3
_CONSTRAINT_TOLERANCE = 1e-7
_EXPLAINING_TILT, _TANGENT_MISS = 3e-3, 1e5
_CHAOS_BEFORE_LEAVING = 30.0
_IN_A_CHANNEL, _TO_ARRIVE = 3, 10
_NUMBERS_AT_ONCE = 2**20

#: (job, method, settings, records at successive intervals) -> an array of rows for each orbit.
#: The first record is the start, or the last of the call before.
Watcher = Callable[[Job, Method, np.ndarray, Records], list[np.ndarray]]


class Followed(NamedTuple):
    status: np.ndarray
    was_adaptive: np.ndarray
    energy_errors: np.ndarray
    #: At the times of `HISTORY`.
    records: Records
    chaotic: np.ndarray
    is_settled: np.ndarray
    #: Whether it ran out of steps before the end.
    is_spent: np.ndarray
    watched: list[np.ndarray]

    def _arrays(self) -> list[np.ndarray]:
        return [*self[:3], *self.records, *self[4:7]]

    def part(self, which: np.ndarray) -> Followed:
        """A copy for some of the orbits, without what was watched."""
        arrays = [array[..., which] for array in self._arrays()]
        return Followed._make([*arrays[:3], Records._make(arrays[3:-3]), *arrays[-3:], []])

    def put(self, which: np.ndarray, part: Followed) -> None:
        for old, new in zip(self._arrays(), part._arrays(), strict=True):
            old[..., which] = new


@np.errstate(all="ignore")
def follow(
    job: Job, starts: np.ndarray, watcher: Watcher | None = None, most_steps: float = np.inf
) -> Followed:
    """Follow the orbits from `starts`, for a job that `steps.tuned` gave."""
    flow, count = job.flow, starts.shape[1]
    energies, scales = steps.energies_and_scales(job, starts)
    limits = steps.escape_limits(job, starts, job.time)
    tolerance = min(job.tolerance, steps.LOOSEST)
    fates, errors, misses = np.zeros((3, count))
    was_adaptive, unsettled = np.zeros(count, bool), np.ones(count, bool)
    is_receding = np.zeros(count, bool)
    watched: list[np.ndarray] = [np.zeros(0)] * count
    # In a few time scales, the way to an attractor looks like an escape.
    is_early = np.bool_(indicators.can_be_chaotic(flow) and job.time * job.slowest < _TO_ARRIVE)
    records = None

    methods: list[Method] = [job.method] if job.method in STEP_BY_STEP else [job.method, "adaptive"]
    for method in methods:
        is_adaptive = method in STEP_BY_STEP
        which = np.flatnonzero(unsettled)
        settings = np.full(len(which), steps.first_setting(job, method))
        for _ in range(_TRIES):
            if not len(which):
                break
            begin = starts[:, which]
            give_up = np.inf if is_adaptive else _GIVE_UP * tolerance * scales[which]
            batch = Batch(
                job, method, settings, begin, energies[which], give_up, limits[..., which]
            )
            batch.limit_steps(min(most_steps, steps.most_steps(job)))
            new, seen = _observe(batch, method, settings, watcher)
            if flow.switch_count:
                lost = batch.state[batch.layout.lost : batch.layout.work]
                new.growth[-1][lost > job.time / 8] = -np.inf
            if records is None:
                records = new
            else:
                for old, part in zip(records, new, strict=True):
                    old[..., which] = part
            for orbit, rows_seen in zip(which, seen, strict=False):
                watched[orbit] = rows_seen

            fate, error = batch.state[rows.FATE].copy(), batch.state[rows.DRIFT] / scales[which]
            miss = np.maximum(error / tolerance, _constraint_miss(job, begin, new))
            if is_adaptive and flow.has_energy and not flow.switch_count:
                miss = np.maximum(miss, _tangent_miss(batch, begin, new))
            if not job.is_confined:
                is_leaving = indicators.is_leaving(flow, begin, new)
                is_receding[which] = is_leaving = is_leaving & (fate == rows.RUNNING)
                # What swings ever faster as it recedes is in a narrowing channel, and may return.
                late_work = (new.steps[-1] - new.steps[-3]) * job.work_a_try
                is_swinging = late_work > _IN_A_CHANNEL * job.work_an_orbit / 2
                fate[is_leaving & ~(is_swinging if flow.has_energy else is_early)] = rows.ESCAPED
            fates[which], errors[which], misses[which] = fate, error, miss
            was_adaptive[which] = is_adaptive
            factor = steps.step_factor(job, method, miss * tolerance)
            if is_adaptive:
                again = (miss > 1) & (fate == rows.RUNNING) & (settings > steps.TIGHTEST / 10)
                settings = np.maximum(settings * factor, steps.TIGHTEST / 10)
            else:
                unsettled[which] = ~(miss <= 1) | (fate == rows.SINGULAR)
                settings = settings * np.minimum(factor, 0.8)
                again = (miss > 1) & (settings > _SHORTEST_STEP * job.step)
            which, settings = which[again], settings[again]

    assert records is not None
    is_spent, is_accurate = fates == rows.SPENT, misses <= job.tolerance / tolerance
    is_sound = (fates == rows.RUNNING) & is_accurate
    status, chaotic, is_settled = _judged(job, starts, records, is_sound)
    status[is_receding & (status == indicators.REGULAR)] = indicators.UNDECIDED
    status = np.select(
        [is_spent, fates == rows.ESCAPED, fates != rows.RUNNING, ~is_accurate],
        [indicators.UNDECIDED, indicators.ESCAPED, indicators.SINGULAR, indicators.INACCURATE],
        status,
    )
    # What recedes slowly may be on its way to a far attractor, or turn back in a long channel.
    may_return = is_receding & (records.peak_growth.max(axis=0) > _CHAOS_BEFORE_LEAVING)
    may_return |= is_receding & (not flow.is_conservative)
    is_settled = np.where(is_sound, is_settled & ~is_receding, ~may_return)
    return Followed(status, was_adaptive, errors, records, chaotic, is_settled, is_spent, watched)


def _judged(
    job: Job, starts: np.ndarray, records: Records, is_sound: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sound orbit's status, whether it was chaotic by each record, and whether it settled."""
    flow, is_possible = job.flow, indicators.can_be_chaotic(job.flow)
    grows = indicators.grows_exponentially(flow, records)
    may_be_chaotic = indicators.has_moved(starts, records) & is_possible
    if (which := grows[-1] & may_be_chaotic & is_sound).any():
        may_be_chaotic &= ~instability.is_merely_unstable(job, starts, records, which)
    is_calm = indicators.is_calm(flow, records, job.slowest)
    status = np.select(
        [grows[-1] & may_be_chaotic, grows[-1], is_calm | (not is_possible)],
        [indicators.CHAOTIC, indicators.UNSTABLE, indicators.REGULAR],
        indicators.UNDECIDED,
    )
    is_steady = indicators.is_steady(flow, records, job.wanted_growth) | ~may_be_chaotic
    is_at_ease = is_calm & indicators.is_past_transient(flow, records)
    is_settled = np.where(grows[-1], is_steady, is_at_ease | (not is_possible))
    return status, grows & may_be_chaotic, is_settled


def _constraint_miss(job: Job, starts: np.ndarray, records: Records) -> np.ndarray | float:
    """How far the constraints drifted, as a multiple of what is allowed."""
    flow = job.flow
    if not flow.constraint_count:
        return 0.0
    ends = local.invariants(flow, records.states[-1], records.time[-1])
    drifts = np.abs(ends - local.invariants(flow, starts))
    relative = drifts[flow.has_energy :] / local.constraint_scales(flow, starts)
    return relative.max(axis=0) / max(job.tolerance, _CONSTRAINT_TOLERANCE)


def _tangent_miss(batch: Batch, starts: np.ndarray, records: Records) -> np.ndarray:
    """A large miss for each orbit whose chaos may be the integrator's own.

    The tangent map keeps ∇H·v, so a vector that truly grows ends up along the energy surface. In a
    close encounter, errors can feed ∇H·v instead, and then mere shear looks exponential.
    """
    job, (x, vector) = batch.job, batch.phase_and_vector()
    terms = local.derivatives(job.flow, x).gradients[0] * vector
    # What is left of the first ∇H·v is no error, though it may be all that H's variables hold.
    first = np.linalg.norm(local.derivatives(job.flow, starts).gradients[0], axis=0)
    kept = 2 * first * np.exp(-np.minimum(records.growth[-1, 0], 200.0))
    tilt = (np.abs(terms.sum(axis=0)) - kept) / np.abs(terms).sum(axis=0)
    is_suspect = tilt > _EXPLAINING_TILT * records.growth[-1, 0] / (job.frequency * job.time)
    is_suspect &= indicators.grows_exponentially(job.flow, records)[-1]
    is_suspect &= indicators.can_be_chaotic(job.flow) & indicators.has_moved(starts, records)
    return np.where(is_suspect, _TANGENT_MISS, 0.0)


def _observe(
    batch: Batch, method: Method, settings: np.ndarray, watcher: Watcher | None
) -> tuple[Records, list[np.ndarray]]:
    """The history, and what the watcher made of the records at every interval."""
    if watcher is None:
        return batch.advance(HISTORY), []
    intervals = batch.job.intervals
    marks = np.ceil(HISTORY * intervals).astype(int)
    at_once = max(1, _NUMBERS_AT_ONCE // (batch.layout.record_rows * batch.columns))
    history, pieces, peaks = [], [], np.full((len(marks), batch.count), -np.inf)
    for first in range(0, intervals, at_once):
        last = min(first + at_once, intervals)
        records = batch.advance(np.arange(first, last + 1) / intervals)
        if len(due := marks[(first < marks) & (marks <= last)] - first):
            history.append([part[due] for part in records])
        for k, (low, high) in enumerate(zip([0, *marks], marks, strict=False)):
            since = records.peak_growth[
                max(min(low + 1, high) - first, 1) : max(high + 1 - first, 0)
            ]
            peaks[k] = np.maximum(peaks[k], since.max(axis=0, initial=-np.inf))
        pieces.append(watcher(batch.job, method, settings, records))
    return (
        Records(*map(np.concatenate, zip(*history, strict=True)))._replace(peak_growth=peaks),
        list(map(np.concatenate, zip(*pieces, strict=True))),
    )
