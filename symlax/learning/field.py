"""A model laid out for `kernels`. The source depends on its shape alone, so it compiles once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from symlax.errors import InputError
from symlax.learning.kernels import Units
from symlax.learning.model import Model

KERNELS = Units.__module__


@dataclass(frozen=True)
class Field:
    model: Model

    @cached_property
    def _groups(self) -> list[tuple[np.ndarray, slice]]:
        """Which of all the members' units see which variables; empty for a deep network."""
        if len(self.model.members[0].widths) > 1:
            return []
        size = len(self.model.names.state)
        half, sees = (
            size // 2,
            np.vstack([m.layers[0][0][:, :size] for m in self.model.members]) != 0,
        )
        on_q, on_p = sees[:, :half].any(axis=1), sees[:, half:].any(axis=1)
        if (on_q & on_p).any():
            return [(on_q | ~on_q, slice(0, size))]
        return [(on_q, slice(0, half)), (~on_q, slice(half, size))]

    @property
    def is_separable(self) -> bool:
        return len(self._groups) == 2

    @property
    def source(self) -> str:
        groups, start = [], 1
        for chosen, seen in self._groups:
            groups.append(Units(start, int(chosen.sum()), seen.start, seen.stop - seen.start))
            start += groups[-1].count * (2 * groups[-1].size + 2)
        widths = (len(self.model.names.state), *self.model.members[0].widths)
        call = (
            f"shallow_functions({', '.join(map(repr, groups))})"
            if groups
            else f"deep_functions({len(self.model.members)}, {widths})"
        )
        imported = "Units, deep_functions, shallow_functions"
        return f"from {KERNELS} import {imported}\n\nglobals().update({call})\n"

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """An orbit may stray half the data's width beyond them. Parameters are as trained."""
        low, high = self.model.data_range
        size = len(self.model.names.state)
        pad = np.append(
            np.maximum((high - low)[:size] / 2, self.model.scaling.sizes[:-1] / 2), 0 * low[size:]
        )
        ends = zip((low - pad).tolist(), (high + pad).tolist(), strict=True)
        return dict(zip(self.model.names.inputs, ends, strict=True))

    def weights(self, values: Mapping[str, float]) -> np.ndarray:
        """The weights with these parameter values, and the zero of energy, folded in."""
        model = self.model
        parameters = np.array([values[name] for name in model.names.parameters], float)
        model.check_parameters(parameters[None])
        with np.errstate(all="ignore"):
            weights = self._folded(parameters)
        if not np.isfinite(weights).all():
            raise InputError("the parameters are too far from the data for H to be a number.")
        return weights

    def _folded(self, parameters: np.ndarray) -> np.ndarray:
        model = self.model
        origin, constant, members = model.origin(parameters), 0.0, []
        for member in model.members:
            *hidden, (last, offset) = member.fixed(parameters)
            members.append((hidden, last[0] / len(model.members)))
            constant += (offset[0] - member.energy(origin, parameters)) / len(model.members)
        parts = [np.array([constant])]
        if self._groups:
            w, b, v = (
                np.concatenate(part) for part in zip(*((*h[0], v) for h, v in members), strict=True)
            )
            for chosen, seen in self._groups:
                parts.append(
                    np.column_stack([2 * w[:, seen], 2 * b, 4 * v[:, None] * w[:, seen], v])[chosen]
                )
        else:
            for hidden, output in members:
                parts += [part for w, b in hidden for part in (w, w.T, b)] + [output]
        return np.concatenate([part.ravel() for part in parts])
