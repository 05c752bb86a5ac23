"""The residual over a family's constants, in which the integrable members are dips."""

from __future__ import annotations

from typing import Any

import numpy as np

from symlax.plots.canvas import label, panels

_TITLE = "best residual, not a fake"


def residuals(result: Any, ax: Any = None) -> Any:
    """A curve for one varying constant, or a map for two."""
    [ax] = panels(ax, 1, 1)
    axes = {name: values for name, values in result.grid.items() if len(values) > 1}
    names, values = list(axes), result.residuals.squeeze()
    ax.set_xlabel(label(names[0]))
    if len(axes) == 1:
        order = np.argsort(axes[names[0]])
        ax.semilogy(np.take(axes[names[0]], order), values[order], ".-")
        ax.set_ylabel(_TITLE)
        return ax
    # Exact pairs lie ten orders lower, and would leave no colours for the slopes around them.
    mesh = ax.pcolormesh(*axes.values(), np.log10(values.T).clip(-5), shading="nearest")
    ax.figure.colorbar(mesh, ax=ax, label=f"log₁₀ of the {_TITLE}", extend="min")
    ax.set_ylabel(label(names[1]))
    return ax
