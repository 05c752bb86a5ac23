"""Each term of the loss against its definition, and the fast paths against the plain ones."""

from pathlib import Path

import numpy as np
import pytest
import sympy as sp
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import symlax
from symlax import Ansatz, Loss, Network, Samples
from symlax.reading import read_file
from symlax.sampling import Training, experiments, losses
from symlax.sampling.batches import condensed, on_device
from symlax.sampling.expressions import OnSolutions, evaluate
from symlax.workflows.fit_pair import new_learner

SYSTEMS = Path(__file__).parents[1] / "systems"
PAPER = Loss(rates=1, forces=1)
q, p, a, b = sp.symbols("q p a b")


def learner(system, ansatz=None, *, networks=(None,) * 3, loss=PAPER, start=None, **training):
    system = symlax.as_system(system)
    options = Training(**{"restarts": 2, "double": True, **training})
    ansatz = (ansatz or Ansatz()).resolved(system)
    made = new_learner(system, ansatz, networks, Samples(count=600), loss, start, options)
    made.sample({}, 1)
    return made


def terms(made, batch, loss):
    batch = on_device(batch, made._build)
    sides = losses.sides(made.first, made.second, batch)
    return losses.pair_terms(*sides, batch["rates"], loss)


@given(st.integers(0, 10**6))
@settings(max_examples=20, deadline=None)
def test_proportionality_is_15_with_least_squares_constants(seed):
    draw = np.random.default_rng(seed)
    rates = draw.normal(size=(3, 30))
    entries = draw.normal(size=(4, 3)) ** 3 @ rates + 1j * draw.normal(size=(4, 30))
    parts = np.vstack([entries.real, entries.imag])
    misfits = np.array(
        [[np.linalg.lstsq(e[:, None], f, rcond=None)[1][0] / 30 for f in rates] for e in parts]
    )
    expected = np.minimum(misfits.min(1), (parts**2).mean(1)).sum() + misfits.min(0).sum()
    found = losses.proportionality(torch.tensor(entries)[None, None], torch.tensor(rates)[None])
    assert found.item() == pytest.approx(expected)


def test_one_at_a_time_allows_an_entry_to_mix_variables():
    mixed = Ansatz([[p + 2 * q, p - 2 * q], [p - 2 * q, -p - 2 * q]], [[0, a], [b, 0]])
    made = learner("harmonic-oscillator", mixed)
    batch = made.features(made.held_out)
    assert terms(made, batch, Loss(rates=1))["rates"].min() > 1
    assert terms(made, batch, Loss(rates=1, one_at_a_time=True))["rates"].abs().max() < 1e-9


@pytest.mark.parametrize(
    ("guard", "expected"),
    [
        ({"guard": "total"}, 1 - 0.3 - 0.1 - 0.05),
        ({"guard": "total", "off_diagonal": True}, 1 - 0.1 - 0.05),
        ({}, (0.5 - 0.4) + (0.5 - 0.05)),
        ({"off_diagonal": True}, (0.5 - 0.1) + (0.5 - 0.05)),
    ],
)
def test_guards_sum_the_coefficients(guard, expected):
    ansatz = Ansatz([["0.3*q + 7", "-0.1*q"], ["p/20", 0]], [[0, a], [b, 0]])
    made = learner("harmonic-oscillator", ansatz)
    found = terms(made, made.features(made.held_out), Loss(**guard))["collapse"]
    assert found.tolist() == pytest.approx([expected] * 2, abs=1e-4)


def test_softmax_and_gates_are_24_and_25():
    ansatz = Ansatz([[a * q + b * p + sp.Symbol("c"), 0], [0, 0]], [[0, 1], [1, 0]])
    made = learner("harmonic-oscillator", ansatz, levels=2, gating=True)
    logits = made.first.own.logits[0, 0].detach().numpy()
    plain = np.exp(logits) @ [2, 1, 0, -1, -2] / np.exp(logits).sum(1)
    lead = logits[0].sum() - logits[1].sum()
    gates = [1 / (1 + np.exp(-lead)), 1 / (1 + np.exp(lead)), 1]
    assert made.first.unknowns()[0].tolist() == pytest.approx(plain * gates)


