"""The default network on many kinds of system, and what can be asked of it."""

import itertools
import json
import math

import numpy as np
import pytest
import torch

from symlax import hamiltonian_system
from symlax.errors import InputError
from symlax.learning import training
from symlax.learning.selection import Search

POINTS = np.random.default_rng(0).uniform(-0.2, 0.2, (20, 5)) + np.eye(5)[4] / 2
GRID = list(itertools.product([0.2, 0.5, 0.8], repeat=2))


@pytest.mark.parametrize(
    ("formula", "box", "top", "values", "value", "bound"),
    [
        ("p1**2/2 + (1 - exp(-a*q1))**2", [0, 1.3], 0.8, [(0.5,), (1,), (2,), (4,)], (1.5,), 5e-3),
        ("p1**2/(2*a**2) + a*(1 - cos(q1))", [3, 0], 0.8, [(0.5,), (1,), (2,)], (0.75,), 1e-3),
        (
            "p1**2/2 + (q1 - a)**2/2 + (q1 - a)**4",
            [0.01, 2],
            1.5,
            [(0,), (0.1,), (0.3,)],
            (0.2,),
            1e-3,
        ),
        ("(p1**2 + q1**2)/2 + a*q1**4", [1, 1], 0.5, [(0.2,), (1,)], (0.6,), 1e-4),
        ("(p1**2 + q1**2)/2 + a*q1**4 + b*q1**2*p1**2", [1, 1], 0.5, GRID, (0.3, 0.7), 1e-3),
        ("((p1 + q2)**2 + p2**2 + q1**2 + q2**4)/2", [1] * 4, 0.5, [()], (), 1e-3),
        (
            "(p1**2 + p2**2 + p3**2)/2 + exp(q1) + exp(q2 - q1) + exp(q3 - q2) + exp(-q3) - 4",
            [0.7] * 6,
            1,
            [()],
            (),
            1e-3,
        ),
    ],
    ids=["Morse", "pendulum", "moving well", "two values", "two parameters", "magnetic", "Toda"],
)
def test_defaults_predict_fresh_orbits(truth, formula, box, top, values, value, bound):
    system = truth(formula, box, top)
    result = system.learn(system.orbits(values, 5 if value else 10, seed=7), degree=0)
    assert system.error(result, *value) < bound


def test_potential_error_inside_and_outside(henon_heiles, learned):
    true = hamiltonian_system(henon_heiles.formula, "q1,q2", "p1,p2")
    errors = [learned.potential_error(true, 1 / 6, {"a": a}) for a in (0.3, 0.7, 0, 1)]
    assert max(e.error for e in errors[:2]) < 2e-4
    assert max(e.error for e in errors) < 4e-3
    steeper = hamiltonian_system(henon_heiles.formula * 1.25, "q1,q2", "p1,p2")
    assert learned.potential_error(steeper, 1 / 6, {"a": 0.5}).error == pytest.approx(0.2, rel=1e-3)


def test_an_open_well_is_cut_at_its_saddle(henon_heiles, learned):
    true = hamiltonian_system(henon_heiles.formula, "q1,q2", "p1,p2")
    assert learned.potential_error(true, 5, {"a": 1}).energy == pytest.approx(1 / 6, rel=0.01)


def test_taylor_coefficients_are_the_six_true_ones(learned):
    found = learned.taylor({"a": 0.7})
    true = {tuple(2 * row): 0.5 for row in np.eye(4, dtype=int)}
    true |= {(2, 1, 0, 0): 0.7, (0, 3, 0, 0): -0.7 / 3}
    assert len(found) == 35
    assert found == pytest.approx({power: true.get(power, 0) for power in found}, abs=1e-3)


def test_taylor_coefficients_agree_with_autograd(by_adam):
    point = torch.tensor(POINTS[0], requires_grad=True)
    found, network = by_adam.taylor({"a": POINTS[0, 4]}, about=POINTS[0, :4]), by_adam.torch()
    for power in [(0, 0, 0, 0), (0, 1, 0, 0), (1, 0, 1, 0), (2, 1, 0, 0), (0, 0, 0, 3)]:
        value = network(point)
        for k in np.repeat(range(4), power):
            value = torch.autograd.grad(value, point, create_graph=True)[0][k]
        assert found[power] * math.prod(map(math.factorial, power)) == pytest.approx(value.item())


