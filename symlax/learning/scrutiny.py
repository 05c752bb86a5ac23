"""Which of the chosen terms the data really fix, and why a Lagrangian is not to be trusted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from symlax.learning.action import Action
from symlax.learning.choice import (
    CHOOSING,
    SIGNIFICANT,
    SYSTEMATIC,
    Choice,
    with_steady,
)
from symlax.learning.coefficients import FORGIVEN, Fit, fitted
from symlax.learning.series import SERIES
from symlax.learning.stepwise import MOST_TERMS
from symlax.learning.terms import Candidate, Terms

INCOMPLETE = "what fits leaves out a force that many more terms would explain"
#: The χ² for a term so small that the noise's own bias could have made it.
_BEYOND_DOUBT = 100.0
#: The relative size up to which a term of uncertain form is left out, and the rest kept.
_MINOR = 0.03
#: The largest remainder that a linear law or a pendulum's may leave, and that any other may.
_ROUGH, _FAIR = 0.15, 0.03
#: The share of the remainder's power at one time or frequency that marks it as a force.
_CONCENTRATED = 0.5
_JOLT = "a jolt near t = {:.4g}, as a push or the join of two runs would. Label the orbits apart"
_TONE = (
    "a force of the angular frequency {:.2g}, as a drive, a missing coordinate or a change "
    "between runs would"
)
_FEWEST_EQUATIONS = 12


def settled(
    action: Action,
    terms: Terms,
    chosen: list[int],
    weights: np.ndarray,
    is_over: Callable[[], bool],
) -> Fit:
    """Drop the terms that errors of the data could mimic, and question the rest."""
    every, omitted, richest, series = terms.candidates, 0.0, math.inf, ""
    for _ in range(12):
        if not is_over():
            action.follow(terms.only(chosen), weights, CHOOSING)
        if is_over():
            return fitted(action, terms.only(chosen), weights, False, is_over)
        richest, last, doubt = min(richest, action.remainder), chosen, ""
        choice = Choice(action.gram(terms), action, every, list(range(len(terms))), SYSTEMATIC)
        whole, sizes = _sizes(action, terms, chosen, choice)
        # No error of the data mimics a steady loss of energy, or a shift of the resting point.
        steady = [i for i in chosen if every[i].complexity == 1 and sizes[i] > FORGIVEN]
        steady = [i for i in steady if choice.loss(chosen, i) > SIGNIFICANT]
        chosen = _simplified(choice, every, sorted({*choice.pruned(chosen), *steady}))
        # A sole mass has the size 1, and stays however little is explained.
        blur = min(action.remainder, 1.0) * (action.unexplained > 0.1 * action.equations)
        faint = [
            i
            for i in chosen
            if i in last and i not in steady
            if sizes[i] < blur or (sizes[i] < _MINOR / 3 and choice.loss(last, i) < _BEYOND_DOUBT)
        ]
        if chosen == last and not blur:
            # A series is still a series when its last term is too faint to keep.
            series = series or _series_doubt(choice, every, chosen, False) * bool(
                faint or next(_contested(choice, every, chosen), None)
            )
        if chosen == last and faint:
            term = min(faint, key=sizes.__getitem__)
            chosen, omitted = [i for i in chosen if i != term], math.hypot(omitted, sizes[term])
        if chosen == last:
            for term, rival in _contested(choice, every, sorted(chosen, key=sizes.__getitem__)):
                if sizes[term] < _MINOR:
                    chosen = [i for i in chosen if i != term]
                    omitted = math.hypot(omitted, sizes[term])
                else:
                    pair = terms.expression(term), terms.expression(rival)
                    doubt = "the data cannot tell the term {} from {}".format(*pair)
                break
        weights = choice.weights(chosen)
        if chosen == last:
            break
    has_springs = any(
        every[i].shape.order == 2 and not every[i].shape.wave and not every[i].speeds
        for i in chosen
    )
    if chosen != last:
        doubt = "the choice of terms does not settle"
    elif any(every[i].shape.wave and whole[i] > (3 if has_springs else 5) for i in chosen):
        doubt = "what fits has sines and cosines that nearly cancel"
    elif action.remainder > max(2 * richest, FORGIVEN) and action.unexplained > 20:
        doubt = INCOMPLETE
    is_inexact = action.remainder > FORGIVEN and action.unexplained > 0.1 * action.equations
    is_elementary = all(every[i].is_elementary for i in chosen)
    if is_inexact and action.remainder > (_ROUGH if is_elementary else _FAIR):
        doubt = (
            f"what fits leaves {action.remainder:.0%} of the force unexplained, as a drive or a "
            "missing coordinate would"
        )
    elif action.equations < _FEWEST_EQUATIONS + 3 * len(chosen):
        doubt = "there are too few rows to choose between terms"
    elif sum(not every[i].speeds for i in chosen) > MOST_TERMS:
        doubt = f"no sum of up to {MOST_TERMS} terms fits"
    else:
        doubt = series or _series_doubt(choice, every, chosen, is_inexact) or doubt
    remainder = action.remainder
    if is_inexact and remainder > _MINOR / 3 and (not doubt or remainder > _FAIR):
        doubt = _outside_force(action) or doubt
    if is_inexact and not (doubt or is_over()):
        chosen, weights = _with_slow_forces(action, terms, chosen, weights)
    fit = fitted(action, terms.only(chosen), weights, is_inexact, is_over)
    return replace(fit, remainder=remainder, omitted=omitted, doubt=doubt or fit.doubt)


def _outside_force(action: Action) -> str:
    """An instrument's errors are spread over times and frequencies. Such a force is not."""
    for strongest, what in [(action.strongest_jolt, _JOLT), (action.strongest_tone, _TONE)]:
        place, share, chance = strongest()
        if share > max(_CONCENTRATED, 3 * chance):
            return f"what fits leaves unexplained {what.format(place)}"
    return ""