@pytest.mark.parametrize("one_at_a_time", [False, True])
@pytest.mark.parametrize(
    ("system", "is_complex"), [("euler-top", False), ("kdv", True), ("nls", True)]
)
def test_condensing_keeps_every_term(system, is_complex, one_at_a_time):
    made = learner(system, complex_entries=is_complex)
    loss = Loss(rates=1, forces=1, one_at_a_time=one_at_a_time)
    batch = made.features(made._parts[0])
    short = condensed(batch)
    assert short["rates"].shape[-1] < batch["rates"].shape[-1] / 5
    for name, expected in terms(made, batch, loss).items():
        assert torch.allclose(terms(made, short, loss)[name], expected, atol=1e-7), name


@pytest.mark.parametrize("system", ["euler-top", "sine-gordon-lab", "heisenberg", "nls"])
def test_the_lax_term_is_the_symbolic_residual(system):
    made = learner(system, Ansatz(degree=1), restarts=1)
    first, second = (
        sum(
            (sp.Matrix(c) * f for c, f in zip(m.coefficients, m.functions, strict=True)),
            sp.zeros(2),
        )
        for m in (made.learned(made.first, 0), made.learned(made.second, 0))
    )
    on_solutions = OnSolutions(made.system)
    residual = first.applyfunc(lambda entry: on_solutions.derive(entry, t=1))
    if made.system.kind.extended:
        residual += (
            first * second
            - second * first
            - second.applyfunc(lambda e: on_solutions.derive(e, x=1))
        )
    else:
        residual -= first * second - second * first
    values = evaluate(residual, dict(zip(made.features.symbols, made.held_out.T, strict=True)))
    assert made.scores()["lax"][0] == pytest.approx((abs(values) ** 2).mean(0).sum())


@pytest.mark.parametrize("system", ["kdv", "nls"])
def test_a_network_and_the_same_module_have_one_loss(system):
    """The built-in layers carry their own derivatives, and a module's come from torch."""
    own = learner(system, networks=(Network([5]), Network([6, 4]), None), restarts=1)
    modules = []
    for matrix in (own.first, own.second):
        weights, layers = matrix.network.weights(0), []
        for k in range(0, len(weights), 2):
            layers += [torch.nn.Linear(*weights[f"{k}.weight"].shape[::-1]), torch.nn.Tanh()]
        modules.append(torch.nn.Sequential(*layers[:-1]).double())
        modules[-1].load_state_dict(weights)
    theirs = learner(system, networks=(*modules, None), restarts=1)
    assert theirs.scores()["loss"] == pytest.approx(own.scores()["loss"])


def test_a_fake_of_a_chaotic_system_has_zero_loss():
    file = read_file(SYSTEMS / "mechanics" / "fake-quartic-coupled-unipotent.toml")
    second = file.pair.second + a * sp.eye(4)
    scores = learner(file.system, Ansatz(file.pair.first, second)).scores()
    assert abs(scores["loss"]).max() < 1e-9


@pytest.mark.parametrize("make", experiments.RAMPS.values())
def test_the_ramps_start_from_a_pair(make):
    _, _, systems, keywords = make()
    system = symlax.workflows.fit_pair.with_numbers(next(iter(systems.values())), {"eps": 0})
    assert symlax.verify(system, *keywords["start"]).verdict in ("genuine", "partial")


def test_the_r_term_vanishes_on_a_proved_r_and_not_on_its_negative():
    exact = symlax.r_matrix(SYSTEMS / "mechanics" / "harmonic-oscillator.toml")
    lax, r = (m.xreplace(dict(exact.system.parameters)) for m in (exact.lax, exact.solution.r))
    columns = dict(zip((q, p), np.random.default_rng(0).normal(size=(2, 9)), strict=True))

    def tensor(matrix):
        return torch.tensor(evaluate(list(matrix), columns).T)

    brackets = tensor(exact.system.brackets).reshape(2, 2, -1)
    poisson = losses.poisson_side(
        torch.stack([tensor(lax.diff(v)) for v in (q, p)])[None], brackets
    )
    found = [losses.r_term(tensor(lax)[None], poisson, s * tensor(r)[None]).item() for s in (1, -1)]
    assert found[0] < 1e-20 and found[1] > 1


def test_no_function_of_the_ansatz_is_pruned():
    _, _, system, keywords = experiments.kdv()
    assert len(learner(system, keywords["ansatz"]).second.shape.functions) == 10
