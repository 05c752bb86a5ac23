"""From equations of motion to a proved Lax pair."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from symlax.ansatz import Ansatz
from symlax.ansatz.bases import Level
from symlax.errors import InputError
from symlax.language.messages import located, quoted
from symlax.proof import Proof
from symlax.reading import as_system, read_file, system_to_dict, with_values
from symlax.reading.particles import has_sums, read_particles
from symlax.reading.sources import is_file
from symlax.reading.values import as_count
from symlax.results.discovery import Discovery, Tried
from symlax.results.lax import LaxResult
from symlax.results.obstructions import Obstructions
from symlax.runner import Checkpoint, Deadline, Progress, Workers
from symlax.runner.watch import LONG_GRACE_SECONDS, watched
from symlax.search.lattice import LatticeSearch
from symlax.search.potentials import with_potentials
from symlax.search.rounds import PairSearch
from symlax.search.schedule import Choice, Schedule
from symlax.solving import tuning
from symlax.solving.stages import Engine
from symlax.systems import System
from symlax.workflows.every_n import discover_for_every_n
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.lattices import discover_on_lattice, refuse_options
from symlax.workflows.time_limit import in_time


@keeps_inputs
def discover(
    system: Any,
    ansatz: Ansatz | None = None,
    *,
    size: int | None = None,
    degree: int | None = None,
    parameters: Mapping[Any, Any] | None = None,
    seed: int = 0,
    time_limit: float | None = 60,
    starts: int | None = None,
    pairs: int = 1,
    jobs: int | None = None,
    scheduler: Any = None,
    backend: str | None = None,
    device: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Discovery | Any:  # an EveryN for a general N, which no System has
    """Search for a Lax pair, round it to exact expressions and prove its verdict.

    system      a System, a file, a name in the catalogue, or equations. A Hamiltonian with sums
                over N particles gets L and M as formulas in the indices
    ansatz      what the pair may hold; by default the file's [ansatz], or one that is derived
                from the equations and widened step by step. `size` and `degree` narrow it
    parameters  values for the system's constants
    seed        the same seed gives the same pair on any number of workers
    time_limit  in seconds; then, or at Ctrl-C, the best pair so far comes back
    starts      stop after about this many random starts
    pairs       go on until this many inequivalent genuine pairs are found
    jobs        local workers, all cores by default; or `scheduler`, a dask address or client
    backend     "numba", "generated" or "torch"; a `device` alone picks torch
    checkpoint  a file from which the same call resumes

    Without an ansatz or `starts`, it stops as soon as a quick test proves it not integrable.
    """
    deadline, engine = Deadline(time_limit), Engine.checked(backend, device)
    seed, pairs = as_count(seed, "the seed", 0), as_count(pairs, "the number of pairs", 1)
    most = math.inf if starts is None else as_count(starts, "the number of starts", 1)
    if has_sums(system):
        statement = in_time(deadline, partial(read_particles, system, parameters))
        if statement.count is None:
            if (ansatz, size, degree, pairs) != (None, None, None, 1):
                raise InputError("an ansatz, a size, a degree or more pairs need a value for N.")
            return discover_for_every_n(statement, time_limit=time_limit)
        system = in_time(deadline, partial(statement.particles.system, statement.count))
        parameters = None
    read = partial(system_and_ansatz, system, ansatz, parameters, size=size, degree=degree)
    system, ansatz = in_time(deadline, read)
    if system.site:
        own: dict[str, object] = {
            "pairs": pairs > 1,
            "scheduler": scheduler,
            "backend": backend,
            "device": device,
        }
        plain = Ansatz(size=ansatz.size, degree=ansatz.degree, basis=ansatz.basis)
        own["ansatz beyond a size, a degree and a basis"] = ansatz != plain
        refuse_options("discover", own | {"checkpoint": checkpoint})
        bar = Progress("Searching", time_limit, progress)
        on_lattice = partial(LatticeSearch, system, ansatz.size, ansatz.degree, seed, ansatz.basis)
        return discover_on_lattice(in_time(deadline, on_lattice), deadline, bar, most)
    search = in_time(deadline, partial(PairSearch, system, ansatz, engine, seed, pairs))
    saved = None
    if checkpoint is not None:
        identity = {
            "system": system_to_dict(replace(system, name="")),
            "ansatz": ansatz.describe(system),
        }
        saved = Checkpoint(
            checkpoint,
            "discover",
            identity | {"seed": seed, "backend": engine.backend, "pairs": pairs},
        )
    with (
        deadline,
        Workers(jobs, scheduler, deadline) as workers,
        Progress("Searching", time_limit, progress) as bar,
        watched(deadline, meters=False),
    ):
        quick = None
        if starts is None and ansatz == Ansatz():
            # Most textbook pairs come sooner than the tests would end, so a short search is first.
            if saved is None:
                search.run(workers, bar, effort=tuning.FIRST_LOOK_EFFORT)
            is_late = deadline.expired and not search.schedule.turns_taken
            if not (search.proved.genuine or deadline.interrupted or is_late):
                quick = Obstructions.of(system, quick=True)
        if quick and quick.proved:
            return _result(system, ansatz, search, seed, deadline).ruled_out(quick)
        is_over = deadline.expired and search.schedule.turns_taken
        is_open = not is_over and ansatz == Ansatz(size=ansatz.size)
        extended = with_potentials(system) if is_open else None
        if extended is not None:
            search.run(workers, bar, saved, starts=most, effort=tuning.POTENTIAL_EFFORTS[0])
        is_stuck = not (search.proved.genuine or deadline.expired) and search.schedule.starts < most
        if extended is not None and is_stuck:
            wider = PairSearch(extended, ansatz, engine, seed, pairs)
            wider.run(workers, bar, starts=most, effort=tuning.POTENTIAL_EFFORTS[1])
            if wider.proved.genuine:
                result = _result(extended, ansatz, wider, seed, deadline)
                return replace(result, note=_about_potentials(system, extended))
        if not is_over:
            search.run(workers, bar, saved, starts=most)
    with watched(deadline, meters=False, grace=LONG_GRACE_SECONDS):
        search.finish(deadline)
    result = _result(system, ansatz, search, seed, deadline)
    if deadline.is_out_of_memory:
        return replace(result, advice="It stopped at the memory limit. Try a smaller ansatz.")
    return result


def _about_potentials(system: System, extended: System) -> str:
    names = ", ".join(map(str, extended.variables[len(system.variables) :]))
    return (
        f"The equations are conservation laws, so the search introduced their potentials: {names}. "
        "The pair and its verdict are for the system with these, which is shown above. Each "
        "solution of the given equations is part of one of its solutions."
    )


def system_and_ansatz(
    source: Any,
    ansatz: Ansatz | None,
    parameters: Mapping[Any, Any] | None = None,
    **narrower: int | None,
) -> tuple[System, Ansatz]:
    """The system, and a resolved ansatz: the one given, else the file's, else the empty one."""
    if is_file(source):
        file = read_file(source)
        system = with_values(file.system, parameters)
        if ansatz is None and "ansatz" in file.tables:
            with located(f"{file.source}: [ansatz]"):
                ansatz = Ansatz.from_table(file.tables["ansatz"], system)
    else:
        system = with_values(as_system(source), parameters)
    if not isinstance(ansatz, Ansatz | None):
        raise InputError(f"expected an Ansatz, but found {quoted(ansatz)}. Write Ansatz(L, M).")
    changes: dict[str, Any] = {name: value for name, value in narrower.items() if value is not None}
    return system, replace(ansatz or Ansatz(), **changes).resolved(system)