def test_the_torch_module_gives_the_same_energies_and_true_gradients(learned):
    network, points = learned.torch(), torch.tensor(POINTS, requires_grad=True)
    energies = network(points)
    assert energies.detach().numpy() == pytest.approx(learned.predict(POINTS).H, abs=1e-9)
    energies.sum().backward()
    assert points.grad[:, 2:4].numpy() == pytest.approx(POINTS[:, 2:4], abs=1e-4)
    assert network.net_matrix_0.grad.abs().sum() > 0


def test_points_beyond_the_data_are_marked(learned, data):
    assert learned.predict(data).outside.mean() < 0.001
    points = [
        [0.1, 0, 0, 0, 0.5],
        [0.1, 0, 0, 0, 0.9],
        [3, 0, 0, 0, 0.5],
        [0.4] * 5,
        [0] * 4 + [0.2],
    ]
    assert learned.predict(points).outside.tolist() == [False, True, True, True, False]
    assert (
        pytest.approx(learned.predict(points).H[:1]) == learned.potential([[0.1, 0]], {"a": 0.5}).H
    )


def test_an_ensemble_spreads_as_far_as_it_errs(henon_heiles, learned):
    noisy = henon_heiles.orbits([(0.2,), (0.5,), (0.8,)], noise=0.01)
    ensemble = henon_heiles.learn(noisy, members=5, degree=0)
    near, far = ensemble.predict(POINTS), ensemble.predict(POINTS * 4)
    error = np.abs(near.H - henon_heiles.energy(*POINTS.T)).mean()
    assert error / 5 < near.spread.mean() < error * 5
    assert far.spread.mean() > 10 * near.spread.mean()
    assert learned.predict(POINTS).spread is None


def test_a_logarithmic_parameter_must_be_positive(truth):
    morse = truth("p1**2/2 + (1 - exp(-a*q1))**2", [0, 1], 0.4)
    result = morse.learn(morse.orbits([(0.5,), (1,), (2,)]), degree=0)
    with pytest.raises(InputError, match="log a"):
        result.predict([[0, 0, -1]])


def test_a_stopped_search_resumes_to_the_same_model(
    henon_heiles, data, learned, tmp_path, monkeypatch
):
    path = tmp_path / "run.json"
    first = henon_heiles.learn(data, checkpoint=path, time_limit=1e-9)
    assert not first.is_complete
    made, validate = [], Search._validate
    monkeypatch.setattr(Search, "_validate", lambda *a: made.append(1) or validate(*a))
    assert henon_heiles.learn(data, checkpoint=path).to_dict() == learned.to_dict()
    resumed, made[:] = len(made), []
    henon_heiles.learn(data)
    assert resumed == len(made) - 1
    with pytest.raises(InputError, match="differs in data"):
        henon_heiles.learn(data | {"t": 2 * data["t"]}, checkpoint=path)


def test_a_late_run_cuts_the_ensemble_and_the_epoch_short(
    henon_heiles, data, tmp_path, monkeypatch
):
    monkeypatch.setattr(training, "_GRACE_SECONDS", 0.0)
    late = henon_heiles.learn(data, members=50, time_limit=1e-9)
    assert (len(late.model.members), late.is_complete, late.hamiltonian) == (1, False, None)
    options = {"preset": "paper", "time_limit": 1e-9, "checkpoint": tmp_path / "run.json"}
    assert len(henon_heiles.learn(data, **options).model.members) == 1
    assert json.loads(options["checkpoint"].read_text())["state"]["history"] == []


def test_the_papers_recipe_trains_and_resumes(henon_heiles, data, by_adam, tmp_path):
    assert [member.widths for member in by_adam.model.members] == [(200, 200)] * 2
    assert by_adam.history[1] < by_adam.history[0]
    assert henon_heiles.error(by_adam, 0.5) < 0.6
    options = {"preset": "paper", "members": 2, "epochs": 2, "degree": 0}
    options["checkpoint"] = tmp_path / "run.json"
    assert len(henon_heiles.learn(data, time_limit=1e-9, **options).history) == 1
    assert henon_heiles.learn(data, **options).to_dict() == by_adam.to_dict()
