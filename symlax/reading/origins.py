"""Field systems whose equations symlax derives: from an action, a Hamiltonian or a Lie algebra."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import sympy as sp

from symlax.errors import InputError
from symlax.language.messages import located, quoted
from symlax.reading.field_brackets import KEY, Read, bracket_texts, read_field_brackets
from symlax.reading.geometry import on_target, read_b_field, read_matrix, read_metric
from symlax.reading.parse import parse_expression
from symlax.reading.tables import matrix_to_rows, read_list
from symlax.systems import lie_algebras, sigma
from symlax.systems.calculus import SystemRing
from symlax.systems.currents import current_algebra, from_density, moving_generators
from symlax.systems.field_brackets import FieldBracket
from symlax.systems.lagrangian import from_lagrangian
from symlax.systems.lie_algebras import LieAlgebra
from symlax.systems.model import Equation, System
from symlax.systems.origin import Origin
from symlax.systems.solve import invert, jacobian, tidy
from symlax.systems.text import to_text

T = TypeVar("T")
Table = Mapping[str, Any]

#: Each way to state one: its leading key, and the keys that may stand beside that.
WAYS = {
    "metric": ("b_field", "potential", "worldsheet"),
    "algebra": ("operator", "wess_zumino", "grading", "form"),
    "hamiltonian": (KEY,),
    "lagrangian": (),
}
WORLDSHEETS = ("light-cone", "laboratory")
COMMUTATOR = re.compile(r"\s*\[\s*T([1-9][0-9]?)\s*,\s*T([1-9][0-9]?)\s*\]\s*=(.*)", re.S)
GENERATOR = re.compile(r"(?<![^\W0-9])T([1-9][0-9]?)\b")


def way_of(table: Table) -> str | None:
    """The key that a field system's equations are derived from, if there is one."""
    of_fields = "fields" in table and not {"brackets", "sites"} & set(table)
    ways = [way for way in WAYS if way in table and (of_fields or way in ("metric", "algebra"))]
    if len(ways) > 1:
        raise InputError(f"give '{ways[0]}' or '{ways[1]}', but not both.")
    if ways and (others := {"coordinates", "momenta", "variables", "brackets"} & set(table)):
        raise InputError(f"'{min(others)}' does not belong. With '{ways[0]}', list the 'fields'.")
    own = (ways[0], *WAYS[ways[0]]) if ways else ()
    for way, keys in WAYS.items():
        if stray := [key for key in keys if key in table and key not in own]:
            raise InputError(f"'{stray[0]}' belongs beside '{way}', in a field system.")
    if ways == ["metric"] and "fields" not in table:
        raise InputError("'fields' is missing: list the coordinates of the target space.")
    if ways == ["hamiltonian"] and KEY not in table:
        raise InputError(f"'{KEY}' is missing: a Hamiltonian density needs its brackets.")
    return ways[0] if ways else None


def currents_named(table: Table) -> list[str]:
    """a1, a2, … for the currents along t, and b1, b2, … for those along x."""
    with located("algebra"):
        algebra = table["algebra"]
        is_named = isinstance(algebra, str) and not COMMUTATOR.fullmatch(algebra)
        size = lie_algebras.named(algebra).dimension if is_named else _dimension(table)
    grading = _grading(table) or [1] * size
    rates = [f"a{k}" for k, grade in enumerate(grading, 1) if grade]
    return [*rates, *(f"b{k + 1}" for k in range(size))]


