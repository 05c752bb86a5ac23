"""The table and the invariant planes: what they prove, and what they must never claim."""

import json
import random
from itertools import cycle
from pathlib import Path

import pytest
import sympy as sp

import symlax
from symlax.cli import run
from symlax.proof.obstructions import admissible_cases
from symlax.proof.obstructions.homogeneous import HOMOGENEOUS_POTENTIAL
from symlax.proof.obstructions.planes import NORMAL_VARIATION
from symlax.proof.obstructions.table import run_tests
from symlax.reading import as_system
from symlax.systems import change_variables

SYSTEMS = Path(__file__).parents[1] / "systems" / "mechanics"
PLANE = "H = (px^2 + py^2)/2 + "
SPACE = "H = (px^2 + py^2 + pz^2)/2 + "
HENON_HEILES = PLANE + "(x^2 + y^2)/2 + x^2 y - y^3/3"
STRING = "L = a'^2 + b'^2 - sin(a)^2 - sin(b)^2 - (2/3) (cos(a) + cos(b))^2"
ATWOOD = "L = (1 + {0}) r'^2/2 + r^2 a'^2/2 - r ({0} - cos(a))"
x, y, px, py = sp.symbols("x y px py")


def findings_of(system):
    """What the table finds, and what the planes do."""
    return run_tests(as_system(system), [HOMOGENEOUS_POTENTIAL, NORMAL_VARIATION])


def mixed(system, draw):
    """With coordinates and momenta all mixed, so that the brackets are only constant."""
    system = as_system(system)
    size = len(system.variables)
    matrix = sp.zeros(size)
    while not matrix.det():
        matrix = sp.Matrix(size, size, lambda *_: draw.randint(-2, 2))
    return change_variables(system, matrix, [f"w{k}" for k in range(size)], 1, 2).system


def moved(system, draw):
    """In skew, rescaled and shifted coordinates."""
    system = as_system(system)
    size = len(system.variables) // 2
    q, p = sp.Matrix(system.variables[:size]), sp.Matrix(system.variables[size:])
    matrix = sp.zeros(size)
    while not matrix.det():
        matrix = sp.Matrix(size, size, lambda *_: draw.randint(-2, 2))
    shift = sp.Matrix([draw.randint(-2, 2) for _ in q])
    values = dict(zip([*q, *p], [*(matrix * q + shift), *(matrix.T.inv() * p)], strict=True))
    hamiltonian = system.hamiltonian.xreplace(dict(system.parameters)).xreplace(values)
    return symlax.hamiltonian_system(hamiltonian, list(q), list(p))


@pytest.mark.parametrize(
    ("system", "by_table", "on_plane"),
    [
        (HENON_HEILES, "rational", "meromorphic"),
        (PLANE + "x^2 y^2", "meromorphic", "meromorphic"),
        (PLANE + "x^4 + 6 x^2 y^2 + 7 y^4", "meromorphic", "meromorphic"),
        (STRING, "", "meromorphic"),
        (ATWOOD.format(2), "", "meromorphic"),
        (SPACE + "x^2 y^2 + y^2 z^2 + z^2 x^2", "meromorphic", "meromorphic"),
        ("H = pr^2/2 + pa^2/(2 r^2) - r cos(a) + (r - 1)^2", "", "meromorphic"),
        (PLANE + "-1/sqrt(x^2 + 2 y^2)", "", "Riemann surface"),
        (PLANE + "1/(x^2 + 2 y^2)^2", "meromorphic", "meromorphic"),
        (PLANE + "exp(x) + exp(-x) + y^2 exp(x)/3 + y^2", "", "meromorphic"),
        (PLANE + "(x + sqrt(3) y)^2 (y - sqrt(3) x)^2", "meromorphic", "meromorphic"),
        (PLANE + "x^5 + x^4 y + x^3 y^2 + 2 x y^4 + y^5", "meromorphic", ""),
        (PLANE + "x^2 y + y^3 + (x^2 + y^2)^2 + x^3", "rational", ""),  # by its lowest part
        ("L = r'^2 + r^2 a'^2 - (1/r^2 - 3/(2 r)) (2 + cos(a)) - cos(a)", "", "meromorphic"),
        (PLANE + "x^4 + (y - 3)^2 (5 x^2 + x y + y^3)", "", "y = 3"),  # no mirror
        ("H = px py + x^3 + x y^2 + y^3", "meromorphic", ""),
        (PLANE + "x^2 + x^2 y^2 + y^2 x + y^5", "", "rational"),  # Mathieu's: irregular
        ("x'' = -x - 2 x y; y'' = -y - x^2 + y^2", "With the Hamiltonian", "With the Hamiltonian"),
        ("H = (pr^2 + pa^2/r^2 + pz^2)/2 + r^4 + 5 r^2 z^2 + z^4", "", "meromorphic"),
    ],
)
def test_what_each_test_rules_out(system, by_table, on_plane):
    for finding, words in zip(findings_of(system), (by_table, on_plane), strict=True):
        if words:
            assert finding.proves and words in finding.sense and finding.theorem


