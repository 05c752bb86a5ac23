"""What L and M may hold: bases derived from the equations, or an ansatz that the user gives."""

from symlax.ansatz.user import Ansatz

__all__ = ["Ansatz"]
