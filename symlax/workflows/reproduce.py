"""The experiments of Krippendorf, Lüst and Syvaeri, "Integrability ex machina"."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Any

from symlax.errors import InputError, LimitError
from symlax.language.messages import quoted, suggestion
from symlax.results.lax import LaxResult
from symlax.results.reproduction import Reproduction, Trial
from symlax.runner import Deadline
from symlax.sampling.experiments import PAIRS, RAMPS, SETTINGS
from symlax.systems import System
from symlax.workflows.discover import discover
from symlax.workflows.fit_pair import fit_pair, with_numbers
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.ramp import ramp


@keeps_inputs
def reproduce(
    experiments: str | Iterable[str] = (),
    *,
    setting: str = "quick",
    seed: int = 0,
    device: str = "cpu",
    time_limit: float | None = None,
    progress: bool = True,
) -> Reproduction:
    """Run the paper's experiments by its method, and `discover` on the same systems.

    experiments  oscillator, kdv, kdv-off-diagonal, heisenberg, sine-gordon, chiral,
                 oscillator-ramp, heisenberg-ramp and plain-oscillator-ramp; all by default
    setting      "quick" shows that it runs; "full" is the paper's; "reduced" is the paper's for
                 the pairs, with smaller ramps
    """
    known = [*PAIRS, *RAMPS]
    names = [experiments] if isinstance(experiments, str) else list(experiments) or known
    for word, choices in [(setting, list(SETTINGS)), *((name, known) for name in names)]:
        if word not in choices:
            hint = suggestion(str(word), choices) or f" Choose from {', '.join(choices)}."
            raise InputError(f"There is no {quoted(word)}.{hint}")
    trials, shared = {}, {"seed": seed, "device": device, "progress": progress}
    with Deadline(time_limit) as deadline:
        for name in names:
            try:
                trial = _trial(name, setting, shared)
            except LimitError:
                if not deadline.expired:
                    raise
            if deadline.expired:
                break
            trials[name] = trial
    return Reproduction(setting, trials, deadline.interrupted)


def _trial(name: str, setting: str, shared: dict[str, Any]) -> Trial:
    title, claim, source, own = (PAIRS | RAMPS)[name]()
    chosen = SETTINGS[setting]
    keywords = own | (chosen.pairs if name in PAIRS else chosen.ramps) | shared
    effort = f"{keywords['restarts']} runs of {keywords['steps']:,} steps"
    began = time.process_time()
    result = fit_pair(source, **keywords) if name in PAIRS else ramp(source, **keywords)
    seconds, systems = time.process_time() - began, [source]
    if name in RAMPS:
        widths = keywords["second"].widths
        effort += f", batch {keywords['batch']:,}, a {len(widths)}×{widths[0]} network"
        systems = [with_numbers(own, {"eps": keywords["values"][-1]}) for own in source.values()]
    searches = (_search(system, shared["seed"], chosen.search_seconds) for system in systems)
    return Trial(title, claim, effort, result, seconds, tuple(searches))


def _search(system: System, seed: int, limit: float) -> tuple[LaxResult, float]:
    began = time.process_time()
    found = discover(system, seed=seed, time_limit=limit, jobs=1, progress=False)
    return LaxResult(system, found.pair, found.proof), time.process_time() - began
