"""Running a recipe, with progress, a deadline and a checkpoint."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from symlax.learning.features import Settings
from symlax.learning.network import Network
from symlax.learning.selection import Search, Trial
from symlax.learning.storage import as_text, from_text
from symlax.learning.trajectories import Trajectories
from symlax.learning.windows import Survey, Windows, pointwise
from symlax.runner import Checkpoint, Deadline, Progress

#: Work that turns the search so far into a model may start this long after the time limit.
_GRACE_SECONDS = 0.5


def is_late(deadline: Deadline) -> bool:
    return deadline.expired and (deadline.interrupted or deadline.overrun > _GRACE_SECONDS)


@dataclass
class Training:
    """What a run has reached. It is filled in as the run goes, so that Ctrl-C loses nothing."""

    seed: int
    checkpoint: Checkpoint
    show_progress: bool
    history: list[float] = field(default_factory=list)
    best: Trial | None = None
    is_complete: bool = False
    _finish: Callable[[], list[Network]] = list

    def default(
        self, data: Trajectories, windows: Windows, survey: Survey, members: int, deadline: Deadline
    ) -> None:
        """Choose settings by validation. `history` is the best error after each trial."""
        search = Search(data, windows, survey, self.seed)
        for asked, *reached in self.checkpoint.load() or []:
            search.trials[_settings(asked)] = Trial(_settings(reached[0]), *reached[1:])

        def finish() -> list[Network]:
            late = partial(is_late, deadline)
            numbers = takewhile(lambda member: not (member and late()), range(members))
            networks = [search.network(search.best.settings, i, late) for i in numbers]
            self.is_complete &= not late()
            return networks

        self._finish = finish
        with Progress("Choosing a network", enabled=self.show_progress) as bar:
            for self.best in search.run():
                self.history.append(self.best.error)
                bar.update(status=f"error {self.best.error:.1e}")
                if self.checkpoint.due or deadline.expired:
                    self.checkpoint.save(
                        [[asdict(s), *asdict(t).values()] for s, t in search.trials.items()]
                    )
                if deadline.expired:
                    return
        self.is_complete = True

    def paper(
        self, data: Trajectories, members: int, epochs: int, device: str, deadline: Deadline
    ) -> None:
        """Train by Adam. `history` is the loss after each epoch of each member."""
        from symlax.learning.adam import Adam

        adam = Adam(pointwise(data, np.random.default_rng(self.seed)), self.seed, device)
        if saved := self.checkpoint.load():
            adam.state, self.history = from_text(saved["state"]), saved["history"]
        self._finish = adam.networks

        def save() -> None:
            history = self.history[: adam.epochs_done]
            self.checkpoint.save({"state": as_text(adam.state), "history": history})

        with Progress("Training", members * epochs, self.show_progress) as bar:
            for loss in adam.run(members, epochs, partial(is_late, deadline)):
                self.history.append(loss)
                bar.update(adam.epochs_done, f"loss {loss:.1e}")
                if deadline.expired:
                    break
                if self.checkpoint.due:
                    save()
        save()
        self.is_complete = adam.epochs_done == members * epochs

    def networks(self) -> list[Network]:
        """The members as they stand; none if the run was stopped before its first step."""
        return self._finish() if self.history else []


def _settings(saved: dict[str, Any]) -> Settings:
    for key in ("units", "sharpness", "powers"):
        saved[key] = tuple(saved[key])
    saved["waves"] = tuple(map(tuple, saved.get("waves", ())))
    return Settings(**saved)
