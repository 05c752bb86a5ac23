"""Field pairs made to fool the proof, and true ones that it has no file for."""

from math import comb

import pytest
import sympy as sp
from proof.builders import (
    direct_sum,
    each,
    fields,
    gauged,
    kdv,
    known,
    kronecker_sum,
    stated,
    substituted,
    verdict,
)

import symlax
from symlax.proof import prove
from symlax.systems import Pair, lam
from symlax.systems.jets import total_derivative

u, v, w, u_x, v_x, u_t, v_t = sp.symbols("u v w u_x v_x u_t v_t")
KDV = "u_t = -6*u*u_x - u_xxx"
KDV_IN_V = KDV.replace("u", "v")
CHAOS = "-v*v_x - v_xx - v_xxxx"


def falls_short(system, pair, words):
    proof = prove(system, pair)
    assert (proof.verdict, proof.decided) == ("partial", True)
    assert words in proof.reason


@pytest.mark.parametrize("combine", [direct_sum, kronecker_sum])
def test_two_factors_each_need_their_own_lam(combine):
    system = fields("u v", KDV, KDV_IN_V)
    assert verdict(system, combine(kdv(u), kdv(v, parameter=lam**2))) == "genuine"
    falls_short(system, combine(kdv(u), kdv(v, parameter=1)), "equation for v")
    removable = gauged(system, kdv(v, parameter=1), [(0, 1, lam * v), (1, 0, lam**2)])
    falls_short(system, combine(kdv(u), removable), "equation for v")


def test_a_needless_factor_does_no_harm():
    system = known("kdv")[0]
    assert (
        verdict(system, direct_sum(kdv(), kdv(parameter=1), known("fake-kdv-abelian")[1]))
        == "genuine"
    )


def test_lam_in_the_abelian_part_is_not_enough():
    system, abelian = known("fake-kdv-abelian")
    pair = kronecker_sum(kdv(parameter=1), each(lambda m: lam * m, abelian))
    falls_short(system, pair, "a gauge removes λ")


def test_lam_in_the_radical_is_not_enough():
    """The pair's first derivative in λ, with its strength as the parameter."""

    def extended(matrix):
        at, slope = matrix.subs(lam, 1), matrix.diff(lam).subs(lam, 1)
        return sp.Matrix(sp.BlockMatrix([[at, lam * slope], [0 * at, at]]))

    falls_short(known("kdv")[0], each(extended, kdv()), "a gauge removes λ")


def test_an_equation_that_only_the_radical_gives():
    """v solves the linearised equation, which sits in the nilpotent corner."""
    system = fields("u v", KDV, "v_t = -6*u*v_x - 6*v*u_x - v_xxx")

    def linearised(matrix):
        slope = sum(
            (matrix.diff(sp.Symbol(f"u{s}")) * sp.Symbol(f"v{s}") for s in ["", "_x", "_xx"]),
            0 * matrix,
        )
        return sp.Matrix(sp.BlockMatrix([[matrix, slope], [0 * matrix, matrix]]))

    falls_short(system, each(linearised, kdv()), "equation for v")


def test_a_larger_representation_changes_nothing():
    system = known("kdv")[0]
    assert verdict(system, kronecker_sum(kdv(), kdv())) == "genuine"
    assert (
        verdict(system, kronecker_sum(kdv(), kronecker_sum(kdv(), kdv(parameter=2)))) == "genuine"
    )
    assert verdict(system, kronecker_sum(kdv(parameter=1), kdv(parameter=2))) == "partial"


@pytest.mark.parametrize("on_shell", [False, True])
def test_a_gauge_cannot_bring_in_an_equation(on_shell):
    system = fields("u v", KDV, f"v_t = {CHAOS}")
    pair = gauged(system, kdv(), [(0, 1, lam * v), (1, 0, v_x)], on_shell)
    falls_short(system, pair, "equation for v")


