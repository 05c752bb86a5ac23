"""From a system and a pair to a verdict."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from symlax.algebra import Element, UnsupportedError, entries
from symlax.errors import InputError
from symlax.proof.connection import Connection, failure
from symlax.proof.excluded import excluded_values
from symlax.proof.fields import field_findings
from symlax.proof.formulas import normalised, short_forms, witnesses
from symlax.proof.mechanics import mechanics_findings
from symlax.proof.surface import Surface
from symlax.proof.verdict import Finding, Proof, Witness
from symlax.proof.work import WORK_LIMIT, Meter, OutOfWork
from symlax.systems import limits
from symlax.systems.model import System
from symlax.systems.pair import Pair
from symlax.systems.untangle import untangled


def prove(
    system: System,
    pair: Pair,
    *,
    checkpoint: Callable[[], object] | None = None,
    work_limit: int = WORK_LIMIT,
) -> Proof:
    """The verdict on a pair, in exact arithmetic.

    `checkpoint` is called many times a second, and may raise to stop the proof. Past
    `work_limit` the verdict is the best one proved so far, with `decided` False; that is `none`
    if not even the Lax equation was decided.
    """
    _check_shapes(pair)
    meter, change = Meter(work_limit, checkpoint), untangled(system)
    if change is None:
        return _prove(system, pair, meter)

    def back(value: sp.Basic) -> sp.Basic:
        """Not multiplied out, since that is what made the system's own variables so costly."""
        return value.xreplace({symbol: change.backward(symbol) for symbol in value.free_symbols})

    proof = _prove(change.system, change.forward(pair), meter)
    witness = tuple(Witness(label, back(value)) for label, value in proof.witness)
    if system.is_field and proof.verdict not in ("none", "wrong"):
        note = "Equations are counted in linear combinations that simplify the system."
        proof = replace(proof, reason=f"{proof.reason} {note}")
    return replace(proof, witness=witness, integrals=tuple(map(back, proof.integrals)))


def _prove(system: System, pair: Pair, meter: Meter) -> Proof:
    surface = Surface.of(system, [*pair.first, *pair.second], pair.curve)
    ring = surface.ring
    ring.meter = surface.ambient.meter = meter
    finding = Finding("none", "Whether the pair holds was not decided.", decided=False)
    excluded: list[list[Element]] = []
    short: dict[Element, sp.Expr] = {}
    ran_out = False
    try:
        connection = Connection(surface.ambient, *surface.ambient.connection(pair))
        surface.admit(entries(connection.a_x, connection.a_t))
        if wrong := failure(connection, surface):
            finding = wrong
        else:
            judge = field_findings if system.is_field else mechanics_findings
            for better in judge(connection, surface):
                finding = better
            excluded.extend(excluded_values(connection, surface, finding))
    except OutOfWork:
        ran_out = True
    with suppress(OutOfWork, UnsupportedError):  # the long forms will do
        short = short_forms(ring, pair, finding.integrals)
    meter.lift_limit()  # what is proved is always written out
    if ran_out and not finding.decided:
        finding = replace(finding, reason=f"{finding.reason} The proof reached its work limit.")
    elif ran_out and system.symbols and finding.holds_at:
        note = "The work limit cut short the list of excluded values."
        finding = replace(finding, reason=f"{finding.reason} {note}")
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
    )


def _check_shapes(pair: Pair) -> None:
    first, second = pair.first.shape, pair.second.shape
    if first != second or first[0] != first[1] or not 0 < first[0] <= limits.MATRIX_SIZE:
        raise InputError(
            f"A pair is two square matrices of one size, from 1 to {limits.MATRIX_SIZE}. These are "
            f"{first[0]}×{first[1]} and {second[0]}×{second[1]}."
        )
