"""Is it chaotic, and where? Indicators, orbits and Poincaré sections."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from symlax.dynamics import inputs
from symlax.dynamics.flow import Flow
from symlax.dynamics.planes import as_plane
from symlax.dynamics.study import RunInput, Study
from symlax.dynamics.sweep import Sweep, sweep
from symlax.dynamics.watchers import Crossings, Stroboscope, every_point
from symlax.errors import InputError
from symlax.language.messages import quoted
from symlax.reading.values import as_count, as_number, as_positive
from symlax.results.chaos import Chaos, Orbits, Section
from symlax.runner import Deadline
from symlax.runner.backends import backend_and_device
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.load import load_source
from symlax.workflows.time_limit import in_time

TOLERANCE = 1e-8
ORBITS = 100
_POINTS_AN_ORBIT = 10_000


@keeps_inputs
def chaos(
    source: Any,
    *,
    energy: Any = None,
    orbits: int | None = None,
    initial: Any = None,
    time: Any = None,
    start_time: Any = None,
    tolerance: float = TOLERANCE,
    parameters: Mapping[Any, Any] | None = None,
    spectrum: bool | int = False,
    seed: int = 0,
    near: Mapping[Any, Any] | None = None,
    backend: str | None = None,
    device: Any = None,
    jobs: int | None = None,
    scheduler: Any = None,
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Chaos:
    """Lyapunov exponents, SALI and the share of chaotic orbits, for a system or a learned model.

    Start `orbits` orbits (100) at `energy`, in the well nearest the point `near`; or from the rows
    of `initial`, which is an array, a table or a CSV file. A list of energies, or of a parameter's
    values, makes a sweep with one run for each combination. `tolerance` bounds the relative drift
    of the energy or, with no energy, the error of one step. `spectrum` asks for every exponent,
    or for the first so many. With no `time`, each orbit runs until its exponents have settled.
    Equations that hold t start at `start_time`, which is 0 by default, and run on for `time`.

    >>> run = chaos("henon-heiles", energy=1 / 6, orbits=200, time=1000).runs[0]
    >>> run.chaotic_fraction > 0.9
    True
    """
    deadline = Deadline(time_limit)
    flow = in_time(deadline, partial(_flow, source))
    study, cases = _study(
        flow, energy, orbits, ORBITS, initial, time, start_time, tolerance, parameters, seed, near
    )
    exponents = _exponents(spectrum, study.flow.dimension)
    study = replace(study, exponents=exponents, device=backend_and_device(backend, device)[1])
    swept = sweep(
        study,
        cases,
        deadline,
        jobs=jobs,
        scheduler=scheduler,
        checkpoint=checkpoint,
        progress=progress,
    )
    return Chaos(*_fields(study, swept))


@keeps_inputs
def orbit(
    source: Any,
    initial: Any = None,
    *,
    time: Any = 100.0,
    start_time: Any = None,
    interval: Any = None,
    energy: Any = None,
    orbits: int | None = None,
    tolerance: float = TOLERANCE,
    parameters: Mapping[Any, Any] | None = None,
    seed: int = 0,
    near: Mapping[Any, Any] | None = None,
    jobs: int | None = None,
    time_limit: float | None = None,
    progress: bool = True,
) -> Orbits:
    """Trajectories, with a point at every `interval`, and their indicators. Starts as in `chaos`.

    The interval is shortened, if need be, to divide the time. By default there are 10,000.
    """
    time = as_positive(time, "the time")
    deadline = Deadline(time_limit)
    flow = in_time(deadline, partial(_flow, source))
    study, cases = _study(
        flow, energy, orbits, 1, initial, time, start_time, tolerance, parameters, seed, near
    )
    interval = time / _POINTS_AN_ORBIT if interval is None else interval
    study = replace(study, watcher=every_point, interval=as_positive(interval, "the interval"))
    return Orbits(*_fields(study, sweep(study, cases, deadline, jobs=jobs, progress=progress)))


@keeps_inputs
def section(
    source: Any,
    plane: Mapping[Any, Any] | str | None = None,
    *,
    direction: int = 1,
    energy: Any = None,
    orbits: int | None = None,
    initial: Any = None,
    time: Any = None,
    start_time: Any = None,
    tolerance: float = TOLERANCE,
    parameters: Mapping[Any, Any] | None = None,
    seed: int = 0,
    near: Mapping[Any, Any] | None = None,
    jobs: int | None = None,
    time_limit: float | None = None,
    progress: bool = True,
) -> Section:
    """A Poincaré section: where orbits (40) cross a plane such as "x = 0" or "x = 2 y + 1".

    Starts are as in `chaos`. By default the plane is the zero of the first variable. Crossings
    count where the left side rises past the right or, with `direction=-1`, where it falls. With a
    drive the section is stroboscopic by default, with a point in each period; the plane "t = 0.5"
    chooses the phase.
    """
    deadline = Deadline(time_limit)
    flow = in_time(deadline, partial(_flow, source))
    study, cases = _study(
        flow, energy, orbits, 40, initial, time, start_time, tolerance, parameters, seed, near
    )
    if direction not in (1, -1):
        raise InputError(f"The direction is 1 or -1, not {quoted(direction)}.")
    name, normal, value = as_plane(study.flow, plane)
    if normal:
        study = replace(study, watcher=Crossings(normal, value, direction))
    elif direction == 1:
        study = replace(study, watcher=Stroboscope(value))
    else:
        raise InputError("A stroboscopic section has no direction. Give a plane such as 'x = 0'.")
    swept = sweep(study, cases, deadline, jobs=jobs, progress=progress)
    return replace(Section(*_fields(study, swept)), plane=(name, value, int(direction)))


def _flow(source: Any) -> Flow:
    return inputs.as_flow(load_source(source))


def _study(
    flow: Flow,
    energy: Any,
    orbits: int | None,
    usual_orbits: int,
    initial: Any,
    time: float | None,
    start_time: Any,
    tolerance: float,
    parameters: Mapping[Any, Any] | None,
    seed: int,
    near: Mapping[Any, Any] | None,
) -> tuple[Study, list[RunInput]]:
    if start_time is not None:
        if not flow.drive:
            raise InputError("These equations do not hold the time, so leave the start time out.")
        flow = replace(flow, start_time=as_number(start_time, "the start time"))
    if initial is not None and (orbits is not None or near):
        raise InputError("Initial conditions are the orbits: leave out 'orbits' and 'near'.")
    study = Study(
        flow,
        as_count(usual_orbits if orbits is None else orbits, "the number of orbits"),
        math.inf if time is None else as_positive(time, "the time"),
        inputs.as_tolerance(tolerance),
        as_count(seed, "the seed", 0),
        inputs.as_point(flow, near),
    )
    return study, inputs.as_cases(flow, parameters, energy, initial, study.orbits)


def _exponents(spectrum: Any, dimension: int) -> int:
    if spectrum is None or isinstance(spectrum, bool | np.bool_):
        return dimension if spectrum else 1
    count = as_count(spectrum, "the number of exponents", 0)
    if count > dimension:
        raise InputError(f"This flow has {dimension} exponents, not {count}.")
    return max(count, 1)


def _fields(study: Study, swept: Sweep) -> tuple[Any, ...]:
    return study.flow.name, study.flow.variables, study.tolerance, study.seed, *swept
