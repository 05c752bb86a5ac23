"""Sets of terms that may be the Lagrangian, for each guess at which coordinates are angles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from symlax.learning.action import Action
from symlax.learning.angles import DEGREES
from symlax.learning.choice import (
    EXPLORING,
    Choice,
)
from symlax.learning.coefficients import is_physical
from symlax.learning.terms import Candidate, Terms


def angle_sets(terms: Terms, known: Sequence[int]) -> list[frozenset[int]]:
    """The sets of coordinates that may be the angles."""
    axes = sorted({i for c in terms.candidates for i, k in enumerate(c.shape.wave) if k} - {*known})
    counts = range(len(axes) + 1) if len(axes) <= 3 else [0, len(axes)]
    return [frozenset([*known, *more]) for count in counts for more in combinations(axes, count)]


def allowed_terms(
    every: Sequence[Candidate], angles: frozenset[int], known: Sequence[int]
) -> list[int]:
    """An angle stands in waves. It may also feel a steady torque, or a spring if it never wraps."""

    def fits(term: Candidate) -> bool:
        powers, wave = term.shape[:2]
        if any(k and i not in angles for i, k in enumerate(wave)):
            return False
        if not any(powers[i] for i in angles):
            return True
        top = 1 if any(powers[i] for i in known) else 2
        return not (wave or term.speeds) and min(powers) >= 0 and sum(powers) <= top

    return [i for i, term in enumerate(every) if fits(term)]


def dense_terms(
    every: Sequence[Candidate], allowed: list[int], masses_vary: bool, most: int = 60
) -> list[int]:
    """Up to about `most` terms of low order, with a diagonal mass matrix."""
    bare = [
        i
        for i in allowed
        if not any(every[i].factor)
        and (
            every[i].is_plain or (masses_vary and every[i].is_mass and len({*every[i].speeds}) < 2)
        )
    ]
    full = [i for i in bare if every[i].shape.order <= (2 if every[i].is_mass else 4)]
    return full if len(full) <= most else [i for i in bare if every[i].complexity < 3][:100]


def proposed(
    gram: np.ndarray,
    action: Action,
    every: Sequence[Candidate],
    allowed: list[int],
    earlier: list[list[int]],
) -> list[list[int]]:
    """The best of the elementary terms; with plain masses; with any masses; and of them all."""
    plain = [i for i in allowed if every[i].is_plain]
    natural = [i for i in allowed if every[i].is_plain or every[i].is_mass]
    found: list[list[int]] = []
    for level, own in enumerate(
        [[i for i in plain if every[i].is_elementary], plain, natural, allowed]
    ):
        choice = Choice(gram, action, every, own, EXPLORING)
        starts = [*found[-1:], *earlier[level : level + 1]]
        if level < 3:
            # From above as well as from below, since terms may only help together.
            starts.append(dense_terms(every, own, level == 2))
        tries = map(choice.select, dict.fromkeys(tuple(start[:100]) for start in starts))
        found.append(min(tries, key=lambda own: choice.misfit(own) + choice.threshold * len(own)))
    return found


def best_proposal(
    gram: np.ndarray,
    action: Action,
    terms: Terms,
    readings: dict[frozenset[int], list[int]],
    found: dict[frozenset[int], list[list[int]]],
    share: float,
) -> tuple[list[int], Choice]:
    scored, every = [], terms.candidates
    for angles, proposals in found.items():
        choice = Choice(gram, action, every, readings[angles], share)
        for chosen in proposals:
            lean = choice.pruned(chosen) if share > EXPLORING else chosen
            # The logarithm compares laws fairly while the weights still lag behind the best.
            fit = action.equations * math.log(choice.misfit(lean) / action.equations + 0.02)
            scored.append((fit + choice.threshold * _cost(terms, lean, angles), chosen, choice))
    ranked = [entry[1:] for entry in sorted(scored, key=lambda entry: entry[0])]
    sound = (
        own for own in ranked if is_physical(action, terms.only(own[0]), own[1].weights(own[0]))
    )
    return next(sound, ranked[0])


def _cost(terms: Terms, chosen: list[int], angles: frozenset[int]) -> float:
    """In terms. A linear law is cheap. An angle needs evidence: more in degrees, or on a spring."""
    own = [terms.candidates[i] for i in chosen]
    sprung = {i for c in own for i in angles if c.shape.powers[i] and c.shape.order > 1}
    cost = sum(
        0.5 if c.complexity <= 2 and not c.shape.wave else 1 + 0.1 * c.complexity for c in own
    )
    return cost + 0.5 * len(sprung) + sum(0.5 * (terms.turns[i] == DEGREES) + 0.01 for i in angles)
