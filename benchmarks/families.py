"""Families of equations, with the cases that a scan must find and those that it may."""

from typing import NamedTuple

import sympy as sp

import symlax
from symlax import System


class Family(NamedTuple):
    """A case is the tuple of the symbols' values, or () for the generic member."""

    system: System
    required: set[tuple]
    allowed: set[tuple] = set()  # noqa: RUF012


def oscillators(coupling: str) -> System:
    return symlax.as_system(f"H = (px**2 + py**2 + x**2 + y**2 + eps*{coupling})/2")


def magnet(extra, constrained: bool = True) -> System:
    """S_t = -S × S_xx + extra(S, ε)."""
    x, t, eps = sp.symbols("x t eps")
    spin = sp.Matrix([sp.Function(f"S{k}")(x, t) for k in (1, 2, 3)])
    equation = sp.Eq(spin.diff(t), -spin.cross(spin.diff(x, 2)) + extra(spin, eps))
    return symlax.field_system(equation, constraints=[spin.dot(spin) - 1] * constrained)


def coupled_nls() -> System:
    equations = [
        f"{f}{k}_t = {sign}I*({f}{k}_xx + 2*(q{k}*r{k} + g*q{3 - k}*r{3 - k})*{f}{k})"
        for f, sign in (("q", ""), ("r", "-"))
        for k in (1, 2)
    ]
    return symlax.field_system(equations)


J = sp.diag(1, -1, 0)
FAMILIES = {
    "fifth-order KdV": Family(
        symlax.as_system("u_t + u_xxxxx + 10*u*u_xxx + b*u_x*u_xx + c*u**2*u_x = 0"),
        {(20, 30), (10, 20), (25, 20)},
    ),
    "Hénon–Heiles": Family(
        symlax.as_system("H = (px**2 + py**2)/2 + x**2*y + c*y**3"),
        {(sp.Rational(1, 3),), (2,), (sp.Rational(16, 3),)},
    ),
    "coupled NLS": Family(coupled_nls(), {(1,)}, {(0,)}),
    "oscillators (55), H₁": Family(oscillators("x*y"), {()}, {(0,), (2,), (-2,)}),
    "oscillators (55), H₂": Family(oscillators("x**2*y**2"), {(0,)}),
    "magnet (57)": Family(magnet(lambda s, eps: eps * s.cross(J * s)), {()}, {(0,)}),
    "magnet (58)": Family(
        magnet(lambda s, eps: eps * sp.Matrix([s[0] ** 2, -(s[1] ** 2), 0]), constrained=False),
        set(),
        {(0,)},
    ),
    "damped magnet": Family(magnet(lambda s, eps: eps * s.cross(s.cross(J * s))), {(0,)}),
}
