"""The loop of a search: take turns on the workers, and keep the pairs that they prove."""

from __future__ import annotations

import math
import pickle
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

from symlax.ansatz import Ansatz
from symlax.errors import LimitError
from symlax.proof.traces import MANY_POLES, pole_count
from symlax.runner import Checkpoint, Deadline, Progress, Workers
from symlax.runner.stopwatch import Stopwatch
from symlax.runner.watch import watched
from symlax.search.bodies.propose import symmetric_pairs
from symlax.search.checkpoints import VERSION, upgraded
from symlax.search.proving import Attempt, ProvedPairs
from symlax.search.restating import restated
from symlax.search.schedule import Schedule, Turn
from symlax.solving import tuning
from symlax.solving.batches import BatchReport
from symlax.solving.methods import method_of
from symlax.solving.stages import Engine
from symlax.systems import Pair, System
from symlax.systems.kinds import MECHANICS


class PairSearch:
    """A search that ends with `pairs` genuine pairs. After a pause it can be run on."""

    def __init__(
        self, system: System, ansatz: Ansatz, engine: Engine, seed: int, pairs: int = 1
    ) -> None:
        self.pairs, self.stopwatch = pairs, Stopwatch()
        self._system, self._ansatz, self._engine = system, ansatz, engine
        self.enough_at: float | None = None
        with self.stopwatch("ansatz"):
            is_derived = ansatz == Ansatz(size=ansatz.size, degree=ansatz.degree)
            change = restated(system) if is_derived else None
            self._change = change
            searched = change.system if change else system
            self.schedule = Schedule(searched, ansatz, engine, seed, stopwatch=self.stopwatch)

        def are_alike(one: Pair, other: Pair) -> bool:
            """Pairs count as two only where an invariant proves that they differ."""
            if pairs == 1 or one == other:
                return True
            from symlax.pairs.equivalence import compare_pairs

            with self.stopwatch("proof"):
                return compare_pairs(system, one, other).outcome != "different"

        carry_back = change.backward if change else lambda pair: pair
        self.proved = ProvedPairs(
            system, self.schedule, carry_back, are_alike, self.stopwatch, pairs
        )

    def run(
        self,
        workers: Workers,
        progress: Progress,
        checkpoint: Checkpoint | None = None,
        *,
        starts: float = math.inf,
        effort: float = math.inf,
    ) -> None:
        """Pause once the `starts` or the `effort` are reached."""
        schedule, proved, deadline = self.schedule, self.proved, workers.deadline
        checkpoint = checkpoint or Checkpoint(None, "discover", {})
        if state := None if schedule.turns_taken else checkpoint.load():
            state = upgraded(state, self._system, self._ansatz)
            schedule.restore(state["schedule"])
            proved.restore(state["proved"])
            self.enough_at = state["enough_at"]
        elif not (schedule.turns_taken or proved.genuine):
            with self.stopwatch("ansatz"):
                if self._ansatz in (Ansatz(), Ansatz(size=2)):
                    proved.take_direct(self._direct_pairs())
                if not proved.genuine:
                    proved.take_direct(self._symmetric_pairs(), keep_partial=True)
            if deadline.expired and pole_count(self._system) >= MANY_POLES:
                return  # even the first ansatz would take long to build
        self._narrow()
        attempts = _Attempts(self._system, self._ansatz, self._engine, deadline)
        reports = () if self._is_done() else schedule.reports(workers, effort, starts, attempts)
        with self.stopwatch("search"):
            for turn, report in reports:
                self._hear(turn, report)
                progress.update(deadline.elapsed, self._status())
                is_done = self._is_done()
                if is_done or deadline.expired:
                    break
                if checkpoint.due:
                    checkpoint.save(self._state())
        # Whatever was cut short is done again, so that resuming changes nothing.
        if checkpoint.path and not deadline.expired:
            checkpoint.save(self._state())

    def _hear(self, turn: Turn, report: BatchReport) -> None:
        proved, spent = self.proved, self.schedule.spent
        for candidate in report.candidates:
            if not self._is_done() and self._could_better(turn.choice.size):
                attempt = report.sequel if candidate is report.candidates[-1] else None
                proved.offer(turn.choice, candidate, turn.is_heard, attempt)
        if spent > tuning.HOLLOW_EFFORT and not proved.takes_hollow:
            proved.take_hollow()
        drags_on = spent > tuning.PARTIAL_FIRST * tuning.PARTIAL_GROWTH**proved.side_proofs
        if drags_on and not proved.genuine:
            proved.prove_a_block()
        self._narrow()

    def _narrow(self) -> None:
        """Plan no turn for a size that cannot better the pairs in hand."""
        sizes = {choice.size for choice in self.schedule.choices}
        largest = max(filter(self._could_better, sizes), default=0)
        if len(found := self.proved.genuine) >= self.pairs:
            # A scalar equation may take the place of a complex field pair, and has one row more.
            rows = max(f.pair.first.rows for f in found) + self._system.kind.extended
            largest = min(largest, rows)
        self.schedule.largest_size = largest

    def _direct_pairs(self) -> Iterator[Pair]:
        """Those in the user's own variables read best."""
        direct = method_of(self._system.kind).direct
        yield from direct(self._system)
        if self._change:
            yield from map(self._change.backward, direct(self._change.system))

    def _symmetric_pairs(self) -> Iterator[Pair]:
        size = self._ansatz.size
        if self._ansatz == Ansatz(size=size):
            pairs = [symmetric_pairs(self._system)]
            if self._change:
                pairs.append(map(self._change.backward, symmetric_pairs(self._change.system)))
            yield from (pair for pair in chain(*pairs) if size in (None, pair.first.rows))

    def finish(self, deadline: Deadline) -> None:
        """Round and prove what was put off. The search's own deadline may be past."""
        proved = self.proved
        with Deadline(deadline.remaining + tuning.LAST_SECONDS):
            proved.take_hollow()
            if not (proved.genuine or proved.partial):
                proved.prove_a_block()

    def _state(self) -> dict[str, object]:
        return {
            "version": VERSION,
            "schedule": self.schedule.state(),
            "proved": self.proved.state(),
            "enough_at": self.enough_at,
        }

    def _is_done(self) -> bool:
        """A pair that is complex, on a curve or larger than 2×2 has a while to be bettered."""
        found = self.proved.genuine
        if len(found) < self.pairs:
            return False
        if self._system.kind is MECHANICS and not self.schedule.turns_taken:
            return True  # a symmetric ansatz gave it, and no random start does better
        if self.enough_at is None:
            self.enough_at = self.schedule.spent
        if all(f.is_plain for f in found):
            # With x and t in the bases, even a 2×2 pair may come late.
            wait = tuning.EXPLICIT_WAIT * self.enough_at * bool(self._system.explicit)
            limit = tuning.SMALL_PAIR_EFFORT + wait
            return not self._could_better(2) or self.schedule.spent > limit
        return (
            self.schedule.spent > tuning.IMPROVING_FACTOR * self.enough_at + tuning.IMPROVING_EFFORT
        )

    def _could_better(self, size: int) -> bool:
        found = self.proved.genuine
        return len(found) < self.pairs or any(
            not f.is_plain or f.pair.first.rows > size for f in found
        )

    def _status(self) -> str:
        proved = self.proved
        best = "genuine" if proved.genuine else "partial" if proved.partial else "nothing"
        return f"{self.schedule.starts:,} starts, {best} so far"


