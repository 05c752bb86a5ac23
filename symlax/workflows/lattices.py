"""What `discover` and `scan` do for a lattice."""

from __future__ import annotations

import math
from collections.abc import Mapping

from symlax.errors import InputError
from symlax.proof import Proof
from symlax.proof.obstructions.classification import Sieve
from symlax.results.discovery import Discovery, Tried
from symlax.results.lax import LaxResult
from symlax.results.obstructions import Obstructions
from symlax.results.scan import Case, Scan, settled
from symlax.runner import Deadline, Progress
from symlax.runner.watch import LONG_GRACE_SECONDS, watched
from symlax.search.lattice import LatticeSearch
from symlax.search.lattice_scan import LatticeScan
from symlax.search.scan import UNTESTED, left_in_time
from symlax.systems import System

_FIRST_LOOK = 0.1  # in rough seconds, before the tests that could rule integrability out
_WIDER = ("", ", a wider partner", ", the widest partner")


def refuse_options(verb: str, options: Mapping[str, object]) -> None:
    if given := [name for name, value in options.items() if value]:
        raise InputError(
            f"For a lattice, '{verb}' runs in one process, and takes no "
            f"{given[0]}. 'size' and 'degree' narrow it, and 'complete' finds the M of a given L."
        )


def discover_on_lattice(
    search: LatticeSearch, deadline: Deadline, bar: Progress, starts: float
) -> Discovery:
    quick = None
    with deadline, bar, watched(deadline, meters=False):
        if starts == math.inf and not search.is_narrowed:
            search.run(deadline, bar, effort=_FIRST_LOOK)
            if not (search.genuine or deadline.interrupted):
                quick = Obstructions.of(search.system, quick=True)
        if not (quick and quick.proved):
            search.run(deadline, bar, starts)
    result = _result(search, deadline)
    return result.ruled_out(quick) if quick and quick.proved else result


def scan_on_lattice(
    search: LatticeScan, system: System, deadline: Deadline, bar: Progress, starts: float
) -> Scan:
    with deadline, bar, watched(deadline, meters=False):
        search.run(deadline, bar, starts)
    cases = tuple(Case(values, LaxResult(own, *found)) for values, own, found in search.cases())
    sieve, left = Sieve(system), [UNTESTED]
    with watched(deadline, meters=False, grace=LONG_GRACE_SECONDS):
        left = left_in_time(sieve, [(c.conditions, c.result.proof) for c in cases], deadline)
    others = settled(sieve, left, None)
    return Scan(system, cases, search.starts, interrupted=deadline.interrupted, **others)


def _result(search: LatticeSearch, deadline: Deadline) -> Discovery:
    system, found = search.system, search.genuine or search.partial[:3]
    tried = tuple(
        Tried(c.basis.name + _WIDER[c.width], c.size, c.problem.unknowns, c.starts, c.flat, None)
        for c in search.choices
        if c.problem and c.starts
    )
    ending = "was interrupted after" if deadline.interrupted else "made"
    ansaetze = "1 ansatz" if len(tried) == 1 else f"{len(tried)} ansätze"
    effort = f"The search {ending} {search.starts:,} starts on {ansaetze}"
    nothing = Proof(
        "none",
        f"{effort} and found nothing better than fakes. This proves nothing: the lattice may have "
        "a pair that is larger, or holds other functions.",
    )
    advice = [f"{effort}."] if found else []
    if unrounded := sum(choice.outcomes["unrounded"] for choice in search.choices):
        advice.append(f"Numerical pairs that could not be made exact: {unrounded}.")
    advice.append(
        "Next, try a longer time limit; one size at a time; 'complete', with an L that you "
        "expect; 'integrals', for conserved densities; 'chaos' on a ring from 'close'."
    )
    pair, proof = found[0] if found else (None, nothing)
    return Discovery(
        system,
        pair,
        proof,
        tuple(LaxResult(system, *other) for other in found[1:]),
        tried,
        search.stopwatch.seconds,
        search.seed,
        "" if search.genuine else " ".join(advice),
        deadline.interrupted,
    )
