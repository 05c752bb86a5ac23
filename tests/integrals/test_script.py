"""The exported script agrees with the verdict, and stands alone."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
import sympy as sp

import symlax
from symlax.systems import change_variables, read_file

FILES = Path(__file__).parents[1] / "systems"
NAMES = [
    *(f"field/{name}" for name in ["kdv", "sine-gordon", "sine-gordon-lab", "camassa-holm"]),
    *(f"field/{name}" for name in ["heisenberg", "o3-sigma-model", "tzitzeica"]),
    *(f"mechanics/{name}" for name in ["toda-open-3", "neumann", "calogero-moser-3"]),
    *(f"mechanics/{name}" for name in ["partial-nahm-su2", "harmonic-oscillator"]),
    *(f"{path.parent.name}/{path.stem}" for path in sorted(FILES.glob("*/wrong-*.toml"))),
]


def passes(script):
    try:
        exec(script.text, {"__name__": "__main__"})
    except SystemExit as stop:
        assert "does not reduce to zero" in str(stop)
        return False
    return True


@pytest.mark.parametrize("name", NAMES)
def test_the_script_passes_exactly_if_the_pair_holds(name):
    assert passes(symlax.proof_script(FILES / f"{name}.toml")) == ("wrong" not in name)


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
    assert len(out.out.splitlines()) < 130
    nodes = list(ast.walk(ast.parse(out.out)))
    assert {a.name for n in nodes if isinstance(n, ast.Import) for a in n.names} == {"sys", "sympy"}
    assert not any(isinstance(node, ast.ImportFrom) for node in nodes)
    run = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
    assert "holds identically" in run.stdout