class _Attempts:
    """Rounds and proves on the worker that found the candidate.

    Exact tables do not travel, so each worker builds its own. The caller's threads would only
    contend with it for the GIL, and leave the attempt to it.
    """

    def __init__(self, system: System, ansatz: Ansatz, engine: Engine, deadline: Deadline) -> None:
        self._problem, self._deadline = (system, ansatz, engine), deadline

    def __call__(self, choice: dict[str, Any], report: BatchReport) -> None:
        return None

    @cached_property
    def _packed(self) -> bytes:
        return pickle.dumps(self._problem)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (_attempt, self._packed, self._deadline.remaining)


def _attempt(
    problem: bytes, seconds: float, choice: dict[str, Any], report: BatchReport
) -> Attempt | None:
    if not seconds:
        return None
    search = _search_on_worker(problem, threading.get_ident())
    with Deadline(seconds) as deadline, watched(deadline, meters=False), suppress(LimitError):
        attempt = search.proved.attempt(search.schedule.named(choice), report.candidates[-1])
        if not deadline.expired:
            return attempt
    # It was stopped, and its tables may be half built. A cluster's worker lives on.
    _search_on_worker.cache_clear()
    return None


@lru_cache(maxsize=16)
def _search_on_worker(problem: bytes, thread: int) -> PairSearch:
    """A table grows as it is used, so threads share none."""
    system, ansatz, engine = pickle.loads(problem)
    return PairSearch(system, ansatz, engine, seed=0)
