"""Stopping exact work at the time limit, at Ctrl-C and at the memory limit, on any thread.

First the meters of the proofs raise `OutOfTime`, and each ends at what it has reached. Code that
counts no work, such as sympy's, gets a short while. Then a second thread raises `Overdue` in it,
as Ctrl-C would.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from symlax.proof.work import CTRL_C, STOP, TIME_LIMIT, OutOfTime, Overdue
from symlax.runner.deadline import Deadline

#: What exact work may add to the process's memory.
MEMORY_BYTES = 1_200_000_000
_MOST_BYTES = 1_400_000_000  # past this, no grace is given
MEMORY_LIMIT = "the memory limit"
GRACE_SECONDS = 0.5
#: For work that is meant to go on a little: the last rounding of a search, or the last tests.
LONG_GRACE_SECONDS = 1.0
_PAUSE_SECONDS = 0.2  # in which whoever caught `Overdue` builds a result
_TICK_SECONDS = 0.05
_EXACT = (
    "sympy.",
    *(f"symlax.{p}." for p in ("algebra", "proof", "conserved", "pairs", "rmatrix")),
)
# An exception from outside could leave these with a lock held, or with half a module or file.
_FRAGILE = ("importlib", "_frozen_importlib", "numba", "llvmlite", "torch", "symlax.codegen.cache")
_STURDY = ("sympy.", "mpmath.", "symlax.", "fractions")
_STATUS = "/proc/self/statm"

_open: ContextVar[Watch | None] = ContextVar("watch", default=None)


class Watch:
    """Calling it raises `OutOfTime` once it is time to stop. `has_rung` says that work was cut."""

    def __init__(self, deadline: Deadline, grace: float) -> None:
        self._deadline, self._due = deadline, grace
        self._since: tuple[float, float] | None = None
        self._outer = _open.get()
        self._thread, self._closed = threading.get_ident(), threading.Event()
        self._closing = threading.Lock()
        self._inner: Watch | None = None
        self._needs_pause = self.has_rung = False
        self._memory: int = self._outer._memory if self._outer else 0

    @property
    def cause(self) -> str:
        if self._deadline.interrupted:
            return CTRL_C
        return MEMORY_LIMIT if self._deadline.is_out_of_memory else TIME_LIMIT

    def __call__(self) -> None:
        if self._deadline.expired:
            self._ring()
            raise OutOfTime

    def _ring(self) -> None:
        """Whatever holds a verb that was cut short is not whole either."""
        self.has_rung = True
        if self._outer and not self._outer._deadline.remaining:
            self._outer._ring()

    def _look_on(self, depth: int) -> None:
        with _gauge() as resident_bytes:
            before = resident_bytes()
            while not self._closed.wait(_TICK_SECONDS):
                now, modules = resident_bytes(), _modules(self._thread)[:-depth]
                # What compilers and numerical work take has limits of its own.
                if now < before or any(name.startswith(_EXACT) for name in modules):
                    self._memory = max(0, self._memory + now - before)
                if self._memory > MEMORY_BYTES:
                    self._deadline.end_for_lack_of_memory()
                before = now
                if modules and not self._deadline.remaining:
                    self._press(modules)

    def _press(self, modules: list[str]) -> None:
        """It is time to stop, and the thread goes on in these modules."""
        cpu, wall, late = time.process_time(), time.monotonic(), self._deadline.overrun
        self._since = self._since or (cpu - late, wall - late)
        # On a busy computer, writing out what is proved gets a little longer.
        waited = max(cpu - self._since[0], wall - self._since[1] - GRACE_SECONDS)
        is_spared = self._inner is not None or any(name.startswith(_FRAGILE) for name in modules)
        if is_spared or self._needs_pause:
            self._due, self._needs_pause = max(self._due, waited + _PAUSE_SECONDS), is_spared
        elif modules[0].startswith(_STURDY) and not modules[0].startswith("symlax.runner"):
            self._deadline.take_over()
            if waited >= self._due or self._memory > _MOST_BYTES:
                self._needs_pause = True  # from the next look on, for freeing memory takes time
                self._interrupt()

    def _interrupt(self) -> None:
        """The thread may have gone on since it was seen, but not past `_close`."""
        with self._closing:
            if not self._closed.is_set():
                self._ring()
                thread, error = ctypes.c_ulong(self._thread), ctypes.py_object(Overdue)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)

    def _close(self) -> None:
        """An `Overdue` that is on its way arrives here at the latest."""
        with suppress(Overdue), self._closing:
            self._closed.set()
        self._closed.set()


def _modules(thread: int) -> list[str]:
    """Those of a thread's frames, from the innermost."""
    frame, names = sys._current_frames().get(thread), []
    while frame is not None:
        names.append(str(frame.f_globals.get("__name__")))
        frame = frame.f_back
    return names


@contextmanager
def watched(
    deadline: Deadline, *, meters: bool = True, grace: float = GRACE_SECONDS
) -> Iterator[Watch]:
    """The block is left quietly if it runs on for `grace` seconds after it should have stopped.

    So build the result after it, from variables that were whole at every moment. A search, which
    looks at its deadline itself, leaves the `meters` alone.
    """
    watch = Watch(deadline, grace)
    outer = watch._outer if watch._outer and watch._outer._thread == watch._thread else None
    tokens = _open.set(watch), STOP.set(watch if meters else STOP.get())
    if outer:
        outer._inner = watch
    # The caller's own callers do not count: a script may well run inside an import.
    ours = [name.startswith("symlax.") for name in _modules(watch._thread)]
    depth = max(1, ours[::-1].index(True))
    threading.Thread(target=watch._look_on, args=(depth,), daemon=True).start()
    try:
        with suppress(Overdue):
            yield watch
    finally:
        watch._close()
        if outer:
            outer._inner, outer._needs_pause = None, watch.has_rung
        STOP.reset(tokens[1])
        _open.reset(tokens[0])


@contextmanager
def _gauge() -> Iterator[Callable[[], int]]:
    """It reads the process's memory, or on macOS its peak. On Windows it reads 0.

    The file stays open, for after each system call the watch must wait for flint to pause.
    """
    if os.path.exists(_STATUS):
        with open(_STATUS, "rb", buffering=0) as file:
            yield lambda: int(os.pread(file.fileno(), 200, 0).split()[1]) * mmap.PAGESIZE
    elif sys.platform == "darwin":
        import resource

        yield lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    else:
        yield int
