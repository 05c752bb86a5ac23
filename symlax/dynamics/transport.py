"""The monodromy T = P exp ∫ A_x dx of a periodic field: ψ(R) = T ψ(0), where ψ_x = A_x ψ.

Flatness gives dT/dt = [A_t(0), T], so the trace of T is constant on a periodic solution.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from symlax.errors import InputError

_FEWEST_CELLS, _MOST_CELLS = 64, 2**15


def _transport(connection: np.ndarray, period: float) -> np.ndarray:
    """From A_x on a uniform grid that holds both ends, by the Magnus method of order 4."""
    left, middle, right = connection[:, :-1:2], connection[:, 1::2], connection[:, 2::2]
    h = period / middle.shape[1]
    omega = h / 6 * (left + 4 * middle + right) + h * h / 12 * (right @ left - left @ right)
    # Padé's approximant of the exponential has the same order, and is symmetric too.
    even = np.eye(omega.shape[-1]) + omega @ omega / 12
    cells = np.linalg.solve(even - omega / 2, even + omega / 2)
    while cells.shape[1] > 1:
        cells = cells[:, 1::2] @ cells[:, ::2]
    return cells[:, 0]


@np.errstate(all="ignore")
def monodromy_matrices(
    connection: Callable[[int], np.ndarray], period: float, tolerance: float
) -> np.ndarray:
    """T at each time. `connection(n)` gives A_x by (time, x), at the n + 1 ends of n equal cells.

    The grid is halved, with Richardson's extrapolation, until T changes by under `tolerance`.
    """
    cells, coarse, estimate = _FEWEST_CELLS, None, None
    while cells <= _MOST_CELLS:
        fine = _transport(connection(2 * cells), period)
        if coarse is not None:
            better = fine + (fine - coarse) / 15
            if (
                estimate is not None
                and np.abs(better - estimate).max() <= 10 * tolerance * np.abs(better).max()
            ):
                return better
            estimate = better
        cells, coarse = 2 * cells, fine
    raise InputError(
        f"The monodromy does not settle to {tolerance:g} on {_MOST_CELLS} cells. The solution may "
        "be singular, or λ or the period too large."
    )
