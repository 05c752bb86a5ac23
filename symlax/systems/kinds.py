"""The kinds of system, and what the Lax equation is for each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import sympy as sp

from symlax.errors import InputError
from symlax.language.names import lam

Choice = TypeVar("Choice")


class Direction(NamedTuple):
    """A derivative or a shift, and the coordinate that stands for it in formulas."""

    coordinate: sp.Symbol
    is_shift: bool = False


TIME = Direction(sp.Symbol("t"))


@dataclass(frozen=True, repr=False)
class Kind:
    """Every kind has a connection (A_1, A_t) whose curvature is D_t A_1 − D_1 A_t + [A_1, A_t].

    Along a shift the products are ordered instead, as `residual` spells out.

    D_1 acts along `first`, and is zero without one. The pair's second matrix is `sign` times A_t.
    Only an `extended` kind has variables that vary along `first`, and so jets with an order in it.
    """

    name: str
    noun: str
    first: Direction | None
    extended: bool
    pair_names: tuple[str, str]
    sign: int
    residual: str
    gauge_action: str

    def pick(self, **choices: Choice) -> Choice:
        """The choice under this kind's name. A kind that is not named is refused, never guessed."""
        if self.name not in choices:
            raise InputError(f"This is not available for {self.noun}.")
        return choices[self.name]

    def require(self, what: str, *kinds: Kind) -> None:
        if self not in kinds:
            taken = " and for ".join(kind.noun for kind in kinds)
            raise InputError(f"{what} is for {taken}, and this is {self.noun}.")

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        """Kinds are told apart by `is`, so a worker or a copy must get the same object."""
        return self.name.upper()


MECHANICS = Kind(
    name="mechanics",
    noun="a mechanical system",
    first=None,
    extended=False,
    pair_names=("L", "M"),
    sign=-1,
    residual="dL/dt - [L, M]",
    gauge_action="L to g L g⁻¹",
)
FIELDS = Kind(
    name="fields",
    noun="a field system",
    first=Direction(sp.Symbol("x")),
    extended=True,
    pair_names=("A_x", "A_t"),
    sign=1,
    residual="D_t A_x - D_x A_t + [A_x, A_t]",
    gauge_action="A to g A g⁻¹ + (Dg) g⁻¹",
)
# Its pairs are isomonodromic: λ is a direction.
DRIVEN = Kind(
    name="driven",
    noun="an ODE that holds its independent variable",
    first=Direction(lam),
    extended=False,
    pair_names=("A_lam", "A_t"),
    sign=1,
    residual="D_t A_lam - d/dlam A_t + [A_lam, A_t]",
    gauge_action="A to g A g⁻¹ + (Dg) g⁻¹",
)
# Its connection is (L, M), with ψ[n+1] = L ψ[n] and ψ_t = M ψ. A jet's `x` is its site, less n.
LATTICE = Kind(
    name="lattice",
    noun="a lattice",
    first=Direction(sp.Symbol("n"), is_shift=True),
    extended=True,
    pair_names=("L", "M"),
    sign=1,
    residual="D_t L - shift(M) L + L M",
    gauge_action="L to shift(g) L g⁻¹",
)
KINDS = (MECHANICS, FIELDS, DRIVEN, LATTICE)
