"""Workers, time limits, Ctrl-C and checkpoints never change what a search finds."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import symlax
from symlax.ansatz.bases import Level
from symlax.errors import LimitError
from symlax.proof import Proof
from symlax.proof.work import Overdue
from symlax.runner.deadline import _current
from symlax.search import rounds, schedule
from symlax.search.trials import perform
from symlax.solving import tuning
from symlax.solving.batches import BatchReport
from symlax.solving.stages import Engine


def outcome(result):
    return result.verdict, result.pair, result.tried


def start(*arguments):
    command = [sys.executable, "-m", "symlax", "discover", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_turns(path, process, turns):
    while process.poll() is None:
        state = json.loads(path.read_text())["state"] if path.exists() else None
        if state and state["schedule"]["turns_taken"] >= turns:
            return
        time.sleep(0.02)
    pytest.fail(process.stderr.read())


def test_any_number_of_workers_gives_the_same_result(discover, monkeypatch):
    monkeypatch.setattr(tuning, "INLINE_EFFORT", 0)
    monkeypatch.setattr(tuning, "PROCESS_EFFORT", 0.1)
    for name, starts in (("boussinesq", 20_000), ("kdv-burgers", 15_000)):
        assert outcome(discover(name, starts=starts, jobs=3)) == outcome(
            discover(name, starts=starts)
        )


def test_a_cluster_gives_the_same_result_though_a_worker_dies(discover):
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victim, killed = next(iter(client.run(os.getpid).values())), []

        def kill_when_busy():
            while not any(client.processing().values()):
                time.sleep(0.005)
            os.kill(victim, signal.SIGKILL)
            killed.append(victim)

        threading.Thread(target=kill_when_busy, daemon=True).start()
        result = discover("boussinesq", jobs=None, scheduler=cluster.scheduler_address)
    assert killed
    assert outcome(result) == outcome(discover("boussinesq"))


def test_a_killed_run_resumes_to_the_same_result(discover, tmp_path):
    path = tmp_path / "run.json"
    endless = "--time-limit", 600, "--starts", 10**9
    process = start("henon-heiles", "--checkpoint", path, "--jobs", 1, *endless)
    wait_for_turns(path, process, 6)
    process.kill()
    process.communicate()
    starts = (
        sum(
            choice["starts"]
            for choice in json.loads(path.read_text())["state"]["schedule"]["choices"]
        )
        + 2000
    )
    resumed = discover("henon-heiles", checkpoint=path, starts=starts)
    assert outcome(resumed) == outcome(discover("henon-heiles", starts=starts))
    for other in ({"system": "kdv"}, {"system": "henon-heiles", "seed": 1}):
        with pytest.raises(symlax.InputError, match="another run"):
            discover(checkpoint=path, **other)


def test_a_finished_checkpoint_gives_its_pair_again(discover, tmp_path):
    first = discover("coupled-oscillator", checkpoint=tmp_path / "run.json")
    assert outcome(discover("coupled-oscillator", checkpoint=tmp_path / "run.json")) == outcome(
        first
    )


def test_a_stop_before_the_first_turn_leaves_the_checkpoint_alone(discover, tmp_path, monkeypatch):
    def stopped(*_, **__):
        _current.get().end_for_lack_of_memory()
        return Proof("undecided", "It was stopped.", decided=False)

    # One run is stopped in the proof of a direct pair, and one in that of the pair that it loads.
    path, system = tmp_path / "run.json", "H = (p1^2 + p2^2 + p3^2)/2 + exp(q1 - q2) + exp(q2 - q3)"
    whole = discover(system)
    assert (whole.verdict, whole.starts) == ("genuine", 0)
    for _ in range(2):
        with monkeypatch.context() as patch:
            patch.setattr("symlax.search.proving.prove", stopped)
            assert discover(system, checkpoint=path).verdict == "none"
        assert outcome(discover(system, checkpoint=path, starts=1)) == outcome(whole)


@pytest.mark.parametrize("text", ["x_tt = -x", "u_t = u_xx", "x_tt = t x", "u_t[n] = u[n+1]"])
def test_a_system_keeps_its_kind_on_the_way_to_a_worker(text):
    system = symlax.as_system(text)
    kind = system.kind
    assert pickle.loads(pickle.dumps(system)).kind is kind


@pytest.mark.parametrize("stop", [Overdue, LimitError])
def test_a_worker_drops_the_tables_that_it_was_stopped_in(monkeypatch, stop):
    def overdue(*_):
        raise stop

    problem = pickle.dumps((symlax.catalogue["kdv"], symlax.Ansatz(), Engine.checked(None, None)))
    search = rounds._search_on_worker(problem, threading.get_ident())
    monkeypatch.setattr(search.proved, "attempt", overdue)
    report = BatchReport(candidates=[None])
    assert rounds._attempt(problem, 60, search.schedule.choices[0].name, report) is None
    assert rounds._search_on_worker(problem, threading.get_ident()) is not search


def test_a_checkpoint_of_format_1_resumes(discover, tmp_path):
    path = tmp_path / "run.json"
    path.write_bytes(Path(__file__).with_name("saved-checkpoint-1.json").read_bytes())
    assert discover("henon-heiles", checkpoint=path, starts=1).starts == 1536
    assert discover("henon-heiles", checkpoint=path, starts=1537).starts > 1536


def test_a_checkpoint_saved_between_rounds_resumes(discover, tmp_path):
    path = tmp_path / "run.json"
    path.write_bytes(Path(__file__).with_name("saved-checkpoint-2.json").read_bytes())
    assert discover("phi4", checkpoint=path, size=2, starts=1).starts == 1568
    assert discover("phi4", checkpoint=path, size=2, starts=1569).starts > 1568


def test_pauses_change_nothing_though_turns_are_planned_ahead(discover, tmp_path):
    path = tmp_path / "run.json"
    for starts in (3000, 5000, 7000):
        resumed = discover("kdv-burgers", checkpoint=path, starts=starts, jobs=2)
        assert json.loads(path.read_text())["state"]["schedule"]["planned"]
    assert outcome(resumed) == outcome(discover("kdv-burgers", starts=7000))


@pytest.mark.parametrize("name", ["boussinesq", "euler-top", "u_t = u_xxx + u*u_x + b*u^2*u_x"])
def test_a_worker_rounds_and_proves_as_the_caller_would(discover, monkeypatch, name):
    own = discover(name)
    # A task that has travelled runs as it does in another process.
    monkeypatch.setattr(schedule, "perform", lambda task: perform(pickle.loads(pickle.dumps(task))))
    travelled = discover(name)
    assert outcome(travelled) == outcome(own)
    assert "rounding" in own.seconds
    assert "rounding" not in travelled.seconds or name == "boussinesq"  # it proves a block too


def test_a_search_ends_when_no_grading_is_ever_usable(discover, monkeypatch):
    monkeypatch.setattr(tuning, "MOST_UNKNOWNS", 0)
    turns = []
    monkeypatch.setattr(schedule, "perform", lambda task: turns.append(task) or perform(task))
    result = discover("kdv", symlax.Ansatz(degree=1))
    assert result.starts == 0 and "too large" in result.reason
    assert 0 < len(turns) < 40 * len({str(task.choice) for task in turns})


def test_a_failure_of_lapack_costs_one_task(discover, monkeypatch):
    failures, eig = [np.linalg.LinAlgError()] * 2, np.linalg.eig

    def unreliable(matrices):
        if failures:
            raise failures.pop()
        return eig(matrices)

    monkeypatch.setattr(np.linalg, "eig", unreliable)
    assert discover("kdv").verdict == "genuine"
    assert not failures


def reorder_the_tables(monkeypatch):
    for name in ("MECHANICS_LEVELS", "FIELD_LEVELS", "SIZES", "MECHANICS_SIZES"):
        monkeypatch.setattr(tuning, name, dict(reversed(getattr(tuning, name).items())))
    levels = {Level(7, every=True): 0.01} | tuning.MECHANICS_LEVELS
    del levels[Level(2)]
    monkeypatch.setattr(tuning, "MECHANICS_LEVELS", levels)


def test_a_checkpoint_of_format_1_outlives_the_tables(discover, tmp_path, monkeypatch):
    path = tmp_path / "run.json"
    path.write_bytes(Path(__file__).with_name("saved-checkpoint-1.json").read_bytes())
    reorder_the_tables(monkeypatch)
    tried = discover("henon-heiles", checkpoint=path, starts=1).tried
    starts = {(row.basis, row.size): row.starts for row in tried}
    assert (starts["degree 1", 2], starts["degree 1", 3], starts["degree 2", 2]) == (800, 224, 320)
    assert discover("henon-heiles", checkpoint=path, starts=1537).starts > 1536


@pytest.mark.parametrize("name", ["henon-heiles", "phi4"])
def test_a_checkpoint_outlives_the_tables(discover, tmp_path, monkeypatch, name):
    path = tmp_path / "run.json"
    before = discover(name, checkpoint=path, starts=1500).tried
    reorder_the_tables(monkeypatch)
    assert set(discover(name, checkpoint=path, starts=1).tried) == set(before)


def test_ctrl_c_returns_the_best_so_far(tmp_path):
    path = tmp_path / "run.json"
    process = start("phi4", "--checkpoint", path, "--json", "--time-limit", 600, "--starts", 10**9)
    wait_for_turns(path, process, 2)
    process.send_signal(signal.SIGINT)
    out, err = process.communicate()
    assert (process.returncode, err) == (130, "")
    assert json.loads(out)["interrupted"]
    assert json.loads(out)["tried"]


def test_the_time_limit_ends_a_search():
    result = symlax.discover("phi4", time_limit=0.3, starts=10**9)
    assert (result.verdict, result.interrupted) == ("none", False)