def _result(
    system: System, ansatz: Ansatz, search: PairSearch, seed: int, deadline: Deadline
) -> Discovery:
    proved, tried = search.proved, _tried(search.schedule, ansatz)
    found = proved.genuine[: search.pairs] or proved.partial
    others = tuple(LaxResult(system, other.pair, other.labelled) for other in found[1:])
    ansaetze = "1 ansatz" if len(tried) == 1 else f"{len(tried)} ansätze"
    effort = f"{search.schedule.starts:,} starts on {ansaetze}"
    ending = "was interrupted after" if deadline.interrupted else "made"
    if found:
        pair, proof = found[0].pair, found[0].labelled
    elif not search.schedule.starts:
        cause, advice = search.schedule.why_idle(deadline.expired or deadline.interrupted)
        proof = Proof("none", f"The search could not start: {cause} This proves nothing.")
        seconds = search.stopwatch.seconds
        return Discovery(system, None, proof, (), (), seconds, seed, advice, deadline.interrupted)
    else:
        pair, proof = (
            None,
            Proof(
                "none",
                f"The search {ending} {effort} and found nothing better than fakes. This proves "
                "nothing: the system may have a pair that is larger, or holds other functions.",
            ),
        )
    advice = ""
    if len(proved.genuine) < search.pairs:
        advice = _advice(system, search, tried, f"The search {ending} {effort}." if found else "")
    elif found[0].is_hollow:
        advice = (
            "This pair carries an integral along in its entries. It proves as much as any other, "
            "but explains less; a longer search at one size may find a more natural one."
        )
    seconds = search.stopwatch.seconds
    return Discovery(
        system, pair, proof, others, tried, seconds, seed, advice, deadline.interrupted
    )


def _tried(schedule: Schedule, ansatz: Ansatz) -> tuple[Tried, ...]:
    groups: dict[tuple[Level, int], list[Choice]] = defaultdict(list)
    for choice in schedule.choices:
        if choice.starts:
            groups[choice.level, choice.size].append(choice)
    rows = []
    for (level, size), choices in groups.items():
        basis = str(level)
        if ansatz.first is not None or ansatz.basis:
            basis = "as given, a wider partner" if level.wide else "as given"
        closest = min((c.closest for c in choices if c.closest), default=None)
        counts = sum(c.starts for c in choices), sum(c.flat for c in choices)
        rows.append(Tried(basis, size, max(c.unknowns for c in choices), *counts, closest))
    return tuple(rows)


def _advice(system: System, search: PairSearch, tried: tuple[Tried, ...], opening: str) -> str:
    proved, sentences = search.proved, [opening]
    if proved.genuine:
        sentences.append(f"It found {len(proved.genuine)} of the {search.pairs} pairs asked for.")
    near = [row for row in tried if row.closest]
    if near and not proved.genuine:
        best = min(near, key=lambda row: row.closest or 0)
        sentences.append(
            f"The nearest miss had a relative residual of {best.closest:.1e}, "
            f"at size {best.size} with {best.basis}."
        )
    if search.schedule.has_skipped:
        sentences.append("Some wider ansätze were past the size limit, and were left out.")
    if proved.fakes:
        sentences.append(f"Flat pairs proved to be fakes: {proved.fakes}.")
    if proved.unrounded:
        sentences.append(
            f"Numerical pairs that could not be made exact: {proved.unrounded}. "
            "Another seed may help."
        )
    steps = ["a longer time limit", "one size at a time"] * search.schedule.is_open
    steps += ["an ansatz with the functions that you expect"]
    steps += [
        "'scan', for special values of the free symbols"
        if system.symbols
        else "'scan' with some coefficients left free"
    ]
    steps += [
        "'integrals', for conservation laws"
        if system.kind.extended
        else "'chaos', for the other side of the question"
    ]
    sentences.append(f"Next, try {'; '.join(steps)}.")
    return " ".join(filter(None, sentences))
