"""Whether a formula may be only the first terms of a smooth function's Taylor series.

Near the bottom of a well such terms fit, whatever the well. So a formula must predict something:
the data must rule out the next term that a series would bring.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from symlax.learning.terms import Shape

SERIES = "what fits looks like a power series cut short"
#: After forces of the sizes a and b, a series goes on with b²/a times about 0.6 for the wells of
#: Morse, Lennard-Jones and Gauss, and more for roots and poles. The data must rule out the first
#: of these shares of b²/a, and must not show the second.
_RULED_OUT, _SHOWN = 0.5, 0.05
#: A next term that is so many times the fit's error would show, however the others absorb it.
_GLARING = 1e4
_SHRINKS = np.linspace(0, 0.7, 10)


def is_cut_short(
    shapes: Sequence[Shape],
    forces: Callable[[float], np.ndarray],
    further: Callable[[int, int], np.ndarray],
) -> bool:
    """For the potential with these terms, each of which needs an axis that bears it out.

    `forces(s)` has a row for each axis, at the data shrunk by s towards their mean. `further(axis,
    order)` is the size of one more force, of this order in that axis, and its standard error.
    """
    if not shapes or any(shape.own is not None for shape in shapes):
        return False
    orders = [_last_free_order(shapes, axis) for axis in range(len(shapes[0].powers))]
    if max(orders) < 2:
        return False
    sizes = _sizes_by_order(forces)

    @cache
    def is_doubted(axis: int) -> bool:
        order, size = orders[axis], sizes[axis]
        if not 2 <= order < len(size):
            return False
        is_symmetric = order > 2 and size[order - 1] ** 2 < 0.1 * size[order] * size[order - 2]
        step = 1 + is_symmetric
        # No series has a longer gap, as x + x⁵ has; and none converges unless its terms fall.
        if not 0 < size[order] < size[order - step]:
            return False
        share, error = further(axis, order + step) * size[order - step] / size[order] ** 2
        return bool(share + 2.5 * error > _RULED_OUT or share > max(4 * error, _SHOWN))

    return any(all(map(is_doubted, _axes(s))) for s in shapes if s.order > 2 or s.wave)


def is_plainly_whole(
    shapes: Sequence[Shape], forces: Callable[[float], np.ndarray], error: float
) -> bool:
    """Whether this polynomial fits far too well for any series to go on after it."""
    if not shapes or any(shape.own is not None for shape in shapes):
        return False
    sizes = _sizes_by_order(forces)
    return all(
        order < 2 or (order < len(size) and size[order] ** 2 > _GLARING * error * size.max())
        for axis, size in enumerate(sizes)
        for order in [_last_free_order(shapes, axis)]
    )


def _sizes_by_order(forces: Callable[[float], np.ndarray]) -> np.ndarray:
    """For each axis, the sizes of the force's parts of order 0, 1, … about the data's mean."""
    sampled = np.array([forces(float(s)) for s in _SHRINKS])
    parts = np.tensordot(np.linalg.inv(np.vander(_SHRINKS, increasing=True)), sampled, 1)
    return np.sqrt(np.mean(parts**2, axis=2)).T


def further_coefficient(
    column: np.ndarray, design: np.ndarray, inverse: np.ndarray, left: np.ndarray, deviation: float
) -> np.ndarray:
    """Its size for one more column, and its standard error if each row errs by `deviation`.

    `design @ inverse` is orthonormal, and `left` is what the fit leaves.
    """
    for _ in range(2):  # The second pass removes the rounding error of the first.
        column = column - design @ (inverse @ (column @ design @ inverse))
    length = float(np.linalg.norm(column)) + 1e-150
    return np.array([abs(column @ left) / length, deviation]) / length


def _axes(shape: Shape) -> set[int]:
    return {int(axis) for part in (shape.powers, shape.wave) for axis in np.flatnonzero(part)}


def _last_free_order(shapes: Sequence[Shape], axis: int) -> int:
    """The highest order of the force that the coefficients can set at will."""
    held = [shape for shape in shapes if axis in _axes(shape)]
    degrees = {sum(s.powers) for s in held if not s.wave and min(s.powers) >= 0}
    alone = [shape for shape in held if _axes(shape) == {axis}]
    if harmonics := {shape.wave for shape in alone if shape.wave}:
        # The choice among higher harmonics is as good as more coefficients.
        is_tuned = all(wave[axis] > 1 for wave in harmonics)
        return min(7, 2 * len(harmonics | degrees - {1}) * (1 + is_tuned) - 1)
    if any(shape.powers[axis] < 0 for shape in alone):
        return min(3, len(alone) - 1)
    return max(degrees, default=0) - 1
