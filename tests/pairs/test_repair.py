import pytest
import sympy as sp

import symlax
from symlax import Pair, lam
from symlax.pairs.gauge import with_lam

KDV = "u_t + 6 u u_x + u_xxx = 0"


def largest_change(before, after):
    differences = (sp.expand(entry) for entry in sp.Matrix(after - before))
    parts = (d.as_coefficients_dict(*d.free_symbols).values() for d in differences if d != 0)
    return max((abs(complex(c)) for part in parts for c in part), default=0)


def test_a_wrong_sign(path_of, example):
    result = symlax.repair(path_of("wrong-kdv-sign"))
    u = sp.Symbol("u")
    assert result.pair == example("kdv").pair
    assert [change[:5] for change in result.changes] == [("A_t", 1, 2, 2 * u, -2 * u)]


@pytest.mark.parametrize(
    "name", ["wrong-heisenberg-paper-44", "wrong-heisenberg-paper-44-misprints"]
)
def test_equation_44(path_of, example, vanishes, name):
    result = symlax.repair(path_of(name))
    assert result.pair == example("partial-heisenberg-no-parameter").pair
    assert result.with_lam.verdict == "genuine"
    assert vanishes(result.with_lam.A_x.subs(lam, 1) - result.A_x)


def test_misprints_in_both_matrices(path_of):
    result = symlax.repair(path_of("wrong-harmonic-oscillator-as-printed"))
    assert result.verdict == "genuine"
    assert [change[:3] for change in result.changes] == [("L", 2, 2), ("M", 2, 1)]
    assert (result.L[1, 1], result.M[1, 0]) == (-sp.Symbol("q"), 3)


def test_other_conventions(path_of):
    top = symlax.repair(path_of("wrong-euler-top-opposite-sign"))
    assert (top.verdict, top.convention, top.M) == ("genuine", "M is negated", -top.given.second)
    field = symlax.repair(path_of("wrong-sine-gordon-opposite-convention"))
    assert (field.verdict, field.holds_if) == ("genuine", "both matrices are negated")


@pytest.mark.parametrize(
    ("name", "sign", "reach"),
    [
        ("wrong-harmonic-oscillator-rounded", 1, 0.06),
        ("sine-gordon-rounded", 1, 0.1),
        ("chiral-rounded", -1, 0.02),
    ],
    ids=["equation 29", "equation 50", "equation 53"],
)
def test_rounded_decimals(path_of, name, sign, reach):
    result = symlax.repair(path_of(name))
    assert (result.with_lam or result).verdict == "genuine"
    assert largest_change(result.given.first, result.pair.first) < reach
    assert largest_change(sign * result.given.second, result.pair.second) < reach


def test_decimals_become_the_fractions_and_roots_they_stand_for():
    u = sp.Symbol("u")
    first = [["0", "1"], ["lam - 0.167*u", "0"]]
    second = [
        ["0.167*u_x", "-4*lam - 0.333*u"],
        ["-4*lam^2 + 0.333*lam*u + 0.056*u^2 + 0.167*u_xx", "-0.167*u_x"],
    ]
    assert symlax.repair("u_t + u*u_x + u_xxx = 0", first, second).A_x[1, 0] == lam - u / 6
    lax, partner = [["p", "1.414*q"], ["1.414*q", "-p"]], [["0", "0.707"], ["-0.707", "0"]]
    assert symlax.repair("H = p^2/2 + q^2", lax, partner).M[0, 1] == sp.sqrt(2) / 2


@pytest.mark.parametrize("name", ["nls", "boussinesq", "lagrange-top", "toda-periodic-3"])
@pytest.mark.parametrize("which", [0, 1])
def test_one_doubled_term_is_found(example, name, which):
    file = example(name)
    matrices = [sp.Matrix(file.pair.first), sp.Matrix(file.pair.second)]
    matrices[which][1, 0] += sp.Add.make_args(matrices[which][1, 0])[0]
    result = symlax.repair(file.system, tuple(matrices))
    assert (result.verdict, len(result.changes)) == ("genuine", 1)


def test_a_lost_subscript_is_restored(example):
    file = example("hunter-saxton")
    first = file.pair.first.subs(sp.Symbol("u_xx"), sp.Symbol("u"))
    assert symlax.repair(file.system, first, file.pair.second).pair == file.pair


def test_a_system_off_the_integrable_family_is_not_repaired(path_of):
    result = symlax.repair(path_of("wrong-henon-heiles-off-family"))
    assert (result.verdict, result.changes, result.succeeded) == ("wrong", [], False)


def test_a_genuine_pair_is_left_alone(path_of, example):
    result = symlax.repair(path_of("nls"))
    assert (result.pair, result.changes) == (example("nls").pair, [])


@pytest.mark.parametrize(
    "name",
    ["partial-heisenberg-no-parameter", "partial-kdv-constant-gauge", "partial-kdv-lam-identity"],
)
def test_a_parameter_is_inserted(path_of, name):
    assert symlax.repair(path_of(name)).verdict == "genuine"


@pytest.mark.parametrize(
    ("name", "value"),
    [("kdv", 0), ("nls", 0), ("kaup-newell", 2), ("three-wave", 3), ("principal-chiral-su2", 3)],
)
def test_a_frozen_parameter_comes_back(example, vanishes, name, value):
    file = example(name)
    frozen = with_lam(file.pair, sp.Integer(value))
    result = symlax.repair(file.system, frozen)
    assert result.verdict == "genuine"
    assert vanishes(result.A_x.subs(lam, result.spectral.value) - frozen.first)


@pytest.mark.parametrize(
    "name", ["partial-arbitrary-flow", "partial-one-of-two-equations", "fake-gkdv-abelian"]
)
def test_no_parameter_where_none_helps(example, name):
    file = example(name)
    result = symlax.repair(file)
    assert (result.pair, result.spectral, result.succeeded) == (file.pair, None, False)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([[0]], [[0]]),
        ([["u"]], [[0]]),
        ([[0, 0], [0, 0]], [[0, "u"], [0, 0]]),
        ([[0, "u"], [0, 0]], [[0, 0], [0, 0]]),
    ],
)
def test_trivial_pairs_stay_trivial(first, second):
    assert symlax.repair(KDV, first, second).verdict in ("wrong", "fake")


def test_a_repair_never_trades_a_pair_for_a_fake():
    pair = Pair(*map(sp.ImmutableMatrix, ([[0, 1], [lam - sp.Symbol("u"), 0]], [[0, lam], [1, 0]])))
    assert symlax.repair("u_t = u_xx + u^2", pair).verdict == "wrong"
