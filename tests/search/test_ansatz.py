import numpy as np
import pytest
import sympy as sp
from sympy.physics.matrices import msigma

import symlax
from symlax import Ansatz, InputError, lam

SIGMA = [msigma(k) for k in (1, 2, 3)]
x, t = sp.symbols("x t")
u = sp.Symbol("u")


def unknown(name):
    return sp.Matrix(2, 2, lambda i, j: sp.Symbol(f"{name}_{i}{j}"))


def combination(name, functions):
    return sum((unknown(f"{name}{k}") * f for k, f in enumerate(functions)), sp.zeros(2))


def dot(vector):
    return sum((s * v for s, v in zip(SIGMA, vector, strict=True)), sp.zeros(2))


def oscillator_27():
    q, p = sp.symbols("q p")
    system = symlax.hamiltonian_system(p**2 / 2 + 2 * q**2, [q], [p])
    return system, Ansatz(combination("l", [1, q, p]), combination("m", [1, q, p]))


def heisenberg_42_43():
    spin = sp.Matrix([sp.Function(f"S{k}")(x, t) for k in (1, 2, 3)])
    system = symlax.field_system(
        sp.Eq(spin.diff(t), -spin.cross(spin.diff(x, 2))), constraints=[spin.dot(spin) - 1]
    )
    letters = [*spin, *spin.diff(x)]
    products = [a * b for k, a in enumerate(letters) for b in letters[k:]]
    a_x = sp.Symbol("a") * dot(spin) + unknown("B")
    return system, Ansatz(a_x, combination("C", letters + products))


def sine_gordon_49():
    phi = sp.Function("phi")(x, t)
    system = symlax.field_system(sp.Eq(phi.diff(x, t), sp.sin(phi)))
    a_t = combination("c", [phi, phi.diff(x), sp.cos(phi), sp.sin(phi)])
    return system, Ansatz(combination("a", [phi.diff(x), 1]), a_t)


def chiral_52():
    system = symlax.as_system("principal-chiral")
    j_x, j_t = system.variables[:3], system.variables[3:]
    a_x = sp.Symbol("a") * dot(j_x) + sp.Symbol("b") * dot(j_t)
    return system, Ansatz(a_x, combination("c", system.variables))


def lies_in(matrix, ansatz_matrix, system):
    """Whether some values of the unknowns, which may hold λ, give the matrix."""
    gap = system.from_user(ansatz_matrix - matrix).expand()
    state = [*system.jets_in(gap), *gap.atoms(sp.sin, sp.cos)]
    unknowns = sorted(gap.free_symbols - {lam, *system.jets_in(gap)}, key=str)
    return bool(
        sp.linsolve([c for entry in gap for c in sp.Poly(entry, *state).coeffs()], unknowns)
    )


@pytest.mark.parametrize("backend", ["numba", "generated"])
@pytest.mark.parametrize("paper", [oscillator_27, heisenberg_42_43, sine_gordon_49, chiral_52])
def test_the_first_papers_ansaetze_end_in_a_proved_pair(paper, backend, discover):
    system, ansatz = paper()
    result = discover(system, ansatz, backend=backend)
    assert result.verdict == "genuine"
    assert lies_in(result.matrices[0], ansatz.first, system)


def test_an_ansatz_that_is_not_linear_runs_on_generated_code(discover):
    a, b, c = sp.symbols("a b c")
    q, r = sp.symbols("q r")
    result = discover("nls", Ansatz([[a**3, b * q], [c * r / b, -(a**3)]]))
    assert result.verdict == "genuine"
    assert sp.expand(result.A_x[0, 1] * result.A_x[1, 0]) == -q * r


def test_fixed_entries_and_a_mask_are_kept(discover):
    ansatz = Ansatz(size=2, fixed={(0, 1): 3}, mask=[[0, 1], [1, 0]])
    a_x = discover("kdv", ansatz).A_x
    assert (a_x[0, 0], a_x[0, 1], a_x[1, 1]) == (0, 3, 0)
    assert a_x[1, 0].coeff(u) == sp.Rational(-1, 3)


def test_a_basis_may_hold_combinations(discover):
    result = discover("camassa-holm", Ansatz(size=2, basis=["1", "u - u_xx"]))
    assert result.verdict == "genuine"


@pytest.mark.parametrize("algebra", ["pauli", "SL(2)", [SIGMA[0], SIGMA[1], SIGMA[2]]])
def test_algebras_of_size_2(algebra, discover):
    result = discover("nls", Ansatz(algebra=algebra))
    assert (result.verdict, result.A_x.shape, result.A_x.trace()) == ("genuine", (2, 2), 0)


