"""Exact arithmetic that has no limit on its work, and stops at a deadline."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from symlax.proof.work import CTRL_C, Meter, OutOfTime
from symlax.runner import Deadline
from symlax.runner.watch import watched

TIME_LIMIT = 60.0  # seconds, unless the user gives another


@dataclass
class Run:
    """`stopped_at` names what stopped it from outside, such as "the time limit"."""

    meter: Meter
    stopped_at: str = ""

    @property
    def interrupted(self) -> bool:
        return self.stopped_at == CTRL_C


@contextmanager
def running_for(seconds: float | None) -> Iterator[Run]:
    """The block is left quietly when it is time to stop."""
    run = Run(Meter(0, None))
    with Deadline(seconds) as deadline, watched(deadline) as watch, suppress(OutOfTime):
        run.meter = Meter(0, watch)
        run.meter.lift_limit()
        yield run
    if watch.has_rung or deadline.interrupted:
        run.stopped_at = watch.cause
