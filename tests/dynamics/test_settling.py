"""No share or exponent is given that the orbits do not bear out."""

import numpy as np
import pytest

import symlax
from symlax.dynamics import sample
from symlax.errors import InputError
from symlax.results.check import Check
from symlax.workflows.check import _chaos as chaos_test

LORENZ = "x' = 10 (y - x); y' = x (28 - z) - y; z' = x y - 8 z/3"
WELLS = "H = (px^2 + py^2)/2 - x^2/2 + y^2/2 + x^4/4"
CHANNELS = "H = (px^2 + py^2)/2 + x^2 y^2/2"
THREE_BODIES = (
    "H = (px^2 + py^2)/2 + y px - x py - (1 - m)/sqrt((x + m)^2 + y^2)"
    " - m/sqrt((x - 1 + m)^2 + y^2); m = 0.001"
)


def test_a_slow_scale_sets_the_time():
    neuron = "x' = y - x^3 + 3 x^2 - z + 3.25; y' = 1 - 5 x^2 - y; z' = 0.006 (4 (x + 1.6) - z)"
    [run] = symlax.chaos(neuron, orbits=16).runs
    assert run.chaotic_fraction == 1
    assert run.spectrum[0] == pytest.approx(0.0133, abs=0.001)


def test_a_time_too_short_leaves_orbits_undecided(tmp_path):
    result = symlax.chaos("lorenz", orbits=8, time=4)
    [run] = result.runs
    assert run.counts["undecided"] == 8 and np.isnan(run.chaotic_fraction)
    assert "had not settled" in repr(result)
    result.save(tmp_path / "short.json")
    assert symlax.load(tmp_path / "short.json").runs[0].counts == run.counts
    assert symlax.chaos("lorenz", orbits=8, time=0.3).runs[0].counts["undecided"] == 8


def test_a_hamiltonian_share_over_a_given_time_covers_the_orbits_that_are_undecided(tmp_path):
    options = {"energy": 1 / 6, "parameters": {"alpha": 0.9}, "orbits": 200}
    none, early, late = (symlax.chaos("henon-heiles", time=t, **options) for t in (20, 200, 5000))
    assert none.runs[0].counts["undecided"] == 200 and np.isnan(none.runs[0].chaotic_fraction)
    [run], [settled] = early.runs, late.runs
    assert run.chaotic_fraction == run.counts["chaotic"] / 200 == run.history.chaotic_fraction[-1]
    assert 0.4 < settled.chaotic_fraction - run.chaotic_fraction < 2.5 * run.chaotic_fraction_error
    assert "may yet show chaos" in repr(early) and not settled.caveats
    early.save(tmp_path / "early.json")
    assert symlax.load(tmp_path / "early.json").runs[0].chaotic_fraction == run.chaotic_fraction


def test_an_orbit_that_clings_to_a_torus_is_outlasted():
    # For its first thousand units of time, this orbit of a thermostat looks regular.
    thermostat = "x' = y; y' = y z - x; z' = 1.5 - y^2"
    [run] = symlax.chaos(thermostat, initial=[-1.9758582, 0.24647527, 0.79024299]).runs
    assert run.status.tolist() == ["chaotic"]


@pytest.mark.parametrize("energy", ["w", "w + w^3"])
def test_an_energy_that_the_chaos_does_not_touch_is_no_inaccuracy(energy, tmp_path):
    (tmp_path / "lifted.toml").write_text(
        f'variables = ["x", "y", "z", "w"]\nhamiltonian = "{energy}"\nbrackets = ['
        '"{x, w} = 10 (y - x)", "{y, w} = x (28 - z) - y", "{z, w} = x y - 8 z/3"]'
    )
    [run] = symlax.chaos(tmp_path / "lifted.toml", initial=[1, 1, 20, 0], time=300).runs
    assert run.status.tolist() == ["chaotic"] and run.max_lyapunov == pytest.approx(0.9, abs=0.06)


def test_an_orbit_deep_in_a_narrowing_channel_has_not_escaped():
    [run] = symlax.chaos(CHANNELS, initial=[1, 0, 1.4, 0.05], time=300).runs
    assert run.status.tolist() == ["undecided"]


def test_a_long_transient_is_outlasted():
    runs = symlax.chaos("lorenz", parameters={"rho": [22.5, 28]}, orbits=32).runs
    assert [run.chaotic_fraction for run in runs] == [0, 1]


