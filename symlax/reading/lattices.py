"""A lattice from typed equations or from sympy, with its fields and its index inferred."""

import re
from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symlax.errors import InputError
from symlax.language.messages import quoted
from symlax.language.names import declare, plain_name
from symlax.language.sites import Sited, sited, stem_of
from symlax.reading.inference import Survey
from symlax.reading.sites import MAPS, TWO_INDICES, refuse_map, site_letter, with_sites
from symlax.reading.statement import system_from_dict
from symlax.reading.tokens import SHIFTED, tokens
from symlax.systems.model import Notation, System

_DERIVED = re.compile(r"_[0-9]*t+$")


def is_lattice(items: list[Any]) -> bool:
    """Whether equations hold a field with an index. A map does too, and is refused as one."""
    return bool(_objects(items, shifted_only=True) or site_letter(_texts(items)))


def inferred_lattice(equations: list[Any], fields: list[Any], options: Mapping[str, Any]) -> System:
    """`options` holds lists under constraints and symbols, and may name the `site`."""
    items = [*equations, *options["constraints"]]
    objects = _objects([*fields, *items])
    index, time = _arguments(objects, items)
    site = (
        options["site"] or (index is not None and index.name) or site_letter(_texts(items)) or "n"
    )
    site = declare([str(site)])[0].name
    own: dict[str, Any] = {}
    for node in objects:
        stem = plain_name(node.base.name if isinstance(node, sp.Indexed) else node.name)
        if not _DERIVED.search(stem):
            here = [index if argument.has(index) else argument for argument in node.args]
            own.setdefault(stem, node.func(*here))
    texts = [with_sites(text, site) for text in _texts(items)]
    found = [token for text in texts for token in tokens(text)]
    typed = [stem_of(token) for token in found if token.type == "NAME" and sited(token)]
    is_moving = any(map(_DERIVED.search, found + typed)) or "diff" in found
    is_moving |= any("_" in name for name in typed)  # a derivative by another letter, perhaps
    if not (is_moving or objects):
        refuse_map(_texts(items))
    if site == "t" and not objects:
        raise InputError(SHIFTED)
    moving = [_DERIVED.sub("", name) for name in typed if _DERIVED.search(name)]
    stems = list(dict.fromkeys([*moving, *own, *(_DERIVED.sub("", name) for name in typed)]))
    stems = [s for s in stems if not (s.endswith("bar") and s[:-3] in stems)]
    stems = [s for s in stems if not (s.endswith("_x") and s[:-2] in stems)]  # refused when read
    names = [f if isinstance(f, str) else _stem(f) for f in fields] or stems
    parameters = {getattr(k, "name", k): value for k, value in options["parameters"].items()}
    inner = {s for node in objects for s in node.atoms(sp.Symbol)} | {time}
    held = {s for item in _formulas(items) for s in item.free_symbols if s.is_Symbol}
    loose = {s for s in held - inner - {*objects, index} if not sited(s.name)}
    survey = Survey([re.sub("⟦[^⟧]*⟧", " ", text) for text in texts] + sorted(loose, key=str))
    symbols = options["symbols"] or survey.constants(declare([*names, *parameters, site]))
    table = {
        "sites": [site],
        "fields": names,
        "equations": equations,
        "constraints": options["constraints"],
        "symbols": [getattr(symbol, "name", symbol) for symbol in symbols],
        "parameters": parameters,
        "name": options["name"],
    }
    shown = [(Sited(stem, site).symbol, value) for stem, value in own.items()]
    constants = (s for s in (*symbols, *options["parameters"]) if not isinstance(s, str))
    shown += [(p, s) for s in constants if (p := sp.Symbol(plain_name(s.name))) != s]
    return system_from_dict(table, notation=Notation(tuple(shown), index, time))


def _stem(field: Any) -> str:
    return str(field.base.name if isinstance(field, sp.Indexed) else field.name)


def _texts(items: list[Any]) -> list[str]:
    return [item for item in items if isinstance(item, str)]


def _formulas(items: list[Any]) -> list[Any]:
    return [item for item in items if isinstance(item, sp.Basic | sp.MatrixBase)]


def _objects(items: list[Any], shifted_only: bool = False) -> list[sp.Expr]:
    """The indexed fields and the functions, those with a derivative first."""
    found: dict[sp.Expr, None] = {}
    for kind in (sp.Derivative, sp.Basic):
        for item in _formulas(items):
            parts = item.atoms(kind) if kind is sp.Derivative else [item]
            nodes = {node for part in parts for node in part.atoms(sp.Indexed, AppliedUndef)}
            found |= dict.fromkeys(sorted(nodes, key=sp.default_sort_key))
    if not shifted_only:
        return list(found)
    derived = {v for i in _formulas(items) for d in i.atoms(sp.Derivative) for v in d.variables}

    def is_step(argument: sp.Expr) -> bool:
        step, rest = argument.as_coeff_Add()
        return bool(step.is_Integer and step and rest.is_Symbol and rest not in derived)

    return [n for n in found if isinstance(n, sp.Indexed) or any(map(is_step, n.args))]


def _arguments(objects: list[sp.Expr], items: list[Any]) -> tuple[Any, Any]:
    """The user's own index and time."""
    if not objects:
        return None, None
    derived = {v for i in _formulas(items) for d in i.atoms(sp.Derivative) for v in d.variables}
    if len(derived) > 1:
        raise InputError("a lattice has derivatives by one variable, its time.")
    indices = set()
    for node in objects:
        arguments = node.indices if isinstance(node, sp.Indexed) else node.args
        places = [a for a in arguments if a not in derived]
        if not derived and not any(_DERIVED.search(_stem(other)) for other in objects):
            raise InputError(MAPS)
        if len(places) > 1:
            raise InputError(f"in {quoted(node)}, {TWO_INDICES}")
        indices |= {a.as_coeff_Add()[1] for a in places}
    if len(indices) != 1 or not isinstance(index := indices.pop(), sp.Symbol | sp.Idx):
        raise InputError("write each field at one index plus a whole number, as in u[n + 1].")
    return index, next(iter(derived), sp.Symbol("t"))
