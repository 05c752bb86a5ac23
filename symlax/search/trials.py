"""One worker's task: starts on one ansatz, or on several gradings of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symlax.ansatz.gradings import Gradings, usable
from symlax.ansatz.layout import Layout
from symlax.solving import tuning
from symlax.solving.batches import BatchReport, BatchSolver
from symlax.solving.matrices import clearance, tolerant, unsolvability
from symlax.solving.problem import Problem
from symlax.solving.states import gaussian


@dataclass(frozen=True)
class DenseTrial:
    """Batches of starts on one problem, until the effort is spent or one of them suffices."""

    batch_solver: BatchSolver
    problem: Problem

    def __call__(self, effort: float, draw: np.random.Generator) -> BatchReport:
        report = BatchReport()
        starts = _starts(self.problem, max(tuning.CHEAP_BATCH, effort / 4), 8, 256)
        # An ansatz such as a block-diagonal one has no irreducible matrices at all.
        examples = self.problem.matrices(gaussian(draw, 4, self.problem.count))
        quality = clearance if (clearance(examples) > 1e-4).any() else unsolvability
        while report.effort < effort and not report.has_enough:
            self.batch_solver.run(self.problem, starts, draw, report, quality)
        return report


@dataclass(frozen=True)
class GradedTrial:
    """One batch on each of the gradings that are frequent, large and least often `seen`.

    One that would cost more than the `allowance` is put off. If it `has_rivals`, tasks that have
    seen the same, the order is shuffled a little. `number` counts the ansatz's turns.
    """

    batch_solver: BatchSolver
    gradings: Gradings
    size: int
    number: int
    seen: list[int]
    allowance: float
    has_rivals: bool

    def __call__(self, effort: float, draw: np.random.Generator) -> BatchReport:
        batch_solver, (least, most) = self.batch_solver, tuning.GRADING_DRAWS
        each = tuning.DRAW_EFFORT * self.size**2
        draws = int(min(0.1 * effort / each, most))
        if draws <= least:
            number, turn = divmod(self.number - 1, tuning.TURNS_PER_DRAW)
            keys, masks, frequency = self.gradings.kept(self.size, least, number)
            draws = 0 if turn else least
        else:
            keys, masks, frequency = self.gradings.masks(self.size, draws, draw)
        report = BatchReport(effort=tuning.BATCH_EFFORT + each * draws)
        entries, seen = masks.sum(axis=(1, 2, 3)), Counter(self.seen)
        repeats = np.array([1 + seen[key] for key in keys])
        promise = frequency * entries**tuning.SIZE_POWER / repeats**tuning.REPEAT_POWER
        promise *= np.exp(self.has_rivals * draw.standard_normal(len(keys)))
        is_possible = entries <= tuning.MOST_UNKNOWNS
        is_cheap = tuning.GRADED_EFFORT * entries**3 <= self.allowance
        order = np.argsort(-promise, kind="stable")
        for k in order[(is_possible & is_cheap)[order]]:
            problem = batch_solver.problem(Layout.of_mask(masks[k], traceless=True))
            report.effort += tuning.BATCH_EFFORT + tuning.TERM_EFFORT * len(problem.equations.row)
            first = problem.layout.mask[None, : batch_solver.terms.split]
            if not usable(first, batch_solver.judge.needs)[0]:
                report.gradings += [keys[k]] * tuning.UNUSABLE_REPEATS
                continue
            report.gradings.append(keys[k])
            batches = tuning.PRINCIPAL_BATCHES.get(self.size, 1)
            for _ in range(batches if batches > 1 and self.gradings.is_principal(masks[k]) else 1):
                if not report.has_enough:
                    starts = _starts(problem, max(tuning.CHEAP_BATCH, effort / 20), 16, 32)
                    batch_solver.run(problem, starts, draw, report)
            if report.effort > effort or report.has_enough:
                return report
        if (is_possible & ~is_cheap).any():
            # What the task did not use goes towards the gradings that wait.
            report.effort = max(report.effort, effort)
        else:
            report.is_barren = not report.starts
        return report


def _starts(problem: Problem, effort: float, least: int, most: int) -> int:
    """About as many as take this effort, in whole packs of lanes."""
    affordable = effort / (tuning.START_STEPS * tuning.ROUGH_SHARE * problem.effort)
    return int(min(max(affordable, least), most)) // 8 * 8


#: What a worker does with the report on a choice, which is given by its name.
Sequel = Callable[[dict[str, Any], BatchReport], Any]


@dataclass(frozen=True)
class Task:
    trial: DenseTrial | GradedTrial
    effort: float
    seed: tuple[int, ...]
    choice: dict[str, Any]
    sequel: Sequel | None


def perform(task: Task) -> BatchReport:
    report = BatchReport(effort=task.effort)
    with tolerant():
        report = task.trial(task.effort, np.random.default_rng(task.seed))
    if task.sequel and report.has_enough:
        report.sequel = task.sequel(task.choice, report)
    return report
