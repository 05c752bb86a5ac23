import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symlax
from symlax import Ansatz
from symlax.ansatz.bases import Level
from symlax.solving import tuning
from symlax.solving.damping import ALWAYS, ROUGH
from symlax.solving.dense import Arrays, TorchBackend
from symlax.solving.generated import GeneratedProblem
from symlax.solving.solver import SparseSolver
from symlax.solving.stages import Engine, Stage
from symlax.solving.starts import field_starts
from symlax.solving.states import gaussian


@pytest.fixture(scope="module")
def stage():
    return Stage(symlax.as_system("nls"), Ansatz(size=2), Level(1), Engine())


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_numba_and_torch_take_the_same_steps(stage, seed):
    problem = stage.problem(2)
    starts, held = field_starts(problem, stage.terms.split, 11, np.random.default_rng(seed))
    ours, theirs = (
        backend(problem.equations)(starts, held, 0.1, 4)
        for backend in (SparseSolver, TorchBackend("cpu"))
    )
    np.testing.assert_allclose(ours.points, theirs.points, atol=1e-8)
    np.testing.assert_allclose(ours.costs, theirs.costs, rtol=1e-6, atol=1e-12)


def test_single_precision_reaches_the_same_solutions():
    stage = Stage(symlax.as_system("boussinesq"), Ansatz(), Level(1), Engine())
    problem = stage.problem(3)
    assert problem.count > tuning.SINGLE_PRECISION_UNKNOWNS
    starts, held = field_starts(problem, stage.terms.split, 64, np.random.default_rng(0))
    rough, fine = (problem.solve(starts, held, 0.1, 60, rough=flag) for flag in (True, False))
    reached = rough.costs < ROUGH
    assert (reached == fine.solved).mean() > 0.9
    assert reached.any()
    # Its costs are true, and not the rounding errors' luck.
    assert (problem.solve(rough.points[reached], np.array(ALWAYS), 0.1, 1).costs < 2 * ROUGH).all()
    assert rough.steps.sum() < fine.steps.sum()


def test_a_demanded_commutator_has_its_size_and_the_pair_is_flat(stage):
    problem, draw = stage.problem(2), np.random.default_rng(0)
    left, right = gaussian(draw, 2, stage.terms.count)
    weights = gaussian(draw, 2, 2)
    starts = field_starts(problem, stage.terms.split, 64, draw, most_pins=1)
    outcome = problem.non_abelian(left, right, weights, 4.0)(*starts, 0.1, 60)
    points = outcome.points[outcome.solved]
    a, b = (np.einsum("f,sfij->sij", mix, problem.matrices(points)) for mix in (left, right))
    sizes = ((a @ b - b @ a) * weights).sum(axis=(1, 2))
    assert len(sizes) > 8
    assert abs(sizes[0]) > 0.1
    np.testing.assert_allclose(sizes, sizes[0], rtol=1e-8)
    assert problem.solve(points, np.array(ALWAYS), 0.1, 1).solved.all()


def test_a_start_does_not_depend_on_its_neighbours(stage):
    problem = stage.problem(2)
    starts, held = field_starts(problem, stage.terms.split, 30, np.random.default_rng(0))
    together = problem.solve(starts, held, 0.1, 60)
    alone = problem.solve(starts[17:18], held[17:18], 0.1, 60)
    assert (together.points[17] == alone.points[0]).all()
    assert together.solved.any()
    assert (together.points == starts)[held == ALWAYS].all()


@pytest.mark.parametrize("device", [None, "cpu"])
def test_generated_code_and_tables_give_the_same_matrices_and_ranks(stage, device):
    filling = stage.filling(2)
    generated = GeneratedProblem.of(filling, Arrays(device))
    layout, units = filling.linear
    points = gaussian(np.random.default_rng(1), 8, layout.count)
    np.testing.assert_allclose(
        generated.matrices(points * units), layout.matrices(points), atol=1e-12
    )
    outcome = generated.solve(points * units, np.array(0), 0.1, 60)
    tabled = stage.batch_solver.problem(layout)
    assert outcome.solved.any()
    flat = outcome.points[outcome.solved] / units
    assert tabled.count == layout.count
    assert (tabled.solve(flat, np.array(ALWAYS), 0.1, 1).costs < 1e-20).all()


@pytest.mark.parametrize("name", ["kdv", "euler-top", "tzitzeica"])
def test_the_torch_back_end_finds_pairs(name, discover):
    assert discover(name, backend="torch", device="cpu").verdict == "genuine"


def test_a_device_that_torch_lacks_is_named(discover):
    with pytest.raises(symlax.InputError, match="nowhere"):
        discover("kdv", backend="torch", device="nowhere")
