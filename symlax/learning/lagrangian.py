"""The fewest terms of a Lagrangian, and of friction, that explain measured positions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from symlax.learning.action import Action
from symlax.learning.choice import (
    CHOOSING,
    EXPLORING,
    SYSTEMATIC,
    Choice,
    with_steady,
)
from symlax.learning.coefficients import Fit, fitted
from symlax.learning.proposals import (
    allowed_terms,
    angle_sets,
    best_proposal,
    dense_terms,
    proposed,
)
from symlax.learning.scrutiny import INCOMPLETE, settled
from symlax.learning.splines import Curves
from symlax.learning.terms import Terms

_ROUNDS = 10


def find_lagrangian(
    curves: Curves, terms: Terms, known: Sequence[int], is_over: Callable[[], bool]
) -> Fit:
    """The law of these curves. The axes in `known` are angles; others may turn out to be.

    Once it `is_over`, the terms so far come back, unquestioned.
    """
    first, _ = _searched(Action(curves.pieces), terms, known, is_over, False)
    if is_over() or not (first.doubt or first.is_inexact):
        return first
    # Masses that start out constant can lead the search astray. Let them all vary first.
    second, richest = _searched(Action(curves.pieces), terms, known, is_over, True)
    fit = min(
        first, second, key=lambda fit: fit.remainder * (1 + (fit is second)) * 4 ** bool(fit.doubt)
    )
    if not (fit.is_sound or is_over()):
        plain = terms.only([i for i, term in enumerate(terms.candidates) if term.is_plain])
        simple = _searched(Action(curves.pieces), plain, known, is_over, False)[0]
        return replace(simple, doubt=simple.doubt or "the data ask for masses that no body has")
    if (
        fit.is_inexact
        and not fit.doubt
        and 3 * min(richest, first.remainder, second.remainder) < fit.remainder
    ):
        return replace(fit, doubt=INCOMPLETE)
    return fit


def _searched(
    action: Action, terms: Terms, known: Sequence[int], is_over: Callable[[], bool], is_dense: bool
) -> tuple[Fit, float]:
    """Choose terms, weigh the equations by the law so far, and again. Also the least remainder."""
    every, richest = terms.candidates, math.inf
    chosen = [i for i, c in enumerate(every) if c.is_mass and not c.complexity]
    weights = np.array([action.speeds[every[i].speeds[0]] ** -2 for i in chosen])
    readings = {angles: allowed_terms(every, angles, known) for angles in angle_sets(terms, known)}
    found: dict[frozenset[int], list[list[int]]] = {}
    for turn in range(-4 * is_dense, _ROUNDS):
        before = action.remainder
        action.follow(terms.only(chosen), weights, CHOOSING)
        gram = None if is_over() else action.gram(terms)
        if gram is None or is_over():
            return fitted(action, terms.only(chosen), weights, False, is_over), richest
        richest, last = min(richest, action.remainder), chosen
        if turn < 0:
            dense = dense_terms(
                every, readings[frozenset(known)], True, max(60, action.equations // 8)
            )
            choice = Choice(gram, action, every, dense, 0.0)
            weights = choice.weights(chosen := choice.independent(dense))
            continue
        for angles, allowed in readings.items():
            if not (found and is_over()):
                found[angles] = proposed(gram, action, every, allowed, found.get(angles, []))
        chosen, choice = best_proposal(gram, action, terms, readings, found, EXPLORING)
        weights = choice.weights(chosen := with_steady(choice, every, chosen))
        has_settled = action.remainder > 0.7 * before or action.unexplained < 10
        if is_over() or (turn > 1 and chosen == last and has_settled):
            break
    assert gram is not None
    chosen, choice = best_proposal(gram, action, terms, readings, found, SYSTEMATIC)
    weights = choice.weights(chosen := with_steady(choice, every, chosen))
    inner = [choice.allowed.index(i) for i in chosen]
    return settled(action, terms.only(choice.allowed), inner, weights, is_over), richest
