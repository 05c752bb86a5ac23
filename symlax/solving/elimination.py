"""Solve polynomial equations exactly, along the component through a numerical solution.

Values spread from equation to equation. Where they stop, an unknown becomes a parameter; an
equation with no unknown left is then a relation between parameters, and removes one of them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from flint import fmpq

from symlax.algebra import Element
from symlax.algebra.sizes import Polynomial, times
from symlax.solving import tuning
from symlax.solving.guided_field import GuidedField, RoundingError, Substitution

#: Terms as (coefficient, the unknowns that it multiplies).
Equation = list[tuple[Element, tuple[int, ...]]]


class GuidedElimination:
    """`values` of the unknowns in the field's parameters, which obey the `relations`."""

    def __init__(
        self,
        field: GuidedField,
        point: np.ndarray,
        known: Mapping[int, Element],
    ) -> None:
        self.field, self._point = field, point
        ring, unit = field.ring, field.ring.imaginary_unit.parts()[0]
        self.values = {k: ring.polynomial(unit * b + a) for k, a, b in _plain_numbers(point)}
        self.values |= known
        self.relations: list[Element] = []

    def solve(self, equations: Sequence[Equation]) -> None:
        """Afterwards every unknown has a value, and no relation is linear in a parameter."""
        waiting = [
            (equation, {k for _, unknowns in equation for k in unknowns})
            for equation in sorted(equations, key=len)
        ]
        while waiting or len(self.values) < len(self._point):
            self.field.charge()
            left = [
                (equation, unknowns)
                for equation, unknowns in waiting
                if len(missing := unknowns.difference(self.values)) > 1
                or not self._use(equation, missing.pop() if missing else None)
            ]
            if len(left) == len(waiting):
                unknown = self._most_useful(left)
                self.values[unknown] = self.field.new_parameter(self._point[unknown])
            if len(self.field.ring.generators) > tuning.MOST_PARAMETERS:
                raise RoundingError("the elimination needs too many parameters")
            waiting = left

    def _most_useful(self, equations: list[tuple[Equation, set[int]]]) -> int:
        """The unknown that brings most equations near to being solved."""
        votes = {k: 1e-9 / (k + 1) for k in range(len(self._point)) if k not in self.values}
        for equation, held in equations:
            missing = held.difference(self.values)
            weight = 3.0 ** -len(missing)
            for k in missing:
                votes[k] += weight
            for _, unknowns in equation:
                if len(unknowns) > 1 and len(own := [k for k in unknowns if k in missing]) > 1:
                    for k in set(own):
                        votes[k] += weight
        return max(votes, key=votes.__getitem__)

    def _use(self, equation: Equation, target: int | None) -> bool:
        """Use an equation that is linear in its only unknown, the `target`, or has none."""
        values, ring = self.values, self.field.ring
        if target is not None and any(unknowns.count(target) > 1 for _, unknowns in equation):
            return False
        parts: list[list[tuple[Polynomial, Polynomial]]] = [[], []]
        for coefficient, unknowns in equation:
            above, below = coefficient.parts()
            for k in unknowns:
                if k != target:
                    a, b = values[k].parts()
                    above, below = times(above, a), below if b.is_one() else times(below, b)
            parts[target in unknowns].append((above, below))
        rest, slope = map(ring.sum_of_fractions, parts)
        self.field.charge(rest, slope)
        if target is not None and not self.field.vanishes(slope):
            values[target] = -rest / slope
        else:
            self.impose(slope, rest)
        return True

    def impose(self, *relations: Element) -> None:
        """Require that they vanish. Those that are linear in a parameter remove it."""
        queue = [relation for relation in relations if relation]
        while queue:
            relation = self.field.vanishing_factor(queue.pop())
            parameters = self.field.parameters_in(relation)
            if not parameters:
                raise RoundingError("the constants contradict each other")
            solution = self._linear_solution(relation, parameters) or self._number(
                relation, parameters
            )
            if solution is not None:
                queue = self._replace(*solution, queue)
            elif relation not in self.relations:
                self.relations.append(relation)

    def _linear_solution(
        self, relation: Element, parameters: list[int]
    ) -> tuple[int, Element] | None:
        field = self.field
        linear = [
            (k, field.coefficients(relation, k))
            for k in parameters
            if field.degree(relation, k) == 1
        ]
        linear.sort(key=lambda item: (item[1][1].size(), len(item[1][1].support()), -item[0]))
        for index, (rest, slope) in linear:
            if not field.vanishes(slope):
                return index, -rest / slope
        return None

    def _number(self, relation: Element, parameters: list[int]) -> tuple[int, Element] | None:
        """A parameter that turns out to be a quadratic number would make all later values swell."""
        field, index = self.field, parameters[0]
        if len(parameters) > 1:
            return None
        value = field.numbers.generator(index)
        factor = field.minimal_factor(field.coefficients(relation, index), value)
        if len(factor) == 2:
            return index, -factor[0] / factor[1]
        if len(factor) > 3:
            return None
        centre, scale, radicand = field.completed_square(factor)
        return index, centre + field.signed(
            scale * field.square_root(radicand), value - field.numbers(centre)
        )

    def replace(self, images: Mapping[int, Element]) -> None:
        """Give values to parameters. The values must be free of these parameters."""
        queue: list[Element] = []
        for index, value in images.items():
            queue = self._replace(index, value, queue)
        self.impose(*queue)

    def _replace(self, index: int, value: Element, queue: list[Element]) -> list[Element]:
        """Returns the relations that need a new look."""
        field = self.field
        field.parameters.remove(index)
        change = Substitution(field, index, value)
        self.values |= {k: change(old) for k, old in self.values.items()}
        touched = [r for r in self.relations if field.degree(r, index) > 0]
        self.relations = [r for r in self.relations if field.degree(r, index) <= 0]
        return [new for r in [*touched, *queue] if (new := change(r))]


def _plain_numbers(point: np.ndarray) -> Iterator[tuple[int, fmpq, fmpq]]:
    """Place, real and imaginary part of what is beyond doubt a small fraction. It saves work."""
    parts, below = np.array([point.real, point.imag]), np.arange(1, 201)
    multiples = parts[..., None] * below
    below = below[(np.abs(np.rint(multiples) - multiples) / below).argmin(axis=2)]
    above = np.rint(parts * below)
    errors = np.hypot(*(above / below - parts))
    for k in np.flatnonzero(errors < 1e-10 * np.minimum(np.abs(point), 10)).tolist():
        real, imaginary = (fmpq(int(above[part, k]), int(below[part, k])) for part in (0, 1))
        yield k, real, imaginary
