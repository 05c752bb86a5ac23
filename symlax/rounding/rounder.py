"""Round a numerical pair whose gauge is free: try the sparsest gauges, and keep the tidiest."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import sympy as sp

from symlax.ansatz.layout import Layout, Place
from symlax.ansatz.table import Table
from symlax.rounding.exact import Draft, Rounded, Sparse, TooManyParametersError, make_exact
from symlax.rounding.gauge import are_alike, sparse_gauges
from symlax.rounding.sparsify import Pinned, pin, recentre, settle
from symlax.rounding.specialise import near
from symlax.runner import Deadline
from symlax.solving import tuning
from symlax.solving.damping import ALWAYS, FREE
from symlax.solving.elimination import Equation
from symlax.solving.equations import flatness
from symlax.solving.guided_field import FAILURES, GuidedField, RoundingError
from symlax.solving.merit import Judge, MechanicsJudge, Merit
from symlax.solving.methods import method_of
from symlax.solving.problem import TableProblem
from symlax.solving.states import gaussian


def round_pair(table: Table, judge: Judge, matrices: np.ndarray, merit: Merit) -> Rounded | None:
    """The exact family through `matrices[f, i, j]`, which are traceless and in natural units."""
    size = matrices.shape[-1]
    # Two diagonal entries are sparsest as a, -a. More are sparser with a trace.
    traceless = size == 2
    if isinstance(judge, MechanicsJudge) and (size > 2 or judge.wants_trace(merit)):
        traces = judge.traces @ gaussian(np.random.default_rng(0), judge.traces.shape[1])
        matrices, traceless = matrices.copy(), False
        matrices[: table.split] += traces[:, None, None] * np.eye(size)
    rounder = _Rounder(table, judge, traceless)
    can_be_real = not table.terms.values.imag.any()
    best: Draft | None = None
    tried: list[np.ndarray] = []
    fewest = np.inf
    for gauge, ready in rounder.gauges(matrices, merit):
        is_served = best is not None and best.merit.keeps(merit)
        # Sparsifying may still clear some entries, but seldom half of them.
        if is_served and np.count_nonzero(gauge) > tuning.DENSER_GAUGE**2 * fewest:
            break
        if is_served and any(are_alike(gauge, other, table) for other in tried):
            continue
        if pinned := ready or rounder.sparsified(gauge):
            entries = int(np.count_nonzero(pinned.matrices))
            if is_served and entries > tuning.DENSER_GAUGE * fewest:
                break
            with suppress(*FAILURES):
                found = rounder.exact(pinned)
                tried.append(gauge)
                if best is None or found.rank(can_be_real) < best.rank(can_be_real):
                    best, fewest = found, entries
        if Deadline.has_passed() or (
            best and best.merit.keeps(merit) and best.is_plain(can_be_real)
        ):
            break
    with suppress(*FAILURES):
        return best.finished() if best else None
    return None


class _Rounder:
    def __init__(self, table: Table, judge: Judge, traceless: bool) -> None:
        self._table, self._judge, self._traceless = table, judge, traceless
        self._is_scalable = method_of(table.setting.system.kind).is_scalable
        self._needs_lam = not self._is_scalable
        self._problems: dict[bytes, TableProblem] = {}

    def gauges(
        self, matrices: np.ndarray, merit: Merit
    ) -> Iterator[tuple[np.ndarray, Pinned | None]]:
        """The matrices in each gauge, the sparsest first, which comes already `sparsified`.

        Spare freedom hides the best gauges, so they are sought again once it is used up.
        """
        problem = self._problem(matrices)
        matrices = recentre(problem, problem.layout.points(matrices))[1]
        if self._is_scalable:
            self._needs_lam = not self._judge.merit(matrices[None], matrices[None][:0]).keeps(merit)
        gauges = sparse_gauges(matrices)
        first = next(filter(None, map(self.sparsified, gauges[:2])), None)
        if first is None:
            return
        if (first.held == ALWAYS).any():
            gauges = sparse_gauges(first.matrices)
            if ((gauges[0] != 0) != (first.matrices != 0)).any():
                first = self.sparsified(gauges[0]) or first
        yield gauges[0], first
        for gauge in gauges[1 : tuning.MOST_GAUGES]:
            yield gauge, None

    def _problem(self, matrices: np.ndarray) -> TableProblem:
        mask = matrices != 0
        if (key := mask.tobytes()) not in self._problems:
            layout = Layout.of_mask(mask, traceless=self._traceless)
            self._problems[key] = TableProblem(layout, flatness(self._table.terms, layout))
        return self._problems[key]

    def sparsified(self, matrices: np.ndarray) -> Pinned | None:
        size, split = matrices.shape[-1], self._table.split
        problem = self._problem(matrices)
        layout = problem.layout
        points, held, solved = settle(
            problem, layout.points(matrices)[None], np.full((1, layout.count), FREE)
        )
        if not solved[0]:
            return None
        start = Pinned(problem, self._judge, split, points[0], held[0])
        f = problem.homes[0]
        order = np.lexsort((-f, f >= split))
        # The diagonal gauge remains, with the scale of L and with λ, if the merit needs it.
        least = size - 1 + self._is_scalable + self._needs_lam
        return pin(start, np.zeros(layout.count), order, least)

    def exact(self, pinned: Pinned) -> Draft:
        table, problem = self._table, pinned.problem
        places: list[Place] = list(zip(*(index.tolist() for index in problem.homes), strict=True))
        units = table.units[problem.homes[0]]
        chosen, point = self._diagonal_gauge(places, pinned.point * units)
        known: dict[Place, sp.Expr] = {places[k]: sp.S.One for k in chosen}
        try:
            return self._from_values(pinned, point, known)
        except TooManyParametersError:
            pass
        # Work in the numerical gauge, in which each entry is this multiple of its true value.
        multiples = np.divide(pinned.point, point, where=point != 0, out=np.ones_like(point))
        held, values = pinned.held.copy(), [near(value) for value in point]
        held[chosen] = ALWAYS
        start = replace(pinned, held=held)
        order = np.argsort(problem.homes[0], kind="stable")
        fixed = pin(start, np.array(values, float) * multiples, order, 0)
        known |= {
            places[k]: values[k] for k in np.flatnonzero((fixed.held != held) & (fixed.point != 0))
        }
        try:
            return self._from_values(fixed, fixed.point / multiples, known)
        except TooManyParametersError:
            raise RoundingError("the family is not a curve") from None

    def _from_values(self, pinned: Pinned, point: np.ndarray, known: dict[Place, sp.Expr]) -> Draft:
        def ties(field: GuidedField, number: dict[Place, int]) -> list[Equation]:
            diagonals = [
                (number[f, 0, 0], number[f, 1, 1])
                for f, i, j in number
                if i == j == 0 and self._traceless
            ]
            return [[(field.ring.one, (k,)) for k in diagonal] for diagonal in diagonals]

        matrices = pinned.problem.matrices(point[None])[0]
        return make_exact(self._table, Sparse(matrices, pinned, known, ties, np.zeros(0), True))

    def _diagonal_gauge(
        self, places: list[Place], point: np.ndarray
    ) -> tuple[list[int], np.ndarray]:
        """Entries that a diagonal gauge and L's scale make 1 with no root, and the point then."""
        f, i, j = np.array(places).T
        identity = np.eye(max(i.max(), j.max()) + 1, dtype=int)
        weights = np.column_stack(
            [identity[i] - identity[j], (f < self._table.split) & self._is_scalable]
        )
        rest, chosen = weights * (point != 0)[:, None], []
        for k in np.lexsort((i > j, f)):
            if (np.abs(rest[k]) == 1).any():
                column = np.flatnonzero(np.abs(rest[k]) == 1)[0]
                rest = rest - np.outer(rest[:, column], rest[k] * rest[k, column])
                chosen.append(int(k))
        logarithms = np.linalg.lstsq(weights[chosen], -np.log(point[chosen]), rcond=None)[0]
        return chosen, point * np.exp(weights @ logarithms)
