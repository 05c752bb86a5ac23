import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import symlax
from symlax import InputError, Pair, lam

KDV = "u_t + 6 u u_x + u_xxx = 0"
u, u_x = sp.symbols("u u_x")
ENTRIES = st.sampled_from([0, 1, -2, lam, u, u_x, lam * u + 1, u**2])


@pytest.fixture(scope="module")
def schrodinger():
    return symlax.complete(KDV, [["0", "1"], ["lam - u", "0"]])


def test_schrodinger_and_akns_forms_of_kdv(schrodinger, gauged, vanishes):
    akns = symlax.complete(KDV, [["lam", "u"], ["-1", "-lam"]])
    result = symlax.compare(schrodinger, akns)
    assert (result.outcome, result.change[:2], result.rest) == ("equivalent", (lam**2, lam), None)
    assert vanishes(gauged(akns.system, schrodinger.A_x.subs(lam, lam**2), result.g) - akns.A_x)
    assert symlax.compare(akns, schrodinger).change[:2] == (lam, lam**2)
    assert symlax.gauge(schrodinger, g=result.g, lam=lam**2).pair == akns.pair


@settings(max_examples=12)
@given(ENTRIES, ENTRIES, st.sampled_from([lam, 2 * lam + 1, 1 / lam, -(lam**2)]))
def test_a_gauge_keeps_the_verdict_and_is_found_again(schrodinger, gauged, vanishes, a, b, change):
    g = sp.Matrix([[1, a], [0, 1]]) * sp.Matrix([[1, 0], [b, 1]])
    image = symlax.gauge(schrodinger, g=g, lam=change)
    assert image.verdict == "genuine"
    assert vanishes(gauged(image.system, schrodinger.A_x.subs(lam, change), g) - image.A_x)
    result = symlax.compare(schrodinger, image)
    assert (result.outcome, result.change.first) == ("equivalent", change)
    assert vanishes(gauged(image.system, schrodinger.A_x.subs(lam, change), result.g) - image.A_x)


@pytest.mark.parametrize(
    "name", ["heisenberg", "sine-gordon", "tzitzeica", "neumann", "volterra-5"]
)
def test_other_systems(example, name):
    file = example(name)
    g = sp.eye(file.pair.first.rows)
    g[0, 1] = lam * file.system.variables[0]
    image = symlax.gauge(file, g=g, lam="3*lam")
    assert image.verdict == "genuine"
    result = symlax.compare(file, image)
    assert (result.outcome, result.rest) == ("equivalent", None)
    again = symlax.gauge(file, g=result.g, lam=result.change.first)
    assert symlax.compare(again, image).g == sp.eye(g.rows)


def test_a_gauge_outside_the_ansatz(schrodinger, gauged, vanishes):
    image = symlax.gauge(schrodinger, g=[["1/(u + 1)", "u_xx^3"], ["0", "1"]])
    result = symlax.compare(schrodinger, image)
    assert vanishes(gauged(image.system, schrodinger.A_x, result.g) - image.A_x)


def test_two_forms_of_toda():
    system = "H = (p1^2 + p2^2)/2 + exp(q1 - q2)"
    symmetric = symlax.complete(system, [["p1", "exp((q1 - q2)/2)"], ["exp((q1 - q2)/2)", "p2"]])
    triangular = symlax.complete(system, [["p1", "exp(q1 - q2)"], ["1", "p2"]])
    g = symlax.compare(symmetric, triangular).g
    assert sp.simplify(g * symmetric.L - triangular.L * g).is_zero_matrix


def test_a_change_of_lam_on_a_curve(schrodinger):
    first, second = (symlax.gauge(schrodinger, lam=value) for value in ("lam^2", "lam^3 + 1"))
    (relation,) = symlax.compare(first, second).change.curve
    assert sp.expand(relation**2 - (lam**2 - sp.Symbol("mu") ** 3 - 1) ** 2) == 0


def test_the_other_sheet_of_a_curve(path_of):
    result, w1 = symlax.complete(path_of("landau-lifshitz-elliptic")), sp.Symbol("w1")
    flipped = Pair(*(m.subs(w1, -w1) for m in result.matrices), result.pair.curve)
    assert symlax.compare(result, flipped).outcome == "equivalent"


def test_fields_may_have_other_names(schrodinger):
    other = symlax.complete("w_t + 6 w w_x + w_xxx = 0", [["lam", "w"], ["-1", "-lam"]])
    assert symlax.compare(schrodinger, other).outcome == "equivalent"


def test_a_fixed_lam_is_a_special_case(schrodinger, path_of):
    result = symlax.compare(schrodinger, path_of("partial-kdv-lam-identity"))
    assert (result.outcome, result.change.first) == ("special case", 1)
    assert result.rest[0] == lam * sp.eye(2)


def test_invariants_tell_pairs_apart(schrodinger, path_of):
    result = symlax.compare(schrodinger, path_of("fake-kdv-abelian"))
    assert (result.outcome, result.g) == ("different", None)
    assert [invariant[1:] for invariant in result.invariants] == [(0, 2)]
    sizes = symlax.compare(path_of("euler-top"), path_of("euler-top-manakov"))
    assert sizes.invariants == [("size", 2, 3)]


def test_the_dual_pair_is_pointed_out(example):
    file = example("boussinesq")
    result = symlax.compare(file, (-file.pair.first.T, -file.pair.second.T))
    assert result.outcome == "different"
    assert "dual" in result.reason


def test_solvable_pairs_may_stay_undecided():
    first = symlax.complete(KDV, [["0", "u"], ["0", "0"]])
    second = symlax.complete(KDV, [["0", "u + lam"], ["0", "0"]])
    assert symlax.compare(first, second).outcome == "undecided"


def test_bad_input_is_named(schrodinger, path_of):
    for options, message in [
        ({"g": [["u", "1"], ["u^2", "u"]]}, "not invertible"),
        ({"g": sp.eye(3)}, "3×3 but A_x is 2×2"),
        ({"g": [["1", "k"], ["0", "1"]]}, "'k' is not declared"),
        ({"lam": "u"}, "constant"),
        ({}, "no gauge"),
    ]:
        with pytest.raises(InputError, match=message):
            symlax.gauge(schrodinger, **options)
    with pytest.raises(InputError, match="second pair does not belong"):
        symlax.compare(schrodinger, path_of("wrong-kdv-sign"))