def test_an_irregular_point_rules_out_only_rational_integrals():
    found = symlax.obstructions(PLANE + "x^2 + y^2 + x^2 y^2", plane="y = 0").tests[0]
    assert "rational" in found.sense and "meromorphic" not in found.sense


def test_the_witnesses_can_be_checked_by_hand():
    table, plane = findings_of(HENON_HEILES)
    assert dict(table.witness)["eigenvalue"] == -2
    z = sp.Symbol("z")
    speed = 2 * (1 - z**2 / 2 + z**3 / 3)  # ẏ² at the energy 1, where ẍ = −(1 + 2y) x
    friction = speed.diff(z) / (2 * speed)
    expected = friction.diff(z) / 2 + friction**2 / 4 - (1 + 2 * z) / speed
    assert sp.cancel(dict(plane.witness)["r"] - expected) == 0


@pytest.mark.parametrize(
    ("system", "disguise"),
    [(HENON_HEILES, mixed), (PLANE + "x^2 y^2", moved), (STRING, mixed), (STRING, moved)],
)
def test_other_coordinates_hide_nothing(system, disguise):
    table, plane = findings_of(disguise(system, random.Random(1)))
    assert plane.proves and (table.proves or system == STRING)


INTEGRABLE = [
    *(PLANE + f"x^2 y + ({c}) y^3" for c in ("1/3", "2", "16/3")),
    PLANE + "x^2 y/2 + y^3 + sqrt(-3) x^3/18",
    PLANE + "x^4 + 6 x^2 y^2 + 8 y^4 + x^2 + 4 y^2 + 1/x^2",
    PLANE + "x^4 + 12 x^2 y^2 + 16 y^4 + x^2 + 4 y^2",
    PLANE + "32 y^5 + 32 x^2 y^3 + 6 x^4 y",
    PLANE + "64 y^6 + 80 x^2 y^4 + 24 x^4 y^2 + x^6",
    PLANE + "(x^2 + y^2)^3 + 1/(x^2 + y^2)^2",
    PLANE + "(x + sqrt(-1) y)^2 (x - sqrt(-1) y)^5",
    PLANE + "1/(x^2 - y^2)^(2/3)",
    PLANE + "3 y^(4/3)/4 + x^2/y^(2/3) + 1/y^(2/3)",  # Holt's
    PLANE + "x - 1/sqrt(x^2 + y^2)",
    PLANE + "x^2 + 4 y^2 - 1/sqrt(x^2 + y^2)",
    PLANE + "-1/sqrt((x - 1)^2 + y^2) - 2/sqrt((x + 1)^2 + y^2)",
    PLANE + "exp(y) + exp(-x - y) + exp(x - y)",
    PLANE + "cos(x) cos(y)",
    PLANE + "1/sin(x - y)^2 + 1/sin(x + y)^2 + 3/sin(x)^2 + 3/sin(y)^2",
    ATWOOD.format(3),
    "L = a'^2 + b'^2/2 + a' b' cos(a - b)",
    "H = (pa^2 + pb^2/sin(a)^2)/2 + sin(a)^2 (cos(b)^2 + 3 sin(b)^2)",  # Neumann's
    "H = (pr^2 + pa^2/r^2 + pz^2)/2 + r^4 + 12 r^2 z^2 + 16 z^4",
    SPACE + "(x^2 + y^2 + z^2)^2 + x^2 + 2 y^2 + 5 z^2",
    SPACE + "exp(x - y) + exp(y - z) + exp(z - x)",
]
GENUINE = "henon-heiles-kaup-kupershmidt henon-heiles-kdv5 henon-heiles-sawada-kotera garnier"
GENUINE += " calogero-moser-3 toda-open-3 kepler-polar coupled-oscillator"


