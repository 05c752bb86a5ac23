"""The loss against the step, for pairs learned from samples."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from symlax.plots.canvas import label, panels

_DASHES = ("-", ":", "--", "-.")
_SMOOTHING = 1.5  # in records of the history


def restarts(fit: Any, ax: Any = None) -> Any:
    """Every restart in grey, and the best one in colour."""
    [axes] = panels(ax, 1, columns=1)
    history = fit.history
    axes.plot(history.steps, history.losses.T, color="0.7", linewidth=0.7)
    axes.plot(history.steps, history.losses[fit.best], label=f"restart {fit.best}")
    axes.set(yscale="log", xlabel="step", ylabel="loss")
    axes.legend()
    return axes


def ramps(results: Sequence[Any], titles: Sequence[str] = (), ax: Any = None) -> np.ndarray:
    """A panel for each ramp: its median losses, smoothed with a Gaussian."""
    from scipy.ndimage import gaussian_filter1d

    axes = panels(ax, len(results), columns=1)
    for panel, ramp in zip(axes, results, strict=True):
        dashes = dict(zip(ramp.names, cycle(_DASHES)))
        colours = {value: f"C{k}" for k, value in enumerate(ramp.values)}
        for name, value, history in ramp.curves:
            smooth = gaussian_filter1d(history.median, _SMOOTHING, mode="nearest")
            panel.plot(history.steps, smooth, dashes[name], color=colours[value])
        for value, colour in colours.items():
            panel.plot([], [], color=colour, label=f"{label(ramp.parameter)} = {value:g}")
        for name, dash in dashes.items():
            panel.plot([], [], dash, color="black", label=name.replace("$", r"\$"))
        panel.set(yscale="log", xlabel="step", ylabel="median loss")
        panel.legend(fontsize="x-small", loc="center left", bbox_to_anchor=(1, 0.5))
    for panel, title in zip(axes, titles, strict=False):
        panel.set_title(title)
    return axes
