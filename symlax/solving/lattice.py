"""Numerical pairs of a lattice at one value of λ, and their sparsest gauge.

Each start holds one entry of a few of L's coefficient matrices at 1. That costs only gauge freedom,
and keeps L from shrinking to a constant. Some starts also hold log|det T(a) · det[T(a), T(b)]|, for
the monodromies of two periodic states, which keeps L from singular and triangular matrices.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from symlax.ansatz.lattice import LatticeTable
from symlax.runner import Deadline

CONVERGED = 1e-11  # the residual of a solution
ZERO = 1e-6  # an unknown, or a singular value, below this share of the largest
LARGEST = 300.0  # an unknown past this is running away
STEPS, STEPS_TO_A_ZERO = 80, 40
PATIENCE, PROGRESS = 8, 0.8  # so many steps must lower the residual by this factor
FIRST_DAMPING = 0.1
NOISES = (0.0, 0.05, 0.05, 0.7)  # the size of a start's other entries

#: What is held beside the Lax equation: nothing, the determinants, or those and λ.
Level = tuple[complex, ...]


@dataclass
class LatticeProblem:
    """The unknowns are the entries of the matrices a_i, then those of the b_j, and then a family's
    constants. `steps` counts work.
    """

    table: LatticeTable
    size: int
    steps: int = 0

    @property
    def in_first(self) -> int:
        return len(self.table.first) * self.size**2

    @property
    def in_pair(self) -> int:
        return self.in_first + len(self.table.second) * self.size**2

    @property
    def unknowns(self) -> int:
        return self.in_pair + len(self.table.slopes)

    def member(self, x: np.ndarray) -> LatticeProblem:
        """The problem at a solution's own values of the constants."""
        rates = self.table.rates + np.tensordot(x[self.in_pair :], self.table.slopes, 1)
        return LatticeProblem(
            replace(self.table, rates=rates, slopes=self.table.slopes[:0]), self.size
        )

    def start(self, random: np.random.Generator, normalised: float) -> np.ndarray | None:
        """A solution from one random start, if it reaches one.

        `normalised` is the chance that it holds the determinants.
        """
        cells, letters = self.size**2, len(self.table.first) - 1
        x = random.normal(size=(self.unknowns, 2)) @ [0.5, 0.5j]
        x[cells:] *= random.choice(NOISES)
        second = slice(self.in_first, self.in_pair)
        x[second], x[self.in_pair :] = (
            0,
            random.normal(size=(len(self.table.slopes), 2)) @ [1, 0.3j],
        )
        most = min(letters, cells)
        count = most if random.random() < 0.5 and letters <= cells else random.integers(most) + 1
        chosen = 1 + random.permutation(letters)[:count]
        pinned = cells * chosen + random.choice(cells, count, replace=random.random() < 0.25)
        x[pinned], free = 1, np.ones(len(x), bool)
        free[pinned] = False
        residual, jacobian = self._equations(x, ())
        x[second] = _step(jacobian[:, second], residual, ZERO)
        return self._solve(x, free, (0.0,) if random.random() < normalised else (), STEPS)

    def has_spectral_parameter(self, x: np.ndarray) -> bool:
        """Whether the monodromy's spectrum depends on the state, and changes along solutions."""
        if not self._is_regular(x):
            return False
        (value, slope), (other, _) = (self._invariant(x, ring) for ring in self.table.rings[2:])
        along = self._tangents(x, np.ones(len(x), bool), ())[: self.in_first]
        return bool(np.linalg.norm(slope @ along) > 100 * ZERO and abs(other / value - 1) > ZERO)

    def sparse(self, x: np.ndarray, order: np.ndarray) -> np.ndarray:
        """The solution with as many zeros as a change of gauge gives, tried in this order."""
        level = self._normalisation(x)[0], self._invariant(x, self.table.rings[2])[0]
        x, free = self._cleaned(x, np.ones(len(x), bool), level)
        tangents = self._tangents(x, free, level)
        for k in order:
            if not free[k] or (reach := np.linalg.norm(tangents[k])) < 100 * ZERO:
                continue
            trial = free.copy()
            trial[k] = False
            guess = x - tangents @ tangents[k].conj() * x[k] / reach**2
            # Along a mere scaling, the step to zero takes other entries with it, and leads nowhere.
            guess = guess if np.linalg.norm(guess - x) < np.linalg.norm(x) / 2 else x
            found = self._solve(guess * trial, trial, level, STEPS_TO_A_ZERO)
            if found is not None:
                x, free = self._cleaned(found, trial, level)
                tangents = self._tangents(x, free, level)
        return x

    def _is_regular(self, x: np.ndarray) -> bool:
        """Whether L is invertible, and its monodromies have no common invariant subspace."""
        n = self.size
        lax = (self.table.rings[2] @ x[: self.in_first].reshape(-1, n * n)).reshape(-1, n, n)
        a, b = (self._monodromy(x, ring)[2] for ring in self.table.rings[:2])
        least = np.linalg.svd(a @ b - b @ a, compute_uv=False)[-1]
        is_invertible = np.linalg.cond(lax).min() < 1 / np.sqrt(ZERO)
        return bool(is_invertible and least > ZERO * np.linalg.norm(a) * np.linalg.norm(b))

    def _cleaned(self, x: np.ndarray, free: np.ndarray, level: Level) -> tuple[np.ndarray, ...]:
        """A double root leaves small entries in place of zeros."""
        for smallest in (np.sqrt(ZERO), ZERO):
            kept = np.abs(x) > smallest * np.abs(x).max()
            if (kept == free).all():
                break
            if (found := self._solve(x * kept, kept, level, STEPS_TO_A_ZERO)) is not None:
                return self._cleaned(found, kept, level)
        return x, free

    def _tangents(self, x: np.ndarray, free: np.ndarray, level: Level) -> np.ndarray:
        jacobian = self._equations(x, level)[1][:, free]
        _, weights, rows = np.linalg.svd(np.linalg.qr(jacobian, "r"))
        null = rows[(weights > ZERO * weights[0]).sum() :]
        tangents = np.zeros((len(x), len(null)), complex)
        tangents[free] = null.conj().T
        return tangents

    def _solve(
        self, x: np.ndarray, free: np.ndarray, level: Level, steps: int
    ) -> np.ndarray | None:
        """Levenberg and Marquardt's method, in the `free` unknowns."""
        damping, history = FIRST_DAMPING, []
        try:
            with np.errstate(all="ignore"):
                residual, jacobian = self._equations(x, level)
                for _ in range(steps):
                    history.append(norm := np.linalg.norm(residual))
                    if norm < CONVERGED:
                        return x
                    is_stuck = len(history) > PATIENCE and norm > PROGRESS * history[-1 - PATIENCE]
                    if is_stuck or np.abs(x).max() > LARGEST or Deadline.has_passed():
                        return None
                    self.steps += 1
                    trial = x.copy()
                    trial[free] += _step(jacobian[:, free], residual, damping * norm + 1e-13)
                    new = self._equations(trial, level)
                    if np.linalg.norm(new[0]) < norm:
                        x, (residual, jacobian), damping = trial, new, damping / 3
                    else:
                        damping *= 8
        except (np.linalg.LinAlgError, ValueError):  # L or the commutator became singular
            pass
        return None

    def _equations(self, x: np.ndarray, level: Level) -> tuple[np.ndarray, np.ndarray]:
        """The residuals and their Jacobian."""
        table, n = self.table, self.size
        a, b = (
            x[: self.in_first].reshape(-1, n * n),
            x[self.in_first : self.in_pair].reshape(-1, n * n),
        )
        rates = self.member(x).table.rates if len(table.slopes) else table.rates
        count, terms = len(table.rates), len(a)
        jacobian = np.zeros((count, n, n, terms + len(b), n, n), complex)
        left = np.concatenate([-table.ahead @ b, table.behind.swapaxes(1, 2) @ a], axis=1)
        right = np.concatenate([table.behind @ b, -table.ahead.swapaxes(1, 2) @ a], axis=1)
        left, right = (part.reshape(count, -1, n, n) for part in (left, right))
        left[:, :terms] += rates[:, :, None, None] * np.eye(n)
        for k in range(n):
            jacobian[:, :, k, :, :, k] += left.swapaxes(1, 2)
            jacobian[:, k, :, :, k, :] += right.transpose(0, 3, 1, 2)
        lax = jacobian.reshape(count * n * n, -1)
        if len(table.slopes):
            lax = np.hstack([lax, (table.slopes @ a).reshape(len(table.slopes), -1).T])
        residual = lax[:, : self.in_first] @ x[: self.in_first]
        if not level:
            return residual, lax
        value, slope = self._normalisation(x)
        others = [(value - level[0], slope)]
        if level[1:]:
            value, slope = self._invariant(x, table.rings[2])
            others.append((np.log(value / level[1]), slope))
        rows = np.zeros((len(others), len(x)), complex)
        for row, (_, slope) in zip(rows, others, strict=True):
            row[: self.in_first] = slope
        return np.append(residual, [value for value, _ in others]), np.vstack([lax, rows])

    def _monodromy(self, x: np.ndarray, ring: np.ndarray) -> tuple[np.ndarray, ...]:
        """The products of L before each site and after it, and over all sites."""
        n = self.size
        lax = (ring @ x[: self.in_first].reshape(-1, n * n)).reshape(-1, n, n)
        before, after = [np.eye(n)], [np.eye(n)]
        for k in range(len(lax)):
            before.append(lax[k] @ before[-1])
            after.append(after[-1] @ lax[-1 - k])
        return np.array(before[:-1]), np.array(after[-2::-1]), before[-1]

    @staticmethod
    def _slope(ring: np.ndarray, parts: tuple[np.ndarray, ...], dual: np.ndarray) -> np.ndarray:
        """The gradient of tr(dual · T)."""
        sites = (parts[0] @ dual @ parts[1]).swapaxes(1, 2)
        return (ring.T @ sites.reshape(len(ring), -1)).ravel()

    def _normalisation(self, x: np.ndarray) -> tuple[complex, np.ndarray]:
        rings = self.table.rings
        first, second = self._monodromy(x, rings[0]), self._monodromy(x, rings[1])
        a, b = first[2], second[2]
        both = np.array([a @ b - b @ a, a])
        inverse, back = np.linalg.inv(both)
        slope = self._slope(rings[0], first, b @ inverse - inverse @ b + back)
        slope += self._slope(rings[1], second, inverse @ a - a @ inverse)
        # Its size alone counts: the phase goes into that of L.
        weight = 1 / (3 * len(rings[0]))
        return weight * np.log(np.abs(np.linalg.det(both)).prod()), weight * slope

    def _invariant(self, x: np.ndarray, ring: np.ndarray) -> tuple[complex, np.ndarray]:
        """(tr T)ⁿ / det T, and the gradient of its logarithm."""
        parts, n = self._monodromy(x, ring), self.size
        trace = np.trace(parts[2])
        dual = n * np.eye(n) / trace - np.linalg.inv(parts[2])
        return trace**n / np.linalg.det(parts[2]), self._slope(ring, parts, dual)


def _step(jacobian: np.ndarray, residual: np.ndarray, damping: float) -> np.ndarray:
    adjoint = jacobian.conj().T
    normal = adjoint @ jacobian
    normal.flat[:: len(normal) + 1] += damping
    return -np.linalg.solve(normal, adjoint @ residual)
