"""A report on a pair, and a proof to take away."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sympy as sp

from symlax.conserved.stopping import TIME_LIMIT
from symlax.errors import InputError
from symlax.results.export import ProofScript, Report
from symlax.results.lax import LaxResult
from symlax.systems import DRIVEN, FIELDS, MECHANICS
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.integrals import integrals
from symlax.workflows.time_limit import obeys_time_limit, was_cut_short, while_time_lasts
from symlax.workflows.verify import verify


@keeps_inputs
@obeys_time_limit
def report(
    source: Any,
    *matrices: Any,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = None,
    **named: Any,
) -> Report:
    """A whole LaTeX document with the system, pair, verdict, witness and integrals.

    The pair is given as for `verify`. `.text` is the document, and `.save("name.tex")` writes it.
    """
    proved = _required(source, *matrices, parameters=parameters, **named)
    # A proof by traces gives its integrals as traces, which are far too long to multiply out.
    is_by_traces = sp.Tuple(*proved.proof.integrals).has(sp.Trace)
    if proved.proof.holds and not (is_by_traces or was_cut_short()):
        with while_time_lasts():
            return Report(proved, integrals(proved, time_limit=time_limit or TIME_LIMIT))
    return Report(proved, None)


@keeps_inputs
@obeys_time_limit
def proof_script(
    source: Any,
    *matrices: Any,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = None,
    **named: Any,
) -> ProofScript:
    """A script that needs only sympy and checks the Lax equation again.

    In mechanics it also checks the integrals, and for a `genuine` pair that they are enough.

    The pair is given as for `verify`. `.text` is the script, and `.save("name.py")` writes it.
    """
    proved = _required(source, *matrices, parameters=parameters, **named)
    proved.system.kind.require("A proof script", MECHANICS, FIELDS, DRIVEN)
    return ProofScript(proved)


def _required(source: Any, *matrices: Any, **named: Any) -> LaxResult:
    proved = verify(source, *matrices, **named)
    if proved.pair is None:
        raise InputError("this result holds no pair.")
    return proved
