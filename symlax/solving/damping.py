"""The Levenberg-Marquardt policy that every back end follows."""

from typing import Any

import numpy as np

#: How an unknown is held: not at all, during the first step (which then is a linear solve for
#: the others), or throughout.
FREE, FIRST_STEP, ALWAYS = 0, 1, 2

#: The squared residual at which a start stops, and below which it counts as a solution.
CONVERGED, SOLVED = 1e-27, 1e-22
#: That at which a *rough* solve stops. Most starts end at a trivial pair, which shows by then.
ROUGH = 1e-8

_PATIENCE = 5.0


def after_step(cost: Any, damping: Any, patience: Any, found: Any) -> tuple[Any, ...]:
    """Judge a trial step with squared residual `found`: (accept, cost, damping, patience, done).

    Written without branches, so that it runs on numbers in numba and on whole arrays elsewhere.
    """
    better = found < cost
    one = 0 * damping + 1  # torch would turn a bare truth value into a single-precision number
    worse, slow, fast = (
        one * (found >= cost),
        one * (found > 0.9 * cost),
        one * (found < 0.25 * cost),
    )
    patience = patience - slow + 0.5 * worse + 0.5 * fast * (patience < _PATIENCE)
    damping = damping * (0.33 * (one - worse) - 0.23 * fast + 6.0 * worse) + 1e-13
    cost = found * better + cost * worse
    return better, cost, damping, patience, (cost < CONVERGED) | (patience <= 0)


def initial_states(starts: int, damping: float | np.ndarray) -> np.ndarray:
    """(cost, damping, steps, patience) for each start."""
    states = np.tile([1e300, 0.0, 0.0, _PATIENCE], (starts, 1))
    states[:, 1] = damping
    return states
