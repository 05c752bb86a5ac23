"""Which ansatz gets the next starts.

A *choice* is a level of the basis, a matrix size, and dense or graded matrices. Each gets a share
of the effort in proportion to its weight, so small ansätze come first and large ones get a turn.

Turns are planned well ahead of the reports, so that workers never wait for the plan. How far ahead
depends on the effort spent, never on the clock or on the number of workers.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from symlax.ansatz import Ansatz
from symlax.ansatz.bases import Level
from symlax.errors import LimitError
from symlax.runner import Workers
from symlax.runner.stopwatch import Stopwatch
from symlax.runner.workers import NONE_YET
from symlax.search.trials import DenseTrial, GradedTrial, Sequel, Task, perform
from symlax.solving import tuning
from symlax.solving.batches import BatchReport
from symlax.solving.methods import method_of
from symlax.solving.solver import load_kernel
from symlax.solving.stages import Engine, Stage
from symlax.systems import System


@dataclass(eq=False)
class Choice:
    """`seen` holds the gradings of its latest batches.

    `setup_effort` is the cost of the first task, which waits until the share covers it. Of the
    `promising` candidates, which looked genuine, the `failures` were not.
    """

    level: Level
    size: int
    is_graded: bool
    weight: float
    setup_effort: float = 0.0
    spent: float = 0.0
    turns: int = 0
    promising: int = 0
    failures: int = 0
    starts: int = 0
    flat: int = 0
    unknowns: int = 0
    closest: float | None = None
    seen: list[int] = field(default_factory=list)

    @property
    def name(self) -> dict[str, Any]:
        """What it is, in JSON's types. Defaults are left out, so that a `Level` may gain fields."""
        level = {key: value for key, value in vars(self.level).items() if value}
        return {"level": level, "size": self.size, "is_graded": self.is_graded}

    def absorb(self, report: BatchReport) -> None:
        self.spent += report.effort
        self.starts += report.starts
        self.flat += report.flat
        self.unknowns = max(self.unknowns, report.unknowns)
        if report.closest < (self.closest or np.inf):
            self.closest = float(report.closest)
        self.seen = (self.seen + report.gradings)[-tuning.MOST_SEEN :]
        if report.is_barren and not self.starts:
            self.weight *= tuning.NO_GRADING_FACTOR * (self.weight > tuning.LEAST_WEIGHT)


@dataclass(frozen=True, eq=False)
class Turn:
    """One task, as it was planned. Its rivals are the choice's turns that were then under way.

    A source of fakes is heard less and less often: otherwise its pairs are not rounded.
    """

    choice: Choice
    number: int
    effort: float
    expected: float
    allowance: float
    has_rivals: bool
    is_heard: bool
    seen: list[int]


