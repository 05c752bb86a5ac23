"""From samples to a verdict, or to none."""

import json
import os
import pickle
import signal
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
import torch

import symlax
from symlax import Ansatz, InputError, Loss, Network, Samples, fit_pair
from symlax.results.base import result_from_dict

HERE = Path(__file__).parent
SMALL = {"steps": 500, "restarts": 2, "batch": 100, "rate": 0.03}
q, p, a, b, c, k = sp.symbols("q p a b c k")
MORSE_L = [["p", "1 - exp(-q)"], ["1 - exp(-q)", "-p"]]
NARROW = Samples("uniform(-1, 1)", count=2000)


@pytest.fixture(scope="module")
def oscillator():
    ansatz = Ansatz([[a * q, b * p], [c * p, -a * q]], partner_basis=["1"])
    return fit_pair("harmonic-oscillator", ansatz, r=["1", "1/p"], **SMALL)


@pytest.fixture(scope="module")
def morse():
    second = Network([8], inputs=["q"])
    return fit_pair("morse-oscillator", Ansatz(MORSE_L), second=second, samples=NARROW, **SMALL)


def test_the_oscillator_is_proved_with_its_r(oscillator):
    assert oscillator.verdict == "genuine" and oscillator.residual < 1e-3
    assert oscillator.r_residual < 1e-3 and oscillator.exact_r.succeeded
    lax = oscillator.first({"q": [1, 0], "p": [0, 2]})
    assert np.trace(lax[0] @ lax[0]) == pytest.approx(np.trace(lax[1] @ lax[1]), rel=1e-2)


def test_the_papers_kdv_ansatz_gives_fakes():
    ansatz = Ansatz(basis=["1", "u"], partner_basis=["1", "u**2", "u_xx"])
    fit = fit_pair("kdv", ansatz, **SMALL)
    assert fit.verdict == "fake" and fit.residual < 0.01


def test_a_fake_that_is_all_trace_is_rounded_too():
    ansatz = Ansatz(
        [["a*u", 0], [0, "a*u"]],
        [["b*u**2 + c*u_xx", 0], [0, "b*u**2 + c*u_xx"]],
        unknowns=["a", "b", "c"],
    )
    assert fit_pair("kdv", ansatz, **SMALL).verdict == "fake"


def test_rounding_restores_the_spectral_parameter():
    ansatz = Ansatz(basis=["1", "u_x"], partner_basis=["cos(u)", "sin(u)"])
    fit = fit_pair("sine-gordon", ansatz, complex_entries=True, **SMALL)
    assert fit.verdict == "genuine" and fit.exact.A_x.has(symlax.lam)


def test_lam_in_the_ansatz_is_sampled():
    first = [["lam", "a*u_x"], ["-u_x/2", "-lam"]]
    second = [["b*cos(u)/lam", "c*sin(u)/lam"], ["c*sin(u)/lam", "-b*cos(u)/lam"]]
    ansatz, samples = (
        Ansatz(first, second, unknowns=["a", "b", "c"]),
        Samples({"lam": "uniform(1, 2)"}),
    )
    fit = fit_pair("sine-gordon", ansatz, samples=samples, **SMALL)
    assert fit.residual < 1e-3 and fit.verdict == "genuine"


def test_a_network_partner_is_proved_through_a_formula(morse):
    assert morse.second.formula() is None and morse.verdict == "genuine"
    m = morse.second({"q": [0.5]})[0]
    assert m[0, 1] == pytest.approx(np.exp(-0.5) / 2, rel=0.05)


def test_a_network_for_the_first_matrix_is_fitted():
    fit = fit_pair("harmonic-oscillator", Ansatz(partner_basis=["1"]), first=Network([]), **SMALL)
    assert fit.first.formula() is None and fit.verdict == "genuine"


