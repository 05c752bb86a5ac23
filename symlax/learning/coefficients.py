"""The coefficients of a Lagrangian whose terms are chosen, with their margins."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symlax.learning.action import Action
from symlax.learning.series import further_coefficient, is_cut_short
from symlax.learning.terms import Candidate, Shape, Terms

#: Relative errors up to this may be those of the integrator that made the data.
FORGIVEN = 3e-4
#: The least unexplained force with which coefficients are fitted.
_FITTING = 1e-9
_FOLDS = 6


@dataclass(frozen=True)
class Fit:
    """Coefficients, one of them 1/2 in each group of coordinates that move by themselves.

    `spread` times independent numbers below 1 spans their margins. `doubt` is why the terms cannot
    be trusted, if they cannot. `friction`, the unexplained `remainder` and the terms `omitted` for
    their uncertain form are shares of the force. It `is_inexact` if the remainder is not noise,
    and `is_series` if its potential may be the first Taylor terms of another.
    """

    terms: Terms
    weights: np.ndarray
    spread: np.ndarray
    groups: np.ndarray
    friction: float
    remainder: float
    omitted: float
    doubt: str
    is_inexact: bool
    is_sound: bool
    is_series: bool

    def law(
        self, q: np.ndarray, v: np.ndarray, parameters: np.ndarray, part: Any = 1
    ) -> np.ndarray:
        """The momenta and forces of the terms where `part` is 1. Rows are points."""
        return self.terms.summed(self.weights * part, q.T, v.T, parameters.T).swapaxes(1, 2)


def fitted(
    action: Action, terms: Terms, weights: np.ndarray, is_inexact: bool, is_over: Callable[[], bool]
) -> Fit:
    groups, pinned = _groups(terms, weights)
    if len(pinned) <= groups.max():
        pinned = [i for i, term in enumerate(terms.candidates) if term.is_mass][:1]
    else:
        weights = weights / (2 * weights[pinned][groups])
    free = [i for i in range(len(terms)) if i not in pinned]
    spread = np.zeros((len(terms), len(free) + _FOLDS))
    for _ in range(3):
        if not (is_last := is_over()):
            action.follow(terms, weights, _FITTING, drifts=is_inexact)
        design = action.design(terms)
        norms = np.linalg.norm(design[:, free], axis=0)
        basis, triangle = np.linalg.qr(design[:, free] / norms)
        inverse = np.linalg.pinv(triangle, rcond=1e-14) / norms[:, None]
        weights = weights.copy()
        weights[free] -= inverse @ (basis.T @ (design @ weights))
        if is_last:
            break
    left = design @ weights
    # Four standard errors, and an allowance for errors that do not average out.
    drift = (
        min(1.0, FORGIVEN / action.remainder)
        * math.sqrt(action.unexplained)
        * (not is_inexact or action.remainder < 3 * FORGIVEN)
    )
    spread[free, : len(free)] = inverse * (4 * left.std() + drift + 1e-10 / action.remainder)
    folds = np.array_split(basis * left[:, None], _FOLDS)
    spread[free, len(free) :] = 2 * inverse @ np.array([fold.sum(axis=0) for fold in folds]).T
    doubt, loose = "", np.flatnonzero(np.abs(weights) < np.linalg.norm(spread, axis=1))
    if not (is_sound := is_physical(action, terms, weights)):
        doubt = "what fits has a mass or a friction that no body could have"
    elif any(
        term.is_friction and len(term.speeds) == 1 and not any(term.factor) and weight < 0
        for term, weight in zip(terms.candidates, weights, strict=True)
    ):
        doubt = "what fits has a dry friction that pushes, as a drive at resonance would"
    elif len(loose):
        doubt = f"the data do not fix the coefficient of {terms.expression(loose[0])}"
    rubbing = np.array([term.is_friction for term in terms.candidates])
    drag, rest = (
        np.std(action.law(terms, weights * part)[1], axis=1) for part in (rubbing, ~rubbing)
    )
    friction = float((drag / (np.hypot(drag, rest) + 1e-300)).max())
    flags = is_inexact, is_sound, _is_series(action, terms, weights, design[:, free], inverse, left)
    return Fit(terms, weights, spread, groups, friction, action.remainder, 0.0, doubt, *flags)


def _is_series(
    action: Action,
    terms: Terms,
    weights: np.ndarray,
    design: np.ndarray,
    inverse: np.ndarray,
    left: np.ndarray,
) -> bool:
    mean, some = action.q.mean(axis=1), slice(0, None, action.q.shape[1] // 500 + 1)
    away, parameters = action.q[:, some] - mean[:, None], action.parameters[:, some]
    mass = Candidate(Shape((0,) * action.size), (0, 0))  # A design needs one.

    def forces(shrink: float) -> np.ndarray:
        return terms.summed(weights, mean[:, None] + shrink * away, 0 * away, parameters)[1]

    def further(axis: int, order: int) -> np.ndarray:
        power = Candidate(Shape(tuple((order + 1) * (i == axis) for i in range(action.size))))
        column = action.design(replace(terms, candidates=(mass, power), origin=mean))[:, 1]
        found = further_coefficient(column, design, inverse, left, float(left.std()))
        return found * (order + 1) * math.sqrt(np.mean(away[axis] ** (2 * order)))

    shapes = [term.shape for term in terms.candidates if not term.speeds]
    return is_cut_short(shapes, forces, further)


def is_physical(action: Action, terms: Terms, weights: np.ndarray) -> bool:
    """Whether the mass is positive, and friction joins only coordinates that feel it themselves."""
    rubbed = {c.speeds for c in terms.candidates if c.is_friction and len(c.speeds) == 2}
    masses = action.masses(terms, weights) * np.outer(action.speeds, action.speeds)
    is_positive = (np.linalg.eigvalsh(masses)[:, 0] > 0).all()
    return bool(is_positive) and all((i, i) in rubbed for pair in rubbed for i in pair)


def _groups(terms: Terms, weights: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """A number for each term, shared by those that couple, and the mass that sets each scale."""
    q = terms.names.coordinates
    holds = np.zeros((len(terms), len(q)), int)
    for row, (shape, speeds, *_) in zip(holds, terms.candidates, strict=True):
        own = set() if shape.own is None else {s.name for s in shape.own.free_symbols}
        row[:] = [name in own for name in q]
        row[[*speeds, *np.flatnonzero(shape.powers), *np.flatnonzero(shape.wave)]] = 1
    from scipy.sparse.csgraph import connected_components  # slow to load

    count, groups = connected_components(holds @ holds.T)
    masses = [
        i
        for i, term in sorted(
            enumerate(terms.candidates), key=lambda t: (t[1].complexity, t[1].speeds)
        )
        if term.is_mass and len(set(term.speeds)) == 1 and weights[i] > 0
    ]
    return groups, [i for g in range(count) for i in [i for i in masses if groups[i] == g][:1]]
