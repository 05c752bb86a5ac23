"""A model as a torch module."""

from __future__ import annotations

from typing import Any

from symlax.learning.model import Model
from symlax.runner import import_extra

torch = import_extra("torch", "A model as a torch module")


class HamiltonianNetwork(torch.nn.Module):  # type: ignore[name-defined]
    """H at points (..., states then parameters), with gradients. The layers can be trained on."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.names = model.names
        for name, array in model.tensors().items():
            # torch has a method called `half`, so no tensor can go by its plain name.
            if name.startswith(("matrix_", "bias_")):
                self.register_parameter(f"net_{name}", torch.nn.Parameter(torch.tensor(array)))
            else:
                self.register_buffer(f"net_{name}", torch.tensor(array))

    def members(self, points: Any) -> Any:
        """Each member's H, along a new first axis."""
        own = self.state_dict(keep_vars=True)
        model = Model.from_tensors(self.names, {k.removeprefix("net_"): v for k, v in own.items()})
        points, size = points.to(model.zero.dtype), len(self.names.state)
        return model.energies(points[..., :size], points[..., size:], torch)

    def forward(self, points: Any) -> Any:
        return self.members(points).mean(0)
