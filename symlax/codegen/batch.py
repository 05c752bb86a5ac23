"""The loop over points that a generated numba kernel runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from symlax.codegen.lanes import LaneMachine
from symlax.codegen.machine import Values
from symlax.codegen.numbers import Complex


def over_points(formulas: Callable[[Any, Values], Values], inputs: int) -> Any:
    """A function for numba code: `(points, weights, out)` fills `out[i]` from `points[i]`."""

    def typed(typing_context: Any, points: Any, weights: Any, out: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arrays: Any) -> Any:
            m = LaneMachine(context, builder, width=1)
            source, (count, _) = m.data(points, arrays[0])
            m.weight_data, _ = m.data(weights, arrays[1])
            target, _ = m.data(out, arrays[2])
            parts = 2 if isinstance(points.dtype, types.Complex) else 1

            def one_point(i: Any, _: Values) -> Values:
                x: Values = [
                    m.load(source, i * (parts * inputs) + j) for j in range(parts * inputs)
                ]
                if parts == 1:
                    values = formulas(m, x)
                else:
                    numbers = formulas(m, list(map(Complex, x[::2], x[1::2])))
                    values = [part for z in map(Complex.of, numbers) for part in (z.real, z.imag)]
                row = i * len(values)
                for j, value in enumerate(values):
                    m.store(target, row + j, value)
                return []

            m.repeat(count, one_point, [])
            return context.get_dummy_value()

        arrays = (points, weights, out)
        if all(array.layout == "C" for array in arrays) and points.dtype == out.dtype:
            return types.void(*arrays), build
        return None

    return intrinsic(typed)
