"""Systems of each kind from expressions in plain symbols. Text and sympy input both end here."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import sympy as sp

from symlax.errors import InputError
from symlax.language.names import derivative_counts, split_subscript
from symlax.systems.expansion import Expansion
from symlax.systems.jets import bar, conjugate, dotted, gradient, total_derivative, unbar
from symlax.systems.lattice_equations import solve_lattice
from symlax.systems.model import Equation, Form, Jet, System
from symlax.systems.solve import Sides, solve_equations, tidy, time_derivatives


def declarations(
    kind: Form,
    variables: Sequence[sp.Symbol],
    symbols: Sequence[sp.Symbol] = (),
    parameters: Mapping[sp.Symbol, sp.Expr] | None = None,
    name: str = "",
    independent: Sequence[sp.Symbol] = (),
) -> System:
    """A system that has its names and no equations yet."""
    constants = dict(parameters or {})
    system = System(kind, tuple(variables), (), None, None, (), tuple(symbols), constants, name)
    if not variables:
        raise InputError("a system needs at least one variable.")
    system = _with_independent(system, tuple(independent))
    stems = {variable.name for variable in variables}
    letters = {"xt"[axis]: axis for axis in system.letters.values()}
    coordinates = [direction.coordinate for direction in system.directions]
    for symbol, count in Counter(system.declared).items():
        if count > 1:
            raise InputError(f"'{symbol}' is declared twice.")
        stem, _, subscript = symbol.name.rpartition("_")
        if stem in stems and any(split_subscript(subscript, s) for s in (letters, system.letters)):
            raise InputError(f"the name '{symbol}' clashes with a derivative of '{stem}'.")
        if (system.kind.extended or system.independent) and symbol in coordinates:
            own = " and ".join(map(str, coordinates))
            whose = "the fields' own" if system.kind.extended else "the independent variable"
            raise InputError(f"the name '{symbol}' clashes with {whose} {own}.")
    return system


def _with_independent(system: System, names: tuple[sp.Symbol, ...]) -> System:
    usual = tuple(direction.coordinate for direction in system.directions)
    if not names or names == usual:
        return system
    if len(names) != len(usual) or len(set(names)) < len(names):
        wanted = "two names, space and then time" if len(usual) > 1 else "one name"
        raise InputError(f"independent: {system.kind.noun} takes {wanted}.")
    system = replace(system, independent=names)
    for orders in [(0, 1), (0, 3), *([(1, 1), (3, 0)] if len(names) > 1 else [])]:
        if derivative_counts(system.subscript(*orders), system.letters) != orders:
            raise InputError("independent: these names run into each other in a subscript.")
    return system


def redeclared(system: System, variables: Sequence[sp.Symbol], form: Form | None = None) -> System:
    """The declarations of other variables, with the same constants and independent variables."""
    others = system.symbols, system.parameters, system.name, system.independent
    return declarations(form or system.form, variables, *others)


def with_free_constants(system: System) -> System:
    """For deriving formulas in which the parameters stay as symbols."""
    return replace(system, symbols=(*system.symbols, *system.parameters), parameters={})


def with_conjugates(system: System) -> System:
    """The declarations with a qbar for each q, for reading equations that may be complex."""
    taken = {*system.declared, *map(bar, system.variables)}
    declared = set(system.declared)
    barred = [
        bar(v)
        for v in system.variables
        if bar(v) not in declared and not (unbar(v) != v and unbar(v) in taken)
    ]
    return replace(system, variables=(*system.variables, *barred))


def canonical_brackets(degrees: int) -> sp.ImmutableMatrix:
    entries = {(i, i + degrees): 1 for i in range(degrees)}
    entries |= {(j, i): -1 for i, j in entries}
    return sp.ImmutableMatrix(sp.SparseMatrix(2 * degrees, 2 * degrees, entries))


def from_hamiltonian(
    system: System,
    hamiltonian: sp.Expr,
    brackets: sp.MatrixBase | None = None,
    constraints: Iterable[sp.Expr] = (),
) -> System:
    """z_t = {z, H} = Σ {z, w} ∂H/∂w. Without `brackets`, they are canonical."""
    variables = system.variables
    brackets = canonical_brackets(len(variables) // 2) if brackets is None else brackets
    entries = brackets.todok()
    _refuse_time_derivatives("the Hamiltonian", hamiltonian, system)
    _refuse_time_derivatives("a bracket", sp.Tuple(*entries.values()), system)
    forces = gradient(hamiltonian)
    flow = [sp.S.Zero] * len(variables)
    for (i, j), entry in entries.items():
        flow[i] += entry * forces.get(variables[j], 0)
    return replace(
        system,
        equations=tuple(Equation(Jet(v, t=1), f) for v, f in zip(variables, flow, strict=True)),
        hamiltonian=hamiltonian,
        brackets=sp.ImmutableMatrix(brackets),
        constraints=_constraints(constraints, system),
    )


def bracket_matrix(system: System, given: Iterable[tuple[sp.Expr, sp.Expr, sp.Expr]]) -> sp.Matrix:
    """The matrix with {a, b} = value for each triple. Pairs that are left out commute."""
    index = {variable: i for i, variable in enumerate(system.variables)}
    entries: dict[tuple[int, int], sp.Expr] = {}
    for a, b, value in given:
        if a not in index or b not in index:
            raise InputError(f"in {{{a}, {b}}}, '{b if a in index else a}' is not a variable.")
        i, j = index[a], index[b]
        if a == b and value != 0:
            raise InputError(f"brackets are antisymmetric, so {{{a}, {a}}} must be 0.")
        if tidy(entries.setdefault((i, j), value) - value) != 0:
            raise InputError(
                f"{{{a}, {b}}} is given as both {entries[i, j]} and {value}. "
                f"Brackets are antisymmetric: {{{b}, {a}}} = -{{{a}, {b}}}."
            )
        entries.setdefault((j, i), -value)
    return sp.SparseMatrix(len(index), len(index), entries)


def from_equations(
    system: System, sides: Sequence[Sides], constraints: Iterable[sp.Expr] = ()
) -> System:
    """An ODE or field system. The equations may hold the names of `with_conjugates(system)`."""
    scope = with_conjugates(system)
    moving: list[Sides] = []
    static: list[sp.Expr] = []
    for left, right in sides:
        if time_derivatives(left - right, scope):
            moving.append((left, right))
        else:
            static.append(left - right)
    constraints = [*constraints, *static]
    for name, value in sides:
        if len(moving) < len(system.variables) and _defines(name, value, scope):
            return _without(name, value, system, moving, constraints)
    solve = solve_lattice if system.site else solve_equations
    solved = {e.lhs.variable: e for e in solve(moving, scope)} if moving else {}
    equations = dict(solved)
    for variable in system.variables:
        if variable not in equations and bar(variable) in equations:
            equations[variable] = _conjugate_equation(equations[bar(variable)], scope)
        if variable not in equations:
            hint = f" {static[0]} = 0 holds no time derivative." if static else ""
            if system.kind.extended and not moving:
                hint += " An ODE lists its variables under 'variables'."
            raise InputError(f"there is no equation for a time derivative of '{variable}'.{hint}")
    system = _close_under_conjugation(system, equations, constraints)
    added = {lhs.variable for lhs, _ in system.equations} - set(solved)
    if added and any(time_derivatives(rhs, system) for _, rhs in solved.values()):
        # An equation may hold the rate of a conjugate, and is then solved together with its own.
        both = solve([(lhs.symbol, rhs) for lhs, rhs in system.equations], system)
        both.sort(key=lambda equation: system.variables.index(equation.lhs.variable))
        system = replace(system, equations=tuple(both))
    system = system if system.kind.extended else _first_order(system)
    return replace(system, constraints=_constraints(system.constraints, system))


def _defines(name: sp.Expr, value: sp.Expr, scope: System) -> bool:
    """Whether `name = value` is a shorthand, as `m = u - u_xx` is in Camassa-Holm."""
    held = {jet.variable for jet in scope.jets_in(value).values()}
    return name in scope.variables and bool(held) and not held & {name, bar(name)}


def _without(
    name: sp.Symbol,
    value: sp.Expr,
    system: System,
    moving: list[Sides],
    constraints: list[sp.Expr],
) -> System:
    scope = with_conjugates(system)

    def written_out(expression: sp.Expr) -> sp.Expr:
        swaps = {}
        for symbol, jet in scope.jets_in(expression).items():
            if jet.variable in (name, bar(name)):
                meant = value if jet.variable == name else conjugate(value, scope)
                swaps[symbol] = total_derivative(meant, scope, jet.x, jet.t)
        return Expansion()(expression.xreplace(swaps)) if swaps else expression

    rest = replace(system, variables=tuple(v for v in system.variables if v != name))
    sides = [(written_out(left), written_out(right)) for left, right in moving]
    return from_equations(rest, [s for s in sides if s[0] != s[1]], map(written_out, constraints))


def _conjugate_equation(equation: Equation, scope: System) -> Equation:
    variable = conjugate(equation.lhs.variable, scope)
    return Equation(equation.lhs._replace(variable=variable), conjugate(equation.rhs, scope))


def _close_under_conjugation(
    system: System, equations: dict[sp.Symbol, Equation], constraints: list[sp.Expr]
) -> System:
    """Add the equation of each conjugate in use. A variable whose equation is real stays real."""
    scope = with_conjugates(system)
    stated = sp.Tuple(*(equation.rhs for equation in equations.values()), *constraints)
    used = {jet.variable for jet in scope.jets_in(stated).values()} | set(equations)
    barred = used - set(system.variables)
    if barred:
        while True:
            extended = replace(system, variables=(*system.variables, *barred))
            others = [v for v in system.variables if conjugate(v, extended) == v]
            unreal = {bar(v) for v in others if not _is_real(equations[v].rhs, extended)}
            if not unreal:
                break
            barred |= unreal
        for variable in barred - set(equations):
            equations[variable] = _conjugate_equation(equations[unbar(variable)], extended)
        constraints += [conjugate(c, extended) for c in constraints if not _is_real(c, extended)]
    variables = tuple(v for v in scope.variables if v in equations)
    return replace(
        redeclared(system, variables),
        equations=tuple(equations[v] for v in variables),
        constraints=tuple(dict.fromkeys(constraints)),
    )


def _is_real(expression: sp.Expr, system: System) -> bool:
    return Expansion()(conjugate(expression, system) - expression) == 0


def _first_order(system: System) -> System:
    """Give each lower time derivative of an ODE a variable of its own."""
    orders = {lhs.variable: lhs.t for lhs, _ in system.equations}
    lower = [(v, n) for n in range(max(orders.values())) for v in orders if n < orders[v]]
    renamed = {Jet(v, t=n).symbol: dotted(v, n) for v, n in lower}
    for symbol, variable in renamed.items():
        if symbol != variable and variable in system.declared:
            raise InputError(f"the name '{variable}' is needed for {symbol}. Choose another.")
    highest = {lhs.symbol: rhs.xreplace(renamed) for lhs, rhs in system.equations}
    for symbol, rhs in highest.items():
        _refuse_time_derivatives(f"the equation for {symbol}, once solved,", rhs, system)
    renamed |= highest
    constraints = list(system.constraints)
    for constraint in constraints:  # one on positions binds the velocities too; the list grows
        jets = system.jets_in(constraint).values()
        if jets and all(jet.t + 1 < orders[jet.variable] for jet in jets):
            constraints.append(total_derivative(constraint, system, t=1))
    return replace(
        system,
        variables=tuple(dotted(v, n) for v, n in lower),
        equations=tuple(
            Equation(Jet(dotted(v, n), t=1), renamed[Jet(v, t=n + 1).symbol]) for v, n in lower
        ),
        constraints=tuple(
            constraint.xreplace(renamed) for constraint in dict.fromkeys(constraints)
        ),
    )


def _constraints(constraints: Iterable[sp.Expr], system: System) -> tuple[sp.Expr, ...]:
    constraints = tuple(constraint for constraint in constraints if constraint != 0)
    for constraint in constraints:
        if constraint.is_number:
            raise InputError(f"the constraint {constraint} = 0 is inconsistent.")
        if not system.kind.extended:
            _refuse_time_derivatives("a constraint", constraint, system)
    return constraints


def _refuse_time_derivatives(what: str, expression: sp.Basic, system: System) -> None:
    if found := time_derivatives(expression, system):
        raise InputError(f"{what} cannot hold the time derivative {found[-1].symbol}.")
