"""Exact work stops wherever it is, with what it has, and a stop is never taken for a finding."""

import os
import select
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count, permutations
from pathlib import Path

import pytest
import sympy as sp

import symlax
from symlax.algebra import costly, sizes
from symlax.errors import LimitError
from symlax.proof.work import STOP, OutOfTime, Overdue, look_at_the_clock
from symlax.runner import Deadline
from symlax.runner.processes import Processes
from symlax.runner.watch import Watch, watched

KDV = Path(__file__).parents[1] / "systems" / "field" / "kdv.toml"
AT_ONCE = 1e-9


def endless(*_, **__):
    """It counts no work, and keeps all that it makes."""
    return [sp.expand(sum(sp.symbols("a:f")) ** n) for n in count()]


def at_product(number, action, monkeypatch):
    """Something happens in the course of the exact arithmetic. Returns the count of products."""
    counter = count()

    def times(left, right):
        if next(counter) == number:
            action()
        return left * right

    for module in ("tower", "element", "derivation"):
        monkeypatch.setattr(f"symlax.algebra.{module}.times", times)
    return counter


def stopped(work, seconds):
    with Deadline(seconds) as deadline, watched(deadline, grace=0) as watch, suppress(OutOfTime):
        work()
    return watch.has_rung and watch.cause


def test_code_that_never_looks_is_stopped_on_any_thread():
    assert stopped(endless, AT_ONCE) == "the time limit"
    with ThreadPoolExecutor() as pool:
        assert pool.submit(stopped, endless, AT_ONCE).result() == "the time limit"
    assert not stopped(int, AT_ONCE)


def test_a_stop_on_its_way_does_not_reach_the_caller(monkeypatch):
    """The block ends just as the watch, held up by a busy computer, is about to raise."""
    rung = []
    monkeypatch.setattr(Watch, "_ring", lambda _: (rung.append(True), time.sleep(0.1)))
    with Deadline(AT_ONCE) as deadline, watched(deadline, grace=0):
        while not rung:
            sp.expand(sum(sp.symbols("a:f", cls=sp.Dummy)) ** 2)
    time.sleep(0.2)
    assert look_at_the_clock() is None


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the memory, and forks")
def test_the_memory_limit_and_a_call_into_flint(monkeypatch):
    assert stopped(lambda: costly.run(lambda: time.sleep(600)), AT_ONCE) == "the time limit"
    monkeypatch.setattr("symlax.runner.watch.MEMORY_BYTES", 20_000_000)
    one = symlax.algebra.Ring().one
    hoard = []

    def grow(_):
        hoard.append(b"x" * 100_000)
        time.sleep(0.001)
        look_at_the_clock()

    one.tower.meter = grow
    assert stopped(lambda: [one * one for _ in range(3000)], None) == "the memory limit"


def test_a_search_stops_while_it_builds_its_ansatz(monkeypatch):
    monkeypatch.setattr("symlax.search.rounds.PairSearch.run", endless)
    result = symlax.discover("phi4", size=3, time_limit=AT_ONCE, jobs=1)
    assert result.verdict == "none" and "proves nothing" in result.reason


def test_a_scan_stops_while_it_solves_for_functions(monkeypatch):
    monkeypatch.setattr("symlax.workflows.scan.solved_functions", endless)
    with pytest.raises(LimitError, match="time limit came before"):
        symlax.scan("u_t = u_xxx + f(u) u_x", time_limit=AT_ONCE)


