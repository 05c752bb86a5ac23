"""What every result can do: print, render, export LaTeX, and save as versioned JSON."""

import json
import math
import pkgutil
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from importlib import import_module
from os import PathLike
from typing import Any, ClassVar, Self

from symlax import results
from symlax.errors import InputError, SymlaxError
from symlax.printing import Block, as_latex, as_markdown, as_math, as_text
from symlax.runner.files import save_bytes
from symlax.systems.messages import quoted

_FORMAT = re.compile(r"symlax\.(([a-z_]+)(?:\.[a-z_]+)?)/([1-9][0-9]{0,5})")
KINDS: dict[str, type["Result"]] = {}


class Result(ABC):
    """A subclass lives in `symlax/results/<kind>.py`, where `symlax.load` looks for it.

    It is a `@dataclass(frozen=True, repr=False)` that sets `kind` and gives `blocks`, `to_data`
    and `from_data`. A module with several kinds names them `<module>.<more>`.
    """

    kind: ClassVar[str]
    version: ClassVar[int] = 1

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @abstractmethod
    def blocks(self) -> list[Block]:
        """What it shows, in a terminal, in Jupyter and in LaTeX alike."""

    @abstractmethod
    def to_data(self) -> dict[str, Any]:
        """Its JSON keys, but for `format`. Arrays become lists; NaN and infinity become null."""

    @classmethod
    @abstractmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        """The inverse of `to_data`. Anyone may have edited the data: prove every claim again."""

    @property
    def succeeded(self) -> bool:
        """False makes the command line exit with status 1."""
        return True

    def to_dict(self) -> dict[str, Any]:
        return {"format": f"symlax.{self.kind}/{self.version}", **_plain(self.to_data())}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2)

    def save(self, path: str | PathLike[str]) -> None:
        """Write JSON that `symlax.load` reads. An error leaves an older file as it was."""
        save_bytes(path, f"{self.to_json()}\n".encode())

    def latex(self) -> str:
        """A fragment to paste into a document that loads amsmath."""
        return as_latex(self.blocks())

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_markdown_(self) -> str:
        return as_markdown(self.blocks())

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {as_math(self.blocks())}$"


def result_from_dict(data: object) -> Result:
    """The inverse of `Result.to_dict`."""
    match = _FORMAT.fullmatch(str(data.get("format"))) if isinstance(data, dict) else None
    if not (match and isinstance(data, dict)):
        raise InputError("not a saved result: it has no 'format' such as \"symlax.lax/1\".")
    kind, module, version = match[1], match[2], int(match[3])
    if module in {found.name for found in pkgutil.iter_modules(results.__path__)}:
        import_module(f"{results.__name__}.{module}")
    if kind not in KINDS or version > KINDS[kind].version:
        raise InputError(f"this release cannot read the format {quoted(match[0])}. Upgrade symlax.")
    try:
        return KINDS[kind].from_data(data, version)
    except SymlaxError:
        raise
    except KeyError as error:
        raise InputError(f"the result is damaged: {quoted(error.args[0])} is missing.") from error
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"the result is damaged: {quoted(error)}.") from error


def _plain(value: Any) -> Any:
    if hasattr(value, "dtype"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
