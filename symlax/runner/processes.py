"""Worker processes, for tasks that spend their time in Python and so gain little from threads."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from symlax.runner.orphans import end_with

# Workers end by themselves once they are idle this long.
_IDLE_SECONDS = 10
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def _start(warm_up: Callable[[], object], caller: int) -> None:
    end_with(caller)
    # Ctrl-C reaches the whole process group, and is the main process's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warm_up()


class Processes:
    """They start in the background, and each runs `warm_up` before its first task."""

    def __init__(self, count: int, warm_up: Callable[[], object]) -> None:
        self._pool = ProcessPoolExecutor(
            count,
            timeout=_IDLE_SECONDS,
            initializer=_start,
            initargs=(warm_up, os.getpid()),
            env=_ONE_THREAD,
        )
        self._first = self._pool.submit(int)
        self._are_lost = self._is_closed = False

    @property
    def are_ready(self) -> bool:
        return not self._are_lost and self._first.done() and self._first.exception() is None

    def submit(self, call: Callable[[], Any], otherwise: Callable[[Any], Future]) -> Future:
        """A future of the caller's own, for loky cannot shut down with a cancelled one.

        The call goes to `otherwise` until the processes are ready, and once one has been killed.
        """
        if not self.are_ready:
            return otherwise(call)
        own: Future = Future()

        def pass_on(finished: Future) -> None:
            error = finished.exception()
            if isinstance(error, BrokenProcessPool) and not self._is_closed:
                self._are_lost = True
                otherwise(call).add_done_callback(pass_on)
            elif own.set_running_or_notify_cancel():
                own.set_exception(error) if error else own.set_result(finished.result())

        try:
            self._pool.submit(call).add_done_callback(pass_on)
        except BrokenProcessPool:
            self._are_lost = True
            return otherwise(call)
        return own

    def close(self) -> None:
        self._is_closed = True
        # loky's own `kill_workers` raises in its thread if tasks are still queued. It does clean
        # up quietly after workers that have died.
        for process in list(self._pool._processes.values()):
            process.terminate()
        tasks = self._pool._call_queue
        self._pool.shutdown()
        # Its thread may be writing to them still, and would wait for ever while the pipe is open.
        # That does less harm than ending a program that has asked to die of a broken pipe.
        if not hasattr(signal, "SIGPIPE") or signal.getsignal(signal.SIGPIPE) != signal.SIG_DFL:
            tasks._reader.close()
