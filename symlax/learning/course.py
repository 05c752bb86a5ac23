"""The two ways from data to a law: by Hamilton's equations, and by Lagrange's."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import sympy as sp

from symlax.errors import InputError
from symlax.learning.angles import DEGREES, likely_turn, may_be_degrees
from symlax.learning.assembly import assemble
from symlax.learning.coefficients import Fit
from symlax.learning.coverage import confinement, is_one_cycle
from symlax.learning.formula import INTERPOLATES, STOPPED, Verdict, find_formula
from symlax.learning.lagrangian import find_lagrangian
from symlax.learning.library import interpolates
from symlax.learning.mechanics import Mechanics
from symlax.learning.model import Model
from symlax.learning.momenta import (
    conjugacy,
    conservative_part,
    exact_terms,
    rescaled,
    with_momenta,
)
from symlax.learning.series import SERIES
from symlax.learning.splines import Curves, fit_curves
from symlax.learning.terms import terms_for
from symlax.learning.training import Training, is_late
from symlax.learning.trajectories import Names, Trajectories
from symlax.learning.windows import Survey, Windows, cut_windows, spread_of
from symlax.runner import Checkpoint, Deadline

#: Columns that miss the positions' rates by more than this share are not their velocities.
_NO_VELOCITY = 0.4
_MOST_WINDOWS = 8000


class Errors(NamedTuple):
    """Relative errors of Hamilton's equations, noise included; None where nothing was left out."""

    fitted: float
    orbits_left_out: float | None
    parameters_left_out: float | None


class Outcome(NamedTuple):
    model: Model
    formula: Verdict
    survey: Survey
    errors: Errors
    history: tuple[float, ...]
    has_well: bool
    is_complete: bool
    mechanics: Mechanics | None = None


def is_poor(errors: Errors, survey: Survey) -> bool:
    """Whether a network fits far worse than the noise explains."""
    return errors.fitted > max(0.02, 8 * survey.noise_floor)


