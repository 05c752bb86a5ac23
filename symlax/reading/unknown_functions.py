"""Typed equations that hold unknown functions, such as f(u) or g'(u_x). Only `scan` takes them."""

from __future__ import annotations

import re
from itertools import count

import sympy as sp

from symlax.errors import InputError
from symlax.reading.sources import as_system, is_file
from symlax.systems import System
from symlax.systems.unknown_functions import UnknownFunction

_REFUSAL = re.compile(r"'(\w+?)'* is an unknown function")
_CALL = re.compile(r"(?<![^\W0-9])(?<![_'′])([^\W\d_][0-9]*)(['′]*)\(\s*(\w+)\s*\)")


def has_unknown_functions(source: object) -> bool:
    if not (isinstance(source, str) and _CALL.search(source)) or is_file(source):
        return False
    try:
        # A prime would make the function a variable.
        as_system(_CALL.sub(r"\1(\3)", source))
    except InputError as error:
        return bool(_REFUSAL.search(str(error)))
    return False


def with_unknown_functions(text: str) -> tuple[str, System, list[UnknownFunction]]:
    """The text, its system with a symbol for each derivative of a function, and the functions."""
    functions: dict[str, UnknownFunction] = {}
    spare = (sp.Symbol(f"F{k}") for k in count(900) if f"F{k}" not in text)

    def stand_in(call: re.Match[str]) -> str:
        name, order, argument = call[1], len(call[2]), sp.Symbol(call[3])
        function = functions.setdefault(name, UnknownFunction(name, argument, {}))
        if function.argument != argument:
            raise InputError(f"'{name}' must have the same argument everywhere.")
        return f" {function.stand_ins.setdefault(order, next(spare))} "

    plain = _CALL.sub(stand_in, text)
    try:
        system = as_system(plain)
    except InputError as error:
        own = {
            symbol.name: f.name + "'" * order + f"({f.argument})"
            for f in functions.values()
            for order, symbol in f.stand_ins.items()
        }
        raise type(error)(re.sub("F[0-9]+", lambda m: own.get(m[0], m[0]), str(error))) from None
    for function in functions.values():
        jet = system.jet_of(function.argument)
        if jet is None or jet.t:
            raise InputError(
                f"the argument of '{function.name}' must be a field or a derivative in space, "
                f"not '{function.argument}'."
            )
        if function.name in map(str, system.declared):
            raise InputError(f"'{function.name}' stands both with an argument and without one.")
    return text, system, list(functions.values())