class Schedule:
    def __init__(
        self,
        system: System,
        ansatz: Ansatz,
        engine: Engine,
        seed: int,
        stage: type[Stage] = Stage,
        stopwatch: Stopwatch | None = None,
    ) -> None:
        self._new_stage, self._stopwatch = stage, stopwatch or Stopwatch()
        self._system, self._ansatz, self._engine, self._seed = system, ansatz, engine, seed
        weights = _levels(system, ansatz)
        self.levels = list(weights)
        sizes = {ansatz.size: (1.0, 1.0)} if ansatz.size else method_of(system.kind).sizes()

        def power(size: int) -> float:
            return tuning.LARGE_SIZE_POWER if size > min(sizes) and system.kind.extended else 1

        self.choices = [
            Choice(level, size, is_graded, weights[level] ** power(size) * kinds[is_graded])
            for level in self.levels
            for size, kinds in sizes.items()
            for is_graded in (False, True)
        ]
        self.turns_taken = 0
        #: No more turns are planned for larger matrices.
        self.largest_size: float = math.inf
        self._planned: deque[Turn] = deque()
        self._awaited: dict[Choice, list[float]] = defaultdict(list)
        self._stages: dict[Level, Stage] = {}
        self.has_skipped = False
        self._first_limit = ""

    @property
    def is_open(self) -> bool:
        """Whether any ansatz is left that more time would go to."""
        return any(choice.weight for choice in self.choices)

    def why_idle(self, is_late: bool) -> tuple[str, str]:
        """Why no start was made, and what may help."""
        if is_late and self.is_open:
            return "it was stopped while the first ansatz was being built.", (
                "Try a longer time limit."
            )
        if self._first_limit:
            return f"its ansätze are too large. {self._first_limit}", (
                "More time will not help. State the equations in variables with fewer functions "
                "and denominators, or give an ansatz with the few functions that you expect."
            )
        return "in each ansatz, the equations force the first matrix to hold no variable.", (
            "More time will not help. A pair would need other functions: state them in an ansatz."
        )

    @property
    def spent(self) -> float:
        return sum(choice.spent for choice in self.choices)

    @property
    def starts(self) -> int:
        return sum(choice.starts for choice in self.choices)

    def stage(self, choice: Choice) -> Stage:
        if choice.level not in self._stages:
            self._stages[choice.level] = self._new_stage(
                self._system, self._ansatz, choice.level, self._engine
            )
        return self._stages[choice.level]

    def reports(
        self,
        workers: Workers,
        effort: float = math.inf,
        starts: float = math.inf,
        sequel: Sequel | None = None,
    ) -> Iterator[tuple[Turn, BatchReport]]:
        """Take turns until the `effort` or the `starts` are reached, and credit each choice.

        A pause changes nothing. Workers run the `sequel` on the reports of turns that are heard.
        """

        def goes_on() -> bool:
            is_due = self.spent < effort and self.starts < starts and not workers.deadline.expired
            with self._stopwatch("ansatz"):
                return is_due and self._plan_ahead()

        while goes_on():
            tasks = self._tasks(effort, sequel)
            if self.spent < tuning.INLINE_EFFORT and not workers.is_remote:
                reports = workers.inline(perform, tasks)
            else:
                # torch has threads of its own, and may hold a device.
                is_long = self.spent >= tuning.PROCESS_EFFORT and self._engine.backend != "torch"
                reports = workers.map(perform, tasks, load_kernel if is_long else None)
            for report in reports:
                turn = self._planned.popleft()
                del self._awaited[turn.choice][0]
                self.turns_taken += 1
                turn.choice.absorb(report)
                yield turn, report
                if not goes_on():
                    return

    def _tasks(self, effort: float, sequel: Sequel | None) -> Iterator[Task]:
        """The planned turns as they come, up to where the work passes to other workers."""
        marks = (tuning.INLINE_EFFORT, tuning.PROCESS_EFFORT, effort)
        mark, handed = min(m for m in marks if m > self.spent), self.turns_taken
        while True:
            under_way = handed - self.turns_taken
            foreseen = self.spent + sum(self._planned[k].expected for k in range(under_way))
            if under_way == len(self._planned) or foreseen >= mark:
                yield NONE_YET
            else:
                handed += 1
                yield self._task(self._planned[under_way], sequel)

    def _plan_ahead(self) -> bool:
        """Farther and farther, so that an easy system adapts and a long run can fill a cluster."""
        ahead = min(1 + self.turns_taken // tuning.TURNS_PER_LEAD, tuning.SHORT_LEAD)
        ahead = min(ahead + int(tuning.LEAD_PER_EFFORT * self.spent), tuning.LONGEST_LEAD)
        while len(self._planned) < ahead:
            choices = [c for c in self.choices if c.weight and c.size <= self.largest_size]
            if not choices:
                break
            choice = min(choices, key=lambda c: _due_at(c, sum(self._awaited.get(c, ()))))
            if not self._is_ready(choice):
                continue
            effort = min(
                max(tuning.TASK_SHARE * choice.spent, tuning.TASK_EFFORTS[0]),
                tuning.TASK_EFFORTS[1],
            )
            choice.turns += 1
            self._await(
                Turn(
                    choice,
                    choice.turns,
                    effort,
                    expected=max(effort, choice.setup_effort),
                    allowance=tuning.FIRST_ALLOWANCE + tuning.ALLOWANCE_SHARE * choice.spent,
                    has_rivals=bool(self._awaited[choice]),
                    is_heard=choice.promising + 1 >= tuning.DEAFNESS * choice.failures**2,
                    seen=choice.seen,
                )
            )
        return bool(self._planned)

    def _await(self, turn: Turn) -> None:
        self._planned.append(turn)
        self._awaited[turn.choice].append(turn.expected)

    def _task(self, turn: Turn, sequel: Sequel | None) -> Task:
        choice, stage = turn.choice, self.stage(turn.choice)
        trial = (
            GradedTrial(
                stage.batch_solver,
                stage.gradings,
                choice.size,
                turn.number,
                turn.seen,
                turn.allowance,
                turn.has_rivals,
            )
            if choice.is_graded
            else DenseTrial(stage.batch_solver, stage.problem(choice.size))
        )
        seed = self._seed, self.choices.index(choice), turn.number
        return Task(trial, turn.effort, seed, choice.name, sequel if turn.is_heard else None)

    def _is_ready(self, choice: Choice) -> bool:
        """If it is not, its setup_effort has been raised, or it has been closed."""
        siblings = [a for a in self.choices if a.level == choice.level]
        is_asked_for = bool(self._ansatz.size and len(self.levels) <= 3)
        closed = siblings
        try:
            stage = self.stage(choice)
            if not any(a.turns for a in siblings):
                if self._repeats(choice, lambda s: set(s.offered)):
                    raise _Useless
                if choice.setup_effort < stage.effort / 4:
                    choice.setup_effort = stage.effort / 4
                    return False
                if not stage.can_move or self._repeats(choice, lambda s: s.surviving):
                    raise _Useless
            closed = [choice]
            if choice.is_graded:
                if not stage.is_gauge_free:
                    raise _Useless
                return True
            unknowns = stage.unknowns(choice.size) * stage.is_gauge_free
            if unknowns > tuning.MOST_UNKNOWNS and not is_asked_for:
                self._first_limit = self._first_limit or (
                    f"The first has {unknowns} unknowns; the limit is {tuning.MOST_UNKNOWNS}."
                )
                raise _Useless
            if (
                choice.setup_effort < (setup_effort := tuning.DENSE_EFFORT * unknowns**3)
                and not is_asked_for
            ):
                choice.setup_effort = setup_effort
                return False
            if not stage.problem(choice.size).count:
                raise _Useless
            return True
        except LimitError as error:
            is_first = choice.level == self.levels[0]
            if is_first and len(self.levels) <= 3 and (is_asked_for or choice.size == 2):
                raise
            self.has_skipped = True
            self._first_limit = self._first_limit or str(error)
        except _Useless:
            pass
        for other in closed:
            other.weight = 0
        return False

    def _repeats(self, choice: Choice, functions: Callable[[Stage], object]) -> bool:
        running = {a.level: a for a in self.choices if a.turns}
        return any(
            functions(self.stage(a)) == functions(self.stage(choice)) for a in running.values()
        )

    def state(self) -> dict[str, Any]:
        return {
            "turns_taken": self.turns_taken,
            "planned": [vars(turn) | {"choice": turn.choice.name} for turn in self._planned],
            "has_skipped": self.has_skipped,
            "choices": [vars(choice) | choice.name for choice in self.choices],
        }

    def restore(self, state: dict[str, Any]) -> None:
        """A choice that the state lacks starts afresh."""
        self.turns_taken, self.has_skipped = state["turns_taken"], state["has_skipped"]
        for saved in state["choices"]:
            choice = self.named(saved)
            restored = Choice(**saved | {"level": choice.level})
            self.choices[self.choices.index(choice)] = restored
        for saved in state["planned"]:
            self._await(Turn(**saved | {"choice": self.named(saved["choice"])}))

    def named(self, name: dict[str, Any]) -> Choice:
        """The choice with this `name`. One that today's tables lack is added."""
        key = Level(**name["level"]), name["size"], name["is_graded"]
        for choice in self.choices:
            if (choice.level, choice.size, choice.is_graded) == key:
                return choice
        self.choices.append(Choice(*key, weight=0))
        return self.choices[-1]


class _Useless(Exception):
    """An ansatz that cannot hold a pair, adds nothing to another, or is not worth its cost."""


def _due_at(choice: Choice, planned: float) -> float:
    """The more starts have failed, the less another one promises."""
    used = (choice.spent + planned) * (1 + choice.starts / tuning.HALVING_STARTS[choice.is_graded])
    entry = tuning.ENTRY_EFFORT * (choice.size - 1) ** tuning.ENTRY_POWER / choice.weight
    return (used + max(choice.setup_effort, entry)) / choice.weight


def _levels(system: System, ansatz: Ansatz) -> dict[Level, float]:
    """The levels that leave alone what the user has stated."""
    method = method_of(system.kind)
    levels = method.levels(system)
    has_partner = ansatz.second is not None or ansatz.partner_basis is not None
    if ansatz.first is not None or ansatz.basis or ansatz.degree:
        degree = ansatz.degree or 1
        levels = {Level(degree): 1.0, Level(degree, wide=True): tuning.WIDER_WEIGHT}
        if ansatz.degree:
            levels |= method.of_degree(system, degree)
    return {level: weight for level, weight in levels.items() if not (level.wide and has_partner)}
