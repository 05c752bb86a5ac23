"""Sparse least squares, by adding, dropping and swapping one column at a time."""

from __future__ import annotations

import numpy as np

MOST_TERMS = 60
#: A column must explain this many times the variance of the noise: 5.5 standard deviations.
_SIGNIFICANCE = 30.0
#: Less of a unit column than this, beyond the span of the chosen ones, is rounding error.
_INDEPENDENT = 1e-11


class Regression:
    """`gram` is that of unit columns, simplest first, and of a target with mean square 1 or so.

    `samples` counts the independent equations. A column that lowers the root mean square error
    by less than `tolerance` is not worth having, however significant.
    """

    def __init__(self, gram: np.ndarray, samples: float, tolerance: float) -> None:
        self._gram, self._samples, self._tolerance = gram, samples, tolerance

    def select(self) -> list[int]:
        chosen: list[int] = []
        for _ in range(5):
            before = set(chosen)
            chosen = self.pruned(self._swapped(self.pruned(self._grown(chosen))))
            if set(chosen) == before:
                break
        return sorted(chosen)

    def _threshold(self, misfit: float) -> float:
        return max(_SIGNIFICANCE * misfit / self._samples, self._tolerance**2)

    def _gains(self, chosen: list[int]) -> tuple[np.ndarray, float]:
        """How much each further column would lower the squared error, and that error."""
        rows = self._gram[chosen]
        shares = np.linalg.solve(rows[:, chosen], rows)
        left = self._gram.diagonal() - (rows * shares).sum(axis=0)
        along = self._gram[-1] - shares[:, -1] @ rows
        gains = np.where(left > _INDEPENDENT, along**2 / np.maximum(left, _INDEPENDENT), 0.0)[:-1]
        gains[chosen] = 0.0
        # Of columns that the data cannot tell apart, the simplest wins.
        return gains * (1 - 1e-7 * np.arange(len(gains))), max(float(left[-1]), 0.0)

    def _grown(self, chosen: list[int]) -> list[int]:
        """Goes a little past the last significant column, since two may only help together."""
        chosen, patience = list(chosen), 3
        while patience and len(chosen) < min(2 * MOST_TERMS, self._samples / 2):
            gains, misfit = self._gains(chosen)
            if not gains.max() > 0 or misfit < self._tolerance**2:
                break
            chosen.append(int(gains.argmax()))
            patience -= gains.max() < self._threshold(misfit)
        return chosen

    def pruned(self, chosen: list[int]) -> list[int]:
        chosen = list(chosen)
        while chosen:
            block, right = self._gram[np.ix_(chosen, chosen)], self._gram[-1, chosen]
            weights = np.linalg.solve(block, right)
            losses = weights**2 / np.abs(np.linalg.inv(block).diagonal())
            if losses.min() > self._threshold(self._gram[-1, -1] - weights @ right):
                break
            chosen.pop(int(losses.argmin()))
        return chosen

    def _swapped(self, chosen: list[int]) -> list[int]:
        for column in list(chosen):
            others = [other for other in chosen if other != column]
            gains, misfit = self._gains(others)
            lead = 0.1 * self._threshold(misfit - gains[column]) * (gains.argmax() > column)
            if gains.max() > gains[column] + lead:
                chosen = [*others, int(gains.argmax())]
        return chosen
