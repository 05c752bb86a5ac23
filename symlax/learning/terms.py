"""The terms that a Lagrangian and its friction may be made of."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

import numpy as np
import sympy as sp

from symlax.codegen import Generated, generate
from symlax.errors import InputError
from symlax.learning.angles import LEAST_SWING, phase, waves
from symlax.learning.library import Powers, parameter_factors
from symlax.learning.network import exponents_up_to
from symlax.learning.trajectories import Names

#: A mass matrix that is not constant is inverted in symbols, which few coordinates allow.
MOST_COUPLED = 4
_MOST_CANDIDATES = 800


class Shape(NamedTuple):
    """A function of the coordinates: Π q^powers times cos or sin of wave·q, or the user's own."""

    powers: Powers
    wave: Powers = ()
    is_sine: bool = False
    own: sp.Expr | None = None

    @property
    def order(self) -> int:
        inverses = sum(power < 0 for power in self.powers)
        return sum(map(abs, self.powers + self.wave)) + inverses + bool(self.wave or self.own)


class Candidate(NamedTuple):
    """shape × the velocities of the axes in `speeds` × powers of the parameters.

    It is a term of L or, if it `is_friction`, of Rayleigh's function R. There an odd number of
    speeds stands for |v| or |v|³: dry friction, or drag.
    """

    shape: Shape
    speeds: tuple[int, ...] = ()
    is_friction: bool = False
    factor: Powers = ()

    @property
    def is_mass(self) -> bool:
        return len(self.speeds) == 2 and not self.is_friction

    @property
    def is_plain(self) -> bool:
        """Whether it belongs to point masses in a potential, each with viscous friction."""
        is_square = len(self.speeds) == 2 and len(set(self.speeds)) == 1
        return not self.speeds or (is_square and not self.shape.order)

    @property
    def is_elementary(self) -> bool:
        """Whether it is a term of a linear law with plain masses, or of a pendulum's."""
        return self.complexity - sum(map(abs, self.factor)) <= 2

    @property
    def complexity(self) -> int:
        own = sum(map(abs, self.factor))
        if not self.speeds:
            return own + self.shape.order
        return own + self.shape.order + (int(self.is_friction) if self.is_plain else 3)


