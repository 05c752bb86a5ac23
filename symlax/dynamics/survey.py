"""Looking for chaos where the user has named no energy."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from symlax.dynamics import local
from symlax.dynamics.ensemble import draw, middle_of
from symlax.dynamics.flow import Flow
from symlax.dynamics.minima import minima, scatter
from symlax.dynamics.runs import Run
from symlax.dynamics.study import RunInput, Study
from symlax.dynamics.sweep import sweep
from symlax.errors import InputError
from symlax.runner import Deadline

#: Chaos counts once it shows again at this tolerance.
CONFIRMING_TOLERANCE = 1e-10
_HEIGHTS = 4.0 ** np.arange(-8, 9)
_REFINEMENTS = 5
_ORBITS_AN_ENERGY = 32
_FIRST_ORBITS, _FIRST_EFFORT = 16, 0.1


@np.errstate(all="ignore")
def _energies(flow: Flow) -> list[float | None]:
    """Rising energies: far apart above the bottom of a well, or those of ever wider clouds."""
    if not flow.has_energy:
        return [None]
    if flow.is_canonical and not flow.constraint_count:
        bottoms = minima(flow, scatter(flow, middle_of(flow), np.geomspace(1e-6, 10, 32)))
        depths = local.energy(flow, bottoms)
        slopes = local.term_sizes(bottoms, local.derivatives(flow, bottoms).gradients[0])
        # A descent also ends at a singular centre, which is no bottom to measure from.
        if len(depths := depths[slopes <= 1e-3 * np.abs(depths) + 1e-9]):
            return (depths[0] + _HEIGHTS).tolist()
    cloud = draw(flow, None, 32, seed=0).starts
    wider = cloud[:, None] * 3.0 ** np.arange(-2, 3)[:, None]
    found = np.sort(local.energy(flow, wider), axis=1)[:, 8]
    return [*sorted({float(f"{energy:.2g}") for energy in found[np.isfinite(found)]})]


class Survey(NamedTuple):
    #: The first run with confirmed chaos, if any.
    found: Run | None
    others: list[Run]
    #: False if the deadline passed first.
    is_complete: bool = True


def survey(study: Study, energies: list[float | None] | None, jobs: int | None) -> Survey:
    """Chaos is often confined to energies just short of escape, so those are found by bisection.

    It ends at the open deadline. If no run could start at all, the last reason is raised.
    """
    others, errors = list[Run](), list[InputError]()

    def run_at(study: Study, energy: float | None, tolerance: float) -> Run | None:
        try:
            at = replace(study, tolerance=tolerance)
            swept = sweep(at, [RunInput({}, energy)], Deadline(), jobs=jobs, progress=False)
        except InputError as error:
            errors.append(error)
            return None
        # The orbits that were finished in time are evidence too.
        return swept.runs[0] if swept.runs else None

    is_late, may_refine = Deadline.has_passed, energies is None
    pending = _energies(study.flow.at({})) if energies is None else list(energies)
    if may_refine and len(pending) > 1:
        study = replace(study, orbits=_ORBITS_AN_ENERGY, effort=1 / len(pending))
    trials = [study]
    if study.orbits > _ORBITS_AN_ENERGY:  # strong chaos need not wait for the slowest orbit
        trials.insert(0, replace(study, orbits=_FIRST_ORBITS, effort=_FIRST_EFFORT))
    bound = escaping = None
    refinements = 0
    while pending and not is_late():
        energy = pending.pop(0)
        for trial in trials:
            run = run_at(trial, energy, study.tolerance)
            if run and run.counts["chaotic"]:
                run = run_at(trial, energy, CONFIRMING_TOLERANCE)
                if run and run.counts["chaotic"]:
                    return Survey(run, others)
        if run:
            others.append(run)
        if not may_refine or run is None:
            continue
        if 2 * run.counted > run.orbits:
            bound = energy
        elif bound is not None:
            escaping = energy
        if bound is not None and escaping is not None:
            refinements += 1
            pending = [(bound + escaping) / 2] if refinements <= _REFINEMENTS else []
    if errors and not others and not is_late():
        raise errors[-1]
    return Survey(None, others, not is_late())
