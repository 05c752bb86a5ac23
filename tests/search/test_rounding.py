import pickle
import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import symlax
from symlax import Ansatz, lam
from symlax.ansatz.bases import Level
from symlax.ansatz.chart import Chart
from symlax.rounding.coefficients import Coefficients
from symlax.rounding.gauge import are_alike, sparse_gauges, well_conditioned
from symlax.rounding.grouping import Writer, width
from symlax.rounding.rounder import round_pair
from symlax.rounding.tidy import Tidier
from symlax.runner import Deadline
from symlax.search.sparsity import EquationTerms
from symlax.search.trials import DenseTrial
from symlax.search.unmixing import unmix
from symlax.solving.curves import parametrise, spectral_curve
from symlax.solving.elimination import GuidedElimination
from symlax.solving.guided_field import GuidedField, RoundingError
from symlax.solving.stages import Engine, Stage
from symlax.solving.states import gaussian

disguised = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/disguise.py"))["disguised"]
x, y = sp.symbols("x y")
T = np.exp(0.5j) / 1.2


def solved(polynomials, point):
    field = GuidedField({})
    equations = [
        [(field.ring(c), (0,) * i + (1,) * j) for (i, j), c in sp.Poly(p, x, y).terms()]
        for p in polynomials
    ]
    state = GuidedElimination(field, np.array(point), {})
    state.solve(equations)
    parametrise(state)
    return state, [field.ring.to_sympy(state.values[k]) for k in (0, 1)]


@pytest.mark.parametrize(
    ("curve", "point", "is_rational"),
    [
        (x**2 + y**2 - 1, (np.cos(T), np.sin(T)), True),
        (x**2 + y**2 - 1009 * 13, (13117**0.5 * np.cos(T), 13117**0.5 * np.sin(T)), True),
        (x**2 + y**2 - 3, (3**0.5 * np.cos(T), 3**0.5 * np.sin(T)), False),
        (x**2 - 2 * y**2, (-(2**0.5) * T, T), False),
        (x**3 - y**5, (T**5, T**3), True),
        ((y**2 - x**2 * (x + 1)) * (x - y), (T**2 - 1, T * (T**2 - 1)), True),
    ],
    ids=["circle", "large", "no-rational-point", "two-lines", "cusp", "node"],
)
def test_curves_of_genus_0_are_parametrised(curve, point, is_rational):
    state, values = solved([curve], point)
    assert not state.relations
    assert len(state.field.parameters) == 1
    assert sp.simplify(curve.xreplace({x: values[0], y: values[1]})) == 0
    np.testing.assert_allclose([state.field.numbers(state.values[k]) for k in (0, 1)], point)
    roots = [p for p in sp.Tuple(*values).atoms(sp.Pow) if not p.exp.is_Integer]
    assert (not roots) == is_rational
    assert not sp.Tuple(*values).has(sp.I)


def test_an_elliptic_curve_stays_a_curve():
    state, _ = solved([y**2 - x**3 - x - 1], (T, (T**3 + T + 1) ** 0.5))
    [relation] = spectral_curve(state)
    assert relation.parts()[0].total_degree() == 3


def test_a_point_that_solves_nothing_is_refused():
    with pytest.raises(RoundingError):
        solved([x * y - 1, x - y], (T, T))


@pytest.fixture(scope="module")
def kdv():
    stage = Stage(symlax.as_system("kdv"), Ansatz(), Level(1), Engine())
    report = DenseTrial(stage.batch_solver, stage.problem(2))(1.0, np.random.default_rng(0))
    return stage, report.candidates[-1]


@settings(max_examples=8)
@given(st.integers(0, 2**32))
def test_any_gauge_rounds_to_the_same_pair(kdv, seed):
    stage, candidate = kdv
    gauge = gaussian(np.random.default_rng(seed), 2, 2) + 2 * np.eye(2)
    matrices = gauge @ candidate.matrices @ np.linalg.inv(gauge)
    pair = round_pair(stage.table, stage.judge, matrices, candidate.merit).pair
    assert sp.expand(pair.first[0, 1] * pair.first[1, 0]) == lam - sp.Symbol("u")


def test_a_rounded_pair_can_travel_to_a_worker(kdv):
    stage, candidate = kdv
    rounded = round_pair(stage.table, stage.judge, candidate.matrices, candidate.merit)
    assert pickle.loads(pickle.dumps(rounded)).pair == rounded.pair


def test_rounding_gives_up_past_the_time_limit(kdv):
    stage, candidate = kdv
    with Deadline(1e-9):
        assert round_pair(stage.table, stage.judge, candidate.matrices, candidate.merit) is None


def field_in_x_and_y():
    field = GuidedField({x: 0.7, y: 1.3})
    field.parameters.append(field.ring(x).support()[0])
    return field, field.ring, field.parameters[0]


