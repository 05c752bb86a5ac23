"""Integrals of mechanical systems, checked with sympy's own differentiation."""

from pathlib import Path

import pytest
import sympy as sp

import symlax
from symlax.proof.integrals import ProvedIntegrals
from symlax.reading import read_file
from symlax.systems import change_variables, lam

FILES = Path(__file__).parents[1] / "systems" / "mechanics"
GENUINE = [p for p in sorted(FILES.glob("*.toml")) if 'verdict = "genuine"' in p.read_text("utf-8")]


def values(system):
    """An exact point. It lies on the Neumann system's constraints."""
    point = [sp.Rational(n, 7) for n in (2, 3, 6, 6, 2, -3, 5, 4)]
    return dict(zip(system.variables, point, strict=False)) | {lam: sp.Rational(5, 3)}


def at_point(expression, system):
    return sp.N(
        expression.xreplace(dict(system.parameters)).xreplace(values(system)), 40, chop=1e-30
    )


def rate(f, system):
    return sum(f.diff(lhs.variable) * rhs for lhs, rhs in system.equations)


def spelt_out(formula, result):
    return formula.xreplace(
        dict(zip(result.names, result.integrals + result.dependent, strict=True))
    )


@pytest.mark.parametrize("path", GENUINE, ids=lambda path: path.stem)
def test_the_spectrum_gives_enough_integrals_and_everything_in_terms_of_them(path):
    result, file = symlax.integrals(path), read_file(path)
    system = file.system
    assert result.proves_integrability
    assert all(abs(at_point(rate(f, system), system)) < 1e-25 for f in result.integrals)
    assert result.brackets.is_zero_matrix
    assert result.hamiltonian.free_symbols <= set(result.names)
    assert abs(at_point(spelt_out(result.hamiltonian, result) - system.hamiltonian, system)) < 1e-25
    assert result.spectral_curve.free_symbols <= {*result.names, lam, result.eigenvalue}
    curve = spelt_out(result.spectral_curve, result).subs(result.eigenvalue, 3)
    matrix = (3 * sp.eye(file.pair.first.rows) - file.pair.first).applyfunc(
        lambda entry: at_point(entry, system)
    )
    assert abs(sp.expand(at_point(curve, system) - matrix.det())) < 1e-25


def test_long_integrals_commute_by_an_r_matrix(monkeypatch):
    chain = symlax.discover("H = sum_i (p_i^2/2 + 2 exp(q_i - q_{i+1})/3); N = 4")
    multiplied_out = symlax.integrals(chain).to_dict()
    proved, prove = [], ProvedIntegrals.prove_involution
    monkeypatch.setattr("symlax.conserved.mechanics._LONG", 0)
    monkeypatch.setattr(ProvedIntegrals, "prove_involution", lambda *a: proved.append(prove(*a)))
    assert symlax.integrals(chain).to_dict() == multiplied_out
    assert proved == [True]


def test_an_r_matrix_speaks_only_of_what_the_spectrum_determines():
    system = symlax.as_system("H = (px^2 + py^2)/2")
    x, y, px, py = system.variables
    f, g = sp.symbols("f g")

    def commute(diagonal, integrals, trace, determinant):
        pair = symlax.Pair(sp.ImmutableMatrix(sp.diag(*diagonal)), sp.ImmutableMatrix(sp.zeros(2)))
        proof = ProvedIntegrals(system, pair, lambda _: None)
        named = dict(zip((f, g), integrals, strict=True))
        return proof.prove_involution(named, [determinant, -trace, sp.S.One])

    spin = x * py - y * px
    assert commute([px, py], [px, py], f + g, f * g)
    assert not commute([px, py], [px, spin], f + g, f * g)  # a false claim
    assert not commute([px, py], [px, spin], f + py, f * py)  # the state in a coefficient
    assert not commute([px, 2 * px], [px, spin], 3 * f, 2 * f**2)  # it does not see g
    assert not commute([px, spin], [px, spin], f + g, f * g)  # there is no r-matrix