@pytest.mark.parametrize("order", [0, 1, 2, 5])
@pytest.mark.parametrize("flow", [CHAOS, "v**2 + u", "0", "v_x", "v_x + 1"])
def test_an_integrable_part_hidden_in_two_fields(order, flow):
    """w = u + Dᵏv solves KdV, and v anything. In one gauge flatness gives both equations."""
    free = fields("u v", "u_t = 0", f"v_t = {flow}")
    hidden = u + total_derivative(v, free, x=order)
    rate = -6 * hidden * total_derivative(hidden, free, x=1) - total_derivative(hidden, free, x=3)
    rate -= total_derivative(free.equations[1].rhs, free, x=order)
    system = fields("u v", f"u_t = {rate}", f"v_t = {flow}")
    pair = kdv(hidden, system)
    words = "free function" if order else "not follow"
    falls_short(system, pair, words)
    if order == 1:
        falls_short(system, gauged(system, pair, [(1, 0, v)], on_shell=True), words)


def test_an_integrable_part_hidden_in_a_time_derivative():
    """w = u_t − u_xx − u³ solves KdV, so that u obeys a forced equation that is not integrable."""
    free = fields("u", "u_tt = 0")
    hidden = u_t - sp.Symbol("u_xx") - u**3
    rate = total_derivative(hidden, free, t=1) + total_derivative(3 * hidden**2, free, x=1)
    system = fields("u", f"{rate + total_derivative(hidden, free, x=3)} = 0")
    falls_short(system, kdv(hidden, system), "free function")


def second_flow(order, folder, hidden=""):
    """The second flow of D**order + Σ u_k D**k. `hidden` is added to u0, and may hold a field v."""
    last = order - 2
    free = fields(
        " ".join(["v", *(f"u{k}" for k in range(last + 1))]),
        "v_t = 0",
        *(f"u{k}_t = 0" for k in range(last + 1)),
    )
    extra = sp.sympify(hidden or 0)
    own = {k: sp.Symbol(f"u{k}") + (0 if k else extra) for k in range(last + 1)} | {order: sp.S.One}

    def slope(value, times):
        return total_derivative(value, free, x=times)

    equations = [f"v_t = {CHAOS}"] * bool(hidden)
    for k in range(last + 1):
        pulls = sum(comb(j, k) * own[j] * slope(own[last], j - k) for j in own if j > k)
        rate = slope(own[k], 2) + 2 * slope(own.get(k - 1, sp.S.Zero), 1) - 2 * pulls / order
        rate -= slope(sp.sympify(CHAOS), hidden.count("x")) if hidden and not k else 0
        equations.append(f"u{k}_t = {rate}")
    lax = " + ".join(f"({value})*D**{k}" for k, value in own.items())
    names = [equation.partition("_")[0] for equation in equations]
    text = f'fields = {names}\nequations = {equations}\n[operators]\nL = "{lax}"\n'
    (folder / "flow.toml").write_text(f'{text}P = "D**2 + 2*u{last}/{order}"\n')
    return symlax.operators(folder / "flow.toml")


def test_a_scalar_operator_of_high_order_is_genuine(tmp_path):
    assert second_flow(9, tmp_path).verdict == "genuine"


@pytest.mark.parametrize("hidden", ["v_x", "v_xx", "v_xxx"])
def test_a_chaotic_field_hidden_in_a_scalar_operator(tmp_path, hidden):
    result = second_flow(3, tmp_path, hidden)
    assert result.verdict == "partial" and "free function" in result.reason


def chiral(f, g):
    """A_x = U/(λ − 1) + V/(λ + 1) has a flow for any speeds f and g."""
    names = [f"{letter}{k}" for letter in "ab" for k in (1, 2, 3)]
    free = fields(" ".join(names), *(f"{name}_t = 0" for name in names))
    a, b = (
        sp.Matrix([[s[0], s[1]], [s[2], -s[0]]]) for s in (free.variables[:3], free.variables[3:])
    )
    f, g = sp.sympify(f), sp.sympify(g)
    twist = (g - f) * (a * b - b * a) / 2
    rates = [
        total_derivative(speed * matrix[k], free, x=1) + sign * twist[k]
        for speed, matrix, sign in [(f, a, -1), (g, b, 1)]
        for k in range(3)
    ]
    system = fields(" ".join(names), *(f"{n}_t = {r}" for n, r in zip(names, rates, strict=True)))
    matrices = (a / (lam - 1) + b / (lam + 1), f * a / (lam - 1) + g * b / (lam + 1))
    return system, Pair(*map(sp.ImmutableMatrix, matrices))


