"""Ramps, the paper's experiments, and the command line."""

import numpy as np
import pytest

import symlax
from symlax import Ansatz, InputError

STIFFER, QUARTIC = "H = (p**2 + (1 + e)*q**2)/2", "H = (p**2 + q**2 + e*q**4)/2"
START = [["p", "q"], ["q", "-p"]], [[0, "1/2"], ["-1/2", 0]]


def test_a_ramp_follows_only_what_its_ansatz_holds(tmp_path):
    ramp = symlax.ramp(
        {"stiffer": STIFFER, "quartic": QUARTIC},
        Ansatz(basis=["q", "p"], partner_basis=["1"]),
        parameter="e",
        values=[1],
        increment=0.5,
        every=40,
        start=START,
        steps=400,
        restarts=3,
        batch=200,
    )
    assert ramp.finals["stiffer", 1] < 1e-4 < 0.1 < ramp.finals["quartic", 1]
    history = ramp.curves[0].history
    assert history.median[39] < 1e-2 < history.median[40]
    assert np.array_equal(history.median, np.sort(history.losses, axis=0)[1])
    ramp.save(tmp_path / "ramp.json")
    assert symlax.load(tmp_path / "ramp.json").to_json() == ramp.to_json()


def test_a_ramp_that_cannot_arrive_is_refused():
    with pytest.raises(InputError, match="needs 2,000 steps"):
        symlax.ramp(STIFFER, parameter="e", values=[1], steps=500)


def test_the_quick_reproduction(cli, tmp_path):
    files = "--out", tmp_path / "all.json", "--plot", tmp_path / "figure.png"
    out = cli("reproduce", "kdv", "sine-gordon", "oscillator-ramp", "--json", *files)
    trials = out.json["trials"]
    assert out.status == 0 and (tmp_path / "figure.png").stat().st_size > 10_000
    assert [trials[n]["result"]["verdict"] for n in ("kdv", "sine-gordon")] == ["fake", "genuine"]
    assert trials["kdv"]["searches"][0]["verdict"] == "genuine"
    assert symlax.load(tmp_path / "all.json").to_dict() == out.json


def test_fit_pair_with_most_options(cli, tmp_path):
    options = "--draw", "q=uniform(1, 2)", "--set", "e=3", "--weights", "rates=1, collapse=5"
    options += "--one-at-a-time", "--steps", 600, "--restarts", 2, "--batch", 100, "--rate", 0.03
    out = cli("fit-pair", STIFFER, *options, "--json", "--plot", tmp_path / "loss.svg")
    assert (out.status, out.json["verdict"]) == (0, "genuine") and "rates" in out.json["scores"]
    assert (tmp_path / "loss.svg").exists()


def test_the_ramp_command(cli):
    options = "--parameter", "e", "--values", "0,0.1", "--every", 2, "--steps", 10, "--batch", 20
    out = cli("ramp", STIFFER, QUARTIC, *options, "--second", "4,4", "--json")
    assert [curve["value"] for curve in out.json["curves"]] == [0, 0, 0.1, 0.1]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["fit-pair", "kdv", "--steps", 2], 1, ""),
        (["fit-pair", "kdv", "--weights", "laks=1"], 2, "lax"),
        (["fit-pair", "kdv", "--second", "wide"], 2, "width"),
        (["fit-pair", "kdv", "--solution", "u"], 2, "NAME=VALUE"),
        (["reproduce", "kvd"], 2, "kdv"),
        (["reproduce", "--setting", "long"], 2, "quick"),
    ],
)
def test_exit_status(cli, arguments, status, message):
    out = cli(*arguments)
    assert out.status == status and message in out.err