def test_orbits_of_one_run_take_the_time_that_each_needs():
    [run] = symlax.chaos("henon-heiles", energy=1 / 8, orbits=64).runs
    times = run.histories.times[:, -1]
    assert times.min() < times.max() == pytest.approx(run.time) == run.history.times[-1]
    assert run.history.chaotic_fraction[-1] == pytest.approx(run.chaotic_fraction)
    assert run.max_lyapunov == run.lyapunov.max()


@pytest.mark.parametrize(
    ("source", "start"),
    [
        ("H = (px^2 + py^2)/2 - x^2/2 + y^2/2", [0, 1, 0, 0]),
        (WELLS, [0, 1, 0, 0]),
        (WELLS, [1e-9, 1, 0, 0]),
        # A straight-line orbit, in the midst of a chaotic sea.
        ("henon-heiles", [0, 0, 0, 0.57]),
    ],
)
def test_instability_is_not_chaos(source, start):
    [run] = symlax.chaos(source, initial=start).runs
    assert run.status.tolist() == ["unstable"] and run.chaotic_fraction == 0
    assert run.max_lyapunov > 0.02


def test_chaos_within_a_subspace_is_chaos():
    [run] = symlax.chaos(LORENZ + "; w' = w (z - 20 - w^2)", initial=[1, 1, 20, 0], time=300).runs
    assert run.status.tolist() == ["chaotic"]


def test_a_drive_that_speeds_up_is_not_chaos():
    [run] = symlax.chaos("H = exp(t/100) (p^2/2 + q^4)", initial=[1, 0], time=600).runs
    assert run.counted == 1 and not run.counts["chaotic"]
    [run] = symlax.chaos("H = exp(t) (p^2/2 + q^4)", initial=[1, 0], time=100).runs
    assert run.status.tolist() == ["undecided"] and run.time < 20


def test_a_phase_of_any_period_never_escapes():
    duffing = "x'' + 0.3 x' - x + x^3 = 0.5 cos(w s); s' = 1; w = 1.2"
    start = {"x": 1, "xdot": 0, "s": 0}
    assert symlax.chaos(duffing, initial=start).runs[0].max_lyapunov == pytest.approx(
        0.105, abs=0.007
    )
    [path] = symlax.section(duffing, "s = 1", initial=start, time=50).paths
    np.testing.assert_allclose(path[:, 0], 1 + 2 * np.pi / 1.2 * np.arange(10))


def test_the_three_body_problem_starts_within_the_zero_velocity_curve():
    x, y, px, py = sample(THREE_BODIES, -1.535, 400).T
    sun, planet = np.hypot(x + 0.001, y), np.hypot(x - 0.999, y)
    energy = (px**2 + py**2) / 2 + y * px - x * py - 0.999 / sun - 0.001 / planet
    np.testing.assert_allclose(energy, -1.535, rtol=1e-9)
    # The curve is all but a circle of radius 0.86, and the starts fill it evenly.
    assert 0.8 < sun.max() < 0.9
    assert (sun < 0.43).mean() == pytest.approx(0.25, abs=0.07)


def test_no_start_lies_beyond_a_horizon():
    f = "(r^2 + 1 - 1/r^2)"
    hole = f"H = {f} p_r^2/2 + p_θ^2/(2 r^2) + r^2 sin(θ)^2/2 - 72/{f}"
    with pytest.raises(InputError, match=r"horizon\. Give initial conditions"):
        symlax.chaos(hole, energy=0)
    radii = sample(hole, 0, near={"r": 3})[:, symlax.dynamics.as_flow(hole).variables.index("r")]
    assert radii.min() > 0.786


def test_a_share_of_few_survivors_says_so():
    starts = [[0.1, 0.1, 0.1, 0.1], *[[0, 0, 0, 0.7]] * 3]
    assert "Only 1 of 4 orbits" in repr(symlax.chaos("henon-heiles", initial=starts, time=200))


def test_check_finds_what_chaos_finds_or_says_that_time_ran_out():
    [run] = chaos_test(symlax.as_system(CHANNELS), [1], 0, None, 600).runs
    assert run.counts["chaotic"] > 0.8 * run.orbits
    lorenz = symlax.as_system("lorenz")
    late = Check(lorenz, None, None, chaos_test(lorenz, None, 0, None, 1e-9))
    assert "out of time" in late.reason and "stayed bounded" not in repr(late)
