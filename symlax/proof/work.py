"""A limit on work that does not depend on the clock."""

from collections.abc import Callable
from contextvars import ContextVar

from symlax.algebra.sizes import OutOfWork, Undecided

__all__ = ["OutOfWork", "Undecided"]

WORK_LIMIT = 1_000_000_000  # in products of two terms
STEP_SHARE = 10  # one call into flint cannot be interrupted, so it may take only 1/10 of the limit
OVERHEAD = 100  # what one call from Python costs, in the same unit
CHECKPOINT_EVERY = 200_000
TIME_LIMIT, CTRL_C = "the time limit", "Ctrl-C"
#: A checkpoint for every meter that is made while it is set: the user's time limit.
STOP: ContextVar[Callable[[], object] | None] = ContextVar("STOP", default=None)


def cause_of_stop() -> str:
    return getattr(STOP.get(), "cause", TIME_LIMIT)


class OutOfTime(OutOfWork):
    """A stop from outside, which may also be Ctrl-C or the memory limit."""

    def __str__(self) -> str:
        cause = cause_of_stop()
        return "it was interrupted" if cause == CTRL_C else f"it reached {cause}"


class Overdue(BaseException):
    """The same, raised at any point in code that ran on. Whoever catches it drops its rings."""


def look_at_the_clock() -> None:
    """For long loops that count no work: raises `OutOfTime` past the user's time limit."""
    if stop := STOP.get():
        stop()


class Meter:
    """Counts work, and calls `checkpoint` now and then. That may raise to stop the proof."""

    def __init__(self, limit: int, checkpoint: Callable[[], object] | None) -> None:
        self.limit: int | None = limit
        self.spent = 0
        self._checkpoint, self._stop, self._next = checkpoint, STOP.get(), 0

    def lift_limit(self) -> None:
        self.limit = self._stop = None

    def __call__(self, cost: int) -> None:
        self.spent += cost + OVERHEAD
        if self.limit is not None and max(self.spent, STEP_SHARE * cost) > self.limit:
            raise OutOfWork
        if self.spent >= self._next:
            self._next = self.spent + CHECKPOINT_EVERY
            for check in filter(None, (self._checkpoint, self._stop)):
                check()
