"""Dormand and Prince's explicit Runge–Kutta method of order 8, with a step for each orbit."""

from __future__ import annotations

from functools import partial
from typing import Any

from symlax.codegen.machine import Value, Values, add_scaled, dot, flatten, split, unrolled, write
from symlax.dynamics.field import FlowFunctions
from symlax.dynamics.workspace import Workspace

STAGES = 12
# The usual 0.9 has so many steps rejected that it is both slower and less accurate.
_SAFETY = 0.75


def adaptive_step(
    field: FlowFunctions,
    points: list[Values],
    h: Value,
    scales: Values,
    unroll: bool,
    time: Value = None,
) -> tuple[list[Values], Value]:
    """The state and tangent vectors after a step, and its squared error, which should be under 1.

    The error is that of the state and of the last vector, each entry times its one of `scales`.
    Without the vector, steps near a stable point would grow until the exponents were wrong.
    A driven flow needs the `time` at which the step begins.
    """
    from scipy.integrate import DOP853

    m, size = field.m, len(points[0])
    repeat = unrolled if unroll else m.repeat
    start = flatten(points)
    count = len(start)
    slopes = m.memory(STAGES * count)

    def combine(table: Any, row: Any, terms: Any, entries: list[int]) -> Values:
        def add(j: Any, sums: Values) -> Values:
            factor = m.lookup(table.ravel().tolist(), row * STAGES + j)
            if isinstance(factor, float) and not factor:
                return sums
            return add_scaled(sums, factor, [slopes[j * count + k] for k in entries])

        return repeat(terms, add, [0.0] * len(entries))

    everything = list(range(count))

    def stage(i: Any, _: Values) -> Values:
        x, *vectors = split(add_scaled(start, h, combine(DOP853.A, i, i, everything)), size)
        now = field.at(time + h * m.lookup(DOP853.C.tolist(), i)) if field.is_driven else field
        rates, images = now.push("rates", x, vectors)
        write(slopes, i * count, flatten([rates, *images]))
        return []

    repeat(STAGES, stage, [])
    mean = combine(DOP853.B, 0, STAGES, everything)
    watched = everything[:size] + everything[-size:]

    def squared_norm(errors: Values) -> Value:
        scaled = [error * scale for error, scale in zip(errors, scales, strict=True)]
        return sum(dot(part, part) for part in split(scaled, size))

    fifth = combine(DOP853.E5, 0, STAGES, watched)
    # The method of order 3 takes only three of the slopes.
    third = combine(DOP853.B - DOP853.E3[:STAGES], 0, STAGES, watched)
    third = [mean[k] - rough for k, rough in zip(watched, third, strict=True)]
    end = add_scaled(start, h, mean)
    return split(end, size), _blended(h, squared_norm(fifth), squared_norm(third))


def step_factor(m: Any, squared_error: Value) -> Value:
    """What to multiply the step by. An error of NaN gives the smallest factor."""
    # The next step waits for this, and four square roots would take a tenth of its time.
    return m.minimum(m.maximum(_SAFETY * m.rough_inverse_root(squared_error, 4), 0.2), 4.0)


def adaptive_step_in_memory(work: Workspace, h: Value) -> Value:
    """The same step, from the block `work.start` to `work.end`. It watches every vector."""
    from scipy.integrate import DOP853

    m, state, block = work.m, work.state, work.layout.block

    def combined(table: Any, k: Any) -> Value:
        return sum(float(w) * state[work.spare + j * block + k] for j, w in enumerate(table) if w)

    def stage(i: Any) -> None:
        def add(j: Any) -> None:
            factor = h * m.lookup(DOP853.A.ravel().tolist(), i * STAGES + j)
            slopes = work.spare + j * block
            work.fill(
                work.stage, block, lambda k: state[work.stage + k] + factor * state[slopes + k]
            )

        work.fill(work.stage, block, lambda k: state[work.start + k])
        work.each(i, add)
        work.rates(work.stage, work.spare + i * block, h * m.lookup(DOP853.C.tolist(), i))

    work.each(STAGES, stage)
    work.fill(work.end, block, lambda k: state[work.start + k] + h * combined(DOP853.B, k))
    return _blended(h, *(work.squared_error(partial(combined, e)) for e in (DOP853.E5, DOP853.E3)))


def _blended(h: Value, fifth: Value, third: Value) -> Value:
    """The squared error of order 8, from the squared estimates of orders 5 and 3."""
    return (h * h) * fifth * (fifth / (fifth + 0.01 * third + 1e-300))