@dataclass(frozen=True)
class Terms:
    """`names` has velocities in the place of momenta. Powers are of q − `origin`."""

    names: Names
    candidates: tuple[Candidate, ...]
    origin: np.ndarray
    turns: np.ndarray

    def __len__(self) -> int:
        return len(self.candidates)

    def only(self, chosen: Sequence[int]) -> Terms:
        return replace(self, candidates=tuple(self.candidates[i] for i in chosen))

    def expression(self, index: int) -> sp.Expr:
        shape, speeds, is_friction, factor = self.candidates[index]
        q, v, constants = ([sp.Symbol(n) for n in names] for names in vars(self.names).values())
        shifted = [x - sp.Rational(f"{o:.12g}") for x, o in zip(q, self.origin, strict=True)]
        parts = [x**k for x, k in zip(shifted + constants, shape.powers + factor, strict=False)]
        if shape.wave:
            parts.append(
                (sp.sin if shape.is_sine else sp.cos)(phase(shape.wave, q, list(self.turns)))
            )
        parts += [v[i] for i in speeds]
        if is_friction and len(speeds) % 2:
            parts[-1] = sp.Abs(parts[-1])
        return sp.Mul(*parts, 1 if shape.own is None else shape.own)

    def shape_of(self, index: int) -> sp.Expr:
        """A term's function of the coordinates."""
        return replace(self, candidates=(Candidate(self.candidates[index].shape),)).expression(0)

    def evaluated(
        self, q: np.ndarray, v: np.ndarray, parameters: np.ndarray
    ) -> Iterator[tuple[np.ndarray, dict[int, np.ndarray], dict[int, np.ndarray]]]:
        """For each term its factor f(q), then ∂L/∂v and ∂L/∂q − ∂R/∂v on the axes that it moves.

        The arguments have a row for each variable.
        """
        shapes = {c.shape: None for c in self.candidates}
        known = {shape: self._shape(shape, q, parameters) for shape in shapes}
        for shape, speeds, is_friction, factor in self.candidates:
            value, slopes = known[shape]
            if any(factor):
                scale = math.prod(row**k for row, k in zip(parameters, factor, strict=True))
                value, slopes = value * scale, {i: s * scale for i, s in slopes.items()}
            pulls = {}
            for i in set(speeds):
                rest = list(speeds)
                rest.remove(i)
                pulls[i] = speeds.count(i) * value * math.prod(v[j] for j in rest)
            if is_friction:
                sign = np.sign(v[speeds[0]]) if len(speeds) % 2 else 1
                yield value, {}, {i: -sign * pull for i, pull in pulls.items()}
            else:
                speed = math.prod(v[j] for j in speeds)
                yield value, pulls, {i: slope * speed for i, slope in slopes.items()}

    def summed(
        self, weights: np.ndarray, q: np.ndarray, v: np.ndarray, parameters: np.ndarray
    ) -> np.ndarray:
        """The momenta, then the forces, of the law with these coefficients."""
        total = np.zeros((2, *q.shape))
        for weight, (_, *parts) in zip(weights, self.evaluated(q, v, parameters), strict=True):
            for side, part in zip(total, parts, strict=True):
                for i, values in part.items():
                    side[i] += weight * values
        return total

    def _shape(
        self, shape: Shape, q: np.ndarray, parameters: np.ndarray
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        if shape.own is not None:
            with np.errstate(all="ignore"):
                found = _with_gradient(shape.own, self.names)(np.vstack([q, parameters]).T).T
            if np.iscomplexobj(found) or not (np.abs(found) < 1e150).all():
                raise InputError(
                    f"the term {shape.own} has no real, finite gradient at some of the data."
                )
            return found[0], dict(enumerate(found[1:]))
        bases = {i: q[i] - self.origin[i] for i, k in enumerate(shape.powers) if k}
        lower = {i: _power(x, shape.powers[i] - 1) for i, x in bases.items()}
        whole = {i: lower[i] * x for i, x in bases.items()}
        value = math.prod(whole.values(), start=np.ones(q.shape[1]))
        slopes = {
            i: shape.powers[i] * math.prod((whole[j] for j in whole if j != i), start=lower[i])
            for i in bases
        }
        if not shape.wave:
            return value, slopes
        numbers = np.array(shape.wave) * 2 * np.pi / self.turns
        angle = numbers @ q - shape.is_sine * np.pi / 2
        wave, turned = np.cos(angle), -value * np.sin(angle)
        slopes = {i: slope * wave for i, slope in slopes.items()}
        return value * wave, slopes | {i: k * turned for i, k in enumerate(numbers) if k}


def _power(x: np.ndarray, k: int) -> np.ndarray:
    return (
        math.prod([x if k > 0 else 1 / x] * abs(k), start=np.ones(len(x))) if k else np.ones(len(x))
    )


@lru_cache(maxsize=256)
def _with_gradient(shape: sp.Expr, names: Names) -> Generated:
    real = [sp.Symbol(name, real=True) for name in (*names.coordinates, *names.parameters)]
    shape = shape.xreplace({sp.Symbol(symbol.name): symbol for symbol in real})
    return generate([shape, *(shape.diff(q) for q in real[: len(names.coordinates)])], real)


def terms_for(
    names: Names,
    positions: np.ndarray,
    parameters: np.ndarray,
    turns: np.ndarray,
    degree: int | None,
    own: Sequence[sp.Expr],
) -> Terms:
    """The richest set of terms that there is room for, simplest first."""
    size = positions.shape[1]
    middle, spread = positions.mean(axis=0), positions.std(axis=0)
    # Far from zero, the powers of a coordinate are too alike to be told apart.
    digit = 10.0 ** np.floor(np.log10(np.maximum(spread, 1e-300)))
    origin = np.where(
        (np.abs(middle) > 20 * spread) & (spread > 0), np.round(middle / digit) * digit, 0.0
    )
    angles = [i for i in range(size) if np.ptp(positions[:, i]) > LEAST_SWING * turns[i]]
    radii = [i for i in range(size) if positions[:, i].min() > 0 and not origin[i]]
    levels = [(6, 3, 2, 2), (4, 2, 2, 2), (4, 2, 2, 1), (4, 2, 1, 1), (4, 2, 0, 1), (3, 2, 0, 1)]
    for top, harmonics, inertia, order in [*levels, (2, 2, 0, 1), (2, 1, 0, 1)]:
        top = top if degree is None else degree
        if math.comb(size + top, top) > 3 * _MOST_CANDIDATES:
            continue
        extra = [Shape((0,) * size, own=term) for term in own]
        potentials = [*extra, *_shapes(size, top, angles, harmonics * (top > 0))[1:]]
        potentials += [Shape(_unit(size, i, -k)) for i in radii for k in (1, 2) if top]
        masses = _shapes(size, 0, [], 0)
        if inertia and size <= MOST_COUPLED:
            masses = [*_shapes(size, 2, angles, inertia), *extra]
        bare = [*map(Candidate, potentials), *_moving(size, masses)]
        factors = parameter_factors(parameters, order, order > 1)
        candidates = [c._replace(factor=factor) for factor, c in product(factors, bare)]
        if len(candidates) <= _MOST_CANDIDATES:
            break
    if math.comb(size + top, top) > 3 * _MOST_CANDIDATES or len(candidates) > 4 * _MOST_CANDIDATES:
        raise InputError("there are too many terms to try: lower the degree, or drop a parameter.")
    return Terms(names, tuple(sorted(candidates, key=lambda c: c.complexity)), origin, turns)


def _unit(size: int, axis: int, power: int) -> Powers:
    return tuple(power * (i == axis) for i in range(size))


def _shapes(size: int, degree: int, angles: list[int], harmonics: int) -> list[Shape]:
    """1, monomials, and waves times low powers of the coordinates that are not in them."""
    monomials = list(map(tuple, exponents_up_to(degree, [degree] * size).astype(int).tolist()))
    shapes = list(map(Shape, monomials))
    low = [m for m in monomials if sum(m) <= 2 * (size <= MOST_COUPLED)]
    for wave, powers in product(waves(size, angles, harmonics), low):
        if not np.dot(np.abs(wave), powers) and (not any(powers) or sum(map(abs, wave)) <= 2):
            shapes += [Shape(powers, wave), Shape(powers, wave, True)]
    return shapes


def _moving(size: int, masses: list[Shape]) -> Iterator[Candidate]:
    """Inertia, friction, and magnetic terms in a gauge where A_j holds an earlier coordinate."""
    one = masses[0]
    for pair in combinations_with_replacement(range(size), 2):
        yield from (Candidate(shape, pair) for shape in masses)
        yield Candidate(one, pair, True)
    for i, j in combinations(range(size), 2):
        yield Candidate(Shape(_unit(size, i, 1)), (j,))
        if size <= MOST_COUPLED:
            yield Candidate(Shape(_unit(size, i, 2)), (j,))
            yield Candidate(Shape(tuple(int(k in (i, j)) for k in range(size))), (j,))
    for i in range(size):
        yield from (Candidate(one, (i,) * count, True) for count in (3, 1, 4))
        for k in range(size) if size <= MOST_COUPLED else [i]:
            yield Candidate(Shape(_unit(size, k, 2)), (i, i), True)
