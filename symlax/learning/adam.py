"""The recipe of Han et al.: two layers of 200 tanh units on raw inputs, trained by Adam.

They state neither batch size nor learning rate, nor where derivatives come from. Here they are
256, 0.001, and differences over seven rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from symlax.errors import InputError
from symlax.language.messages import quoted
from symlax.learning.network import Network, Scaling, backward, forward
from symlax.runner import import_extra

torch = import_extra("torch", "The paper's recipe")

_WIDTHS, _BATCH, _RATE = (200, 200), 256, 1e-3


class Adam:
    """Trains members one after another. `state` holds all that resuming needs, as arrays."""

    def __init__(self, samples: tuple[np.ndarray, ...], seed: int, device: str = "cpu") -> None:
        try:
            torch.zeros(1, device=device).item()
        except (AssertionError, ImportError, RuntimeError):
            raise InputError(f"torch has no device {quoted(device)} here.") from None
        self._seed, self._device = seed, device
        self._inputs, self._targets = self._tensor(np.hstack(samples[:2])), self._tensor(samples[2])
        size, count = samples[0].shape[1], samples[1].shape[1]
        self._widths = (size + count, *_WIDTHS, 1)
        self._scaling = Scaling.identity(size, count)
        self._exponents = np.zeros((1, count))
        self.state: dict[str, np.ndarray] = {"epochs_done": np.zeros(1)}

    @property
    def epochs_done(self) -> int:
        return int(self.state["epochs_done"][0])

    def run(self, members: int, epochs: int, is_late: Callable[[], bool]) -> Iterator[float]:
        """Yield the mean of the loss ‖∂H/∂q + ṗ‖ + ‖∂H/∂p − q̇‖ after each epoch.

        An epoch that is cut short is not counted as done, and is dropped unless it is the first.
        """
        for turn in range(self.epochs_done, members * epochs):
            member, epoch = divmod(turn, epochs)
            rng = np.random.default_rng([self._seed, member, epoch])
            start = self.state[f"weights_{member}"] if epoch else self._glorot(rng)
            weights = self._tensor(start).requires_grad_()
            optimiser = torch.optim.Adam([weights], _RATE, fused=True)
            moments = optimiser.state[weights]
            if epoch:
                moments |= {
                    k: self._tensor(self.state[k]) for k in ("step", "exp_avg", "exp_avg_sq")
                }
            loss, is_whole = self._epoch(weights, optimiser, rng, is_late)
            if not is_whole:
                if not turn:
                    self.state["weights_0"] = weights.detach().cpu().numpy()
                    yield loss
                return
            reached = {**moments, f"weights_{member}": weights.detach()}
            self.state = {
                **self.state,
                **{name: np.atleast_1d(value.cpu().numpy()) for name, value in reached.items()},
                "epochs_done": np.array([turn + 1.0]),
            }
            yield loss

    def _epoch(
        self, weights: Any, optimiser: Any, rng: np.random.Generator, is_late: Callable[[], bool]
    ) -> tuple[float, bool]:
        total, rows = self._tensor(0.0), 0
        order = torch.as_tensor(rng.permutation(len(self._inputs)), device=self._device)
        for batch in order.split(_BATCH):
            layers, target = self._layers(weights), self._targets[batch]
            hidden = forward(layers, self._inputs[batch] @ layers[0][0].T + layers[0][1], torch)
            errors = backward(layers, hidden, layers[-1][0])[:, : target.shape[1]] - target
            loss = errors.unflatten(1, (2, -1)).norm(dim=2).sum()
            optimiser.zero_grad()
            (loss / len(batch)).backward()
            optimiser.step()
            total, rows = total + loss.detach(), rows + len(batch)
            if is_late():
                break
        return float(total) / rows, rows == len(order)

    def networks(self) -> list[Network]:
        """The members that have had an epoch or more."""
        count = sum(name.startswith("weights_") for name in self.state)
        flats = (torch.tensor(self.state[f"weights_{i}"]).double() for i in range(count))
        members = (tuple((w.numpy(), b.numpy()) for w, b in self._layers(flat)) for flat in flats)
        return [Network(self._scaling, layers, self._exponents) for layers in members]

    def _tensor(self, array: Any) -> Any:
        return torch.tensor(array, dtype=torch.float32, device=self._device)

    def _layers(self, flat: Any) -> tuple[tuple[Any, Any], ...]:
        shapes = [(rows, columns) for columns, rows in pairwise(self._widths)]
        parts = iter(flat.split([n for rows, columns in shapes for n in (rows * columns, rows)]))
        return tuple((next(parts).view(shape), next(parts)) for shape in shapes)

    def _glorot(self, rng: np.random.Generator) -> np.ndarray:
        """Keras's initial weights, as the paper's were."""
        parts = []
        for columns, rows in pairwise(self._widths):
            parts += [
                rng.uniform(-1, 1, rows * columns) * math.sqrt(6 / (rows + columns)),
                np.zeros(rows),
            ]
        return np.concatenate(parts)
