"""What the proofs assume of a system, checked again: a bug elsewhere must not forge a verdict."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import sympy as sp

from symlax.algebra import Ring
from symlax.algebra.element import coefficients_in
from symlax.algebra.groebner import codimension_exceeds
from symlax.errors import InputError
from symlax.language.names import lam
from symlax.proof.work import Undecided
from symlax.systems.calculus import SystemRing
from symlax.systems.change import Change
from symlax.systems.consistency import check_jacobi
from symlax.systems.jets import gradient
from symlax.systems.model import Jet, System

Rewrite = Callable[[sp.Basic], sp.Basic]


def check_form(system: System) -> None:
    """One equation for each variable, and no symbol that the system does not declare."""
    sides = [equation.lhs for equation in system.equations]
    if len(set(system.declared)) < len(system.declared) or lam in system.declared:
        raise InputError("The system declares a name twice, or the spectral parameter's name.")
    if [lhs.variable for lhs in sides] != list(system.variables) or not sides:
        raise InputError("The system needs one equation for each variable, in their order.")
    if not all(lhs.t > 0 if system.kind.extended else lhs[1:] == (0, 1) for lhs in sides):
        raise InputError("Each equation must be solved for a derivative in t.")
    constants = sp.Tuple(*system.parameters.values())
    stated = [*(rhs for _, rhs in system.equations), *system.constraints, constants]
    stated += [part for part in (system.hamiltonian, system.brackets) if part is not None]
    held = set().union(*(part.free_symbols for part in stated)) - {
        *system.declared,
        *system.coordinates,
    }
    if unknown := sorted(str(s) for s in held if not (system.kind.extended and system.jet_of(s))):
        raise InputError(f"The system holds {', '.join(unknown)}, which it does not declare.")
    if system.jets_in(constants) or constants.has_free(*system.coordinates):
        raise InputError("A parameter's value must not hold the system's variables.")


def check_brackets(ring: SystemRing) -> None:
    """That the brackets are Poisson's, and give the equations from the Hamiltonian."""
    system = ring.system
    if system.kind.extended or (system.brackets is None and system.hamiltonian is None):
        return
    brackets, slopes = checked_tensor(ring), gradient(system.hamiltonian)
    force = [ring(slopes.get(variable, 0)) for variable in system.variables]
    rates = ring.collect((i, ring(value) * force[j]) for (i, j), value in brackets.items())
    for i, (lhs, rhs) in enumerate(system.equations):
        if rates.get(i, ring.zero) != ring(rhs):
            raise InputError(f"The equation for {lhs.variable} is not {{{lhs.variable}, H}}.")


def checked_tensor(ring: SystemRing) -> dict[tuple[int, int], sp.Expr]:
    """The brackets that do not vanish, once they are proved to be Poisson's."""
    system, size = ring.system, len(ring.system.variables)
    if system.brackets is None or system.hamiltonian is None:
        raise InputError("A Hamiltonian needs its brackets, and brackets need a Hamiltonian.")
    brackets = system.brackets.todok()
    if system.brackets.shape != (size, size) or any(
        ring(value) + ring(brackets.get((j, i), 0)) for (i, j), value in brackets.items()
    ):
        raise InputError("The brackets are not an antisymmetric matrix over the variables.")
    canonical = {(k, (k + size // 2) % size): 1 if 2 * k < size else -1 for k in range(size)}
    if system.form == "hamiltonian" and brackets != canonical:
        raise InputError("The brackets of coordinates and momenta must be the canonical ones.")
    check_jacobi(ring)
    return dict(brackets)


def check_one_component(ring: SystemRing) -> None:
    """That solving the constraints lost none of their solutions.

    k equations have components of codimension k at most. One that was lost lies where the leading
    coefficient of a constraint vanishes, so there is none if that locus has a higher codimension.
    """
    if not ring.eliminated:
        return
    plain = Ring()
    relations = [c.xreplace(ring.system.parameters) for c in ring.eliminated.values()]
    plain.prepare(relations)
    constraints = [plain.polynomial(plain(c).parts()[0]) for c in relations]
    state = plain.descendants(
        k
        for k, g in enumerate(plain.generators)
        if g.expression.is_Symbol and ring.system.jet_of(g.expression)
    )
    held = plain.ancestors(k for c in constraints for k in c.support())
    roots = [k for k in held if plain.generators[k].relation]
    # An exponential is never zero.
    exponentials = [k for k in held & state if plain.generators[k].kind == "exp"]
    units = [plain(sp.Dummy()) * plain.generator(k) - 1 for k in exponentials]
    for jet, constraint in zip(ring.eliminated, constraints, strict=True):
        [index] = plain(jet.symbol).support()
        leading = coefficients_in(constraint.parts()[0], plain.slot(index))[-1]
        if state.isdisjoint(plain.support(leading)):
            continue
        ideal = [c.parts()[0] for c in constraints + units] + list(map(plain.relation, roots))
        constants = {plain.slot(k) for k in held - state - set(roots)}
        if not codimension_exceeds([*ideal, leading], len(ideal), constants):
            raise Undecided(
                f"the constraints may have a second component, where "
                f"{plain.plain_expression(leading)} = 0. State each component as a system of "
                "its own"
            )


def checked_change(system: System, change: Change) -> tuple[Rewrite, Rewrite]:
    """The ways to the new variables and back, once the new system is proved to be the old one."""
    new = change.system
    there = _rewrite(system, new, change.forward.matrix)
    back = _rewrite(new, system, change.backward.matrix)
    ring = SystemRing(replace(new, constraints=()), [there(rhs) for _, rhs in system.equations])
    matrix = change.forward.matrix
    claims = [there(lhs.symbol - rhs) for lhs, rhs in system.equations]
    claims += [there(a) - b for a, b in zip(system.constraints, new.constraints, strict=True)]
    claims += list(matrix * change.backward.matrix - sp.eye(matrix.rows))
    if system.brackets is not None and new.brackets is not None:
        # The new H may be a multiple of the old one, with the inverse multiple in the brackets.
        carried, old = matrix * new.brackets * matrix.T, there(system.brackets)
        i, j = next(iter(old.todok()), (0, 0))
        factor = ring(old[i, j]) / ring(carried[i, j]) if ring(carried[i, j]) else ring.one
        claims.append(int(not factor.is_constant() or not factor))
        claims.append(new.hamiltonian - ring.to_sympy(factor) * there(system.hamiltonian))
        places = combinations(range(matrix.rows), 2)
        claims += [old[p] - ring.to_sympy(factor) * carried[p] for p in places]
        claims += list(old + old.T)
    same = (system.symbols, system.parameters, system.brackets is None, system.directions)
    if any(map(ring, claims)) or same != (
        new.symbols,
        new.parameters,
        new.brackets is None,
        new.directions,
    ):
        raise InputError("The system changed when its variables were changed.")
    return there, back


def _rewrite(source: System, target: System, matrix: sp.MatrixBase) -> Rewrite:
    """source variables = matrix · target variables. Nothing is multiplied out."""

    def value(jet: Jet) -> sp.Expr:
        row = matrix.row(source.variables.index(jet.variable))
        jets = (jet._replace(variable=variable).symbol for variable in target.variables)
        return sp.Add(*(weight * symbol for weight, symbol in zip(row, jets, strict=True)))

    return lambda item: item.xreplace({s: value(j) for s, j in source.jets_in(item).items()})
