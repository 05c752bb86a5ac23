"""The r and s matrices of fields whose brackets, or whose A_x, hold x-derivatives."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Literal

import sympy as sp

from symlax.algebra import Element, entries
from symlax.algebra.monomials import monomials
from symlax.algebra.undetermined import LinearAnsatz
from symlax.conserved.search import functions_in
from symlax.conserved.stopping import TIME_LIMIT, running_for
from symlax.errors import InputError
from symlax.language import limits
from symlax.proof.maillet import Maillet, ProvedMaillet
from symlax.proof.r_matrix import Index, Tensor
from symlax.rmatrix.find import MAX_SIZE, tensor_from_rows
from symlax.systems import System
from symlax.systems.origin import Bracket

#: Why there is no r: time ran out, the bracket holds δ″ or more, or no ansatz had one.
Failure = Literal["stopped", "higher order", "not found"]

_MAX_UNKNOWNS = 3000  # in an ansatz that is polynomial in the fields


def solve_maillet(
    system: System,
    matrices: Sequence[sp.ImmutableMatrix],
    curve: Sequence[sp.Expr],
    brackets: Sequence[Bracket] | None,
    time_limit: float | None = TIME_LIMIT,
    rows: tuple[object, object] | None = None,
) -> tuple[ProvedMaillet | Failure, bool]:
    """Find r and s, or prove those that `rows` spell. Also says whether Ctrl-C cut it short."""
    limits.require_at_most(matrices[0].rows, MAX_SIZE, "for an r-matrix, the size of the matrix")
    if sp.Tuple(*matrices).has_free(*system.coordinates) or system.explicit:
        raise InputError("an r-matrix is found for equations and pairs that hold neither x nor t.")
    outcome: ProvedMaillet | Failure = "stopped"
    with running_for(time_limit) as run:
        relation = Maillet(system, matrices, curve, brackets, run.meter)
        if rows is not None:
            outcome = relation.judge(*(tensor_from_rows(relation, r, system, curve) for r in rows))
        elif max(relation.orders) > 1:
            outcome = "higher order"
        else:
            solutions = (r for r in _candidates(relation) if relation.holds_for(r, relation.s))
            r = next(solutions, None)
            spelt = [] if r is None else [relation.to_matrix(r), relation.to_matrix(relation.s)]
            outcome = relation.judge(*spelt) if spelt else "not found"
    return outcome, run.interrupted


def _candidates(relation: Maillet) -> Iterator[Tensor]:
    """Free of the fields, then any function of them, then a polynomial in them."""
    ring, system = relation.ring, relation.ring.system
    rest = relation.combine((1, relation.orders[0]), (-1, relation.delta_term({}, relation.s)))
    yield from _linear(relation, rest, [ring.one])
    jets = ring.free_jets([*entries(relation.first), *rest.values()])
    if any(jet.t for jet in jets):
        # Where the x-derivatives vanish, so does D_x r, and the velocities fix r algebraically.
        index = {jet: ring(jet.symbol).support()[0] for jet in jets}
        derived = ring.descendants(k for jet, k in index.items() if jet.x or jet.t)
        uniform = {k: 0 for jet, k in index.items() if jet.x}
        on_target = set(range(len(ring.generators))) - derived
        with suppress(ZeroDivisionError):
            yield from _linear(relation, rest, [ring.one], on_target, uniform)
    functions = list(map(ring, [*functions_in(relation.lax, system), *system.variables]))
    for degree in (1, 2):
        basis = [ring.one, *monomials(functions, degree)]
        if relation.size**4 * len(basis) <= _MAX_UNKNOWNS:
            yield from _linear(relation, rest, basis)


def _linear(
    relation: Maillet,
    rest: Tensor,
    functions: list[Element],
    may_hold: Collection[int] = (),
    values: dict[int, int] | None = None,
) -> Iterator[Tensor]:
    """A skew solution of D_x r + [r, A₁ + A₂] = rest, if the ansatz has one."""
    ring, size = relation.ring, range(relation.size)
    unknowns = list(product(functions, product(size, repeat=4)))
    multiples: dict[tuple[int, int], Element] = {}

    def times(function: Element, entry: Element) -> Element:
        if (id(function), id(entry)) not in multiples:
            multiples[id(function), id(entry)] = function * (entry.at(values) if values else entry)
        return multiples[id(function), id(entry)]

    def column(function: Element, index: Index) -> list[tuple[Index, Element]]:
        terms = (term for space in (0, 1) for term in relation.with_lax(index, space))
        return [(index, ring.d_x(function)), *((p, times(function, entry)) for p, entry in terms)]

    columns = [column(*unknown) for unknown in unknowns]
    columns.append([(index, -times(ring.one, value)) for index, value in rest.items()])
    solution = LinearAnsatz(ring, columns, may_hold=may_hold).particular()
    if solution is None:
        return
    solution.pop(len(unknowns))
    r = relation.collect((unknowns[k][1], c, unknowns[k][0]) for k, c in solution.items())
    r = relation.combine((ring.one / 2, r), (-ring.one / 2, relation.swapped(r)))
    # A constant multiple of 1 ⊗ 1 is left open. Without it, r lies in the algebra.
    identity: Tensor = {(i, i, k, k): ring.one for i in size for k in size}
    share = ring.total(r[index] for index in identity if index in r) / relation.size**2
    yield relation.combine((1, r), (-share, identity))
    yield r
