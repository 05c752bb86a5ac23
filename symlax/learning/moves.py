"""The changes to its settings that the search for a network may try."""

from collections.abc import Callable
from dataclasses import replace

from symlax.learning.features import Settings, Stretch

Move = Callable[[Settings], Settings]


def with_units(settings: Settings, group: int, count: int) -> Settings:
    return replace(settings, units=(*settings.units[:group], count, *settings.units[group + 1 :]))


def doubled(group: int) -> Move:
    return lambda s: with_units(s, group, 2 * s.units[group])


def emptied(group: int) -> Move:
    return lambda s: with_units(with_units(s, 0, s.units[0] + s.units[group] // 2), group, 0)


def with_power(i: int, power: float) -> Move:
    return lambda s: replace(s, powers=(*s.powers[:i], power, *s.powers[i + 1 :]))


def stretched(kind: Stretch, powers: tuple[float, ...]) -> Move:
    return lambda s: replace(s, stretch=kind, powers=powers, degree=1)


def raised(step: int) -> Move:
    return lambda s: replace(s, degree=max(0, s.degree + step))


def decayed(factor: float) -> Move:
    return lambda s: replace(s, decay=float(f"{s.decay * factor:.4g}"))


def sharpened(axes: range, factor: float) -> Move:
    return lambda s: replace(
        s,
        sharpness=tuple(
            float(f"{value * factor:.4g}") if i in axes else value
            for i, value in enumerate(s.sharpness)
        ),
    )
