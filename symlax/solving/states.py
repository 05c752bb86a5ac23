"""Random complex states, on the constraint surface, at which to look at a numerical pair."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from symlax.ansatz.ideal import derived_constraints, jet_orders
from symlax.ansatz.model import Atom
from symlax.ansatz.polynomials import Poly, first_power, powers
from symlax.ansatz.table import Setting


def _value_and_slope(atom: Atom, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    match atom.kind:
        case "exp":
            return np.exp(z), np.exp(z)
        case "sin":
            return np.sin(z), np.cos(z)
        case "cos":
            return np.cos(z), -np.sin(z)
        case "log":
            return np.log(z), 1 / z
        case "inverse":
            return 1 / z, -1 / z**2
    root = z ** (1 / atom.order)
    return root, root / (z * atom.order)


def gaussian(draw: np.random.Generator, *shape: int) -> np.ndarray:
    """Complex normal numbers of mean square 1."""
    return draw.standard_normal((*shape, 2)).view(complex)[..., 0] * np.sqrt(0.5)


@lru_cache(maxsize=256)
def fixed_noise(seed: int, *shape: int) -> np.ndarray:
    """Seeding costs as much as solving a small problem."""
    noise = gaussian(np.random.default_rng(seed), *shape)
    noise.flags.writeable = False
    return noise


class RandomStates:
    """Values of polynomials at `count` states, and their gradients in the atoms that are jets.

    Gradients are taken with respect to the jets in natural units. If λ is an atom, all states
    share its value.
    """

    def __init__(self, setting: Setting, functions: Sequence[Poly], count: int) -> None:
        self._setting = setting
        model, draw = setting.model, np.random.default_rng(0)
        orders = jet_orders(model, {m for function in functions for m in function})
        constraints = derived_constraints(model, *orders)
        self.coordinates = [k for k, atom in enumerate(model.atoms) if atom.argument is None]
        self.units = np.array([setting.unit(first_power(k)) for k in self.coordinates])
        shape = count, len(self.coordinates)
        state = draw.uniform(0.7, 1.3, shape) * np.exp(2j * np.pi * draw.random(shape))
        self.is_lam = np.array([model.atoms[k].kind == "lam" for k in self.coordinates])
        state[:, self.is_lam] = state[0, self.is_lam]
        self.move_to(state)
        for _ in range(40 if constraints else 0):
            values, gradients = self.evaluate(constraints)
            step = (np.linalg.pinv(gradients) @ values[..., None])[..., 0]
            self.move_to(self.state - step / np.maximum(1, np.abs(step).max(axis=1))[:, None])
            if np.abs(step).max() < 1e-14:
                break
        self.normals = self.evaluate(constraints)[1]

    def move_to(self, state: np.ndarray) -> None:
        self.state = state
        atoms = self._setting.model.atoms
        self._values = np.zeros((len(state), len(atoms)), dtype=complex)
        self._gradients = np.zeros((len(state), len(atoms), state.shape[1]), dtype=complex)
        self._values[:, self.coordinates] = state * self.units
        self._gradients[:, self.coordinates] = np.diag(self.units)
        for index, atom in enumerate(atoms):
            if atom.argument is None:
                continue
            inner, gradient = (array[:, 0] for array in self.evaluate([atom.argument]))
            value, slope = _value_and_slope(atom, inner)
            # An exponential is independent of its argument, so it may take its natural size.
            size = self._setting.unit(first_power(index)) if atom.kind == "exp" else 1
            self._values[:, index] = size * value
            self._gradients[:, index] = size * slope[:, None] * gradient

    def evaluate(self, functions: Sequence[Poly]) -> tuple[np.ndarray, np.ndarray]:
        """Values [state, function] and gradients [state, function, coordinate]."""
        monomials = {m: k for k, m in enumerate({m for function in functions for m in function})}
        exponents = np.zeros((len(monomials), self._values.shape[1]), dtype=int)
        weights = np.zeros((len(functions), len(monomials)), dtype=complex)
        for monomial, k in monomials.items():
            for atom, exponent in powers(monomial):
                exponents[k, atom] = exponent
        for row, function in enumerate(functions):
            for monomial, coefficient in function.items():
                weights[row, monomials[monomial]] = self._setting.numbers(coefficient)
        used = exponents.any(axis=0)
        atoms, exponents = self._values[:, used], exponents[:, used]
        # A constraint may put an atom at 0, and the gradients divide by it.
        atoms = np.where(np.abs(atoms) < 1e-30, 1e-30, atoms)
        values = (atoms[:, None, :] ** exponents).prod(axis=2)
        gradients = values[..., None] * (exponents @ (self._gradients[:, used] / atoms[..., None]))
        return values @ weights.T, weights @ gradients