@dataclass(frozen=True)
class Course:
    """The options of one run. `train` fills a `Training` with networks.

    The `deadline` is open. Where it ends a step by force, the steps before it stand.
    """

    train: Callable[[Training, Trajectories, Windows, Survey, Deadline], None]
    degree: int | None
    own_terms: Sequence[sp.Expr]
    seed: int
    checkpoint: Checkpoint
    show_progress: bool
    deadline: Deadline

    def from_momenta(self, data: Trajectories, seeks_lagrangian: bool) -> Outcome:
        """H itself. Where no formula for it fits, the positions may still obey a Lagrangian."""
        windows, survey = cut_windows(data, self._rng())
        first = self._network(data, windows, survey, self.checkpoint)
        verdict = self._formula(first, windows, self.own_terms)
        if verdict.terms and (confined := confinement(data)):
            return first._replace(formula=replace(verdict, reason=confined))
        first = first._replace(formula=verdict)
        if not seeks_lagrangian or (verdict.is_accepted and not _is_suspect(first, data, windows)):
            return first
        with suppress(KeyboardInterrupt):
            if not self.deadline.expired and (second := self._beside(first, data, windows)):
                return second
        if not self.deadline.expired:
            return first
        # A formula that is suspect has not had its second opinion.
        verdict = replace(verdict, reason=verdict.reason or STOPPED)
        return first._replace(formula=verdict, is_complete=False)

    def _formula(self, found: Outcome, windows: Windows, own_terms: Sequence[sp.Expr]) -> Verdict:
        late = partial(is_late, self.deadline)
        with suppress(KeyboardInterrupt):
            return find_formula(windows, found.survey, found.model, self.degree, own_terms, late)
        return Verdict((), None, STOPPED)

    def _beside(self, first: Outcome, data: Trajectories, windows: Windows) -> Outcome | None:
        names = data.names.partnered("{}dot")
        try:
            fit, curves = self._best_fit(fit_curves(data, self._rng()), data, names)
        except InputError:  # Too few rows in a run, or too many terms: H's verdict stands.
            return None
        if self.deadline.expired or not fit.is_sound:
            return None
        if (
            first.formula.is_accepted
            and fit.doubt == SERIES
            and all(c.is_plain for c in fit.terms.candidates)
        ):
            return first._replace(formula=replace(first.formula, reason=SERIES))
        sampled, rows = curves.sampled(data)
        found = conjugacy(fit, sampled, data.states[rows, len(names.coordinates) :])
        is_news = fit.friction or any(
            c.shape.wave or min(c.shape.powers) < 0 for c in fit.terms.candidates
        )
        if first.formula.is_accepted and (fit.doubt or not is_news):
            return None
        if fit.doubt:
            has_friction = fit.friction > max(1e-3, fit.remainder) and not found.mismatch
            if not (has_friction or (is_poor(first.errors, first.survey) and not fit.is_inexact)):
                return None
        elif found.regauged and not fit.friction and not is_poor(first.errors, first.survey):
            # The momenta are sound, in a gauge or scale of their own. H has the terms that L has.
            found_terms = [
                fit.terms.shape_of(i)
                for i, c in enumerate(fit.terms.candidates)
                if not c.speeds and (c.shape.wave or min(c.shape.powers) < 0)
            ]
            own_terms = list(dict.fromkeys([*self.own_terms, *found_terms]))
            verdict = self._formula(first, windows, own_terms)
            return first._replace(formula=verdict) if verdict.is_accepted else None
        if found.mismatch:
            own = names.partnered("p{}", data.names.momenta)
            outcome = self._on_curves(fit, curves, data, own, Checkpoint(None, "", {}))
        else:
            fit = rescaled(fit, found)
            data = _with_angles(fit, data)
            outcome = self._judged(fit, data, windows, first.survey, Checkpoint(None, "", {}))
        assert outcome.mechanics
        groups = outcome.mechanics.groups * bool(found.mismatch)
        mechanics = replace(outcome.mechanics, groups=groups, mismatch=found.mismatch or None)
        return outcome._replace(mechanics=mechanics)

    def from_positions(self, data: Trajectories) -> Outcome:
        """L from positions, and velocities if there are any; then a network for its momenta."""
        names = data.names if data.names.momenta else data.names.partnered("{}dot")
        curves = fit_curves(data, self._rng())
        for name, velocity, miss in zip(
            names.coordinates, names.momenta, curves.mismatch, strict=False
        ):
            if miss > _NO_VELOCITY:
                raise InputError(
                    f"{velocity} is not the rate of change of {name}: they differ by {miss:.0%}. "
                    "Check the order and units of the columns, or leave the velocities out."
                )
        fit, curves = self._best_fit(curves, data, names)
        # Trials on the momenta of an unfinished law must not be resumed from.
        checkpoint = Checkpoint(None, "", {}) if self.deadline.expired else self.checkpoint
        return self._on_curves(fit, curves, data, names.partnered("p{}"), checkpoint)

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def _best_fit(self, curves: Curves, data: Trajectories, names: Names) -> tuple[Fit, Curves]:
        axes = range(len(names.coordinates))
        turns = np.array([likely_turn(data, axis) for axis in axes])
        fit = self._fit(curves, data, names, turns)
        if fit.doubt and not self.deadline.expired:
            other = np.where([may_be_degrees(data, axis) for axis in axes], DEGREES, turns)
            if (other != turns).any() and not (
                again := self._fit(curves, data, names, other)
            ).doubt:
                return again, curves
        if fit.doubt and fit.is_inexact and not self.deadline.expired:
            # Noise that a filter has smoothed passes for a strong, quick force.
            smoother = fit_curves(data, self._rng(), is_white=False)
            if (
                smoother.density > 1.5 * curves.density
                and not (again := self._fit(smoother, data, names, turns)).doubt
            ):
                return again, smoother
        return fit, curves

    def _fit(self, curves: Curves, data: Trajectories, names: Names, turns: np.ndarray) -> Fit:
        size = len(names.coordinates)
        positions = data.states[np.concatenate([piece.rows for piece in curves.pieces]), :size]
        for name, width in zip(names.coordinates, np.ptp(positions, axis=0), strict=True):
            if not width:
                raise InputError(
                    f"{name} never moves, so the data say nothing of it. Leave it out."
                )
        own = [t for t in self.own_terms if not t.has(*map(sp.Symbol, data.names.momenta))]
        parameters = np.array([piece.parameters for piece in curves.pieces])
        terms = terms_for(names, positions, parameters, turns, self.degree, own)
        fit = None
        with suppress(KeyboardInterrupt):
            fit = find_lagrangian(curves, terms, list(data.turns), lambda: self.deadline.expired)
        if fit is None:
            raise KeyboardInterrupt
        if self.deadline.expired:
            return replace(fit, doubt=STOPPED)
        if confined := confinement(replace(data, states=data.states[:, :size])):
            return replace(fit, doubt=confined)
        is_safe = all(c.is_plain and (size == 1 or c.is_elementary) for c in fit.terms.candidates)
        if not (fit.doubt or is_safe) and is_one_cycle(curves):
            doubt = "the data do not fix the law, for they retrace one closed orbit. Add others"
            return replace(fit, doubt=doubt)
        # This doubt comes last, so that it favours no rival law that merely escapes it.
        if not fit.doubt and fit.is_series and self.degree is None:
            return replace(fit, doubt=SERIES)
        if not fit.doubt and interpolates(
            [(c[:3], c.factor) for c in fit.terms.candidates], parameters
        ):
            return replace(fit, doubt=INTERPOLATES)
        return fit

    def _on_curves(
        self, fit: Fit, curves: Curves, data: Trajectories, names: Names, checkpoint: Checkpoint
    ) -> Outcome:
        size = len(names.coordinates)
        noise = float(np.median(curves.noise / spread_of(data)[:size]))
        canonical = _with_angles(fit, with_momenta(fit, curves.sampled(data, True)[0], names))
        # The curves hide their noise from a measure of roughness, but they still hold some.
        windows, survey = cut_windows(canonical, self._rng(), noise)
        whole = {"rows": len(data.times), "orbits": len(data.parameters), "gaps": curves.gaps}
        survey = replace(survey, **whole, stranded_rows=curves.resting, outliers=curves.outliers)
        return self._judged(fit, canonical, windows, survey, checkpoint)

    def _judged(
        self, fit: Fit, data: Trajectories, windows: Windows, survey: Survey, checkpoint: Checkpoint
    ) -> Outcome:
        """Train on the conservative part. The formula must do about as well as the network."""
        windows, error = conservative_part(fit, windows[:_MOST_WINDOWS])
        outcome = self._network(data, windows, replace(survey, windows=len(windows)), checkpoint)
        reason, rival = fit.doubt, outcome.errors.orbits_left_out
        if not reason and rival and error > max((3 if fit.is_inexact else 6) * rival, 1e-3):
            reason = f"what fits is off by {error:.1e}, where the network is off by {rival:.1e}"
        terms, dissipation = exact_terms(fit)
        remainder = fit.remainder * fit.is_inexact
        sizes = fit.friction, remainder, fit.omitted, int(fit.groups.max()) + 1
        mechanics = Mechanics(fit.terms.names.momenta, dissipation, *sizes)
        return outcome._replace(formula=Verdict(terms, error, reason), mechanics=mechanics)

    def _network(
        self, data: Trajectories, windows: Windows, survey: Survey, checkpoint: Checkpoint
    ) -> Outcome:
        training = Training(self.seed, checkpoint, self.show_progress)
        with suppress(KeyboardInterrupt):
            self.train(training, data, windows, survey, self.deadline)
        if not (networks := training.networks()):
            raise KeyboardInterrupt
        model, has_well = assemble(networks, data)
        best = training.best
        left_out = (best.orbit_error, best.parameter_error) if best else (None, None)
        errors = Errors(model.error(windows[:2000]), *left_out)
        history, verdict = tuple(training.history), Verdict((), None, STOPPED)
        return Outcome(model, verdict, survey, errors, history, has_well, training.is_complete)


