"""A study's runs, spread over the workers, with progress and a checkpoint."""

from __future__ import annotations

import hashlib
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from symlax.dynamics.indicators import INACCURATE
from symlax.dynamics.runs import Run, merged
from symlax.dynamics.storage import run_from_data, run_to_data
from symlax.dynamics.study import Piece, RunInput, Study, complete, prepare
from symlax.errors import InputError
from symlax.proof.work import OutOfTime
from symlax.runner import Checkpoint, Deadline, Progress, Workers

MOST_HISTORIES = 1000
# Pieces are cut by their work, never by the clock or the number of workers.
_WORK_A_PIECE = 5e9
_FEWEST_A_PIECE, _MOST_A_PIECE, _MOST_ON_A_DEVICE = 16, 1024, 65536


class Sweep(NamedTuple):
    runs: tuple[Run, ...]
    is_complete: bool
    interrupted: bool


def sweep(
    study: Study,
    cases: Sequence[RunInput],
    deadline: Deadline,
    *,
    jobs: int | None = None,
    scheduler: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Sweep:
    """A run for each case, in order. If the deadline passes, the orbits that were finished."""
    sizes = [study.orbits if case.starts is None else case.starts.shape[1] for case in cases]
    study = replace(study, keeps_histories=sum(sizes) <= MOST_HISTORIES)
    saved = Checkpoint(checkpoint, "chaos", _identity(study, cases) if checkpoint else {})
    done: list[list[Run]] = [[] for _ in cases]
    for number, data in saved.load() or []:
        done[number].append(run_from_data(data, study.flow.dimension))

    def missing(number: int) -> int:
        is_empty = done[number] and not done[number][0].orbits
        return 0 if is_empty else sizes[number] - sum(piece.orbits for piece in done[number])

    def save() -> None:
        if checkpoint:
            saved.save([[i, run_to_data(p, True)] for i, run in enumerate(done) for p in run])

    wanted = [number for number in range(len(cases)) if missing(number)]
    # A lone piece gains nothing from threads, and a device does its own parallel work.
    is_serial = study.device or sum(sizes) <= _FEWEST_A_PIECE * (len(cases) == 1)
    total = sum(map(missing, wanted))
    numbers: deque[int] = deque()
    try:
        with (
            deadline,
            suppress(OutOfTime),
            Workers(1 if is_serial and jobs is None else jobs, scheduler, deadline) as workers,
            Progress("Orbits", total if total > _FEWEST_A_PIECE else None, progress) as bar,
        ):

            def pieces() -> Iterator[Piece]:
                prepared = workers.map(partial(prepare, study), (cases[i] for i in wanted))
                for number, whole in zip(wanted, prepared, strict=False):
                    for piece in _cut(whole, sizes[number] - missing(number)):
                        numbers.append(number)
                        yield piece

            for piece in workers.map(partial(complete, study), pieces()):
                number = numbers.popleft()
                if not done[number]:
                    _require_tolerance(study, piece)
                done[number].append(piece)
                bar.advance(piece.orbits or sizes[number])
                if saved.due:
                    save()
    finally:
        save()
    runs = tuple(merged(run) for run in done if run)
    is_complete = not any(map(missing, range(len(cases))))
    if is_complete and not any(run.orbits for run in runs):
        raise InputError(runs[-1].note)
    return Sweep(runs, is_complete, deadline.interrupted)


def _cut(whole: Piece, skipped: int) -> Iterator[Piece]:
    if whole.job is None:
        yield whole
        return
    blocks = int(_WORK_A_PIECE / whole.job.work_an_orbit) // _FEWEST_A_PIECE
    size = min(max(blocks, 1) * _FEWEST_A_PIECE, _MOST_A_PIECE)
    size = _MOST_ON_A_DEVICE if whole.job.device else size
    for first in range(skipped, whole.starts.shape[1], size):
        yield whole._replace(starts=whole.starts[:, first : first + size])


def _require_tolerance(study: Study, first: Run) -> None:
    """A few inaccurate orbits are counted apart. If most of a run's first piece are, stop."""
    is_inaccurate = first.status_codes == INACCURATE
    if 2 * is_inaccurate.sum() > first.orbits:
        errors = first.energy_errors
        worst = 0.0 if errors is None else float(np.nanmax(errors[is_inaccurate], initial=0.0))
        reached = f"the energy drifted by {worst:.1e}"
        if not worst > study.tolerance:
            reached = "the tangent vectors were lost in rounding errors"
            reached += ", or the orbits left their constraints," * bool(study.flow.constraint_count)
        raise InputError(
            f"The tolerance {study.tolerance:g} is out of reach in double precision: at best, "
            f"{reached} by t = {first.time:g}. Give a larger tolerance or a shorter time."
        )


def _identity(study: Study, cases: Sequence[RunInput]) -> dict[str, Any]:
    def digest(array: np.ndarray | None) -> str | None:
        return None if array is None else hashlib.sha256(array.tobytes()).hexdigest()

    return {
        "system": [*study.flow.identity(), dict(study.flow.parameters)],
        "parameters": [case.parameters for case in cases],
        "energy": [case.energy for case in cases],
        "initial conditions": [digest(study.near), *(digest(case.starts) for case in cases)],
        "orbits": study.orbits,
        "time": study.time,
        "tolerance": study.tolerance,
        "seed": study.seed,
        "spectrum": study.exponents,
    }
