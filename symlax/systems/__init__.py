"""Systems and pairs: from sympy objects, from text and from the catalogue."""

from symlax.systems.model import Equation, Jet, System
from symlax.systems.pair import Pair, lam

__all__ = ["Equation", "Jet", "Pair", "System", "lam"]
