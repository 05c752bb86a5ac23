"""Round a solution without leaving the user's ansatz, which a change of gauge would do."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import sympy as sp

from symlax.ansatz.filling import Filling
from symlax.ansatz.layout import Place
from symlax.rounding.exact import Draft, Rounded, Sparse, TooManyParametersError, make_exact
from symlax.rounding.sparsify import Pinned, pin, recentre, settle
from symlax.rounding.specialise import near
from symlax.runner import Deadline
from symlax.solving import tuning
from symlax.solving.damping import FREE
from symlax.solving.elimination import Equation
from symlax.solving.guided_field import FAILURES, GuidedField
from symlax.solving.merit import Judge
from symlax.solving.problem import Problem


def round_in_ansatz(
    filling: Filling,
    problem: Problem,
    units: np.ndarray,
    judge: Judge,
    point: np.ndarray,
) -> Rounded | None:
    """`point * units` are the true values of the filling's unknowns."""
    points, held, solved = settle(
        problem, recentre(problem, point)[0][None], np.full((1, len(point)), FREE)
    )
    if not solved[0]:
        return None
    start = Pinned(problem, judge, filling.table.split, points[0], held[0])
    table, f = filling.table, problem.homes[0]
    can_be_real = not table.terms.values.imag.any()
    found, draw = [], np.random.default_rng(0)
    for _ in range(tuning.MOST_ORDERS):
        order = np.lexsort((draw.random(len(f)), -f, f >= table.split))
        sparse = pin(start, np.zeros(len(f)), order, 0)
        with suppress(TooManyParametersError, *FAILURES):
            try:
                found.append(_exact(filling, units, sparse, {}))
            except TooManyParametersError:
                values = [near(value) for value in sparse.point * units]
                fixed = pin(sparse, np.array(values, float) / units, order, 0)
                known = {
                    k: values[k]
                    for k in np.flatnonzero(
                        (fixed.held != sparse.held) & (fixed.point != 0)
                    ).tolist()
                }
                found.append(_exact(filling, units, fixed, known))
        if Deadline.has_passed() or any(
            r.is_plain(can_be_real) and r.merit.keeps(start.merit) for r in found
        ):
            break
    with suppress(*FAILURES):
        return min(found, key=lambda draft: draft.rank(can_be_real)).finished() if found else None
    return None


def _exact(filling: Filling, units: np.ndarray, pinned: Pinned, known: dict[int, sp.Expr]) -> Draft:
    matrices = pinned.matrices * (np.abs(pinned.matrices) > 1e-9 * np.abs(pinned.matrices).max())
    values = {
        s: sp.S.Zero for s, value in zip(filling.unknowns, pinned.point, strict=True) if not value
    }
    values |= {filling.unknowns[k]: value for k, value in known.items()}
    left = [k for k, unknown in enumerate(filling.unknowns) if unknown not in values]

    def ties(field: GuidedField, number: dict[Place, int]) -> list[Equation]:
        """denominator·entry = numerator, for each entry that is rational in the unknowns."""
        index = {filling.unknowns[k]: len(number) + place for place, k in enumerate(left)}
        equations = []
        for place, entry in filling.entries.items():
            above, below = entry.xreplace(values).as_numer_denom()
            held = [s for s in index if s in entry.free_symbols]
            if held and not (above.is_polynomial(*held) and below.is_polynomial(*held)):
                continue
            sides = [(-above, ())] + ([(below, (number[place],))] if place in number else [])
            equation = [
                (
                    field.ring(coefficient),
                    (
                        *own,
                        *(index[s] for s, e in zip(held, exponents, strict=True) for _ in range(e)),
                    ),
                )
                for side, own in sides
                for exponents, coefficient in (
                    sp.Poly(side, *held).terms() if held else [((), side)]
                )
                if coefficient
            ]
            if equation:
                equations.append(equation)
        return equations

    true = matrices * filling.table.units[:, None, None]
    sparse = Sparse(true, pinned, {}, ties, (pinned.point * units)[left], False)
    return make_exact(filling.table, sparse)
