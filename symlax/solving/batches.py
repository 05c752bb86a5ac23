"""One batch of starts on one problem, and what its solutions are worth."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from symlax.ansatz.layout import Layout
from symlax.ansatz.table import Terms
from symlax.solving import tuning
from symlax.solving.damping import ALWAYS, FREE, ROUGH, SOLVED
from symlax.solving.family import assess
from symlax.solving.matrices import clearance
from symlax.solving.merit import Judge, Merit
from symlax.solving.problem import Backend, Problem, TableProblem
from symlax.solving.solver import Outcome
from symlax.solving.starts import Starts

#: How far from trivial each set of matrices is.
Quality = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Candidate:
    """A solution, as its unknowns and as matrices [function, i, j]."""

    point: np.ndarray
    matrices: np.ndarray
    merit: Merit
    is_hollow: bool = False


@dataclass
class BatchReport:
    """`closest` is the least residual of a start that missed, over its distance from a fake.

    A scan reports `constants`: values [sample, symbol] on one component of the solutions.
    If it `has_enough`, the last candidate looks genuine, and `sequel` is what a worker made of it.
    """

    starts: int = 0
    flat: int = 0
    unknowns: int = 0
    effort: float = 0.0
    closest: float = np.inf
    candidates: list[Candidate] = field(default_factory=list)
    constants: list[np.ndarray] = field(default_factory=list)
    gradings: list[int] = field(default_factory=list)
    has_enough: bool = False
    is_barren: bool = False
    sequel: Any = None


class Solutions(NamedTuple):
    """The promising ones first."""

    points: np.ndarray
    matrices: np.ndarray


@dataclass(frozen=True)
class BatchSolver:
    """All that a worker needs of a table, in plain arrays."""

    terms: Terms
    judge: Judge
    starts: Starts
    backend: Backend

    def problem(self, layout: Layout) -> TableProblem:
        return TableProblem.pruned(self.terms, layout, self.backend)

    def solutions(
        self,
        problem: Problem,
        starts: int,
        draw: np.random.Generator,
        report: BatchReport,
        quality: Quality,
    ) -> Solutions:
        """Run the starts, and keep those that ended flat but not trivial."""
        launch = self.starts(problem, self.terms, starts, draw)
        rough = launch.solve(*launch[1:], tuning.ROUGH_STEPS, rough=True)
        report.starts += starts
        report.unknowns = max(report.unknowns, int(problem.count))
        report.flat += int((rough.costs < ROUGH).sum())
        report.effort += tuning.BATCH_EFFORT + tuning.ROUGH_SHARE * problem.effort * rough.work
        kept = self._promising(problem, rough, ROUGH, report, quality)[: tuning.KEPT_PER_BATCH]
        points = rough.points[kept]
        if len(kept):
            held = np.where(launch.held[kept] == ALWAYS, ALWAYS, FREE)
            fine = launch.solve(points, held, tuning.POLISH_DAMPING, tuning.MOST_STEPS)
            report.effort += tuning.BATCH_EFFORT + problem.effort * fine.work
            points = fine.points[self._promising(problem, fine, SOLVED, report, quality)]
        return Solutions(points, problem.matrices(points))

    def _promising(
        self, problem: Problem, ends: Outcome, goal: float, report: BatchReport, quality: Quality
    ) -> np.ndarray:
        """The starts that reached the goal and are not trivial, the best first."""
        near = np.flatnonzero(
            (ends.costs < tuning.NEAR_MISS_COST)
            & (np.abs(ends.points).max(axis=1) < tuning.LARGEST_ENTRY)
        )
        if not len(near):
            return near
        matrices, wanted = problem.matrices(ends.points[near]), len(self.judge.needs)
        dependence = _dependence(matrices[:, : self.terms.split], self.judge.needs)
        matters = dependence >= np.where(ends.costs[near] < goal, 1, max(wanted, 1))
        near, matrices, dependence = near[matters], matrices[matters], dependence[matters]
        if not len(near):
            return near
        clear, costs = quality(matrices), ends.costs[near]
        missed = (costs > max(goal, 1e-12)) & (clear > tuning.CLEAR)
        if missed.any():
            substance = np.minimum(clear[missed], self.judge.substance(matrices[missed]))
            misses = costs[missed] ** 0.5 / np.clip(substance, 1e-9, 1)
            report.closest = min(report.closest, misses.min())
        order = np.lexsort((-clear, -dependence))
        return near[order[((costs < goal) & (clear > tuning.CLEAR))[order]]]

    def run(
        self,
        problem: Problem,
        starts: int,
        draw: np.random.Generator,
        report: BatchReport,
        quality: Quality = clearance,
    ) -> None:
        points, matrices = self.solutions(problem, starts, draw, report, quality)
        if not len(points):
            return
        hollow = self.judge.are_hollow(matrices)
        chosen = list(
            np.flatnonzero(~hollow)[_most_different(matrices[~hollow, : self.terms.split])]
        )
        # Hollow pairs are common and a last resort, so one in some tasks is enough.
        effort = tuning.MERIT_EFFORT + 80 * problem.effort
        is_worth_it = effort < tuning.CHEAP_MERIT or draw.random() < tuning.HOLLOW_CHANCE
        if is_worth_it and not any(candidate.is_hollow for candidate in report.candidates):
            chosen += list(np.flatnonzero(hollow)[:1])
        for k in chosen:
            merit = assess(problem, self.judge, points[k])[0]
            report.effort += effort
            if self.judge.is_useful(merit):
                report.candidates.append(Candidate(points[k], matrices[k], merit, bool(hollow[k])))
                if self.judge.suffices(merit) and not hollow[k]:
                    report.has_enough = True
                    return


def _dependence(first: np.ndarray, needs: np.ndarray) -> np.ndarray:
    """How many of the variables each first matrix holds, apart from its trace."""
    size = first.shape[-1]
    squares = (first.real**2 + first.imag**2).sum(axis=(2, 3))
    norms = np.abs(squares - np.abs(np.trace(first, axis1=2, axis2=3)) ** 2 / size) ** 0.5
    return ((norms > 1e-3 * norms.max(axis=1, keepdims=True) + 1e-4) @ needs.T).sum(axis=1)


def _most_different(first: np.ndarray) -> list[int]:
    """The first solution and a few others, which differ in the invariants tr U_a U_b."""
    if not len(first):
        return []
    traces = np.einsum("saij,sbji->sab", first[:32], first[:32]).reshape(len(first[:32]), -1)
    traces /= np.linalg.norm(traces, axis=1, keepdims=True) + 1e-30
    likeness, chosen = np.abs(traces @ traces.conj().T), [0]
    while len(chosen) < min(tuning.JUDGED_PER_BATCH, len(traces)):
        nearest = likeness[chosen].max(axis=0)
        nearest[chosen] = 2
        chosen.append(int(nearest.argmin()))
    return chosen
