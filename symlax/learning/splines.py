"""Measured positions as smooth curves, each with the covariance that the noise leaves in it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

from symlax.errors import InputError
from symlax.learning.angles import RADIANS
from symlax.learning.trajectories import Trajectories
from symlax.learning.windows import noise_and_pace, spread_of, stretches

_DEGREE, _FEWEST_ROWS = 7, 8
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)
#: Rows for each coefficient: a few more than one, so that the noise can be measured.
_DENSEST = 1.25
#: Coefficients of one piece, and of all pieces, over all coordinates.
_PIECE, _BUDGET = 160, 4800


@dataclass(frozen=True)
class Piece:
    """q(t) = Σ_j coefficients[j] B_j(t) over some `rows` of one orbit.

    `values` and `slopes` are B_j and its derivative at the `times` of a quadrature with `weights`.
    The error of coordinate i's coefficients is `scatter[i]` times independent unit noise.
    """

    rows: np.ndarray
    knots: np.ndarray
    coefficients: np.ndarray
    scatter: np.ndarray
    values: np.ndarray
    slopes: np.ndarray
    times: np.ndarray
    weights: np.ndarray
    parameters: np.ndarray


@dataclass(frozen=True)
class Curves:
    """`noise` is each coordinate's. `mismatch` is how far each second column is from its rate."""

    pieces: list[Piece]
    noise: np.ndarray
    mismatch: np.ndarray
    outliers: int
    resting: int
    gaps: int
    density: float

    def sampled(
        self, data: Trajectories, is_thinned: bool = False
    ) -> tuple[Trajectories, np.ndarray]:
        """The curves' positions and velocities, each piece an orbit; and their rows in the data.

        Thinned to a row or two for each coefficient, they still hold all that the curves do.
        """
        states, rows = [], []
        for piece in self.pieces:
            curve = _spline(piece.knots, piece.coefficients, _degree_of(piece.knots))
            step = max(1, int(is_thinned * len(piece.rows) / (1.2 * len(piece.coefficients))))
            # The ends of a curve are its least certain part.
            rows.append(piece.rows[(cut := len(piece.rows) // 30) : len(piece.rows) - cut : step])
            states.append(np.hstack([curve(data.times[rows[-1]], order) for order in (0, 1)]))
        sampled = replace(
            data,
            times=data.times[np.concatenate(rows)],
            states=np.vstack(states),
            orbits=np.repeat(np.arange(len(rows)), list(map(len, rows))),
            parameters=np.array([piece.parameters for piece in self.pieces]),
        )
        return sampled, np.concatenate(rows)


def _spline(knots: np.ndarray, coefficients: np.ndarray, degree: int) -> Any:
    from scipy.interpolate import BSpline  # slow to load, and data with momenta seldom need it

    return BSpline(knots, coefficients, degree)


def _degree_of(knots: np.ndarray) -> int:
    return int((knots == knots[0]).sum()) - 1


def fit_curves(data: Trajectories, rng: np.random.Generator, is_white: bool = True) -> Curves:
    """Splines with as few knots as leave only noise. Columns of velocities help, if they agree.

    Noise that is not white grows a little with each knot taken away, though less than motion does.
    """
    size = len(data.names.coordinates)
    positions = replace(data, states=data.states[:, :size])
    spread, stretch = spread_of(positions), stretches(data)
    noises, pace = noise_and_pace(positions, stretch, spread, rng)
    kept = _without_outliers(data.times, positions.states / spread, stretch)
    runs = np.split(kept, np.flatnonzero(np.diff(stretch[kept])) + 1)
    noise = np.median(noises, axis=0) * spread
    coarse, least = (
        positions.states / (5 * np.maximum(noise, 1e-4 * spread)),
        max(_FEWEST_ROWS, 2 / pace),
    )
    runs = [_while_moving(run, coarse, least) for run in runs]
    resting = len(kept) - sum(map(len, runs))
    if not (runs := [run for run in runs if len(run) >= _FEWEST_ROWS]):
        raise InputError(
            f"there is too little data: without momenta, orbits need {_FEWEST_ROWS} rows in a run."
        )
    count = min(100, max(20, _PIECE // size))
    # What an angle that winds on does in each turn is small beside its spread, but is no noise.
    ceiling = np.where(_winds(positions, runs) & is_white, 1.5 * noise, np.inf)
    density = _density(positions, runs, spread, pace, 1.15 if is_white else 1.8, ceiling)
    parts = _parts(runs, density * count, _BUDGET / size * density)
    fits = [_Fit(data.times[rows], data.states[rows], density) for rows in parts]
    typical = np.median([fit.noise for fit in fits], axis=0)
    floor = np.maximum(typical, 1e-11 * spread_of(data))
    pieces = [
        fit.piece(rows, np.maximum(fit.noise, floor), data)
        for fit, rows in zip(fits, parts, strict=True)
    ]
    mismatch = np.zeros(0)
    if data.states.shape[1] > size:
        mismatch = np.median([fit.mismatch(size) for fit in fits], axis=0)
    return Curves(
        pieces,
        floor[:size],
        mismatch,
        len(stretch) - len(kept),
        resting,
        int(stretch[-1]) + 1 - len(data.parameters),
        density,
    )


def _without_outliers(times: np.ndarray, positions: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """The rows, less those at which the sixth divided difference has a lone, high peak."""
    rows = np.arange(len(times))
    for _ in range(2):
        if len(rows) < 30:
            break
        shifted = [rows[k : len(rows) - 6 + k] for k in range(7)]
        inside = stretch[shifted[0]] == stretch[shifted[-1]]
        span = np.where(inside, times[shifted[-1]] - times[shifted[0]], 1.0)
        at = [
            np.where(inside, (times[s] - times[shifted[0]]) / span, k)
            for k, s in enumerate(shifted)
        ]
        weights = [1 / np.prod([a - b for b in at if b is not a], axis=0) for a in at]
        total = sum(w[:, None] * positions[s] for w, s in zip(weights, shifted, strict=True))
        rough = np.abs(total) * (inside / np.sqrt(sum(w * w for w in weights)))[:, None]
        score = (rough / np.maximum(5 * np.quantile(rough, 0.85, axis=0), 3e-3)).max(axis=1)
        around = np.lib.stride_tricks.sliding_window_view(np.pad(score, 3), 7).max(axis=1)
        peaks = np.flatnonzero((score > 1) & (score == around))
        if not len(peaks):
            break
        rows = np.delete(rows, peaks + 3)
    return rows


def _while_moving(rows: np.ndarray, positions: np.ndarray, least: float) -> np.ndarray:
    """Without a rest of `least` rows at either end: a hand or static friction holds the body."""
    for _ in range(2):
        own = positions[rows]
        has_left = (np.abs(own - np.median(own[:_FEWEST_ROWS], axis=0)) > 1).any(axis=1)
        first = int(has_left.argmax())
        rows = rows[first * (first > least) :][::-1]
    return rows


def _winds(data: Trajectories, runs: list[np.ndarray]) -> np.ndarray:
    """For each axis, whether the longest run goes one way for several turns in radians."""
    own = data.states[max(runs, key=len)]
    return np.abs(own[-1] - own[0]) > np.maximum(0.8 * np.ptp(own, axis=0), 3 * RADIANS)


def _parts(runs: list[np.ndarray], length: float, most: float) -> list[np.ndarray]:
    """The runs cut to about `length` rows; an even choice of them, if they exceed `most` rows."""
    parts = [part for run in runs for part in np.array_split(run, math.ceil(len(run) / length))]
    wanted = min(len(parts), 300, math.ceil(len(parts) * most / sum(map(len, parts))))
    return [parts[int((i + 0.5) * len(parts) / wanted)] for i in range(wanted)]


def _density(
    data: Trajectories,
    runs: list[np.ndarray],
    spread: np.ndarray,
    pace: float,
    growth: float,
    ceiling: np.ndarray,
) -> float:
    """Rows for each coefficient: somewhat fewer than where the curves begin to miss the motion."""
    # Noise that an instrument has smoothed must not draw the knots ever closer.
    density = min(max(_DENSEST, 0.1 / pace), max(_DENSEST, np.median(list(map(len, runs))) / 40))

    def variances(density: float) -> list[np.ndarray]:
        """What is left of the same rows at this density, and at the next coarser one."""
        parts = _parts(runs, 80 * density, 2000 * density)
        fits = (
            [_Fit(data.times[r], data.states[r], d) for r in parts]
            for d in (density, 1.4 * density)
        )
        return [np.mean([fit.noise**2 for fit in own], axis=0) for own in fits]

    # A coordinate that drifts or winds on has a wide spread, and seems slower than it is.
    while density > 1.4 * _DENSEST:
        fine, coarse = variances(density / 1.4)
        if (coarse < np.minimum(3 * fine, ceiling**2) + (1e-8 * spread) ** 2).all():
            break
        density /= 1.4
    best = density
    while density < 2 / pace and 16 * density < max(map(len, runs)):
        fine, coarse = variances(density)
        if (coarse > growth * fine + (1e-9 * spread) ** 2).any():
            break
        best, density = density, 1.4 * density
    return float(best)


class _Fit:
    """Least squares for each column by itself."""

    def __init__(self, times: np.ndarray, columns: np.ndarray, density: float) -> None:
        count = min(len(times) - 2, max(_DEGREE + 1, int(len(times) / density)))
        degree = min(_DEGREE, count - 1)
        # Knots that average the sites keep the fit well posed, however uneven the steps.
        sites = np.interp(np.linspace(0, len(times) - 1, count), np.arange(len(times)), times)
        inner = np.convolve(sites[1:-1], np.ones(degree) / degree, "valid")[: count - degree - 1]
        self._knots = np.concatenate([[times[0]] * (degree + 1), inner, [times[-1]] * (degree + 1)])
        self._basis = _spline(self._knots, np.eye(count), degree)
        self._times, self._columns, self._values = times, columns, self._basis(times)
        self._offset = columns.mean(axis=0)
        self._normal = self._values.T @ self._values
        self._own = np.linalg.solve(self._normal, self._values.T @ (columns - self._offset))
        left = columns - self._offset - self._values @ self._own
        self.noise = np.sqrt((left**2).sum(axis=0) / (len(times) - count))

    def mismatch(self, size: int) -> np.ndarray:
        """How far the integral of each velocity strays from its position, over a few knots."""
        integrals = _spline(self._knots, self._own[:, size:] + self._offset[size:], self._basis.k)
        times = self._times[:: max(1, 2 * len(self._times) // len(self._own))]
        moved = np.diff(self._basis(times) @ self._own[:, :size], axis=0)
        errors = ((np.diff(integrals.antiderivative()(times), axis=0) - moved) ** 2).mean(axis=0)
        expected = 2 * self.noise[:size] ** 2 + (self.noise[size:] * np.diff(times).mean()) ** 2
        return np.sqrt(
            np.maximum(errors - expected, 0) / ((moved**2).mean(axis=0) + expected + 1e-300)
        )

    def piece(self, rows: np.ndarray, noise: np.ndarray, data: Trajectories) -> Piece:
        size, count = len(data.names.coordinates), len(self._own)
        coefficients, scatter = self._own[:, :size].copy(), np.empty((size, count, count))
        rates = self._basis(self._times, 1)
        for i in range(size):
            normal = self._normal / noise[i] ** 2
            if len(noise) > size:
                design = np.vstack([self._values / noise[i], rates / noise[size + i]])
                measured = (self._columns[:, i::size] - [self._offset[i], 0]) / noise[i::size]
                both = np.linalg.lstsq(design, measured.T.ravel(), rcond=None)[0]
                misfit = np.sum((design @ both - measured.T.ravel()) ** 2) / (len(design) - count)
                # Velocities that were smoothed, or taken from differences, would bend the curve.
                if misfit < 2:
                    coefficients[:, i], normal = both, design.T @ design
            scatter[i] = solve_triangular(np.linalg.cholesky(normal), np.eye(count), lower=True).T
        edges = np.unique(self._knots)
        halves = np.diff(edges)[:, None] / 2
        nodes = (edges[:-1, None] + halves * (1 + _NODES)).ravel()
        return Piece(
            rows,
            self._knots,
            coefficients + self._offset[:size],
            scatter,
            self._basis(nodes),
            self._basis(nodes, 1),
            nodes,
            (halves * _WEIGHTS).ravel(),
            data.parameters[data.orbits[rows[0]]],
        )
