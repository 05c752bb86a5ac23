"""One study of orbits, and its two kinds of task: preparing a run, and following a piece of it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from symlax.dynamics import indicators, local, steps
from symlax.dynamics.batch import Job
from symlax.dynamics.ensemble import Ensemble, draw
from symlax.dynamics.flow import Flow
from symlax.dynamics.follow import Watcher
from symlax.dynamics.runs import OrbitHistories, Run, ensemble_history
from symlax.dynamics.settle import settle
from symlax.dynamics.watchers import Stroboscope
from symlax.dynamics.well import EmptySurfaceError
from symlax.errors import InputError, LimitError

MAX_STEPS = 1e12
#: The most numbers that a result may hold.
MAX_NUMBERS = 100_000_000
# A section looks for crossings this often, in units of the fastest motion.
_SECTION_INTERVAL = 0.4
_FEWEST_PERIODS = 100
_CONSTRAINT_SLACK = 1e-6
# With no time given: the work that a whole run may take, and the bounds on one orbit's share.
_WORK_A_RUN, _WORK_AN_ORBIT = 1e12, (1e9, 5e10)
# The growth that settles an exponent, as a logarithm. On an attractor, the orbits of a run share
# the first figure, within the next two. A chaotic sea has no one value to settle on so soon.
_GROWTH_A_RUN, _GROWTH_AN_ORBIT, _GROWTH_IN_A_SEA = 8000.0, (500.0, 4000.0), 50.0
# Up to so many given starts are each examined for lying on a separatrix.
_HANDPICKED = 128
_MOST_TANGENT_ENTRIES = 250_000


class RunInput(NamedTuple):
    """The parameters of one run, and its energy or its own starts."""

    parameters: dict[str, float]
    energy: float | None = None
    starts: np.ndarray | None = None


@dataclass(frozen=True)
class Study:
    flow: Flow
    #: How many orbits to draw, for a case that brings none.
    orbits: int
    #: Infinite to let each run choose.
    time: float
    tolerance: float
    seed: int = 0
    near: np.ndarray | None = None
    #: How many exponents to find.
    exponents: int = 1
    #: Whether a verdict is all that is wanted: each is examined, and exponents need not settle.
    is_survey: bool = False
    #: The share of the usual work that a run with no time may take.
    effort: float = 1.0
    keeps_histories: bool = True
    watcher: Watcher | None = None
    #: How often the watcher looks; None for about once a step.
    interval: float | None = None
    device: str | None = None


class Piece(NamedTuple):
    """Some starts of one run. `run` is that run with no orbits yet."""

    run: Run
    job: Job | None = None
    starts: np.ndarray = np.zeros((0, 0))


@np.errstate(all="ignore")
def prepare(study: Study, case: RunInput) -> Piece:
    """Draw the starts and choose the step. An empty energy surface gives a piece with no job."""
    flow = study.flow.at(case.parameters)
    values: dict = dict(flow.parameters)
    strays = [n for n, (a, b) in flow.ranges.items() if n in values and not a <= values[n] <= b]
    note = f"{', '.join(strays)} lies outside the trained range." if strays else ""
    if flow.drive and not local.can_start(flow):
        raise InputError(
            f"The equations are singular at {flow.drive.time} = {flow.start_time:g}. Start "
            "elsewhere, as with --start-time 2, or in Python with start_time=2."
        )
    if case.starts is not None:
        _check_starts(flow, case.starts)
        ensemble = Ensemble(case.starts, "given")
    else:
        try:
            ensemble = draw(flow, case.energy, study.orbits, study.seed, study.near)
        except EmptySurfaceError as error:
            return Piece(Run(values, case.energy, note=str(error)))
    count = ensemble.starts.shape[1]
    if flow.dimension * study.exponents > _MOST_TANGENT_ENTRIES:
        raise LimitError(
            f"Of {flow.dimension:,} exponents, ask for at most the first "
            f"{_MOST_TANGENT_ENTRIES // flow.dimension}, with --exponents K or spectrum=K."
        )
    job = Job(
        flow,
        study.time,
        study.tolerance,
        vectors=min(max(2, study.exponents), flow.dimension),
        has_spectrum=study.exponents > 1,
        patience=0.0 if math.isfinite(study.time) else _patience(study, count),
        wanted_growth=_wanted_growth(study, count),
        is_handpicked=study.is_survey or (case.starts is not None and count <= _HANDPICKED),
        is_confined=ensemble.is_confined,
        is_narrow=count <= 2,
    )
    job = replace(steps.tuned(job, ensemble.starts), device=study.device)
    if job.time * job.frequency > MAX_STEPS:
        raise LimitError(f"The time {job.time:g} would take over {MAX_STEPS:g} steps.")
    if isinstance(study.watcher, Stroboscope):
        job = _in_whole_periods(job, math.isfinite(study.time), count)
    elif study.watcher:
        job = _watched(job, study.interval, count)
    run = Run(values, case.energy, job.time, job.method, ensemble.measure, note)
    is_by_time = flow.is_conservative and not job.patience
    run = replace(run, is_conservative=flow.is_conservative, is_share_by_time=is_by_time)
    if flow.drive:
        run = replace(run, start_time=flow.start_time, period=flow.drive_period)
    return Piece(run, job, ensemble.starts)


def _patience(study: Study, count: int) -> float:
    """A section keeps all that it passes, and so gets less."""
    work = study.effort * float(np.clip(_WORK_A_RUN / count, *_WORK_AN_ORBIT))
    return work / (8 if study.watcher else 1)


def _wanted_growth(study: Study, count: int) -> float:
    if study.is_survey or study.flow.is_conservative:
        return _GROWTH_IN_A_SEA
    return float(np.clip(_GROWTH_A_RUN / count, *_GROWTH_AN_ORBIT))


def _watched(job: Job, interval: float | None, count: int) -> Job:
    kept = job.time * job.frequency / math.tau if interval is None else job.time / interval
    if kept * count * (job.flow.dimension + 1) > MAX_NUMBERS:
        raise LimitError(
            f"These orbits would keep over {MAX_NUMBERS:,} numbers. Ask for less time, fewer "
            "orbits or a longer interval."
        )
    interval = interval or min(job.step, _SECTION_INTERVAL / job.frequency)
    return replace(job, intervals=max(1, math.ceil(job.time / interval - 1e-9)))


def _in_whole_periods(job: Job, is_time_given: bool, count: int) -> Job:
    drive, period = job.flow.drive, job.flow.drive_period
    assert drive
    if period is None:
        raise InputError(
            f"The drive has no period: {drive.why_no_period(job.flow.parameters)}. Give a plane "
            f"such as '{job.flow.variables[0]} = 0', or sample with 'orbit' at an interval."
        )
    periods = math.floor(job.time / period * (1 + 1e-9))
    if not is_time_given:
        periods = max(periods, _FEWEST_PERIODS)
    if not periods:
        raise InputError(f"The time {job.time:g} is less than the drive's period, {period:g}.")
    if periods * period * job.frequency > MAX_STEPS:
        raise LimitError(f"The drive's period {period:g} is too long to follow.")
    return replace(_watched(replace(job, time=periods * period), period, count), intervals=periods)


def _check_starts(flow: Flow, starts: np.ndarray) -> None:
    if flow.constraint_count:
        excess = np.abs(local.invariants(flow, starts)[flow.has_energy :])
        is_off = (excess > _CONSTRAINT_SLACK * local.constraint_scales(flow, starts)).any(axis=0)
        if is_off.any():
            orbit = int(is_off.argmax())
            raise InputError(
                f"Initial condition {orbit + 1} misses the constraints by "
                f"{excess[:, orbit].max():.2g}."
            )


@np.errstate(all="ignore")
def complete(study: Study, piece: Piece) -> Run:
    """Follow the piece's orbits."""
    if piece.job is None:
        return piece.run
    found = settle(piece.job, piece.starts, study.watcher)
    records, is_counted = found.records, indicators.has_indicators(found.status)
    spectra = indicators.exponents(piece.job.flow, records)
    spectra = -np.sort(-spectra[:, : study.exponents], axis=1)
    blank = np.where(is_counted, 0.0, np.nan)
    if piece.job.vectors == 1:
        # A line has no two directions to align.
        records = records._replace(
            cotangent=records.time * np.nan, peak_cotangent=records.time * np.nan
        )
    history = histories = None
    time = piece.job.time
    if is_counted.any():
        kept = slice(None) if is_counted.all() else is_counted
        history = ensemble_history(
            records.time[:, kept],
            spectra[..., kept],
            records.peak_cotangent[:, kept],
            found.chaotic[:, kept],
            (found.status[kept] != indicators.UNDECIDED) | piece.run.is_share_by_time,
        )
        if piece.job.patience or found.is_spent.any():
            time = float(f"{records.time[-1, kept].max():.12g}")
    if study.keeps_histories:
        sali = indicators.sali(records.cotangent) + blank
        histories = OrbitHistories(records.time.T, sali.T, (spectra + blank).transpose(2, 0, 1))
    return replace(
        piece.run,
        time=time,
        initial=piece.starts.T,
        status_codes=found.status.astype(np.int8),
        spectra=(spectra[-1] + blank).T,
        sali=indicators.sali(records.peak_cotangent[-1]) + blank,
        energy_errors=found.energy_errors if piece.job.flow.has_energy else None,
        was_adaptive=found.was_adaptive,
        history=history,
        histories=histories,
        paths=tuple(found.watched) if study.watcher else (),
    )