def test_the_set_is_tidy_and_casimirs_are_kept_whole():
    result = symlax.integrals(FILES / "lagrange-top.toml")
    m1, m2, m3, g1, g2, g3 = result.system.variables
    casimirs = {g1**2 + g2**2 + g3**2, g1 * m1 + g2 * m2 + g3 * m3}
    assert set(result.integrals) == {m3, m1**2 + m2**2 + 2 * g3, *casimirs}
    assert {spelt_out(name, result) for name in result.casimirs} == casimirs


def test_integrals_with_poles_come_in_partial_fractions():
    result = symlax.integrals(FILES / "calogero-moser-3.toml")
    q1, q2, q3, p1, p2, p3 = result.system.variables
    cubic = p1 * p2 * p3 - p1 / (q2 - q3) ** 2 - p2 / (q1 - q3) ** 2 - p3 / (q1 - q2) ** 2
    assert result.integrals[2] == cubic


def test_mixed_variables_with_shared_constraints():
    file = read_file(FILES / "neumann.toml")
    mixing = sp.eye(6) + sp.Matrix(6, 6, lambda i, j: int(j == (i + 2) % 6))
    change = change_variables(file.system, mixing, list("abcdef"))
    assert symlax.integrals(change.system, change.forward(file.pair)).proves_integrability


def test_a_pair_on_an_elliptic_curve():
    lax = [["w3 m3", "lam m1 - I w2 m2"], ["lam m1 + I w2 m2", "-w3 m3"]]
    pair = symlax.complete("euler-top", lax, curve=["w2^2 = lam^2 + 1", "w3^2 = lam^2 + 2"])
    result = symlax.integrals(pair)
    f1, f2 = result.names
    assert result.spectral_curve == result.eigenvalue**2 - f1 * lam**2 - f2


def test_a_fake_pair_proves_nothing():
    for path in FILES.glob("fake-*.toml"):
        if "integrable = false" in path.read_text("utf-8"):
            assert not symlax.integrals(path).proves_integrability


@pytest.mark.parametrize(
    ("name", "degree", "count", "integrable"),
    [
        ("henon-heiles", 6, 1, False),
        ("henon-heiles-kaup-kupershmidt", 5, 1, False),
        ("henon-heiles-kaup-kupershmidt", 6, 2, True),
        ("kovalevskaya-top", 3, 3, False),
        ("kovalevskaya-top", 4, 4, True),
        ("heavy-top", 4, 3, False),
        ("lorenz", 6, 0, False),
        ("toda-open-3", 3, 3, True),
        ("calogero-moser-3", 2, 2, False),
        ("neumann", 4, 2, True),
        ("pendulum", 2, 1, True),
    ],
)
def test_without_a_pair(name, degree, count, integrable):
    result = symlax.integrals(name, degree=degree)
    assert (len(result.integrals), result.proves_integrability) == (count, integrable)
    assert all(
        abs(at_point(rate(f, result.system), result.system)) < 1e-25 for f in result.integrals
    )


def test_the_runge_lenz_vector_and_its_brackets():
    result = symlax.integrals("H = (px^2 + py^2)/2 - k/sqrt(x^2 + y^2)", degree=3)
    assert (len(result.integrals), len(result.dependent)) == (3, 1)
    gradients = sp.Matrix(result.integrals).jacobian(result.system.variables)
    brackets = gradients * result.system.brackets * gradients.T
    assert not result.brackets.is_zero_matrix
    assert (spelt_out(result.brackets, result) - brackets).applyfunc(sp.simplify).is_zero_matrix


def test_an_ode_needs_one_integral_fewer_than_its_dimension():
    assert symlax.integrals("a' = b c; b' = -a c; c' = a b", degree=2).proves_integrability
    assert not symlax.integrals("a' = b; b' = -a; c' = a c^2 + 1", degree=3).proves_integrability


def test_names_avoid_the_users_own():
    result = symlax.integrals("H = p^2/2 + mu q^2 + F1 q", degree=2)
    assert [name.name for name in result.names] == ["G1"]


def test_a_time_limit_keeps_the_smaller_search():
    result = symlax.integrals("toda-periodic-4", degree=10, time_limit=1e-6)
    assert "time limit" in result.summary
    assert result.found.degree != 10
