"""Systems from Python. Wherever an expression goes, a sympy object or its text will do.

Every constructor also takes `constraints`, `parameters` (constants with values), `name` and
`independent` (the names of time, or of space and time).
Fields also take `reduction`, an ansatz such as "theta = a(t), phi = 2 x", and then give mechanics.
Constants that get no value are left free; `symbols` fixes their order, and refuses any other.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypedDict, Unpack

import sympy as sp
from sympy.core.function import AppliedUndef

from symlax.errors import InputError
from symlax.language.messages import further_independent, located, quoted
from symlax.language.names import NAME_PATTERN, declare, is_plain, plain_name
from symlax.reading.doubts import Guess, further_constants
from symlax.reading.independent import behind_primes, named_by_derivatives
from symlax.reading.inference import Survey
from symlax.reading.lattices import inferred_lattice, is_lattice
from symlax.reading.primes import with_primes_in_space
from symlax.reading.statement import system_from_dict
from symlax.reading.tokens import statements
from symlax.systems.model import Notation, System
from symlax.systems.notation import as_sympy


class Options(TypedDict, total=False):
    constraints: Any
    parameters: Mapping[Any, Any]
    symbols: Any
    name: str
    independent: Any
    reduction: Any


def hamiltonian_system(
    hamiltonian: Any, coordinates: Any, momenta: Any, **options: Unpack[Options]
) -> System:
    """q_t = ∂H/∂p and p_t = −∂H/∂q."""
    names = {"coordinates": _names(coordinates), "momenta": _names(momenta)}
    return _system({"hamiltonian": _value(hamiltonian)}, names, options)


def poisson_system(
    hamiltonian: Any, variables: Any, brackets: Any, **options: Unpack[Options]
) -> System:
    """z_t = {z, H}. Give `brackets` as a matrix, as `{(a, b): value}` or as "{a, b} = value"."""
    variables = _names(variables)
    if isinstance(brackets, sp.MatrixBase):
        if brackets.shape != (len(variables),) * 2:
            raise InputError("the matrix of brackets needs a row and a column for each variable.")
        places = {place for i, j in brackets.todok() for place in [(i, j), (j, i)]}
        brackets = {(variables[i], variables[j]): brackets[i, j] for i, j in sorted(places)}
    if isinstance(brackets, Mapping):
        brackets = [(*_names(key), _value(value)) for key, value in brackets.items()]
    stated = {"hamiltonian": _value(hamiltonian), "brackets": brackets}
    return _system(stated, {"variables": variables}, options)


def ode_system(equations: Any, variables: Any = None, **options: Unpack[Options]) -> System:
    """ODEs of any order, solved or not. `{x: y, y: -x}` gives each variable's rate of change."""
    if isinstance(equations, Mapping):
        variables = list(equations) if variables is None else variables
        equations = [_rate(variable, _value(rate)) for variable, rate in equations.items()]
    return _system({"equations": _items(equations)}, {"variables": _names(variables)}, options)


def field_system(equations: Any, fields: Any = None, **options: Unpack[Options]) -> System:
    """Equations for fields of x and t, solved or not. Each may be a vector or matrix equation."""
    return _system({"equations": _items(equations)}, {"fields": _names(fields)}, options)


def lattice_system(
    equations: Any, fields: Any = None, site: Any = None, **options: Unpack[Options]
) -> System:
    """Equations for fields at the sites of a chain: `u[n]` is `Indexed`, `u(n, t)`, or text."""
    if unknown := set(options) - (set(Options.__annotations__) - {"independent"}):
        raise InputError(f"a lattice takes no option {quoted(min(unknown))}.")
    parameters = options.get("parameters") or {}
    if not isinstance(parameters, Mapping):
        raise InputError("parameters: give each a value, as in {a: 1}. Free ones are `symbols`.")
    stated = {
        "site": site,
        "constraints": _items(options.get("constraints")),
        "symbols": _names(options.get("symbols")),
        "parameters": {key: _value(value) for key, value in parameters.items()},
        "name": options.get("name", ""),
    }
    return inferred_lattice(_items(equations), _names(fields), stated)


def lagrangian_system(lagrangian: Any, variables: Any = None, **options: Unpack[Options]) -> System:
    """The Euler-Lagrange equations of a mechanical Lagrangian, or of a field's density."""
    [lagrangian] = with_primes_in_space([_value(lagrangian)])
    names = {"fields" if _are_fields([lagrangian], options) else "coordinates": _names(variables)}
    return _system({"lagrangian": lagrangian}, names, options)


def equations_system(equations: Any, **options: Unpack[Options]) -> System:
    """A field system or an ODE system, whichever the equations are."""
    if is_lattice(_items(equations)):
        return lattice_system(equations, **options)
    items = with_primes_in_space(_items(equations))
    return (field_system if _are_fields(items, options) else ode_system)(items, **options)


def _are_fields(items: list[Any], options: Options) -> bool:
    independent = declared_independent(options.get("independent")) or named_by_derivatives(items)
    return Survey(items, independent=independent).of_fields


