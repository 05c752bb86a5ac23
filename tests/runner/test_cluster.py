import os
import socket
import time

import pytest

import symlax
from symlax.errors import InputError, SymlaxError
from symlax.runner import Deadline, Workers

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as local:
        yield local


def test_a_client_is_used_and_left_open(cluster):
    with distributed.Client(cluster, set_as_default=False) as client:
        with Workers(scheduler=client) as workers:
            assert workers.count == 2
            assert os.getpid() not in workers.map(lambda _: os.getpid(), range(4))
            with pytest.raises(ZeroDivisionError):
                list(workers.map(lambda n: 1 / n, [1, 0]))
            assert list(workers.map(abs, [-1, -2])) == [1, 2]
        assert client.status == "running"


def test_a_worker_killed_mid_run_loses_nothing(cluster, tmp_path):
    marker = tmp_path / "killed"

    def square(n):
        if n == 7 and not marker.exists():
            marker.touch()
            os._exit(9)
        time.sleep(0.01)
        return n * n

    with Workers(scheduler=cluster.scheduler_address) as workers:
        assert list(workers.map(square, range(30))) == [n * n for n in range(30)]
    assert marker.exists()


def test_an_address_with_no_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("symlax.runner.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match=address), Workers(scheduler=address):
            pass


def test_a_scheduler_with_no_worker_is_given_up_at_the_time_limit():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, **options) as empty,
        pytest.raises(SymlaxError, match="No worker joined"),
        Deadline(0.3) as deadline,
        Workers(scheduler=empty.scheduler_address, deadline=deadline),
    ):
        pass


def test_a_worker_with_another_symlax_is_named(cluster, tmp_path):
    def point_at(origin):
        import symlax

        symlax.__spec__.origin = origin

    (tmp_path / "__init__.py").write_text("")
    with distributed.Client(cluster, set_as_default=False) as client:
        try:
            for origin, words in [(str(tmp_path / "__init__.py"), "another"), (None, "no symlax")]:
                client.run(point_at, origin)
                with pytest.raises(SymlaxError, match=words), Workers(scheduler=client):
                    pass
        finally:
            client.run(point_at, symlax.__file__)


def test_the_runner_works_inside_a_dask_task(cluster):
    def task():
        with Deadline(600) as deadline, Workers(2, deadline=deadline) as workers:
            return list(workers.map(abs, [-1, -2, -3], warm_up=int))

    with distributed.Client(cluster, set_as_default=False) as client:
        assert client.submit(task).result() == [1, 2, 3]
