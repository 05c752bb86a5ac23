import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import symlax
from symlax.codegen import generate
from symlax.dynamics.batch import Batch, Job, _frame
from symlax.dynamics.inputs import as_flow
from symlax.errors import InputError
from symlax.reading import as_system

RELATIVISTIC = "H = sqrt(1 + p1^2 + p2^2) + q1^2 q2^2 + q1^2/2 + q2^2"
KEPLER = "H = p1^2/2 + p2^2/2 - 1/sqrt(q1^2 + q2^2)"
CASES = {
    "henon-heiles": ([0.1, -0.2, 0.3, 0.25], "splitting"),
    RELATIVISTIC: ([0.4, -0.7, 0.9, 0.5], "splitting"),
    "double-pendulum": ([1.2, 2.5, 0.3, 1.9], "gauss"),
    "heavy-top": ([0.3, -0.5, 0.2, 0.6, 0.0, 0.8], "adaptive"),
    "lorenz": ([1.0, 2.0, 20.0], "adaptive"),
}


def by_scipy(source):
    system = as_system(source)
    rates = [equation.rhs.xreplace(dict(system.parameters)) for equation in system.equations]
    field = generate(rates, system.variables)
    return lambda start, time, **more: solve_ivp(
        lambda _, x: field(x), (0, time), start, "DOP853", rtol=1e-13, atol=1e-14, **more
    )


@pytest.mark.parametrize("source", CASES)
def test_orbits_and_tangent_maps_agree_with_scipy(source):
    (start, method), solve = CASES[source], by_scipy(source)
    result = symlax.orbit(source, [start] * 3, time=3, interval=0.5, tolerance=1e-11)
    [run] = result.runs
    assert run.method == method
    np.testing.assert_allclose(result.times, np.arange(7) / 2)
    np.testing.assert_allclose(
        result.states[0].T, solve(start, 3, t_eval=result.times).y, atol=2e-8
    )

    frame = _frame(len(start), 2).reshape(2, -1)
    u, v = (
        (solve(start + 1e-6 * e, 3).y[:, -1] - solve(start - 1e-6 * e, 3).y[:, -1]) / 2e-6
        for e in frame
    )
    if source != "lorenz":
        assert run.lyapunov[0] == pytest.approx(np.log(np.linalg.norm(u)) / 3, abs=1e-6)
    u, v = u / np.linalg.norm(u), v / np.linalg.norm(v)
    sali = min(np.linalg.norm(u + v), np.linalg.norm(u - v))
    assert run.histories.sali[0, -1] == pytest.approx(sali, rel=1e-4)


@pytest.mark.parametrize("source", ["henon-heiles", RELATIVISTIC])
def test_splitting_has_order_six(source):
    start, job = np.array(CASES[source][0]), Job(as_flow(source).at({}), 4.0, 1e-8)
    exact = by_scipy(source)(start, 4).y[:, -1]
    ends = Batch(job, "splitting", np.array([0.25, 0.125]), np.c_[start, start]).advance(np.ones(1))
    coarse, fine = np.linalg.norm(ends.states[0].T - exact, axis=1)
    assert np.log2(coarse / fine) == pytest.approx(6, abs=0.5)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-8, 1e-12])
@pytest.mark.parametrize(
    ("source", "energy"), [("henon-heiles", 1 / 6), ("double-pendulum", 1.0), ("heavy-top", 5.0)]
)
def test_the_tolerance_bounds_the_drift_that_really_occurred(source, energy, tolerance):
    result = symlax.orbit(source, energy=energy, orbits=8, time=60, interval=2, tolerance=tolerance)
    system, [run] = as_system(source), result.runs
    hamiltonian = generate(system.hamiltonian.xreplace(dict(system.parameters)), system.variables)
    drift = np.abs(hamiltonian(result.states) / energy - 1).max()
    assert run.counted == 8
    assert drift - 5e-14 <= run.energy_error <= tolerance


@pytest.mark.parametrize("source", ["henon-heiles", "double-pendulum"])
def test_a_symplectic_drift_does_not_grow_with_time(source):
    job = Job(as_flow(source).at({}), 1.0, 1e-12)
    start, drifts = np.array([[0.2], [-0.2], [0.1], [0.1]]), []
    energy = symlax.dynamics.local.energy(job.flow, start)
    for time in (200.0, 20000.0):
        batch = Batch(job, job.method, 1.6, start, energy, time=time)
        batch.advance(np.ones(1))
        drifts.append(batch.state[symlax.dynamics.layout.DRIFT, 0])
    assert 1e-11 < drifts[1] < 3 * drifts[0]


