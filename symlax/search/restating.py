"""The same field equations in the form that suits the search, and the way back for their pairs.

Each step is a heuristic. The proof uses the user's own equations.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

import sympy as sp

from symlax.ansatz.chart import CIRCULAR, GIVING_UP, HYPERBOLIC, Chart
from symlax.search.flattening import flattened
from symlax.search.light_cone import chiral_potentials, in_light_cone
from symlax.search.restated import Restated, with_equations
from symlax.search.unmixing import unmix
from symlax.systems import FIELDS, System

Step = Callable[[System], Restated | None]


def restated(system: System) -> Restated | None:
    """None if it is best as it is. Only autonomous fields get more than a linear change."""
    steps: list[Step] = [_unmixed]
    if system.kind is FIELDS and not (system.explicit or system.constraints):
        steps = [respelled, flattened, respelled, _unmixed]
        # A linear mixture shows many false signs of a nonlinear change, so it is undone first.
        if all(rhs.is_polynomial() for _, rhs in system.equations):
            steps = [_unmixed, _flattened_and_unmixed]
        steps += [in_light_cone, chiral_potentials]
    return _after(steps, system)


def _after(steps: list[Step], system: System) -> Restated | None:
    current = Restated(system, lambda pair: pair)
    for step in steps:
        with suppress(*GIVING_UP):
            current = current.then(step(current.system))
    return None if current.system is system else current


def _flattened_and_unmixed(system: System) -> Restated | None:
    flat = flattened(system)
    return flat and flat.then(_after([respelled, _unmixed], flat.system))


def _unmixed(system: System) -> Restated | None:
    change = unmix(system)
    return Restated(change.system, change.backward) if change else None


def respelled(system: System) -> Restated | None:
    """One normal form for all spellings of the circular and hyperbolic functions.

    It has the largest angles that will do, or their halves where that is shorter. Functions of
    sums of fields stay, unless they are the longer way to write it.
    """
    sides = sp.Tuple(*(rhs for _, rhs in system.equations))
    calls = [call for call in sides.atoms(*CIRCULAR, *HYPERBOLIC) if system.jets_in(call)]
    if not calls:
        return None
    best = _spelled(system, sides)
    while (doubled := _doubled(system, best)) is not None:
        best = doubled
    for variable in system.variables:
        if any(call.has(variable) for call in calls):
            finer = _spelled(system, best, variable)
            best = min(best, finer, key=_length)
    if any(len(system.jets_in(call)) > 1 for call in calls) and _length(sides) <= _length(best):
        return None
    return Restated(with_equations(system, best), lambda pair: pair)


def _spelled(system: System, sides: sp.Tuple, *halved: sp.Symbol) -> sp.Tuple:
    chart = Chart(system, sides, halved)
    return sp.Tuple(*(chart.spell(chart(side)) for side in sides))


def _doubled(system: System, sides: sp.Tuple) -> sp.Tuple | None:
    """The same in twice some angle, if a half turn of that angle changes nothing."""
    chart = Chart(system, sides)
    for variable, angle in chart.angles.items():
        sine, cosine = (chart.generators[k].expression for k in (angle.sine, angle.cosine))
        turned = sides.xreplace({sine: -sine, cosine: -cosine})
        if not angle.sign or any(call.has(variable) for call in sides.atoms(sp.exp)):
            continue
        if all(chart(a) == chart(b) for a, b in zip(sides, turned, strict=True)):
            twice = 2 * angle.rate * variable
            size = sp.sqrt((1 + cosine.func(twice)) / 2)
            rewritten = sides.xreplace({sine: sine.func(twice) / (2 * size), cosine: size})
            return _spelled(system, rewritten) if sides.has(sine, cosine) else None
    return None


def _length(sides: sp.Tuple) -> int:
    return sum(node.is_Symbol or node.is_Add for node in sp.preorder_traversal(sides))