def test_ctrl_c_keeps_the_verdict_so_far_unless_the_call_has_just_begun(monkeypatch):
    monkeypatch.setattr("symlax.proof.work.CHECKPOINT_EVERY", 1)
    monkeypatch.setattr("symlax.workflows.time_limit._BRIEF_SECONDS", 0)
    at_product(50, lambda: signal.raise_signal(signal.SIGINT), monkeypatch)
    result = symlax.verify(KDV)
    assert result.interrupted and not result.proof.decided and "interrupted" in result.reason
    monkeypatch.setattr("symlax.workflows.time_limit._BRIEF_SECONDS", 1000)
    at_product(50, lambda: signal.raise_signal(signal.SIGINT), monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        symlax.verify(KDV)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def overdue():
    STOP.get()._ring()
    raise Overdue


def too_large():
    raise sizes.too_large()


def without_partner():
    found = symlax.verify(KDV)
    return symlax.complete(found.system, found.A_x)


@pytest.mark.parametrize("stop", [overdue, too_large])
@pytest.mark.parametrize(
    ("is_true", "cut"),
    [
        (lambda: symlax.verify(KDV).verdict, {"undecided", "partial"}),
        (lambda: without_partner().verdict, {"undecided", "partial"}),
        (lambda: symlax.compare(KDV, KDV).outcome, {"undecided"}),
        (lambda: symlax.obstructions("u_xt = sin(u)").proved, set()),
        (lambda: symlax.integrals(KDV, test="u^2").tested[0].is_conserved, {None}),
    ],
)
def test_no_stop_is_taken_for_a_finding(is_true, cut, stop, monkeypatch):
    counter = at_product(-1, None, monkeypatch)
    whole, products = is_true(), next(counter)
    for number in range(0, products, products // 6 + 1):
        at_product(number, stop, monkeypatch)
        try:
            assert is_true() in {whole, *cut}
        except LimitError as error:
            assert "limit" in str(error)


def test_a_function_that_was_not_reached_has_not_passed_its_test():
    result = symlax.integrals(KDV, test=["u^3", "u"], time_limit=AT_ONCE)
    assert [trial.is_conserved for trial in result.tested] == [None, None]
    assert not result.succeeded


def test_loading_takes_a_time_limit(tmp_path):
    symlax.verify(KDV).save(tmp_path / "pair.json")
    assert symlax.load(tmp_path / "pair.json", time_limit=AT_ONCE).verdict == "undecided"
    symlax.flows(KDV, order=3).save(tmp_path / "flows.json")
    with pytest.raises(LimitError, match="time limit"):
        symlax.load(tmp_path / "flows.json", time_limit=AT_ONCE)


def test_a_monodromy_keeps_the_values_that_are_finished(monkeypatch):
    looks = count()
    monkeypatch.setattr(Deadline, "expired", property(lambda _: next(looks) >= 2))
    found = symlax.monodromy(KDV, {"u": "1"}, 1, lam="1:2:5", times="0:1:2", time_limit=600)
    assert len(found.lams) == len(found.matrices) == 2 and "2 of the 5" in found.note


def test_a_report_leaves_traces_as_they_are():
    q, p = sp.symbols("q:5"), sp.symbols("p:5")
    lax, partner, energy = sp.diag(*p), sp.zeros(5), sum(k**2 for k in p) / 2
    for i, j in permutations(range(5), 2):
        lax[i, j], square = sp.I / (q[i] - q[j]), (q[i] - q[j]) ** -2
        partner[i, j], partner[i, i] = -sp.I * square, partner[i, i] + sp.I * square
        energy += square / 2
    report = symlax.report(symlax.hamiltonian_system(energy, q, p), lax, partner)
    assert report.proved.verdict == "genuine"
    assert report.conserved is None and "I_{5}" in report.text


def test_no_thread_is_left_writing_to_workers_that_were_ended():
    before, processes = set(threading.enumerate()), Processes(1, int)
    processes._first.result()
    for task in (partial(time.sleep, 100), partial(len, bytes(10**6))):
        processes.submit(task, otherwise=None)
    time.sleep(0.1)
    started = set(threading.enumerate()) - before
    processes.close()
    for thread in started:
        thread.join(2)
    assert started and not any(thread.is_alive() for thread in started)


@pytest.mark.skipif(os.name != "posix", reason="it kills a process")
def test_busy_workers_do_not_outlive_a_killed_caller():
    """The pipe ends only when every process that holds it has."""
    code = """import os, time
from symlax.runner.processes import Processes
processes = Processes(1, lambda: (os.write(1, b"!"), time.sleep(100)))
time.sleep(100)"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as caller:
        assert os.read(caller.stdout.fileno(), 1) == b"!"
        caller.kill()
        assert select.select([caller.stdout], [], [], 30)[0] and caller.stdout.read() == b""
