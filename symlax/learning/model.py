"""An ensemble of networks, with its zero of energy and the range that it was trained on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from symlax.errors import InputError
from symlax.learning.network import Network, Scaling, exponents_up_to, monomials
from symlax.learning.trajectories import Names, Trajectories
from symlax.learning.windows import Windows

_NUMBERS_AT_ONCE = 200_000
#: Noise and sampling blur the edge of the data by about this share of their range.
_MARGIN = 0.02


@dataclass(frozen=True)
class Model:
    """H is the members' mean, and is zero at the scaled state u = Σ_k a^zero_exponents[k] zero[k].

    Each range has two rows. `data_range` spans states and parameters; `scaled_range` spans the
    scaled states u, and the scaled energy.
    """

    names: Names
    members: tuple[Network, ...]
    zero_exponents: np.ndarray
    zero: np.ndarray
    data_range: np.ndarray
    scaled_range: np.ndarray

    @property
    def scaling(self) -> Scaling:
        return self.members[0].scaling

    def origin(self, parameters: Any, xp: Any = np) -> Any:
        """The state at which H is zero."""
        channels = self.scaling.channels(parameters, xp)
        scaled = monomials(channels, self.zero_exponents) @ self.zero
        return self.scaling.centres(channels) + scaled * self.scaling.scales(channels, xp)[..., :-1]

    def energies(self, states: Any, parameters: Any, xp: Any = np) -> Any:
        """Each member's H, along a new first axis."""
        origin = self.origin(parameters, xp)
        return xp.stack(
            [
                m.energy(states, parameters, xp) - m.energy(origin, parameters, xp)
                for m in self.members
            ]
        )

    def gradient(self, states: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        return np.mean([member.gradient(states, parameters) for member in self.members], axis=0)

    def error(self, windows: Windows) -> float:
        """The relative error of Hamilton's equations."""
        parts = (windows[part] for part in self.parts(*windows.weights.shape))
        means = [w.mean(self.gradient(w.states, w.parameters[:, None])) for w in parts]
        return windows.error(np.concatenate(means))

    def parts(self, count: int, points_each: int = 1) -> Iterator[slice]:
        """Slices of `count` rows, small enough for the layers to stay in the cache."""
        step = max(1, _NUMBERS_AT_ONCE // (points_each * max(self.members[0].widths)))
        return (slice(start, start + step) for start in range(0, count, step))

    def predict(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """H, its standard deviation over members, and whether each point lies beyond the data."""
        size = len(self.names.state)
        self.check_parameters(points[:, size:])
        energy, spread = np.empty((2, len(points)))
        outside = np.empty(len(points), bool)
        low, high = self.scaled_range + _MARGIN * np.outer(
            [-1, 1], np.ptp(self.scaled_range, axis=0)
        )
        for part in self.parts(len(points)):
            states, parameters = points[part, :size], points[part, size:]
            parameters = parameters[:1] if (parameters == parameters[0]).all() else parameters
            with np.errstate(all="ignore"):
                energies = self.energies(states, parameters)
                energy[part], spread[part] = energies.mean(axis=0), energies.std(axis=0)
                scaled = self.scaled(states, parameters, energy[part])
            inside = ((low - 1e-9 <= scaled) & (scaled <= high + 1e-9)).all(axis=1)
            outside[part] = ~inside | self.is_extrapolated(parameters)
        return energy, spread, outside

    def scaled(self, states: np.ndarray, parameters: np.ndarray, energy: np.ndarray) -> np.ndarray:
        channels = self.scaling.channels(parameters)
        return np.column_stack(
            [states - self.scaling.centres(channels), energy]
        ) / self.scaling.scales(channels)

    def is_extrapolated(self, parameters: np.ndarray) -> np.ndarray:
        low, high = self.data_range[:, len(self.names.state) :]
        slack = 1e-9 * np.maximum(np.abs(low), np.abs(high))
        return ((parameters < low - slack) | (parameters > high + slack)).any(axis=-1)

    def check_parameters(self, parameters: np.ndarray) -> None:
        for name, power, values in zip(
            self.names.parameters, self.scaling.powers, parameters.T, strict=True
        ):
            if power <= 0 and (values <= 0).any():
                form = f"log {name}" if power == 0 else f"1/{name}"
                raise InputError(
                    f"this model depends on {form}, so {name} cannot be {values.min():g}."
                )

    def tensors(self) -> dict[str, np.ndarray]:
        """Every array, by name."""
        own = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        named = own | vars(self.scaling) | {"exponents": self.members[0].exponents}
        for i in range(len(self.members[0].layers)):
            named[f"matrix_{i}"] = np.stack([member.layers[i][0] for member in self.members])
            named[f"bias_{i}"] = np.stack([member.layers[i][1] for member in self.members])
        return {name: np.ascontiguousarray(array, float) for name, array in named.items()}

    @classmethod
    def from_tensors(cls, names: Names, named: Mapping[str, Any]) -> Model:
        """The inverse of `tensors`, for numpy's arrays or torch's."""
        scaling = Scaling(*(named[field.name] for field in fields(Scaling)))
        depth = sum(name.startswith("matrix_") for name in named)
        stacks = [zip(named[f"matrix_{i}"], named[f"bias_{i}"], strict=True) for i in range(depth)]
        members = [
            Network(scaling, layers, named["exponents"]) for layers in zip(*stacks, strict=True)
        ]
        return cls(names, tuple(members), *(named[field.name] for field in fields(cls)[2:]))


def assemble(members: Sequence[Network], data: Trajectories) -> tuple[Model, bool]:
    """The model of these networks, and whether its zero of energy is the bottom of a well.

    Motion fixes H only up to a function of the parameters. Where the data surround no minimum,
    H is zero at the lowest sample instead.
    """
    size, count = data.states.shape[1], data.parameters.shape[1]
    data_range = np.array(
        [
            np.append(end(data.states, axis=0), end(data.parameters, axis=0))
            for end in (np.min, np.max)
        ]
    )
    rows = np.random.default_rng(0).permutation(len(data.states))[
        : max(2000, 10_000 // len(members))
    ]
    states, parameters = data.states[rows], data.parameters[data.orbits[rows]]

    def zeroed(exponents: np.ndarray, zero: np.ndarray, scaled_range: np.ndarray) -> Model:
        return Model(data.names, tuple(members), exponents, zero, data_range, scaled_range)

    draft = zeroed(np.zeros((1, count)), np.zeros((1, size)), data_range)
    energy = np.concatenate(
        [draft.energies(states[p], parameters[p]).mean(axis=0) for p in draft.parts(len(rows))]
    )
    scaled = draft.scaled(states, parameters, energy)
    # Energies can be compared only at equal parameters.
    alike = scaled[(parameters == parameters[0]).all(axis=1)]
    lowest = alike[alike[:, -1].argmin(), :-1]
    values = np.unique(data.parameters, axis=0)
    values = values[:: -(-len(values) // 100)]
    bottoms = _descend(draft, lowest, values)
    exponents, zero = draft.zero_exponents, lowest[None]
    if has_well := bool(np.abs(bottoms).max() < 1.5):
        # H is flat at a minimum, so an error in its place costs only that error squared.
        exponents = exponents_up_to(3, [len(np.unique(column)) - 1 for column in values.T])
        terms = monomials(draft.scaling.channels(values), exponents)
        zero = np.linalg.lstsq(terms, bottoms, rcond=1e-6)[0]
    distinct, index = np.unique(data.orbits[rows], return_inverse=True)
    origins = zeroed(exponents, zero, data_range).origin(data.parameters[distinct])
    energy -= draft.energies(origins, data.parameters[distinct]).mean(axis=0)[index]
    scaled = np.vstack([draft.scaled(states, parameters, energy), np.append(zero[0], 0.0)])
    return zeroed(exponents, zero, np.array([scaled.min(axis=0), scaled.max(axis=0)])), has_well


def _descend(model: Model, start: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The scaled state at which H is least, for each row of parameters; NaN if there is none."""
    channels = model.scaling.channels(values)[:, None]
    centres, scales = model.scaling.centres(channels), model.scaling.scales(channels)
    nudges = 1e-4 * np.vstack([np.zeros_like(start), np.eye(len(start))])
    points = np.tile(start, (len(values), 1))
    for _ in range(30):
        states = centres + (points[:, None] + nudges) * scales[..., :-1]
        slopes = model.gradient(states, values[:, None]) * scales[..., :-1] / scales[..., -1:]
        curvatures, axes = np.linalg.eigh((slopes[:, 1:] - slopes[:, :1]) / 1e-4)
        stiffest = np.abs(curvatures).max(axis=1, keepdims=True) + 1e-300
        # The floor keeps steps short along a flat direction, such as a cyclic coordinate.
        along = (slopes[:, :1] @ axes)[:, 0] / np.maximum(np.abs(curvatures), 0.003 * stiffest)
        step = (axes @ along[..., None])[..., 0]
        lengths = np.linalg.norm(step, axis=1, keepdims=True)
        points -= step / np.maximum(1.0, 4 * lengths)
        if lengths.max() < 1e-6:
            break
    is_minimum = (lengths < 1e-2) & (curvatures[:, :1] > -0.01 * stiffest)
    return np.where(is_minimum, points, np.nan)
