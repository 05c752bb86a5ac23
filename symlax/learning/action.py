"""Lagrange's equations in weak form, weighted by the errors that they carry.

For each spline B_j that vanishes at the ends of its piece,

    r_j = ∫ (Ḃ_j ∂L/∂v + B_j (∂L/∂q − ∂R/∂v)) dt = 0,

which is linear in the coefficients of L and R, and needs no acceleration. The covariance of r has
three parts: the noise of the positions and their slower errors, both carried through the law
itself, and a random force that stands for whatever the law leaves out. The data set their sizes.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from symlax.learning.splines import Piece
from symlax.learning.terms import Terms

_FORCE, _NOISE = 0, 1
#: The splines over which a sudden force is spread.
_JOLT = 10


class Action:
    """The weights follow the last law given to `follow`, and the curves move towards its orbits.

    On curves that obey the law, noise in the terms themselves no longer biases their coefficients.
    """

    def __init__(self, pieces: list[Piece]) -> None:
        self._pieces, self.size = pieces, pieces[0].coefficients.shape[1]
        ends = np.cumsum([0, *(len(piece.weights) for piece in pieces)])
        self._nodes = list(map(slice, ends, ends[1:]))
        self.parameters = np.repeat([p.parameters for p in pieces], np.diff(ends), axis=0).T
        self._tests = [
            ((p.slopes * p.weights[:, None]).T[1:-1], (p.values * p.weights[:, None]).T[1:-1])
            for p in pieces
        ]
        self._overlaps = [
            np.linalg.cholesky(tests @ piece.values[:, 1:-1])
            for (_, tests), piece in zip(self._tests, pieces, strict=True)
        ]
        self.equations = self.size * sum(map(len, self._overlaps))
        self._move([np.zeros_like(piece.coefficients) for piece in pieces])
        pushes = [
            solve_triangular(overlap, tests[0] @ self.v[:, nodes].T, lower=True)
            for overlap, tests, nodes in zip(self._overlaps, self._tests, self._nodes, strict=True)
        ]
        #: Each coordinate's typical acceleration, in the measure of the random force.
        self.accelerations = np.sqrt(np.mean(np.vstack(pushes) ** 2, axis=0))
        self.speeds = np.sqrt(np.mean(self.v**2, axis=1))
        rates = self.accelerations / self.speeds
        self.accelerations = np.maximum(self.accelerations, 0.02 * rates.max() * self.speeds)
        #: Variances: of the force beside inertia, then of noise and drift beside measured noise.
        self._variances = np.ones((2, self.size))
        self._scatters = [np.array([p.scatter, _drift(p.scatter)]) for p in pieces]
        #: How many equations' worth of error is not plain noise.
        self.unexplained = float(self.equations)

    @property
    def remainder(self) -> float:
        """The random force, relative to mass times acceleration."""
        return float(np.sqrt(self._variances[_FORCE].mean()))

    def _move(self, shifts: list[np.ndarray]) -> None:
        self._shifts = shifts
        curves = [(p, p.coefficients - s) for p, s in zip(self._pieces, shifts, strict=True)]
        self.q = np.vstack([piece.values @ c for piece, c in curves]).T.copy()
        self.v = np.vstack([piece.slopes @ c for piece, c in curves]).T.copy()

    def law(self, terms: Terms, weights: np.ndarray) -> np.ndarray:
        """The momenta and the forces at the nodes."""
        return terms.summed(weights, self.q, self.v, self.parameters)

    def masses(self, terms: Terms, weights: np.ndarray) -> np.ndarray:
        """The mass matrix at some of the nodes."""
        return np.tensordot(weights, self._mass_terms(terms), 1)

    def forces(self, terms: Terms, weights: np.ndarray) -> np.ndarray:
        """For each coordinate a matrix F: |F θ| is the force of θ over mass × acceleration."""
        raw = [
            solve_triangular(overlap, block.reshape(len(overlap), -1), lower=True)
            for overlap, block in zip(self._overlaps, self._raw(terms), strict=True)
        ]
        columns = np.vstack(raw).reshape(-1, self.size, len(terms)).swapaxes(0, 1)
        inertia = np.abs(np.einsum("tii->ti", self.masses(terms, weights))).mean(axis=0)
        units = (inertia + 1e-300) * self.accelerations * np.sqrt(columns.shape[1])
        return np.linalg.qr(columns, mode="r") / units[:, None, None]

    def _mass_terms(self, terms: Terms) -> np.ndarray:
        some = slice(0, None, len(self.q[0]) // 300 + 1)
        at = self.q[:, some], self.v[:, some], self.parameters[:, some]
        matrices = np.zeros((len(terms), at[0].shape[1], self.size, self.size))
        for matrix, term, (value, *_) in zip(
            matrices, terms.candidates, terms.evaluated(*at), strict=True
        ):
            if term.is_mass:
                i, j = term.speeds
                matrix[:, i, j] += value
                matrix[:, j, i] += value
        return matrices

    def follow(self, terms: Terms, weights: np.ndarray, floor: float, drifts: bool = False) -> None:
        """Weigh the equations as this law's errors ask. The random force is `floor` or more.

        Unless the instrument `drifts`, its slow errors count as force, which forgives more.
        """
        masses = self.masses(terms, weights)
        inertia = np.abs(np.einsum("tii->ti", masses)).mean(axis=0) + 1e-300
        sizes, axes = np.linalg.eigh(masses / np.sqrt(np.outer(inertia, inertia)))
        self._unmass = axes / np.sqrt(np.maximum(np.abs(sizes), 1e-3)[:, None] * inertia[:, None])
        now, bends = self.law(terms, weights), self._bends(terms, weights)
        jacobians, sources, residuals = [], [], []
        for k, nodes in enumerate(self._nodes):
            jacobian = self._jacobian(k, bends[..., nodes])
            errors = (jacobian.swapaxes(0, 1) @ self._scatters[k][: 1 + drifts]).swapaxes(1, 2)
            force = np.zeros_like(errors[0])
            for i, scale in enumerate(inertia * self.accelerations):
                force[i :: self.size, i, :-2] = scale * self._overlaps[k]
            jacobians.append(jacobian.reshape(len(jacobian), -1))
            sources.append(np.stack([force, *errors], axis=1))
            residual = self._tested(k, now[..., nodes].swapaxes(1, 2)).ravel()
            residuals.append(residual + jacobians[-1] @ self._shifts[k].T.ravel())
        causes = self._weigh(sources, residuals, floor)
        self._pushes = [cause[_FORCE, :, :-2] for cause in causes]
        shifts = [
            np.einsum("sijk,sik->ji", scatter[: 1 + drifts], cause[_NOISE:])
            for scatter, cause in zip(self._scatters, causes, strict=True)
        ]
        self._offsets = [j @ s.T.ravel() for j, s in zip(jacobians, shifts, strict=True)]
        self._move(shifts)

    def strongest_jolt(self) -> tuple[float, float, float]:
        """Of the unexplained force: a time, its share of the power, and chance's."""
        powers = [(push**2).sum(axis=0) for push in self._pushes]
        nearby = [np.convolve(power, np.ones(min(_JOLT, len(power))), "same") for power in powers]
        k = int(np.argmax(list(map(np.max, nearby))))
        time = self._pieces[k].knots[powers[k].argmax() + 5]  # the middle of that spline
        share = nearby[k].max() / sum(map(np.sum, powers))
        return float(time), float(share), _JOLT * self.size / self.unexplained

    def strongest_tone(self) -> tuple[float, float, float]:
        """The same for an angular frequency."""
        longest = max(self._pieces, key=lambda piece: piece.weights.sum())
        tones = np.arange(1, 2 * len(longest.coefficients)) * np.pi / 2 / longest.weights.sum()
        powers = np.zeros(len(tones))
        for k, piece in enumerate(self._pieces):
            waves = np.exp(1j * np.outer(piece.times - piece.times[0], tones))
            tested = solve_triangular(self._overlaps[k], self._tests[k][1] @ waves, lower=True)
            powers += 2 * (np.abs(self._pushes[k] @ tested) ** 2).sum(axis=0) / piece.weights.sum()
        whole = sum(np.sum(push**2) for push in self._pushes)
        chance = (2 * len(self._pieces) * self.size + 4) / self.unexplained
        return float(tones[powers.argmax()]), float(powers.max() / whole), chance

    def _bends(self, terms: Terms, weights: np.ndarray) -> np.ndarray:
        """∂(momenta, forces)/∂(q, v), as [side, axis, q or v, axis, node]."""
        state = np.array([self.q, self.v])
        now, bends = self.law(terms, weights), np.empty((2, self.size, *state.shape))
        for which, i in np.ndindex(2, self.size):
            nudged, step = (
                state.copy(),
                1e-7 * (state[which, i].std() + np.abs(state[which, i]).max() / 100),
            )
            # Away from zero, so that the step of dry friction is never crossed.
            steps = np.copysign(step, state[which, i])
            nudged[which, i] += steps
            bends[:, :, which, i] = (
                terms.summed(weights, nudged[0], nudged[1], self.parameters) - now
            ) / steps
        return bends

    def _jacobian(self, k: int, bends: np.ndarray) -> np.ndarray:
        """∂r/∂coefficients, as [equation, axis, spline]."""
        piece, tests = self._pieces[k], self._tests[k]
        jacobian = np.zeros((len(tests[0]), self.size, self.size, len(piece.coefficients)))
        for side, i, j in zip(*np.nonzero(bends.any(axis=(2, 4))), strict=True):
            by_q, by_v = bends[side, i, :, j, :, None]
            jacobian[:, i, j] += tests[side] @ (by_q * piece.values + by_v * piece.slopes)
        return jacobian.reshape(-1, *jacobian.shape[2:])

    def _tested(self, k: int, sides: np.ndarray) -> np.ndarray:
        return self._tests[k][0] @ sides[0] + self._tests[k][1] @ sides[1]

    def _weigh(
        self, sources: list[np.ndarray], residuals: list[np.ndarray], floor: float
    ) -> list[np.ndarray]:
        """Find the variances of greatest likelihood. Returns each piece's errors, by source."""
        count = sources[0].shape[1]
        lowest, highest = np.array([[floor**2, 0.5, 1e-3], [1e2, 1e4, 1e4]])[:, :count, None]
        updated = np.maximum(np.vstack([self._variances, np.ones(self.size)])[:count], lowest)
        for _ in range(4):
            self._variances, self._factors, causes = updated, [], []
            shares, found = np.zeros((2, count, self.size))
            deviations = np.sqrt(updated)[..., None]
            for source, residual in zip(sources, residuals, strict=True):
                scaled = (source * deviations).reshape(len(source), -1)
                covariance = scaled @ scaled.T
                covariance.flat[:: len(source) + 1] *= 1 + 1e-12
                self._factors.append(cholesky(covariance, lower=True, check_finite=False))
                white = self._whitened(-1, np.column_stack([scaled, residual]))
                cause = (white[:, -1] @ white[:, :-1]).reshape(source.shape[1:])
                shares += np.einsum("ej,ej->j", white, white)[:-1].reshape(cause.shape).sum(axis=-1)
                found += (cause**2).sum(axis=-1)
                causes.append(cause * deviations)
            ratios = found / (shares + 1e-300)
            # Where one part has little say, the plain update creeps.
            creeps = (shares < 0.3 * self.equations / self.size) & (np.abs(ratios - 1.5) < 1.3)
            ratios[::2] **= 1 + creeps[::2]
            updated = np.clip(updated * ratios, lowest, highest)
            if (np.abs(np.log(updated / self._variances)) * shares < 0.1 * shares + 2).all():
                break
        self.unexplained = float(shares.sum() - shares[_NOISE].sum())
        return causes

    def _whitened(self, k: int, columns: np.ndarray) -> np.ndarray:
        return solve_triangular(self._factors[k], columns, lower=True, check_finite=False)

    def _raw(self, terms: Terms) -> Iterator[np.ndarray]:
        """For each piece, each term's share in r."""
        places: list[list[int]] = [[], []]
        columns: list[list[np.ndarray]] = [[], []]
        for index, (_, *parts) in enumerate(terms.evaluated(self.q, self.v, self.parameters)):
            for side, part in enumerate(parts):
                places[side] += [i * len(terms) + index for i in part]
                columns[side] += part.values()
        stacks = [np.array(side).reshape(-1, self.q.shape[1]) for side in columns]
        for tests, nodes in zip(self._tests, self._nodes, strict=True):
            raw = np.zeros((len(tests[0]), self.size * len(terms)))
            for test, place, stack in zip(tests, places, stacks, strict=True):
                raw[:, place] += test @ stack[:, nodes].T
            yield raw.reshape(-1, len(terms))

    def _relative(self, terms: Terms) -> tuple[list[int], np.ndarray]:
        """The terms of the mass matrix M, and their shares in M₀^-½ M M₀^-½ at some nodes."""
        inertial = _inertial(terms)
        matrices = self._mass_terms(terms.only(inertial))
        return inertial, self._unmass.swapaxes(1, 2) @ matrices @ self._unmass

    def scales(self, terms: Terms) -> np.ndarray:
        """Each term's mean mass, relative to the last law's."""
        inertial, scales = _inertial(terms), np.zeros(len(terms))
        matrices = self._mass_terms(terms.only(inertial))
        inverses = self._unmass @ self._unmass.swapaxes(1, 2)
        scales[inertial] = np.tensordot(matrices, inverses, 3) / inverses[:, 0].size
        return scales

    def design(self, terms: Terms) -> np.ndarray:
        """Each term's share in equations of unit variance."""
        scales = self.scales(terms)
        # The noise that was taken out of the curves goes back in, and grows with the masses.
        blocks = zip(self._raw(terms), self._offsets, strict=True)
        return np.vstack(
            [self._whitened(k, raw + np.outer(own, scales)) for k, (raw, own) in enumerate(blocks)]
        )

    def gram(self, terms: Terms) -> np.ndarray:
        """The normal matrix, with a last column for a target that holds M near the last law's.

        The equations alone are solved by L = 0, or by a coordinate without mass. The target stands
        for the likelihood's term −log det M, to second order, and has no say once M has settled.
        """
        design, (inertial, relative) = self.design(terms), self._relative(terms)
        gram = np.pad(design.T @ design / self.equations, (0, 1))
        target = np.broadcast_to(np.eye(self.size), relative.shape[1:])
        rows = np.vstack([relative.reshape(len(relative), -1), target.ravel()])
        held = [*inertial, len(terms)]
        gram[np.ix_(held, held)] += rows @ rows.T / (len(target) * self.size)
        return gram


def _inertial(terms: Terms) -> list[int]:
    return [i for i, term in enumerate(terms.candidates) if term.is_mass]


def _drift(scatter: np.ndarray) -> np.ndarray:
    """Errors of the size of the noise that last for a few knots, as an uneven clock's do."""
    places = np.arange(scatter.shape[1])
    sizes = np.median(np.linalg.norm(scatter, axis=2), axis=1)
    return sizes[:, None, None] * 0.1 * np.tril(0.6 ** np.abs(places - places[:, None]))
