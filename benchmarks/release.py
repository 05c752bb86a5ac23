"""Running a benchmark on the first release, so that a ratio is measured side by side."""

import compileall
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

RELEASE = "0eeb1af"
CHECKOUT = Path(__file__).parents[1]


@cache
def _release():
    folder = tempfile.TemporaryDirectory()
    command = ["git", "-C", CHECKOUT, "archive", RELEASE, "symlax"]
    archive = subprocess.run(command, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return folder


@cache
def installed(*, release):
    """A temporary folder with either version and its bytecode, as after an install."""
    folder = tempfile.TemporaryDirectory()
    home = Path(_release().name) if release else CHECKOUT
    shutil.copytree(home / "symlax", Path(folder.name) / "symlax")
    compileall.compile_dir(folder.name, quiet=1)
    return folder


def run(code, *arguments, release):
    """The JSON that `code` prints last, in a new process with either version of symlax.

    The code may use the documented interface alone, since everything else has moved.
    """
    home = _release().name if release else str(CHECKOUT)
    command = [sys.executable, "-c", code, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": home}
    done = subprocess.run(command, cwd=home, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout.splitlines()[-1])