def test_the_chiral_model_needs_constant_and_different_speeds():
    assert verdict(*chiral(2, -3)) == "genuine"
    assert verdict(*chiral(0, 1)) == "genuine"
    falls_short(*chiral(2, 2), "f·A_x")
    falls_short(*chiral("a1", -1), "free function")
    falls_short(*chiral("a1_xx + b2**2", "a2"), "free function")


def test_a_translation_is_not_a_flow():
    a_x = kdv().first
    falls_short(fields("u", "u_t = 3*u_x"), Pair(a_x, 3 * a_x), "f·A_x")
    falls_short(fields("u", "u_t = 0"), Pair(a_x, 0 * a_x), "f·A_x")
    phase = stated(
        "lam, q; r, -lam",
        "I, 0; 0, -I",
        fields=["q", "r"],
        equations=["q_t = 2*I*q", "r_t = -2*I*r"],
    )
    falls_short(*phase, "f·A_x")


def test_a_translation_in_arc_length_is_not_a_flow():
    """The density r is frozen, which would pin the free function, but A_t = A_x/r."""
    system, pair = stated(
        "0, r; r*(lam - u), 0",
        "0, 1; lam - u, 0",
        fields=["u", "r"],
        equations=["u_t = u_x/r", "r_t = 0"],
    )
    falls_short(system, pair, "f·A_x")
    falls_short(system, gauged(system, pair, [(0, 1, lam * u), (1, 0, u_x)]), "f·A_x")


@pytest.mark.parametrize("combine", [direct_sum, kronecker_sum])
def test_shifts_at_different_speeds_add_up_to_no_flow(combine):
    wave = fields("u v", "u_t = v_x", "v_t = u_x")
    left, right = (kdv(field, wave).first for field in (u + v, u - v))
    falls_short(wave, combine(Pair(left, left), Pair(right, -right)), "only carried along")
    beside, a_x = fields("u v", KDV, "v_t = v_x"), kdv(v).first
    falls_short(beside, combine(kdv(u), Pair(a_x, a_x)), "only carried along")


def test_a_frozen_density_excuses_no_change_of_x():
    """Each block has A_t = f·A_x, with its own f, or in variables that hide it."""

    def along(density, field):
        a_x = kdv(field, system).first
        return Pair(density * a_x, a_x)

    r, s, r_x = sp.symbols("r s r_x")
    system = fields("u v r s", "u_t = u_x/r", "v_t = v_x/s", "r_t = 0", "s_t = 0")
    falls_short(system, direct_sum(along(r, u), along(s, v)), "only carried along")
    system = fields("u r", "u_t = (u_x + r_xx)/r", "r_t = 0")
    falls_short(system, along(r, u + r_x), "free function")


def test_kdv_seen_through_a_chaotic_change_of_x():
    """In y, with dy = v dx − (v²/2 + v_x + v_xxx) dt, u solves KdV. v is Kuramoto–Sivashinsky."""
    free = fields("u v", "u_t = 0", "v_t = 0")
    jets = [u]
    for _ in range(3):
        jets.append(total_derivative(jets[-1], free, x=1) / v)
    speed = -(v**2 / 2 + v_x + sp.Symbol("v_xxx")) / v
    system = fields("u v", f"u_t = {speed * u_x - 6 * u * jets[1] - jets[3]}", f"v_t = {CHAOS}")
    in_y = substituted(kdv(), {u_x: jets[1], sp.Symbol("u_xx"): jets[2]})
    pair = Pair(v * in_y.first, in_y.second + speed * v * in_y.first)
    falls_short(system, pair, "free function")


def test_two_sheets_of_a_curve_are_not_a_parameter():
    """mu/lam is ±√2, whatever λ is."""
    system, mu = known("kdv")[0], sp.Symbol("mu")
    pair = kdv(parameter=mu / lam)
    assert verdict(system, Pair(pair.first, pair.second, (mu**2 - 2 * lam**2,))) == "partial"
    assert verdict(system, Pair(pair.first, pair.second, (mu**2 - lam**3 - 1,))) == "genuine"
    number = kdv(parameter=mu)
    assert verdict(system, Pair(number.first, number.second, (mu**3 - 2,))) == "partial"


