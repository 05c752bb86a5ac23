"""Equations as written, solved for their leading time derivatives."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

import sympy as sp

from symlax.errors import InputError
from symlax.systems.messages import quoted
from symlax.systems.model import Equation, Jet, System

Sides = tuple[sp.Expr, sp.Expr]


def time_derivatives(expression: sp.Expr, system: System) -> list[Jet]:
    """The derivatives with a t in an expression, the highest last."""
    jets = [jet for jet in system.jets_in(expression).values() if jet.t]
    return sorted(jets, key=lambda jet: (jet.t, jet.x))


def solve_equations(sides: Sequence[Sides], system: System) -> list[Equation]:
    """One equation for each of as many variables. Those already solved are kept as written."""
    written = [
        Equation(jet, right)
        for left, right in sides
        if left.is_Symbol and (jet := system.jet_of(left)) and jet.t
    ]
    if len({e.lhs.variable for e in written}) == len(sides) and _stand_alone(written, system):
        return written
    residuals = [left - right for left, right in sides]
    leaders = choose_leaders(residuals, system)
    values = solve_linear(residuals, [jet.symbol for jet in leaders])
    return [Equation(*pair) for pair in zip(leaders, values, strict=True)]


def _stand_alone(equations: list[Equation], system: System) -> bool:
    """Whether no left side depends on itself; in mechanics, on any left side."""
    leaders = {equation.lhs.variable: equation.lhs for equation in equations}
    needs = {
        lhs.variable: [
            jet.variable
            for jet in time_derivatives(rhs, system)
            if (leader := leaders.get(jet.variable))
            and (jet.t > leader.t or (jet.t == leader.t and jet.x >= leader.x))
        ]
        for lhs, rhs in equations
    }
    if not system.is_field:
        return not any(needs.values())
    try:
        TopologicalSorter(needs).prepare()
    except CycleError:
        return False
    return True


def choose_leaders(residuals: Sequence[sp.Expr], system: System) -> list[Jet]:
    """Match equations with distinct variables so that the derivatives are the highest in sum."""
    options = [{jet.variable: jet for jet in time_derivatives(r, system)} for r in residuals]
    if not all(options):
        raise InputError(f"{quoted(residuals[options.index({})])} holds no time derivative.")
    highest = [max(option.values(), key=_weight) for option in options]
    if len({jet.variable for jet in highest}) == len(highest):
        return highest

    from scipy.optimize import linear_sum_assignment

    variables = [v for v in system.variables if any(v in option for option in options)]
    weights = [[_weight(o[v]) if v in o else -(10**9) for v in variables] for o in options]
    rows, columns = linear_sum_assignment(weights, maximize=True)
    leaders = [options[r].get(variables[c]) for r, c in zip(rows, columns, strict=True)]
    if len(leaders) < len(residuals) or None in leaders:
        repeated = next(j for j in highest if sum(k.variable == j.variable for k in highest) > 1)
        raise InputError(f"there is more than one equation for '{repeated.variable}'.")
    return [jet for jet in leaders if jet]


def _weight(jet: Jet) -> int:
    return 1000 * jet.t + jet.x


def solve_linear(residuals: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol]) -> list[sp.Expr]:
    """The values of the unknowns at which the residuals vanish."""
    matrix = sp.Matrix(residuals).jacobian(unknowns)
    for column, unknown in enumerate(unknowns):
        if matrix[:, column].has(*unknowns):
            raise InputError(
                f"the equations are not linear in {unknown}, so they have no single solution "
                "for it. Solve for it and choose a branch."
            )
    rest = -sp.Matrix(residuals).xreplace(dict.fromkeys(unknowns, sp.S.Zero))
    if matrix.is_diagonal() and all(map(_tidy, matrix.diagonal())):
        return [_divide(b, a) for a, b in zip(matrix.diagonal(), rest, strict=True)]
    inverse = invert(matrix)
    if inverse is None:
        names = ", ".join(map(str, unknowns))
        raise InputError(f"the equations are not independent: they do not determine {names}.")
    return [_tidy(value) for value in inverse * rest]


def invert(matrix: sp.Matrix) -> sp.Matrix | None:
    """The inverse of a small symbolic matrix, or None where it is singular."""
    if matrix.is_diagonal():
        entries = [_tidy(entry) for entry in matrix.diagonal()]
        return sp.diag(*(1 / entry for entry in entries)) if all(entries) else None
    determinant = _tidy(matrix.det(method="berkowitz"))
    if determinant == 0:
        return None
    return (matrix.adjugate(method="berkowitz").applyfunc(_tidy) / determinant).applyfunc(sp.factor)


def _tidy(expression: sp.Expr) -> sp.Expr:
    if expression.has(sp.sin, sp.cos, sp.sinh, sp.cosh):
        expression = sp.trigsimp(expression) if expression.count_ops() < 60 else expression
    return sp.expand(expression) if expression.is_polynomial() else sp.factor(expression)


def _divide(numerator: sp.Expr, denominator: sp.Expr) -> sp.Expr:
    if denominator.is_Add:
        return numerator / denominator
    return sp.Add(*(term / denominator for term in sp.Add.make_args(numerator)))
