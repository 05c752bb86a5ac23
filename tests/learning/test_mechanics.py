"""Laws from what an experiment records: positions, velocities, friction and angles."""

import json

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

import symlax
from symlax.errors import InputError
from symlax.learning import selection, storage

a, b, adot, bdot = sp.symbols("a b adot bdot")
DUFFING = "-a - a**3 - adot/20"
PENDULUM = "-981*sin(a)/100 - adot/10"
MASSES = "(-43*a + 22*b)*10/11; 22*a - 45*b"


@pytest.fixture(autouse=True)
def small_networks(monkeypatch):
    """These tests are of the formula, so a rough network will do."""
    monkeypatch.setattr(selection, "MOST_WEIGHTS", 120)


def laws_of(text):
    return dict(zip("ab", map(sp.sympify, text.split(";")), strict=False))


def motion(text, starts, time=30, step=0.05, noise=0.0):
    """Columns a, b, adot and bdot of the accelerations in `text`."""
    laws, times = list(laws_of(text).values()), np.arange(0, time, step)
    state = [*[a, b][: len(laws)], *[adot, bdot][: len(laws)]]
    rates = sp.lambdify([sp.Symbol("t"), state], state[len(laws) :] + laws)
    paths = [
        solve_ivp(rates, (0, time), s, "DOP853", times, rtol=1e-9, atol=1e-10).y for s in starts
    ]
    states = np.hstack(paths)
    sizes = noise * np.minimum(states.std(axis=1, keepdims=True), 2)
    states += sizes * np.random.default_rng(0).standard_normal(states.shape)
    labels = {"t": np.tile(times, len(starts)), "orbit": np.repeat(range(len(starts)), len(times))}
    return labels | dict(zip(map(str, state), states, strict=True))


def assert_close(found, true, tolerance):
    """The same terms, and each coefficient within the relative tolerance."""
    found, true = (sp.expand(law).as_coefficients_dict() for law in (found, sp.sympify(true)))
    assert found.keys() == true.keys()
    assert {k: float(c) for k, c in found.items()} == pytest.approx(
        {k: float(c) for k, c in true.items()}, rel=tolerance
    )


def assert_laws(result, text, tolerance=0.01):
    assert result.formula.is_accepted, result.formula.reason
    for name, law in laws_of(text).items():
        assert_close(result.accelerations[name], law, tolerance)


def report(result):
    return " ".join(repr(result).split())


@pytest.mark.parametrize("given", [{}, {"velocities": "adot"}, {"momenta": "p"}])
def test_friction_is_a_term_of_its_own(given):
    data = motion(DUFFING, [[1.5, 0], [0.6, 0]], noise=0.01)
    result = symlax.learn(data | {"p": 3 * data["adot"]}, "a", **given)
    assert_laws(result, DUFFING)
    mass = 3 if "momenta" in given else 1
    assert_close(result.lagrangian, mass * (adot**2 / 2 - a**2 / 2 - a**4 / 4), 0.01)
    assert_close(result.dissipation, mass * adot**2 / 40, 0.01)
    assert result.mechanics.friction == pytest.approx(0.035, rel=0.3)
    assert ("does not fix the scale" in report(result)) == (mass == 1)
    # The network has learned the conservative part too.
    energies = result.predict({"a": [1, 0], "adot": [0, 1]}).H
    assert energies == pytest.approx([0.75 * mass, 0.5 * mass], rel=0.02)


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("-4*sin(a) - 3*adot*Abs(adot)/20", [[2.5, 0]]),
        ("-a + adot - a**2*adot", [[0.1, 0], [3, 0]]),
        ("-a - a**3 + 7*bdot/10; -2*b - 7*adot/10", [[1, 0, 0, 1.1], [0.3, 1, 0.2, 0.9]]),
        (
            "a*bdot**2 - 1/a**2; -2*adot*bdot/a",
            [[1, 0, 0, 1.1], [1, 0, 0.2, 0.9], [1.5, 0, 0, 0.5]],
        ),
        ("-7*sin(a) - 2*(a - b); -5*sin(b) + (a - b)", [[1.5, 0, 0, 0], [-1, 1, 0, 0]]),
    ],
    ids=["drag", "van der Pol", "magnetic", "polar Kepler", "coupled pendula"],
)
def test_laws_from_noisy_positions_alone(text, starts, tmp_path):
    result = symlax.learn(motion(text, starts, noise=0.003), list(laws_of(text)))
    assert_laws(result, text)
    result.save(tmp_path / "model")
    twin = symlax.load(tmp_path / "model")
    assert twin.to_dict() == result.to_dict()
    assert repr(twin) == repr(result)