def plain(system, _):
    return system


@pytest.mark.parametrize(
    ("system", "disguise"),
    [
        *zip(INTEGRABLE, cycle([plain, moved])),
        *zip((SYSTEMS / f"{n}.toml" for n in GENUINE.split()), cycle([mixed, moved, plain])),
        (INTEGRABLE[11], mixed),
    ],
)
def test_no_integrable_system_is_ruled_out(system, disguise):
    assert [f for f in findings_of(disguise(system, random.Random(0))) if f.proves] == []


@pytest.mark.parametrize(
    "potential",
    [
        "3 (y^2)^(2/3)/4 + x^2/(-y)^(2/3)",  # Holt's, where y < 0
        "x^2 y + 2 y^3 sqrt(1/(1 - y^2)) sqrt(1 - y^2)",
        "x^2 y + 2 y^3 (y^2)^(1/3)/(-y)^(2/3)",
    ],
)
def test_roots_that_depend_on_each_other_prove_nothing(potential):
    found = findings_of(PLANE + potential)[1]
    assert (found.outcome, "choice of branch" in found.reason) == ("does not apply", True)


@pytest.mark.parametrize(
    "potential", ["(2 y + 1)^(4/3) + x^2/(2 y + 1)^(2/3)", "(2 x^2 + 7 y^2)^(2/3)"]
)
def test_the_root_of_a_number_is_taken_into_the_variable(potential):
    found = findings_of(PLANE + potential)[1]
    assert found.proves and all(p.exp.is_Integer for p in dict(found.witness)["r"].atoms(sp.Pow))


@pytest.mark.parametrize("seed", range(6))
def test_no_separable_system_is_ruled_out(seed):
    """Liouville's systems, (px² + py² + U(x) + V(y)) / (f(x) + g(y)), with two mirrors."""
    draw = random.Random(seed)

    def even(s):
        bases = [
            [s**2, s**4, s**6],
            [sp.cos(s), sp.cos(2 * s)],
            [sp.cosh(s)],
            [1 / (1 + s**2), s**2],
        ]
        terms = draw.choice(bases)
        return [sum(draw.randint(1, 4) * term for term in terms) for _ in range(2)]

    (u, f), (v, g) = even(x), even(y)
    weight = f + g + 1 if seed % 3 else 1
    system = symlax.hamiltonian_system((px**2 + py**2 + u + v) / weight, [x, y], [px, py])
    table, plane = findings_of(system)
    assert table.outcome != "fails" and plane.outcome == "passes"


def test_a_plane_on_which_the_potential_is_singular_is_not_used():
    for term in ("y^3 log(y)", "y^(7/2)", "1/y^2"):
        with pytest.raises(symlax.InputError, match="singular"):
            symlax.obstructions(PLANE + f"x^4 + 5 x^2 y^2 + {term}", plane="y = 0")


def test_a_claim_about_a_family_is_for_generic_constants():
    assert all(f.sense.startswith("For generic") for f in findings_of(PLANE + "x^2 y + c y^3"))
    assert not any(f.proves for f in findings_of(PLANE + "a x^2 + b y^2 + c (x^2 y + 2 y^3)"))
    assert not symlax.obstructions(PLANE + "x^2 y + c y^3", parameters={"c": 2}).proved
    assert "near the sample" in findings_of(PLANE + "sqrt(c) x^2 y^2 + x^4 + y^2")[1].sense
    # Here y = 0 is invariant only at the value of c that is sampled.
    assert not findings_of(PLANE + "x^4 + 5 x^2 y^2 + (3 c - 5) sin(y) + x y^3 + x^3")[1].proves


