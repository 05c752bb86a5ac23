"""Give simple values to the parameters of an exact family that its merit does not need."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import sympy as sp
from flint import fmpq

from symlax.algebra import Element
from symlax.solving.elimination import GuidedElimination
from symlax.solving.guided_field import RoundingError
from symlax.solving.merit import Merit
from symlax.solving.states import fixed_noise

#: From values [sample, unknown] to their merit. Samples 1 and 2 lie `STEP` away from sample 0.
Measure = Callable[[np.ndarray], Merit]
STEP = 1e-5
_SHAKES = np.array([0, STEP, STEP, *[0.3] * 6])


class _Samples:
    """The values of a family that has no relations left, at and around the numerical solution."""

    def __init__(self, state: GuidedElimination) -> None:
        self._state, field = state, state.field
        ring = field.ring
        held = [k for k, g in enumerate(ring.generators) if not g.expression.is_Dummy or g.relation]
        held += field.parameters
        self._slots = [ring.slot(k) for k in held]
        self._generators = np.tile([field.numbers.generator(k) for k in held], (len(_SHAKES), 1))
        noise = fixed_noise(0, len(_SHAKES), len(field.parameters))
        self._generators[:, len(held) - len(field.parameters) :] *= np.exp(_SHAKES[:, None] * noise)
        self._elements: dict[int, Element] = {}
        self._values = np.zeros((len(_SHAKES), len(state.values)), complex)

    def __call__(self) -> np.ndarray:
        """[sample, unknown]. Only what has changed since the last call is evaluated."""
        changed = {k: e for k, e in self._state.values.items() if self._elements.get(k) is not e}
        self._elements |= changed
        starts, exponents = [], []
        numbers: list[float] = []
        for element in changed.values():
            for part in element.parts():
                starts.append(len(numbers))
                numbers += [int(c.p) / int(c.q) for c in part.coeffs()] or [0.0]
                if part.is_constant():
                    exponents.append([0] * len(self._slots))
                else:
                    exponents += [[int(powers[s]) for s in self._slots] for powers in part.monoms()]
        if changed:
            with np.errstate(all="ignore"):
                terms = (self._generators[:, None] ** np.array(exponents)).prod(axis=2) * numbers
                sums = np.add.reduceat(terms, starts, axis=1)
                self._values[:, list(changed)] = sums[:, ::2] / sums[:, 1::2]
        if not np.isfinite(self._values).all():
            raise RoundingError("the family has a pole here")
        return self._values.copy()


def specialise(state: GuidedElimination, measure: Measure, spare: int, is_scalable: bool) -> Merit:
    """Leave at most `spare` parameters, 0 or 1. Returns the merit that is left."""
    field, samples = state.field, _Samples(state)
    wanted = merit = measure(samples())

    def attempt(index: int, value: Element) -> bool:
        nonlocal merit
        before = dict(state.values), list(field.parameters)
        with suppress(RoundingError):
            state.replace({index: value})
            if (found := measure(samples())).keeps(wanted):
                merit = found
                return True
        state.values, field.parameters = before
        return False

    def is_needed() -> bool:
        """What is lost at a generic value of the last parameter is lost at a simple one too."""
        if spare and wanted.spectrum and not is_scalable:
            return True
        return not measure(samples()[[0] * 3]).keeps(wanted)

    def involvement(index: int) -> tuple[int, int]:
        slot = field.ring.slot(index)
        return max(degree[slot] for degree in degrees), index

    degrees = [value.parts()[0].degrees() for value in state.values.values()]
    for index in sorted(field.parameters, key=involvement, reverse=True):
        if len(field.parameters) == 1 and is_needed():
            break
        unit = near(field.numbers.generator(index))
        unit = fmpq(unit.p, unit.q)
        values = map(field.ring.number, dict.fromkeys((0, 1, unit, 2 * unit, -3 * unit)))
        any(attempt(index, value) for value in values)
    while len(field.parameters) > spare:
        index = field.parameters[-1]
        base = field.ring.generator(field.parameters[0]) if spare else field.ring.number(7)
        base /= field.ring(near(field.numbers(base)))
        unit = field.ring(near(field.numbers.generator(index)))
        images = [unit * image for image in (base, base + 1, base**2, base**3 + 2)]
        if not any(attempt(index, image) for image in images):
            state.replace({index: images[-1]})
            merit = measure(samples())
    return merit


def near(value: complex) -> sp.Rational:
    """1, or the power of ten that keeps a quantity of this size well conditioned."""
    return sp.Integer(10) ** int(np.log10(abs(value) or 1))