def test_a_double_pendulum_from_its_noisy_angles():
    true = (
        adot**2 / 2
        + bdot**2 / 4
        + adot * bdot * sp.cos(a - b) / 2
        + 9.81 * (sp.cos(a) + sp.cos(b) / 2)
    )
    momenta = sp.Matrix([true.diff(adot), true.diff(bdot)])
    forces = sp.Matrix([true.diff(a), true.diff(b)]) - momenta.jacobian([a, b]) * sp.Matrix(
        [adot, bdot]
    )
    laws = momenta.jacobian([adot, bdot]).LUsolve(forces)
    data = motion(";".join(map(str, laws)), [[1.2, -0.5, 0, 0], [1, 1, 0, 0]], 10, 0.02, 0.005)
    result = symlax.learn(data, "a,b")
    assert_close(result.lagrangian, true, 1e-3)
    assert (result.dissipation, result.angles) == (0, ("a", "b"))
    point = {a: 0.3, b: -1.1, adot: 0.7, bdot: 2.0}
    assert [float(law.subs(point)) for law in result.accelerations.values()] == pytest.approx(
        list(map(float, laws.subs(point))), rel=2e-3
    )
    energy = result.hamiltonian.subs(result.momenta) - momenta.dot([adot, bdot]) + result.lagrangian
    assert float(energy.subs(point)) == pytest.approx(0, abs=1e-9)


def test_velocities_given_as_momenta_are_called_not_conjugate():
    data = motion(MASSES, [[0.3, 0, 0, 0]], 10, 0.025)
    result = symlax.learn(data | {"u": data["adot"], "v": data["bdot"]}, "a,b", "u,v")
    assert_laws(result, MASSES, 0)
    assert "not conjugate" in report(result)
    assert result.momenta == {"pa": adot, "pb": 10 * bdot / 11}


@pytest.mark.parametrize("text", ["-981*sin(a)/100", "-a - a**3 - adot/400"])
def test_with_momenta_a_rough_polynomial_does_not_hide_a_sine_or_friction(text):
    data = motion(text, [[0.9, 0], [0.6, 0], [0.4, 0]], 40, noise=0.01)
    assert_laws(symlax.learn(data | {"p": data["adot"]}, "a", "p"), text, 0.1)


def test_momenta_that_hold_a_mass_parameter_are_conjugate():
    parts = [motion(f"-3*sin(a)/{m}", [[2, 0], [1, 0]], 15) for m in (1, 2, 3)]
    data = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    data["m"] = np.repeat([1, 2, 3], len(parts[0]["t"]))
    result = symlax.learn(data | {"p": data["m"] * data["adot"]}, "a", "p", "m")
    assert result.hamiltonian == sp.sympify("p**2/(2*m) - 3*cos(a)")
    assert result.accelerations == {"a": sp.sympify("-3*sin(a)/m")}


@pytest.mark.parametrize("form", ["winding", "wrapped", "degrees"])
def test_angles_are_recognised_and_the_network_is_periodic(form):
    data, turn = (
        motion(PENDULUM, [[0, 9], [2, 0]], 12, 0.03),
        360 if form == "degrees" else 2 * np.pi,
    )
    angle = data["a"] if form == "winding" else (data["a"] + np.pi) % (2 * np.pi) - np.pi
    result = symlax.learn(data | {"a": angle * turn / (2 * np.pi)}, "a")
    assert result.angles == ("a",)
    law = result.accelerations["a"].subs({a: turn / 8, adot: 0})
    assert float(law) == pytest.approx(-9.81 * 0.5**0.5 * turn / (2 * np.pi), rel=1e-5)
    found = result.potential({"a": turn * np.array([0.25, 1.25, -6.75])})
    assert pytest.approx(9.81 * (turn / (2 * np.pi)) ** 2, rel=1e-3) == found.H
    assert not found.outside.any()


