"""How near each member of a family comes to a pair that is not a fake."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import sympy as sp

from symlax.ansatz import Ansatz
from symlax.dynamics.inputs import as_values
from symlax.errors import InputError
from symlax.language.limits import require_at_most
from symlax.language.messages import check_keys
from symlax.reading.values import as_count
from symlax.results.scan import ResidualMap
from symlax.runner import Deadline, Progress, Workers
from symlax.runner.watch import watched
from symlax.search.schedule import Schedule
from symlax.solving import tuning
from symlax.solving.damping import SOLVED
from symlax.solving.solver import load_kernel
from symlax.solving.stages import Engine
from symlax.systems import System
from symlax.systems.special_cases import special_case
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.scan import family
from symlax.workflows.time_limit import in_time

MAX_POINTS = 10_000


@keeps_inputs
def residual_map(
    system: Any,
    grid: Mapping[Any, Any],
    *,
    size: int = 2,
    degree: int | None = None,
    starts: int = 1000,
    seed: int = 0,
    time_limit: float | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> ResidualMap:
    """The best residual at each point of a grid, so that the integrable members show as dips.

    `grid` gives every free symbol a number, a list, or "first:last:count"; one or two of them
    vary. Each point gets about `starts` starts at one `size` and `degree`, which is 1 for fields
    and 2 in mechanics by default. A residual is divided by the candidate's distance from a fake.
    """
    deadline = Deadline(time_limit)
    system = in_time(deadline, partial(family, system))
    symbols = {symbol.name: symbol for symbol in system.symbols}
    given = {str(name): values for name, values in grid.items()}
    check_keys(given, symbols)
    if missing := symbols.keys() - given.keys():
        raise InputError(f"The grid needs values for {', '.join(sorted(missing))}.")
    axes = {name: as_values(values, name) for name, values in given.items()}
    if not 1 <= sum(len(values) > 1 for values in axes.values()) <= 2:
        raise InputError("One or two symbols must vary, as in 'c=0:6:61'.")
    shape = [len(values) for values in axes.values()]
    require_at_most(math.prod(shape), MAX_POINTS, "the number of grid points")
    ansatz = Ansatz(size=size, degree=degree or system.kind.pick(fields=1, mechanics=2)).resolved(
        system
    )
    search = partial(
        _least_residual,
        ansatz,
        as_count(starts, "the number of starts", 1),
        as_count(seed, "the seed", 0),
    )
    members = (
        special_case(
            system,
            {
                symbols[name]: sp.Rational(f"{value:.14g}")
                for name, value in zip(axes, point, strict=True)
            },
        )
        for point in product(*axes.values())
    )
    residuals = np.full(shape, np.nan)
    with (
        deadline,
        Workers(jobs, scheduler, deadline) as workers,
        Progress("Mapping", residuals.size, progress) as bar,
        watched(deadline, meters=False),
    ):
        for k, residual in enumerate(workers.map(search, members, warm_up=load_kernel)):
            residuals.flat[k] = residual
            bar.advance()
    return ResidualMap(system, axes, residuals, deadline.interrupted)


def _least_residual(ansatz: Ansatz, starts: int, seed: int, system: System | None) -> float:
    """A flat pair counts if it depends on every field, or has an integral beyond H."""
    if system is None:
        return math.nan
    schedule = Schedule(system, ansatz, Engine(), seed)
    # An InputError is a degenerate member.
    with suppress(InputError), Deadline() as deadline, Workers(1, None, deadline) as worker:
        for turn, report in schedule.reports(worker, starts=starts):
            judge = schedule.stage(turn.choice).judge
            for candidate in report.candidates:
                is_novel = judge.substance(candidate.matrices[None])[0] > tuning.LEAST_SUBSTANCE
                if is_novel and (not system.kind.extended or judge.sees_all(candidate.merit)):
                    return SOLVED**0.5
    return min((choice.closest for choice in schedule.choices if choice.closest), default=math.nan)
