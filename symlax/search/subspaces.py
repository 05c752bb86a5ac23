"""Spaces of linear forms that the equations single out, in whatever variables they are written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations

import numpy as np
from flint import fmpq, fmpq_mat

from symlax.search.sparsity import EquationTerms, Term, identity
from symlax.solving import tuning
from symlax.solving.damping import FREE
from symlax.solving.equations import Equations
from symlax.solving.solver import SparseSolver
from symlax.solving.states import gaussian

#: The rows of a reduced echelon form.
Space = tuple[tuple[fmpq, ...], ...]


def span(rows: Iterable[Iterable[fmpq | int]]) -> Space:
    table = [list(row) for row in rows]
    if not table:
        return ()
    echelon, rank = fmpq_mat(table).rref()
    return tuple(map(tuple, echelon.tolist()[:rank]))


def annihilator(space: Space, size: int) -> Space:
    pivots = {next(k for k, c in enumerate(row) if c): row for row in space}
    return span(
        [-pivots[k][free] if k in pivots else int(k == free) for k in range(size)]
        for free in range(size)
        if free not in pivots
    )


def special_spaces(shape: EquationTerms) -> list[Space]:
    """Supports of the tensors, eigenspaces, Darboux forms, and what follows from these."""
    size, tensors = shape.size, shape.tensors()
    rates = [t for t in tensors if t[0][0] is not None]
    operators = [
        _matrix(size, ((k, jets[0][1], c) for k, jets, c in t)) for t in rates if len(t[0][1]) == 1
    ]
    quadratic = [t for t in rates if len(t[0][1]) == 2]
    metrics = [_hessian(size, t) for t in tensors if t[0][0] is None and len(t[0][1]) == 2]
    metrics += [_killing_form(size, t) for t in quadratic]
    found = [space for tensor in tensors for space in _supports(size, tensor)]
    found += [space for t in quadratic for space in _darboux_forms(size, t)]
    found += [
        space for one, other in combinations(metrics[:4], 2) for space in _common_axes(one, other)
    ]
    found += [space for operator in operators for space in _eigenspaces(operator)]
    spaces = dict.fromkeys(s for s in found if 0 < len(s) < size)
    for _ in range(2):
        known = sorted(spaces, key=len)[: tuning.UNMIX_SPACES]
        duals = [annihilator(space, size) for space in known if len(space) > 1]
        found = [annihilator(span(one + other), size) for one, other in combinations(duals, 2)]
        found += [span((fmpq_mat(s) * operator).tolist()) for s in known for operator in operators]
        spaces |= dict.fromkeys(s for s in found if 0 < len(s) < size)
    return list(spaces)


def _matrix(size: int, entries: Iterable[tuple[int | None, int, fmpq]]) -> fmpq_mat:
    matrix = fmpq_mat(size, size)
    for i, j, value in entries:
        matrix[i, j] += value
    return matrix


def _hessian(size: int, tensor: list[Term]) -> fmpq_mat:
    half = _matrix(size, ((jets[0][1], jets[1][1], c) for _, jets, c in tensor))
    return half + half.transpose()


def _killing_form(size: int, tensor: list[Term]) -> fmpq_mat:
    """tr J(u)J(v), where J is the Jacobian of quadratic equations."""
    slopes = [fmpq_mat(size, size) for _ in range(size)]
    for k, ((_, a), (_, b)), c in tensor:  # type: ignore[misc]
        slopes[a][k, b] += c
        slopes[b][k, a] += c
    flat = fmpq_mat([slope.entries() for slope in slopes])
    return flat * fmpq_mat([slope.transpose().entries() for slope in slopes]).transpose()


def _supports(size: int, tensor: list[Term]) -> Iterator[Space]:
    """The forms that the tensor is written in, and those whose rates do not hold it."""
    slots: dict[int, dict[object, list[fmpq]]] = defaultdict(
        lambda: defaultdict(lambda: [fmpq(0)] * size)
    )
    for owner, jets, c in tensor:
        if owner is not None:
            slots[-1][jets][owner] += c
        for place, (order, variable) in enumerate(jets):
            slots[order][owner, jets[:place] + jets[place + 1 :]][variable] += c
    for slot, rows in slots.items():
        yield annihilator(span(rows.values()), size) if slot < 0 else span(rows.values())


def _eigenspaces(operator: fmpq_mat) -> Iterator[Space]:
    """Of forms, which multiply from the left, for each rational factor of the spectrum."""
    size = operator.nrows()
    for factor, _ in operator.charpoly().factor()[1]:
        value = fmpq_mat(size, size)
        for coefficient in reversed(factor.coeffs()):
            value = value * operator + identity(size) * coefficient
        yield annihilator(span(value.transpose().tolist()), size)


def _common_axes(one: fmpq_mat, other: fmpq_mat) -> Iterator[Space]:
    """The forms in which two quadratic forms are both diagonal."""
    for base in (one, other, one * 3 + other):
        if base.det():
            yield from _eigenspaces(base.inv() * (one if base is other else other))
            return


def _darboux_forms(size: int, tensor: list[Term]) -> Iterator[Space]:
    """Forms ℓ whose rate is ℓ·k, with their k, as in Toda's and Volterra's lattices."""
    if size < 3 or any(jets[0][0] != jets[1][0] for _, jets, _ in tensor):
        return
    draw, scale, one = np.random.default_rng(0), max(abs(c) for _, _, c in tensor), 2 * size
    terms = [(jets[0][1] * size + jets[1][1], k, one, float(c / scale)) for k, jets, c in tensor]
    terms += [
        (min(a, b) * size + max(a, b), a, size + b, -1.0) for a in range(size) for b in range(size)
    ]
    row, p, q, value = map(np.array, zip(*terms, strict=True))
    normal = np.arange(size), np.full(size, one), gaussian(draw, size)
    equations = Equations.collect(one, row, p, q, value + 0j).with_row(*normal)
    starts = gaussian(draw, 16 * size, one) * draw.choice([0.03, 0.2, 1], (16 * size, 1))
    outcome = SparseSolver(equations)(starts, np.array(FREE), 1e-3, 80)
    forms = outcome.points[outcome.solved].reshape(-1, size)
    forms = forms[np.abs(forms).max(axis=1) > 1e-6]
    forms /= forms[np.arange(len(forms)), np.abs(forms).round(9).argmax(axis=1)][:, None]
    forms = forms[np.abs(forms.imag).max(axis=1, initial=0) < 1e-9].real
    for form in forms[np.unique(forms.round(7) + 0.0, axis=0, return_index=True)[1]]:
        fractions = [Fraction(c).limit_denominator(10**5) for c in form]
        if np.abs(np.array(fractions, dtype=float) - form).max() < 1e-11:
            yield span([[fmpq(c.numerator, c.denominator) for c in fractions]])
