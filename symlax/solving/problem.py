"""An ansatz as the search and the rounding see it: numbers in, numbers out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from symlax.ansatz.layout import Layout
from symlax.ansatz.table import Terms
from symlax.solving.equations import Equations, flatness, matches
from symlax.solving.solver import Outcome, SparseSolver


class Solver(Protocol):
    """From starts to where they ended. A `rough` solve stops early, at `damping.ROUGH`."""

    def __call__(
        self, starts: np.ndarray, held: np.ndarray, damping: Any, steps: int, rough: bool = False
    ) -> Outcome: ...


Backend = Callable[[Equations], Solver]


class Problem(Protocol):
    """`count` unknowns, which fill the matrices [function, i, j] of a table in natural units."""

    @property
    def count(self) -> int: ...

    @property
    def shape(self) -> tuple[int, int, int]: ...

    @property
    def effort(self) -> float: ...

    @property
    def homes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The first place (function, i, j) of each unknown."""

    @property
    def solve(self) -> Solver: ...

    @property
    def is_rigid(self) -> bool:
        """Whether some entry is fixed, so that L cannot simply be scaled."""

    def normalised(self, weights: np.ndarray) -> Solver:
        """A solver that also demands Σ weights·matrices = 1."""

    def matrices(self, points: np.ndarray) -> np.ndarray: ...

    def jacobian(self, point: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class TableProblem:
    """An ansatz that is linear in its unknowns. It needs no code of its own."""

    layout: Layout
    equations: Equations
    backend: Backend = SparseSolver

    @classmethod
    def pruned(cls, terms: Terms, layout: Layout, backend: Backend = SparseSolver) -> TableProblem:
        """Without the unknowns that nothing can cancel."""
        equations = flatness(terms, layout)
        alive = equations.survivors()
        if alive.all():
            return cls(layout, equations, backend)
        return cls(layout.keeping(alive), equations.keeping(alive), backend)

    def __reduce__(self) -> tuple[Any, ...]:
        return TableProblem, (self.layout, self.equations, self.backend)

    @property
    def count(self) -> int:
        return self.layout.count

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.layout.shape

    @cached_property
    def effort(self) -> float:
        return self.equations.effort

    @cached_property
    def homes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        layout = self.layout
        return layout.f[layout.home], layout.i[layout.home], layout.j[layout.home]

    @property
    def is_rigid(self) -> bool:
        return bool((self.layout.unknown == self.count).any())

    @cached_property
    def solve(self) -> Solver:
        return self.backend(self.equations)

    def normalised(self, weights: np.ndarray) -> Solver:
        layout = self.layout
        value = weights[layout.f, layout.i, layout.j] * layout.weight
        places = np.flatnonzero(value)
        ones = np.full(len(places), self.equations.count)
        return self._with_row(layout.unknown[places], ones, value[places])

    def non_abelian(
        self, left: np.ndarray, right: np.ndarray, weights: np.ndarray, norm: float
    ) -> Solver:
        """A solver that also demands Σ weights·[Σ left·matrices, Σ right·matrices] = 1.

        The equation's coefficients are scaled to this `norm`.
        """
        layout = self.layout
        first, second = np.flatnonzero(left[layout.f]), np.flatnonzero(right[layout.f])
        parts = []
        for a, b, sign in ((first, second, 1), (second, first, -1)):
            inner = matches(layout.j[a], layout.i[b])
            a, b = a[inner[0]], b[inner[1]]
            one, other = (a, b)[::sign]
            value = left[layout.f[one]] * right[layout.f[other]] * weights[layout.i[a], layout.j[b]]
            parts.append((a, b, sign * value * layout.weight[a] * layout.weight[b]))
        a, b, value = map(np.concatenate, zip(*parts, strict=True))
        value *= norm / (np.linalg.norm(value) or 1)
        return self._with_row(layout.unknown[a], layout.unknown[b], value)

    def _with_row(self, p: np.ndarray, q: np.ndarray, value: np.ndarray) -> Solver:
        return self.backend(self.equations.with_row(p, q, value))

    def matrices(self, points: np.ndarray) -> np.ndarray:
        return self.layout.matrices(points)

    def jacobian(self, point: np.ndarray) -> np.ndarray:
        return self.equations.jacobian(point)