def derived(
    table: Table, system: System, scope: System, read: Read, constraints: Sequence[sp.Expr]
) -> System:
    """The system with its equations and its origin. `scope` has the names that may be typed."""

    def key(name: str, how: Callable[[Any], T], default: Any = None) -> T:
        with located(name):
            return how(table[name]) if name in table else default

    way = way_of(table)
    if way != "lagrangian":  # these list every field, conjugates too
        scope = replace(scope, variables=system.variables)
    if way == "algebra":
        if constraints:
            raise InputError("a model in currents takes no constraints.")
        origin = _from_algebra(table, scope, read, key)
        assert origin.hamiltonian is not None
        return _as_saved(from_density(system, origin.hamiltonian, origin.brackets), origin)
    if way == "metric":
        return _from_metric(table, system, scope, read, key, constraints)
    assert way is not None
    density = key(way, lambda value: read(value, scope))
    keys: dict[str, Any] = {way: to_text(density, scope)}
    if way == "lagrangian":
        solved = from_lagrangian(system, density, constraints)
        is_kept = all(map(solved.jet_of, scope.jets_in(density)))
        is_kept = is_kept and list(solved.constraints) == list(constraints)
        return solved.derived_from(Origin(keys, lagrangian=density)) if is_kept else solved
    brackets = read_field_brackets(table[KEY], scope, read)
    keys |= {KEY: bracket_texts(brackets, scope)}
    origin = Origin(keys, (("H", density),), None, density, brackets)
    is_solved = bool(system.equations)
    solved = system if is_solved else from_density(system, density, brackets, constraints)
    with located(KEY):
        held = [density, *(c for *_, coefficients in brackets for c in coefficients)]
        bracket = FieldBracket.stated(SystemRing(solved, held), brackets)
        bracket.check_jacobi()
        if is_solved:
            bracket.check_flow(density)
    return solved.derived_from(origin) if is_solved else _as_saved(solved, origin)


def _as_saved(system: System, origin: Origin) -> System:
    """A reloaded system must equal this one."""
    return replace(system, equations=_read_back(system)).derived_from(origin)


def _read_back(system: System) -> tuple[Equation, ...]:
    """sympy multiplies −(a + b) out as it reads."""
    texts = [(lhs, to_text(rhs, system)) for lhs, rhs in system.equations]
    return tuple(Equation(lhs, parse_expression(text, system)) for lhs, text in texts)


def with_origin_of(other: System, system: System) -> System:
    """The equations stay as they were typed, once they prove to be those of the `other`."""
    way = next(iter(other.origin.keys)) if other.origin else "lagrangian"
    if system.equations != other.equations and system.equations != _read_back(other):
        if set(other.variables) != set(system.variables):
            raise InputError(f"the equations and the {way} are for different fields.")
        for first, second in [(system, other), (other, system)]:
            ring = SystemRing(first, [rhs for _, rhs in second.equations])
            for lhs, rhs in second.equations:
                if ring(lhs.symbol) != ring(rhs):
                    own = next(e for e in other.equations if e.lhs.variable == lhs.variable)
                    raise InputError(
                        f"the equations are not those of the {way}, which gives "
                        f"{own.lhs.symbol} = {own.rhs}."
                    )
    return system.derived_from(other.origin) if other.origin else system


def _from_metric(
    table: Table, system: System, scope: System, read: Read, key: Any, constraints: Sequence
) -> System:
    worldsheet = table.get("worldsheet", WORLDSHEETS[0])
    if worldsheet not in WORLDSHEETS:
        raise InputError(f"worldsheet: it is light-cone or laboratory, not {quoted(worldsheet)}.")
    metric = key("metric", lambda value: read_metric(value, scope, read))
    b_field = key("b_field", lambda value: read_b_field(value, scope, read), 0 * metric)
    potential = key("potential", lambda value: on_target(read(value, scope), scope), sp.S.Zero)
    keys: dict[str, Any] = {"metric": matrix_to_rows(metric, scope), "worldsheet": worldsheet}
    shown: list[Any] = [("G", sp.ImmutableMatrix(metric))]
    if b_field.todok():
        above = matrix_to_rows(b_field, scope)
        keys["b_field"] = [
            [text if i <= j or text == "0" else f"-({above[j][i]})" for j, text in enumerate(row)]
            for i, row in enumerate(above)
        ]
        shown.append(("B", sp.ImmutableMatrix(b_field)))
    if potential != 0:
        keys["potential"] = to_text(potential, scope)
        shown.append(("V", potential))
    parts = system, metric, b_field, potential, worldsheet == WORLDSHEETS[0]
    words = f"A sigma model in {worldsheet} coordinates."
    origin = Origin(keys, (words, *shown), sigma.density(*parts))
    return _as_saved(sigma.from_metric(*parts, constraints), origin)


