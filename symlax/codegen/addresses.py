"""Loop counters and memory, as `LaneMachine` emits them."""

from __future__ import annotations

from typing import Any

from llvmlite import ir

from symlax.codegen.machine import Value
from symlax.codegen.numbers import Lanes

DOUBLE, INDEX = ir.DoubleType(), ir.IntType(64)


class Index:
    """A loop counter or a position in an array."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def __add__(self, other: Index | int) -> Index:
        return Index(self.builder, self.builder.add(self.value, position(other)))

    def __sub__(self, other: Index | int) -> Index:
        return Index(self.builder, self.builder.sub(self.value, position(other)))

    def __mul__(self, other: Index | int) -> Index:
        return Index(self.builder, self.builder.mul(self.value, position(other)))

    __radd__, __rmul__ = __add__, __mul__


def position(index: Index | int) -> Any:
    return index.value if isinstance(index, Index) else INDEX(index)


class Rows:
    """Implements `Memory`: row r is the vector that starts at `data[offset + r * stride]`."""

    def __init__(self, machine: Any, data: Any, stride: Any, offset: Any = 0) -> None:
        self._m, self._data, self._stride, self._offset = machine, data, stride, offset

    def _first(self, row: Any) -> Any:
        index = position(row * self._stride + self._offset)
        return self._m.builder.gep(self._data, [index], inbounds=True)

    def _address(self, row: Any) -> Any:
        return self._m.builder.bitcast(self._first(row), self._m.reals.as_pointer())

    def __getitem__(self, row: Any) -> Lanes:
        return Lanes(self._m, self._m.builder.load(self._address(row), align=8))

    def __setitem__(self, row: Any, value: Value) -> None:
        self._m.builder.store(self._m.vector(value), self._address(row), align=8)

    def count(self, row: Any) -> Index:
        builder = self._m.builder
        return Index(builder, builder.fptosi(builder.load(self._first(row)), INDEX))


class Shared(Rows):
    """An array of plain numbers, each of which is read into every lane."""

    def __init__(self, machine: Any, data: Any) -> None:
        super().__init__(machine, data, stride=1)

    def __getitem__(self, row: Any) -> Lanes:
        return self._m.spread(self._m.builder.load(self._first(row)))
