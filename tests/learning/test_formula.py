"""An exact formula where there is one, and none where there is not."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import symlax
from symlax.errors import InputError
from symlax.learning.formula import simplest_near
from symlax.reading import as_system

FOUR = [(0.5,), (1,), (1.5,), (2,)]


def test_henon_heiles_with_its_parameter_as_a_symbol(henon_heiles, learned):
    assert sp.expand(learned.hamiltonian - henon_heiles.formula) == 0
    assert learned.system.symbols == (sp.Symbol("a"),)
    assert learned.formula.error < 1e-7
    assert "not of the data" in " ".join(repr(learned).split())


@pytest.mark.parametrize(
    ("formula", "values", "terms"),
    [
        ("p1**2/(2*a) + a**2*q1**2/2 + 3*q1**4/7", FOUR, []),
        ("p1**2/2 + q1**6/6 + q1**2*p1**2 + q1**2", [()], []),
        ("p1**2/2 + 1.3721*q1**2 + q1**4/1000", [()], []),
        ("p1**2/2 - 2*a*cos(q1) + 2*a", FOUR, ["cos(q1)", "sin(q1)", "cos(2 q1)"]),
    ],
)
def test_exact_formulas(truth, formula, values, terms):
    system = truth(formula, [1.2, 1.2], 0.8)
    found = system.learn(system.orbits(values), terms=terms).hamiltonian
    difference = sp.expand(found - sp.nsimplify(system.formula, rational=True))
    assert not difference.has(*sp.symbols("q1 p1"))


@pytest.mark.parametrize(
    ("formula", "values", "noise"),
    [
        ("p1**2/2 + 2*sqrt(1 + q1**2) - 2", [()], 0),
        ("p1**2/2 + 2*sqrt(1 + q1**2) - 2", [()], 0.01),
        ("p1**2/2 + (1 - exp(-q1))**2 * 3", [()], 0.01),
        ("p1**2/2 + sqrt(a)*q1**2", FOUR, 0),
        ("p1**2/2 + q1**2 + a**4*q1**2", [(0,), (0.5,), (1,)], 0),
    ],
)
def test_no_formula_where_none_fits(truth, formula, values, noise):
    system = truth(formula, [2.6, 2], 1.8)
    result = system.learn(system.orbits(values, noise=noise))
    assert result.hamiltonian is None
    assert result.to_dict()["hamiltonian"] is result.to_dict()["accelerations"] is None
    assert result.best_formula.free_symbols
    assert "not accepted" in repr(result)
    with pytest.raises(InputError, match="no formula"):
        as_system(result)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_one_orbit_gives_the_lowest_degree_that_fits(truth, noise):
    system = truth("(p1**2 + q1**2)/2", [1, 1], 0.5)
    result = system.learn(system.orbits(count=1, noise=noise))
    assert result.hamiltonian == system.formula
    assert "One orbit" in repr(result)


def test_a_coefficient_near_a_simple_one_is_not_taken_for_it(truth):
    system = truth("(p1**2 + q1**2)/2 + 0.25001*q1**4", [1.2, 1.2], 0.8)
    found = system.learn(system.orbits()).hamiltonian
    assert found.coeff(sp.Symbol("q1"), 4) == sp.Rational(25001, 100000)


def test_leapfrog_errors_are_not_taken_for_terms():
    q, p, step, samples = np.linspace(0.3, 1, 6), np.zeros(6), 0.005, []
    for _ in range(6000):
        samples.append([q, p])
        middle = p - step / 2 * (q + q**3)
        q = q + step * middle
        p = middle - step / 2 * (q + q**3)
    q, p = np.array(samples)[::20].transpose(1, 2, 0)
    t, orbit = np.meshgrid(np.arange(300) * 20 * step, range(6))
    x, v = sp.symbols("x v", real=True)
    result = symlax.learn(np.column_stack([a.ravel() for a in (t, q, p, orbit)]), [x], [v])
    assert result.hamiltonian == v**2 / 2 + x**2 / 2 + x**4 / 4
    assert result.system.to_user(result.system.hamiltonian) == result.hamiltonian


@given(st.floats(-1e30, 1e30), st.floats(1e-12, 1e3))
def test_rounding_stays_within_its_margin(value, share):
    margin = (abs(value) + 1e-30) * share
    assert abs(simplest_near(value, margin)[0] - Fraction(value)) <= margin


def test_rounding_seldom_sees_a_simple_number_in_a_random_one():
    values = np.random.default_rng(0).uniform(0.1, 3, 500)
    assert np.mean([simplest_near(value, 1e-7)[1] for value in values]) < 0.01


@pytest.mark.parametrize(
    ("formula", "width", "is_whole"),
    [("p1**2/2 + q1**2 + 41*q1**4/18", 1.2, True), ("p1**2/2 + q1**2/2 - q1**4/24", 0.1, False)],
)
def test_only_what_may_be_a_series_needs_a_second_opinion(truth, formula, width, is_whole):
    system = truth(formula, [width, width], width**2 / 3)
    assert system.learn(system.orbits([()]), degree=4).formula.is_whole is is_whole
