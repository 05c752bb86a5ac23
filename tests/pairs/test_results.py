"""Every verb through the command line, and every result through JSON, pickle and LaTeX."""

import json
import pickle
from pathlib import Path

import pytest

import symlax

SAVED = Path(__file__).parent / "saved"
FIELDS = 'fields = ["u"]\n'
KDV = FIELDS + 'equations = ["u_t = -u_xxx - 6*u*u_x"]\n'
A_X = '[pair]\nA_x = [["0", "1"], ["lam - u", "0"]]\n'
A_T = 'A_t = [["u_x", "-4*lam - 2*u"], ["-4*lam^2 + 2*lam*u + 2*u^2 + u_xx", "-u_x"]]\n'
OPERATORS = '[operators]\nL = "D^2 + u"\n'
PARTNER = 'P = "-4*D^3 - 6*u*D - 3*u_x"\n'
GAUGE = '[gauge]\nlam = "lam^2"\ng = [["lam", "1"], ["-1", "0"]]\n'
RUNS = {
    "partner": ("complete", KDV + A_X, "lax", 0),
    "no partner": ("complete", KDV.replace("6*", "5*") + A_X, "lax", 1),
    "flows": ("flows", FIELDS + A_X, "flows", 0),
    "family": ("complete", FIELDS + A_X.replace("lam", ""), "flows", 0),
    "flows of L": ("flows", FIELDS + OPERATORS, "flows", 0),
    "equation": ("equation", FIELDS + A_X + A_T, "equation", 0),
    "conditions": ("complete", FIELDS + A_X + A_T.replace("- 2", "+ 2"), "equation", 1),
    "operators": ("operators", KDV + OPERATORS + PARTNER, "operators", 0),
    "verified operators": ("verify", KDV + OPERATORS + PARTNER, "operators", 0),
    "completed operators": ("complete", KDV + OPERATORS, "operators", 0),
    "no operator": ("complete", KDV + OPERATORS.replace("u", "u^2"), "operators", 1),
    "gauge": ("gauge", KDV + A_X + A_T + GAUGE, "gauge", 0),
    "compare": ("compare", KDV + A_X + A_T, "compare", 0),
    "repair": ("repair", KDV + (A_X + A_T.replace("- 2", "+ 2")).replace("lam", "1"), "repair", 0),
}


@pytest.mark.parametrize(("command", "text", "kind", "status"), RUNS.values(), ids=RUNS)
def test_command_and_round_trip(cli, tmp_path, command, text, kind, status):
    path, saved = tmp_path / "system.toml", tmp_path / "result.json"
    path.write_text(text)
    out = cli(command, *[path] * (1 + (command == "compare")), "--json", "--out", saved)
    assert (out.status, out.err, out.json["format"]) == (status, "", f"symlax.{kind}/1")
    result = symlax.load(saved)
    assert result.to_dict() == out.json
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert "=" in result.latex() and "=" in result._repr_markdown_()


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.json")), ids=lambda path: path.stem)
def test_saved_samples_still_open(path):
    stored, loaded = json.loads(path.read_text()), symlax.load(path).to_dict()
    lasting = stored.keys() - {"reason", "witness"}
    assert {key: loaded[key] for key in lasting} == {key: stored[key] for key in lasting}


def test_an_edited_flow_is_refused(tmp_path):
    edited = tmp_path / "flows.json"
    edited.write_text((SAVED / "flows.json").read_text().replace("6*u*u_x", "5*u*u_x"))
    with pytest.raises(symlax.InputError, match="flow 2 is not flat"):
        symlax.load(edited)


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("complete", KDV, "'A_x' is missing"),
        ("complete", KDV + "[pair]\n" + A_T, "'A_x' is missing"),
        ("complete", KDV + A_X + OPERATORS, "not both"),
        ("complete", KDV + OPERATORS + 'N = "D"', "unknown key 'N'"),
        ("repair", KDV + A_X, "'A_t' is missing"),
        ("repair", FIELDS + A_X + A_T, "'equations' is missing"),
        ("verify", KDV + OPERATORS, "'M' is missing"),
        ("operators", KDV + A_X, "no operators"),
        ("gauge", KDV + A_X + A_T + '[gauge]\ng = [["1"]]', "same size"),
        ("gauge", KDV + A_X + A_T + '[gauge]\ng = "u"', "square matrix"),
        ("gauge", KDV + A_X + A_T + "[gauge]\nlam = true", "lam"),
        ("gauge", KDV + A_X + A_T + "[gauge]\ng = [[1, {}], [0, 1]]", "g, row 1"),
        ("flows", 'variables = ["q"]\n[pair]\nL = [["q"]]', "listed for fields"),
    ],
)
def test_bad_files_exit_with_2(cli, tmp_path, command, text, message):
    path = tmp_path / "system.toml"
    path.write_text(text)
    out = cli(command, path)
    assert out.status == 2
    assert message in out.err and "system.toml" in out.err
