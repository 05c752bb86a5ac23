"""A family of equations: its free constants join the unknowns of the pair."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy as sp

from symlax.ansatz.layout import Layout
from symlax.ansatz.numbers import stand_ins
from symlax.ansatz.table import Setting, Table, Terms, survivors
from symlax.search.constants import Constants, split_terms
from symlax.solving import tuning
from symlax.solving.batches import BatchReport, BatchSolver, Quality
from symlax.solving.damping import FIRST_STEP, FREE
from symlax.solving.equations import Equations, expand
from symlax.solving.matrices import clearance
from symlax.solving.problem import Problem, Solver, TableProblem
from symlax.solving.solver import Outcome
from symlax.solving.stages import Stage
from symlax.solving.states import gaussian
from symlax.systems import System


@dataclass(frozen=True)
class FamilyProblem(TableProblem):
    """Its equations have further unknowns: the constants, then `products` of them with entries.

    Its solvers take starts for the entries alone, draw the constants, and return all unknowns.
    They also go on from what they returned.
    """

    constants: Constants | None = None
    products: np.ndarray | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return FamilyProblem, (
            self.layout,
            self.equations,
            self.backend,
            self.constants,
            self.products,
        )

    def completed(self, entries: np.ndarray, symbols: np.ndarray) -> np.ndarray:
        assert self.constants is not None and self.products is not None
        points = np.hstack([entries, self.constants.values(symbols)])
        return np.hstack([points, points[:, self.products].prod(axis=2)])

    def _drawing(
        self,
        solve: Solver,
        starts: np.ndarray,
        held: np.ndarray,
        damping: Any,
        steps: int,
        rough: bool = False,
    ) -> Outcome:
        assert self.constants is not None
        holding = np.full((len(starts), self.equations.count), FREE)
        holding[:, : self.count] = held
        if starts.shape[1] > self.count:
            return solve(starts, holding, damping, steps, rough)
        # The starts are random, so they can seed the constants: mostly real, and of many sizes.
        draw = np.random.default_rng(np.abs(starts).sum(axis=1).view(np.uint64)[:4])
        phases = gaussian(draw, len(starts), len(self.constants.units))
        phases = np.where(
            draw.random((len(starts), 1)) < 0.7, np.sign(phases.real), phases / abs(phases)
        )
        points = self.completed(starts, phases * np.exp(draw.uniform(-1.5, 2.3, phases.shape)))
        holding[:, self.count : self.count + self.constants.count] = FIRST_STEP
        return solve(points, holding, damping, steps + 20, rough)

    @cached_property
    def solve_all(self) -> Solver:
        return self.backend(self.equations)

    @cached_property
    def solve(self) -> Solver:
        return partial(self._drawing, self.solve_all)

    def _with_row(self, p: np.ndarray, q: np.ndarray, value: np.ndarray) -> Solver:
        return partial(self._drawing, super()._with_row(p, q, value))

    def matrices(self, points: np.ndarray) -> np.ndarray:
        return self.layout.matrices(points[:, : self.count])


@dataclass(frozen=True)
class FamilyBatchSolver(BatchSolver):
    """Reports where in the family the flat pairs lie. Whether they are genuine is settled later."""

    spread: Terms
    constants: Constants

    def problem(self, layout: Layout) -> TableProblem:
        problem = self._unpruned(layout)
        alive = problem.equations.survivors()[: layout.count]
        return problem if alive.all() else self._unpruned(layout.keeping(alive))

    def _unpruned(self, layout: Layout) -> FamilyProblem:
        row, term, first, second, sign = expand(self.spread, layout)
        unknown, weight = np.append(layout.unknown, -1), np.append(layout.weight, 1)
        value = self.spread.values[term] * weight[first] * weight[second] * sign
        own, factor = layout.count, self.constants.factor[term]
        p, q, factor = unknown[first], unknown[second], np.where(factor < 0, -1, own + factor)
        is_cubic = (factor >= 0) & (q >= 0)
        products, place = np.unique(
            np.column_stack([q, factor])[is_cubic], axis=0, return_inverse=True
        )
        q = np.where(q < 0, factor, q)
        q[is_cubic] = own + self.constants.count + place.ravel()
        shifted = [
            (own + r[0], own + r[1])
            if isinstance(r, tuple)
            else {k + own * (k >= 0): w for k, w in r.items()}
            for r in self.constants.made
        ]
        more: list[tuple[int, int, int, complex]] = []
        for k, recipe in enumerate(
            [*shifted, *map(tuple, products)], own + len(self.constants.units)
        ):
            at = row.max(initial=0) + 1 + k
            if isinstance(recipe, tuple):
                more += [(at, k, -1, -1), (at, recipe[0], recipe[1], 1)]
            else:
                more += [(at, -1, -1, -1), *((at, k, other, w) for other, w in recipe.items())]
        if more:
            row, p, q, value = map(
                np.concatenate,
                zip((row, p, q, value), map(np.array, zip(*more, strict=True)), strict=True),
            )
        count = own + self.constants.count + len(products)
        equations = Equations.collect(count, row, p % (count + 1), q % (count + 1), value)
        return FamilyProblem(layout, equations, self.backend, self.constants, products)

    def run(
        self,
        problem: Problem,
        starts: int,
        draw: np.random.Generator,
        report: BatchReport,
        quality: Quality = clearance,
    ) -> None:
        assert isinstance(problem, FamilyProblem)
        points = self.solutions(problem, starts, draw, report, quality).points
        if not len(points):
            return
        own = slice(problem.count, problem.count + len(self.constants.units))
        distinct = np.unique(points[:, own].round(3), axis=0, return_index=True)[1]
        points = points[np.sort(distinct)[:24]]
        pushed = self._pushed(problem, points, tuning.PUSH, draw, report)
        shifts = np.abs(pushed.points[:, own] - points[:, own]).max(axis=1)
        for k in np.flatnonzero(pushed.solved & (shifts < tuning.RETURNED)):
            report.constants.append(
                np.array([points[k, own], pushed.points[k, own]]) * self.constants.units
            )
        moving = np.flatnonzero(pushed.solved & (shifts >= tuning.RETURNED))
        if (
            len(moving)
            and len(self.constants.units) > 1
            and not any(len(m) > 2 for m in report.constants)
        ):
            cloud = np.tile(points[draw.choice(moving)], (tuning.CURVE_SAMPLES, 1))
            for _ in range(2):
                pushed = self._pushed(problem, cloud, 4 * tuning.PUSH, draw, report)
                cloud[pushed.solved] = pushed.points[pushed.solved]
            report.constants.append(cloud[:, own] * self.constants.units)

    def _pushed(
        self,
        problem: FamilyProblem,
        points: np.ndarray,
        size: float,
        draw: np.random.Generator,
        report: BatchReport,
    ) -> Outcome:
        """Push the constants and solve again. They spring back unless the family follows."""
        own = slice(problem.count, problem.count + len(self.constants.units))
        symbols = points[:, own] + size * gaussian(draw, len(points), len(self.constants.units))
        held = np.full(points.shape[1], FREE)
        held[own] = FIRST_STEP
        outcome = problem.solve_all(
            problem.completed(points[:, : problem.count], symbols), held, 1e-3, 50
        )
        report.effort += problem.effort * max(outcome.steps.sum(), 80)
        return outcome


class FamilyStage(Stage):
    def stand_ins(self, system: System) -> dict[sp.Symbol, complex]:
        """Values at which the symbols' terms are as large as the others."""
        rough = stand_ins(system)
        scales = Setting(system, rough).dimensions.symbol_scales()
        return {symbol: value * scales[symbol] for symbol, value in rough.items()}

    @cached_property
    def batch_solver(self) -> BatchSolver:
        spread, constants = split_terms(self.table)
        return FamilyBatchSolver(
            self.terms, self.judge, self.method.starts, self.engine.for_tables, spread, constants
        )

    @cached_property
    def table(self) -> Table:
        """A function is not ruled out by a term that vanishes for some values of the symbols."""
        table = Table(*self.bases)
        terms, symbols = table.terms, table.setting.model.constants
        varies = np.array(
            [
                any(symbols.generators[k].expression.free_symbols for k in c.support())
                for c in table.exact
            ]
        )
        twice = np.concatenate([np.arange(len(varies)), np.flatnonzero(varies)])
        table.terms = replace(
            terms, alive=survivors(terms.row[twice], terms.f[twice], terms.g[twice], terms.count)
        )
        return table
