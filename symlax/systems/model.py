"""A system of equations of motion, in the one form that the rest of symlax reads.

Every expression here is in plain symbols. A derivative of a field is a symbol too, named as in
system files: `u_x`, `u_xxt`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import sympy as sp

Kind = Literal["hamiltonian", "poisson", "ode", "field"]

_DERIVATIVE = re.compile(r"(.+)_(x*)(t*)")


class Jet(NamedTuple):
    """A variable, differentiated `x` times in space and `t` times in time."""

    variable: sp.Symbol
    x: int = 0
    t: int = 0

    @property
    def symbol(self) -> sp.Symbol:
        if not (self.x or self.t):
            return self.variable
        return sp.Symbol(f"{self.variable.name}_{'x' * self.x}{'t' * self.t}")


class Equation(NamedTuple):
    """`lhs = rhs`, solved for a derivative that holds t. In mechanics it is the first."""

    lhs: Jet
    rhs: sp.Expr


@dataclass(frozen=True)
class System:
    """Equations of motion: one for each variable, in the variables' order.

    A Hamiltonian system lists its coordinates, then its momenta. `brackets[i, j]` is
    {variables[i], variables[j]}, for Hamiltonian and Poisson systems. Each constraint is an
    expression that vanishes. `parameters` stay in the expressions as symbols.
    """

    kind: Kind
    variables: tuple[sp.Symbol, ...]
    equations: tuple[Equation, ...]
    hamiltonian: sp.Expr | None = None
    brackets: sp.ImmutableMatrix | None = None
    constraints: tuple[sp.Expr, ...] = ()
    symbols: tuple[sp.Symbol, ...] = ()
    parameters: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict)
    name: str = ""

    @property
    def is_field(self) -> bool:
        return self.kind == "field"

    def jet_of(self, symbol: sp.Symbol) -> Jet | None:
        """The derivative that `symbol` names, or None for a constant."""
        if symbol in self.variables:
            return Jet(symbol)
        match = _DERIVATIVE.fullmatch(symbol.name)
        if not match or symbol in self.symbols or symbol in self.parameters:
            return None
        name, x, t = match.groups()
        if not (t or x) or (x and not self.is_field):
            return None
        return next((Jet(v, len(x), len(t)) for v in self.variables if v.name == name), None)

    def to_user(self, expression: sp.Basic) -> sp.Basic:
        """Rewrite an expression or matrix in the objects that the user stated the system in."""
        return expression

    def from_user(self, expression: sp.Basic) -> sp.Basic:
        """The inverse of `to_user`."""
        return expression
