"""When to stop: at the time limit, or at Ctrl-C."""

from __future__ import annotations

import _thread
import math
import signal
import threading
import time
from contextvars import ContextVar
from typing import Any

from symlax.errors import InputError

# How long code that never looks at `expired` may run on after Ctrl-C.
_GRACE_SECONDS = 0.7
# The innermost open deadline of this thread, which `Workers` passes on to its own.
_current: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


class Deadline:
    """A time limit in seconds (None for no limit), and a catcher of Ctrl-C.

        with Deadline(60) as deadline:
            while not deadline.expired:
                best = improve(best)
        return Result(best, interrupted=deadline.interrupted)

    Ctrl-C makes `expired` true. If nothing reads it soon, as during a compilation, or at a second
    Ctrl-C, the outermost `with` block is left at once. So build the result after the block, from
    variables that were set before it. A deadline inside another expires when that one does.
    """

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds > 0:
            raise InputError(f"The time limit must be a positive number of seconds, not {seconds}.")
        self._start = time.monotonic()
        self._end = self._start + (math.inf if seconds is None else seconds)
        self._interrupted = self._is_out_of_memory = False
        self._outer: Deadline | None = None
        self._alarm: threading.Timer | None = None

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def remaining(self) -> float:
        is_over = self.interrupted or self.is_out_of_memory
        return 0.0 if is_over else max(0.0, self._end - time.monotonic())

    @property
    def is_outermost(self) -> bool:
        return self._outer is None

    @property
    def overrun(self) -> float:
        return max(0.0, time.monotonic() - self._end)

    @property
    def interrupted(self) -> bool:
        return self._interrupted or (self._outer is not None and self._outer.interrupted)

    @property
    def expired(self) -> bool:
        if self._alarm:
            self._alarm.cancel()
        return (self._outer is not None and self._outer.expired) or self.remaining == 0

    @property
    def is_out_of_memory(self) -> bool:
        return self._is_out_of_memory or (self._outer is not None and self._outer.is_out_of_memory)

    def end_for_lack_of_memory(self) -> None:
        self._is_out_of_memory = True
        if self._outer:
            self._outer.end_for_lack_of_memory()

    def take_over(self) -> None:
        """Say that Ctrl-C is being obeyed, so that the `with` block is not left by force."""
        if self._alarm:
            self._alarm.cancel()
        if self._outer:
            self._outer.take_over()

    @classmethod
    def has_passed(cls) -> bool:
        """Whether the innermost open deadline has expired, for code that was handed none."""
        current = _current.get()
        return current is not None and current.expired

    def _on_interrupt(self, *_: Any) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        self._interrupted = True
        self._alarm = threading.Timer(_GRACE_SECONDS, _thread.interrupt_main)
        self._alarm.start()

    def __enter__(self) -> Deadline:
        self._outer, self._token = _current.get(), _current.set(self)
        # Python delivers signals to the main thread only.
        self._catches = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if self._outer:
            self._end = min(self._end, self._outer._end)
        if self._catches:
            signal.signal(signal.SIGINT, self._on_interrupt)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> bool:
        if self._alarm:
            self._alarm.cancel()
        if self._catches:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        _current.reset(self._token)
        self._interrupted |= kind is KeyboardInterrupt
        return kind is KeyboardInterrupt and self._outer is None
