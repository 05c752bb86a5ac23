"""The loop of a search: plan a round, run it on the workers, and prove what it brings."""

from __future__ import annotations

import math
from dataclasses import dataclass

from symlax.runner import Checkpoint, Deadline, Progress, Workers
from symlax.search.schedule import Schedule, perform
from symlax.workflows.harvest import Harvest
from symlax.workflows.stopwatch import Stopwatch

# Until this much effort is spent, tasks are too short to be worth sending to a worker.
_INLINE_EFFORT = 0.5
_HOLLOW_EFFORT = 12.0
_LAST_SECONDS = 0.8


@dataclass
class Campaign:
    """It ends with `pairs` genuine pairs, or after the round in which it has made `starts`."""

    schedule: Schedule
    harvest: Harvest
    stopwatch: Stopwatch
    pairs: int = 1
    starts: int | None = None
    enough_at: float | None = None

    def run(self, workers: Workers, checkpoint: Checkpoint, progress: Progress) -> None:
        schedule, harvest, deadline = self.schedule, self.harvest, workers.deadline
        if state := checkpoint.load():
            schedule.restore(state["schedule"])
            harvest.restore(state["harvest"])
            self.enough_at = state["enough_at"]
        saved = self._state() if checkpoint.path else None
        while not self._is_done() and schedule.starts < (self.starts or math.inf):
            with self.stopwatch("ansatz"):
                plan = schedule.next_round()
            is_inline = schedule.spent < _INLINE_EFFORT and not workers.is_remote
            reports = (workers.inline if is_inline else workers.map)(
                perform, [task for _, task in plan]
            )
            with self.stopwatch("search"):
                for (arm, _), report in zip(plan, reports, strict=False):
                    arm.absorb(report)
                    for candidate in report.candidates:
                        if not self._is_done():
                            harvest.offer(arm, candidate)
                    progress.update(deadline.elapsed, self._status())
                    if self._is_done():
                        break
            if schedule.spent > _HOLLOW_EFFORT and not harvest.takes_hollow:
                harvest.take_hollow()
            if not harvest.genuine and schedule.spent > 0.7 * 1.5**harvest.side_proofs:
                harvest.prove_a_block()
            # A round that was cut short is run again, so that resuming changes nothing.
            if not plan or deadline.expired:
                break
            if checkpoint.path:
                saved = self._state()
            if checkpoint.due:
                checkpoint.save(saved)
        checkpoint.save(saved)

    def finish(self, deadline: Deadline) -> None:
        """Round and prove what was put off. The search's own deadline may be past."""
        harvest = self.harvest
        with Deadline(deadline.remaining + _LAST_SECONDS):
            harvest.take_hollow()
            if not (harvest.genuine or harvest.partial):
                harvest.prove_a_block()

    def _state(self) -> dict[str, object]:
        return {
            "schedule": self.schedule.state(),
            "harvest": self.harvest.state(),
            "enough_at": self.enough_at,
        }

    def _is_done(self) -> bool:
        """A pair that is complex or lives on a curve gets a short while to be bettered."""
        found = self.harvest.genuine
        if len(found) < self.pairs:
            return False
        if self.enough_at is None:
            self.enough_at = self.schedule.spent
        return all(f.is_plain for f in found) or self.schedule.spent > 1.3 * self.enough_at + 0.1

    def _status(self) -> str:
        harvest = self.harvest
        best = "genuine" if harvest.genuine else "partial" if harvest.partial else "nothing"
        return f"{self.schedule.starts:,} starts, {best} so far"
