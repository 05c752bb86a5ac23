"""The verdict on lattice pairs: the examples, in any gauge, and joined to a chaotic lattice."""

import random
import tomllib
from pathlib import Path

import pytest
import sympy as sp
from flint import nmod_mpoly_ctx

import symlax
from symlax.algebra.plane_curves import components
from symlax.proof import prove
from symlax.reading import read_file
from symlax.systems import Jet, Pair, lam
from symlax.systems.jets import shifted, total_derivative

FILES = Path(__file__).parent / "systems"
EXPECTED = {
    path.stem: data["expect"]["verdict"]
    for path in sorted(FILES.glob("*.toml"))
    if "pair" in (data := tomllib.loads(path.read_text()))
}
VOLTERRA = "{0}_t[n] = {0}[n]*({0}[n+1] - {0}[n-1])"
CHAOTIC = ["v[n]^3*(v[n+1] - v[n-1])", "v[n+1]^2 - v[n-1]^2", "v[n]^2*v[n+1] - v[n-1]^2*v[n]"]


def example(name):
    file = read_file(FILES / f"{name}.toml")
    return file.system, file.pair


def gauged(system, pair, draw):
    """By two shears and a scaling, which hold λ and the fields of neighbouring sites."""
    size = pair.first.rows
    state = [Jet(lhs.variable, 0, t) for lhs, _ in system.equations for t in range(lhs.t)]

    def field():
        return draw.choice(state)._replace(x=draw.randint(-1, 1)).symbol

    g = inverse = sp.eye(size)
    for _ in range(2):
        i, j = draw.sample(range(size), 2)
        shear = sp.zeros(size)
        shear[i, j] = draw.randint(1, 3) * field() * lam ** draw.randint(0, 1)
        g, inverse = g * (sp.eye(size) + shear), (sp.eye(size) - shear) * inverse
    scaling = sp.diag(draw.choice([lam, field(), lam + field()]), *[1] * (size - 1))
    g, inverse = scaling * g, inverse * scaling.inv()
    rate = g.applyfunc(lambda entry: total_derivative(entry, system, t=1))
    first, second = shifted(g, system, 1) * pair.first * inverse, (g * pair.second + rate) * inverse
    return Pair(sp.ImmutableMatrix(first), sp.ImmutableMatrix(second))


@pytest.mark.parametrize("name", EXPECTED)
def test_examples_in_their_own_gauge_and_in_a_random_one(name):
    system, pair = example(name)
    for own in (pair, gauged(system, pair, random.Random(name))):
        proof = prove(system, own)
        assert (proof.verdict, proof.decided) == (EXPECTED[name], True)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("partial")])
def test_no_gauge_makes_a_partial_pair_genuine(name, seed):
    system, pair = example(name)
    assert prove(system, gauged(system, pair, random.Random(seed))).verdict == "partial"


def volterra_in(w, system, spectral=lam):
    lax = sp.Matrix([[spectral, -w], [1, 0]])
    return lax, sp.Matrix([[spectral**2 + w, -spectral * w], [spectral, shifted(w, system, -1)]])


def joined(way, draw):
    """Volterra beside a lattice for v that is not integrable."""
    rate, step = draw.choice(CHAOTIC), draw.choice([-9, -2, 1, 4, 9])
    system = symlax.as_system(f"{VOLTERRA.format('u')}; v_t[n] = {rate}")
    (u, v), rate = system.variables, system.equations[1].rhs
    if way == "hidden":
        far = Jet(v, step).symbol
        hidden = draw.choice([far, far * v, far**2 - v])
        moved = total_derivative(hidden, system, t=1)
        moved = moved.xreplace({Jet(v, k, 1).symbol: shifted(rate, system, k) for k in (0, step)})
        w = u + hidden
        rhs = w * (shifted(w, system, 1) - shifted(w, system, -1)) - moved
        system = symlax.as_system(f"u_t[n] = {rhs}; v_t[n] = {rate}")
        return system, *volterra_in(w, system)
    if way == "ignored":
        return system, *volterra_in(u, system)
    # v is seen through its conservation law, in a block without a spectral parameter of its own.
    system = symlax.as_system(f"{VOLTERRA.format('u')}; v_t[n] = v[n+1]^2 - v[n-1]^2")
    lax, partner = volterra_in(u, system)
    flux, weight = v**2 + Jet(v, -1).symbol ** 2, lam ** draw.randint(0, 2)
    if way == "trace":
        return system, sp.exp(v) * lax, partner + flux * sp.eye(2)
    law = sp.Matrix([[1, weight * v], [0, 1]]), sp.Matrix([[0, weight * flux], [0, 0]])
    if way == "sum":
        return system, sp.diag(lax, law[0]), sp.diag(partner, law[1])
    product = sp.kronecker_product
    return system, product(lax, law[0]), product(partner, sp.eye(2)) + product(sp.eye(2), law[1])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("way", ["ignored", "hidden", "trace", "sum", "product"])
def test_a_chaotic_lattice_beside_a_pair_is_never_genuine(way, seed):
    draw = random.Random(f"{way}{seed}")
    system, *matrices = joined(way, draw)
    pair = Pair(*map(sp.ImmutableMatrix, matrices))
    proof = prove(system, gauged(system, pair, draw) if seed and way != "hidden" else pair)
    assert (proof.verdict, proof.decided) == ("partial", True)
    assert "v[n]" in proof.reason


