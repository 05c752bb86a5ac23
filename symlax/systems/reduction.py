"""From a field theory to mechanics, by an ansatz that is checked to be consistent."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import sympy as sp

from symlax.algebra import Ring, row_reduce
from symlax.errors import InputError
from symlax.systems import build
from symlax.systems.jets import gradient, total_derivative
from symlax.systems.lagrangian import from_lagrangian
from symlax.systems.model import Jet, System
from symlax.systems.newton import with_hamiltonian
from symlax.systems.solve import jacobian, tidy

_SPACETIME = (sp.Dummy("x"), sp.Dummy("t"))


@dataclass(frozen=True)
class Reduction:
    """Each field of `theory` as a formula in space, time and the variables of `target`.

    Those are functions of rates[0] · space + rates[1] · time, which becomes the new time.
    """

    theory: System
    target: System
    formulas: Mapping[sp.Symbol, sp.Expr]
    rates: tuple[sp.Expr, sp.Expr]

    def system(self) -> System:
        """The mechanical system. Each of its solutions is proved to solve the field equations."""
        theory = self.theory
        lagrangian = theory.origin.lagrangian if theory.origin else None
        residuals = [self._put_in(lhs.symbol - rhs) for lhs, rhs in theory.equations]
        if lagrangian is None:
            system = with_hamiltonian(self._from_equations(list(map(_at_one_point, residuals))))
        else:
            system = from_lagrangian(self.target, tidy(_at_one_point(self._put_in(lagrangian))), ())
        names = [f"the equation for '{lhs.variable}'" for lhs, _ in theory.equations]
        names += ["a constraint"] * len(theory.constraints)
        residuals += map(self._put_in, theory.constraints)
        for name, residual in zip(names, residuals, strict=True):
            ring, value = Ring(assume_signs=False), self._on_solutions(residual, system)
            ring.prepare([value])
            if ring(value):
                raise InputError(f"the ansatz is not consistent: it does not solve {name}.")
        return system

    def _put_in(self, expression: sp.Expr) -> sp.Expr:
        places = {c: _SPACETIME[axis] for c, axis in self.theory.coordinates.items()}
        values = dict(places)
        for symbol, jet in self.theory.jets_in(expression).items():
            axes = [0] * jet.x + [1] * jet.t
            values[symbol] = reduce(self._along, axes, self.formulas[jet.variable].xreplace(places))
        found = expression.xreplace(values)
        if found.has(sp.zoo, sp.nan):
            raise InputError("the field equations are singular on this ansatz.")
        return found

    def _along(self, formula: sp.Expr, axis: int) -> sp.Expr:
        inner = total_derivative(formula, self.target, t=1)
        return formula.diff(_SPACETIME[axis]) + self.rates[axis] * inner

    def _from_equations(self, residuals: Sequence[sp.Expr]) -> System:
        """From as many of the equations as determine the highest derivatives."""
        residuals = list(map(tidy, residuals))
        jets = self.target.jets_in(sp.Tuple(*residuals)).values()
        orders = {
            v: max((j.t for j in jets if j.variable == v), default=0) for v in self.target.variables
        }
        leaders = [Jet(variable, t=max(order, 1)).symbol for variable, order in orders.items()]
        ring = Ring(assume_signs=False)
        slopes = ring.matrix(jacobian(residuals, leaders).T)
        chosen = row_reduce({k: e for k, e in enumerate(row) if e} for row in slopes)
        if len(chosen) < len(leaders):
            raise InputError("the field equations do not determine the functions of the ansatz.")
        return build.from_equations(
            self.target, [(residuals[k], sp.S.Zero) for k in sorted(chosen)]
        )

    def _on_solutions(self, residual: sp.Expr, system: System) -> sp.Expr:
        flow = {lhs.variable: rhs for lhs, rhs in system.equations}

        def rate(formula: sp.Expr, _: int) -> sp.Expr:
            return sp.Add(*(flow.get(v, 0) * slope for v, slope in gradient(formula).items()))

        jets = self.target.jets_in(residual).items()
        values = {symbol: reduce(rate, range(jet.t), jet.variable) for symbol, jet in jets}
        return residual.xreplace(values).xreplace(dict(system.parameters))


def _at_one_point(expression: sp.Expr) -> sp.Expr:
    """A consistent ansatz gives the same equations at every point, so any regular one will do."""
    for value in (sp.S.Zero, sp.S.One):
        with suppress(ValueError):  # of min and max, at a pole
            found = expression.xreplace(dict.fromkeys(_SPACETIME, value))
            if not found.has(sp.zoo, sp.nan):
                return found
    raise InputError("the ansatz is singular.")
