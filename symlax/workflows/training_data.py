"""Trajectories to learn from, made as in Han et al."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from symlax.dynamics import inputs
from symlax.errors import InputError
from symlax.language.limits import require_at_most
from symlax.proof.work import look_at_the_clock
from symlax.reading.values import as_count, as_number
from symlax.results.chaos import Orbits
from symlax.workflows.chaos import load_source, orbit
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.time_limit import obeys_time_limit

_MOST_ORBITS = 10_000
_TOLERANCE = 1e-10


@keeps_inputs
@obeys_time_limit
def training_data(
    system: Any,
    energy: Any,
    orbits: int = 7,
    *,
    parameters: Mapping[Any, Any] | None = None,
    time: Any = 1000.0,
    interval: Any = 0.1,
    noise: float = 0.0,
    seed: int = 0,
    near: Mapping[Any, Any] | None = None,
    jobs: int | None = None,
    time_limit: float | None = None,
) -> Orbits:
    """`orbits` orbits of a Hamiltonian system for each combination of the parameters' values.

    `energy` is the pair (lowest, highest). That range is cut into `orbits` equal parts, and one
    energy is drawn from each. Starts are drawn as in `chaos`. `noise` is the standard deviation
    of the Gaussian noise added to each variable, relative to that variable's own. At
    `time_limit`, it has the orbits that were finished.
    """
    flow = inputs.as_flow(load_source(system))
    if flow.drive:
        raise InputError(
            "this system holds t, so it has no energy to draw starts at, and 'learn' fits only "
            "laws that do not depend on time. For its orbits, use 'orbit'."
        )
    if not flow.is_canonical:
        raise InputError("training data need a Hamiltonian in coordinates and momenta.")
    ends = energy.split(":") if isinstance(energy, str) else np.ravel(energy)
    if len(ends) != 2:
        raise InputError("give the lowest and the highest energy, as in 0:1/6 or (0, 1/6).")
    low, high = (as_number(end, "the energy") for end in ends)
    if (noise := as_number(noise, "the noise")) < 0:
        raise InputError("the noise must not be negative.")
    orbits = as_count(orbits, "the number of orbits")
    cases = inputs.as_cases(flow, parameters, high, None, orbits)
    require_at_most(len(cases) * orbits, _MOST_ORBITS, "the number of orbits")

    rng, rows = np.random.default_rng(as_count(seed, "the seed", 0)), []
    for case in cases:
        for level in low + (high - low) * (np.arange(orbits) + rng.random(orbits)) / orbits:
            look_at_the_clock()
            lot = int(rng.integers(2**31))
            [start] = inputs.sample(flow, level, 1, parameters=case.parameters, seed=lot, near=near)
            rows.append([*start, *case.parameters.values()])
    initial = dict(zip([*flow.variables, *cases[0].parameters], np.transpose(rows), strict=True))
    clean = orbit(flow, initial, time=time, interval=interval, tolerance=_TOLERANCE, jobs=jobs)
    if not (noise and clean.paths):
        return clean
    sizes = np.append(0, noise * np.vstack(clean.paths)[:, 1:].std(axis=0))
    runs = (
        replace(run, paths=tuple(p + sizes * rng.standard_normal(p.shape) for p in run.paths))
        for run in clean.runs
    )
    return replace(clean, runs=tuple(runs))