def declared_independent(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    with located("independent"):
        names = tuple(map(str, declare(map(_name, _names(given)))))
        if len(names) > 2:
            raise InputError(further_independent(names[2], names))
    return names


def _system(
    stated: dict[str, Any],
    names: dict[str, list[Any]],
    options: Options,
    formulas: list[Any] | None = None,
) -> System:
    """Fill in the names that were left out, and note the user's own objects for all of them.

    The names are looked for in `formulas`, where not all that is stated is an ordinary formula.
    """
    if unknown := set(options) - set(Options.__annotations__):
        known = ", ".join(Options.__annotations__)
        raise InputError(f"unknown option {quoted(min(unknown))}. The options are {known}.")
    constraints = _items(options.get("constraints"))
    parameters = options.get("parameters") or {}
    if not isinstance(parameters, Mapping):
        raise InputError("parameters: give each a value, as in {a: 1}. Free ones are `symbols`.")
    given = [item for group in names.values() for item in group]
    formulas = list(_leaves(stated.values())) if formulas is None else formulas
    items, of_fields = [*formulas, *constraints], "fields" in names
    independent = declared_independent(options.get("independent"))
    if len(independent) not in (0, 1 + of_fields):
        wanted = "two names, space and then time" if of_fields else "one name"
        raise InputError(f"independent: this system takes {wanted}.")
    if not independent and "hamiltonian" not in stated:
        constants = declare(map(_name, [*parameters, *_names(options.get("symbols"))]))
        independent = named_by_derivatives(items, [*given, *map(str, constants)], of_fields)
    survey = Survey(items, given, of_fields, independent)
    if not given:
        names = dict.fromkeys(names, survey.variables(len(stated.get("equations", ()))))
    fixed = [*(item for group in names.values() for item in group), *parameters]
    symbols = _names(options.get("symbols")) or survey.constants(declare(map(_name, fixed)))
    table: dict[str, Any] = {key: list(map(_name, group)) for key, group in names.items()}
    if survey.texts and not _names(options.get("symbols")):
        named = [symbol.name for symbol in declare(map(_name, fixed))]
        count = len(named) - len(parameters)
        free = [item for item in symbols if isinstance(item, str)]
        roles = named[:count], free, named[count:]
        guess = Guess(survey.texts, *roles, of_fields, next(iter(stated)), independent)
        if not independent and survey.t is None and (time := behind_primes(guess)):
            return _system(stated, names, options | {"independent": time}, formulas)
        symbols = [*further_constants(guess), *symbols]
    table |= stated | {"constraints": constraints, "symbols": list(map(_name, symbols))}
    table["parameters"] = {_name(key): _value(value) for key, value in parameters.items()}
    table["name"] = options.get("name", "")
    table["reduction"] = _items(options.get("reduction"))
    own = [survey.own(item) for item in (*fixed, *symbols)]
    plain = declare(map(_name, own))
    table["independent"] = list(independent or _arguments(survey, plain))
    objects = [(p, o) for p, o in zip(plain, own, strict=True) if not isinstance(o, str) and p != o]
    return system_from_dict(table, notation=Notation(tuple(objects), survey.x, survey.t))


def _arguments(survey: Survey, taken: tuple[sp.Symbol, ...]) -> list[str]:
    """The names of the sympy functions' arguments. One that no subscript can hold is x or t."""
    own = {usual: s.name for usual, s in (("x", survey.x), ("t", survey.t)) if s is not None}
    names = list(map(plain_name, own.values()))
    is_usable = all(re.fullmatch(NAME_PATTERN, n) and is_plain(n) and n != "lam" for n in names)
    is_apart = len(set(names)) == len(names) and not set(names) & set(map(str, taken))
    return names if is_usable and is_apart and not any("_t" in n for n in names) else []


def _rate(variable: Any, rate: Any) -> Any:
    if isinstance(rate, str):
        return f"{_name(variable)}_t = {rate}"
    if isinstance(variable, AppliedUndef):
        return sp.Eq(variable.diff(*variable.args), rate, evaluate=False)
    return sp.Eq(sp.Symbol(f"{_name(variable)}_t"), rate, evaluate=False)


def _name(item: Any) -> Any:
    return item.name if isinstance(item, sp.Symbol | AppliedUndef) else item


def _names(names: Any) -> list[Any]:
    """Names come as "x, y", as symbols or functions, or in lists and matrices of those."""
    if names is None:
        return []
    if isinstance(names, str):
        return names.replace(",", " ").split()
    return [n for item in names for n in _names(item)] if _is_collection(names) else [names]


def _items(items: Any) -> list[Any]:
    if items is None:
        return []
    if isinstance(items, str):
        return statements(items)
    if _is_collection(items) and not isinstance(items, sp.MatrixBase):
        return [found for item in items for found in _items(item)]
    return [_value(items)]


def _is_collection(value: Any) -> bool:
    is_indexed = isinstance(value, sp.IndexedBase)  # it has items without end
    return isinstance(value, Iterable | sp.MatrixBase | sp.Tuple) and not is_indexed


def _value(value: Any) -> Any:
    return value if isinstance(value, str) else as_sympy(value)


def _leaves(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from _leaves(value) if isinstance(value, list | tuple) else [value]
