"""The experiments of "Integrability ex machina" by its method, beside the default method."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from symlax.errors import InputError
from symlax.printing import Block, Heading, Table
from symlax.results.base import Result
from symlax.results.fit import Fit
from symlax.results.lax import LaxResult, proved_again
from symlax.results.ramp import Ramp
from symlax.results.records import record, written


class Trial(NamedTuple):
    """One experiment. `searches` are those of `discover`, each with its CPU seconds."""

    title: str
    claim: str
    effort: str
    result: Fit | Ramp
    seconds: float
    searches: tuple[tuple[LaxResult, float], ...]

    def row(self) -> list[Any]:
        result = self.result
        if isinstance(result, Fit):
            ours, verdict = f"residual {result.residual:.1g}", result.tally
            ours += "" if result.r_residual is None else f", of r {result.r_residual:.1g}"
        else:
            last = [curve for curve in result.curves if curve.value == result.values[-1]]
            ours, verdict = "loss " + " and ".join(f"{c.final:.1g}" for c in last), "numerical"
        default = "; ".join(f"{found.verdict}, {seconds:.2g} s" for found, seconds in self.searches)
        return [self.title, ours, verdict, f"{self.seconds:.0f} s", default]


@dataclass(frozen=True, repr=False, eq=False)
class Reproduction(Result):
    kind: ClassVar[str] = "reproduction"

    setting: str
    trials: Mapping[str, Trial]
    interrupted: bool = False

    def plot(self, ax: Any = None) -> Any:
        """The paper's Figure 1, with a panel for each ramp."""
        from symlax.plots.losses import ramps

        found = {t.title: t.result for t in self.trials.values() if isinstance(t.result, Ramp)}
        if not found:
            raise InputError("Only the ramps have a figure, and none was run.")
        return ramps(list(found.values()), list(found), ax)

    def blocks(self) -> list[Block]:
        header = ["Experiment", "By its method", "Verdicts", "CPU time", "discover"]
        blocks: list[Block] = [
            Heading(f"The paper's experiments, {self.setting} setting"),
            Table(header, [trial.row() for trial in self.trials.values()]),
            "A verdict is that of the exact family through a restart's numbers, with λ restored.",
        ]
        for trial in self.trials.values():
            blocks.append(f"{trial.title}. The paper: {trial.claim}. Run here: {trial.effort}.")
            if isinstance(trial.result, Ramp):
                blocks.append(trial.result.table())
        return blocks + ["The run was interrupted."] * self.interrupted

    def history_shown(self) -> str:
        return "the titles, the paper's claims, the settings, and all but the verdicts in the table"

    def to_data(self) -> dict[str, Any]:
        trials = {
            name: trial._asdict()
            | {
                "searches": [
                    written(LaxResult.to_data(found), found.system) | {"seconds": seconds}
                    for found, seconds in trial.searches
                ],
            }
            for name, trial in self.trials.items()
        }
        return {"setting": self.setting, "trials": trials, "interrupted": self.interrupted}

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        def trial(own: Mapping[str, Any]) -> Trial:
            kind = Ramp if "curves" in own["result"] else Fit
            searches = ((LaxResult(*proved_again(s)), float(s["seconds"])) for s in own["searches"])
            result = kind.from_data(own["result"], 1)
            return record(Trial, own, result=result, searches=tuple(searches))

        trials = {str(name): trial(own) for name, own in data["trials"].items()}
        return record(cls, data, trials=trials)