def test_a_periodic_network_goes_round_in_the_chaos_tools():
    data = motion("-sin(a)", [[0, 2.5], [0, -2.4], [2, 0]])
    result = symlax.learn(data, "a", velocities="adot")
    orbit = symlax.orbit(result, [[0, 2.2]], time=20, interval=1).states[0, -1]
    true = motion("-sin(a)", [[0, 2.2]], 20.5, 1)
    assert np.cos(orbit[0] - true["a"][-1]) == pytest.approx(1, abs=1e-4)
    assert orbit[1] == pytest.approx(true["adot"][-1], abs=1e-2)
    assert result.taylor(order=4)[4, 0] == pytest.approx(-1 / 24, rel=0.01)


@pytest.mark.parametrize(
    "flaw", ["outliers", "lost rows", "filtered noise", "pixels", "far origin"]
)
def test_flaws_of_an_instrument(flaw):
    data, rng, true = (
        motion(DUFFING, [[1.5, 0]], 50, noise=0.003),
        np.random.default_rng(1),
        DUFFING,
    )
    if flaw == "outliers":
        data["a"][50::97] += 0.5
    elif flaw == "lost rows":
        kept = rng.random(len(data["t"])) < 0.6
        data = {name: column[kept] for name, column in data.items()}
    elif flaw == "filtered noise":
        data["a"] += lfilter([0.002], [1, -0.9], rng.standard_normal(len(data["t"])))
    elif flaw == "pixels":
        data["a"], true = np.round(50 * data["a"]), "-a - a**3/2500 - adot/20"
    else:
        data["a"], true = data["a"] + 400, "400 - a - (a - 400)**3 - adot/20"
    assert_laws(symlax.learn(data, "a"), true, 0.03)


@pytest.mark.parametrize(
    ("text", "starts", "skipped", "reason"),
    [
        ("-a - a**3 - adot/10 + 3*cos(7*t/5)/10", [[1, 0]], 0, "unexplained"),
        ("-4*a - adot/5 + cos(2*t)/2", [[0, 0]], 0, "as a drive"),
        ("-4*a - adot/10 + 3*exp(-40*(t - 15)**2)", [[1, 0]], 0, "jolt near t = 1"),
        ("-a - a**3 - 3*adot/10 + cos(6*t/5)", [[1, 0]], 900, "not accepted"),
        ("-a + adot - a**2*adot", [[2, 0]], 900, "one closed orbit"),
        ("-6*exp(-a)*(1 - exp(-a))", [[0.5, 0], [1.2, 0]], 0, "power series"),
        ("-a*(1 - adot**2)**(3/2)", [[1, 0], [0.6, 0]], 0, "not accepted"),
        ("-a + 7*bdot/10; -2*b - 7*adot/10", [[1, 0, 0, 1]], 0, "unexplained"),
    ],
    ids=[
        "driven",
        "resonant",
        "pushed",
        "steady drive",
        "limit cycle",
        "Morse",
        "relativistic",
        "hidden coordinate",
    ],
)
def test_a_law_outside_the_terms_is_shown_but_not_accepted(text, starts, skipped, reason):
    data = motion(text, starts, 80 if skipped else 50, noise=0.005)
    result = symlax.learn({name: column[skipped:] for name, column in data.items()}, "a")
    assert reason in report(result)
    assert result.best_formula.has(adot)
    saved = result.to_dict()
    assert not any(saved[key] for key in ("accepted", "accelerations", "lagrangian", "hamiltonian"))
    with pytest.raises(InputError, match="no formula"):
        symlax.as_system(result)


