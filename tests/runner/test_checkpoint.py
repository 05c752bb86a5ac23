import subprocess
import sys

import pytest

from symlax.errors import InputError
from symlax.runner import Checkpoint

RUN = {"system": {"equations": ["u_t = u_xxx"]}, "seed": 0}


@pytest.fixture
def path(tmp_path):
    Checkpoint(tmp_path / "run.json", "discover", RUN).save({"round": 3, "best": [0.1]})
    return tmp_path / "run.json"


def test_the_same_run_resumes(path):
    assert Checkpoint(path, "discover", RUN).load() == {"round": 3, "best": [0.1]}


@pytest.mark.parametrize(
    ("verb", "change", "named"),
    [
        ("discover", {"seed": 1}, "seed"),
        ("discover", {"system": {}}, "system"),
        ("discover", {"size": 3}, "size"),
        ("chaos", {}, "command"),
    ],
)
def test_another_run_is_refused_and_the_file_is_kept(path, verb, change, named):
    before = path.read_bytes()
    with pytest.raises(InputError, match=f"differs in {named}\\."):
        Checkpoint(path, verb, RUN | change).load()
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [lambda t: t[:-9], lambda t: t.replace("0.1", "0.2"), lambda t: "[]", lambda t: "[" * 10**5],
)
def test_a_damaged_file_is_refused(path, damage):
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match="damaged"):
        Checkpoint(path, "discover", RUN).load()


def test_a_place_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        Checkpoint(tmp_path / "no folder" / "run.json", "discover", RUN).load()


def test_no_path_means_no_checkpoint():
    checkpoint = Checkpoint(None, "discover", RUN)
    checkpoint.save({"round": 1})
    assert checkpoint.load() is None
    assert not checkpoint.due


def test_a_writer_killed_while_saving_leaves_the_last_state(path):
    script = (
        "import os, sys; from symlax.runner import Checkpoint;"
        "os.replace = lambda *_: os._exit(9);"
        f"Checkpoint(sys.argv[1], 'discover', {RUN}).save({{'round': 4}})"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert Checkpoint(path, "discover", RUN).load()["round"] == 3