def test_an_unknown_inside_a_function():
    well = 1 - sp.exp(-k * q)
    ansatz = Ansatz([[p, well], [well, -p]], [[0, a * sp.exp(-k * q)], [-a * sp.exp(-k * q), 0]])
    fit = fit_pair("morse-oscillator", ansatz, samples=NARROW, **SMALL | {"restarts": 4})
    assert fit.verdict == "genuine" and sp.exp(-q) in fit.first.functions


def test_a_pair_of_one_sector_gets_no_verdict():
    """On the line y = 0 the system is an oscillator; elsewhere it is chaotic."""
    system = "H = (px**2 + py**2 + x**2 + y**2 + x**2*y**2)/2"
    x, px = np.random.default_rng(0).normal(size=(2, 300))
    ansatz = Ansatz(basis=["x", "px"], partner_basis=["1"])
    table = {"x": x, "px": px, "y": 0 * x, "py": 0 * x}
    fit = fit_pair(system, ansatz, samples=table, loss=Loss(guard="total"), **SMALL)
    assert fit.residual < 1e-2 and fit.verdict is None and fit.exact is None
    assert "numerical and has no verdict" in repr(fit) and fit.to_dict()["verdict"] is None


def test_training_works_where_the_caller_has_switched_gradients_off():
    given = {"second": Network([8]), "samples": NARROW, "steps": 5, "restarts": 1}
    with torch.no_grad():
        inside = fit_pair("morse-oscillator", Ansatz(MORSE_L), **given)
    assert inside.to_dict() == fit_pair("morse-oscillator", Ansatz(MORSE_L), **given).to_dict()


def test_a_module_that_mixes_the_samples_is_refused():
    module = torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.BatchNorm1d(4))
    with pytest.raises(InputError, match="BatchNorm"):
        fit_pair("morse-oscillator", Ansatz(MORSE_L), second=module, **SMALL)


def test_any_module_trains_and_keeps_the_weights():
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Linear(2, 8), torch.nn.SiLU(), torch.nn.Linear(8, 4))
    fit = fit_pair("morse-oscillator", Ansatz(MORSE_L), second=module, samples=NARROW, **SMALL)
    assert fit.residual < 0.05
    assert np.array_equal(module[0].weight.detach(), fit.second.weights["0.weight"])


def test_r_as_a_network_together_with_the_pair():
    samples = Samples("uniform(1, 2)", count=2000)
    ansatz = Ansatz(basis=["q", "p"], partner_basis=["1"])
    options = SMALL | {"steps": 900}
    fit = fit_pair(
        "harmonic-oscillator", ansatz, r=Network([8]), r_together=True, samples=samples, **options
    )
    assert (
        fit.r_residual < 0.1
        and "r" in fit.scores
        and fit.r({"q": [1], "p": [1]}).shape == (1, 4, 4)
    )


def test_steps_alternate_between_the_matrices():
    def run(steps, **more):
        return fit_pair(
            "euler-top",
            steps=steps,
            restarts=1,
            batch=50,
            cooling=0,
            samples=Samples(count=100),
            **more,
        )

    one, two, both = run(1), run(2), run(2, alternate=False)
    assert np.array_equal(one.first.coefficients, two.first.coefficients)
    assert not np.array_equal(one.second.coefficients, two.second.coefficients)
    assert not np.array_equal(one.first.coefficients, both.first.coefficients)


def test_a_seed_repeats_and_leaves_torchs_own_alone():
    state = torch.get_rng_state()
    runs = [fit_pair("euler-top", steps=4, seed=seed).history.losses for seed in (1, 1, 2)]
    assert np.array_equal(runs[0], runs[1]) and not np.array_equal(runs[0], runs[2])
    assert torch.equal(state, torch.get_rng_state())


def test_a_diverging_run_stops_with_a_reason_and_its_history():
    fit = fit_pair("harmonic-oscillator", steps=2000, rate=1e6, restarts=2)
    assert fit.outcomes == ["diverged"] * 2 and not fit.succeeded and fit.first is None
    assert "the loss grew from" in fit.reason and fit.history.steps[-1] < 100
    assert np.isfinite(fit.history.losses[:, 0]).all()
    assert repr(result_from_dict(json.loads(fit.to_json()))) == repr(fit)