def test_a_drive_that_leaves_nothing_explained():
    data = motion("-sin(a) - adot/2 + 6*cos(2*t/3)/5", [[0.2, 0]], 200, 0.1, 0.002)
    assert "angular frequency 0.6" in symlax.learn(data, "a").formula.reason


@pytest.mark.parametrize(
    ("text", "starts", "noise", "momenta"),
    [
        ("-2*exp(-a)*(1 - exp(-a))", [0.02, 0.012, 0.006], 0.01, None),
        ("-2*exp(-a)*(1 - exp(-a))", [0.02, 0.012, 0.006], 0.01, "adot"),
        ("(2/a**13 - 1/a**7)/10", [1.1425, 1.1345, 1.1285], 0.001, None),
        ("-17*a*exp(-a**2/2)/10", [0.05, 0.03, 0.015], 0, "adot"),
        ("-17*a*exp(-a**2/2)/10", [0.4, 0.24, 0.12], 0, None),
    ],
    ids=["Morse", "Morse with momenta", "Lennard-Jones", "Gauss", "Gauss as a sine and a spring"],
)
def test_the_bottom_of_a_well_is_not_its_taylor_terms(text, starts, noise, momenta):
    result = symlax.learn(motion(text, [[s, 0] for s in starts], 30, 0.1, noise), "a", momenta)
    assert "power series" in result.formula.reason


def test_a_weak_nonlinearity_needs_clean_data_or_a_stated_degree():
    text, starts = "-137*a/100 - 61*a**3/100", [[0.3, 0], [0.18, 0], [0.09, 0]]
    assert_laws(symlax.learn(motion(text, starts, 30, 0.1), "a"), text)
    noisy = motion(text, starts, 30, 0.1, 0.005)
    assert "larger amplitude" in report(symlax.learn(noisy, "a"))
    assert_laws(symlax.learn(noisy, "a", degree=4), text, 0.02)


