"""Turning a perturbation on step by step, to see whether a learned pair can follow it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

from symlax.ansatz import Ansatz
from symlax.dynamics.inputs import as_values
from symlax.errors import InputError
from symlax.language.limits import require_at_most
from symlax.reading.values import as_count, as_positive, name_of
from symlax.results.ramp import Curve, Ramp
from symlax.runner import Deadline, Progress
from symlax.runner.watch import watched
from symlax.sampling import Loss, Training
from symlax.systems import System
from symlax.systems.display import Reading
from symlax.workflows.discover import system_and_ansatz
from symlax.workflows.fit_pair import new_learner, with_numbers
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.time_limit import in_time

if TYPE_CHECKING:
    from symlax.sampling.learner import Learner

MAX_CURVES = 200


@keeps_inputs
def ramp(
    systems: Any,
    ansatz: Ansatz | None = None,
    *,
    parameter: Any,
    values: Any,
    increment: float = 0.05,
    every: int = 100,
    size: int | None = None,
    degree: int | None = None,
    first: Any = None,
    second: Any = None,
    samples: Any = None,
    loss: Loss | None = None,
    start: Any = None,
    parameters: Mapping[Any, Any] | None = None,
    time_limit: float | None = None,
    progress: bool = True,
    **training: Any,
) -> Ramp:
    """Train while a `parameter` grows from 0 by `increment`, `every` so many steps.

    There is one curve for each of its final `values` and each system. `systems` is one system, or
    a mapping from names to systems. New points are drawn at each increase, and `restarts` is the
    number of runs behind a median. The other keywords are those of `fit_pair`.
    """
    options, finals = Training.of(training), list(dict.fromkeys(as_values(values, "values")))
    increment, every = as_positive(increment, "the increment"), as_count(every, "every")
    if (needed := every * math.ceil(max(map(abs, finals)) / increment - 1e-9)) >= options.steps:
        raise InputError(
            f"The ramp needs {needed:,} steps to reach {max(finals, key=abs):g}, and there are "
            f"{options.steps:,}. Give more steps, or a steeper ramp."
        )
    deadline = Deadline(time_limit)
    settings: dict[str, tuple[System, Ansatz]] = {}
    for name, source in systems.items() if isinstance(systems, Mapping) else [("", systems)]:
        read = partial(system_and_ansatz, source, ansatz, size=size, degree=degree)
        system, own = in_time(deadline, read)
        constants = [symbol.name for symbol in (*system.symbols, *system.parameters)]
        parameter = name_of(parameter, constants, "constant")
        settings[str(name) or system.name or "loss"] = (
            with_numbers(system, parameters, parameter),
            own,
        )
    count = len(settings) * len(finals)
    require_at_most(count, MAX_CURVES, "the number of curves")
    curves = []
    with (
        deadline,
        Progress("Ramping", count * options.steps, progress) as bar,
        watched(deadline, meters=False),
    ):
        for final, (name, (system, own)) in product(finals, settings.items()):
            learner = new_learner(system, own, (first, second, None), samples, loss, start, options)
            learner.descent.run(_ramped(learner, final, increment, every, options.steps), bar)
            if deadline.expired:
                break
            curves.append(Curve(name, final, learner.descent.history))
    reading = Reading.of(system) if len(settings) == 1 else None
    return Ramp(str(parameter), tuple(curves), deadline.interrupted, reading)


def _ramped(
    learner: Learner, final: float, increment: float, every: int, steps: int
) -> Callable[[int], Any]:
    [symbol] = learner.system.symbols
    last = math.ceil(abs(final) / increment - 1e-9)

    def loss_at(step: int) -> Any:
        stage, offset = divmod(step, every)
        if not offset and stage < last:
            learner.sample({symbol: math.copysign(stage * increment, final)}, every)
        elif not offset and stage == last:
            learner.sample({symbol: final}, steps - step)
        return learner.loss_at(step)

    return loss_at
