"""The machine that runs numerical code on torch tensors, on any device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from symlax.codegen.compiler import stop_if_late
from symlax.codegen.machine import Layer, Value, Values, root_bits
from symlax.errors import InputError
from symlax.runner import import_extra

if TYPE_CHECKING:
    import torch
else:
    torch = import_extra("torch", "The torch back end")


class TensorMachine:
    """Implements `Machine`. Every value has the shape, type and device of `like`."""

    def __init__(self, like: torch.Tensor, weights: Any = None) -> None:
        self._like = like
        self._weights = weights

    def tensor(self, value: Value) -> torch.Tensor:
        return value if torch.is_tensor(value) else torch.full_like(self._like, value)

    def __getattr__(self, name: str) -> Callable[..., Value]:
        function = torch.sgn if name == "sign" else getattr(torch, name)

        def apply(*arguments: Value) -> torch.Tensor:
            tensors = [self.tensor(argument) for argument in arguments]
            if self._like.is_complex():
                # Adding zero turns -0 into +0: sympy puts the cuts' values on their upper side.
                tensors = [z.real if name == "atan2" else z + 0j for z in tensors]
            elif name == "imag":
                return self.tensor(0.0)
            return function(*tensors).to(self._like.dtype)

        return apply

    def where(self, mask: Value, yes: Value, no: Value) -> Value:
        return torch.where(mask, self.tensor(yes), self.tensor(no))

    def maximum(self, a: Value, b: Value) -> Value:
        return self.where(a > b, a, b)

    def minimum(self, a: Value, b: Value) -> Value:
        return self.where(a < b, a, b)

    def round(self, value: Value) -> Value:
        return torch.round(value)

    def rough_inverse_root(self, value: Value, halvings: int) -> Value:
        bits = self.tensor(value).abs().view(torch.int64)
        return (root_bits(halvings) - (bits >> halvings)).view(torch.float64)

    def repeat(self, count: Any, body: Callable[[Any, Values], Values], carry: Values) -> Values:
        for i in range(count):
            stop_if_late()
            carry = body(i, [self.tensor(value) for value in carry])
        return carry

    def repeat_while(
        self, wanted: Callable[[Values], Value], body: Callable[[Values], Values], carry: Values
    ) -> Values:
        while wanted(carry := [self.tensor(value) for value in carry]).any():
            stop_if_late()
            carry = body(carry)
        return carry

    def memory(self, rows: int) -> TensorRows:
        return TensorRows(self, [0.0] * rows)

    def lookup(self, table: Sequence[float], index: Any) -> Value:
        return float(table[index])

    def weight(self, index: Any) -> Value:
        return self._weights[index].expand_as(self._like)

    def stack(self, values: Values) -> Layer:
        return torch.stack([self.tensor(value) for value in values])

    def unstack(self, layer: Layer) -> Values:
        return list(layer)

    def weights(self, start: Any, count: int) -> Layer:
        return self._weights[start : start + count, None].expand(count, len(self._like))

    def matmul(self, start: Any, rows: int, layer: Layer) -> Layer:
        return self._weights[start : start + rows * len(layer)].view(rows, -1) @ layer

    def each(self, function: Callable[..., Values], *layers: Layer) -> list[Layer]:
        return [self.tensor(value).expand_as(layers[0]) for value in function(*layers)]


class TensorRows:
    """Implements `Memory`. A row is replaced, never changed, so values read earlier stay valid."""

    def __init__(self, machine: TensorMachine, rows: Sequence[Value]) -> None:
        self._machine, self.rows = machine, list(rows)

    def __getitem__(self, row: int) -> Value:
        return self._machine.tensor(self.rows[row])

    def __setitem__(self, row: int, value: Value) -> None:
        self.rows[row] = value

    def count(self, row: int) -> int:
        return int(self[row][0])


def run_on_device(program: Callable[..., None], arrays: Sequence[Any], device: str) -> None:
    """`program(m, state, out, numbers)` on copies of numpy arrays, which then get its changes."""
    state, out, numbers, weights = arrays
    try:
        on_device = torch.as_tensor(state).to(device, copy=True)
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"torch cannot use the device {device!r}: {reason}") from error
    m = TensorMachine(on_device[0], torch.as_tensor(weights, device=device))
    new_state, new_out = TensorRows(m, on_device.unbind()), TensorRows(m, [None] * len(out))
    with torch.inference_mode():
        program(m, new_state, new_out, TensorRows(m, numbers.tolist()))
        for array, memory in ((state, new_state), (out, new_out)):
            if written := [i for i, row in enumerate(memory.rows) if row is not None]:
                array[written] = torch.stack([memory[i] for i in written]).cpu().numpy()


def map_tensor(formulas: Callable[..., Values], points: Any, is_complex: bool) -> torch.Tensor:
    """`formulas` at each point along the last axis, with gradients."""
    points = torch.as_tensor(points)
    if not (points.is_floating_point() or points.is_complex()):
        points = points.double()
    if is_complex:
        points = points.to(torch.promote_types(points.dtype, torch.complex64))
    machine = TensorMachine(points.new_zeros(points.shape[:-1]))
    values = [machine.tensor(value) for value in formulas(machine, points.unbind(-1))]
    return torch.stack(values, dim=-1) if values else points[..., :0]