def test_a_body_that_is_held_at_first_and_sticks_at_last():
    """Each half period of a″ = −a − sign(a′)/20 is a cosine about ±1/20."""
    t = np.arange(-5, 45, 0.08)
    moving = t.clip(0, 10 * np.pi)
    half = np.minimum(moving // np.pi, 9)
    path = (-1) ** half / 20 + (0.95 - half / 10) * np.cos(moving)
    result = symlax.learn(
        {"t": t, "a": path + np.random.default_rng(0).normal(0, 1e-3, len(t))}, "a"
    )
    assert_laws(result, "-a - sign(adot)/20")
    assert "at rest" in report(result)


def test_a_swing_of_a_few_degrees():
    data = motion(PENDULUM, [[0.15, 0]], 30, 0.04, 0.0005)
    law = symlax.learn(data | {"a": np.degrees(data["a"])}, "a").accelerations["a"]
    assert float(law.subs({a: 90, adot: 0})) == pytest.approx(-np.degrees(9.81), rel=1e-3)


def test_the_wobble_of_a_fast_rotor_is_no_noise():
    text = "-73*sin(a)/10 - adot/20"
    assert_laws(symlax.learn(motion(text, [[0, 30]], 15, 0.03, 0.001), "a"), text, 0.02)


@pytest.mark.parametrize(
    ("text", "starts", "momenta", "noise"),
    [
        (
            "-a - 2*a*b**2; -b - 2*a**2*b",
            [[0.3, 0.3, 0, 0], [1, 1, 0, 0], [0.6, 0.6, 0, 0]],
            "adot,bdot",
            0,
        ),
        ("-a - 2*a*b**2; -b - 2*a**2*b", [[0.3, -0.3, 0, 0], [1, -1, 0, 0]], None, 0.01),
        (
            "-a - 2*a*b**2; -2*b - 2*a**2*b",
            [[1, 0, 0, 0], [0, 1, 0, 0], [0.5, 0, 0, 0]],
            "adot,bdot",
            0,
        ),
        ("-a; -b", [[1, 0, 0, 0.5]], None, 0.003),
    ],
    ids=["diagonal", "noisy diagonal", "two axes", "one ellipse"],
)
def test_orbits_on_a_surface_fix_no_law(text, starts, momenta, noise):
    result = symlax.learn(motion(text, starts, 15, 0.1, noise), "a,b", momenta)
    assert result.hamiltonian is result.accelerations is None
    assert "do not fix" in result.formula.reason


def test_the_conservative_part_goes_on_and_is_marked(cli, csv_file, tmp_path):
    data, model, system = (
        motion(PENDULUM, [[1, 0]], 10),
        tmp_path / "model",
        tmp_path / "found.toml",
    )
    path = csv_file({"t": data["t"], "a": data["a"], "w": data["adot"]})
    options = ["--coordinates", "a", "--velocities", "w", "--out", model, "--formula", system]
    found = cli("learn", path, *options, "--json").json
    assert_close(sp.sympify(found["accelerations"]["a"]), "-9.81*sin(a) - w/10", 1e-9)
    assert sp.sympify(found["dissipation"]) == sp.sympify("w**2/20")
    assert sp.sympify(found["lagrangian"]) == sp.sympify("w**2/2 + 981*cos(a)/100")
    for source in (model, system):
        assert "conservative part" in " ".join(cli("integrals", source).out.split())
    energies = cli("predict", model, path, "--json").json["H"]
    assert energies == pytest.approx(
        data["adot"] ** 2 / 2 + 9.81 * (1 - np.cos(data["a"])), abs=1e-3
    )


def test_an_edited_law_never_crashes(tmp_path):
    data = symlax.learn(motion(PENDULUM, [[1, 0]], 10), "a").to_dict()
    holders = [data["mechanics"], data["mechanics"]["dissipation"][0], data["formula"]["terms"][0]]
    tensors, opened = storage.from_text(data["weights"]), 0
    edits = [
        (h, k, v) for h in holders for k in h for v in (None, -1, "x", [], "adot**3", "a", ["a"])
    ]
    edits += [
        (data, "weights", storage.as_text(tensors | {"turns": t}))
        for t in (np.ones(2), np.zeros(3))
    ]
    for holder, key, value in edits:
        kept, holder[key] = holder[key], value
        (tmp_path / "m").write_text(json.dumps(data))
        holder[key] = kept
        try:
            model = symlax.load(tmp_path / "m")
        except InputError:
            continue
        opened += bool(repr(model) and model.to_json())
    assert 0 < opened < len(edits)


def test_a_stopped_search_accepts_nothing_and_resumes(tmp_path):
    data, path = motion(DUFFING, [[1.5, 0]], noise=0.01), tmp_path / "checkpoint"
    stopped = symlax.learn(data, "a", time_limit=1e-6, checkpoint=path)
    assert not (stopped.is_complete or stopped.formula.is_accepted)
    assert symlax.learn(data, "a", checkpoint=path).to_dict() == symlax.learn(data, "a").to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"velocities": "bdot,adot"}, "not the rate of change"),
        ({"velocities": "adot"}, "needs its velocity"),
        ({"velocities": "adot,bdot", "momenta": "adot,bdot"}, "not both"),
        ({"angles": "c"}, "'c'"),
        ({"preset": "paper"}, "needs momenta"),
        ({"velocities": "adot,bdot", "terms": ["a*adot"]}, "holds a velocity"),
        ({"coordinates": "a,still"}, "never moves"),
    ],
)
def test_bad_options_get_their_cause(options, message):
    data = motion(MASSES, [[0.3, 0, 0, 0]], 5, 0.025)
    with pytest.raises(InputError, match=message):
        symlax.learn(data | {"still": 0 * data["a"]}, **{"coordinates": "a,b"} | options)


def test_training_data_say_that_a_hamiltonian_holds_the_time():
    with pytest.raises(InputError, match="holds t"):
        symlax.training_data("H = p^2/2 + q^2/2 + q*cos(t)", (0, 1))
