"""How long to follow each orbit: until its exponents have settled, or its share of work is spent.

Work is counted in steps, and never by the clock, so a seed gives one result.
"""

from __future__ import annotations

import itertools
from dataclasses import replace

import numpy as np

from symlax.dynamics import indicators
from symlax.dynamics.batch import Job
from symlax.dynamics.follow import Followed, Watcher, follow
from symlax.dynamics.indicators import CHAOTIC, INACCURATE, REGULAR, UNDECIDED

_LONGER = 4
# An orbit that still recedes after so many runs has escaped.
_RUNS_TO_ESCAPE = 3
# The share of its work for which an orbit that looks like a torus is followed all the same.
_FOR_A_TORUS = 1 / 256
# They all go on while more than one in so many turn chaotic.
_MANY = 8
# An orbit that needs so many times the steps of most others is followed no further.
_STRAGGLING = 8


def settle(job: Job, starts: np.ndarray, watcher: Watcher | None = None) -> Followed:
    """Follow the orbits for the job's time and, if it has patience, the unsettled ones longer."""
    found = follow(job, starts, watcher)
    _shorten(job, starts, found)
    if not job.patience and (job.flow.is_conservative or not _some_faded(job, found)):
        return found
    which = np.flatnonzero(~found.is_spent)
    latest, was_sticky = found.part(which), False
    # An orbit that ended early tells nothing of the steps that the others need.
    whole = found.records.steps[-1, indicators.has_indicators(found.status)]
    pace = np.median(whole) / job.time if len(whole) else np.inf
    for runs in itertools.count(1):
        is_passing = (latest.status == CHAOTIC) & _some_faded(job, latest)
        found.status[which[is_passing]] = UNDECIDED
        work = _LONGER * latest.records.steps[-1] * job.work_a_try
        # A chaotic orbit may cling to a torus. Where some have let go, so may the others.
        may_cling = (latest.status == REGULAR) & indicators.is_sheared(job.flow, latest.records)
        is_open = may_cling & (was_sticky | (work <= _FOR_A_TORUS * job.patience))
        is_open |= is_passing | ~latest.is_settled
        is_open &= (latest.status != indicators.ESCAPED) | (runs < _RUNS_TO_ESCAPE)
        most = _STRAGGLING * pace * _LONGER * job.time
        is_open &= work <= min(job.patience, most * job.work_a_try)
        if watcher or not is_open.any():
            break
        job, which = replace(job, time=_LONGER * job.time), which[is_open]
        latest = follow(job, starts[:, which], most_steps=most)
        # What could not be followed so far keeps the finding of the shorter run.
        is_kept = ~latest.is_spent & (latest.status != INACCURATE)
        has_let_go = may_cling[is_open] & is_kept & (latest.status == CHAOTIC)
        was_sticky = _MANY * has_let_go.sum() > may_cling.sum()
        which, latest = which[is_kept], latest.part(np.flatnonzero(is_kept))
        found.put(which, latest)
    return found


def _some_faded(job: Job, found: Followed) -> bool:
    """Whether chaos was still dying out in some orbits, so that it may yet in the others."""
    if job.flow.is_conservative:
        return False
    has_ended = np.isin(found.status, (REGULAR, UNDECIDED, indicators.ESCAPED))
    return bool((has_ended & indicators.grew_late(found.records)).any())


def _shorten(job: Job, starts: np.ndarray, found: Followed) -> None:
    """An orbit that ran out of steps has its indicators taken over the time that it did reach."""
    which = np.flatnonzero(found.is_spent)
    if not len(which):
        return
    time = 0.9 * float(found.records.time[-1, which].min())
    again = follow(replace(job, time=time, intervals=1), starts[:, which])
    again.status[again.status == REGULAR] = UNDECIDED
    found.put(which, again._replace(is_spent=np.ones(len(which), bool)))
