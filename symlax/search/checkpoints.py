"""Saved states of a search, brought up to today's version.

Version 1 named a basis by its place in a table. These are the tables as they stood then; they must
not follow the search's own.
"""

from __future__ import annotations

from typing import Any

from symlax.ansatz import Ansatz
from symlax.errors import InputError
from symlax.systems import System
from symlax.systems.kinds import FIELDS

VERSION = 3

_FIELD_LEVELS_1: list[dict[str, int]] = [
    {"degree": 1},
    {"degree": 1, "bare": True},
    {"degree": 2},
    {"degree": 1, "order": 1},
    {"degree": 2, "inverses": True},
    {"degree": 2, "bare": True},
    {"degree": 1, "wide": True},
    {"degree": 2, "order": 1},
    {"degree": 3},
    {"degree": 1, "inverses": True},
    {"degree": 1, "order": 2},
    {"degree": 2, "wide": True},
    {"degree": 3, "inverses": True},
    {"degree": 2, "order": 1, "inverses": True},
    {"degree": 4},
    {"degree": 4, "inverses": True},
]
_MECHANICS_LEVELS_1: list[dict[str, int]] = [
    {"degree": 1},
    {"degree": 2},
    {"degree": 3},
    {"degree": 4},
    {"degree": 1, "wide": True},
    {"degree": 1, "every": True},
    {"degree": 2, "wide": True},
    {"degree": 2, "every": True},
    {"degree": 3, "every": True},
    {"degree": 2, "inverses": True},
    {"degree": 1, "inverses": True},
    {"degree": 3, "wide": True},
    {"degree": 3, "inverses": True},
    {"degree": 5},
    {"degree": 6},
]
_KEYS_1 = {"fee": "setup_effort", "offers": "promising", "letdowns": "failures"}


def upgraded(state: dict[str, Any], system: System, ansatz: Ansatz) -> dict[str, Any]:
    version = state.get("version", 1)
    if version > VERSION:
        raise InputError("The checkpoint is from a newer symlax. Upgrade, or name another file.")
    if version == 1:
        state = _from_version_1(state, _levels_1(system, ansatz))
    return _from_version_2(state) if version <= 2 else state


def _from_version_2(state: dict[str, Any]) -> dict[str, Any]:
    """It was saved between rounds, with no turn planned."""
    schedule = state["schedule"] | {"planned": []}
    schedule["turns_taken"] = schedule.pop("rounds")
    schedule["choices"] = [
        {key: value for key, value in old.items() if key not in ("longest", "batch")}
        for old in schedule["choices"]
    ]
    return state | {"version": 3, "schedule": schedule}


def _from_version_1(state: dict[str, Any], levels: list[dict[str, int]]) -> dict[str, Any]:
    schedule, proved = dict(state["schedule"]), dict(state["harvest"])
    schedule["choices"] = choices = [
        {_KEYS_1.get(key, key): value for key, value in old.items()}
        | {"level": levels[old["level"]]}
        for old in schedule.pop("arms")
    ]
    for key in ("pool", "hollow"):
        proved[key] = [[choices[place], *rest] for place, *rest in proved[key]]
    return {"version": 2, "schedule": schedule, "proved": proved, "enough_at": state["enough_at"]}


def _levels_1(system: System, ansatz: Ansatz) -> list[dict[str, int]]:
    """Version 1 knew only mechanics and fields."""
    levels = _FIELD_LEVELS_1 if system.kind is FIELDS else _MECHANICS_LEVELS_1
    if ansatz.first is not None or ansatz.basis or ansatz.degree:
        plain = {"degree": ansatz.degree or 1}
        levels = [plain, plain | {"wide": True}]
        if ansatz.degree and system.kind is FIELDS:
            levels.append(plain | {"order": 1})
    has_partner = ansatz.second is not None or ansatz.partner_basis is not None
    return [level for level in levels if not (has_partner and "wide" in level)]
