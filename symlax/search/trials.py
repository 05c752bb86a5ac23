"""One worker's task: run starts on one ansatz, or on several gradings of it, and judge them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from symlax.ansatz.gradings import Gradings, usable
from symlax.ansatz.layout import Layout
from symlax.ansatz.table import Terms
from symlax.search.family import assess
from symlax.search.matrices import CLEAR, clearance, unsolvability
from symlax.search.merit import FieldJudge, Judge, Merit
from symlax.search.problem import Backend, LinearProblem, Problem
from symlax.search.samples import gaussian
from symlax.search.starts import solve_fields, solve_mechanics

MOST_GRADED_ENTRIES = 400

# Efforts are estimates in seconds. They steer the budget, which must not depend on the clock.
_BATCH_EFFORT, _MERIT_EFFORT, _TERM_EFFORT, _DRAW_EFFORT = 5e-4, 7e-4, 3e-7, 1.5e-6
_JUDGED_PER_BATCH = 3


@dataclass(frozen=True)
class Candidate:
    """A solution, as its unknowns and as matrices [function, i, j]."""

    point: np.ndarray
    matrices: np.ndarray
    merit: Merit
    is_hollow: bool = False


@dataclass
class Report:
    """`closest` is the least squared residual of a start that ended irreducible but not flat."""

    starts: int = 0
    flat: int = 0
    unknowns: int = 0
    effort: float = 0.0
    closest: float = np.inf
    candidates: list[Candidate] = field(default_factory=list)
    gradings: list[int] = field(default_factory=list)
    exhausted: bool = False


def run_batch(
    problem: Problem,
    terms: Terms,
    judge: Judge,
    starts: int,
    draw: np.random.Generator,
    report: Report,
    quality: Callable[[np.ndarray], np.ndarray] = clearance,
) -> None:
    solve = solve_fields if isinstance(judge, FieldJudge) else solve_mechanics
    outcome = solve(problem, terms, starts, draw)
    report.starts += starts
    report.unknowns = max(report.unknowns, int(problem.count))
    report.flat += int(outcome.solved.sum())
    report.effort += _BATCH_EFFORT + problem.effort * outcome.steps.sum()
    near = np.flatnonzero((outcome.costs < 1e-2) & (np.abs(outcome.points).max(axis=1) < 1e3))
    if not len(near):
        return
    matrices = problem.matrices(outcome.points[near])
    feeling = _feeling(matrices[:, : terms.split], judge.needs)
    clear = quality(matrices)
    good = (feeling > 0) & (clear > CLEAR)
    solved = outcome.solved[near]
    report.closest = outcome.costs[near[good & ~solved]].min(initial=report.closest)
    order = np.flatnonzero(good & solved)
    if not len(order):
        return
    order = order[np.lexsort((-clear[order], -feeling[order]))][:64]
    hollow = judge.are_hollow(matrices[order])
    chosen = [
        (k, False) for k in order[~hollow][_most_different(matrices[order[~hollow], : terms.split])]
    ]
    # Hollow pairs are common and a last resort, so one in each task is enough.
    if not any(candidate.is_hollow for candidate in report.candidates):
        chosen += [(k, True) for k in order[hollow][:1]]
    for k, is_hollow in chosen:
        point = outcome.points[near[k]]
        merit = assess(problem, judge, point)[0]
        report.effort += _MERIT_EFFORT + 80 * problem.effort
        if judge.is_useful(merit):
            report.candidates.append(Candidate(point, matrices[k], merit, is_hollow))
            if judge.suffices(merit):
                return


@dataclass(frozen=True)
class DenseTrial:
    """Batches of starts on one problem, until the effort is spent or one of them suffices."""

    problem: Problem
    terms: Terms
    judge: Judge

    def __call__(self, effort: float, draw: np.random.Generator) -> Report:
        report = Report()
        starts = 8 * int(np.clip(min(effort, 0.01) / (160 * self.problem.effort), 1, 32))
        # An ansatz such as a block-diagonal one has no irreducible members at all.
        members = self.problem.matrices(gaussian(draw, 4, self.problem.count))
        quality = clearance if (clearance(members) > 1e-4).any() else unsolvability
        while report.effort < effort and not _has_enough(report, self.judge):
            run_batch(self.problem, self.terms, self.judge, starts, draw, report, quality)
        return report


@dataclass(frozen=True)
class GradedTrial:
    """One batch of `starts` on each grading that has not been `seen`."""

    gradings: Gradings
    terms: Terms
    judge: Judge
    size: int
    starts: int
    seen: frozenset[int]
    backend: Backend

    def __call__(self, effort: float, draw: np.random.Generator) -> Report:
        draws = int(np.clip(0.2 * effort / (_DRAW_EFFORT * self.size**2), 64, 2000))
        report = Report(effort=2e-3 + _DRAW_EFFORT * draws * self.size**2)
        for key, mask in self.gradings.masks(self.size, draws, draw).items():
            if key in self.seen or mask.sum() > MOST_GRADED_ENTRIES:
                continue
            report.gradings.append(key)
            layout = Layout.of_mask(mask, traceless=True)
            problem = LinearProblem.pruned(self.terms, layout, self.backend)
            report.effort += _BATCH_EFFORT + _TERM_EFFORT * len(problem.equations.row)
            left = problem.layout.mask[: self.terms.split]
            if usable(left[None], self.judge.needs)[0]:
                run_batch(problem, self.terms, self.judge, self.starts, draw, report)
            if report.effort > effort or _has_enough(report, self.judge):
                return report
        report.exhausted = len(report.gradings) <= 1
        return report


def _feeling(first: np.ndarray, needs: np.ndarray) -> np.ndarray:
    """How many of the variables each first matrix holds, apart from its trace."""
    size = first.shape[-1]
    first = first - np.einsum("sfii,jk->sfjk", first, np.eye(size) / size)
    norms = np.linalg.norm(first, axis=(2, 3))
    return ((norms > 1e-3 * norms.max(axis=1, keepdims=True) + 1e-4) @ needs.T).sum(axis=1)


def _most_different(first: np.ndarray) -> list[int]:
    """The first solution and a few others, which differ in the invariants tr U_a U_b."""
    if not len(first):
        return []
    traces = np.einsum("saij,sbji->sab", first[:32], first[:32]).reshape(len(first[:32]), -1)
    traces /= np.linalg.norm(traces, axis=1, keepdims=True) + 1e-30
    likeness, chosen = np.abs(traces @ traces.conj().T), [0]
    while len(chosen) < min(_JUDGED_PER_BATCH, len(traces)):
        nearest = likeness[chosen].max(axis=0)
        nearest[chosen] = 2
        chosen.append(int(nearest.argmin()))
    return chosen


def _has_enough(report: Report, judge: Judge) -> bool:
    return any(judge.suffices(c.merit) and not c.is_hollow for c in report.candidates)
