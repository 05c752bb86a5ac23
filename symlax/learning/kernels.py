"""A network's energy and vector field, written for a `symlax.codegen.machine.Machine`."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise
from typing import Any

from symlax.codegen.machine import Machine, Value, Values


@dataclass(frozen=True)
class Units:
    """`count` units v tanh(w·y + b) of the variables y = x[first : first + size].

    From `weights[start]` on, each has the row 2w, 2b, 4vw, v. With r = 1/(1 + exp(2w·y + 2b)),
    tanh is 1 − 2r and sech² is 4r(1 − r), so one exponential gives every derivative.
    """

    start: int
    count: int
    first: int
    size: int

    def _unit(self, m: Machine, x: Values, index: Any) -> tuple[Any, Value]:
        row = index * (2 * self.size + 2) + self.start
        total = m.weight(row + self.size)
        for k in range(self.size):
            total = m.weight(row + k) * x[self.first + k] + total
        return row, 1.0 / (1.0 + m.exp(total))

    def energy(self, m: Machine, x: Values) -> Value:
        def add(index: Any, total: Values) -> Values:
            row, r = self._unit(m, x, index)
            return [m.weight(row + (2 * self.size + 1)) * (1.0 - 2.0 * r) + total[0]]

        return m.repeat(self.count, add, [0.0])[0]

    def gradient(self, m: Machine, x: Values, vectors: list[Values]) -> tuple[Values, list[Values]]:
        """∂H/∂y, and its derivative along each vector."""
        axes = range(self.size)
        pairs = list(combinations_with_replacement(axes, 2)) if vectors else []

        def add(index: Any, totals: Values) -> Values:
            row, r = self._unit(m, x, index)
            slope = r - r * r
            parts = [m.weight(row + (self.size + 1 + k)) * slope for k in axes]
            bends = [m.weight(row + k) * (r + r - 1.0) for k in axes]
            parts += [parts[k] * bends[l] for k, l in pairs]
            return [part + total for part, total in zip(parts, totals, strict=True)]

        totals = m.repeat(self.count, add, [0.0] * (self.size + len(pairs)))
        hessian = dict(zip(pairs, totals[self.size :], strict=True))
        pushed = [
            [sum(hessian[min(k, l), max(k, l)] * v[self.first + l] for l in axes) for k in axes]
            for v in vectors
        ]
        return totals[: self.size], pushed


def _rates(gradient: Values, first: int, half: int) -> Values:
    """Hamilton's equations, from ∂H/∂x_k for the k from `first` on."""
    cut = half - first
    return gradient[cut:] + [-slope for slope in gradient[:cut]]


def shallow_functions(*groups: Units) -> dict[str, Any]:
    """A flow's functions: from one group of units, or from one of q and one of p.

    `weights[0]` is the constant in H.
    """

    def energy(m: Machine, x: Values, _: Values) -> Values:
        return [sum((group.energy(m, x) for group in groups), m.weight(0))]

    def functions(name: str, units: Units) -> dict[str, Any]:
        def tangent(
            m: Machine, x: Values, _: Values, vectors: list[Values]
        ) -> tuple[Values, list[Values]]:
            gradient, pushed = units.gradient(m, x, vectors)
            rates, *rest = (_rates(g, units.first, len(x) // 2) for g in (gradient, *pushed))
            return rates, rest

        return {name: lambda m, x, c: tangent(m, x, c, [])[0], f"{name}_tangent": tangent}

    named = {"energy": energy}
    for name, group in zip(
        ["forces", "velocities"] if groups[1:] else ["rates"], groups, strict=True
    ):
        named |= functions(name, group)
    return named


def deep_functions(members: int, widths: tuple[int, ...]) -> dict[str, Any]:
    """A flow's functions for layers of these widths, from the variables to the last hidden one.

    After the constant in H, each member has each layer's matrix, transpose and bias, then its
    output weights.
    """
    starts = [1]
    for columns, rows in pairwise(widths):
        starts.append(starts[-1] + rows * (2 * columns + 1))
    stride = starts[-1] - 1 + widths[-1]

    def hidden(m: Machine, x: Values, base: Any) -> list[Any]:
        layers = [m.stack(x)]
        for start, columns, rows in zip(starts, widths, widths[1:], strict=False):
            product = m.matmul(base + start, rows, layers[-1])
            bias = m.weights(base + (start + 2 * rows * columns), rows)
            layers += m.each(lambda a, b: [m.tanh(a + b)], product, bias)
        return layers

    def energy(m: Machine, x: Values, _: Values) -> Values:
        def add(member: Any, total: Values) -> Values:
            base = member * stride
            return [m.unstack(m.matmul(base + starts[-1], 1, hidden(m, x, base)[-1]))[0] + total[0]]

        return m.repeat(members, add, [m.weight(0)])

    def rates(m: Machine, x: Values, _: Values) -> Values:
        def add(member: Any, totals: Values) -> Values:
            base = member * stride
            layers, back = hidden(m, x, base), m.weights(base + starts[-1], widths[-1])
            for i in reversed(range(len(widths) - 1)):
                [back] = m.each(lambda b, h: [b * (1.0 - h * h)], back, layers[i + 1])
                back = m.matmul(base + (starts[i] + widths[i] * widths[i + 1]), widths[i], back)
            return [part + total for part, total in zip(m.unstack(back), totals, strict=True)]

        return _rates(m.repeat(members, add, [0.0] * len(x)), 0, len(x) // 2)

    return {"energy": energy, "rates": rates}
