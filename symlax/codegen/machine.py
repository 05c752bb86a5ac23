"""The operations that numerical code may use, so that it is written once for every back end.

A *value* is one number for each member of a batch. Values support `+ - * /`, integer powers and
comparisons, and mix with Python floats; comparisons give masks, which support `& | ~`. A *layer*
is a long row of values that is handled as a whole, as in a network.

`lanes.LaneMachine` turns such code into vector instructions inside a numba kernel, and
`tensors.TensorMachine` runs it on torch tensors. Python's own `if` and `for` run while the kernel
is built, so they cannot depend on a value: use `where`, `repeat` and `repeat_while`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

Value = Any
Layer = Any
Values = list[Value]


class Memory(Protocol):
    """Rows of values. A row's number is an integer, or is made from the index of a `repeat`."""

    def __getitem__(self, row: Any) -> Value: ...

    def __setitem__(self, row: Any, value: Value) -> None: ...

    def count(self, row: Any) -> Any:
        """A row that is one whole number for all the batch, as an index or a count of repeats."""


class Machine(Protocol):
    def __getattr__(self, name: str) -> Callable[..., Value]:
        """The elementary functions, by their names in torch: `sin`, `sqrt`, `abs`, `pow`, ..."""

    def where(self, mask: Value, yes: Value, no: Value) -> Value: ...

    def maximum(self, a: Value, b: Value) -> Value:
        """The larger, or `b` if either is NaN."""

    def minimum(self, a: Value, b: Value) -> Value:
        """The smaller, or `b` if either is NaN."""

    def round(self, value: Value) -> Value: ...

    def rough_inverse_root(self, value: Value, halvings: int) -> Value:
        """|value|^(-1/2^halvings) within 4%, and nearly 0 for NaN. See `root_bits`."""

    def repeat(self, count: Any, body: Callable[[Any, Values], Values], carry: Values) -> Values:
        """`carry = body(i, carry)` for i in range(count)."""

    def repeat_while(
        self, wanted: Callable[[Values], Value], body: Callable[[Values], Values], carry: Values
    ) -> Values:
        """`carry = body(carry)`, as long as the mask `wanted(carry)` holds for any of the batch."""

    def memory(self, rows: int) -> Memory:
        """Room for `rows` values."""

    def lookup(self, table: Sequence[float], index: Any) -> Value:
        """`table[index]`, for the index that `repeat` gives."""

    def weight(self, index: Any) -> Value:
        """One entry of the array of weights that the kernel was called with."""

    def stack(self, values: Values) -> Layer: ...

    def unstack(self, layer: Layer) -> Values: ...

    def weights(self, start: Any, count: int) -> Layer:
        """`weights[start : start + count]` as a layer."""

    def matmul(self, start: Any, rows: int, layer: Layer) -> Layer:
        """W @ layer, where W has `rows` rows and lies row by row from `weights[start]` on."""

    def each(self, function: Callable[..., Values], *layers: Layer) -> list[Layer]:
        """Apply a function of values, which returns a list, along layers of one length."""


def root_bits(halvings: int) -> int:
    """A double's bits are nearly its logarithm. Take those of x, shifted, from these for a root."""
    return int((1023 - 0.043) * (1 + 0.5**halvings) * 2**52)


def read(memory: Memory, start: Any, count: int) -> Values:
    return [memory[start + i] for i in range(count)]


def write(memory: Memory, start: Any, values: Values) -> None:
    for i, value in enumerate(values):
        memory[start + i] = value


def unrolled(count: int, body: Callable[[Any, Values], Values], carry: Values) -> Values:
    """`Machine.repeat` with one copy of the body for each turn: faster, and slower to compile."""
    for i in range(count):
        carry = body(i, carry)
    return carry


def dot(a: Values, b: Values) -> Value:
    return sum(x * y for x, y in zip(a, b, strict=True))


def add_scaled(base: Values, factor: Value, values: Values) -> Values:
    return [x + factor * y for x, y in zip(base, values, strict=True)]


def flatten(vectors: Sequence[Values]) -> Values:
    return [value for vector in vectors for value in vector]


def split(flat: Values, size: int) -> list[Values]:
    return [flat[i : i + size] for i in range(0, len(flat), size)]
