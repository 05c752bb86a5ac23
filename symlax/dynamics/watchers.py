"""What to keep of orbits as they go by: every point, or their crossings of a plane."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from symlax.dynamics import local
from symlax.dynamics.batch import Batch, Job, Records
from symlax.dynamics.layout import Method

_NEWTON_STEPS = 30


def every_point(
    job: Job, method: Method, settings: np.ndarray, records: Records
) -> list[np.ndarray]:
    """The time and state at the start and after each interval, for as long as the orbit lasts."""
    reached = records.time * (job.intervals / job.time)
    numbers = np.arange(len(reached)) + round(reached[0].max())
    is_kept = (np.abs(reached - numbers[:, None]) < 1e-3) & np.isfinite(records.states).all(axis=1)
    is_kept[0] &= numbers[0] == 0
    times = np.broadcast_to(
        (numbers * (job.time / job.intervals))[:, None, None], reached[:, None].shape
    )
    table = np.concatenate([times, records.states], axis=1)
    return [table[kept, :, orbit] for orbit, kept in enumerate(is_kept.T)]


@dataclass(frozen=True)
class Crossings:
    """The time and state at which a variable passes `value`, upwards or downwards."""

    index_of_variable: int
    value: float
    direction: int

    def __call__(
        self, job: Job, method: Method, settings: np.ndarray, records: Records
    ) -> list[np.ndarray]:
        i, periods = self.index_of_variable, job.flow.period_of_each
        height = self.direction * (records.states[:, i] - self.value)
        # An angle meets the plane once in each turn.
        planes = np.floor(height[1:] / periods[i]) * periods[i] if periods[i] < np.inf else 0.0
        below, above = height[:-1] - planes, height[1:] - planes
        orbits, before = np.nonzero(((below < 0) & (above >= 0)).T)
        below, above = below[before, orbits], above[before, orbits]
        starts = records.states[before, :, orbits].T
        starts[i] = self.value + self.direction * below
        interval = job.time / job.intervals
        guess = interval * below / (below - above)
        delay, states = self._refine(job, method, settings[orbits], starts, guess)
        for j in np.flatnonzero(np.isfinite(periods)):
            if j != i:
                states[j] -= periods[j] * np.round(states[j] / periods[j])
        table = np.vstack([records.time[before, orbits] + delay, states]).T
        return np.split(table, np.searchsorted(orbits, np.arange(1, height.shape[1])))

    def _refine(
        self, job: Job, method: Method, settings: np.ndarray, starts: np.ndarray, delay: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Newton's method on the length of the integrator's own step, kept within its bracket."""
        i, interval = self.index_of_variable, job.time / job.intervals
        job = replace(job, intervals=1)
        low, high = np.full_like(delay, 1e-15 * interval), np.full_like(delay, interval)
        delay, states, which = np.clip(delay, low, high), starts.copy(), np.arange(len(delay))
        for _ in range(_NEWTON_STEPS):
            if not len(which):
                break
            now = delay[which]
            batch = Batch(job, method, settings[which], starts[:, which], time=now)
            states[:, which] = reached = batch.advance(np.ones(1)).states[0]
            height = reached[i] - self.value
            is_past = self.direction * height > 0
            high[which[is_past]], low[which[~is_past]] = now[is_past], now[~is_past]
            correction = height / local.derivatives(job.flow, reached).rates[i]
            is_open = np.abs(correction) > 1e-12 * interval
            which, better = which[is_open], (now - correction)[is_open]
            is_inside = (low[which] < better) & (better < high[which])
            delay[which] = np.where(is_inside, better, (low[which] + high[which]) / 2)
        return delay, states
