"""The course of a training run."""

from typing import Any

from symlax.plots.canvas import panels


def training(result: Any, ax: Any = None) -> Any:
    """The best validation score after each trial or, for the paper's recipe, each epoch's loss."""
    [ax] = panels(ax, 1, 1)
    ax.semilogy(range(1, len(result.history) + 1), result.history, ".-")
    if result.errors.orbits_left_out is None:
        ax.set(xlabel="epoch, over all members", ylabel="loss")
    else:
        ax.set(xlabel="trial", ylabel="validation error")
    return ax
