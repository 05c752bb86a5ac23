"""Linear coordinates in which each constraint brings in a variable of its own.

Exact arithmetic solves the constraints one after another. After a linear mixing of the variables
they all hold every variable, and a projection along any two would have a high degree.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp

from symlax.algebra import Ring, coordinates, row_reduce
from symlax.algebra.linear import Row
from symlax.systems.jets import gradient
from symlax.systems.model import Jet, System

if TYPE_CHECKING:
    from symlax.systems.change import Change


def untangled(system: System) -> Change | None:
    """The change to such coordinates, or None where the system's own will do."""
    held = [{jet.variable for jet in system.jets_in(c).values()} for c in system.constraints]
    held.sort(key=len)
    if all(variables - set().union(*held[:k]) for k, variables in enumerate(held)):
        return None
    ring = Ring()
    needs = sorted((_linear_forms(ring, system, c) for c in system.constraints), key=len)
    size = len(system.variables)
    chosen: list[Row] = []
    for form in [
        *(form for forms in needs for form in forms),
        *({k: ring.one} for k in range(size)),
    ]:
        if len(row_reduce([*chosen, form])) > len(chosen):
            chosen.append(form)
    if all(len(form) == 1 for form in chosen):
        return None
    from symlax.systems.change import change_variables

    augmented = row_reduce(form | {size + k: ring.one} for k, form in enumerate(chosen))
    inverse = [
        [ring.to_sympy(augmented[i].get(size + k, ring.zero)) for k in range(size)]
        for i in range(size)
    ]
    return change_variables(system, inverse, system.variables)


def _linear_forms(ring: Ring, system: System, constraint: sp.Expr) -> list[Row]:
    """A basis of the fewest linear forms in the variables that the constraint can be written in."""
    slopes = gradient(constraint)
    rows = []
    for x, t in sorted({(jet.x, jet.t) for jet in system.jets_in(constraint).values()}):
        jets = [Jet(v, x, t) for v in system.variables]
        rows += coordinates([ring(slopes.get(jet.symbol, 0)) for jet in jets], rational=True)
    return list(row_reduce(rows).values())
