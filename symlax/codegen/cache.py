"""Modules and their machine code, kept on disk under a hash of their content.

The source that runs is always the text in memory; `module.py` is a copy for people to read. Each
piece of machine code is one file with a checksum, replaced atomically. So there is no index to
race on and no lock to leave behind, and whatever is damaged or missing is compiled again.
"""

from __future__ import annotations

import contextlib
import hashlib
import linecache
import os
import pickle
import sys
import threading
from functools import cache
from importlib import resources
from pathlib import Path
from types import ModuleType
from typing import Any

import platformdirs

from symlax.runner.files import write_atomically

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_loading = threading.RLock()
_loaded: dict[Path, ModuleType] = {}


def cache_folder() -> Path:
    """`SYMLAX_CACHE`, else `codegen_cache/` in a checkout, else the user's cache folder."""
    if chosen := os.environ.get("SYMLAX_CACHE"):
        return Path(chosen).expanduser().absolute()
    beside_package = Path(__file__).parents[2] / "codegen_cache"
    if (beside_package / "README.md").is_file():
        return beside_package
    return platformdirs.user_cache_path("symlax")


@cache
def source_of(name: str) -> str:
    """The text of a module, such as "symlax.codegen.lanes", without importing it."""
    package, _, module = name.rpartition(".")
    return resources.files(package).joinpath(f"{module}.py").read_text(encoding="utf-8")


@cache
def load_kernels(name: str) -> Any:
    """Import a hand-written, self-contained module of numba functions through the cache."""
    return load_module(source_of(name), name.rpartition(".")[2])


def load_module(source: str, label: str, uses: tuple[str, ...] = ()) -> Any:
    """Run `source` as a module whose numba functions keep their machine code in the cache.

    Decorate them with `numba.njit`, with no signature and no `cache=True`. `uses` names the
    modules whose code ends up in that machine code, so that an edit to one is noticed.
    """
    content = "\0".join([source, *map(source_of, uses)])
    folder = cache_folder() / f"{label}_{hashlib.sha256(content.encode()).hexdigest()[:20]}"
    with _loading:
        if folder not in _loaded:
            _loaded[folder] = _run(source, folder)
        return _loaded[folder]


def _run(source: str, folder: Path) -> ModuleType:
    path = folder / "module.py"
    if _read(path) != source.encode():
        _write(path, source.encode())
    module = ModuleType(f"symlax_generated_{folder.name}")
    module.__file__ = str(path)
    linecache.cache[str(path)] = (len(source), None, source.splitlines(True), str(path))
    # numba finds the globals of cached code by the module's name.
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec"), vars(module))
    for name, value in vars(module).items():
        if getattr(getattr(value, "py_func", None), "__module__", None) == module.__name__:
            value._cache = _MachineCode(folder, name)
    return module


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _write(path: Path, content: bytes) -> None:
    # A full or read-only folder costs the next process a compilation, and nothing else.
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)


class _MachineCode:
    """What a numba dispatcher asks of its cache, for one function."""

    def __init__(self, folder: Path, function: str) -> None:
        self.cache_path = folder
        self._function = function

    def _path(self, signature: Any, codegen: Any) -> Path:
        import numba

        key = (str(signature), codegen.magic_tuple(), numba.__version__, sys.version)
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self.cache_path / f"{self._function}_{digest}.bin"

    def load_overload(self, signature: Any, context: Any) -> Any:
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        path = self._path(signature, context.codegen())
        stored = _read(path)
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, payload):
            return None
        # Machine code needs numba's runtime, but not its compiler, which is slow to load.
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from numba.core.serialize import dumps

        if not compiled.library.has_dynamic_globals:
            path = self._path(signature, compiled.codegen)
            payload = dumps(compiled._reduce())
            _write(path, _checksum(path, payload) + payload)


def _checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + payload).digest()
