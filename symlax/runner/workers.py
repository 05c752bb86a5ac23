"""Tasks on this computer's cores or on a dask cluster, through joblib's back ends.

`joblib.Parallel` looks for results every 10 ms, cannot be woken by a time limit, and rebuilds its
pool when a caller stops early. So `Workers.map` hands tasks to the same back ends itself.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from contextvars import copy_context
from functools import lru_cache, partial
from itertools import islice, takewhile
from multiprocessing import current_process
from typing import Any, TypeVar

from symlax.errors import InputError
from symlax.runner.deadline import Deadline

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

#: Among the tasks: no more can be given until an outcome has been taken. With none due, the end.
NONE_YET: Any = object()

MAX_JOBS = 1024
# A process takes about 200 MB, so more than these start only if `jobs` asks for them.
_DEFAULT_PROCESSES = 8
_WAKE_SECONDS = 0.05
# For each worker: the outcomes that may wait for their turn behind a slow task.
_BACKLOG = 16


class Workers:
    """A context in which `map` spreads tasks.

    `jobs` is a number of threads (None for all cores); with 1, tasks run in the caller's thread.
    Threads suit kernels that release the GIL. `scheduler` is the address of a dask scheduler, or a
    dask client, and sends the tasks there instead. `count` is how many tasks run at once.
    """

    def __init__(
        self, jobs: int | None = None, scheduler: Any = None, deadline: Deadline | None = None
    ) -> None:
        if jobs not in (None, -1) and jobs not in range(1, MAX_JOBS + 1):
            raise InputError(f"jobs must be a whole number from 1 to {MAX_JOBS}, not {jobs!r}.")
        self.count = int(jobs or -1)
        self.deadline = deadline or Deadline()
        self._scheduler = scheduler
        self._cleanup = ExitStack()
        self._submit: Callable[[Callable[[], Any]], Future] | None = None
        self._unpack: Callable[[Future], Any] = Future.result
        self._processes: Any = None
        self._most_processes = _DEFAULT_PROCESSES if self.count < 0 else self.count
        self._in_flight_each = 2
        self._modules_seen = 0

    def __enter__(self) -> Workers:
        if self._scheduler is not None:
            from symlax.runner.cluster import Cluster

            cluster = self._cleanup.enter_context(Cluster(self._scheduler, self.deadline))
            self.count, self._submit, self._unpack = cluster.count, cluster.submit, cluster.unpack
            # More in flight hides the network's delay.
            self._in_flight_each = 4
        elif self.count != 1:
            from joblib.parallel import ThreadingBackend

            backend = ThreadingBackend()
            self.count = backend.effective_n_jobs(self.count)
            if self.count > 1:
                backend.configure(self.count)
                self._cleanup.callback(backend.terminate)
                self._submit = partial(_submit_to_thread, backend)
        return self

    def __exit__(self, *_: Any) -> None:
        self._cleanup.close()

    @property
    def is_remote(self) -> bool:
        return self._scheduler is not None

    def inline(
        self, function: Callable[[Task], Outcome], tasks: Iterable[Task]
    ) -> Iterator[Outcome]:
        """Like `map`, in the caller's thread: for tasks too short to be worth handing out."""
        self._limit_blas()
        for task in tasks:
            if task is NONE_YET or self.deadline.expired:
                return
            yield function(task)

    def map(
        self,
        function: Callable[[Task], Outcome],
        tasks: Iterable[Task],
        warm_up: Callable[[], object] | None = None,
    ) -> Iterator[Outcome]:
        """`function(task)` for each task, in the tasks' order, until the deadline expires.

        Tasks are drawn a few ahead of need, in the caller's thread, so they may be endless. Leaving
        the loop early drops those that have not begun. For a cluster, all of it must pickle.

        Give `warm_up` for short tasks that hold the GIL. Local processes then start, run it, and
        take over from the threads when they are ready.
        """
        if self._submit is None:
            yield from self.inline(function, tasks)
            return
        self._limit_blas()
        submit = self._submit
        # A worker of a user's own pool is a daemon, which may start no processes.
        if warm_up and not (self.is_remote or current_process().daemon):
            submit = partial(self._submit_to_processes, warm_up, self._submit)
        waiting = iter(tasks)
        queue: deque[Future] = deque()
        try:
            while not self.deadline.expired:
                if self._processes:
                    # They go on working while the caller holds the GIL, if they have tasks.
                    self._in_flight_each = 6 if self._processes.are_ready else 2
                unfinished = [future for future in queue if not future.done()]
                room = min(
                    self._in_flight_each * self.count - len(unfinished),
                    _BACKLOG * self.count - len(queue),
                )
                given = takewhile(lambda task: task is not NONE_YET, islice(waiting, max(room, 0)))
                fresh = [submit(partial(function, task)) for task in given]
                queue.extend(fresh)
                if not queue:
                    return
                if queue[0].done():
                    yield self._unpack(queue.popleft())
                else:
                    wait(unfinished + fresh, _WAKE_SECONDS, FIRST_COMPLETED)
        finally:
            if self._scheduler is None:
                for future in queue:
                    future.cancel()

    def _submit_to_processes(
        self,
        warm_up: Callable[[], object],
        meanwhile: Callable[[Any], Future],
        call: Callable[[], Any],
    ) -> Future:
        if self._processes is None:
            from symlax.runner.processes import Processes

            self._processes = Processes(min(self.count, self._most_processes), warm_up)
            self._cleanup.callback(self._processes.close)
        return self._processes.submit(call, meanwhile)

    def _limit_blas(self) -> None:
        """One BLAS thread a task. An import may have loaded another BLAS since the last look."""
        if len(sys.modules) != self._modules_seen:
            self._modules_seen = len(sys.modules)
            self._cleanup.enter_context(_pools(self._modules_seen).limit(limits=1, user_api="blas"))


@lru_cache(maxsize=1)
def _pools(modules_seen: int) -> Any:
    """The libraries that have threads. Looking for them takes as long as a short run."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _submit_to_thread(backend: Any, call: Callable[[], Any]) -> Future:
    future: Future = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)

    backend.submit(partial(copy_context().run, run))
    return future
