"""One worker's task: starts on one ansatz, or on several gradings of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symlax.ansatz.gradings import Gradings, usable
from symlax.ansatz.layout import Layout
from symlax.search.bench import BATCH_EFFORT, Bench, Report
from symlax.search.matrices import clearance, unsolvability
from symlax.search.problem import Problem
from symlax.search.samples import gaussian

#: Past this a start takes so long that an ansatz is tried only if the user asks for it.
MOST_UNKNOWNS = 420
_TERM_EFFORT, _DRAW_EFFORT, _SMALL_EFFORT = 3e-7, 1.5e-6, 2e-5


@dataclass(frozen=True)
class DenseTrial:
    """Batches of starts on one problem, until the effort is spent or one of them suffices."""

    bench: Bench
    problem: Problem

    def __call__(self, effort: float, draw: np.random.Generator) -> Report:
        report = Report()
        starts = 8 * int(np.clip(max(0.01, effort / 4) / (160 * self.problem.effort), 1, 32))
        # An ansatz such as a block-diagonal one has no irreducible members at all.
        members = self.problem.matrices(gaussian(draw, 4, self.problem.count))
        quality = clearance if (clearance(members) > 1e-4).any() else unsolvability
        while report.effort < effort and not report.has_enough:
            self.bench.run(self.problem, starts, draw, report, quality)
        return report


@dataclass(frozen=True)
class GradedTrial:
    """One batch of `starts` on each grading that has not been `seen`."""

    bench: Bench
    gradings: Gradings
    size: int
    starts: int
    seen: frozenset[int]

    def __call__(self, effort: float, draw: np.random.Generator) -> Report:
        bench = self.bench
        draws = int(np.clip(0.2 * effort / (_DRAW_EFFORT * self.size**2), 64, 2000))
        report = Report(effort=2e-3 + _DRAW_EFFORT * draws * self.size**2)
        for key, mask in self.gradings.masks(self.size, draws, draw).items():
            if key in self.seen or mask.sum() > MOST_UNKNOWNS:
                continue
            report.gradings.append(key)
            problem = bench.problem(Layout.of_mask(mask, traceless=True))
            report.effort += BATCH_EFFORT + _TERM_EFFORT * len(problem.equations.row)
            if usable(problem.layout.mask[None, : bench.terms.split], bench.judge.needs)[0]:
                # A small grading is cheaper to solve than to set up, so it gets more starts.
                for _ in range(int(np.clip(_SMALL_EFFORT / problem.effort, 1, 2))):
                    starts = self.starts * int(np.clip(_SMALL_EFFORT / problem.effort / 2, 1, 3))
                    if not report.has_enough:
                        bench.run(problem, starts, draw, report)
            if report.effort > effort or report.has_enough:
                return report
        report.exhausted = len(report.gradings) <= 1
        return report
