"""From the keys that state a system to the System. Values are text or sympy objects."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import sympy as sp
from lark import Token
from sympy.core.function import AppliedUndef

from symlax.errors import InputError
from symlax.language import arithmetic, limits
from symlax.language.messages import located, quoted
from symlax.language.names import declare, plain_name
from symlax.language.sites import Sited, stem_of
from symlax.reading import origins
from symlax.reading.field_brackets import BRACKET
from symlax.reading.parse import NO_SYSTEM, parse_equation, parse_expression, refuse_lam
from symlax.reading.reduction import reduced
from symlax.reading.sites import TWO_INDICES, refuse_map, with_sites
from symlax.reading.tables import OPTIONAL_KEYS, as_table, read_list
from symlax.reading.tokens import CONJUGATE, MODULUS, statements, tokens
from symlax.systems import build
from symlax.systems.consistency import check_consistent
from symlax.systems.lagrangian import from_lagrangian
from symlax.systems.model import Form, Notation, System
from symlax.systems.notation import plain_sides, with_derived_names
from symlax.systems.solve import Sides, time_derivatives
from symlax.systems.text import respelt_prose

_SHAPES: list[tuple[Form, tuple[str, ...]]] = [
    ("hamiltonian", ("coordinates", "momenta", "hamiltonian")),
    ("poisson", ("variables", "hamiltonian", "brackets")),
    ("ode", ("variables", "equations")),
    ("field", ("fields", "equations")),
    ("lattice", ("sites", "fields", "equations")),
    ("ode", ("coordinates", "lagrangian")),
    ("field", ("fields", "lagrangian")),
]
SYSTEM_KEYS = tuple(dict.fromkeys([*(key for _, keys in _SHAPES for key in keys), *OPTIONAL_KEYS]))
SYSTEM_KEYS += tuple(k for w, ks in origins.WAYS.items() for k in (w, *ks) if k not in SYSTEM_KEYS)
_EVEN_POWER = re.compile(r"[²⁴⁶⁸] |(?:\^|\*\*) (?:[({] )?[0-9]*[02468] (?:[^/]|$)")
_PLAIN = Notation()


def system_from_dict(
    data: object, *, need_equations: bool = True, notation: Notation = _PLAIN
) -> System:
    """The inverse of `system_to_dict`. It takes every form that a system file may have."""
    table = as_table(data, SYSTEM_KEYS)
    if (way := origins.way_of(table)) == "algebra" and "fields" not in table:
        table = {**table, "fields": origins.currents_named(table)}
    stated = [key for key in table if key not in OPTIONAL_KEYS and table[key] not in ([], "")]
    bare = not need_equations and stated in (["fields"], ["variables"])
    kind: Form = "field" if "fields" in table else "ode"
    system = _declarations(kind if bare or way else _kind(table), table)
    scope = build.with_conjugates(system) if _is_complex(table, system) else system
    scope = scope if notation == scope.notation else replace(scope, notation=notation)

    def equations(key: str) -> list[Sides]:
        return [
            s for group in read_list(table, key, lambda item: _sides(item, scope)) for s in group
        ]

    def scalar(key: str) -> sp.Expr:
        with located(key):
            return _value(_without_label(table[key], scope), scope)

    constraints = [left - right for left, right in equations("constraints")]
    if bare:
        return replace(system, constraints=tuple(constraints))
    if way:
        make = partial(_with_origin, table, system, scope, equations("equations"))
    elif "lagrangian" in table:
        make = partial(from_lagrangian, system, scalar("lagrangian"))
    elif "equations" in table:
        sides = equations("equations")
        if system.site and not time_derivatives(sp.Tuple(*sides), scope):
            refuse_map(read_list(table, "equations", str))
        make = partial(build.from_equations, system, sides)
    else:
        given = read_list(table, "brackets", lambda item: read_bracket(item, scope))
        brackets = build.bracket_matrix(system, given) if "brackets" in table else None
        make = partial(build.from_hamiltonian, system, scalar("hamiltonian"), brackets)
    try:
        system = make(constraints)
        if system.hamiltonian is None and any(e.rhs.has(sp.DiracDelta) for e in system.equations):
            raise InputError(
                "the equations would hold the derivative of a jump, which is a delta function. "
                "Write that derivative out, or round the step off, as with tanh."
            )
        if ansatz := read_list(table, "reduction", lambda item: item):
            return reduced(system, ansatz)
        return check_consistent(replace(system, notation=with_derived_names(notation, system)))
    except InputError as error:
        raise type(error)(respelt_prose(str(error), scope)) from None


def _with_origin(
    table: Mapping[str, Any],
    system: System,
    scope: System,
    sides: Sequence[Sides],
    constraints: Sequence[sp.Expr],
) -> System:
    """Equations that stand beside their origin, as in a saved result, must follow from it."""
    read = read_value
    if not sides:
        return origins.derived(table, system, scope, read, constraints)
    stated = build.from_equations(system, sides, constraints)
    if "hamiltonian" in table:
        return origins.derived(table, stated, scope, read, constraints)
    return origins.with_origin_of(origins.derived(table, system, scope, read, constraints), stated)


def read_plane(system: System, plane: Any) -> tuple[sp.Expr, ...]:
    """What vanishes on it, from one equation or a list of them."""
    items = [] if plane is None else plane if isinstance(plane, list | tuple) else [plane]
    with located("plane"):
        return tuple(left - right for item in items for left, right in _sides(item, system))


def _sides(item: object, scope: System) -> list[Sides]:
    """The equations that an item states: one for each line of a text, or each entry of a matrix."""
    if isinstance(item, sp.Basic | sp.MatrixBase):
        found = plain_sides(item, scope)
    else:
        found = [parse_equation(text, scope) for text in _separate(item)]
    for sides in found:
        refuse_lam(sp.Tuple(*sides))
    return found


def _separate(item: object) -> Sequence[object]:
    return statements(item) if isinstance(item, str) else [item]


def _value(item: object, scope: System) -> sp.Expr:
    if not isinstance(item, sp.Basic | sp.MatrixBase):
        value = parse_expression(item, scope)
        refuse_lam(value)
        return value
    found = _sides(item, scope)
    if len(found) != 1 or isinstance(item, sp.Equality):
        raise InputError(f"expected one expression, but found {quoted(item)}.")
    return found[0][0]


def _is_complex(table: Mapping[str, Any], system: System) -> bool:
    """Variables are real, unless the equations show otherwise.

    For a field |q|² does, since nobody writes that for a real one. A lone |u| does not.
    """
    if "hamiltonian" in table:
        return False
    declared = {stem_of(symbol.name) for symbol in system.declared}
    signs = {"I", "i", *CONJUGATE, *(f"{name}bar" for name in declared)} - declared

    def shows(item: object) -> bool:
        if isinstance(item, sp.Basic | sp.MatrixBase):
            squares = (p.base for p in item.atoms(sp.Pow) if system.kind.extended and p.exp.is_even)
            names = {plain_name(named.name) for named in item.atoms(sp.Symbol, AppliedUndef)}
            return (
                bool(item.has(sp.I, sp.conjugate, sp.re, sp.im))
                or any(isinstance(base, sp.Abs) for base in squares)
                or (system.kind.extended and any(map(is_sign, names)))
            )
        texts = [text for text in _separate(item) if isinstance(text, str)]
        texts = [with_sites(text, system.site) for text in texts] if system.site else texts
        typed = [token for text in texts for token in tokens(text, declared)]
        return any(map(is_sign, typed)) or (system.kind.extended and _squares_a_modulus(typed))

    def is_sign(name: str) -> bool:
        name = stem_of(name)
        return name in signs or name.partition("_")[0] in signs or name.rpartition("_")[0] in signs

    keys = ["lagrangian", "equations", *(["constraints"] if system.kind.extended else [])]
    if system.kind.extended and not all(value.is_real for value in system.parameters.values()):
        return True
    return any(any(read_list(table, key, shows)) for key in keys)


def _squares_a_modulus(typed: Sequence[Token]) -> bool:
    moduli: list[bool] = []  # for each open bracket, whether it is that of a modulus
    for place, token in enumerate(typed):
        if token.type == "OPEN":
            moduli.append(typed[place - 1] in MODULUS)
        elif token.type == "CLOSE" and moduli.pop():
            following = " ".join(typed[place + 1 : place + 5])
            if _EVEN_POWER.match(f"{following} "):
                return True
    return False


def _kind(table: Mapping[str, Any]) -> Form:
    given = set(table) - set(OPTIONAL_KEYS)
    kind, keys = min(_SHAPES, key=lambda shape: len(given ^ set(shape[1])))
    if not given & set(keys):
        raise InputError("no system is stated: give 'fields', 'variables' or 'coordinates'.")
    problems = [f"'{key}' is missing" for key in keys if key not in given]
    problems += [f"'{key}' does not belong" for key in sorted(given - set(keys))]
    if "fields" in given and "brackets" in given:
        raise InputError("the brackets of fields go under 'field_brackets'.")
    if problems:
        raise InputError(f"{' and '.join(problems)}. Such a system has {', '.join(keys)}.")
    return kind


def _declarations(kind: Form, table: Mapping[str, Any]) -> System:
    def names(key: str) -> tuple[sp.Symbol, ...]:
        value = table.get(key, [])
        with located(key):
            if not isinstance(value, str | list | tuple):
                raise InputError(f"expected a list of names, but found {quoted(value)}.")
            return declare(value.replace(",", " ").split() if isinstance(value, str) else value)

    variables = [v for key in ("coordinates", "momenta", "variables", "fields") for v in names(key)]
    if kind == "lattice":
        variables = _at_sites(variables, names("sites"), names("symbols"), table)
    if kind == "hamiltonian" and len(variables) != 2 * len(names("momenta")):
        raise InputError("'coordinates' and 'momenta' must have the same length.")
    total = len(variables) + len(names("symbols"))
    limits.require_at_most(total, limits.NAMES, "the number of names")
    if not isinstance(table.get("name", ""), str):
        raise InputError("name: expected text in quotes.")
    with located("parameters"):
        given = as_table(table.get("parameters", {}))
        constants = declare(given)
    system = build.declarations(
        kind, variables, [*names("symbols"), *constants], independent=names("independent")
    )
    values: dict[sp.Symbol, sp.Expr] = {}
    for symbol, text in zip(constants, given.values(), strict=True):
        with located(f"parameters, {symbol}"):
            value = _value(text, replace(NO_SYSTEM, symbols=system.declared))
            values[symbol] = arithmetic.substitute(value, values)
            if not values[symbol].is_number:
                raise InputError("a value may hold only numbers and the parameters above it.")
    return replace(system, symbols=names("symbols"), parameters=values, name=table.get("name", ""))


def _at_sites(
    fields: Sequence[sp.Symbol],
    sites: Sequence[sp.Symbol],
    symbols: Sequence[sp.Symbol],
    table: Mapping[str, Any],
) -> list[sp.Symbol]:
    if not sites:
        raise InputError('sites: name the index, as in sites = ["n"].')
    if len(sites) > 1:
        raise InputError(f"sites: {TWO_INDICES}")
    if not sites[0].name.isalpha() or sites[0].name == "t" or table.get("independent"):
        raise InputError("a lattice has an index that is spelt in letters, and its time is t.")
    others = {*sites, *symbols, *declare(as_table(table.get("parameters", {}))), sp.Symbol("t")}
    for field in others.intersection(fields):
        raise InputError(f"'{field}' is declared twice.")
    return [Sited(field.name, sites[0].name).symbol for field in fields]


def _without_label(text: object, system: System) -> object:
    """People write `hamiltonian = "H = ..."`."""
    label = re.match(r"\s*([HL])\s*=(?!=)", text) if isinstance(text, str) else None
    if label and sp.Symbol(label[1]) not in system.declared:
        return label.string[label.end() :].lstrip()
    return text


def read_value(item: object, scope: System) -> sp.Expr:
    return _value(_without_label(item, scope), scope)


def read_bracket(item: object, scope: System) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    match = BRACKET.fullmatch(item) if isinstance(item, str) else None
    parts = [part.strip() for part in match.groups()] if match else item
    if not (isinstance(parts, list | tuple) and len(parts) == 3):
        raise InputError(f"write a bracket as '{{a, b}} = value', not {quoted(item)}.")
    a, b, value = (_value(part, scope) for part in parts)
    return a, b, value