def test_too_many_roots_of_numbers_are_refused():
    found = findings_of(PLANE + "sqrt(2) x^2 y + sqrt(3) y^3 + sqrt(5) y^2 + 7^(1/3) x^2 + y^7")[1]
    assert (found.outcome, "too many roots" in found.reason) == ("does not apply", True)


def test_many_degrees_of_freedom():
    q, p = sp.symbols("q:8"), sp.symbols("p:8")
    chain = sum(p[k] ** 2 / 2 + q[k] ** 4 + (q[k] - q[k - 1]) ** 4 for k in range(8))
    (table,) = run_tests(symlax.hamiltonian_system(chain, q, p), [HOMOGENEOUS_POTENTIAL])
    assert table.proves


def test_a_multiple_darboux_point():
    found = findings_of(PLANE + "x^4 + 2 x^2 y^2 + y^4/3")[0]
    assert found.proves and "Combot" in found.theorem


def test_a_given_plane_is_saved_and_tested_again(tmp_path, capsys):
    path = tmp_path / "result.json"
    assert not run(["obstructions", HENON_HEILES, "--plane", "x = sqrt(3) y", "--out", str(path)])
    assert "given plane: fails" in capsys.readouterr().out
    assert symlax.load(path).tests[0].proves
    data = json.loads(path.read_text(encoding="utf-8"))
    path.write_text(json.dumps(data | {"plane": ["x - y"]}), encoding="utf-8")
    with pytest.raises(symlax.InputError, match="leaves this plane"):
        symlax.load(path)


@pytest.mark.parametrize(
    ("plane", "words"),
    [("y = x^2", "linear"), ("x = 0, y = 0", "one direction"), ("y = 0", "leaves"), ("w = 0", "w")],
)
def test_a_bad_plane_is_refused(plane, words):
    with pytest.raises(symlax.InputError, match=words):
        symlax.obstructions(HENON_HEILES, plane=plane)


def members(family):
    system = as_system(PLANE + family)
    found = [sp.solve(case, system.symbols, dict=True) for case in admissible_cases(system)]
    return {tuple(str(one.get(c, c)) for c in system.symbols) for some in found for one in some}


def test_the_cubic_family_has_three_admissible_members():
    assert members("x^2 y + c y^3") == {("1/3",), ("2",), ("16/3",)}


def test_the_quartic_family_is_admissible_exactly_where_the_table_allows():
    found = members("x^4 + a x^2 y^2 + b y^4")
    known = {("2", "1"), ("6", "1"), ("12", "16"), ("6", "8"), ("3/4", "1/16"), ("3/4", "1/8")}
    assert found == known | {("0", "b"), ("272", "1088/3"), ("3/4", "3/1088")}
    for a in ("3/4", "2", "4", "6", "12", "272"):
        for b in ("0", "1/8", "1", "4", "8", "9", "1088/3"):
            system = as_system(PLANE + f"x^4 + ({a}) x^2 y^2 + ({b}) y^4")
            (table,) = run_tests(system, [HOMOGENEOUS_POTENTIAL])
            assert table.proves == ((a, b) not in found)


@pytest.mark.parametrize("family", [PLANE + "c cos(x) y^2", SPACE + "c x y z", PLANE + "c x^3"])
def test_some_families_have_no_list(family):
    assert admissible_cases(as_system(family)) is None


@pytest.mark.parametrize(
    ("potential", "plane"),
    [
        ("x y^2 (sqrt(2 x^2 - 4 x + 2) + sqrt(2) (x - 1)) + x^4 + y^2", None),
        ("x^2 (y + 1)^2 (log(y^2) - 2 log(y)) + x^4 + x^2 + (y^2 - 1)^2", "y = -1"),
    ],
)
def test_a_branch_that_no_path_reaches_proves_nothing(potential, plane):
    """Each is separable: the first where x < 1, the second where y > 0."""
    assert not symlax.obstructions(PLANE + potential, plane=plane).proved
