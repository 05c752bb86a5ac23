import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest

import symlax
from symlax.codegen import compiler, lanes, program
from symlax.dynamics import local, sweep
from symlax.errors import InputError

OPTIONS = {"energy": [0.1, 0.15], "orbits": 40, "time": 300, "parameters": {"alpha": "0.8:1:3"}}


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(sweep, "_MOST_A_PIECE", 16)


def chaos(**changes):
    return symlax.chaos("henon-heiles", **OPTIONS | changes)


def test_a_sweep_is_the_same_on_any_number_of_workers_and_equals_its_single_runs():
    alone = chaos(jobs=1).to_dict()
    assert chaos(jobs=3).to_dict() == alone
    assert [(run["parameters"]["alpha"], run["energy"]) for run in alone["runs"][:3]] == [
        (0.8, 0.1), (0.8, 0.15), (0.9, 0.1),
    ]  # fmt: skip
    [single] = chaos(energy=0.15, parameters={"alpha": 1}).runs
    assert single.max_lyapunov == alone["runs"][-1]["max_lyapunov"]
    assert chaos(seed=1).to_dict()["runs"] != alone["runs"]


def test_a_cluster_gives_the_same_result_though_a_worker_dies(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    expected, marker = chaos(jobs=1).to_dict(), tmp_path / "killed"

    def dying_once(study, piece):
        from symlax.dynamics.study import complete

        if piece.run.parameters["alpha"] == 0.9 and not marker.exists():
            marker.touch()
            os._exit(9)
        return complete(study, piece)

    monkeypatch.setattr(sweep, "complete", dying_once)
    local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        assert chaos(scheduler=cluster.scheduler_address).to_dict() == expected
    assert marker.exists()


def test_ctrl_c_keeps_the_finished_orbits_and_a_checkpoint_resumes_them(tmp_path, monkeypatch):
    path, calls, complete = tmp_path / "sweep.json", [], sweep.complete

    def interrupted_at_the_fifth(study, piece):
        calls.append(piece)
        if len(calls) == 5:
            signal.raise_signal(signal.SIGINT)
        return complete(study, piece)

    monkeypatch.setattr(sweep, "complete", interrupted_at_the_fifth)
    stopped = chaos(checkpoint=path, jobs=1)
    assert (stopped.interrupted, stopped.is_complete) == (True, False)
    assert [run.orbits for run in stopped.runs] == [40, 16]
    resumed = chaos(checkpoint=path, jobs=2)
    assert len(calls) == 5 + 18 - 4
    assert resumed.to_dict() == chaos().to_dict()
    for change, named in [({"time": 200}, "time"), ({"parameters": {"alpha": 1}}, "parameters")]:
        with pytest.raises(InputError, match=f"differs in {named}"):
            chaos(checkpoint=path, **change)
    with pytest.raises(InputError, match="differs in system"):
        symlax.chaos("H = p^2/2 + alpha q^2", checkpoint=path, **OPTIONS)


def test_a_killed_command_resumes(tmp_path, monkeypatch, cli):
    monkeypatch.undo()
    path = tmp_path / "sweep.json"
    arguments = "chaos henon-heiles --energy 1/8 --orbits 16 --time 5000 --set alpha=0:1:60 --json"
    command = [sys.executable, "-m", "symlax", *arguments.split(), "--checkpoint", path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (path.exists() and path.stat().st_size > 2000):
            time.sleep(0.005)
        process.kill()
    assert json.loads(path.read_text())["state"]
    assert cli(*arguments.split(), "--checkpoint", path).json == cli(*arguments.split()).json


def test_a_long_compilation_is_a_child_that_the_time_limit_ends(monkeypatch, tmp_path):
    monkeypatch.setenv("SYMLAX_CACHE", str(tmp_path))
    monkeypatch.setattr(program, "_OPERATIONS_A_SECOND", 0)
    decay = {"source": "x' = -17 x/16", "initial": [1], "time": 50}
    with monkeypatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(compiler, "_CHILD", "input(); input()")
        stopped = pool.submit(symlax.chaos, time_limit=0.3, **decay).result()
    assert (stopped.runs, stopped.is_complete) == ((), False) and not list(tmp_path.glob("*/*.bin"))
    flow = symlax.dynamics.as_flow(decay["source"]).at({})
    monkeypatch.setattr(lanes, "most_operations", Mock(get=int))  # only a child can compile now
    assert local.derivatives(flow, np.ones((1, 1))).rates == -17 / 16


def test_the_time_limit_stops_an_endless_orbit():
    result = symlax.chaos("henon-heiles", energy=0.1, orbits=4, time=1e11, time_limit=0.3)
    assert (result.runs, result.is_complete, result.interrupted) == ((), False, False)
    assert "Stopped early" in repr(result)
