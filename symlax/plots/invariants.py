"""A pair at work: what moves, and what stays flat."""

from __future__ import annotations

from typing import Any

import numpy as np

from symlax.plots.canvas import panels

_MOST_ENTRIES = 16


def invariants(result: Any, ax: Any = None) -> np.ndarray:
    """The entries of L or of the monodromy against time, over its eigenvalues or its trace.

    Real parts are solid, and imaginary parts dashed.
    """
    axes = panels(ax, 2, columns=1, height=2.8)
    count = len(result.times)
    entries = result.matrices[0].reshape(count, -1)[:, :_MOST_ENTRIES]
    flat = np.moveaxis(result.invariants, 1, 0).reshape(count, -1)
    for one, curves in zip(axes, (entries, flat), strict=True):
        for curve in curves.T:
            [line] = one.plot(result.times, curve.real, linewidth=1)
            if np.abs(curve.imag).max() > 1e-7 * np.abs(curves).max():
                one.plot(result.times, curve.imag, "--", linewidth=1, color=line.get_color())
    # Left alone, the axis would zoom in until rounding looked like motion.
    low, high = axes[1].get_ylim()
    room = 0.1 * np.abs(flat).max()
    axes[1].set(ylim=(low - room, high + room), xlabel="$t$", ylabel=result.invariant_name)
    axes[0].set_ylabel(f"entries of {result.matrix_name}")
    if any(line.get_linestyle() == "--" for one in axes for line in one.lines):
        axes[0].set_title("solid: real parts; dashed: imaginary parts", fontsize="medium")
    return axes
