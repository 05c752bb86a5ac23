"""Choosing a network's settings by how well it predicts what it was not shown.

The score is the geometric mean of three errors: on parameter values left out, on orbits left out,
and on the data that were fitted. The search changes one setting at a time, and adds units for as
long as they pay.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import geometric_mean

import numpy as np

from symlax.learning import moves
from symlax.learning.features import RIDGES, LinearProblem, Settings, shortcut_units, solve
from symlax.learning.moves import Move
from symlax.learning.network import Network, Scaling, exponents_up_to
from symlax.learning.scales import refined, scaling_for
from symlax.learning.trajectories import Trajectories
from symlax.learning.windows import Survey, Windows

MOST_WEIGHTS, _FEW_WEIGHTS = 1700, 600
#: An error at which nobody would notice a better network.
_GOOD_ENOUGH = 3e-5
_NOISY = 1e-4
_ORBIT_FOLDS, _PARAMETER_FOLDS = 3, 4
_WINDOWS_AT_ONCE, _BLOCKS = 8000, 128


@dataclass(frozen=True)
class Trial:
    """Settings, with the relative errors of Hamilton's equations on what was left out."""

    settings: Settings
    fit_error: float
    orbit_error: float
    parameter_error: float | None

    @property
    def error(self) -> float:
        return geometric_mean(
            filter(None, [self.fit_error, self.orbit_error, self.parameter_error])
        )


