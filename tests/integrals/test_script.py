"""The exported script agrees with the verdict, and stands alone."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
import sympy as sp

import symlax
from symlax.reading import read_file
from symlax.systems import change_variables

FILES = Path(__file__).parents[1] / "systems"
FAULTS = FILES.parent / "proof" / "faults"
MANAKOV = FAULTS / "real-manakov-axisymmetric.toml"
NAMES = [
    *(f"field/{name}" for name in ["kdv", "sine-gordon", "sine-gordon-lab", "camassa-holm"]),
    *(f"field/{name}" for name in ["heisenberg", "o3-sigma-model", "tzitzeica"]),
    *(f"mechanics/{name}" for name in ["partial-nahm-su2", "fake-henon-heiles-glued"]),
    *(f"{path.parent.name}/{path.stem}" for path in sorted(FILES.glob("*/wrong-*.toml"))),
]


def passes(script):
    try:
        exec(script.text, {"__name__": "__main__"})
    except SystemExit as stop:
        assert "does not reduce to zero" in str(stop)
        return False
    return True


def opened(*given):
    """The script's `check`, and the statement that it is run on."""
    names = {"__name__": "script"}
    exec(symlax.proof_script(*given).text, names)
    return names["check"], names["statement"]()


def mechanics(name):
    return FILES / "mechanics" / f"{name}.toml"


def printed(capsys):
    return " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize("name", NAMES)
def test_the_script_passes_exactly_if_the_pair_holds(name):
    assert passes(symlax.proof_script(FILES / f"{name}.toml")) == ("wrong" not in name)


GENUINE = [
    path
    for path in sorted(FILES.glob("mechanics/*.toml"))
    if "[pair]" in path.read_text() and not path.stem.startswith(("fake", "partial", "wrong"))
]


@pytest.mark.parametrize("path", [*GENUINE, MANAKOV], ids=lambda path: path.stem)
def test_it_proves_a_genuine_mechanical_pair_integrable(path, capsys):
    assert passes(symlax.proof_script(path))
    out = printed(capsys)
    assert out.endswith("so the system is integrable.")
    assert ("Mishchenko" if path == MANAKOV else "Liouville") in out


def test_second_class_constraints_give_diracs_bracket(capsys):
    file = read_file(mechanics("neumann"))
    x, y = (sp.Matrix(file.system.variables[k : k + 3]) for k in (0, 3))
    potential = file.system.hamiltonian.subs(dict.fromkeys(y, 0)) / x.dot(x)
    system = {
        "coordinates": list(map(str, x)),
        "momenta": list(map(str, y)),
        "hamiltonian": str(x.cross(y).dot(x.cross(y)) / 2 + potential),
        "constraints": list(map(str, file.system.constraints)),
    }
    check, statement = opened(system, file.pair.first, file.pair.second)
    check(**statement)
    assert "every Dirac bracket of the integrals vanishes" in printed(capsys)
    # Alone, the sphere is first-class, and the plain brackets prove nothing.
    with pytest.raises(SystemExit, match="count falls short"):
        check(**statement | {"constraints": statement["constraints"][:1], "L": 0 * statement["L"]})


def skewed(statement):
    """A bracket that breaks Jacobi's identity, and gives the same motion."""
    z = sp.Matrix(statement["variables"])
    force = sp.Matrix([statement["hamiltonian"]]).jacobian(z)
    return statement["brackets"] + z[0] * sp.diag(force[:, :3].T.hat(), sp.zeros(len(z) - 3))


def replaced(statement, last):
    return {"integrals": [*statement["integrals"][:-1], last]}


CHANGES = {
    "entry": lambda s: {"M": 2 * s["M"]},
    "Jacobi": lambda s: {"brackets": skewed(s)},
    "symmetric part": lambda s: {"brackets": s["brackets"] + sp.eye(6), "L": 0 * s["L"]},
    "rate of integral": lambda s: replaced(s, s["integrals"][-1] + sum(s["variables"])),
    "integrals were not shown": lambda s: replaced(s, s["integrals"][0] ** 2 + 1),
    "count falls short": lambda s: {"integrals": s["integrals"][:-2]},
}


@pytest.mark.parametrize("path", [mechanics("toda-open-3"), MANAKOV], ids=lambda path: path.stem)
@pytest.mark.parametrize("failure", CHANGES)
def test_a_changed_claim_fails(path, failure):
    check, statement = opened(path)
    with pytest.raises(SystemExit, match=failure):
        check(**statement | CHANGES[failure](statement))


def test_changes_on_a_constraint_surface_fail():
    check, statement = opened(mechanics("neumann"))
    (sphere, first), (tangency, second) = statement["constraints"]
    changes = {
        "rate of constraint 2": {
            "constraints": [(sphere, first), (tangency - first, second)],
            "L": 0 * statement["L"],
        },
        "integrals were not shown": replaced(statement, statement["integrals"][0] + sphere),
        "no regular point": replaced(statement, 1 / sphere),
        "count falls short": {"integrals": statement["integrals"][:1]},
    }
    for failure, change in changes.items():
        with pytest.raises(SystemExit, match=failure):
            check(**statement | change)


def test_enough_integrals_with_the_wrong_brackets_fail():
    check, statement = opened(mechanics("toda-open-3"))
    q1, q2, _, p1, p2, p3 = statement["variables"]
    statement |= {"hamiltonian": p3, "L": 0 * statement["L"]}
    check(**statement | {"integrals": [q1, p1, p2, p3]})
    with pytest.raises(SystemExit, match="count falls short"):
        check(**statement | {"integrals": [q1, p1, p3]})
    with pytest.raises(SystemExit, match="bracket along a level set"):
        check(**statement | {"integrals": [q1, p1 * q2, p2, p3]})