@pytest.mark.parametrize("curve", [["lam = 1"], ["lam**2 = 2"], ["mu = lam", "mu**3 = 2"]])
def test_a_lam_that_the_curve_fixes_is_only_a_number(curve):
    a_t = "u_x, -4*lam - 2*u; 2*(u - lam)*(u + 2*lam) + u_xx, -u_x"
    pair = stated("0, 1; lam - u, 0", a_t, curve=curve, fields=["u"], equations=[KDV])
    falls_short(*pair, "no spectral parameter")


@pytest.mark.parametrize(
    ("first", "second", "equation"),
    [
        ("lam, u; 0, -lam", "4*lam**3, 4*lam**2*u + 2*lam*u_x + u_xx; 0, -4*lam**3", "u_t = u_xxx"),
        ("0, u; 0, 0", "0, u**5 + u_xx; 0, 0", "u_t = 5*u**4*u_x + u_xxx"),
        ("lam*u", "lam*(u**5 + u_xx)", "u_t = 5*u**4*u_x + u_xxx"),
        ("lam, 1; 2, 0", "lam**2, lam; 2*lam, 0", "u_t = u_xx"),
        ("0, 0; 0, 0", "0, 0; 0, 0", "u_t = u_xx"),
    ],
)
def test_solvable_pairs_are_fake(first, second, equation):
    system, pair = stated(first, second, fields=["u"], equations=[equation])
    assert verdict(system, pair) == "fake"
    if pair.first.rows > 1:
        assert verdict(system, gauged(system, pair, [(1, 0, lam * u), (0, 1, u_t)])) == "fake"


def test_the_time_direction_counts_for_solvability():
    """Liouville's equation: A_x is triangular, and only ∇_t C leaves its algebra."""
    pair = stated(
        "-u_x/2, 1; 0, u_x/2", "0, 0; exp(u)/2, 0", fields=["u"], equations=["u_xt = exp(u)"]
    )
    assert verdict(*pair) == "partial"


TRUE_PAIRS = {
    "short pulse": (
        "lam, lam*u_x; lam*u_x, -lam",
        "lam*u**2/2 + 1/(4*lam), lam*u**2*u_x/2 - u/2;"
        "lam*u**2*u_x/2 + u/2, -lam*u**2/2 - 1/(4*lam)",
        {"fields": ["u"], "equations": ["u_xt = u + u*u_x**2 + u**2*u_xx/2"]},
    ),
    "coupled dispersionless": (
        "lam*q_x, lam*r_x; lam*r_x, -lam*q_x",
        "1/(2*lam), -r; r, -1/(2*lam)",
        {"fields": ["q", "r"], "equations": ["q_xt = -2*r*r_x", "r_xt = 2*r*q_x"]},
    ),
    "potential KdV, giving the x-derivative": (
        "0, 1; lam - u_x, 0",
        "u_xx, -4*lam - 2*u_x; -4*lam**2 + 2*lam*u_x + 2*u_x**2 + u_xxx, -u_xx",
        {"fields": ["u"], "equations": ["u_t = -u_xxx - 3*u_x**2"]},
    ),
    "KdV with its potential as a constraint": (
        "0, 1; lam - u, 0",
        "u_x, -4*lam - 2*u; -4*lam**2 + 2*lam*u + 2*u**2 + u_xx, -u_x",
        {
            "fields": ["u", "v"],
            "equations": [KDV, "v_t = -3*u**2 - u_xx"],
            "constraints": ["v_x = u"],
        },
    ),
    "Liouville, which is Hunter-Saxton in other coordinates": (
        "u_x/2, lam; 1/2, -u_x/2",
        "0, exp(u); 0, 0",
        {"fields": ["u"], "equations": ["u_xt = exp(u)"]},
    ),
    "Degasperis-Procesi": (
        "0, 1, 0; 0, 0, 1; lam*(u_xx - u), 1, 0",
        "u_x, -u, -1/lam; u, -1/lam, -u; u_x + lam*u*(u - u_xx), 0, -u_x - 1/lam",
        {"fields": ["u"], "equations": ["u_t - u_xxt + 4*u*u_x = 3*u_x*u_xx + u*u_xxx"]},
    ),
    "potential Boussinesq, of second order in t": (
        "0, 1, 0; -3*w_x/4, 0, 1; lam - 3*w_t/4, -3*w_x/4, 0",
        "w_x/4, 0, 1; lam + w_xx/4 - 3*w_t/4, -w_x/2, 0;"
        "9*w_x**2/16 + w_xxx/4, lam - w_xx/4 - 3*w_t/4, w_x/4",
        {"fields": ["w"], "equations": ["w_tt = -w_xxxx/3 - 2*w_x*w_xx"]},
    ),
}


