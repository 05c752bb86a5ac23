import os
import shutil
import subprocess
import sys

import pytest

from symlax.codegen import cache, cache_folder

SCRIPT = """
import os, sys
from symlax.codegen.cache import load_module
{before}
kernel = load_module("import numba\\n@numba.njit\\ndef f(x): return x * x + 1", "demo").f
print(kernel(3.0), len(kernel.stats.cache_misses))
"""


def start(folder, before="", script=SCRIPT):
    return subprocess.Popen(
        [sys.executable, "-c", script.format(before=before)],
        env=os.environ | {"SYMLAX_CACHE": str(folder)},
        stdout=subprocess.PIPE,
        text=True,
    )


def run(folder, before="", script=SCRIPT):
    """The answer, and how many compilations it took."""
    return start(folder, before, script).communicate()[0].split()


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    """A cache that two processes wrote at once."""
    folder = tmp_path_factory.mktemp("cache")
    writers = [start(folder), start(folder)]
    assert [writer.communicate()[0].split()[0] for writer in writers] == ["10.0", "10.0"]
    return folder


@pytest.fixture
def copy(filled, tmp_path):
    return shutil.copytree(filled, tmp_path / "copy")


def test_two_writers_leave_one_whole_entry(filled):
    [entry] = filled.iterdir()
    assert sorted(path.suffix for path in entry.iterdir()) == [".bin", ".py"]
    assert "x * x + 1" in (entry / "module.py").read_text()
    assert run(filled) == ["10.0", "0"]


def test_a_second_process_compiles_nothing_for_generated_code(tmp_path):
    script = (
        "import sympy as sp; from symlax.codegen import generate; x = sp.Symbol('x');"
        "g = generate(sp.exp(x) + x, [x]);"
        "print(g([0.0]), len(g._module.kernel.stats.cache_misses))"
    )
    assert run(tmp_path, script=script) == ["1.0", "1"]
    assert run(tmp_path, script=script) == ["1.0", "0"]


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:-99] + bytes([b[-99] ^ 1]) + b[-98:]]
)
def test_a_damaged_entry_is_built_again(copy, damage):
    [code], [source] = copy.glob("*/*.bin"), copy.glob("*/module.py")
    broken = damage(code.read_bytes())
    code.write_bytes(broken)
    source.write_text("raise SystemExit")
    assert run(copy) == ["10.0", "1"]
    assert code.read_bytes() != broken
    assert "x * x + 1" in source.read_text()


def test_a_writer_killed_before_its_rename_leaves_nothing_in_the_way(copy):
    next(copy.glob("*/*.bin")).unlink()
    assert run(copy, "os.replace = lambda *_: os._exit(9)") == []
    assert run(copy) == ["10.0", "1"]
    assert len(list(copy.glob("*/*.bin"))) == 1


def test_a_read_only_folder_costs_only_a_compilation(tmp_path):
    tmp_path.chmod(0o555)
    # The superuser may write anywhere, but not below a file.
    folder = tmp_path if not os.access(tmp_path, os.W_OK) else f"{__file__}/cache"
    assert run(folder) == ["10.0", "1"]
    assert list(tmp_path.iterdir()) == []


def test_the_folder_is_chosen_by_the_variable_then_the_checkout_then_the_user(
    monkeypatch, tmp_path
):
    monkeypatch.setenv("SYMLAX_CACHE", str(tmp_path))
    assert cache_folder() == tmp_path
    monkeypatch.delenv("SYMLAX_CACHE")
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "symlax" / "codegen" / "cache.py"))
    assert cache_folder() == cache.platformdirs.user_cache_path("symlax")
    (tmp_path / "codegen_cache").mkdir()
    (tmp_path / "codegen_cache" / "README.md").touch()
    assert cache_folder() == tmp_path / "codegen_cache"


def test_an_edit_to_a_helper_changes_the_entry(monkeypatch, tmp_path):
    monkeypatch.setenv("SYMLAX_CACHE", str(tmp_path))
    files = set()
    for text in ("old", "new"):
        monkeypatch.setattr(cache, "source_of", lambda _, text=text: text)
        files.add(cache.load_module("a = 1", "demo", uses=("helper",)).__file__)
    assert len(files) == 2