def test_without_a_bracket_the_orbits_are_level_curves(capsys):
    lax, partner = [["y", "x"], ["x", "-y"]], [[0, "1/2"], ["-1/2", 0]]
    check, statement = opened(["x' = y", "y' = -x"], lax, partner)
    check(**statement)
    assert "level curve" in printed(capsys)
    with pytest.raises(SystemExit, match="count falls short"):
        check(**statement | {"integrals": []})


def test_a_lower_verdict_says_what_is_left_out(capsys):
    check, statement = opened(mechanics("partial-nahm-su2"))
    with pytest.raises(SystemExit, match="integrals were not shown"):
        check(**statement | replaced(statement, statement["integrals"][0]))
    assert passes(symlax.proof_script(mechanics("partial-nahm-su2")))
    out = printed(capsys)
    assert "does not check: what L's spectrum gives or lacks; whether the system is integ" in out
    assert "so the system is integrable" not in out


def test_script_and_report_show_the_reading_and_the_signs(capsys):
    lax = [["p/sqrt(m)", "sqrt(k) q"], ["sqrt(k) q", "-p/sqrt(m)"]]
    given = "H = p^2/(2 m) + k q^2/2", lax, [[0, "sqrt(k/m)/2"], ["-sqrt(k/m)/2", 0]]
    assert passes(symlax.proof_script(*given))
    for text in printed(capsys), symlax.report(*given).text:
        assert "Coordinates: q. Momenta: p. Independent variables: t. Free constants: k, m." in text
        assert "The roots were related to each other where" in text
    check, statement = opened(*given)
    with pytest.raises(SystemExit, match="entry"):
        check(**statement | {"positive": []})


def test_script_and_report_say_that_a_pair_is_hollow(capsys):
    assert passes(symlax.proof_script(FAULTS / "hollow.toml"))
    for text in printed(capsys), symlax.report(FAULTS / "hollow.toml").text:
        assert "The pair is hollow" in text


def test_an_edited_file_exits_with_an_error(tmp_path):
    path, text = tmp_path / "check.py", symlax.proof_script(mechanics("euler-top")).text
    path.write_text(text.replace("integrals=[", "integrals=[m1,"))
    run = subprocess.run([sys.executable, path], capture_output=True, text=True, check=False)
    assert run.returncode == 1
    assert "the rate of integral 1 does not reduce to zero" in run.stderr


def test_curves_roots_and_free_symbols():
    lax = [["m", "sqrt(2) a u"], ["-1/sqrt(2)", "-m"]]
    result = symlax.complete("u_t + 6 a u u_x + u_xxx = 0", lax, curve=["m^2 = lam^3 + 1"])
    assert passes(symlax.proof_script(result))
    off_curve = sp.Symbol("m") ** 2 - symlax.lam**3 - 2
    changed = result.pair.second + sp.Matrix([[0, off_curve], [0, 0]])
    script = symlax.proof_script(result.system, result.pair.first, changed, curve=result.pair.curve)
    assert not passes(script)


def test_constraints_that_share_all_their_variables():
    file = read_file(FILES / "mechanics" / "neumann.toml")
    mixing = (
        sp.eye(6)
        + sp.Matrix(6, 6, lambda i, j: int(j == i + 3))
        + sp.Matrix(6, 6, lambda i, j: 2 * int(i == j + 3))
    )
    change = change_variables(file.system, mixing, list("abcdef"))
    assert passes(symlax.proof_script(change.system, change.forward(file.pair)))


def test_names_cannot_break_out_or_hide_the_scripts_own():
    system = {
        "name": '"""\nraise RuntimeError # \\',
        "coordinates": ["lambda"],
        "momenta": ["sp"],
        "hamiltonian": "(sp^2 + dict^2 lambda^2)/2",
        "symbols": ["dict"],
    }
    lax, partner = [["sp", "dict lambda"], ["dict lambda", "-sp"]], [[0, "dict/2"], ["-dict/2", 0]]
    assert passes(symlax.proof_script(system, lax, partner))


def test_it_is_short_and_runs_without_symlax(cli, tmp_path):
    path = tmp_path / "check.py"
    out = cli("proof-script", FILES / "field" / "nls.toml", "--out", path)
    assert (out.status, out.out) == (0, path.read_text())
    assert len(out.out.splitlines()) < 160
    nodes = list(ast.walk(ast.parse(out.out)))
    assert {a.name for n in nodes if isinstance(n, ast.Import) for a in n.names} == {"sys", "sympy"}
    assert not any(isinstance(node, ast.ImportFrom) for node in nodes)
    run = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
    assert "holds identically" in run.stdout


@pytest.mark.parametrize("name", ["painleve-1", "painleve-2", "painleve-4", "cylindrical-kdv"])
def test_it_differentiates_x_t_and_lam_where_they_stand_in_formulas(name):
    check, statement = opened(FILES / "explicit" / f"{name}.toml")
    check(**statement)
    for axis in statement["along"]:
        fewer = {other: s for other, s in statement["along"].items() if other != axis}
        with pytest.raises(SystemExit, match="does not reduce to zero"):
            check(**statement | {"along": fewer})


def test_products_of_exponentials_cancel_before_anything_is_expanded():
    names = {"__name__": "script"}
    exec(symlax.proof_script(FILES / "mechanics" / "toda-periodic-3.toml").text, names)
    a, b, c = sp.symbols("a b c")
    first, second = sp.exp(a / 2 - b), sp.exp(b - 2 * c)
    whole = (first + 1) * (second + 1) - first - second - 1
    assert names["cleared"](whole - sp.exp(a / 2 - 2 * c)) == 0
    assert names["cleared"](whole - sp.exp(a - 2 * c)) != 0
