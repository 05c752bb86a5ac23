"""From L, or A_x, and a bracket to an r-matrix and what is proved about it."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symlax.conserved.stopping import TIME_LIMIT, running_for
from symlax.errors import InputError
from symlax.language import limits
from symlax.proof.r_matrix import Relation, Tensor
from symlax.proof.sklyanin import QuadraticRelation
from symlax.proof.yang_baxter import ProvedR, judge
from symlax.reading import matrix_from_rows
from symlax.rmatrix.brackets import with_bracket
from symlax.rmatrix.solve import candidates, state_free
from symlax.systems import System, lam

MAX_SIZE = 8  # r has size⁴ entries


def solve_relation(
    system: System,
    lax: sp.ImmutableMatrix,
    curve: tuple[sp.Expr, ...],
    brackets: object,
    time_limit: float | None = TIME_LIMIT,
    rows: object = None,
) -> tuple[System, System, sp.ImmutableMatrix, tuple[sp.Expr, ...], ProvedR | None, bool, bool]:
    """Find r, or prove the one that `rows` spell. Returns the fields of an `RMatrixResult`."""
    limits.require_at_most(lax.rows, MAX_SIZE, "for an r-matrix, the size of the matrix")
    local, is_ultralocal = with_bracket(system, lax, brackets), system.kind.extended
    solution, decided = None, False
    with running_for(time_limit) as run:
        relation = (QuadraticRelation if system.site else Relation)(local, lax, curve, run.meter)
        if rows is None:
            solution = _find(relation, is_ultralocal=is_ultralocal)
        else:
            r = tensor_from_rows(relation, rows, system, curve)
            solution = judge(relation, r, is_ultralocal=is_ultralocal)
        decided = True
    return system, local, lax, curve, solution, decided, run.interrupted


def tensor_from_rows(
    relation: Relation, rows: object, system: System, curve: Sequence[sp.Expr]
) -> sp.ImmutableMatrix:
    """A saved matrix on both spaces, spelt as a found one is."""
    own = {*relation.copies[0], *relation.copies[1].values(), *sp.Tuple(*curve).free_symbols}
    own |= relation.lax.free_symbols - set(relation.ring.system.jets_in(relation.lax))
    r = matrix_from_rows(rows, system, own - {*system.declared, lam})
    if r.rows != relation.size**2:
        raise InputError(f"r must have {relation.size**2} rows.")
    return relation.to_matrix(relation.from_matrix(r))


def _find(relation: Relation, *, is_ultralocal: bool) -> ProvedR | None:
    r = state_free(relation) if is_ultralocal else next(candidates(relation))
    if r is None or not relation.is_solved_by(r):
        return None
    solution = judge(relation, relation.to_matrix(r), is_ultralocal=is_ultralocal)
    if solution.yang_baxter == "fails":
        other = judge(
            relation, relation.to_matrix(_traceless(relation, r)), is_ultralocal=is_ultralocal
        )
        return solution if other.yang_baxter == "fails" else other
    return solution


def _traceless(relation: Relation, r: Tensor) -> Tensor:
    """The relation leaves a term 1 ⊗ X open, which the Yang–Baxter equation does not.

    A skew r stays skew, by losing its term X ⊗ 1 as well.
    """
    size, share = range(relation.size), relation.ring.one / relation.size

    def without_first_trace(tensor: Tensor) -> Tensor:
        parts = (
            ((a, a, k, l), share, value)
            for (i, j, k, l), value in tensor.items()
            for a in size
            if i == j
        )
        return relation.combine((1, tensor), (-1, relation.collect(parts)))

    result = without_first_trace(r)
    if not relation.combine((1, r), (1, relation.swapped(r))):
        both = relation.swapped(without_first_trace(relation.swapped(result)))
        return both if relation.is_solved_by(both) else r
    return result
