"""The Lax equation for two lists of basis functions, whatever the size of the matrices.

With A_x = Σ U_a φ_a and A_t = Σ V_b ψ_b, the coefficient of each monomial k in the curvature is

    Σ A_ka U_a − Σ B_kb V_b + Σ T_kab [U_a, V_b],

where A holds D_t φ, B holds D_x ψ and T the products. In mechanics L = A_x, M = −A_t and B = 0.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy as sp

from symlax.algebra import Element
from symlax.ansatz.ideal import Ideal, jet_orders
from symlax.ansatz.model import Model
from symlax.ansatz.numbers import Numbers
from symlax.ansatz.polynomials import Monomial, Poly, first_power, powers, scaled, times
from symlax.ansatz.symmetry import Dimensions
from symlax.systems import System


class Setting:
    """All that the tables of one system share."""

    def __init__(
        self,
        system: System,
        symbols: Mapping[sp.Symbol, complex],
        functions: Sequence[sp.Expr] = (),
    ) -> None:
        self.system = system
        self.model = Model(system, functions)
        for function in functions:
            self.model(function)
        self.numbers = Numbers(self.model.constants, symbols)
        self.dimensions = Dimensions(self.model, self.numbers)
        self._ideals: dict[object, Ideal] = {}
        self._units: dict[int, float] = {}

    def ideal(self, monomials: set[Monomial]) -> Ideal:
        """The ideal that reduces these monomials."""
        model = self.model
        if not (model.relations or model.constraints):
            monomials = set()
        orders = jet_orders(model, monomials) if model.constraints else (0, 0)
        inverted = frozenset(a for m in monomials for a, exponent in powers(m) if exponent < 0)
        key = orders, inverted, len(model.relations)
        if key not in self._ideals:
            self._ideals[key] = Ideal(model, orders, inverted)
        return self._ideals[key]

    def unit(self, monomial: Monomial) -> float:
        unit = 1.0
        for atom, exponent in powers(monomial):
            if atom not in self._units:
                self._units[atom] = self.dimensions.unit(self.dimensions.of(first_power(atom)))
            unit *= self._units[atom] ** exponent
        return unit

    def size(self, function: Poly) -> float:
        return max(abs(self.numbers(c)) * self.unit(m) for m, c in function.items())


@dataclass(frozen=True)
class Terms:
    """Terms (row, f, g, value) in natural units. Functions are numbered through φ, then ψ.

    There are `count` functions, and the first `split` are φ. A commutator has f in φ and g in ψ;
    a linear term has g = `count`. `alive` marks the functions that can occur. All are plain
    arrays, so that they travel to any worker.
    """

    row: np.ndarray
    f: np.ndarray
    g: np.ndarray
    values: np.ndarray
    split: int
    count: int
    alive: np.ndarray

    @cached_property
    def speeds(self) -> np.ndarray:
        """The matrix A: D_t φ, by monomials."""
        chosen = (self.f < self.split) & (self.g == self.count)
        rows = np.unique(self.row[chosen], return_inverse=True)[1]
        speeds = np.zeros((rows.max(initial=0) + 1, self.split), dtype=complex)
        speeds[rows, self.f[chosen]] = self.values[chosen]
        return speeds


class Table:
    """`exact` holds the true coefficient of each of the `terms`.

    In natural units, the matrix of function f is the true one divided by `units[f]`.
    """

    def __init__(self, setting: Setting, space: Sequence[Poly], time: Sequence[Poly]) -> None:
        self.setting, self.functions, self.split = setting, [*space, *time], len(space)
        model, dimensions, absent = setting.model, setting.dimensions, len(self.functions)
        entries = [(a, absent, model.derive(phi, "t")) for a, phi in enumerate(space)]
        for b, psi in enumerate(time, self.split):
            entries.append((b, absent, scaled(model.derive(psi, "x"), -1)))
            entries += [(a, b, times(phi, psi)) for a, phi in enumerate(space)]
        ideal = setting.ideal({m for _, _, polynomial in entries for m in polynomial})
        rows: dict[Monomial, int] = {}
        self.exact: list[Element] = []
        places = []
        for a, b, polynomial in entries:
            for monomial, coefficient in ideal(polynomial).items():
                places.append((rows.setdefault(monomial, len(rows)), a, b))
                self.exact.append(coefficient)
        self.monomials = list(rows)
        row, f, g = np.array(places, dtype=int).reshape(-1, 3).T
        unit_x, unit_t = dimensions.unit(dimensions.d_x), dimensions.unit(dimensions.d_t)
        self.sizes = np.array([setting.size(function) for function in self.functions])
        self.units = np.repeat([unit_x, unit_t], [len(space), len(time)]) / self.sizes
        units = np.append(self.units, 1.0)
        self.row_units = np.array([setting.unit(m) for m in rows]) / (unit_x * unit_t)
        distinct = {id(c): c for c in self.exact}
        numbers = {key: setting.numbers(c) for key, c in distinct.items()}
        values = np.array([numbers[id(c)] for c in self.exact], dtype=complex)
        values *= self.row_units[row] * units[f] * units[g]
        self.terms = Terms(row, f, g, values, self.split, absent, survivors(row, f, g, absent))


def survivors(row: np.ndarray, p: np.ndarray, q: np.ndarray, count: int) -> np.ndarray:
    """Which unknowns can be non-zero, in equations with terms x[p]·x[q] and x[count] = 1.

    An unknown that is alone in an equation vanishes, which may leave others alone.
    """
    alive = np.ones(count + 1, dtype=bool)
    while len(row):
        lonely = (np.bincount(row)[row] == 1) & (q == count) & (p < count)
        if not lonely.any():
            break
        alive[p[lonely]] = False
        kept = alive[p] & alive[q]
        row, p, q = row[kept], p[kept], q[kept]
    return alive[:count]
