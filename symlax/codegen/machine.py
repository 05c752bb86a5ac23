"""The operations that numerical code may use, so that it is written once for every back end.

A *value* is one number for each member of a batch. Values support `+ - * /`, integer powers and
comparisons, and mix with Python floats; comparisons give masks, which support `& | ~`. A *layer*
is a long row of values that is handled as a whole, as in a network.

`lanes.LaneMachine` turns such code into vector instructions inside a numba kernel, and
`tensors.TensorMachine` runs it on torch tensors. Python's own `if` and `for` run while the kernel
is built, so they cannot depend on a value: use `where`, `repeat` and `until`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

Value = Any
Layer = Any
Values = list[Value]


class Machine(Protocol):
    def __getattr__(self, name: str) -> Callable[..., Value]:
        """The elementary functions, by their names in torch: `sin`, `sqrt`, `abs`, `pow`, ..."""

    def where(self, mask: Value, yes: Value, no: Value) -> Value: ...

    def maximum(self, a: Value, b: Value) -> Value:
        """The larger, or `b` if either is NaN."""

    def minimum(self, a: Value, b: Value) -> Value:
        """The smaller, or `b` if either is NaN."""

    def round(self, value: Value) -> Value: ...

    def repeat(self, count: Any, body: Callable[[Any, Values], Values], carry: Values) -> Values:
        """`carry = body(i, carry)` for i in range(count)."""

    def until(self, body: Callable[[Values], tuple[Values, Value]], carry: Values) -> Values:
        """`carry, done = body(carry)`, again and again, until the whole batch is done."""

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
