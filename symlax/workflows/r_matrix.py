"""The classical r-matrix of a Lax matrix."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symlax.conserved.stopping import TIME_LIMIT
from symlax.errors import InputError
from symlax.proof.maillet import is_light_cone
from symlax.reading import PairParts, field_brackets
from symlax.results.maillet import MailletResult
from symlax.results.r_matrix import RMatrixResult
from symlax.rmatrix.brackets import KEY, bracket_texts, is_ultralocal, stated_brackets
from symlax.rmatrix.find import solve_relation
from symlax.rmatrix.maillet import solve_maillet
from symlax.systems.kinds import FIELDS
from symlax.systems.origin import Bracket
from symlax.workflows.given import Given, read_if_given
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.load import load_source
from symlax.workflows.time_limit import obeys_time_limit


@keeps_inputs
@obeys_time_limit
def r_matrix(
    source: Any,
    *matrices: Any,
    brackets: Any = None,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = TIME_LIMIT,
    **named: Any,
) -> RMatrixResult | MailletResult:
    """An exact r with {L₁, L₂} = [r₁₂, L₁] − [r₂₁, L₂], free of the state where one is.

    `source` is a file whose [pair] holds L or A_x, a result with a pair, or a system; then give
    the matrix after it, or as `L=` or `A_x=`. Fields need `brackets`, such as `["{q, r} = -I"]`
    or `{(q, r): -I}`, and get the r of {A₁, A₂} = [r₁₂, A₁ + A₂] δ(x − y).

    Brackets may hold δ′, and need not be given for fields that were stated by a Lagrangian, a
    metric, an algebra or a Hamiltonian. The result then has Maillet's r and s, and any `twist`.
    """
    source = load_source(source)
    if isinstance(source, RMatrixResult | MailletResult) and not (matrices or named):
        source = _as_given(source)
    given = read_if_given(source, matrices, named).with_values(parameters)
    lax, _, curve = given.parts
    with given.located():
        if lax is None:
            name = given.system.pair_names[0]
            raise InputError(f"an r-matrix needs {name}. 'symlax discover' looks for a pair.")
        brackets = given.tables.get(KEY) if brackets is None else brackets
        system = given.system
        if system.kind is FIELDS and (brackets is not None or system.origin):
            stated = None if brackets is None else stated_brackets(system, brackets)
            has_energy = system.origin is not None and system.origin.hamiltonian is not None
            if system.origin and stated == system.origin.brackets:
                stated = None
            if stated is None or has_energy or not is_ultralocal(system, lax, stated):
                return _maillet(given, stated, time_limit)
            brackets = field_brackets.bracket_texts(stated, system)
        return RMatrixResult(*solve_relation(system, lax, curve, brackets, time_limit))


def _maillet(
    given: Given, brackets: tuple[Bracket, ...] | None, time_limit: float | None
) -> MailletResult:
    system, matrices = given.moving_system, [given.first]
    if is_light_cone(system, brackets):
        if given.parts.second is None:
            names = " and ".join(system.pair_names)
            raise InputError(f"in light-cone coordinates, an r-matrix needs both {names}.")
        matrices.append(given.parts.second)
    stated = system, tuple(matrices), given.parts.curve, brackets
    return MailletResult(*stated, *solve_maillet(*stated, time_limit))


def _as_given(result: RMatrixResult | MailletResult) -> Given:
    """The matrices and the brackets that an earlier result was found for."""
    system = result.system
    if isinstance(result, RMatrixResult):
        own = bracket_texts(result.local) if system.kind.extended else None
        return Given(system, PairParts(result.lax, None, result.curve), tables={KEY: own})
    first, second, *_ = *result.matrices, None
    texts = result.brackets and field_brackets.bracket_texts(result.brackets, system)
    return Given(system, PairParts(first, second, result.curve), tables={KEY: texts})
