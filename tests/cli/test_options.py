"""An option is declared once, and means the same in every verb."""

import inspect
from pathlib import Path

import pytest

import symlax
from symlax.cli.commands import COMMANDS
from symlax.cli.options import OPTIONS
from symlax.cli.parser import Verb
from symlax.cli.signature import REQUIRED, keywords
from symlax.runner import Deadline
from symlax.runner.backends import backend_and_device

FIELD = Path(__file__).parents[1] / "systems" / "field"
KDV = FIELD / "kdv.toml"
FOR_PYTHON_ALONE = {"ansatz", "progress", "pair", "second", "curve", "g"}
FOR_PYTHON_ALONE |= {"alternate", "r_steps", "cooling", "double"}
# The pair is KdV's, so it holds at c = 6 alone.
FAMILY = """
fields = ["u"]
symbols = ["c"]
equations = ["u_t + c*u*u_x + u_xxx = 0"]
[pair]
A_x = [["0", "1"], ["lam - u", "0"]]
A_t = [["u_x", "-4*lam - 2*u"], ["u_xx - (4*lam + 2*u)*(lam - u)", "-u_x"]]
"""


@pytest.fixture
def family(tmp_path):
    (path := tmp_path / "family.toml").write_text(FAMILY)
    return path


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_verbs_keywords(name, cli):
    command = Verb(name)
    flags = [flag for parameter in command.params for flag in parameter.opts]
    assert len(flags) == len(set(flags)) and cli(name, "--help").status == 0
    assert command.keywords - {*command.options, *command.positions} <= FOR_PYTHON_ALONE
    if not COMMANDS[name].verb:
        found = inspect.signature(getattr(symlax, command.verb)).parameters.values()
        assert keywords(command.home, command.verb) == {
            p.name: REQUIRED if p.default is p.empty else None if p.default == () else p.default
            for p in found
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }


def test_no_option_is_idle():
    assert set(OPTIONS) <= {key for name in COMMANDS for key in Verb(name).options}


def test_help_puts_the_main_task_first(cli):
    text = cli("--help").out
    places = [text.index(word) for word in ("integrable?", "  check ", "with a pair", "  repair ")]
    assert places == sorted(places)


@pytest.mark.parametrize("verb", ["verify", "repair", "equation", "complete"])
def test_set_gives_a_verdict_at_those_values(verb, family, cli):
    found = cli(verb, family, "--set", "c=6", "--json").json
    assert (found["verdict"], found["system"]["parameters"]) == ("genuine", {"c": "6"})


def test_set_elsewhere(family, cli, tmp_path):
    six, saved = {"c": 6}, tmp_path / "wrong.json"
    assert cli("verify", family, "--out", saved).status == 1
    assert symlax.verify(saved, parameters=six).verdict == "genuine"
    assert symlax.verify(family, parameters={"c": "1/2"}).verdict == "wrong"
    assert symlax.gauge(family, lam="2*lam", parameters=six).verdict == "genuine"
    assert symlax.compare(family, KDV, parameters=six).system.symbols == ()
    assert len(symlax.integrals(family, count=2, parameters=six).laws) == 2
    assert "genuine" in symlax.report(family, parameters=six).text
    assert "no parameter 'd'" in cli("flows", family, "--set", "d=1").err
    assert "twice" in cli("verify", family, "--set", "c=1", "--set", "c=2").err
    assert "no free constants" in cli("scan", family, "--set", "c=6").err


def test_set_refuses_a_pole_of_the_pair():
    pair = [["p", "w*q"], ["w*q", "-p"]], [["1/w", "w/2"], ["-w/2", "1/w"]]
    with pytest.raises(symlax.InputError):
        symlax.verify("H = (p^2 + w^2 q^2)/2", pair, parameters={"w": 0})


@pytest.mark.parametrize("verb", ["verify", "complete", "repair"])
def test_a_verdict_that_is_cut_short_is_undecided(verb, cli, tmp_path):
    ended = cli(verb, KDV, "--time-limit", 1e-9, "--json", "--out", tmp_path / "cut.json")
    assert (ended.status, ended.json["verdict"]) == (1, "undecided")
    assert "time limit" in ended.json["reason"]
    whole = "undecided" if verb == "complete" else "genuine"
    assert symlax.load(tmp_path / "cut.json").verdict == whole
    assert cli(verb, KDV, "--time-limit", 1000).status == 0


def after(looks, monkeypatch):
    """The clock runs out once it has been read so many times."""
    readings = iter(range(looks))
    monkeypatch.setattr(Deadline, "expired", property(lambda _: next(readings, None) is None))


@pytest.mark.parametrize("name", ["kdv", "fake-kdv-abelian", "wrong-kdv-sign"])
def test_no_moment_of_stopping_gives_a_false_verdict(name, monkeypatch):
    monkeypatch.setattr("symlax.proof.work.CHECKPOINT_EVERY", 1)
    true, seen = symlax.verify(FIELD / f"{name}.toml").verdict, set()
    for looks in (0, 3, 10, 30, 100, 300, 1000, 10**6):
        after(looks, monkeypatch)
        seen.add(symlax.verify(FIELD / f"{name}.toml", time_limit=1).verdict)
    assert {"undecided", true} <= seen <= {"undecided", true, "partial" * (true == "genuine")}


def test_flows_that_are_cut_short_are_whole_to_a_lower_order(monkeypatch):
    after(8, monkeypatch)
    found = symlax.flows(KDV, order=9, time_limit=1)
    monkeypatch.undo()
    assert found.order < 9 and found.flows == symlax.flows(KDV, order=found.order).flows
    after(0, monkeypatch)
    with pytest.raises(symlax.InputError, match="time limit"):
        symlax.flows(KDV, time_limit=1)
    assert "time limit" in symlax.compare(KDV, KDV, time_limit=1).reason


def test_a_device_alone_picks_torch():
    assert backend_and_device(None, None) == ("numba", None)
    assert backend_and_device(None, "cpu") == ("torch", "cpu")
    for verb in (symlax.discover, symlax.chaos):
        options = {"energy": 0.1} if verb is symlax.chaos else {}
        with pytest.raises(symlax.InputError, match="needs the torch back end"):
            verb("henon-heiles", backend="numba", device="cpu", **options)


def test_start_is_a_state(cli):
    assert "--start-pair" in cli("fit-pair", "kdv", "--start", KDV).err


def test_set_stands_for_a_column_in_predict(cli, tmp_path):
    model = Path(__file__).parents[1] / "learning" / "henon-heiles-1.safetensors"
    names = symlax.load(model).model.names
    state, [parameter] = ",".join(names.state), names.parameters
    (tmp_path / "whole.csv").write_text(f"{state},{parameter}\n0.1,0,0.1,0,0.5\n")
    (tmp_path / "state.csv").write_text(f"{state}\n0.1,0,0.1,0\n")
    whole = cli("predict", model, tmp_path / "whole.csv").out.split()[-1].split(",")
    short = cli("predict", model, tmp_path / "state.csv", "--set", f"{parameter}=1/2")
    assert short.out.split()[-1].split(",")[4:] == whole[5:] != []