@pytest.mark.parametrize("name", TRUE_PAIRS)
def test_other_integrable_equations(name):
    first, second, keys = TRUE_PAIRS[name]
    assert verdict(*stated(first, second, **keys)) == "genuine"


def test_the_sigma_model_in_the_laboratory_frame():
    n = sp.Matrix(sp.symbols("n1:4"))
    force = " + ".join(f"{s}_x**2 - {s}_t**2" for s in n)
    system = fields(
        "n1 n2 n3",
        *(f"{s}_tt = {s}_xx + ({force})*{s}" for s in n),
        constraints=["n1**2 + n2**2 + n3**2 = 1"],
    )
    n_x, n_t = (sp.Matrix(sp.symbols([f"{s}_{d}" for s in n])) for d in "xt")
    j_x, j_t = (2 * (n * d.T - d * n.T) for d in (n_x, n_t))
    matrices = ((j_x + lam * j_t) / (lam**2 - 1), (j_t + lam * j_x) / (lam**2 - 1))
    assert verdict(system, Pair(*map(sp.ImmutableMatrix, matrices))) == "genuine"


def test_the_sigma_model_in_angles():
    system = fields(
        "a b", "a_xt = sin(a)*cos(a)*b_x*b_t", "b_xt = -cos(a)*(a_x*b_t + a_t*b_x)/sin(a)"
    )
    a, b = system.variables
    n = sp.Matrix([sp.sin(a) * sp.cos(b), sp.sin(a) * sp.sin(b), sp.cos(a)])
    n_x, n_t = (
        n.applyfunc(lambda e, d=d: total_derivative(e, system, *d)) for d in [(1, 0), (0, 1)]
    )
    j_x, j_t = (n * d.T - d * n.T for d in (n_x, n_t))
    pair = Pair(*map(sp.ImmutableMatrix, ((lam - 1) * j_x, (1 / lam - 1) * j_t)))
    assert verdict(system, pair) == "genuine"


def test_a_gauge_may_hold_exponentials_of_lam():
    system, pair = known("kdv")
    assert verdict(system, gauged(system, pair, [(0, 0, sp.exp(lam * u) - 1)])) == "genuine"
    frozen = gauged(system, kdv(parameter=1), [(0, 0, sp.sqrt(lam + u) - 1), (1, 0, sp.exp(lam))])
    assert verdict(system, frozen) == "partial"


def test_an_integrable_part_hidden_behind_time_derivatives():
    """w = u + v_tttttt solves sine-Gordon, and v a nonlinear equation of its own."""
    free, order = fields("u v", "u_xt = 0", "v_xt = v**2"), 6
    hidden = u + total_derivative(v, free, t=order)
    forcing = total_derivative(v**2, free, t=order)
    system = fields("u v", f"u_xt = sin({hidden}) - ({forcing})", "v_xt = v**2")
    values = {u: hidden, u_x: total_derivative(hidden, free, x=1)}
    falls_short(system, substituted(known("sine-gordon")[1], values), "free function")


@pytest.mark.parametrize(
    "curve", [["r**4 + 1"], ["r**2 + 1"], ["r**2 - s**2 = 1", "s**3 = 2"], ["r**2 + r + 1"]]
)
def test_algebraic_numbers_bound_in_a_curve(curve):
    system, pair = stated(
        "0, r; (lam - u)/r, 0",
        "u_x, -r*(4*lam + 2*u); (2*lam*u - 4*lam**2 + 2*u**2 + u_xx)/r, -u_x",
        curve=curve,
        fields=["u"],
        equations=[KDV],
    )
    assert verdict(system, pair) == "genuine"