def _is_suspect(first: Outcome, data: Trajectories, windows: Windows) -> bool:
    """Whether an accepted H may be a pendulum's first Taylor terms, or may hide weak friction."""
    terms, state = first.formula.terms, list(map(sp.Symbol, data.names.state))
    if not (first.formula.is_whole or all(t.is_simple and t.coefficient.q <= 12 for t in terms)):
        degrees = [
            sp.total_degree(t.expression, *state)
            for t in terms
            if t.expression.is_polynomial(*state)
        ]
        if max(degrees, default=0) > 2:
            return True
    rows = slice(0, None, len(data.times) // 3000 + 1)
    orbits, counts = data.orbits[rows], np.bincount(data.orbits[rows]).clip(1)
    energies = first.model.predict(np.hstack([data.states[rows], data.parameters[orbits]]))[0]
    means, middles = (
        (np.bincount(orbits, own) / counts)[orbits] for own in (energies, data.times[rows])
    )
    trend, changes = (data.times[rows] - middles) * means, energies - means
    rate = -(trend @ changes) / (trend @ trend + 1e-300)
    frequency = np.median(
        np.roll(windows.units, len(state) // 2) / spread_of(replace(data, states=data.states[rows]))
    )
    return bool(rate > 3e-4 * frequency and rate * np.linalg.norm(trend) > 5 * changes.std())


def _with_angles(fit: Fit, data: Trajectories) -> Trajectories:
    """The data with a turn for each axis in which the law is periodic, and its masses' waves.

    A steady torque on an angle that only swings is no more than a shift of its zero.
    """
    turns = dict(data.turns)
    for axis, turn in enumerate(fit.terms.turns.tolist()):
        shapes = [term.shape for term in fit.terms.candidates]
        swings = np.ptp(data.states[:, axis]) < turn
        if any(shape.powers[axis] and (shape.order > 1 or not swings) for shape in shapes):
            turns.pop(axis, None)
        elif any(shape.wave and shape.wave[axis] for shape in shapes) and not fit.doubt:
            turns[axis] = turn
    waves: list[tuple[int, ...]] = []
    for term in fit.terms.candidates * (not fit.doubt):
        wave = tuple(k * (axis in turns) for axis, k in enumerate(term.shape.wave))
        if term.is_mass and any(wave) and np.linalg.matrix_rank([*waves, wave]) > len(waves):
            waves.append(wave)
    return replace(data, turns=turns, waves=tuple(waves))
