"""The proof depends on no numerics, and heavy libraries load late.

The order of the packages is in pyproject.toml, where `lint-imports` holds it.
"""

import ast
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import symlax

PACKAGE = Path(symlax.__file__).parent
NUMERICS = {"numpy", "scipy", "numba", "llvmlite", "torch", "matplotlib", "polars"}


def sources(part):
    return sorted((PACKAGE / part).rglob("*.py")) or list(PACKAGE.glob(f"{part}.py"))


def nodes(part):
    return [node for path in sources(part) for node in ast.walk(ast.parse(path.read_bytes()))]


def imports(part):
    """The dotted names that a package imports, inside functions too."""
    found = set()
    for node in nodes(part):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{part} has a relative import"
            found |= {f"{node.module}.{alias.name}" for alias in node.names}
    return found


def neighbours(part):
    own = {name.split(".")[1] for name in imports(part) if name.startswith("symlax.")}
    return own - {part, "__version__"}


def loaded_by(code):
    script = f"import sys\n{code}\nprint('\\n', *sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("part", ["proof", "algebra"])
def test_the_proof_is_exact(part):
    assert neighbours(part) <= {"systems", "algebra", "language", "errors"}
    assert not {name.split(".")[0] for name in imports(part)} & {*NUMERICS, "mpmath", "cmath"}
    constants = [node.value for node in nodes(part) if isinstance(node, ast.Constant)]
    assert [value for value in constants if isinstance(value, float | complex)] == []


def test_verify_loads_no_numerics():
    file = str(Path(__file__).parent / "systems" / "field" / "kdv.toml")
    code = f"import symlax; assert symlax.verify({file!r}).verdict == 'genuine'"
    assert not loaded_by(code) & NUMERICS


@pytest.mark.parametrize("commands", ["[]", "[[]]", "[[name] for name in COMMANDS]"])
def test_start_up_is_light(commands):
    code = "from symlax.cli import run\nfrom symlax.cli.commands import COMMANDS\n"
    code += f"assert not any(run([*command, '--help']) for command in {commands})"
    assert not loaded_by(code) & {*NUMERICS, "sympy"}


def test_every_public_name_exists():
    assert [name for name in symlax.__all__ if getattr(symlax, name) is None] == []


def test_every_import_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    needed = [*project["dependencies"], *extras["torch"], *extras["cluster"]]
    assert all(re.fullmatch(r"[\w-]+>=[0-9.]+", requirement) for requirement in needed)
    declared = {requirement.partition(">=")[0].removeprefix("python-") for requirement in needed}
    text = "\n".join(path.read_text("utf-8") for path in sources(""))
    statement = r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?(?:$| +#))"
    used = re.findall(statement, text, re.M)
    names = {*map("".join, used), *re.findall(r'import_extra\("(\w+)', text)}
    assert names - {*sys.stdlib_module_names, "symlax"} == declared
