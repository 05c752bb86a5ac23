"""From a system and a pair to a verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import sympy as sp

from symlax.algebra import Element, UnsupportedError, entries
from symlax.errors import InputError, LimitError
from symlax.language import limits
from symlax.proof.assumptions import check_brackets, check_form, check_one_component, checked_change
from symlax.proof.cauchy import with_lowest_equations
from symlax.proof.connection import Connection, failure
from symlax.proof.excluded import excluded_values
from symlax.proof.fields import field_findings
from symlax.proof.formulas import normalised, short_forms, witnesses
from symlax.proof.isomonodromy import isomonodromy_findings
from symlax.proof.lattice_surface import LatticeSurface, lattice_failure
from symlax.proof.lattices import lattice_findings
from symlax.proof.mechanics import mechanics_findings
from symlax.proof.surface import Surface
from symlax.proof.traces import TOO_MANY_POLES, is_large, pole_count, proof_by_traces
from symlax.proof.verdict import CUT_SHORT, VERDICTS, Finding, Proof, Witness
from symlax.proof.work import WORK_LIMIT, Meter, OutOfTime, Overdue, Undecided
from symlax.systems.calculus import SystemRing
from symlax.systems.model import System
from symlax.systems.pair import Pair
from symlax.systems.untangle import untangled


def _surface(system: System, functions: list[sp.Expr], curve: Iterable[sp.Expr]) -> Surface:
    return Surface.of(with_lowest_equations(system), functions, curve)


# For each kind of system: where its solutions lie, how a pair fails there, and ever better
# findings on a pair that holds.
JUDGES = {
    "mechanics": (_surface, failure, mechanics_findings),
    "fields": (_surface, failure, field_findings),
    "driven": (_surface, failure, isomonodromy_findings),
    "lattice": (LatticeSurface.of, lattice_failure, lattice_findings),
}


def prove(
    system: System,
    pair: Pair,
    *,
    checkpoint: Callable[[], object] | None = None,
    work_limit: int = WORK_LIMIT,
) -> Proof:
    """The verdict on a pair, in exact arithmetic.

    `checkpoint` is called many times a second, and may raise to stop the proof. Past
    `work_limit` the verdict is the best one proved so far, with `decided` False. A system that is
    not what it claims to be, such as one whose brackets do not give its equations, is refused.
    """
    _check_shapes(pair)
    try:
        return _best_proof(system, pair, checkpoint, work_limit)
    except Overdue:
        reason = f"No verdict was reached. The proof stopped: {OutOfTime()}."
        return Proof("undecided", reason, decided=False)


def _best_proof(
    system: System, pair: Pair, checkpoint: Callable[[], object] | None, work_limit: int
) -> Proof:
    check_form(system)
    by_traces = cache(lambda: proof_by_traces(system, pair, Meter(work_limit, checkpoint)))
    first = by_traces() if is_large(system, pair) else None
    if first and (first.decided or pole_count(system) > TOO_MANY_POLES):
        return first
    proof = _multiplied_out(system, pair, Meter(work_limit, checkpoint))
    other = None if proof.decided else by_traces()
    is_better = other and VERDICTS.index(other.verdict) > VERDICTS.index(proof.verdict)
    return other if other and is_better else proof


def _multiplied_out(system: System, pair: Pair, meter: Meter) -> Proof:
    change = untangled(system)
    if change is None:
        return _prove(system, pair, meter)
    there, back = checked_change(system, change)
    proof = _prove(change.system, Pair(there(pair.first), there(pair.second), pair.curve), meter)
    witness = tuple(Witness(label, back(value)) for label, value in proof.witness)
    if system.kind.extended and proof.verdict not in ("undecided", "wrong"):
        note = "Equations are counted in linear combinations that simplify the system."
        proof = replace(proof, reason=f"{proof.reason} {note}")
    integrals, positive = (tuple(map(back, part)) for part in (proof.integrals, proof.positive))
    return replace(proof, witness=witness, integrals=integrals, positive=positive)


def _prove(system: System, pair: Pair, meter: Meter) -> Proof:
    surface_of, fails, findings = system.kind.pick(**JUDGES)
    surface = surface_of(system, [*pair.first, *pair.second], pair.curve)
    ring = surface.ring
    check_brackets(ring)
    ring.meter = surface.ambient.meter = meter
    finding = Finding("undecided", "Whether the pair holds was not decided.", decided=False)
    excluded: list[list[Element]] = []
    short: dict[Element, sp.Expr] = {}
    holds, stopped = False, ""
    try:
        connection = Connection(surface.ambient, *surface.ambient.connection(pair))
        surface.admit(entries(connection.a_x, connection.a_t))
        if wrong := fails(connection, surface):
            finding = wrong
        else:
            finding.reason = "The pair holds where the constraints, as solved, do."
            check_one_component(ring if ring.system is system else SystemRing(system))
            holds = True
            for better in findings(connection, surface):
                finding = better
            excluded.extend(excluded_values(connection, surface, finding))
    except Undecided as error:
        stopped = str(error)
    except LimitError as error:
        stopped = str(error)[0].lower() + str(error)[1:].rstrip(".")
    with suppress(Undecided, UnsupportedError, LimitError):  # the long forms will do
        short = short_forms(ring, pair, finding.integrals)
    meter.lift_limit()  # what is proved is always written out
    if stopped and not finding.decided:
        finding.reason += f" The proof stopped: {stopped}."
    elif stopped and system.symbols and finding.holds_at:
        finding.reason += f" {CUT_SHORT}: {stopped}."
    groups = [tuple(map(ring.to_sympy, group)) for group in excluded]
    return Proof(
        finding.verdict,
        finding.reason,
        tuple(witnesses(ring, finding)),
        tuple(
            short[f] if f in short else ring.to_sympy(f) for f in map(normalised, finding.integrals)
        ),
        tuple(group[0] for group in groups if not group[1:]),
        finding.decided,
        tuple(group for group in groups if group[1:]),
        tuple(dict.fromkeys(c.lhs for c in [*surface.ambient.conditions, *ring.conditions])),
        holds,
        finding.hollow,
    )


def _check_shapes(pair: Pair) -> None:
    first, second = pair.first.shape, pair.second.shape
    if first != second or first[0] != first[1] or not 0 < first[0] <= limits.MATRIX_SIZE:
        raise InputError(
            f"A pair is two square matrices of one size, from 1 to {limits.MATRIX_SIZE}. These are "
            f"{first[0]}×{first[1]} and {second[0]}×{second[1]}."
        )
