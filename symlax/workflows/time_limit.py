"""How the exact verbs stop: at the time limit, at Ctrl-C and at the memory limit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

from symlax.errors import InputError, LimitError
from symlax.proof import Proof
from symlax.proof.work import STOP, TIME_LIMIT, Overdue, Undecided, cause_of_stop
from symlax.reading.values import as_positive
from symlax.runner import Deadline
from symlax.runner.watch import watched

Options = ParamSpec("Options")
Answer = TypeVar("Answer")

# Ctrl-C this early loses nothing, and is passed on: it may be meant for a loop of quick calls.
_BRIEF_SECONDS = 1.0


def obeys_time_limit(verb: Callable[Options, Answer]) -> Callable[Options, Answer]:
    """When it is time to stop, each proof in the verb ends at the verdict that it has reached."""
    usual = signature(verb).parameters["time_limit"].default

    @wraps(verb)
    def run(*positional: Options.args, **named: Options.kwargs) -> Answer:
        seconds = named.get("time_limit", usual)
        deadline = Deadline(None if seconds is None else as_positive(seconds, "the time limit"))
        answer = in_time(deadline, lambda: verb(*positional, **named), meters=True)
        if deadline.interrupted:
            if deadline.is_outermost and deadline.elapsed < _BRIEF_SECONDS:
                raise KeyboardInterrupt
            object.__setattr__(answer, "interrupted", True)
        return answer

    return run


def in_time(deadline: Deadline, work: Callable[[], Answer], *, meters: bool = False) -> Answer:
    """The outcome of work without which there is nothing to show."""
    with deadline, watched(deadline, meters=meters) as watch:
        try:
            return work()
        except (Undecided, InputError):
            if not watch.has_rung:
                raise
    if deadline.interrupted and deadline.is_outermost:
        raise KeyboardInterrupt
    advice = " Give more time." * (watch.cause == TIME_LIMIT)
    raise LimitError(f"{_opening(watch.cause)} came before there was anything to show.{advice}")


def was_cut_short() -> bool:
    """Whether a stop has cut anything. A search that then found nothing shows nothing."""
    return getattr(STOP.get(), "has_rung", False)


def stopper() -> str:
    """What cut it short, to begin a sentence with."""
    return _opening(cause_of_stop())


def _opening(cause: str) -> str:
    return cause[0].upper() + cause[1:]


@contextmanager
def while_time_lasts() -> Iterator[None]:
    """Leave the block quietly if it is stopped. A refusal after that may be due to the stop."""
    try:
        yield
    except (Overdue, Undecided, InputError):
        if not was_cut_short():
            raise


def out_of_time(what: str) -> Proof:
    return Proof("undecided", f"{stopper()} came before {what}.", decided=False)
