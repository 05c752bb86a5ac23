"""Which members of a family have a genuine pair."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from symlax.ansatz import Ansatz
from symlax.errors import InputError
from symlax.proof.obstructions.unknown_functions import SolvedFunctions, solved_functions
from symlax.reading import as_system, with_values
from symlax.reading.unknown_functions import has_unknown_functions, with_unknown_functions
from symlax.reading.values import as_count
from symlax.results.lax import LaxResult
from symlax.results.scan import Case, Scan, settled
from symlax.runner import Deadline, Progress, Workers
from symlax.runner.watch import LONG_GRACE_SECONDS, watched
from symlax.search.lattice_scan import LatticeScan
from symlax.search.scan import ConstantScan
from symlax.systems import System
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.lattices import refuse_options, scan_on_lattice
from symlax.workflows.time_limit import in_time


@keeps_inputs
def scan(
    system: Any,
    *,
    size: int | None = None,
    degree: int | None = None,
    parameters: Mapping[Any, Any] | None = None,
    seed: int = 0,
    time_limit: float | None = 240,
    starts: int | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Scan:
    """Classify a family: the values of its free `symbols` at which a genuine pair exists.

    Necessary conditions for integrability are solved exactly, and what they leave is searched.
    Each case is exact and comes with its proved pair. `open` lists the members that were neither
    proved nor ruled out, and `complete` says that there are none. A typed evolution equation may
    hold unknown functions, such as f(u).

    The scan ends when nothing is open, when it has long found nothing new, after about `starts`
    starts of each search, or at the time limit. The other options are those of `discover`.
    """
    deadline = Deadline(time_limit)
    system, functions = in_time(deadline, partial(_read, system, parameters))
    most = math.inf if starts is None else as_count(starts, "the number of starts", 1)
    if system.site:
        refuse_options("scan", {"scheduler": scheduler})
        own = Ansatz(size=size, degree=degree).resolved(system)
        members = LatticeScan(system, own.size, own.degree, as_count(seed, "the seed", 0))
        bar = Progress("Scanning", time_limit, progress)
        return scan_on_lattice(members, system, deadline, bar, most)
    ansatz = Ansatz(size=size, degree=degree).resolved(system)
    search = in_time(deadline, partial(ConstantScan, system, ansatz, as_count(seed, "the seed", 0)))
    with (
        deadline,
        Workers(jobs, scheduler, deadline) as workers,
        Progress("Scanning", time_limit, progress) as bar,
        watched(deadline, meters=False, grace=LONG_GRACE_SECONDS),
    ):
        search.run(workers, bar, most)
    cases = tuple(
        Case(case.conditions, LaxResult(case.system, case.found.pair, case.found.proof))
        for case in search.cases()
        if case.found
    )
    unproved, others = search.unproved, settled(search.sieve, search.left, functions)
    counts = search.starts, len(unproved), deadline.interrupted
    return Scan(system, cases, *counts, unproved=unproved, **others)


def _read(
    source: Any, parameters: Mapping[Any, Any] | None
) -> tuple[System, SolvedFunctions | None]:
    if not has_unknown_functions(source):
        return family(with_values(as_system(source), parameters)), None
    if parameters:
        raise InputError("Beside an unknown function, type the values in: '...; a = 1'.")
    functions = solved_functions(*with_unknown_functions(source))
    return functions.system, functions


def family(source: Any) -> System:
    system = as_system(source)
    if not system.symbols:
        raise InputError(
            'The system has no free constants. Name them in its file: symbols = ["a"].'
        )
    return system
