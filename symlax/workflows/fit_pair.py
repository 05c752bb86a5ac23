"""Learning a pair from samples, then rounding and proving it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symlax.algebra import UnsupportedError
from symlax.ansatz import Ansatz
from symlax.errors import InputError, LimitError
from symlax.language.messages import located, quoted
from symlax.proof import prove
from symlax.reading.values import as_number, as_positive, with_values
from symlax.results.fit import Fit
from symlax.results.lax import LaxResult
from symlax.runner import Deadline, Progress, import_extra
from symlax.runner.watch import watched
from symlax.sampling import Loss, Network, Samples, Training
from symlax.systems import FIELDS, MECHANICS, Pair, System
from symlax.workflows.discover import system_and_ansatz
from symlax.workflows.given import read_given
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.time_limit import in_time

if TYPE_CHECKING:
    from symlax.sampling.learned import LearnedMatrix
    from symlax.sampling.learner import Learner
    from symlax.sampling.matrices import TrainedMatrix

_R_SHARE = 0.3  # of the time limit, for r after the pair
_MOST_ROUNDED = 20
_ROUNDING_SECONDS = 10
_LAST_SECONDS = 0.8  # past the time limit, to round what was learned


@keeps_inputs
def fit_pair(
    system: Any,
    ansatz: Ansatz | None = None,
    *,
    size: int | None = None,
    degree: int | None = None,
    first: Any = None,
    second: Any = None,
    r: Any = None,
    r_together: bool = False,
    samples: Any = None,
    loss: Loss | None = None,
    start: Any = None,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = None,
    progress: bool = True,
    **training: Any,
) -> Fit:
    """Learn a Lax pair from samples with Adam, and prove the exact pair next to it if there is one.

    system, ansatz  as for `discover`, but an unknown may also stand inside a function
    first, second   a `Network` or a torch module in place of L or A_x, and of M or A_t
    r               also learn the r-matrix, from a list of basis functions or as a network: after
                    the pair, or `r_together` with it
    samples         a `Samples`, or just its table
    start           a pair to begin from, as two matrices or a result; what is learned adds to it
    parameters      values for the system's constants
    time_limit      in seconds; then, or at Ctrl-C, the pair so far comes back
    training        the fields of `Training`: steps, batch, restarts, rate, device, seed and more
    """
    options, follows = Training.of(training), r is not None and not r_together
    seconds = math.inf if time_limit is None else as_positive(time_limit, "The time limit")
    for_r = _R_SHARE * seconds if follows and time_limit else 0
    import_extra("torch", "Learning a pair from samples")
    deadline, for_pair = Deadline(seconds + _LAST_SECONDS), Deadline(seconds - for_r)
    for_rounding = Deadline(seconds - for_r + _LAST_SECONDS)

    def prepared() -> tuple[Learner, Ansatz]:
        stated, own = system_and_ansatz(system, ansatz, size=size, degree=degree)
        stated, networks = with_numbers(stated, parameters), (first, second, r)
        learner = new_learner(stated, own, networks, samples, loss, start, options, r_together)
        learner.sample({}, options.steps)
        return learner, own

    for_setting_up = Deadline(max(seconds, _LAST_SECONDS))
    learner, resolved = in_time(for_setting_up, prepared)
    if for_setting_up.interrupted:
        raise KeyboardInterrupt
    proved: list[LaxResult | None] = [None] * options.restarts
    r_descent, total = None, options.steps + options.r_steps * follows
    with deadline, Progress("Learning", total, progress) as bar:
        with for_pair:
            learner.descent.run(learner.loss_at, bar)
        bar.update(status="rounding")
        with for_rounding, watched(for_rounding, meters=False):
            _prove_restarts(learner, resolved, proved)
        fit = _scored(learner, proved)
        if follows and fit.outcomes[fit.best] != "diverged" and not deadline.expired:
            r_descent = learner.r_descent()
            with Deadline(for_r or None):
                r_descent.run(learner.r_loss_for(fit.best), bar)
    r_history = r_descent.history if r_descent else None
    fit = replace(_scored(learner, proved), r_history=r_history, interrupted=deadline.interrupted)
    best = fit.best
    if fit.outcomes[best] == "diverged":
        return fit
    if learner.r and (r_together or (r_history and not r_history.stopped[0])):
        learned = _finished(learner, learner.r, best if r_together else 0)
        fit = replace(fit, r=learned, r_residual=learner.r_residual(best))
    lax, partner = (_finished(learner, matrix, best) for matrix in (learner.first, learner.second))
    return replace(fit, first=lax, second=partner)


def with_numbers(system: System, values: Mapping[Any, Any] | None, free: str = "") -> System:
    """Every constant gets a real value, but for the one that is to stay `free`."""
    system.kind.require("Learning a pair from samples", MECHANICS, FIELDS)
    before, system = system.parameters, with_values(system, values)
    for symbol, value in system.parameters.items() - before.items():
        as_number(value, symbol.name)
    symbols = tuple(s for s in (*system.symbols, *system.parameters) if s.name == free)
    if lacking := [s.name for s in system.symbols if s not in symbols]:
        raise InputError(
            f"Samples need numbers: give {', '.join(lacking)} a value, as in "
            f"parameters={{{lacking[0]!r}: 1}} or --set {lacking[0]}=1."
        )
    kept = {symbol: value for symbol, value in system.parameters.items() if symbol not in symbols}
    return replace(system, symbols=symbols, parameters=kept)


def new_learner(
    system: System,
    ansatz: Ansatz,
    networks: tuple[Any, Any, Any],
    samples: Any,
    loss: Loss | None,
    start: Any,
    training: Training,
    r_together: bool = False,
) -> Learner:
    """`networks` are what the user gave for the first matrix, the second and r."""
    import_extra("torch", "Learning a pair from samples")
    from symlax.sampling.learner import Learner
    from symlax.sampling.shapes import Shapes

    if not isinstance(loss, Loss | None):
        raise InputError(f"expected a Loss, but found {quoted(loss)}.")
    if not isinstance(samples, Samples):
        samples = Samples(table=samples)
    *given, r = networks
    if r_together and r is None:
        raise InputError("r_together needs r: basis functions or a network.")
    maker = Shapes(system, ansatz, list(map(_as_network, given)), _start(system, start))
    shapes = [maker.shape(0), maker.shape(1)]
    if r is not None:
        shapes.append(maker.r(r if isinstance(r, list | tuple) else _as_network(r)))
    return Learner(
        system,
        shapes,
        samples,
        loss or Loss(),
        training,
        has_start=start is not None,
        r_together=r_together,
    )


def _as_network(given: Any) -> Any:
    if isinstance(given, Network | None):
        module = given and given.module
    else:
        module, given = given, Network(module=given)
    if module is not None and not isinstance(module, import_extra("torch", "A module").nn.Module):
        raise InputError(f"expected a Network or a torch module, but found {quoted(module)}.")
    if module is not None and any(hasattr(layer, "running_mean") for layer in module.modules()):
        raise InputError(
            "A matrix must be a function of one state, and a layer such as BatchNorm mixes the "
            "samples of a batch. Use LayerNorm in its place."
        )
    return given


def _finished(learner: Learner, matrix: TrainedMatrix, restart: int) -> LearnedMatrix:
    """As any training does, this leaves the weights in the user's own module."""
    network = matrix.shape.network
    if network and matrix.network and network.module is not None:
        network.module.load_state_dict(matrix.network.weights(restart))
    return learner.learned(matrix, restart)


