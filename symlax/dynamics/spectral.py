"""The first matrix of a pair in numbers, and how far its spectrum moves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import sympy as sp

from symlax.codegen import generate
from symlax.errors import InputError
from symlax.systems import Pair, System, lam


def holds_lam(pair: Pair) -> bool:
    return pair.first.has(lam) or any(relation.has(lam) for relation in pair.curve)


def _on_curve(pair: Pair, known: dict[sp.Symbol, complex]) -> dict[sp.Symbol, complex]:
    """`known`, with one value for each further symbol that the pair's curve binds."""
    relations = [relation.xreplace(known) for relation in pair.curve]
    unknown = sorted(sp.Tuple(*relations).free_symbols, key=str)
    if not unknown:
        return known
    found = sp.solve(relations, unknown, dict=True, simplify=False, check=False)
    points = [p for p in found if len(p) == len(unknown) and all(v.is_number for v in p.values())]
    if not points:
        raise InputError(f"The pair's curve has no single point at λ = {known[lam]:g}.")
    return known | {symbol: complex(value) for symbol, value in points[-1].items()}


class NumericMatrix:
    """L or A_x at given constants, as a function of λ and of the jets that it holds."""

    def __init__(self, system: System, pair: Pair, constants: Mapping[sp.Symbol, complex]) -> None:
        self.jets = list(system.jets_in(pair.first))
        self._pair, self._constants = pair, dict(constants)
        self._others = sorted(pair.first.free_symbols - set(self.jets), key=str)
        self._generated = generate(pair.first, [*self.jets, *self._others])

    def __call__(
        self, value: complex, jets: Sequence[np.ndarray], shape: tuple[int, ...]
    ) -> np.ndarray:
        known = _on_curve(self._pair, self._constants | {lam: value})
        columns = [*jets, *(known[symbol] for symbol in self._others)]
        points = np.empty((*shape, len(columns)), complex)
        for i, column in enumerate(columns):
            points[..., i] = column
        matrices = self._generated(points)
        if not np.isfinite(matrices).all():
            raise InputError(f"The pair is singular at λ = {shown(value)}. Choose another λ.")
        return matrices


def shown(number: complex) -> str:
    """Six digits, with no part that is only rounding."""
    real, imag = (x if abs(x) > 1e-9 * abs(number) else 0.0 for x in (number.real, number.imag))
    return f"{real:.6g}{imag:+.6g}i" if real and imag else f"{imag:.6g}i" if imag else f"{real:.6g}"


def tracked_eigenvalues(matrices: np.ndarray) -> np.ndarray:
    """The eigenvalues of each matrix, in the order that matches those of the first best."""
    eigenvalues = np.linalg.eigvals(matrices).astype(complex)
    rows, tracked = np.arange(len(eigenvalues)), np.empty_like(eigenvalues)
    left = eigenvalues.copy()
    for i, first in enumerate(np.sort(eigenvalues[0])):
        nearest = np.abs(left - first).argmin(axis=1)
        tracked[:, i], left[rows, nearest] = eigenvalues[rows, nearest], np.inf
    return tracked