@pytest.mark.parametrize("join", [sp.diag, sp.kronecker_product])
@pytest.mark.parametrize(
    ("second", "verdict"), [(VOLTERRA.format("v"), "genuine"), ("v_t[n] = 0", "partial")]
)
def test_each_simple_factor_must_move(join, second, verdict):
    system = symlax.as_system(f"{VOLTERRA.format('u')}; {second}")
    (a, b), (c, d) = (volterra_in(w, system) for w in system.variables)
    d *= int(verdict == "genuine")
    partner = sp.diag(b, d) if join is sp.diag else join(b, sp.eye(2)) + join(sp.eye(2), d)
    result = symlax.verify(system, join(a, c), partner)
    assert result.verdict == verdict
    assert verdict == "genuine" or "has no pole" in result.reason


def test_a_flow_within_each_site_stays_one_in_shifted_variables():
    result = symlax.verify(
        "q_t[n] = q[n] + 2*r[n+5]; r_t[n] = -r[n]",
        [["lam", "q[n] + r[n+5]"], ["-r[n]", "1/lam"]],
        [["1", "0"], ["0", "0"]],
    )
    assert result.verdict == "partial"
    assert "has no pole" in result.reason


def test_a_free_function_of_t_that_the_pair_cannot_see():
    """Volterra for w = a[n+1] − a[n]², where a[0](t) is anything."""
    system = symlax.as_system("a_t[n] = a[n+1]")
    w = Jet(system.variables[0], 1).symbol - system.variables[0] ** 2
    rhs = w * (shifted(w, system, 1) - shifted(w, system, -1))
    system = symlax.as_system(f"a_t[n+1] - 2*a[n]*a_t[n] = {rhs}")
    result = symlax.verify(system, *volterra_in(w, system))
    assert result.verdict == "partial"
    assert "free functions of t" in result.reason


@pytest.mark.parametrize("name", ["t", "n"])
def test_neither_time_nor_the_site_is_a_spectral_parameter(name):
    system = symlax.as_system(VOLTERRA.format("u"))
    lax, partner = volterra_in(system.variables[0], system, sp.Symbol(name))
    typed = {
        "L": [[name, "-u[n]"], ["1", "0"]],
        "M": [[f"{name}^2 + u[n]", f"-{name}*u[n]"], [name, "u[n-1]"]],
    }
    for pair in (typed, typed | {"curve": f"{name}^2 = lam"}, {"L": lax, "M": partner}):
        with pytest.raises(symlax.InputError, match="on its own"):
            symlax.verify(system, **pair)
    with pytest.raises(symlax.InputError, match="on its own"):
        prove(system, Pair(sp.ImmutableMatrix(lax), sp.ImmutableMatrix(partner)))


def test_a_constraint_with_two_components_is_not_taken_for_one():
    text = "u_t[n] = u[n]*(u[n+1] - u[n-1]); v_t[n] = v[n]^3*(v[n+1] - v[n-1]); u[n]*v[n] = 0"
    system = symlax.as_system(text)
    assert symlax.verify(system, *volterra_in(system.variables[0], system)).verdict == "undecided"


def test_a_spectral_parameter_on_an_elliptic_curve():
    system, w = symlax.as_system(VOLTERRA.format("u")), sp.Symbol("w")
    pair = volterra_in(system.variables[0], system, w + lam)
    assert symlax.verify(system, *pair, curve=[w**2 - lam**3 - 1]).verdict == "genuine"


def test_free_constants_and_their_exceptions():
    result = symlax.verify(
        "u_t[n] = (1 + a*u[n]^2)*(u[n+1] - u[n-1])",
        [["lam", "u[n]"], ["-a*u[n]", "1/lam"]],
        [
            ["lam^2 + a*u[n-1]*u[n]", "lam*u[n] + u[n-1]/lam"],
            ["-a*(lam*u[n-1] + u[n]/lam)", "1/lam^2 + a*u[n-1]*u[n]"],
        ],
    )
    assert (result.verdict, str(result.excluded)) == ("genuine", "[a]")


def test_other_conventions_are_named_and_a_singular_l_proves_nothing():
    system, pair = example("volterra")
    assert "negate M" in prove(system, Pair(pair.first, -pair.second)).reason
    ahead = shifted(pair.second, system, 1)
    assert "shift M back" in prove(system, Pair(pair.first, ahead)).reason
    assert prove(system, Pair(0 * pair.first, pair.second)).verdict == "undecided"


def test_curves_of_one_shape_are_told_apart():
    y, x = nmod_mpoly_ctx.get(["y", "x"], modulus=2**61 - 1).gens()
    curves = [y**2 + 10**k * x * y + x**3 + 5 for k in (3, 15, 17)]
    found = components(curves[0] * curves[1] ** 2 * curves[2] * (x + 1) * (y - 2))
    assert sorted(map(str, found)) == sorted(map(str, curves))


@pytest.mark.parametrize("reach", [3, 4])
def test_a_pair_with_more_rows_than_the_shortest_period(reach, tmp_path):
    pushes = " + ".join(f"u[n+{k}] - u[n-{k}]" for k in range(1, reach + 1))
    lax = [[str(int(j == i + 1)) for j in range(reach + 1)] for i in range(reach)]
    lax.append(["-u[n]", *["0"] * (reach - 1), "lam"])
    text = f'sites = ["n"]\nfields = ["u"]\nequations = ["u_t[n] = u[n]*({pushes})"]\n'
    (tmp_path / "lattice.toml").write_text(f"{text}[pair]\nL = {lax}\n")
    assert symlax.complete(tmp_path / "lattice.toml").verdict == "genuine"
