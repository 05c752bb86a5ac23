"""What the loss needs of the points: the matrices' arguments, their derivatives, and the rates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy as sp
import torch
from torch import Tensor

from symlax.codegen import generate
from symlax.errors import InputError
from symlax.sampling.expressions import OnSolutions, sorted_symbols
from symlax.sampling.matrices import Build
from symlax.sampling.shapes import Shape

#: Tensors by name, with the points last. k counts the equations, and a the variables.
#:
#: first, second, r   each matrix's arguments
#: moving[k]          the part of D_t first that comes from equation k
#: sloping            D_x second, as one direction for fields and none in mechanics
#: rates[k]           the equations' right-hand sides
#: gradients[a], brackets[a, b]   ∂ first/∂x_a and {x_a, x_b}, for r
#: products           first ⊗ second, only in a condensed batch
Batch = dict[str, Tensor]


class Features:
    def __init__(
        self, on_solutions: OnSolutions, first: Shape, second: Shape, r: Shape | None
    ) -> None:
        system, derive = on_solutions.system, on_solutions.derive
        moving = [equation for equation in system.equations if on_solutions(equation.rhs) != 0]
        if not moving:
            raise InputError("Nothing moves in this system.")
        groups: dict[str, Any] = {
            "first": first.arguments,
            "second": second.arguments,
            "moving": [
                [on_solutions.rate_through(f, lhs.variable) for f in first.arguments]
                for lhs, _ in moving
            ],
            "sloping": np.reshape(
                [derive(f, x=1) for f in second.arguments if system.kind.extended],
                (int(system.kind.extended), len(second.arguments)),
            ),
            "rates": [rhs for _, rhs in moving],
        }
        if r is not None:
            assert system.brackets is not None
            gradients = [[f.diff(v) for f in first.arguments] for v in system.variables]
            groups |= {"r": r.arguments, "gradients": gradients}
            groups["brackets"] = system.brackets.tolist()
        arrays = {name: np.array(group, dtype=object) for name, group in groups.items()}
        self._shapes = {name: array.shape for name, array in arrays.items()}
        expressions = [on_solutions(entry) for array in arrays.values() for entry in array.flat]
        if sp.Tuple(*expressions).has_free(*system.coordinates):
            raise InputError("Learning a pair from samples is for formulas without x and t.")
        self.symbols = sorted_symbols([*expressions, *system.variables[:1]])
        self.is_complex = sp.Tuple(*expressions).has(sp.I)
        self._generated = generate(expressions, self.symbols)

    def finite(self, points: np.ndarray) -> np.ndarray:
        """The points at which every feature is finite."""
        return points[_finite(self._generated.torch(points)).numpy()]

    def __call__(self, points: np.ndarray) -> Batch:
        """At the finite points, in double precision."""
        values = self._generated.torch(points)
        return _split(values[_finite(values)].T.contiguous(), self._shapes)


def _finite(values: Tensor) -> Tensor:
    finite = values.isfinite().all(1)
    if finite.sum() < max(1, len(values) / 10):
        raise InputError(
            "The equations or the matrices are not finite and real at most samples. Draw them "
            "from where they are, such as uniform(0.5, 2) for a root or a logarithm."
        )
    return finite


def _split(rows: Tensor, shapes: Mapping[str, tuple[int, ...]]) -> Batch:
    parts = rows.split([int(np.prod(shape)) for shape in shapes.values()])
    return {
        name: part.reshape(*shape, rows.shape[1])
        for (name, shape), part in zip(shapes.items(), parts, strict=True)
    }


def condensed(batch: Batch) -> Batch:
    """A few stand-ins for the points that give the same loss, if both matrices are formulas.

    Every term of the loss is then a function of the mean products of the features, so any
    square root of their Gram matrix can replace them. Its rank is far below the number of points.
    """
    products = (batch["first"][:, None] * batch["second"]).flatten(0, 1)
    groups = {name: batch[name] for name in ("moving", "sloping", "rates")}
    groups["products"] = products
    rows = torch.cat([group.flatten(0, -2) for group in groups.values()])
    real = torch.cat([rows.real, rows.imag]) if rows.is_complex() else rows
    if len(real) > real.shape[1]:
        return batch
    gram = real @ real.T / real.shape[1]
    sizes = gram.diagonal().sqrt().clamp(min=1e-150)
    weights, vectors = torch.linalg.eigh(gram / sizes / sizes[:, None])
    kept = weights > 1e-14 * weights[-1]
    root = sizes[:, None] * vectors[:, kept] * (weights[kept] * kept.sum()).sqrt()
    root = torch.complex(*root.chunk(2)) if rows.is_complex() else root
    return _split(root, {name: tuple(group.shape[:-1]) for name, group in groups.items()})


def on_device(batch: Batch, build: Build) -> Batch:
    """Real rates stay real, so that the loss treats real and imaginary parts as entries."""
    moved = {name: tensor.to(build.device, build.dtype) for name, tensor in batch.items()}
    rates = batch["rates"]
    if not (rates.is_complex() and rates.imag.any()):
        moved["rates"] = rates.real.to(build.device, build.real)
    return moved
