"""An exact formula for H, if a few terms explain the data as well as anything can.

Terms are chosen and rounded on two thirds of the orbits, and judged on the rest.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import sympy as sp

from symlax.learning.library import Library, library_for
from symlax.learning.model import Model
from symlax.learning.series import SERIES, further_coefficient, is_cut_short, is_plainly_whole
from symlax.learning.stepwise import MOST_TERMS, Regression, unit_gram
from symlax.learning.terms import Shape
from symlax.learning.windows import Survey, Windows

#: Errors up to the last of these may be the data's own, as an integrator's are. They are
#: forgiven only to a formula whose every coefficient is a simple number.
_TOLERANCES = (1e-7, 1e-6, 1e-5, 1e-4)
_DESIGN_NUMBERS = 8_000_000
STOPPED = "the run was interrupted"
INTERPOLATES = "what fits only interpolates between the parameter values"


class Term(NamedTuple):
    """`coefficient` is `fitted` rounded within `margin`. It `is_simple` if that was no chance."""

    expression: sp.Expr
    coefficient: sp.Rational
    fitted: float
    margin: float
    is_simple: bool


@dataclass(frozen=True)
class Verdict:
    """The terms of the best formula, its error, and the reason if it is not accepted.

    One that `is_whole` cannot be a series cut short, and needs no second opinion on that.
    """

    terms: tuple[Term, ...]
    error: float | None
    reason: str = ""
    is_whole: bool = field(default=False, compare=False)

    @property
    def is_accepted(self) -> bool:
        return bool(self.terms) and not self.reason


def sum_of(terms: Sequence[Term]) -> sp.Expr:
    return sp.Add(*(term.coefficient * term.expression for term in terms))


def find_formula(
    windows: Windows,
    survey: Survey,
    model: Model,
    degree: int | None,
    own: Sequence[sp.Expr],
    is_late: Callable[[], bool],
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
        if is_late():
            return replace(verdict, reason=STOPPED)
        room = max(200, _DESIGN_NUMBERS // (size * len(library.terms)))
        sample = train[: min(room, 1000 if survey.noise < 1e-5 else 6000)]
        gram = _unit_gram(library.design(sample))
        count = min(samples, len(sample) * size)
        regression = Regression(gram, count, 5 * _TOLERANCES[0])
        chosen = regression.select()
        judged, kept = _judge(library.only(chosen), train, test, samples, allowed, degree is None)
        if judged.is_accepted:
            kept = [chosen[i] for i in kept]
            return replace(judged, reason=_contest(library, regression, kept, count))
        if not verdict.terms or (judged.error or np.inf) < 0.8 * (verdict.error or 0):
            verdict = judged
    return verdict


def _contest(library: Library, regression: Regression, kept: list[int], samples: float) -> str:
    """A term that another could replace. Only a quadratic one is preferred to higher ones."""
    degrees = [sum(shape) if isinstance(shape, tuple) else 2 for shape, _ in library.terms]
    close = 8 * regression.misfit(kept) / samples + 1e-14
    for term in kept:
        for rival in np.flatnonzero(regression.rivals(kept, term) < close).tolist():
            is_other = library.terms[rival][0] != library.terms[term][0]
            if is_other and (degrees[term] > 2 or degrees[rival] <= degrees[term]):
                pair = library.expression(term)[0], library.expression(rival)[0]
                return "the data cannot tell the term {} from {}".format(*pair)
    return ""


def _leak(windows: Windows, residuals: np.ndarray, samples: float) -> float:
    """The size of the errors that follow some variable, as friction does, if it is no chance."""
    means = windows.mean(windows.states)
    means = (means - means.mean(axis=0)) * windows.trust[:, None]
    sizes = np.abs(residuals @ means) / (np.linalg.norm(means, axis=0) + 1e-300)
    chance = np.linalg.norm(residuals, axis=1, keepdims=True) * math.sqrt(25 / samples)
    return float(np.max(sizes * (sizes > chance)))


def _unit_gram(design: np.ndarray) -> np.ndarray:
    return unit_gram(design.T @ design)


def _judge(
    library: Library,
    train: Windows,
    test: Windows,
    samples: float,
    allowed: float,
    is_open_ended: bool,
) -> tuple[Verdict, list[int]]:
    """The verdict on these terms, and those of them that it keeps."""
    if not 0 < len(library.terms) <= MOST_TERMS:
        return Verdict((), None, f"no sum of up to {MOST_TERMS} terms fits"), []
    train = train[: _DESIGN_NUMBERS // (train.states.shape[-1] * len(library.terms))]
    samples = min(samples, train.gradients.size)
    design = library.design(train)
    triangle = np.asarray(np.linalg.qr(design, mode="r"))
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
        candidates.append((rank, terms, error, weights))
    (fits, is_simple, _), terms, error, weights = max(candidates, key=lambda c: c[0])
    kept, reason = np.flatnonzero(weights).tolist(), ""
    residuals = (design @ np.append(weights, -1.0)).reshape(-1, len(train))
    if not fits:
        reason = f"the best is off by {error:.1e} on orbits left out, where {allowed:.1e} would fit"
    elif is_open_ended and (
        (not is_simple and library.only(kept).degree > 4)
        or _is_series(library, train, design, triangle, weights, samples)
    ):
        reason = SERIES
    elif library.only(kept).interpolates(train.parameters):
        reason = INTERPOLATES
    elif _leak(train, residuals, samples / len(residuals)) > 3 * _TOLERANCES[-1]:
        reason = "the errors follow the motion, as with friction or momenta that are not conjugate"
    is_whole = not reason and is_plainly_whole(*_shapes_and_forces(library, train, weights), error)
    return Verdict(terms, error, reason, is_whole), kept


def _shapes_and_forces(
    library: Library, windows: Windows, weights: np.ndarray
) -> tuple[list[Shape], Callable[[float], np.ndarray]]:
    kept, size = np.flatnonzero(weights).tolist(), windows.states.shape[-1]
    law, few, mean = library.only(kept), windows[:200], windows.states[:, 0].mean(axis=0)

    def forces(shrink: float) -> np.ndarray:
        shrunk = replace(few, states=mean + shrink * (few.states - mean))
        return (law.design(shrunk)[:, :-1] @ weights[kept]).reshape(size, -1) * math.sqrt(len(few))

    return [Shape(s) if isinstance(s, tuple) else Shape((), own=s) for s, _ in law.terms], forces


def _is_series(
    library: Library,
    windows: Windows,
    design: np.ndarray,
    triangle: np.ndarray,
    weights: np.ndarray,
    samples: float,
) -> bool:
    kept, size = np.flatnonzero(weights).tolist(), windows.states.shape[-1]
    mean = windows.states[:, 0].mean(axis=0)
    residual = design @ np.append(weights, -1.0)
    deviation = float(np.linalg.norm(residual)) / math.sqrt(samples)
    norms = np.linalg.norm(triangle[:, kept], axis=0)
    inverse = np.zeros((len(triangle.T), len(triangle)))
    inverse[kept] = np.linalg.pinv(triangle[:, kept] / norms) / norms[:, None]

    def further(axis: int, order: int) -> np.ndarray:
        term = (
            tuple((order + 1) * (i == axis) for i in range(size)),
            (0,) * windows.parameters.shape[1],
        )
        centred = replace(windows, states=windows.states - mean)
        column = replace(library, terms=(term,)).design(centred)[:, 0]
        found = further_coefficient(column, design, inverse, residual, deviation)
        return found * float(np.linalg.norm(column))

    return is_cut_short(*_shapes_and_forces(library, windows, weights), further)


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


def simplest_near(value: float, margin: float, chance: float = 0.09) -> tuple[Fraction, bool]:
    """A fraction within `margin` that is unlikely to lie there by chance, else a short decimal."""
    exact = Fraction(value)
    # About 0.6 q² margin of all numbers lie this near a fraction with denominator q or less.
    small = min(12.0, math.sqrt(chance / 0.6 / margin))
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
