"""Telling whether two pairs are the same up to a gauge and a change of λ."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from symlax.errors import InputError
from symlax.pairs.equivalence import COMPARED, Comparison
from symlax.reading import with_values
from symlax.results.compare import CompareResult
from symlax.systems import Pair, System
from symlax.workflows.given import read_given
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.time_limit import obeys_time_limit, stopper, was_cut_short, while_time_lasts


@keeps_inputs
@obeys_time_limit
def compare(
    first: Any,
    second: Any,
    *,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = None,
) -> CompareResult:
    """Look for a gauge and a change of λ that carry the first pair to the second.

    Each is a file or a result, for the same system; the second may also be just its two matrices.
    The outcome is `equivalent` or `special case` with the map, `different` with invariants that
    differ, or `undecided`.
    """
    ours = read_given(first, (), {})
    with ours.located():
        system, pair = ours.moving_system, ours.pair
        system.kind.require("A comparison of pairs", *COMPARED)
    if isinstance(second, Pair | list | tuple):
        theirs = read_given(system, (second,) if isinstance(second, Pair) else tuple(second), {})
    else:
        theirs = read_given(second, (), {})
    with theirs.located():
        other = _in_names_of(system, theirs.system, theirs.pair)
    symbols = [s for s in theirs.system.symbols if s not in system.declared]
    system = with_values(
        replace(system, symbols=(*system.symbols, *symbols)), parameters, has_pair=True
    )
    with while_time_lasts():
        result = CompareResult.of(system, pair, other)
        if result.g is not None or not was_cut_short():
            return result
    return CompareResult(system, pair, other, Comparison("undecided", f"{stopper()} came first."))


def _in_names_of(system: System, source: System, pair: Pair) -> Pair:
    """Variables that have other names are matched in their order."""
    if system.kind != source.kind or len(system.variables) != len(source.variables):
        names = (", ".join(map(str, s.variables)) for s in (source, system))
        raise InputError("its variables ({}) do not match the first pair's ({}).".format(*names))
    swaps = {
        s: value for s, value in source.parameters.items() if system.parameters.get(s) != value
    }
    if set(system.variables) != set(source.variables):
        ours = dict(zip(source.variables, system.variables, strict=True))
        for symbol, jet in source.jets_in(sp.Tuple(pair.first, pair.second)).items():
            swaps[symbol] = jet._replace(variable=ours[jet.variable]).symbol
    curve = tuple(relation.xreplace(swaps) for relation in pair.curve)
    return Pair(pair.first.xreplace(swaps), pair.second.xreplace(swaps), curve)
