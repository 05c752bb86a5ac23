"""The machine that writes vector instructions into a numba kernel.

Running Python code on `Lanes` emits one LLVM instruction for each operation. That skips numba's
type inference, which is most of its compile time on long formulas. The vectors are LLVM's generic
ones, which it splits into whatever registers the CPU has.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from symlax.codegen import elementary
from symlax.codegen.addresses import DOUBLE, INDEX, Index, Rows, Shared, position
from symlax.codegen.compiler import TooLong, most_operations
from symlax.codegen.machine import Value, Values, root_bits
from symlax.codegen.numbers import Complex, Lanes

_LANE = ir.IntType(32)
_NUMPY_NAMES = {"pow": "power", "abs": "absolute"} | {
    f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")
}
# Rows of a matrix product that are summed at once, so that they stay in registers.
_ROWS_AT_ONCE = 8


class _Layer(NamedTuple):
    length: int
    at: Callable[[Any], Lanes]


class LaneMachine:
    """Implements `Machine` on vectors of `width` doubles.

    With `polynomial`, the common functions are the vector versions in `elementary`. Otherwise
    they are the C library's, called lane by lane.
    """

    def __init__(self, context: Any, builder: Any, width: int, polynomial: bool = False) -> None:
        self.context, self.builder, self.width = context, builder, width
        self.reals = ir.VectorType(DOUBLE, width)
        self.integers = ir.VectorType(INDEX, width)
        self.weight_data: Any = None
        self._polynomial, self._operations_left = polynomial, most_operations.get()

    # Values

    def vector(self, value: Value) -> Any:
        return value.value if isinstance(value, Lanes) else self.reals([float(value)] * self.width)

    def emit(self, instruction: str, *operands: Value) -> Lanes:
        self._operations_left -= 1
        if self._operations_left < 0:
            raise TooLong
        build = getattr(self.builder, instruction)
        return Lanes(self, build(*map(self.vector, operands), flags=("contract",)))

    def _intrinsic(self, name: str, value: Value) -> Lanes:
        kind = ir.FunctionType(self.reals, [self.reals])
        full_name = f"llvm.{name}.v{self.width}f64"
        function = cgutils.get_or_insert_function(self.builder.module, kind, full_name)
        return Lanes(self, self.builder.call(function, [self.vector(value)]))

    def __getattr__(self, name: str) -> Callable[..., Value]:
        return partial(self._function, name)

    def _function(self, name: str, *arguments: Value) -> Value:
        is_complex = any(isinstance(argument, Complex | complex) for argument in arguments)
        if name in ("real", "imag", "conj"):
            z = Complex.of(arguments[0])
            parts = {"real": (z.real, 0.0), "imag": (z.imag, 0.0), "conj": (z.real, -z.imag)}
            return Complex(*parts[name]) if is_complex else parts[name][0]
        if is_complex:
            return self._complex_function(name, [Complex.of(z) for z in arguments])
        if name in ("sqrt", "abs"):
            return self._intrinsic("fabs" if name == "abs" else name, *arguments)
        if self._polynomial and name in elementary.__all__:
            return getattr(elementary, name)(self, Lanes(self, self.vector(*arguments)))
        result = self.reals(None)
        for lane in map(_LANE, range(self.width)):
            scalars = [self.builder.extract_element(self.vector(x), lane) for x in arguments]
            result = self.builder.insert_element(result, self._call(name, scalars), lane)
        return Lanes(self, result)

    def _complex_function(self, name: str, arguments: list[Complex]) -> Complex:
        """Complex kernels have one lane."""
        z = arguments[0]
        if name == "abs":
            return Complex(self.hypot(z.real, z.imag), 0.0)
        if name == "sign":
            size = self.hypot(z.real, z.imag)
            return z / self.where(size > 0.0, size, 1.0)
        if name == "atan2":
            return Complex(self.atan2(z.real, arguments[1].real), 0.0)
        packed = []
        for z in arguments:
            number = self.context.make_complex(self.builder, types.complex128)
            number.real = self.builder.extract_element(self.vector(z.real), _LANE(0))
            # Adding zero turns -0 into +0: sympy puts the cuts' values on their upper side.
            imag = self.builder.extract_element(self.vector(z.imag), _LANE(0))
            number.imag = self.builder.fadd(imag, DOUBLE(0.0))
            packed.append(number._getvalue())
        result = self._call(name, packed, types.complex128)
        number = self.context.make_complex(self.builder, types.complex128, value=result)
        return Complex(self.spread(number.real), self.spread(number.imag))

    def _call(self, name: str, scalars: list[Any], kind: Any = types.float64) -> Any:
        function = getattr(np, _NUMPY_NAMES.get(name, name))
        signature = kind(*[kind] * len(scalars))
        return self.context.get_function(function, signature)(self.builder, scalars)

    def spread(self, scalar: Any) -> Lanes:
        first = self.builder.insert_element(self.reals(None), scalar, _LANE(0))
        everywhere = ir.VectorType(_LANE, self.width)(None)
        return Lanes(self, self.builder.shuffle_vector(first, first, everywhere))

    def where(self, mask: Value, yes: Value, no: Value) -> Lanes:
        return Lanes(self, self.builder.select(mask.value, self.vector(yes), self.vector(no)))

    def maximum(self, a: Value, b: Value) -> Lanes:
        return self.where(a > b, a, b)

    def minimum(self, a: Value, b: Value) -> Lanes:
        return self.where(a < b, a, b)

    def round(self, value: Value) -> Lanes:
        return self._intrinsic("rint", value)

    def rough_inverse_root(self, value: Value, halvings: int) -> Lanes:
        b, bits = self.builder, self.builder.bitcast(self.abs(value).value, self.integers)
        first, shift = (self.integers([n] * self.width) for n in (root_bits(halvings), halvings))
        return Lanes(self, b.bitcast(b.sub(first, b.lshr(bits, shift)), self.reals))

    # Loops

    def _variables(self, values: Values) -> tuple[Callable[[], Values], Callable[[Values], None]]:
        slots = [cgutils.alloca_once(self.builder, self.reals) for _ in values]

        def write(new: Values) -> None:
            for slot, value in zip(slots, new, strict=True):
                self.builder.store(self.vector(value), slot)

        write(values)
        return lambda: [Lanes(self, self.builder.load(slot)) for slot in slots], write

    def repeat(self, count: Any, body: Callable[[Any, Values], Values], carry: Values) -> Values:
        read, write = self._variables(carry)
        with cgutils.for_range(self.builder, position(count)) as loop:
            write(body(Index(self.builder, loop.index), read()))
        return read()

    def repeat_while(
        self, wanted: Callable[[Values], Value], body: Callable[[Values], Values], carry: Values
    ) -> Values:
        read, write = self._variables(carry)
        test, again, after = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        bits = self.builder.bitcast(wanted(read()).value, ir.IntType(self.width))
        self.builder.cbranch(self.builder.icmp_signed("==", bits, bits.type(0)), after, again)
        self.builder.position_at_end(again)
        write(body(read()))
        self.builder.branch(test)
        self.builder.position_at_end(after)
        return read()

    # Memory

    def data(self, kind: Any, array: Any) -> tuple[Any, list[Index]]:
        """The address and shape of a C-contiguous numba array."""
        fields = self.context.make_array(kind)(self.context, self.builder, array)
        shape = [Index(self.builder, n) for n in cgutils.unpack_tuple(self.builder, fields.shape)]
        return self.builder.bitcast(fields.data, DOUBLE.as_pointer()), shape

    def memory(self, rows: int) -> Rows:
        # One variable of an array type, which LLVM can split into registers.
        room = cgutils.alloca_once(self.builder, ir.ArrayType(self.reals, max(rows, 1)))
        with self.builder.goto_entry_block():
            data = self.builder.bitcast(room, DOUBLE.as_pointer())
        return Rows(self, data, self.width)

    def lookup(self, table: Sequence[float], index: Any) -> Value:
        if isinstance(index, int):
            return float(table[index])
        numbers = ir.ArrayType(DOUBLE, len(table))([float(number) for number in table])
        name = self.builder.module.get_unique_name("table")
        stored = cgutils.global_constant(self.builder, name, numbers)
        return Shared(self, self.builder.bitcast(stored, DOUBLE.as_pointer()))[index]

    def weight(self, index: Any) -> Lanes:
        return Shared(self, self.weight_data)[index]

    # Layers

    def _new_layer(self, length: int) -> tuple[_Layer, Callable[[Any, Value], None]]:
        rows = self.memory(length)
        return _Layer(length, rows.__getitem__), rows.__setitem__

    def stack(self, values: Values) -> _Layer:
        layer, put = self._new_layer(len(values))
        for i, value in enumerate(values):
            put(i, value)
        return layer

    def unstack(self, layer: _Layer) -> Values:
        return [layer.at(i) for i in range(layer.length)]

    def weights(self, start: Any, count: int) -> _Layer:
        return _Layer(count, lambda i: self.weight(start + i))

    def matmul(self, start: Any, rows: int, layer: _Layer) -> _Layer:
        product, put = self._new_layer(rows)

        def sum_rows(first: Any, count: int) -> Values:
            def add_column(column: Any, sums: Values) -> Values:
                value, corner = layer.at(column), start + first * layer.length + column
                return [
                    s + self.weight(corner + r * layer.length) * value for r, s in enumerate(sums)
                ]

            for r, total in enumerate(self.repeat(layer.length, add_column, [0.0] * count)):
                put(first + r, total)
            return []

        groups, rest = divmod(rows, _ROWS_AT_ONCE)
        if groups:
            self.repeat(groups, lambda g, _: sum_rows(g * _ROWS_AT_ONCE, _ROWS_AT_ONCE), [])
        if rest:
            sum_rows(rows - rest, rest)
        return product

    def each(self, function: Callable[..., Values], *layers: _Layer) -> list[_Layer]:
        made: list[tuple[_Layer, Callable[[Any, Value], None]]] = []

        def apply(i: Any, _: Values) -> Values:
            for value in function(*(layer.at(i) for layer in layers)):
                made.append(self._new_layer(layers[0].length))
                made[-1][1](i, value)
            return []

        self.repeat(layers[0].length, apply, [])
        return [layer for layer, _ in made]
