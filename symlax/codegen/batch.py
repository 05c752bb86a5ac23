"""The outer loops that generated numba kernels run: over points, or over blocks of lanes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

from symlax.codegen.addresses import Index, Rows, Shared
from symlax.codegen.lanes import LaneMachine
from symlax.codegen.machine import Values, read, write
from symlax.codegen.numbers import Complex


def over_points(formulas: Callable[[Any, Values], Values], inputs: int) -> Any:
    """A function for numba code: `(points, weights, out)` fills `out[i]` from `points[i]`."""

    def typed(typing_context: Any, points: Any, weights: Any, out: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arrays: Any) -> Any:
            m = LaneMachine(context, builder, width=1)
            source, (count, _) = m.data(points, arrays[0])
            m.weight_data, _ = m.data(weights, arrays[1])
            target, _ = m.data(out, arrays[2])
            reader, writer = Rows(m, source, 1), Rows(m, target, 1)
            parts = 2 if isinstance(points.dtype, types.Complex) else 1

            def one_point(i: Any, _: Values) -> Values:
                x = read(reader, i * (parts * inputs), parts * inputs)
                if parts == 1:
                    values = formulas(m, x)
                else:
                    numbers = formulas(m, list(map(Complex, x[::2], x[1::2])))
                    values = [part for z in map(Complex.of, numbers) for part in (z.real, z.imag)]
                write(writer, i * len(values), values)
                return []

            m.repeat(count, one_point, [])
            return context.get_dummy_value()

        arrays = (points, weights, out)
        if all(array.layout == "C" for array in arrays) and points.dtype == out.dtype:
            return types.void(*arrays), build
        return None

    return intrinsic(typed)


def over_lanes(program: Callable[..., None], width: int) -> Any:
    """A function for numba code that runs `program` on each block of `width` columns."""

    def typed(typing_context: Any, state: Any, out: Any, numbers: Any, weights: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arrays: Any) -> Any:
            m = LaneMachine(context, builder, width, polynomial=True)
            data, shapes = zip(*map(m.data, signature.args, arrays), strict=True)
            m.weight_data = data[3]
            columns = shapes[0][1]

            def one_block(block: Any, _: Values) -> Values:
                rows = [Rows(m, address, columns, block * width) for address in data[:2]]
                program(m, *rows, Shared(m, data[2]))
                return []

            blocks = builder.udiv(columns.value, columns.value.type(width))
            m.repeat(Index(builder, blocks), one_block, [])
            return context.get_dummy_value()

        arrays = (state, out, numbers, weights)
        return (types.void(*arrays), build) if all(a.layout == "C" for a in arrays) else None

    return intrinsic(typed)
