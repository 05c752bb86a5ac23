"""An exact formula for H, if a few terms explain the data as well as anything can.

Terms are chosen and rounded on two thirds of the orbits, and judged on the rest.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy as sp

from symlax.learning.library import Library, library_for
from symlax.learning.model import Model
from symlax.learning.stepwise import MOST_TERMS, Regression
from symlax.learning.windows import Survey, Windows

#: Errors up to the last of these may be the data's own, as an integrator's are. They are
#: forgiven only to a formula whose every coefficient is a simple number.
_TOLERANCES = (1e-7, 1e-6, 1e-5, 1e-4)
_DESIGN_NUMBERS = 8_000_000


class Term(NamedTuple):
    """`coefficient` is `fitted` rounded within `margin`. It `is_simple` if that was no chance."""

    expression: sp.Expr
    coefficient: sp.Rational
    fitted: float
    margin: float
    is_simple: bool


@dataclass(frozen=True)
class Verdict:
    """The terms of H, or none and the reason. `error` is the best formula's, on orbits left out."""

    terms: tuple[Term, ...]
    error: float | None
    reason: str = ""

    @property
    def hamiltonian(self) -> sp.Expr | None:
        return sp.Add(*(t.coefficient * t.expression for t in self.terms)) if self.terms else None


def find_formula(
    windows: Windows, survey: Survey, model: Model, degree: int | None, own: Sequence[sp.Expr]
) -> Verdict:
    """Try polynomials of degree 4 and then 6, or of `degree`, together with the user's terms."""
    left_out = windows.orbit_folds(3) == 1
    train, test = windows[~left_out], windows[left_out][:4000]
    size = windows.states.shape[-1]
    samples = len(train) * size / survey.overlap
    # The network has seen these orbits, and has fitted a little of their noise.
    optimism = min(1.0, sum(model.members[0].widths) * len(model.members[0].exponents) / samples)
    network_error = model.error(test) * (1.03 + optimism)
    allowed = max(min(network_error, 3 * survey.noise_floor or np.inf, 0.25), 3 * _TOLERANCES[0])
    # On one orbit any function of H moves as H does, and a network can use that freedom to hide
    # noise. So there the lowest degree comes first, and the noise sets the bar.
    is_lone = survey.orbits < 3
    if is_lone and network_error > 0.3 * survey.noise_floor:
        allowed = max(allowed, 1.6 * survey.noise_floor)

    degrees = [2, 3, 4, 6] if degree is None else [degree]
    usable = [found for d in degrees if (found := library_for(model.names, train, d, own))]
    usable = usable if is_lone else usable[2:] or usable[-1:]
    reason = "no terms were offered" if degree == 0 and not own else "there are too many terms"
    verdict = Verdict((), None, reason)
    for library in usable:
        room = max(200, _DESIGN_NUMBERS // (size * len(library.terms)))
        sample = train[: min(room, 1000 if survey.noise < 1e-5 else 6000)]
        gram = _unit_gram(library.design(sample))
        chosen = Regression(gram, min(samples, len(sample) * size), 5 * _TOLERANCES[0]).select()
        verdict = _judge(library.only(chosen), train, test, samples, allowed, degree is None)
        if verdict.terms:
            break
    return verdict


def _unit_gram(design: np.ndarray) -> np.ndarray:
    gram = design.T @ design
    norms = np.sqrt(np.append(gram.diagonal()[:-1], 1.0)) + 1e-150
    return gram / norms / norms[:, None]


def _judge(
    library: Library,
    train: Windows,
    test: Windows,
    samples: float,
    allowed: float,
    is_open_ended: bool,
) -> Verdict:
    if not 0 < len(library.terms) <= MOST_TERMS:
        return Verdict((), None, f"no sum of up to {MOST_TERMS} terms fits")
    train = train[: _DESIGN_NUMBERS // (train.states.shape[-1] * len(library.terms))]
    samples = min(samples, train.gradients.size)
    triangle = np.asarray(np.linalg.qr(library.design(train), mode="r"))
    checks = library.design(test)
    candidates = []
    for tolerance in _TOLERANCES:
        regression = Regression(_unit_gram(triangle), samples, tolerance)
        kept = regression.pruned(list(range(len(library.terms))))
        terms, weights = _rounded(library, kept, triangle, samples)
        error = float(np.linalg.norm(checks @ np.append(weights, -1.0)))
        is_simple = all(term.is_simple for term in terms)
        fits = bool(terms) and error <= max(allowed, 3 * tolerance * is_simple)
        # The best is the most exact of the simple formulas, or else the shortest of the others.
        rank = (fits, fits and is_simple, (-1) ** is_simple * tolerance if fits else -error)
        candidates.append((rank, terms, error, library.only(np.flatnonzero(weights).tolist())))
    (fits, is_simple, _), terms, error, used = max(candidates, key=lambda c: c[0])
    if not fits:
        reason = f"the best is off by {error:.1e} on orbits left out, where {allowed:.1e} would fit"
        return Verdict((), error, reason)
    if is_open_ended and not is_simple and used.degree > 4:
        return Verdict((), error, "what fits looks like a power series cut short")
    if used.interpolates(train.parameters):
        return Verdict((), error, "what fits only interpolates between the parameter values")
    return Verdict(terms, error)


def _rounded(
    library: Library, kept: list[int], triangle: np.ndarray, samples: float
) -> tuple[tuple[Term, ...], np.ndarray]:
    """Round the best known coefficient, fit the others again, and so on."""
    free, target = list(kept), triangle[:, -1].copy()
    norms = np.linalg.norm(triangle, axis=0)
    weights, terms, blur = np.zeros(len(library.terms)), {}, None
    while free:
        inverse = np.linalg.pinv(triangle[:, free] / norms[free]) / norms[free, None]
        fitted = inverse @ target
        if blur is None:
            error = float(np.linalg.norm(triangle[:, free] @ fitted - target))
            # Five standard errors, and an allowance for errors that do not average out.
            blur = 5 * error / math.sqrt(samples) + 2 * min(error, _TOLERANCES[-1]) + 1e-10
        margins = blur * np.linalg.norm(inverse, axis=1)
        best = int(np.argmax(np.abs(fitted) / margins))
        index = free.pop(best)
        expression, size = library.expression(index)
        if not 1e-290 < size < 1e290:
            continue
        value, margin = float(fitted[best] / size), float(margins[best] / size)
        number, is_simple = simplest_near(value, margin)
        if number:
            terms[index] = Term(expression, sp.Rational(number), value, margin, is_simple)
        weights[index] = float(number) * size
        target -= triangle[:, index] * weights[index]
    return tuple(term for _, term in sorted(terms.items())), weights


def simplest_near(value: float, margin: float) -> tuple[Fraction, bool]:
    """A fraction within `margin` that is unlikely to lie there by chance, else a short decimal."""
    exact = Fraction(value)
    # About 0.6 q² margin of all numbers lie this near a fraction with denominator q or less.
    small = min(12.0, math.sqrt(0.15 / margin))
    bound = int(min(max(small, math.sqrt(5e-4 / margin)), 1e4))
    if bound and margin < 0.1 * abs(value):
        fraction = exact.limit_denominator(bound)
        if abs(fraction - exact) <= margin:
            return fraction, True
    decimal, digit = _shortest_decimal(exact, margin)
    if margin < 1e-3 * digit or not decimal:
        return decimal, True
    # The margin is generous, and a measured number should keep the digits that it has.
    return _shortest_decimal(exact, margin / 8)[0], False


def _shortest_decimal(value: Fraction, margin: float) -> tuple[Fraction, Fraction]:
    """The decimal, and the value of its last digit."""
    digit = Fraction(10) ** math.ceil(math.log10(abs(value) + margin))
    while abs((decimal := round(value / digit) * digit) - value) > margin:
        digit /= 10
    return decimal, digit