def _with_slow_forces(
    action: Action, terms: Terms, chosen: list[int], weights: np.ndarray
) -> tuple[list[int], np.ndarray]:
    """Weak friction shows once the instrument's slow errors are told from a random force."""
    every, more = terms.candidates, chosen
    for _ in range(4):
        action.follow(terms.only(more), weights, CHOOSING, drifts=True)
        choice = Choice(action.gram(terms), action, every, list(range(len(terms))), 0.0)
        weights = choice.weights(more := with_steady(choice, every, more))
    sizes = _sizes(action, terms, more, choice)[1]
    for term in sorted({*more} - {*chosen}):
        rest = [i for i in more if i != term]
        if choice.loss(more, term) < SIGNIFICANT or sizes[term] < FORGIVEN:
            more = rest
        elif axes := {*every[term].speeds}:
            forms = [i for i, c in enumerate(every) if c.is_friction and {*c.speeds} == axes]
            best = min(forms, key=lambda i: choice.misfit([*rest, i]) + SIGNIFICANT * (i != term))
            more = sorted([*rest, best])
    return more, choice.weights(more)


def _contested(
    choice: Choice, every: Sequence[Candidate], chosen: list[int]
) -> Iterator[tuple[int, int]]:
    """Terms, each with a rival. An elementary term need not beat a more intricate one."""
    for term in chosen:
        own = every[term]
        for rival in choice.rivals(chosen, term):
            other = every[rival]
            is_elementary = own.is_elementary or other[:3] == own[:3]
            if not is_elementary or other.complexity <= own.complexity:
                yield term, rival


def _simplified(choice: Choice, every: Sequence[Candidate], chosen: list[int]) -> list[int]:
    for term in sorted(chosen, reverse=True):
        rival = next(iter(choice.rivals(chosen, term)), term)
        if every[rival].complexity < every[term].complexity:
            chosen = sorted({*chosen, rival} - {term})
    return chosen


def _sizes(
    action: Action, terms: Terms, chosen: list[int], choice: Choice
) -> tuple[dict[int, float], dict[int, float]]:
    """Each term's force beside mass times acceleration; then what the others cannot make up for."""
    weights = choice.weights(chosen)
    forces = action.forces(terms.only(chosen), weights)
    whole = dict(
        zip(chosen, np.linalg.norm(forces, axis=1).max(axis=0) * np.abs(weights), strict=True)
    )
    own, scales = dict.fromkeys(chosen, 1.0), action.scales(terms.only(chosen))
    for k, term in enumerate(chosen):
        speeds = [terms.candidates[i].speeds for i in chosen if terms.candidates[i].is_mass]
        is_sole_mass = (
            terms.candidates[term].is_mass and len(set(terms.candidates[term].speeds)) == 1
        )
        if not is_sole_mass or speeds.count(terms.candidates[term].speeds) > 1:
            without = np.insert(choice.weights([i for i in chosen if i != term]), k, 0.0)
            change = without * (scales @ weights) / (scales @ without) - weights
            own[term] = float(np.linalg.norm(forces @ change, axis=1).max())
    return whole, own


def _series_doubt(
    choice: Choice, every: Sequence[Candidate], chosen: list[int], is_inexact: bool
) -> str:
    """Terms of rising order may begin a series, unless its next term would have shown."""
    for kind in (0, 2):
        orders = {
            i: every[i].shape.order
            for i in chosen
            if len(every[i].speeds) == kind and not every[i].is_friction
        }
        rising = sorted({order for order in orders.values() if order > 1 - kind})
        if len(rising) < 3:
            continue
        top, second = (
            choice.misfit([i for i in chosen if orders.get(i, 0) < order]) - choice.misfit(chosen)
            for order in rising[:-3:-1]
        )
        if top**2 < 10 * choice.threshold * second or rising[-1] > 4 or is_inexact:
            return SERIES
    return ""