def test_an_energy_of_zero_still_has_a_relative_drift():
    [run] = symlax.chaos("double-pendulum", energy=0, orbits=8, time=30).runs
    assert run.counted == 8
    assert 0 < run.energy_error <= 1e-8


def test_a_close_encounter_goes_to_the_adaptive_method_and_a_collision_is_flagged():
    starts = [[1, 0, 0, speed] for speed in (1, 0.9, 1.1, 0.95, 1.05, 0.05, 0)]
    [run] = symlax.chaos(KEPLER, initial=starts, time=50).runs
    # Eight revolutions are too few to call an orbit regular.
    assert run.status.tolist() == ["undecided"] * 6 + ["singular"]
    assert run.was_adaptive.tolist() == [False] * 5 + [True] * 2
    assert run.energy_error <= 1e-8


def test_close_encounters_fake_no_chaos():
    starts = [[1, 0, 0, speed] for speed in (1, 0.9, 1.1, 0.95, 1.05, 0.03, 0.01, 0.005)]
    [run] = symlax.chaos(KEPLER, initial=starts, time=500, tolerance=1e-5).runs
    assert run.counts["chaotic"] == 0


@pytest.mark.parametrize(("tolerance", "time"), [(1e-20, 10), (1e-14, 5000)])
def test_an_unreachable_tolerance_is_explained(tolerance, time):
    with pytest.raises(InputError, match="out of reach in double precision"):
        symlax.chaos("henon-heiles", energy=1 / 8, orbits=4, time=time, tolerance=tolerance)


def test_section_crossings_are_located_as_scipy_locates_them():
    def plane(_, state):
        return state[0] - 0.05

    start, plane.direction = CASES["henon-heiles"][0], -1
    options = {"initial": [start] * 3, "time": 60, "tolerance": 1e-12, "direction": -1}
    crossings = symlax.section("henon-heiles", "x = 0.05", **options).paths[0]
    expected = by_scipy("henon-heiles")(start, 60, events=plane)
    assert len(crossings) > 8
    np.testing.assert_allclose(
        crossings, np.c_[expected.t_events[0], expected.y_events[0]], atol=1e-8
    )


def test_an_angle_meets_its_section_once_a_turn():
    options = {"initial": [[0.1, 0, 9, 3]] * 3, "time": 40}
    crossings = symlax.section("double-pendulum", **options).paths[0]
    angle = symlax.orbit("double-pendulum", **options).states[0, :, 0]
    assert len(crossings) == (np.diff(np.floor(angle / (2 * np.pi))) > 0).sum() > 10
    assert np.abs(crossings[:, 1]).max() < 1e-10


def test_memory_does_not_grow_with_time():
    peaks = []
    for time in (10, 100, 100_000):
        tracemalloc.start()
        symlax.chaos("henon-heiles", initial=np.full((16, 4), 0.1), time=time, jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_a_cpu_with_no_vector_extensions_gives_the_same_answer():
    call = "symlax.chaos('double-pendulum', energy=-1, orbits=5, time=10).runs[0].max_lyapunov"
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    done = subprocess.run(
        [sys.executable, "-c", f"import symlax; print({call})"], env=plain, capture_output=True
    )
    here = symlax.chaos("double-pendulum", energy=-1, orbits=5, time=10).runs[0].max_lyapunov
    assert float(done.stdout) == pytest.approx(here, rel=1e-5)


@pytest.mark.parametrize(
    ("source", "energy"), [("henon-heiles", 1 / 6), ("double-pendulum", -1), ("lorenz", None)]
)
def test_torch_agrees_with_numba(source, energy):
    pytest.importorskip("torch")
    options = {"energy": energy, "orbits": 5, "time": 1 if source == "lorenz" else 3}
    [ours], [theirs] = (symlax.chaos(source, backend=b, **options).runs for b in ("numba", "torch"))
    np.testing.assert_allclose(theirs.lyapunov, ours.lyapunov, atol=1e-5)
    np.testing.assert_allclose(theirs.sali, ours.sali, rtol=1e-3)