def test_one_restart_that_diverges_spares_the_others():
    ansatz = Ansatz([[p, 2 * q], [2 * q, -p]], [[0, sp.sqrt(a)], [-sp.sqrt(a), 0]])
    fit = fit_pair("harmonic-oscillator", ansatz, **SMALL | {"restarts": 6})
    assert set(fit.outcomes) == {"genuine", "diverged"} and fit.verdict == "genuine"
    assert any("no longer finite" in why for why in fit.history.stopped)


def test_the_time_limit_and_ctrl_c_keep_what_was_learned():
    class Interrupting(torch.nn.Linear):
        calls = 0

        def forward(self, points):
            Interrupting.calls += 1
            if Interrupting.calls == 20:
                os.kill(os.getpid(), signal.SIGINT)
            return super().forward(points)

    fit = fit_pair("harmonic-oscillator", second=Interrupting(2, 4), restarts=1, batch=20)
    assert fit.interrupted and fit.first and fit.history.steps[-1] < 30
    fit = fit_pair("harmonic-oscillator", steps=10**6, time_limit=0.1, restarts=1)
    assert not fit.interrupted and fit.first and fit.history.steps[-1] < 10**6


@pytest.mark.parametrize("name", ["oscillator", "morse"])
def test_it_saves_and_pickles_whole(name, request, tmp_path):
    fit = request.getfixturevalue(name)
    fit.save(tmp_path / "fit.json")
    for again in (symlax.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        assert again.to_json() == fit.to_json() and again.latex() == fit.latex()
    assert symlax.verify(tmp_path / "fit.json").verdict == "genuine"


def test_a_saved_verdict_is_proved_again(oscillator):
    data = oscillator.to_dict()
    for pair in filter(None, data["pairs"]):
        pair["M"][0][1] = "17"
    assert result_from_dict(data).verdict != "genuine"


@pytest.mark.parametrize("kind", ["fit", "ramp", "reproduction"])
def test_the_first_saved_format_still_opens(kind):
    path = HERE / f"{kind}-1.json"
    result = symlax.load(path)
    assert result.to_dict().keys() >= json.loads(path.read_text()).keys() and repr(result)


@pytest.mark.parametrize(
    ("system", "options", "message"),
    [
        ("kdv", {"step": 3}, "steps"),
        ("kdv", {"steps": 0}, "whole number"),
        ("kdv", {"device": "abacus"}, "cannot use the device"),
        ("kdv", {"r": ["1"]}, "Hamiltonian or a Poisson"),
        ("kdv", {"second": "big"}, "a Network or a torch module"),
        ("kdv", {"second": torch.nn.Linear(9, 4)}, "fails on 3 inputs"),
        ("kdv", {"second": torch.nn.Linear(3, 5)}, "must give 4"),
        ("kdv", {"second": Network(), "restarts": 1000}, "limit"),
        ("kdv", {"gating": True}, "softmax"),
        ("kdv", {"start": ([["lam", 0], [0, 0]], [[0, 0], [0, 0]])}, "give lam a value"),
        ("nls", {"complex_entries": False}, "hold I"),
        ("H = p**2/2 + atan(q)**2", {}, "or as a network"),
        ("u_t = k*u_xx", {}, "give k a value"),
        ("u_t = k*u_xx", {"parameters": {"k": "I"}}, "not real"),
        ("u_t = u_xx/k", {"parameters": {"k": 0}}, "divide by zero"),
        ("y_tt = 6*y**2 + k*t", {"parameters": {"k": 1}}, "from samples is for"),
        ("H = p**2/2 + sqrt(q - 9)", {}, "not finite"),
        ("pendulum", {"ansatz": Ansatz([[1, 0], [0, 1]], [[1, 0], [0, 1]])}, "no unknowns"),
    ],
)
def test_bad_input_gets_a_message(system, options, message):
    with pytest.raises(InputError, match=message):
        fit_pair(system, **{"steps": 2, **options})
