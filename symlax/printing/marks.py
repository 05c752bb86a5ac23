"""Notation that is no formula of the system's own: σ₁, E₁₂⊗E₂₁, {F1, F2}."""

import sympy as sp
from sympy.core.symbol import Str


class Mark(sp.Expr):
    """A factor with fixed spellings, which is written after the factors that commute."""

    is_commutative = False

    def __new__(cls, text: str, tex: str) -> "Mark":
        return super().__new__(cls, Str(str(text)), Str(str(tex)))

    def _sympystr(self, _: object) -> str:
        return self.args[0].name

    def _latex(self, _: object) -> str:
        return self.args[1].name
