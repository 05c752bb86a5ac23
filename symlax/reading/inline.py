"""A system typed in one line, with nothing declared."""

import re
from typing import Any

from symlax.errors import InputError
from symlax.language.names import NAME_PATTERN, derivative_counts, letters_of, plain_name
from symlax.reading.constructors import (
    declared_independent,
    equations_system,
    hamiltonian_system,
    lagrangian_system,
    lattice_system,
)
from symlax.reading.independent import named_by_derivatives
from symlax.reading.inference import Survey
from symlax.reading.phase_space import conjugate_pairs, refuse_idle_potential
from symlax.reading.primes import with_primes_in_space
from symlax.reading.sites import site_letter, with_sites
from symlax.reading.tokens import statements
from symlax.reading.typeset import with_products_apart
from symlax.systems.model import System

_ASSIGNMENT = re.compile(rf"({NAME_PATTERN})\s*=(?!=)(.*)", re.S)
_LABEL_ARGUMENTS = re.compile(r"^([HL])\s*\([^()=]*,[^()=]*\)(?=\s*=)")
_INDEPENDENT = re.compile(r"independent\s*=(.*)")
_REDUCTION = re.compile(r"[;\n]\s*reduction\s*[:=]")
_VALUE = re.compile(r"[^=]*_.\s*=[-+./0-9 ]*")
_LAM = re.compile(r"(?<![^\W0-9])lam(?![^\W_])")
_OWN_LAM = re.compile(r"lam(?:'+|_t+)?\s*=")


def inline_system(text: str) -> System:
    """Equations, `H = ...` or `L = ...`, then any constraints and values such as `a = 6`."""
    if not re.match(r"\s*[HL]\s*=", text) and (site := site_letter([text])):
        return _inline_lattice(text, site)
    text, *reduction = _REDUCTION.split(text.rstrip().removesuffix("."))
    text = with_products_apart(text)
    typed = [_LABEL_ARGUMENTS.sub(r"\1", statement) for statement in statements(text)]
    if any(map(_OWN_LAM.match, typed)):  # with a value or an equation, it is no spectral parameter
        typed = [_LAM.sub("lambda", statement) for statement in typed]
    options: dict[str, Any] = {"reduction": reduction}
    for statement in list(typed):
        if named := _INDEPENDENT.fullmatch(statement):
            if "independent" in options:
                raise InputError("'independent' is given twice.")
            options["independent"] = named[1].strip("[]() ")
            typed.remove(statement)
    typed = with_primes_in_space(typed)
    independent = list(declared_independent(options.get("independent")))
    if not (independent or any(re.match(r"H\s*=", statement) for statement in typed)):
        # A value such as c_s = 1 names no direction, unless nothing else does.
        stated = [statement for statement in typed if not _VALUE.fullmatch(statement)]
        independent = list(named_by_derivatives(stated or typed))
    assigned = filter(None, map(_ASSIGNMENT.fullmatch, typed))
    values = [match for match in assigned if _is_number(match[1], match[2], independent)]
    numbers = {match.string for match in values}
    others = [statement for statement in typed if statement not in numbers]
    moving = Survey(others, independent=independent).differentiated() if values else set()
    parameters = {}
    for match in values:
        if plain_name(match[1]) not in moving:
            if match[1] in parameters:
                raise InputError(f"'{match[1]}' is given two values.")
            parameters[match[1]] = match[2].strip()
            typed.remove(match.string)
    label = _ASSIGNMENT.fullmatch(typed[0]) if typed else None
    options["parameters"] = parameters
    rest = Survey(typed[1:]) if label and label[1] in ("H", "L") else None
    if not (label and rest) or label[1] in {*rest.typed, *rest.differentiated()}:
        return equations_system(typed, **options)
    formula, options["constraints"] = label[2].strip(), typed[1:]
    if label[1] == "L":
        return lagrangian_system(formula, **options)
    pairs = conjugate_pairs(formula, set(map(plain_name, parameters)))
    system = hamiltonian_system(formula, list(pairs), list(pairs.values()), **options)
    refuse_idle_potential(system, formula)
    return system


def _inline_lattice(text: str, site: str) -> System:
    text = with_products_apart(with_sites(text.rstrip().removesuffix("."), site))
    typed, parameters = [], dict[str, str]()
    for statement in statements(text):
        match = _ASSIGNMENT.fullmatch(statement)
        if not (match and "⟦" not in statement and _is_number(match[1], match[2], [])):
            typed.append(re.sub(r"\s*⟦([^⟧]*)⟧", r"[\1]", statement))
        elif parameters.setdefault(match[1], match[2].strip()) != match[2].strip():
            raise InputError(f"'{match[1]}' is given two values.")
    return lattice_system(typed, site=site, parameters=parameters)


def _is_number(name: str, value: str, independent: list[str]) -> bool:
    _, underscore, subscript = plain_name(name).rpartition("_")
    if underscore and derivative_counts(subscript, letters_of(independent)):
        return False
    return not re.search(r"[^-+*/.0-9 ]", value) or set(Survey([value.strip()]).typed) <= {
        "I",
        "i",
        "pi",
    }