def test_tidying_stops_at_the_time_limit_with_the_pair_that_it_has():
    field, ring, _ = field_in_x_and_y()
    given = {(0, 0, 1): ring(6 * x + 12), (0, 1, 0): ring(1 / (3 * x + 6) ** 2)}
    tidier = Tidier(field, 1, 2, gauge=True, scale=False)
    with Deadline(1e-9):
        assert {entry.element for entry in tidier(given).values()} == set(given.values())
    assert [len(entry.shape.numbers) for entry in tidier(given).values()] == [1, 1]


@pytest.mark.parametrize("image", [sp.S(3), 1 / x, (x + y) / (2 - x), sp.I * x + sp.sqrt(2)])
@pytest.mark.parametrize("given", [x**3 / 2 - y, (x + sp.I) / (y * x**2 + 1), 1 / (x - y), x / y])
def test_a_substitution_agrees_with_sympy(given, image):
    field, ring, index = field_in_x_and_y()
    expected = ring(given.xreplace({x: image}))
    assert field.substitute(ring(given), index, ring(image)) == expected


@pytest.mark.parametrize(("given", "image"), [(1 / (x - 3), 3), (y / (x**2 + 1), sp.I)])
def test_a_substitution_refuses_a_pole(given, image):
    field, ring, index = field_in_x_and_y()
    with pytest.raises(RoundingError):
        field.substitute(ring(given), index, ring(image))


def test_equal_coefficients_are_one_object():
    _, ring, _ = field_in_x_and_y()
    held, values = (
        Coefficients(ring),
        [-sp.S(2) / 3, 4 - 6 * x, (sp.I * x + y) / (2 * x + 1), 1 / x],
    )
    for a in values:
        assert held(ring(a)).element == ring(a)
        for b in values:
            assert held(ring(a)) * held(ring(b)) ** -2 is held(ring(a / b**2))


PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])


def test_conditioning_undoes_a_lopsided_gauge():
    gauges = np.array([np.eye(2), [[1e3, 0], [0, 1]], [[1, 300], [0.01j, 2]]])[:, None]
    conditioned = well_conditioned(gauges @ PAULI @ np.linalg.inv(gauges))
    np.testing.assert_allclose(np.linalg.norm(conditioned, axis=(2, 3)), 2**0.5, rtol=0.01)
    np.testing.assert_allclose(
        conditioned[:, 0] @ conditioned[:, 1], 1j * conditioned[:, 2], atol=1e-9
    )


@pytest.mark.parametrize(
    ("sizes", "units", "kinds"),
    [((1, 1, 1), (1, 1, 1), 1), ((1, 1, 1j), (1, 1, 1), 2), ((1, 1, 1), (1, 2, 3), 3)],
    ids=["isotropic", "one-axis-compact", "other-units"],
)
def test_only_gauges_that_a_symmetry_relates_are_alike(sizes, units, kinds):
    spin = PAULI * np.array(sizes)[:, None, None]
    table = SimpleNamespace(split=3, units=np.tile(units, 2))
    axes = sparse_gauges(np.concatenate([spin, 0.3 * spin]))[:3]
    assert len({tuple(are_alike(a, b, table) for b in axes) for a in axes}) == kinds


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("6*lam*u + 4*lam*u_x", "lam*(6*u + 4*u_x)"),
        ("u/(lam - 1) + u_x/(lam + 1)", "u/(lam - 1) + u_x/(lam + 1)"),
        ("(lam**2*u_x - u_x)/(3*u + 3)", "u_x*(lam**2 - 1)/(3*(u + 1))"),
        ("lam*sin(2*u)*u_x/cos(u) + I*u_t", "2*lam*u_x*sin(u) + I*u_t"),
    ],
)
def test_an_entry_is_written_narrowly_and_knows_its_width(given, expected):
    system = symlax.as_system("sine-gordon")
    names = {"lam": lam, **{str(v): v for v in system.variables}}
    given, expected = sp.sympify([given, expected], names)
    chart = Chart(system, [given])
    element = chart(given)
    written = Writer(chart)(element)
    assert chart(written.expression()) == element
    assert written.width == width(written.expression()) <= width(expected)


@pytest.mark.parametrize("name", ["manakov", "kovalevskaya-top", "volterra-5", "neumann"])
def test_unmixing_recovers_the_sparsity(name, file):
    system = symlax.as_system(file(name))
    mixed = disguised(system, random.Random(0))
    assert len(EquationTerms.of(mixed)) > 3 * len(EquationTerms.of(system))
    assert len(EquationTerms.of(unmix(mixed).system)) <= 1.2 * len(EquationTerms.of(system))
    assert unmix(system) is None
