"""Absolute values hidden in roots, a fixed energy, and hollow blocks beside working ones."""

import pytest
import sympy as sp
from proof.builders import direct_sum, fields, kdv, known, stated

import symlax
from symlax.proof import prove
from symlax.proof.kinks import check_no_kink
from symlax.proof.work import Undecided
from symlax.systems import Pair, lam
from symlax.systems.calculus import SystemRing

PLANE = {"coordinates": ["x", "y"], "momenta": ["px", "py"]}


def kinked(root, line):
    """Two oscillators whose centres jump where the orbit crosses x = y."""
    sign = f"{root}/({line})"
    a, b = f"(x + {sign})", f"(2*y - {sign}/2)"
    return stated(
        f"px, {a}, 0, 0; {a}, -px, 0, 0; 0, 0, py, {b}; 0, 0, {b}, -py",
        "0, 1/2, 0, 0; -1/2, 0, 0, 0; 0, 0, 0, 1; 0, 0, -1, 0",
        hamiltonian=f"(px**2 + py**2 + x**2 + 4*y**2)/2 + {root}",
        symbols=["k"] * ("k" in root),
        **PLANE,
    )


@pytest.mark.parametrize(
    "root",
    [
        "sqrt(2*x**2 - 4*x*y + 2*y**2)",
        "sqrt(k*(x - y)**2)",
        "sqrt((1 + k**2)*(x - y)**3)/sqrt(x - y)",
        "(x - y)**2*sqrt(1/(2*x**2 - 4*x*y + 2*y**2))",
        "(x - y)**2*sqrt(1 + 1/(x - y)**2)/sqrt(2 + 2*(x - y)**2)",
        "I*sqrt(x - y)*sqrt(2*y - 2*x)",
        "(x - y)*sqrt(x - y)*sqrt(1/(x - y))",
    ],
)
def test_integrals_that_jump_at_a_kink_prove_nothing(root):
    proof = prove(*kinked(root, "x - y"))
    assert (proof.verdict, "kink" in proof.reason) == ("partial", True)


def test_a_search_for_integrals_sees_the_kink():
    found = symlax.integrals(kinked("sqrt(2*x**2 - 4*x*y + 2*y**2)", "x - y")[0], degree=4)
    assert (found.proves_integrability, "kink" in found.summary) == (False, True)


@pytest.mark.parametrize("potential", ["sqrt(1 + cos(x))", "sqrt(1 + sin(x))"])
def test_continuous_integrals_stand_beside_a_kink(potential):
    assert symlax.integrals(f"H = (px^2 + py^2)/2 + {potential}", degree=2).proves_integrability


def test_an_assumed_sign_does_not_hold_along_an_orbit():
    """The potential holds 2 |cos(x)|, which is 2 cos(x) only near x = 0."""
    kink = "sqrt(exp(2 i x)) + sqrt(exp(-2 i x))"
    found = symlax.integrals(f"H = (px^2 + py^2)/2 + y^2 ({kink} - 2 cos(x) + 1)", degree=2)
    assert (found.proves_integrability, "kink" in found.summary) == (False, True)


def test_a_wall_that_no_motion_crosses_is_no_kink():
    orbit = "H = sqrt(1 + pr^2 + pa^2/r^2) - 1/r"
    assert symlax.integrals(orbit, degree=1).proves_integrability


def test_an_integral_may_jump_across_a_complex_cut():
    ring = SystemRing(symlax.as_system("H = (px^2 + py^2)/2 + sqrt(x + i y) + sqrt(x - i y)"))
    x, y, px, _ = ring.system.variables
    check_no_kink(ring, [ring(x * px)])
    with pytest.raises(Undecided, match="branch cut"):
        check_no_kink(ring, [ring(px * sp.sqrt(x + sp.I * y))])


def test_a_field_equation_with_a_kink():
    """It is KdV for |u + 1| wherever that is not zero."""
    root = "sqrt(2*u**2 + 4*u + 2)"
    system = fields("u", f"u_t = -6*{root}*u_x - u_xxx")
    proof = prove(system, kdv(sp.sympify(root), system))
    assert (proof.verdict, "kink" in proof.reason) == ("partial", True)


def test_an_integral_is_new_where_a_constraint_fixes_the_energy():
    energy = "(px**2 + py**2 + x**2 + y**2)/2"
    system, pair = stated(
        "px, x; x, -px",
        "0, 1/2; -1/2, 0",
        hamiltonian=energy,
        constraints=[f"{energy} = 1"],
        **PLANE,
    )
    assert prove(system, pair).verdict == "partial"


def test_a_hollow_block_does_not_spoil_a_pair_that_solves_the_motion():
    system, pair = known("garnier")
    x, y, px, py = system.variables
    p = x + lam * y + lam**2 * px + lam**3 * py
    rate = sum(p.diff(lhs.variable) * rhs for lhs, rhs in system.equations)
    integrals = prove(system, pair).integrals
    lax = [[p, 1], [lam**5 + lam * integrals[0] + integrals[1] - p**2, -p]]
    hollow = Pair(sp.ImmutableMatrix(lax), sp.ImmutableMatrix([[0, 0], [rate, 0]]))
    assert prove(system, hollow).hollow
    proof = prove(system, direct_sum(pair, hollow))
    assert (proof.verdict, proof.hollow) == ("genuine", False)
