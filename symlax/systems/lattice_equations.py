"""A lattice's equations, solved for their highest time derivatives."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from symlax.errors import InputError
from symlax.systems.jets import shifted
from symlax.systems.model import Equation, Jet, System
from symlax.systems.solve import Sides, choose_leaders, solve_linear, time_derivatives


def solve_lattice(sides: Sequence[Sides], system: System) -> list[Equation]:
    """Each is solved for its derivative at site n, or at the last of its sites if it has several.

    The first of those is then n, as in f_t[n+1] = -f_t[n] + f[n]² - f[n+1]².
    """
    residuals = [left - right for left, right in sides]
    leaders = choose_leaders(residuals, system)
    orders = {jet.variable: jet.t for jet in leaders}
    held = time_derivatives(sp.Tuple(*residuals), system)
    if higher := [jet for jet in held if jet.t > orders.get(jet.variable, jet.t)]:
        raise InputError(f"no equation can be solved for {higher[-1].symbol}.")

    def highest(expression: sp.Basic) -> list[Jet]:
        return [j for j in time_derivatives(expression, system) if j.t == orders.get(j.variable)]

    if len(highest(sp.Tuple(*residuals))) == len(leaders):
        written = dict(sides)
        is_solved = all(j.symbol in written and not highest(written[j.symbol]) for j in leaders)
        unknowns = [jet.symbol for jet in leaders]
        values = [written[s] for s in unknowns] if is_solved else solve_linear(residuals, unknowns)
        return [
            Equation(jet._replace(x=0), shifted(value, system, -jet.x))
            for jet, value in zip(leaders, values, strict=True)
        ]
    equations, needs = [], {}
    for leader, residual in zip(leaders, residuals, strict=True):
        own = [jet for jet in highest(residual) if jet.variable == leader.variable]
        if not own:
            raise InputError(_TANGLED)
        needs[leader.variable] = {jet.variable for jet in highest(residual)} - {leader.variable}
        [value] = solve_linear([residual], [own[-1].symbol])
        solve_linear([own[-1].symbol - value], [own[0].symbol])  # the way back must exist too
        lhs = own[-1]._replace(x=own[-1].x - own[0].x)
        equations.append(Equation(lhs, shifted(value, system, -own[0].x)))
    try:
        TopologicalSorter(needs).prepare()
    except CycleError:
        raise InputError(_TANGLED) from None
    return equations


_TANGLED = (
    "the equations tie the time derivatives of several fields at several sites together. "
    "Solve them so that each brings in the derivative of one new field."
)
