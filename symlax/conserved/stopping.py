"""Stopping exact arithmetic from inside, at a deadline or after a fixed amount of work."""

from symlax.proof.work import Meter, OutOfWork
from symlax.runner import Deadline

TIME_LIMIT = 60.0  # seconds, unless the user gives another
UNLIMITED = 10**18


def meter_until(deadline: Deadline) -> Meter:
    """A ring with this meter raises OutOfWork once the deadline has expired."""

    def check() -> None:
        if deadline.expired:
            raise OutOfWork

    return Meter(UNLIMITED, check)