def test_so3_gives_antisymmetric_matrices(discover):
    result = discover("sine-gordon", Ansatz(algebra="so(3)"))
    assert result.verdict == "genuine"
    assert all((m + m.T).expand().is_zero_matrix for m in result.matrices)


def test_a_block_diagonal_mask(discover):
    mask = sp.diag(sp.ones(2), sp.ones(2))
    result = discover("anisotropic-oscillator", Ansatz(mask=mask, degree=1))
    assert result.verdict == "genuine"
    assert result.L[:2, 2:].is_zero_matrix


def test_chosen_powers_of_lam(discover):
    result = discover("nls", Ansatz(size=2, degree=1, powers=[0, 1]))
    assert result.verdict == "genuine"
    assert max(sp.degree(entry, lam) for entry in result.A_x if entry) == 1


def test_chosen_poles_of_lam(discover):
    system = symlax.as_system("gaudin-2")
    result = discover(system, Ansatz(size=2, degree=1, poles=[0, 1]))
    assert result.verdict == "genuine"
    assert all(sp.cancel(entry * lam * (lam - 1)).is_polynomial(lam) for entry in result.L)


def test_an_ansatz_in_a_file(tmp_path, discover):
    path = tmp_path / "kdv.toml"
    head = 'fields = ["u"]\nequations = ["u_t = -u_xxx - 6*u*u_x"]\n[ansatz]\n'
    path.write_text(head + 'unknowns = ["a", "b"]\nA_x = [[0, 2], ["a + b*u", 0]]')
    assert discover(path).A_x[1, 0].coeff(u) == sp.Rational(-1, 2)
    path.write_text(head + 'fixed = [[0, 1], ["?", 0]]')
    assert discover(path).A_x[1, 0].coeff(u) == -1
    path.write_text(head + "degre = 2")
    with pytest.raises(InputError, match=r"\[ansatz\].*degree"):
        discover(path)


def test_each_step_of_the_derivation_agrees_with_sympy():
    system, ansatz = oscillator_27()
    q, p = system.variables
    steps = ansatz.derive(system)
    first, second = ansatz.first, ansatz.second
    rate = first.diff(q) * p - first.diff(p) * 4 * q
    commutator = first * second - second * first
    pairs = [
        (steps.first, first),
        (steps.second, second),
        (steps.time_derivative, rate),
        (steps.commutator, commutator),
        (steps.residual, rate - commutator),
        (steps.jacobian, sp.Matrix(steps.equations).jacobian(steps.unknowns)),
    ]
    assert all((ours - theirs).expand().is_zero_matrix for ours, theirs in pairs)
    point = np.random.default_rng(0).standard_normal(len(steps.unknowns))
    values = sp.Matrix(steps.equations).xreplace(dict(zip(steps.unknowns, point, strict=True)))
    np.testing.assert_allclose(steps.generated(point), np.array(values, float).ravel(), atol=1e-12)


def test_the_curvature_of_a_field_ansatz():
    system, ansatz = sine_gordon_49()
    steps = ansatz.derive(system)
    assert (steps.space_derivative - ansatz.second.diff(x)).expand().is_zero_matrix
    whole = steps.time_derivative - steps.space_derivative + steps.commutator
    assert (steps.residual - whole).expand().is_zero_matrix


@pytest.mark.parametrize(
    ("ansatz", "message"),
    [
        (Ansatz([[1, 2, 3], [4, 5, 6]]), "not a square matrix"),
        (Ansatz(unknown("a"), sp.eye(3)), "sizes differ"),
        (Ansatz(unknown("a"), degree=2), "cannot be given together"),
        (Ansatz(basis=["w"]), "w"),
        (Ansatz(basis=[]), "empty"),
        (Ansatz(algebra="e8"), "not an algebra"),
        (Ansatz(mask=[[1, 2], [0, 1]]), "neither 0 nor 1"),
        (Ansatz(fixed={(0, 1): 1}), "needs a size"),
        (Ansatz(size=2, poles=["u"]), "not a constant"),
        (Ansatz([[0, 1], [sp.sin(sp.Symbol("k") * u), 0]]), "inside a function"),
        (Ansatz([[0, 1], [u, 0]], [[u, 0], [0, 0]]), "no unknowns"),
        (Ansatz(size=12, degree=4), "limit is 1,200"),
        (Ansatz(basis=["__import__('os')"]), "basis"),
    ],
)
def test_a_bad_ansatz_is_named(ansatz, message, discover):
    with pytest.raises(InputError, match=message):
        discover("kdv", ansatz)
