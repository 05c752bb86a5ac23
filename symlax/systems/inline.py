"""A system typed in one line, with nothing declared."""

import re
from typing import Any

from symlax.errors import InputError
from symlax.systems.constructors import equations_system, hamiltonian_system, lagrangian_system
from symlax.systems.inference import Survey
from symlax.systems.model import System
from symlax.systems.names import NAME_PATTERN, derivative_counts, plain_name
from symlax.systems.tokens import statements

_ASSIGNMENT = re.compile(rf"({NAME_PATTERN})\s*=(?!=)(.*)", re.S)


def inline_system(text: str) -> System:
    """Equations, `H = ...` or `L = ...`, then any constraints and values such as `a = 6`."""
    typed = statements(text)
    moving = Survey(typed).differentiated()
    parameters = {}
    for statement in list(typed):
        match = _ASSIGNMENT.fullmatch(statement)
        if match and plain_name(match[1]) not in moving and _is_number(*match.groups()):
            if match[1] in parameters:
                raise InputError(f"'{match[1]}' is given two values.")
            parameters[match[1]] = match[2].strip()
            typed.remove(statement)
    label = _ASSIGNMENT.fullmatch(typed[0]) if typed else None
    options: dict[str, Any] = {"parameters": parameters}
    rest = Survey(typed[1:])
    if not (label and label[1] in {"H", "L"} - {*rest.typed, *rest.differentiated()}):
        return equations_system(typed, **options)
    formula, options["constraints"] = label[2].strip(), typed[1:]
    if label[1] == "L":
        return lagrangian_system(formula, **options)
    pairs = _conjugate_pairs(list(Survey([formula]).typed))
    return hamiltonian_system(formula, list(pairs), list(pairs.values()), **options)


def _is_number(name: str, value: str) -> bool:
    _, underscore, subscript = plain_name(name).rpartition("_")
    if underscore and derivative_counts(subscript):
        return False
    return set(Survey([value]).typed) <= {"I", "i", "pi"}


def _conjugate_pairs(names: list[str]) -> dict[str, str]:
    """p goes with q or x, p1 with q1 or x1, and px or p_x with x."""
    pairs: dict[str, str] = {}
    for name in sorted(names, key=lambda name: (len(name), name)):
        match = re.fullmatch(r"p(_?[0-9]+|)|p_(.+)|p([a-z])", name)
        if not match or name == "pi":
            continue
        index = match[1]
        options = [match[2] or match[3]] if index is None else [f"q{index}", f"x{index}"]
        present = [option for option in options if option in names]
        if len(present) > 1 or (index is not None and not present and not pairs):
            pairs = {}
            break
        pairs[(present or options)[0]] = name
    if not pairs:
        raise InputError(
            "cannot tell the coordinates and momenta in H. Name them q and p, q1 and p1, or "
            "x and p_x, or declare them in a system file."
        )
    return pairs
