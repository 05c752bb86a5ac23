"""Is it integrable? The quick obstructions, then integrals, chaos and the search for a pair."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from symlax.dynamics import inputs, local
from symlax.dynamics.study import Study
from symlax.dynamics.survey import CONFIRMING_TOLERANCE, Survey, survey
from symlax.errors import InputError
from symlax.proof.work import OutOfTime
from symlax.reading import with_values
from symlax.reading.values import as_count, as_positive
from symlax.results.chaos import Chaos
from symlax.results.check import Check
from symlax.results.obstructions import Obstructions
from symlax.runner import Deadline, Progress
from symlax.runner.watch import LONG_GRACE_SECONDS, watched
from symlax.systems import System
from symlax.workflows.chaos import ORBITS, TOLERANCE
from symlax.workflows.discover import discover
from symlax.workflows.given import read_if_given
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.integrals import integrals
from symlax.workflows.time_limit import in_time
from symlax.workflows.verify import verify

# Equations such as Bessel's and the sixth of Painlevé are singular at t = 0, or at 1 too.
_START_TIMES = (0.0, 2.0, math.pi)
# Shares of the time limit. The pair search has the rest, or little if the answer is already in.
_FOR_INTEGRALS, _FOR_CHAOS, _FOR_A_SPARE_PAIR = 0.15, 0.25, 0.05


@keeps_inputs
def check(
    source: Any,
    *,
    energy: Any = None,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float = 60,
    starts: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Check:
    """One answer, with its evidence.

    It is "proved integrable" (mechanics), "has a genuine Lax pair" (fields, and ODEs that hold t),
    "proved not integrable", "chaotic (numerical evidence)", "undecided", or a "clash" of findings.
    A proof that it is not integrable spares the other tests, unless `energy` or `starts` is given.
    Chaos is sought at `energy`, one or many, or else over a wide range.
    A genuine pair in the source spares the search, which `starts` bounds as in `discover`.
    """
    time_limit = as_positive(time_limit, "the time limit")
    seed = as_count(seed, "the seed", 0)
    deadline = Deadline(time_limit)
    given = in_time(deadline, lambda: read_if_given(source, (), {}))
    system = with_values(given.moving_system, parameters)
    if energy is not None and system.hamiltonian is None:
        raise InputError("These equations come with no Hamiltonian, so leave the energy out.")
    energies = None if energy is None else inputs.as_values(energy, "energy")
    result = Check(system, None, None, None)

    with (
        deadline,
        Progress("Checking", None, progress) as bar,
        watched(deadline, meters=False, grace=LONG_GRACE_SECONDS),
    ):
        bar.update(status="obstructions")
        result = replace(result, obstructions=Obstructions.of(system, quick=True))
        if given.parts.first is not None and given.parts.second is not None:
            bar.update(status="the given pair")
            try:
                stated = verify(system, given.pair)
                result = replace(result, lax=stated) if stated.system == system else result
            except InputError as error:
                result = _noted(result, "proof of the given pair", error)
        is_open = not result.is_ruled_out or starts is not None
        has_laws = system.kind.pick(mechanics=True, fields=True, driven=False, lattice=True)
        if has_laws and is_open and not deadline.expired:
            bar.update(status="integrals")
            try:
                found = integrals(system, time_limit=_FOR_INTEGRALS * time_limit)
                result = replace(result, integrals=found)
            except InputError as error:
                result = _noted(result, "integral search", error)
        has_orbits = system.kind.pick(mechanics=True, fields=False, driven=True, lattice=False)
        if has_orbits and (is_open or energy is not None) and not deadline.expired:
            bar.update(status="chaos")
            try:
                chaos = _chaos(system, energies, seed, jobs, _FOR_CHAOS * time_limit)
                result = replace(result, chaos=chaos)
            except InputError as error:
                result = _noted(result, "chaos test", error)
        bar.update(status="Lax pair")
        is_answered = result.has_enough_integrals or result.chaotic_orbits
        seconds = _FOR_A_SPARE_PAIR * time_limit if is_answered else time_limit
        try:
            if is_open and not result.has_genuine_pair and not deadline.expired:
                lax = discover(system, seed=seed, time_limit=seconds, starts=starts, jobs=jobs)
                result = replace(result, lax=lax)
        except InputError as error:
            result = _noted(result, "pair search", error)
    if deadline.is_out_of_memory:
        result = replace(result, notes=(*result.notes, "The tests stopped at the memory limit."))
    return replace(result, interrupted=deadline.interrupted)


def _noted(result: Check, test: str, error: InputError) -> Check:
    return replace(result, notes=(*result.notes, f"The {test} did not run: {error}"))


def _chaos(system: System, energies: Any, seed: int, jobs: int | None, seconds: float) -> Chaos:
    flow = inputs.as_flow(system)
    fixed = flow.at({})
    found, quiet, is_complete = Survey(None, [], is_complete=False)
    with Deadline(seconds), suppress(OutOfTime):
        if flow.drive:
            regular = (t for t in _START_TIMES if local.can_start(replace(fixed, start_time=t)))
            flow = replace(flow, start_time=next(regular, 0.0))
        study = Study(flow, ORBITS, math.inf, TOLERANCE, seed, is_survey=True)
        found, quiet, is_complete = survey(study, energies, jobs)
    if found:
        return Chaos(flow.name, flow.variables, CONFIRMING_TOLERANCE, seed, (found,))
    runs = tuple(replace(run, histories=None) for run in quiet)
    return Chaos(flow.name, flow.variables, TOLERANCE, seed, runs, is_complete)