class Search:
    """`trials` holds every trial so far, so a search that is handed them again resumes."""

    def __init__(self, data: Trajectories, windows: Windows, survey: Survey, seed: int) -> None:
        turns = np.array([data.turns.get(axis, 0.0) for axis in range(data.states.shape[1])])
        is_noisy = survey.noise > _NOISY
        self._floor = survey.noise_floor * is_noisy
        self.trials: dict[Settings, Trial] = {}
        self._windows, self._seed, self._turns, self._waves = windows, seed, turns, data.waves
        self._sample = 2000 if is_noisy else 900
        # Noise adds a floor to every error, beside which a real gain looks small.
        self._worthwhile = 0.995 if is_noisy else 0.95
        # A form with fewer uses, such as log α or a non-separable H, must win by this much.
        self._clear_gain = 0.95 if is_noisy else 0.7
        self._size = windows.states.shape[-1]
        self._shortcuts = len(shortcut_units(turns > 0)[0])
        self._values = [np.unique(column) for column in windows.parameters.T]
        self._scalings: dict[tuple, Scaling] = {}
        self._folds = [windows.orbit_folds(_ORBIT_FOLDS), *_parameter_folds(windows, self._values)]

    def run(self) -> Iterator[Trial]:
        """Yield the best trial so far after each one made."""
        units = min(24 * self._size // 2, MOST_WEIGHTS // (4 * len(self._values) + 4))
        first = Settings(
            (units, 0, 0), (0.3,) * self._size, (1.0,) * len(self._values), waves=self._waves
        )
        self._best = self._trial(first)
        yield self._best
        for sweep in range(8):
            before = self._best.error
            if sweep < 3:
                yield from self._try_structures(units)
            if sweep < 3 and self._is_small():
                yield from self._try(self._parameter_forms(), self._clear_gain**2)
            if len(self._folds) > 1:
                yield from self._walk(moves.raised(1), moves.raised(2), moves.raised(-1))
            if self._best.settings.degree > 1 and self._is_small():
                yield from self._walk(*(moves.decayed(factor) for factor in (1 / 3, 3)))
            for factor, axes in self._sharpness_axes(sweep):
                yield from self._walk(
                    moves.sharpened(axes, factor), moves.sharpened(axes, 1 / factor)
                )
            if sweep == 0 and self._size > 2:
                yield from self._try([lambda s: replace(s, sparse=True)])
            for group in [2] if self._best.settings.units[2] else [0, 1]:
                yield from self._try([moves.doubled(group)], self._worthwhile**3)
            if self._best.error > before * self._worthwhile**4:
                yield from self._leap()
            if sweep and self._best.error > before * self._worthwhile**4:
                break
        for group in (2, 1):
            if self._best.settings.units[group]:
                yield from self._try([moves.emptied(group)], 1 / self._clear_gain)

    @property
    def best(self) -> Trial:
        return self._best

    def _is_small(self) -> bool:
        return self._weight_count(self._best.settings) <= _FEW_WEIGHTS

    def _weight_count(self, settings: Settings) -> int:
        return (sum(settings.units) + self._shortcuts) * len(self._exponents(settings))

    def _exponents(self, settings: Settings) -> np.ndarray:
        return exponents_up_to(settings.degree, [len(values) - 1 for values in self._values])

    def _problem(self, windows: Windows, settings: Settings, seed: int) -> LinearProblem:
        return LinearProblem(
            windows, self._scaling(settings), self._exponents(settings), settings, seed
        )

    def _scaling(self, settings: Settings) -> Scaling:
        key = (settings.powers, settings.stretch)
        if key not in self._scalings:
            scaling = scaling_for(
                self._windows[:4000], settings.powers, settings.stretch != "none", self._turns
            )
            if settings.stretch == "fitted":
                probe = Settings((32, 16, 8 * self._size), (1.0,) * self._size, (), ridge=6)
                few = self._windows[: max(200, 4000 // self._windows.weights.shape[1])]
                scaling = refined(scaling, few, probe, self._seed)
            self._scalings[key] = scaling
        return self._scalings[key]

    def _leap(self) -> Iterator[Trial]:
        """More and sharper units at once, which may help where neither does alone."""
        last = self._best
        while self._best.error >= _GOOD_ENOUGH:
            richer = moves.sharpened(range(self._size), 1.5)(last.settings)
            richer = replace(richer, units=tuple(2 * count for count in richer.units))
            if self._weight_count(richer) > MOST_WEIGHTS:
                return
            trial = self._trial(richer)
            if trial.error < self._best.error * self._worthwhile**4:
                self._best = trial
            yield self._best
            if self._best is trial or trial.fit_error > 0.8 * last.fit_error:
                return
            last = trial

    def _try_structures(self, count: int) -> Iterator[Trial]:
        """Units on the momenta, then on all variables, must beat as many more of the old kinds.

        Without them H is p²/2m + V(q), or T(p) + V(q), whose orbits are far cheaper to follow.
        """
        for group, added in [(1, count // 2), (2, 2 * count)]:
            best = self._best
            if any(best.settings.units[group:]) or best.error < _GOOD_ENOUGH:
                continue
            new = self._trial(moves.with_units(best.settings, group, added))
            yield best
            if new.error < best.error and new.fit_error < best.fit_error * self._clear_gain:
                more = best.settings
                for old in range(group):
                    more = moves.with_units(more, old, more.units[old] + added // group)
                if new.fit_error < self._trial(more).fit_error * self._clear_gain:
                    self._best = new
                yield self._best

    def _try(self, tries: list[Move], gain: float | None = None) -> Iterator[Trial]:
        for move in tries:
            settings = move(self._best.settings)
            if self._best.error < _GOOD_ENOUGH or self._weight_count(settings) > MOST_WEIGHTS:
                continue
            trial = self._trial(settings)
            if trial.error < self._best.error * (gain or self._worthwhile):
                self._best = trial
            yield self._best

    def _walk(self, *ways: Move) -> Iterator[Trial]:
        """Repeat the first move that helps, for as long as it does."""
        start = self._best
        for move in ways:
            for _ in range(5):
                before = self._best
                yield from self._try([move])
                if self._best is before:
                    break
            if self._best is not start:
                return

    def _parameter_forms(self) -> list[Move]:
        """Masses enter as 1/m, frequencies as ω², and scales by stretching with log α."""
        tries: list[Move] = []
        explained = min(1.4 * self._best.fit_error, 2 * self._floor)
        if (self._best.parameter_error or 0) < max(explained, 1e-3):
            return tries
        for i, values in enumerate(self._values):
            if len(values) > 2 and values[0] > 0:
                tries += [moves.with_power(i, power) for power in (-1.0, 2.0, 0.0)]
        logs = tuple(float(len(v) < 2 or v[0] <= 0) for v in self._values)
        tries.append(moves.stretched("measured", logs))
        if self._size * (len(logs) + 1) <= 24:
            fitted, sharper = (
                moves.stretched("fitted", logs),
                moves.sharpened(range(self._size // 2), 2.5),
            )
            tries += [
                fitted,
                lambda s: sharper(fitted(s)),
                moves.stretched("fitted", (1.0,) * len(logs)),
            ]
        return tries

    def _sharpness_axes(self, sweep: int) -> list[tuple[float, range]]:
        size, half = self._size, self._size // 2
        if not self._is_small():
            return [(1.5, range(size))]
        seen = size if any(self._best.settings.units[1:]) else half
        axes = [(1.7, range(half))] + [(1 / 1.7, range(half, size))] * (seen > half)
        if sweep == 1 and 2 < size <= 8:
            axes += [(0.5, range(i, i + 1)) for i in range(seen)]
        return axes

    def _trial(self, settings: Settings) -> Trial:
        if settings not in self.trials:
            count = max(self._sample, 2 * self._weight_count(settings))
            trial = self._validate(settings, count)
            self.trials[settings] = self.trials[trial.settings] = trial
        return self.trials[settings]

    def _validate(self, settings: Settings, count: int) -> Trial:
        """Score the settings, each at the ridge that suits it best."""
        windows = self._windows[:count]
        problem = self._problem(windows, settings, self._seed)
        kinds = [
            [np.flatnonzero(f[:count] == i) for i in np.unique(f[:count])] for f in self._folds
        ]
        parts = [[problem.normal_equations(fold) for fold in folds] for folds in kinds]
        whole = sum(parts[0])
        tests = [
            [(whole - part, fold, windows[fold]) for part, fold in zip(*kind, strict=True)]
            for kind in zip(parts, kinds, strict=True)
        ]

        tests.insert(0, [(whole, np.arange(len(windows)), windows)])

        def at(ridge: int) -> Trial:
            errors = []
            for folds in tests:
                each = [
                    left_out.error(problem.gradients(solve(normal, ridge), fold))
                    for normal, fold, left_out in folds
                ]
                errors.append(geometric_mean(each))
            return Trial(replace(settings, ridge=ridge), errors[0], errors[1], [*errors, None][2])

        best = first = at(settings.ridge)
        for step in (-1, 1):
            while 0 <= (ridge := best.settings.ridge + step) < len(RIDGES):
                if not (trial := at(ridge)).error < best.error:
                    break
                best = trial
            if best is not first:
                break
        return best

    def network(self, settings: Settings, member: int, is_late: Callable[[], bool]) -> Network:
        """Fit to all the windows. Later members draw other units, and bootstrap the data."""
        windows, seed = self._windows, self._seed + member
        if member:
            blocks = windows.first_rows * _BLOCKS // (windows.first_rows.max() + 1)
            shares = np.random.default_rng([seed, _BLOCKS]).exponential(size=_BLOCKS)
            windows = replace(windows, trust=windows.trust * np.sqrt(shares[blocks]))
        normal = np.zeros((self._weight_count(settings) + 1, self._weight_count(settings)))
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            part = windows[start : start + _WINDOWS_AT_ONCE]
            problem = self._problem(part, settings, seed)
            normal += problem.normal_equations()
            if is_late():
                break
        return problem.network(solve(normal, settings.ridge))


def _parameter_folds(windows: Windows, values: list[np.ndarray]) -> list[np.ndarray]:
    """Folds that keep each set of parameter values together, if enough remain to interpolate."""
    if not any(len(distinct) > 2 for distinct in values):
        return []
    index = np.unique(windows.parameters, axis=0, return_inverse=True)[1].ravel()
    # The shift keeps a fold from taking a whole line of a grid.
    return [(index + index // _PARAMETER_FOLDS) % _PARAMETER_FOLDS]
