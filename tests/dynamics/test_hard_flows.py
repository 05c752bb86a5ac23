"""Flows that are stiff, not smooth or large; and oblique sections."""

import numpy as np
import pytest

import symlax
from symlax.errors import InputError

LORENZ = "x' = 10 (y - x); y' = x (28 - z) - y; z' = x y - 8 z/3"


def test_a_stiff_flow_has_the_exponents_of_its_slow_part():
    [run] = symlax.chaos(LORENZ + "; w' = 10^6 (x - w)", orbits=8, time=300, spectrum=3).runs
    assert (run.method, run.chaotic_fraction) == ("stiff", 1)
    np.testing.assert_allclose(run.spectrum, [0.906, 0, -14.572], atol=0.02)


def test_a_relaxation_oscillation_has_its_period():
    [path] = symlax.section("x'' = 1000 (1 - x^2) x' - x", initial=[2, 0], time=8000).paths
    # (3 - 2 log 2) μ + 7.014 μ^(-1/3)
    np.testing.assert_allclose(np.diff(path[:, 0]), [1614.40] * 3, atol=0.02)


def test_the_tangent_map_jumps_with_the_rates():
    # Between the jumps the flow is linear and stable, so all the chaos is theirs.
    jerk = "x''' + 0.6 x'' + x' + 1.2 x = 2 {}"
    sharp, rounded = (
        symlax.chaos(jerk.format(step), orbits=8, time=3000, spectrum=True).runs[0].spectrum
        for step in ("sign(x)", "tanh(1000 x)")
    )
    np.testing.assert_allclose(sharp, rounded, atol=0.01)
    assert sharp[1] == pytest.approx(0, abs=0.002) and sharp.sum() == pytest.approx(-0.6)


def test_dry_friction_sticks():
    # Each swing loses 2 × 0.3 of its amplitude: 2, -1.4, 0.8, -0.2, where the spring is too weak.
    result = symlax.orbit("x'' = -x - 0.3 sign(x')", [2, 0], time=4 * np.pi, interval=np.pi)
    np.testing.assert_allclose(result.states[0, :, 0], [2, -1.4, 0.8, -0.2, -0.2], atol=1e-6)


def test_a_kink_in_the_energy_is_a_jump_in_the_force():
    result = symlax.orbit("H = p^2/2 + abs(q) + max(0, q - 5)^2", [0, 1], time=8, interval=1)
    np.testing.assert_allclose(result.states[0, :, 0], [0, 0.5, 0, -0.5] * 2 + [0], atol=1e-8)
    with pytest.raises(InputError, match="energy jumps"):
        symlax.chaos("H = p^2/2 + q^2 + heaviside(q)", energy=2)


@pytest.mark.parametrize("step", ["sign(x)", "heaviside(x)", "min(x, 1)", "max(x, 0)"])
def test_the_proof_refuses_steps_by_name(step):
    with pytest.raises(InputError, match=f"(?i)cannot hold {step[:3]}"):
        symlax.verify(f"x' = y; y' = -{step}", L=[["y", "x"], ["x", "-y"]], M=[[0, 1], [-1, 0]])


def test_a_network_gives_its_first_exponents():
    rates = -np.linspace(1, 4, 60)
    chain = "; ".join(f"x{i}' = {rates[i]} x{i} + x{(i + 1) % 60}^2/9" for i in range(60))
    [run] = symlax.chaos(chain, orbits=2, time=800, spectrum=3).runs
    np.testing.assert_allclose(run.spectrum, rates[:3], atol=0.002)
    with pytest.raises(InputError, match="3 exponents, not 4"):
        symlax.chaos("lorenz", spectrum=4)


@pytest.mark.parametrize(
    ("source", "time"),
    [
        (LORENZ + "; w' = 10^6 (x - w)", 0.001),
        ("x''' + 0.6 x'' + x' + 1.2 x = 2 sign(x)", 5),
        (LORENZ, 0.1),
    ],
    ids=["stiff", "jumping", "large"],
)
def test_torch_agrees_with_numba_on_hard_flows(source, time, monkeypatch):
    pytest.importorskip("torch")
    if source == LORENZ:
        monkeypatch.setattr("symlax.dynamics.flow._LARGE", 2)
    options = {"orbits": 3, "time": time, "spectrum": 3}
    [ours], [theirs] = (symlax.chaos(source, backend=b, **options).runs for b in ("numba", "torch"))
    assert ours.counted == 3 and (theirs.method, theirs.counts) == (ours.method, ours.counts)
    np.testing.assert_allclose(theirs.lyapunov, ours.lyapunov, atol=1e-4)


def test_a_section_may_be_oblique(tmp_path):
    result = symlax.section("lorenz", "x = 2 y + 1", orbits=4, time=50)
    _, x, y, z = np.vstack(result.paths).T
    np.testing.assert_allclose(x, 2 * y + 1, atol=1e-8)
    assert len(x) > 50 and (10 * (y - x) > 2 * (x * (28 - z) - y)).all()
    result.save(tmp_path / "section.json")
    assert "crossings of x - 2 y = 1" in repr(symlax.load(tmp_path / "section.json"))
    with pytest.raises(InputError, match="linear"):
        symlax.section("lorenz", "x = y^2")


def test_a_swept_section_is_a_bifurcation_diagram():
    options = {"parameters": {"rho": [350, 220, 216.2]}, "initial": [1, 1, 200], "time": 200}
    ax = symlax.section("lorenz", "x = 0", **options).plot("z")
    rho, z = ax.collections[0].get_offsets().data.T
    assert [len(set(z[rho == value].round(1))) for value in (350, 220, 216.2)] == [1, 2, 4]


def test_sali_is_left_out_where_it_means_nothing():
    result = symlax.chaos("lorenz", orbits=4, time=100)
    assert "SALI" not in repr(result)
    assert [ax.get_ylabel() for ax in result.plot()] == [
        "largest exponent",
        "share of chaotic orbits",
    ]
