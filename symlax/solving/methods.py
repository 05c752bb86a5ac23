"""The numerical half of each kind of system: one row a kind.

The bases that a level stands for are in `ansatz.bases.recipe_of`, and the Lax equation's terms in
`ansatz.table`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import sympy as sp

from symlax.ansatz.bases import Level, state_letters
from symlax.ansatz.explicit import backgrounds
from symlax.ansatz.frames import geometric_bases
from symlax.ansatz.table import Table
from symlax.solving import tuning
from symlax.solving.apparent import apparent_pairs
from symlax.solving.merit import DrivenJudge, FieldJudge, Judge, MechanicsJudge
from symlax.solving.starts import Starts, launch_fields, launch_mechanics
from symlax.systems import Pair, System
from symlax.systems.kinds import Kind


@dataclass(frozen=True)
class Method:
    """How the pairs of one kind are sought.

    levels       the bases, with their shares of the effort
    of_degree    the further bases of a stated degree, beside the plain one and its wider partner
    starts       how random starts are drawn and solved
    judge        what a numerical solution is worth
    sizes        the shares of dense and of graded matrices, by size
    is_scalable  whether the first matrix may be multiplied by a constant. Its spectrum then holds
                 integrals, so that even a fake can add to a direct sum
    direct       2×2 pairs that need no numerical search
    """

    levels: Callable[[System], dict[Level, float]]
    of_degree: Callable[[System, int], dict[Level, float]]
    starts: Starts
    judge: Callable[[Table], Judge]
    sizes: Callable[[], dict[int, tuple[float, float]]] = lambda: tuning.SIZES
    is_scalable: bool = False
    direct: Callable[[System], Iterable[Pair]] = lambda _: ()


def _with_backgrounds(system: System, levels: dict[Level, float]) -> dict[Level, float]:
    """Each basis with each set of functions of x and t."""
    count = len(backgrounds(system))
    if not count:
        return levels
    shares = {k + 1: tuning.BACKGROUND_FACTOR**k for k in range(count)}
    return {
        replace(level, background=number): weight * share
        for number, share in shares.items()
        for level, weight in levels.items()
    }


def _with_frames(system: System, levels: dict[Level, float]) -> dict[Level, float]:
    """A sigma model's own bases come first. Other equations may have denominators to build on."""
    sides = sp.Tuple(*(rhs for _, rhs in system.equations))
    if any(p.exp.is_negative and system.jets_in(p.base) for p in sides.atoms(sp.Pow)):
        levels = levels | {Level(2, divided=True): tuning.DIVIDED_WEIGHT}
    count = len(geometric_bases(system))
    frames = {Level(1, frame=k + 1): tuning.FRAME_FACTOR**k for k in range(count)}
    share = tuning.BESIDE_FRAMES if frames else 1
    return frames | {level: weight * share for level, weight in levels.items()}


_METHODS = {
    "mechanics": Method(
        levels=lambda _: tuning.MECHANICS_LEVELS,
        of_degree=lambda *_: {},
        starts=launch_mechanics,
        sizes=lambda: tuning.MECHANICS_SIZES,
        judge=lambda table: MechanicsJudge(table, state_letters(table.setting.model, 0)),
        is_scalable=True,
    ),
    "fields": Method(
        levels=lambda system: _with_frames(system, _with_backgrounds(system, tuning.FIELD_LEVELS)),
        of_degree=lambda system, degree: _with_backgrounds(
            system, {Level(degree): 1.0, Level(degree, order=1): tuning.DERIVATIVE_WEIGHT}
        ),
        starts=launch_fields,
        judge=FieldJudge,
    ),
    "driven": Method(
        levels=lambda _: tuning.DRIVEN_LEVELS,
        of_degree=lambda _, degree: {
            replace(level, degree=degree): weight
            for level, weight in tuning.DRIVEN_LEVELS.items()
            if level.degree == 1
        },
        starts=launch_fields,
        sizes=lambda: tuning.DRIVEN_SIZES,
        judge=DrivenJudge,
        direct=apparent_pairs,
    ),
}


def method_of(kind: Kind) -> Method:
    return kind.pick(**_METHODS)