def _from_algebra(table: Table, scope: System, read: Read, key: Any) -> Origin:
    def constant(value: Any, system: System = scope) -> sp.Expr:
        value = read(value, system)
        if scope.jets_in(value) or value.has_free(*scope.coordinates):
            raise InputError(f"{quoted(value)} is not a constant.")
        return value

    def matrix(size: int) -> Callable[[Any], sp.Matrix]:
        return lambda value: read_matrix(value, size, scope, constant)

    keys: dict[str, Any] = {"algebra": table["algebra"]}
    if isinstance(table["algebra"], str) and not COMMUTATOR.fullmatch(table["algebra"]):
        algebra, name = key("algebra", lie_algebras.named), table["algebra"].strip()
    else:
        algebra, name = _by_commutators(table, scope, constant), "a Lie algebra"
    if "form" in table:
        form = key("form", matrix(algebra.dimension))
        if invert(form) is None or any(tidy(entry) != 0 for entry in (form - form.T).values()):
            raise InputError("form: it must be symmetric, and not degenerate.")
        algebra = algebra._replace(form=sp.ImmutableMatrix(form))
        keys["form"] = matrix_to_rows(form, scope)
    grading = _grading(table)
    with located("grading"):
        moving = moving_generators(algebra, grading)
    if len(scope.variables) != (count := len(moving) + algebra.dimension):
        raise InputError(f"fields: give {count} names, for the currents along t and then along x.")
    operator = key("operator", matrix(len(moving)), sp.eye(len(moving)))
    level = key("wess_zumino", constant, sp.S.Zero)
    hamiltonian, brackets = current_algebra(scope, algebra, operator, level, moving)
    first, last = (scope.variables[k] for k in (0, len(moving)))
    words = f"A sigma model on {name}: {first}, … are the components of (∂g/∂t) g⁻¹, and "
    words += f"{last}, … those of (∂g/∂x) g⁻¹."
    shown: list[Any] = []
    if len(moving) < algebra.dimension:
        keys["grading"] = grading
        gauged = ", ".join(f"T{k + 1}" for k in range(algebra.dimension) if k not in moving)
        words += f" It is gauged along {gauged}, where the first is set to 0. A pair cannot see "
        words += "the gauge freedom that remains, which makes its verdict partial."
    if "operator" in table:
        keys["operator"] = matrix_to_rows(operator, scope)
        shown.append(("O", sp.ImmutableMatrix(operator)))
    if level != 0:
        keys["wess_zumino"] = to_text(level, scope)
        words += f" Its Wess–Zumino term has the strength {level}."
    return Origin(keys, (words, *shown), None, hamiltonian, brackets, "grading" in keys)


def _by_commutators(table: Table, scope: System, constant: Read) -> LieAlgebra:
    with located("algebra"):
        size = _dimension(table)
        generators = [sp.Symbol(f"T{k + 1}") for k in range(size)]
        if taken := set(generators) & set(scope.declared):
            raise InputError(f"the name '{min(taken, key=str)}' is needed for a generator.")
    wider = replace(scope, symbols=(*scope.symbols, *generators))

    def commutator(text: str) -> tuple[int, int, dict[int, sp.Expr]]:
        match = COMMUTATOR.fullmatch(text)
        assert match is not None
        value = constant(match[3].strip(), wider)
        slopes = jacobian([value], generators)
        if slopes.has(*generators) or tidy(value.xreplace(dict.fromkeys(generators, sp.S.Zero))):
            raise InputError("a commutator is a linear combination of the generators.")
        own = {c: tidy(f) for (_, c), f in slopes.todok().items() if tidy(f) != 0}
        return int(match[1]) - 1, int(match[2]) - 1, own

    given = read_list(table, "algebra", commutator)
    with located("algebra"):
        return lie_algebras.from_commutators(size, given)


def _dimension(table: Table) -> int:
    texts = table["algebra"]
    texts = [texts] if isinstance(texts, str) else texts
    if not (isinstance(texts, list | tuple) and texts):
        raise InputError(f"expected a name such as su(2), or commutators, not {quoted(texts)}.")
    for text in texts:
        if not (isinstance(text, str) and COMMUTATOR.fullmatch(text)):
            raise InputError(f"write a commutator as '[T1, T2] = T3', not {quoted(text)}.")
    return max(int(index) for text in texts for index in GENERATOR.findall(text))


def _grading(table: Table) -> list[int] | None:
    grading = table.get("grading")
    if grading is None:
        return None
    if not isinstance(grading, list | tuple) or any(str(g) not in ("0", "1") for g in grading):
        raise InputError("grading: list 0 for a generator of the subgroup, and 1 for any other.")
    return [int(grade) for grade in grading]
