"""Whatever a user passes for a system."""

import os
from collections.abc import Mapping

from symlax.errors import InputError
from symlax.systems.builtin import catalogue
from symlax.systems.files import read_system
from symlax.systems.messages import quoted, suggestion
from symlax.systems.model import System
from symlax.systems.tables import system_from_dict


def as_system(source: object) -> System:
    """A System from a path, a catalogue name, typed equations, sympy equations or a file's keys."""
    if isinstance(source, System):
        return source
    if isinstance(source, Mapping):
        return system_from_dict(source)
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_file(source)):
        return read_system(source)
    if isinstance(source, str):
        if source in catalogue:
            return catalogue[source]
        hint = suggestion(source, catalogue) or " 'symlax list' shows the catalogue."
        raise InputError(f"{quoted(source)} is neither a file nor in the catalogue.{hint}")
    raise InputError(f"expected a system, but found {quoted(source)}.")


def _is_file(text: str) -> bool:
    return text.lower().endswith(".toml") or (os.path.exists(text) and not os.path.isdir(text))