def _start(system: System, start: Any) -> Pair | None:
    if start is None:
        return None
    with located("the start"):
        is_matrices = isinstance(start, list | tuple)
        given = read_given(system, tuple(start), {}) if is_matrices else read_given(start, (), {})
        pair, own = given.pair, dict(given.system.parameters)
        values = {s: value for s, value in own.items() if s not in system.declared}
        pair = Pair(pair.first.xreplace(values), pair.second.xreplace(values))
        held = sp.Tuple(pair.first, pair.second).free_symbols - set(system.declared)
        if strangers := sorted(s.name for s in held if not system.jet_of(s)):
            raise InputError(f"give {', '.join(strangers)} a value.")
    return pair


def _scored(learner: Learner, proved: list[LaxResult | None]) -> Fit:
    return Fit(learner.system, learner.descent.history, learner.scores(), tuple(proved))


def _prove_restarts(learner: Learner, ansatz: Ansatz, proved: list[LaxResult | None]) -> None:
    """Fills `proved` as it goes, so that Ctrl-C loses nothing."""
    from symlax.rounding.learned import Rounder

    system, fit = learner.system, _scored(learner, proved)
    order = [k for k in np.argsort(fit.scores["loss"]).tolist() if fit.outcomes[k] == "numerical"]
    columns = dict(zip(learner.features.symbols, learner.held_out.T, strict=True))
    rounder, values = Rounder(system, ansatz, columns), learner.first_values()
    for k in order[:_MOST_ROUNDED]:
        if Deadline.has_passed():
            return
        first, second = (learner.learned(matrix, k) for matrix in (learner.first, learner.second))
        formula = rounder.fitted(values[k], first.size) if first.inputs else first
        with Deadline(_ROUNDING_SECONDS), suppress(TimeoutError, UnsupportedError, LimitError):
            for pair in rounder.candidates(formula, second) if formula else ():
                proof = prove(system, pair, checkpoint=_check_time)
                if proof.holds:
                    proved[k] = LaxResult(system, pair, proof)
                    break


def _check_time() -> None:
    if Deadline.has_passed():
        raise TimeoutError
