"""Mending a pair that fails, and giving a spectral parameter to one that lacks it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from symlax.pairs.repair import nearest_pair, with_spectral_parameter
from symlax.proof import prove
from symlax.results.repair import RepairResult
from symlax.systems.kinds import FIELDS, MECHANICS
from symlax.workflows.given import read_given
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.time_limit import obeys_time_limit, stopper, was_cut_short, while_time_lasts


@keeps_inputs
@obeys_time_limit
def repair(
    source: Any,
    *matrices: Any,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = None,
    **named: Any,
) -> RepairResult:
    """The nearest exact pair to one in rounded decimals or with misprints, and what changed.

    If that pair, or the given one, holds but is not `genuine`, this also tries to insert a
    spectral parameter. Give a file or a result, or call `repair(system, L, M)`.
    """
    given = read_given(source, matrices, named).with_values(parameters)
    with given.located():
        system, pair = given.moving_system, given.pair
        system.kind.require("Repair", MECHANICS, FIELDS)
        result = RepairResult(system, pair, prove(system, pair), given=pair)
        with while_time_lasts():
            if result.verdict == "wrong":
                best, holds_if = nearest_pair(system, pair)
                if best is not None:
                    result = RepairResult(
                        system, best.pair, best.proof, pair, best.convention, holds_if
                    )
            assert result.pair is not None
            if result.verdict in ("fake", "partial"):
                spectral = with_spectral_parameter(system, result.pair, result.proof)
                if spectral and result.pair == pair:
                    result = replace(result, pair=spectral.pair, proof=spectral.proof)
                result = replace(result, spectral=spectral)
    if was_cut_short() and result.verdict not in ("genuine", "undecided"):
        reason = f"{result.reason} {stopper()} ended the search for a better pair."
        return replace(result, proof=replace(result.proof, reason=reason))
    return result
