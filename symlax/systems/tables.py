"""Systems and pairs to and from plain data: the keys of a system file, with strings for values."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import sympy as sp

from symlax.errors import InputError
from symlax.systems import arithmetic, build, limits
from symlax.systems.messages import check_keys, located, quoted
from symlax.systems.model import Kind, System
from symlax.systems.names import declare
from symlax.systems.pair import Pair
from symlax.systems.parse import NO_SYSTEM, parse_equation, parse_expression, refuse_lam
from symlax.systems.scope import Scope
from symlax.systems.text import to_text
from symlax.systems.tokens import tokens

T = TypeVar("T")

_SHAPES: list[tuple[Kind, tuple[str, ...]]] = [
    ("hamiltonian", ("coordinates", "momenta", "hamiltonian")),
    ("poisson", ("variables", "hamiltonian", "brackets")),
    ("ode", ("variables", "equations")),
    ("field", ("fields", "equations")),
    ("ode", ("coordinates", "lagrangian")),
    ("field", ("fields", "lagrangian")),
]
_OPTIONAL = ("name", "constraints", "symbols", "parameters")
SYSTEM_KEYS = tuple(dict.fromkeys([*(key for _, keys in _SHAPES for key in keys), *_OPTIONAL]))
_BRACKET = re.compile(r"\s*\{((?:[^,{}]|\{[^{}]*\})+),((?:[^,{}]|\{[^{}]*\})+)\}\s*=(.*)", re.S)


class PairParts(NamedTuple):
    """What a [pair] table holds, which may be one matrix only."""

    first: sp.ImmutableMatrix | None = None
    second: sp.ImmutableMatrix | None = None
    curve: tuple[sp.Expr, ...] = ()


def pair_names(system: System) -> tuple[str, str]:
    return ("A_x", "A_t") if system.is_field else ("L", "M")


def system_to_dict(system: System) -> dict[str, Any]:
    def text(expression: sp.Expr) -> str:
        return to_text(expression, system)

    names = [variable.name for variable in system.variables]
    data: dict[str, Any] = {"name": system.name}
    if system.kind == "hamiltonian":
        data |= {"coordinates": names[: len(names) // 2], "momenta": names[len(names) // 2 :]}
    else:
        data["fields" if system.is_field else "variables"] = names
    if system.hamiltonian is None:
        data["equations"] = [f"{lhs.symbol} = {text(rhs)}" for lhs, rhs in system.equations]
    else:
        data["hamiltonian"] = text(system.hamiltonian)
    if system.kind == "poisson" and system.brackets is not None:
        entries = sorted(system.brackets.todok().items())
        data["brackets"] = [
            f"{{{names[i]}, {names[j]}}} = {text(value)}" for (i, j), value in entries if i < j
        ]
    data["constraints"] = [f"{text(constraint)} = 0" for constraint in system.constraints]
    data["symbols"] = [symbol.name for symbol in system.symbols]
    data["parameters"] = {symbol.name: text(value) for symbol, value in system.parameters.items()}
    return {key: value for key, value in data.items() if value or key not in _OPTIONAL}


def system_from_dict(data: object, *, need_equations: bool = True) -> System:
    """The inverse of `system_to_dict`. It takes every form that a system file may have."""
    table = as_table(data, SYSTEM_KEYS)
    bare = not need_equations and "fields" in table and "lagrangian" not in table
    bare = bare and not table.get("equations")
    system = _declarations("field" if bare else _kind(table), table)
    scope = system if "hamiltonian" in table else build.with_conjugates(system)

    def sides(text: object) -> tuple[sp.Expr, sp.Expr]:
        left, right = parse_equation(text, scope)
        refuse_lam(sp.Tuple(left, right))
        return left, right

    def scalar(key: str) -> sp.Expr:
        with located(key):
            value = parse_expression(_without_label(table[key], scope), scope)
            refuse_lam(value)
            return value

    constraints = [left - right for left, right in read_list(table, "constraints", sides)]
    if bare:
        return replace(system, constraints=tuple(constraints))
    if "lagrangian" in table:
        from symlax.systems.lagrangian import from_lagrangian

        return from_lagrangian(system, scalar("lagrangian"), constraints)
    if "equations" in table:
        return build.from_equations(system, read_list(table, "equations", sides), constraints)
    brackets = None
    if "brackets" in table:
        given = read_list(table, "brackets", lambda text: _bracket(text, system))
        brackets = build.bracket_matrix(system, given)
    return build.from_hamiltonian(system, scalar("hamiltonian"), brackets, constraints)


def as_table(data: object, keys: Iterable[str] | None = None) -> Mapping[str, Any]:
    """Check that `data` is a table, and that it has no other keys than `keys`."""
    if not isinstance(data, Mapping):
        raise InputError(f"expected a table of keys and values, but found {quoted(data)}.")
    if keys is not None:
        check_keys(data, keys)
    return data


def read_list(table: Mapping[str, Any], key: str, read: Callable[[Any], T]) -> list[T]:
    """Read each item under `key`, naming its place on error. A lone string is a list of one."""
    items = table.get(key, [])
    items = [items] if isinstance(items, str) else items
    if not isinstance(items, list | tuple):
        raise InputError(f"{key}: expected a list, but found {quoted(items)}.")
    values = []
    for number, item in enumerate(items, 1):
        with located(f"{key}, item {number}" if len(items) > 1 else key):
            values.append(read(item))
    return values


def _kind(table: Mapping[str, Any]) -> Kind:
    given = set(table) - set(_OPTIONAL)
    kind, keys = min(_SHAPES, key=lambda shape: len(given ^ set(shape[1])))
    if not given & set(keys):
        raise InputError("no system is stated: give 'fields', 'variables' or 'coordinates'.")
    problems = [f"'{key}' is missing" for key in keys if key not in given]
    problems += [f"'{key}' does not belong" for key in sorted(given - set(keys))]
    if problems:
        raise InputError(f"{' and '.join(problems)}. Such a system has {', '.join(keys)}.")
    return kind


def _declarations(kind: Kind, table: Mapping[str, Any]) -> System:
    def names(key: str) -> tuple[sp.Symbol, ...]:
        value = table.get(key, [])
        with located(key):
            if not isinstance(value, str | list | tuple):
                raise InputError(f"expected a list of names, but found {quoted(value)}.")
            return declare(value.replace(",", " ").split() if isinstance(value, str) else value)

    variables = [v for key in ("coordinates", "momenta", "variables", "fields") for v in names(key)]
    if kind == "hamiltonian" and len(variables) != 2 * len(names("momenta")):
        raise InputError("'coordinates' and 'momenta' must have the same length.")
    if not isinstance(table.get("name", ""), str):
        raise InputError("name: expected text in quotes.")
    with located("parameters"):
        given = as_table(table.get("parameters", {}))
        constants = declare(given)
    system = build.declarations(kind, variables, [*names("symbols"), *constants])
    values: dict[sp.Symbol, sp.Expr] = {}
    for symbol, text in zip(constants, given.values(), strict=True):
        with located(f"parameters, {symbol}"):
            value = parse_expression(text, replace(NO_SYSTEM, symbols=system.declared))
            values[symbol] = arithmetic.substitute(value, values)
            if not values[symbol].is_number:
                raise InputError("a value may hold only numbers and the parameters above it.")
    return replace(system, symbols=names("symbols"), parameters=values, name=table.get("name", ""))


def _without_label(text: object, system: System) -> object:
    """People write `hamiltonian = "H = ..."`."""
    label = re.match(r"\s*([HL])\s*=(?!=)", text) if isinstance(text, str) else None
    if label and sp.Symbol(label[1]) not in system.declared:
        return label.string[label.end() :].lstrip()
    return text


def _bracket(text: object, system: System) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    match = _BRACKET.fullmatch(text) if isinstance(text, str) else None
    if not match:
        raise InputError(f"write a bracket as '{{a, b}} = value', not {quoted(text)}.")
    a, b, value = (parse_expression(part.strip(), system) for part in match.groups())
    refuse_lam(value)
    return a, b, value


def matrix_to_rows(matrix: sp.MatrixBase, system: System | None = None) -> list[list[str]]:
    return [[to_text(entry, system) for entry in row] for row in matrix.tolist()]


def matrix_from_rows(
    rows: object, system: System, extra_symbols: Iterable[sp.Symbol | str] = ()
) -> sp.ImmutableMatrix:
    """Read a square matrix, given as a list of rows of expressions."""
    if not (isinstance(rows, list) and rows and all(isinstance(row, list) for row in rows)):
        raise InputError('write a matrix as a list of rows, such as [["0", "1"], ["u", "0"]].')
    limits.require_at_most(len(rows), limits.MATRIX_SIZE, "the size of a matrix")
    extra_symbols = tuple(extra_symbols)
    entries = []
    for i, row in enumerate(rows, 1):
        if len(row) != len(rows):
            raise InputError(
                f"the matrix must be square, but it has {len(rows)} rows "
                f"and row {i} has {len(row)} entries."
            )
        for j, text in enumerate(row, 1):
            with located(f"row {i}, column {j}"):
                entries.append(parse_expression(text, system, extra_symbols))
    return sp.ImmutableMatrix(len(rows), len(rows), entries)


def pair_to_dict(pair: Pair, system: System) -> dict[str, Any]:
    matrices = [matrix_to_rows(matrix, system) for matrix in (pair.first, pair.second)]
    data: dict[str, Any] = dict(zip(pair_names(system), matrices, strict=True))
    if pair.curve:
        data["curve"] = [f"{to_text(relation, system)} = 0" for relation in pair.curve]
    return data


def pair_from_dict(data: object, system: System) -> Pair:
    first, second, curve = pair_parts_from_dict(data, system)
    if first is None or second is None:
        missing = pair_names(system)[first is not None]
        hint = " 'symlax complete' looks for it." if first is not None else ""
        raise InputError(f"'{missing}' is missing.{hint}")
    return Pair(first, second, curve)


def pair_parts_from_dict(data: object, system: System) -> PairParts:
    """Read a [pair] table. The names in `curve` that the system lacks are spectral symbols."""
    names = pair_names(system)
    if wrong := {"L", "M", "A_x", "A_t"} & set(as_table(data)) - set(names):
        kind = "a field system" if system.is_field else "a mechanical system"
        raise InputError(f"the pair of {kind} is {' and '.join(names)}, not {min(wrong)}.")
    table = as_table(data, (*names, "curve"))
    found = read_list(table, "curve", lambda text: _new_names(text, system))
    extra = sorted({name for group in found for name in group})
    curve = read_list(table, "curve", lambda text: _relation(text, system, extra))
    flow = {} if system.is_field else {lhs.symbol: rhs for lhs, rhs in system.equations}

    def matrix(key: str) -> sp.ImmutableMatrix | None:
        with located(key):
            return (
                matrix_from_rows(table[key], system, extra).xreplace(flow) if key in table else None
            )

    first, second = map(matrix, names)
    if first is not None and second is not None and first.shape != second.shape:
        raise InputError(
            f"{names[0]} is {first.rows}×{first.rows} but {names[1]} is "
            f"{second.rows}×{second.rows}. They must have the same size."
        )
    return PairParts(first, second, tuple(curve))


def _new_names(text: object, system: System) -> set[str]:
    scope = Scope(system)
    names = {str(token) for token in tokens(str(text), scope.names) if token.type == "NAME"}
    return {name for name in names if not scope.knows(name)}


def _relation(text: object, system: System, extra: list[str]) -> sp.Expr:
    left, right = parse_equation(text, system, extra)
    if held := system.jets_in(left - right):
        raise InputError(f"a curve relates constants, and '{next(iter(held))}' is not one.")
    return left - right
