"""A pair at work: its invariants in numbers, along an orbit or on a periodic solution."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from symlax.dynamics import inputs
from symlax.dynamics.ensemble import draw
from symlax.dynamics.solutions import Solution
from symlax.dynamics.spectral import NumericMatrix, holds_lam
from symlax.dynamics.transport import monodromy_matrices
from symlax.errors import InputError, LimitError
from symlax.proof.work import look_at_the_clock
from symlax.reading import PairParts
from symlax.reading.values import as_complex, as_positive, named
from symlax.results.spectrum import Monodromy, Spectrum
from symlax.systems import Pair, System
from symlax.systems.display import Reading
from symlax.systems.kinds import FIELDS, MECHANICS
from symlax.workflows.chaos import orbit
from symlax.workflows.given import read_if_given
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.time_limit import obeys_time_limit, stopper, while_time_lasts

# Unlikely to be a pole or a branch point of a tidy pair.
_USUAL_LAM = 0.7
_POINTS = 500
_MOST_MATRICES = 100_000
_TIMES_AT_ONCE = 16
_SOLVED = 1e-6


@keeps_inputs
@obeys_time_limit
def spectrum(
    source: Any,
    initial: Any = None,
    *,
    lam: Any = _USUAL_LAM,
    time: Any = 20.0,
    energy: Any = None,
    tolerance: float = 1e-12,
    parameters: Mapping[Any, Any] | None = None,
    seed: int = 0,
    time_limit: float | None = None,
) -> Spectrum:
    """L and its eigenvalues along one orbit, at one or more values of λ.

    `source` is a result that holds a pair, or a file with one; for a bare system, `discover` looks
    for one. The orbit starts at `initial`, or at random on `energy`, or else near the origin.
    """
    system, pair = _with_pair(source, "spectrum")
    constants, lams = _constants(system, parameters), _lams(pair, lam, _POINTS)
    if initial is None and energy is None and system.form == "hamiltonian":
        initial = _near_origin(system, constants, seed)
    followed = orbit(
        system,
        initial,
        time=time,
        interval=as_positive(time, "the time") / _POINTS,
        energy=energy,
        tolerance=tolerance,
        parameters=parameters,
        seed=seed,
    )
    look_at_the_clock()
    if len(followed.paths) != 1:
        raise InputError(f"Give one orbit, not {len(followed.paths)}.")
    [run], [path] = followed.runs, followed.paths
    if len(path) < 2:
        raise InputError(f"The orbit is {run.status[0]} from the start. Give another.")
    constants |= {sp.Symbol(name): value for name, value in run.parameters.items()}
    matrix, states = NumericMatrix(system, pair, constants), path[:, 1:].T
    jets = [states[system.variables.index(symbol)] for symbol in matrix.jets]
    matrices = np.array([matrix(value, jets, (len(path),)) for value in lams or [0]])
    start = ", ".join(f"{v} = {x:.4g}" for v, x in zip(system.variables, path[0, 1:], strict=True))
    note = f"The orbit starts at {start}."
    if run.energy_errors is not None:
        note += f" Its energy drifted by {run.energy_errors[0]:.1e}."
    if not run.counted:
        note += f" It is flagged as {run.status[0]}."
    return Spectrum(system.name, lams, path[:, 0], matrices, note, Reading.of(system))


@keeps_inputs
@obeys_time_limit
def monodromy(
    source: Any,
    solution: Mapping[Any, Any],
    period: Any,
    *,
    lam: Any = _USUAL_LAM,
    times: Any = "0:1:21",
    tolerance: float = 1e-10,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = None,
) -> Monodromy:
    """T(λ, t) = P exp ∫ A_x dx from x = 0 to `period`, and its trace, on a periodic solution.

    `source` is as in `spectrum`. `solution` gives each field as a formula in x and t, or as samples
    with a row for each of `times`. A formula is checked against the equations. At `time_limit`,
    it has the values of λ that were finished.
    """
    system, pair = _with_pair(source, "monodromy")
    if not isinstance(solution, Mapping):
        raise InputError('Give the solution by field, as in {"u": "2*sech(x - 4*t)**2"}.')
    period, tolerance = as_positive(period, "the period"), inputs.as_tolerance(tolerance)
    times = np.array(inputs.as_values(times, "times"))
    constants, lams = _constants(system, parameters), _lams(pair, lam, len(times))
    matrix, fields = (
        NumericMatrix(system, pair, constants),
        Solution(system, solution, constants, period, times),
    )

    def connection(value: complex, rows: slice, cells: int) -> np.ndarray:
        jets = [fields.values(symbol, cells, rows) for symbol in matrix.jets]
        return matrix(value, jets, (len(times[rows]), cells + 1))

    groups = [slice(i, i + _TIMES_AT_ONCE) for i in range(0, len(times), _TIMES_AT_ONCE)]
    matrices: list[np.ndarray] = []
    with while_time_lasts():
        for value in lams or [0]:
            look_at_the_clock()
            parts = (partial(connection, value, rows) for rows in groups)
            matrices.append(np.vstack([monodromy_matrices(p, period, tolerance) for p in parts]))
    if not matrices:
        look_at_the_clock()
    coarse = connection((lams or [0])[0], slice(None), 32)
    gap = np.abs(coarse[:, -1] - coarse[:, 0]).max() / np.abs(coarse).max(initial=1e-300)
    if fields.is_sampled:
        note = "Samples are not checked against the equations."
    elif (residual := fields.residual()) <= _SOLVED:
        note = f"The solution meets the equations to {residual:.0e}."
    else:
        note = f"This is not a solution: it misses the equations by {residual:.1e} of their terms."
    if gap > _SOLVED:
        note += f" A_x is not periodic: its two ends differ by {gap:.1e} of its size."
    if len(matrices) < len(lams):
        note += f" {stopper()} came after {len(matrices):,} of the {len(lams):,} values of λ."
        lams = lams[: len(matrices)]
    return Monodromy(system.name, lams, times, np.array(matrices), note, Reading.of(system))


def _with_pair(source: Any, verb: str) -> tuple[System, Pair]:
    given = read_if_given(source, (), {})
    with given.located():
        system, pair = given.moving_system, None if given.parts == PairParts() else given.pair
    system.kind.require(f"'{verb}'", MECHANICS, FIELDS)
    if verb != (fitting := system.kind.pick(mechanics="spectrum", fields="monodromy")):
        raise InputError(f"This is {system.kind.noun}: use '{fitting}'.")
    if pair is None:
        from symlax.workflows.discover import discover

        found = discover(system)
        look_at_the_clock()
        if found.pair is None:
            raise InputError("The system comes with no pair, and 'discover' found none.")
        system, pair = found.system, found.pair
    return system, pair


def _constants(system: System, parameters: Mapping[Any, Any] | None) -> dict[sp.Symbol, complex]:
    """Only the free symbols can be set: a pair need not hold at other values of the rest."""
    known = {symbol.name: symbol for symbol in system.symbols}
    values = {symbol: complex(value) for symbol, value in system.parameters.items()}
    for name, value in named(parameters, known, "free symbol").items():
        values[known[name]] = as_complex(value, name)
    if missing := [name for name, symbol in known.items() if symbol not in values]:
        raise InputError(f"'{missing[0]}' has no value. Give it one with --set {missing[0]}=1.")
    return values


def _lams(pair: Pair, given: Any, times: int) -> tuple[complex, ...]:
    lams = tuple(inputs.as_values(given, "lam", as_complex))
    if len(lams) * times > _MOST_MATRICES:
        raise LimitError(f"The values of λ times those of t may number {_MOST_MATRICES:,} at most.")
    return lams if holds_lam(pair) else ()


def _near_origin(system: System, constants: Mapping[sp.Symbol, complex], seed: int) -> np.ndarray:
    flow = inputs.as_flow(system).at({s.name: value.real for s, value in constants.items()})
    starts = draw(flow, None, 1, seed).starts.T
    return starts if flow.constraint_count else starts / 3
