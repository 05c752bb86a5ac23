"""Trajectories from SciPy's integrator, so that the data owe nothing to symlax."""

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import solve_ivp

import symlax

HENON_HEILES = "(p1**2 + p2**2 + q1**2 + q2**2)/2 + a*(q1**2*q2 - q2**3/3)"


class Truth:
    """A Hamiltonian in q1, q2, ..., p1, p2, ... and perhaps the parameters a and b."""

    def __init__(self, text, box, energy):
        self.formula, self.box, self.top = sp.sympify(text), np.array(box), energy
        half = len(box) // 2
        state = sp.symbols(f"q1:{half + 1} p1:{half + 1}")
        constants = sorted(self.formula.free_symbols - set(state), key=str)
        self.names = [list(map(str, part)) for part in (state[:half], state[half:], constants)]
        self.columns = [name for part in self.names for name in part]
        self.energy = sp.lambdify([*state, *constants], self.formula)
        slopes = [self.formula.diff(v) for v in state]
        self._rates = sp.lambdify([*state, *constants], slopes[half:] + [-s for s in slopes[:half]])

    def orbits(self, values=((),), count=5, times=None, noise=0.0, seed=0):
        """Columns by name, of `count` orbits at each set of parameter values."""
        rng = np.random.default_rng(seed)
        times = np.arange(0, 60, 0.1) if times is None else times
        starts = []
        for value in values:
            draws = rng.uniform(-1, 1, (4000, len(self.box))) * self.box
            energies = self.energy(*draws.T, *value)
            levels = (np.arange(count) + rng.uniform(0.3, 1, count)) / count * self.top
            starts += [draws[np.abs(energies - level).argmin()] for level in levels]
        starts, constants = np.array(starts).T, np.repeat(values, count, axis=0).T

        def rates(_, flat):
            slopes = self._rates(*flat.reshape(starts.shape), *constants)
            return np.concatenate(np.broadcast_arrays(*slopes))

        span = (times[0], times[-1])
        states = solve_ivp(rates, span, starts.ravel(), "DOP853", times, rtol=1e-10, atol=1e-12).y
        states = states.reshape(len(starts), -1)
        states += noise * states.std(axis=1, keepdims=True) * rng.standard_normal(states.shape)
        labels = np.arange(starts.shape[1])
        columns = [*states, *constants.repeat(len(times), axis=1)]
        return {
            "t": np.tile(times, len(labels)),
            **dict(zip(self.columns, columns, strict=True)),
            "orbit": labels.repeat(len(times)),
        }

    def learn(self, data, **options):
        return symlax.learn(data, *self.names, **options)

    def error(self, learned, *value):
        """The mean error of H on fresh orbits, over the mean of H."""
        points = self.orbits([value], times=np.arange(0, 8, 0.2), seed=99)
        exact = self.energy(*(points[name] for name in self.columns))
        return np.abs(learned.predict(points).H - exact).mean() / exact.mean()


@pytest.fixture(scope="session")
def truth():
    return Truth


@pytest.fixture(scope="session")
def henon_heiles():
    return Truth(HENON_HEILES, [0.5] * 4, 1 / 6)


@pytest.fixture(scope="session")
def data(henon_heiles):
    return henon_heiles.orbits([(0.2,), (0.4,), (0.6,), (0.8,)])


@pytest.fixture(scope="session")
def learned(henon_heiles, data):
    return henon_heiles.learn(data)


@pytest.fixture(scope="session")
def by_adam(henon_heiles, data):
    return henon_heiles.learn(data, preset="paper", members=2, epochs=2, degree=0)


@pytest.fixture
def csv_file(tmp_path):
    def write(columns, name="data.csv"):
        path, table = tmp_path / name, np.column_stack(list(columns.values()))
        np.savetxt(path, table, "%.17g", ",", header=",".join(columns), comments="")
        return path

    return write
