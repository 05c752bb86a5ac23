"""From a fitted Lagrangian to exact terms, and to the momenta that a network can learn from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy as sp

from symlax.learning.coefficients import Fit
from symlax.learning.formula import Term, simplest_near
from symlax.learning.terms import Candidate
from symlax.learning.trajectories import Names, Trajectories
from symlax.learning.windows import Windows

#: Momenta that differ from ∂L/∂v by less than this share, or than noise explains, are conjugate.
_CONJUGATE = 2e-3
_RATIOS = tuple(map(Fraction, ["1", "2", "1/2", "3", "1/3"]))


class Conjugacy(NamedTuple):
    """Measured momenta are `scales` times ∂L/∂v, to within `mismatch`, which is 0 for noise.

    They are `regauged` if they differ only by a term in q, or by a factor that holds a parameter.
    """

    scales: np.ndarray
    margins: np.ndarray
    mismatch: float
    regauged: bool


def conjugacy(fit: Fit, sampled: Trajectories, measured: np.ndarray) -> Conjugacy:
    """`sampled` holds positions and velocities, at the rows of the `measured` momenta."""
    q, v = np.split(sampled.states, 2, axis=1)
    parameters = sampled.parameters[sampled.orbits]
    units = np.sqrt(np.mean(measured**2, axis=0)) + 1e-300
    parts = np.array(
        [fit.law(q, v, parameters, fit.groups == g)[0] / units for g in range(fit.groups.max() + 1)]
    )
    target, design = (measured / units).ravel(), parts.reshape(len(parts), -1).T
    # Velocities from noisy positions are noisy too, but not alike a few rows on.
    proxy = np.roll(parts, 1, axis=1) + np.roll(parts, -1, axis=1)
    proxy = proxy.reshape(len(parts), -1).T
    scales = np.linalg.lstsq(proxy.T @ design, proxy.T @ target, rcond=None)[0]
    left = (target - design @ scales).reshape(measured.shape)
    x = (q - q.mean(axis=0)) / (q.std(axis=0) + 1e-300)
    own, ones = parts.sum(axis=0), np.ones((len(x), 1))
    sets = np.unique(parameters, axis=0, return_inverse=True)[1].ravel()
    gains, noises = np.zeros(2), []
    for i, residual in enumerate(left.T):
        mine = own[:, [i]]
        by_set = mine * (sets[:, None] == np.arange(sets.max() + 1)) * (sets.max() > 0)
        gauge = np.hstack([ones, x, x * x, by_set])
        inertia = np.hstack([gauge, own, mine * x, mine * x * x, mine**3])
        fits = [d @ np.linalg.lstsq(d, residual, rcond=None)[0] for d in (gauge, inertia)]
        noises.append(noise := float(np.std(residual - fits[1])))
        # Errors of one kind, such as smoothing, can mimic a fraction of themselves of another.
        bias = _CONJUGATE + 2 * noise**2 + 0.5 * noise * fit.is_inexact
        chance = bias**2 + (30 + 3 * inertia.shape[1]) * noise**2 / len(left)
        beyond = np.mean(np.square([fits[1], fits[1] - fits[0]]), axis=1)
        gains = np.maximum(gains, np.where(beyond > chance, beyond, 0.0))
    noise = max(noises)
    share = noise * (6 / np.sqrt(len(left)) + 2 * noise + 0.5 * fit.is_inexact) + 1e-7
    is_alike = (scales > 0).all() and noise < 0.3
    mismatch = float(np.sqrt(gains[0]) if is_alike else max(left.std(), (scales <= 0).any()))
    return Conjugacy(
        scales, share * np.abs(scales), mismatch, bool(is_alike and mismatch and not gains[1])
    )


def rescaled(fit: Fit, found: Conjugacy) -> Fit:
    """The same law, with the scale that measured momenta give it."""
    rounded = [simplest_near(*pair) for pair in zip(found.scales, found.margins, strict=True)]
    is_simple = np.array([simple for _, simple in rounded])
    scales = np.where(is_simple, [float(number) for number, _ in rounded], found.scales)[fit.groups]
    shared = fit.weights[:, None] * (found.margins * ~is_simple) * np.eye(len(rounded))[fit.groups]
    return replace(
        fit, weights=fit.weights * scales, spread=np.hstack([fit.spread * scales[:, None], shared])
    )


def exact_terms(fit: Fit) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """The terms of L, and of R. Simple numbers come first, and each rounding moves the rest."""
    weights, spread = fit.weights.copy(), fit.spread.copy()
    terms: dict[int, Term] = {}
    margins = np.linalg.norm(spread, axis=1) + 1e-12 * np.abs(weights)
    while free := [i for i in range(len(weights)) if i not in terms]:
        left = np.linalg.norm(spread, axis=1)
        free.sort(key=lambda i: margins[i] / abs(weights[i] or 1))
        options = {
            i: _rounded(fit.terms.candidates[i], weights[i], max(left[i], 0.3 * margins[i]))
            for i in free
        }
        i = next((i for i in free if options[i][1]), free[0])
        number, is_simple = options[i]
        if not is_simple:
            # Where terms nearly cancel, the last of them needs more digits than its margin has.
            number = _rounded(fit.terms.candidates[i], weights[i], max(left[i], 1e-4 * margins[i]))[
                0
            ]
            number = _in_proportion(weights[i], margins[i], terms.values()) or number
        fitted = float(fit.weights[i]), float(margins[i])
        terms[i] = Term(fit.terms.expression(i), sp.Rational(number), *fitted, is_simple)
        if left[i] > 1e-4 * margins[i]:
            shares = spread @ spread[i] / left[i] ** 2
            weights += shares * (float(number) - weights[i])
            spread -= np.outer(shares, spread[i])
    kinds = [c.is_friction for c in fit.terms.candidates]
    conservative, rubbing = (
        tuple(terms[i] for i, k in enumerate(kinds) if k == own and terms[i].coefficient)
        for own in (0, 1)
    )
    return conservative, rubbing


def _rounded(term: Candidate, value: float, margin: float) -> tuple[Fraction, bool]:
    """People state a force, such as 0.05 v, and not the 0.025 v² that it derives from."""
    number, is_simple = _simplest(value, margin)
    times = len(term.speeds) or term.shape.order * (not term.shape.wave)
    if is_simple or not times:
        return number, is_simple
    force, is_simple = _simplest(times * value, times * margin)
    one_digit = Fraction(f"{times * value:.0e}")
    if term.is_friction and abs(one_digit / times - value) < margin < 0.02 * abs(value):
        return one_digit / times, is_simple
    return force / times, is_simple


def _simplest(value: float, margin: float) -> tuple[Fraction, bool]:
    """Measured numbers are seldom sevenths, so only the plainest fractions come cheap."""
    number, is_simple = simplest_near(float(value), float(margin))
    if is_simple and number.denominator <= 4:
        return number, True
    return simplest_near(float(value), float(margin), 0.01)


def _in_proportion(value: float, margin: float, earlier: Iterable[Term]) -> Fraction | None:
    """Equal springs, or the two weights of a double pendulum, share one measured number."""
    for term in earlier:
        for ratio in _RATIOS if not term.is_simple and margin < 5e-3 * abs(value) else ():
            number = Fraction(term.coefficient) * ratio * (1 if value * term.fitted > 0 else -1)
            if abs(number - value) < 0.75 * margin:
                return number
    return None


def with_momenta(fit: Fit, sampled: Trajectories, names: Names) -> Trajectories:
    """Positions and velocities as positions and momenta."""
    q, v = np.split(sampled.states, 2, axis=1)
    momenta = fit.law(q, v, sampled.parameters[sampled.orbits])[0]
    return replace(sampled, names=names, states=np.hstack([q, momenta]))


def conservative_part(fit: Fit, windows: Windows) -> tuple[Windows, float]:
    """Hamilton's equations with the friction taken out, and the law's own error in them."""
    count, length, _ = windows.states.shape
    q, p = np.split(windows.states.reshape(count * length, -1), 2, axis=1)
    parameters = windows.parameters.repeat(length, axis=0)
    at_rest = fit.law(q, 0 * q, parameters)[0]
    masses = np.stack(
        [fit.law(q, 0 * q + unit, parameters)[0] - at_rest for unit in np.eye(q.shape[1])], axis=-1
    )
    masses += 1e-12 * np.abs(np.einsum("tii->i", masses)) / len(q) * np.eye(q.shape[1])
    v = np.linalg.solve(masses, (p - at_rest)[..., None])[..., 0]
    rubbing = np.array([term.is_friction for term in fit.terms.candidates])
    drag, force = (fit.law(q, v, parameters, part)[1] for part in (rubbing, ~rubbing))
    means = [
        windows.mean(np.hstack(pair).reshape(count, length, -1))
        for pair in [(drag, 0 * v), (-force, v)]
    ]
    windows = replace(windows, gradients=windows.gradients + means[0])
    return windows, windows.error(means[1])
