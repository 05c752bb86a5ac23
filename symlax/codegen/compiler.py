"""Compiling a long kernel in a process of its own, which can be ended at once. LLVM cannot."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from threading import Lock

from symlax.codegen.cache import cache_folder
from symlax.proof.work import OutOfTime, look_at_the_clock
from symlax.runner import Deadline

#: How many operations the kernel that is being built may have.
most_operations: ContextVar[float] = ContextVar("most_operations", default=float("inf"))
_WAKE_SECONDS = 0.05
_one_at_a_time = Lock()

# It ends with its parent, whose end closes the pipe.
_CHILD = """
import json, os, sys, threading
fields, sys.path[:] = json.loads(input())
threading.Thread(target=lambda: (sys.stdin.read(), os._exit(1)), daemon=True).start()
from symlax.codegen.program import Program, compile_here
compile_here(Program(fields[0], tuple(fields[1]), fields[2]))
os._exit(0)
"""


class TooLong(Exception):
    """The kernel has more than `most_operations`."""


def stop_if_late() -> None:
    """Raise `OutOfTime` if the innermost open deadline has expired."""
    if Deadline.has_passed():
        look_at_the_clock()
        raise OutOfTime


@contextmanager
def own_turn() -> Iterator[None]:
    """Threads that need one kernel wait for the first of them to compile it."""
    while not _one_at_a_time.acquire(timeout=_WAKE_SECONDS):
        stop_if_late()
    try:
        yield
    finally:
        _one_at_a_time.release()


def fill_cache(fields: tuple[str, tuple[str, ...], int], module: Path) -> None:
    """Let a child compile `Program(*fields)`. If it cannot, the cache is left without the code."""
    if not (sys.executable and os.access(module.parent, os.W_OK)):
        return
    command, quiet = [sys.executable, "-P", "-c", _CHILD], subprocess.DEVNULL
    environment = os.environ | {"SYMLAX_CACHE": str(cache_folder())}
    with (
        suppress(OSError),
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=environment
        ) as child,
    ):
        try:
            assert child.stdin
            child.stdin.write(json.dumps([fields, list(map(str, sys.path))]).encode() + b"\n")
            child.stdin.flush()
            while child.returncode is None:
                stop_if_late()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_WAKE_SECONDS)
        finally:
            child.kill()
    # Ctrl-C reaches the child too.
    stop_if_late()
