"""Choosing among the terms of a Lagrangian, by the χ² that each explains."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from symlax.learning.action import Action
from symlax.learning.stepwise import Regression, unit_gram
from symlax.learning.terms import Candidate

#: Terms are chosen as if a force of this relative size were always unexplained, as an
#: integrator's error is.
CHOOSING = 3e-5
#: The χ² that a term must explain, and by which it must beat a rival for its place.
SIGNIFICANT, DISTINCT = 30.0, 8.0
#: What is not noise does not average out. A term must explain this share of it too.
EXPLORING, SYSTEMATIC = 0.01, 0.15


class Choice:
    """Sparse regression on some of the terms, in units of χ²."""

    def __init__(
        self,
        gram: np.ndarray,
        action: Action,
        every: Sequence[Candidate],
        allowed: list[int],
        share: float,
    ) -> None:
        self.allowed, self._gram = allowed, gram
        self._masses = [
            [i for i in allowed if every[i].is_mass and every[i].speeds == (k, k)]
            for k in range(action.size)
        ]
        self.threshold = SIGNIFICANT + share * action.unexplained
        # With as much error in the equations as in the target, the best scale of L is 1/2.
        self._unit = 4 * action.equations
        part = unit_gram(gram[np.ix_([*allowed, -1], [*allowed, -1])])
        self._regression = Regression(
            part, 2 * action.equations, math.sqrt(self.threshold / self._unit)
        )

    def _inner(self, chosen: Sequence[int]) -> list[int]:
        return [self.allowed.index(i) for i in chosen if i in self.allowed]

    def _with_masses(self, inner: list[int]) -> list[int]:
        """However few the data, each coordinate keeps a mass."""
        chosen = {self.allowed[i] for i in inner}
        return sorted(chosen | {own[0] for own in self._masses if chosen.isdisjoint(own)})

    def select(self, start: Sequence[int]) -> list[int]:
        return self._with_masses(self._regression.select(self._inner(start)))

    def pruned(self, chosen: Sequence[int]) -> list[int]:
        return self._with_masses(self._regression.pruned(self._inner(chosen)))

    def independent(self, chosen: Sequence[int]) -> list[int]:
        return [self.allowed[i] for i in self._regression.independent(self._inner(chosen))]

    def loss(self, chosen: Sequence[int], term: int) -> float:
        return self.misfit([i for i in chosen if i != term]) - self.misfit(chosen)

    def misfit(self, chosen: Sequence[int]) -> float:
        """χ², up to a constant."""
        left = max(self._regression.misfit(self._inner(chosen)), 1e-12)
        return self._unit / 4 * left / max(1 - left, 1e-9)

    def rivals(self, chosen: Sequence[int], term: int) -> list[int]:
        """The terms that would do about as well in this one's place, simplest first."""
        rises = self._regression.rivals(self._inner(chosen), self.allowed.index(term)) * self._unit
        close = rises < DISTINCT * self.threshold / SIGNIFICANT
        return [self.allowed[i] for i in np.flatnonzero(close)]

    def weights(self, chosen: list[int]) -> np.ndarray:
        block = self._gram[np.ix_(chosen, chosen)]
        norms = np.sqrt(block.diagonal())
        return (
            np.linalg.solve(block / norms / norms[:, None], self._gram[chosen, -1] / norms) / norms
        )


def with_steady(choice: Choice, every: Sequence[Candidate], chosen: list[int]) -> list[int]:
    """Friction or a steady force that is left out passes for a random force, and hides in it."""
    rubbed = {i for term in chosen if every[term].is_friction for i in every[term].speeds}
    for term in choice.allowed:
        if (
            every[term].complexity == 1
            and term not in chosen
            and rubbed.isdisjoint(every[term].speeds)
        ):
            more = sorted([*chosen, term])
            if choice.independent(more) == more and choice.loss(more, term) > DISTINCT:
                chosen = more
    return chosen
