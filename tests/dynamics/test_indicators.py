import numpy as np
import pytest

import symlax

TODA = "H = (p1^2 + p2^2 + p3^2)/2 + exp(q1 - q2) + exp(q2 - q3) + exp(q3 - q1)"
# α: the shares with SALI < 1e-8 by t = 1000 and t = 10,000, and the largest exponent of 200 orbits.
REFERENCE = {
    0.6: (0, 0, 0.0009),
    0.7: (0.002, 0.009, 0.012),
    0.8: (0.124, 0.234, 0.041),
    0.9: (0.615, 0.661, 0.080),
    1.0: (0.966, 0.972, 0.144),
}


@pytest.mark.parametrize(("column", "time", "orbits"), [(0, 1000, 4000), (1, 10_000, 1000)])
def test_henon_heiles_matches_the_reference(column, time, orbits):
    options = {"energy": "1/6", "parameters": {"alpha": list(REFERENCE)}}
    result = symlax.chaos("henon-heiles", orbits=orbits, time=time, **options)
    for run, expected in zip(result.runs, REFERENCE.values(), strict=True):
        share = expected[column]
        assert run.counted == orbits
        error = np.sqrt(share * (1 - share) * (1 / orbits + 1 / 10_000))
        assert abs(run.chaotic_fraction - share) <= 3.5 * error
        assert run.chaotic_fraction == pytest.approx((run.sali < 1e-8).mean(), abs=0.003)
        assert run.history.chaotic_fraction[-1] == pytest.approx(run.chaotic_fraction)
        # At α = 0.7 the largest exponent hangs on one or two rare orbits.
        if time == 10_000 and not 0 < share < 0.1:
            largest = run.lyapunov.reshape(-1, 200).max(axis=1).mean()
            assert largest == pytest.approx(expected[2], rel=0.15, abs=0.0003)


def test_the_lorenz_spectrum():
    [run] = symlax.chaos("lorenz", orbits=16, time=1000, spectrum=True).runs
    np.testing.assert_allclose(run.spectrum, [0.906, 0, -14.572], atol=0.006)
    np.testing.assert_allclose(run.spectra.sum(axis=1), -(10 + 1 + 8 / 3), atol=1e-4)
    assert (run.chaotic_fraction, run.energy_error) == (1, None)


def test_a_linear_system_has_its_eigenvalues_for_exponents_even_at_rest():
    system = "x_t = -x + 5 y; y_t = -3 y + z; z_t = -40 z"
    [run] = symlax.chaos(system, initial=[0, 0, 0], time=50, spectrum=True).runs
    np.testing.assert_allclose(run.spectrum, [-1, -3, -40], rtol=1e-4)


CHAIN = "H = " + " + ".join(f"p{i}^2/2 + (q{i} - q{i % 4 + 1})^4/4 + q{i}^2/2" for i in range(1, 5))


@pytest.mark.parametrize(
    ("source", "energy"), [("henon-heiles", 1 / 6), ("double-pendulum", 1), (CHAIN, 30)]
)
def test_hamiltonian_exponents_pair_up(source, energy):
    [run] = symlax.chaos(source, energy=energy, orbits=4, time=2000, spectrum=True).runs
    assert run.max_lyapunov > 0.08
    np.testing.assert_allclose(run.spectra, -run.spectra[:, ::-1], atol=0.004)
    np.testing.assert_allclose(run.spectra.sum(axis=1), 0, atol=1e-6)


@pytest.mark.parametrize(
    ("source", "energy", "time"),
    [
        (TODA, 20, 30_000),
        ("toda-periodic-3", 5, 10_000),
        ("henon-heiles-kdv5", 0.002, 100_000),
        ("henon-heiles-sawada-kotera", 0.08, 100_000),
        ("henon-heiles-kaup-kupershmidt", 0.01, 100_000),
        ("morse-oscillator", 0.49, 100_000),
        ("duffing-oscillator", 5, 100_000),
        ("euler-top", 2, 10_000),
        ("kepler-polar", -0.3, 1000),
        ("neumann", 2, 3000),
        ("H = p1^2/2 + p2^2/2 - cos(q1) + q2^2/2", 1.05, 30_000),
        ("x_t = y; y_t = 5 (1 - x^2) y - x; z_t = x - z", None, 5000),
    ],
)
def test_no_chaos_where_there_is_none(source, energy, time):
    [run] = symlax.chaos(source, energy=energy, orbits=16, time=time).runs
    # One of Kepler's orbits may be all but a collision, and another too close to one to settle.
    assert run.counts["regular"] >= 16 - 2 * (source == "kepler-polar")
    assert not run.counts["chaotic"]
    assert run.max_lyapunov < 25 / time


def test_transient_chaos_and_an_unstable_point_are_not_chaos():
    [fading] = symlax.chaos("lorenz", orbits=8, time=2000, parameters={"rho": 20}).runs
    [still] = symlax.chaos("lorenz", initial=[[0, 0, 0]] * 3, time=50).runs
    assert fading.chaotic_fraction == still.chaotic_fraction == 0
    assert fading.max_lyapunov < 0 < still.max_lyapunov


def test_the_share_does_not_depend_on_units():
    rescaled = "H = 7 (p1^2/100 + 9 p2^2 + 100 q1^2 + q2^2/9)/2 + 7 (100 q1^2 q2/3 - q2^3/81) + 5"
    [run] = symlax.chaos(rescaled, energy=5 + 7 * 0.81 / 6, orbits=500, time=10_000 / 7).runs
    assert run.counted == 500
    assert run.chaotic_fraction == pytest.approx(0.661, abs=0.09)


def test_escaping_orbits_are_counted_apart():
    bound, blowing_up = [0.1, 0.1, 0.1, 0.1], [0, 0, 0, 0.7]
    [mixed] = symlax.chaos("henon-heiles", initial=[bound, blowing_up, bound], time=200).runs
    assert mixed.status.tolist() == ["regular", "escaped", "regular"]
    assert np.isnan(mixed.lyapunov[1])
    assert mixed.max_lyapunov == mixed.lyapunov[0]
    assert mixed.energy_error <= 1e-8
    [slow] = symlax.chaos("morse-oscillator", initial=[[0, 1.1], [0, 0.9], [0, 2]], time=300).runs
    assert slow.status.tolist() == ["escaped", "regular", "escaped"]
    [falling] = symlax.chaos("H = p^2/2 + q", initial=[[0, 1]] * 3, time=100).runs
    assert falling.counts["escaped"] == 3


def test_the_error_bar_matches_the_scatter_between_seeds():
    options = {"energy": 1 / 6, "orbits": 100, "time": 4000, "parameters": {"alpha": 0.9}}
    runs = [symlax.chaos("henon-heiles", seed=seed, **options).runs[0] for seed in range(30)]
    scatter = np.std([run.chaotic_fraction for run in runs])
    assert scatter == pytest.approx(runs[0].chaotic_fraction_error, rel=0.35)
