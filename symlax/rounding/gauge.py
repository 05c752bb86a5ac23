"""Bases in which the coefficient matrices of a numerical pair are sparse.

The basis vectors are eigenvectors, kernels and images of the matrices themselves, so the zeros
hold along the whole family and λ stays generic.
"""

from __future__ import annotations

from itertools import combinations
from math import comb

import numpy as np

from symlax.ansatz.table import Table
from symlax.runner import Deadline
from symlax.solving import tuning
from symlax.solving.matrices import row_space


def sparse_gauges(matrices: np.ndarray) -> list[np.ndarray]:
    """Conjugates of `matrices[f]` with different patterns of zeros, the sparsest first."""
    size = matrices.shape[-1]
    conditioned = well_conditioned(matrices[None])[0]
    norms = np.linalg.norm(conditioned, axis=(1, 2))
    present = norms > tuning.ZERO_ENTRY * norms.max()
    units = conditioned[present] / norms[present, None, None]
    vectors = _special_vectors(units)
    bases = np.concatenate([np.eye(size)[None], _bases(units, vectors)])
    conjugates = _conjugates(units, bases)
    patterns = np.abs(conjugates) > tuning.ZERO_ENTRY
    counts, diagonals = patterns.sum(axis=(2, 3)), np.einsum("bfii->bf", patterns)
    found: dict[bytes, int] = {}
    for k in np.argsort(counts.sum(axis=1), kind="stable")[:24].tolist():
        found.setdefault(counts[k].tobytes() + diagonals[k].tobytes(), k)
    chosen = list(found.values())
    gauges = np.zeros((len(chosen), *matrices.shape), complex)
    gauges[:, present] = conjugates[chosen] * patterns[chosen] * norms[present, None, None]
    return list(gauges)


def are_alike(left: np.ndarray, right: np.ndarray, table: Table) -> bool:
    """Whether two gauges of one pair differ only by a symmetry that permutes its functions.

    They are compared by the products A_ij A_ji, which no diagonal gauge changes.
    """

    def moments(matrices: np.ndarray) -> np.ndarray:
        products = matrices * matrices.transpose(0, 2, 1)
        weighted = np.exp(products / (np.abs(products).max() or 1))
        sums = weighted.sum(axis=(1, 2)) + np.einsum("fii->f", weighted)
        return np.add.reduceat(sums * np.exp(1j * np.log(table.units)), [0, table.split])

    is_as_sparse = np.count_nonzero(left) == np.count_nonzero(right)
    return is_as_sparse and np.abs(moments(left) - moments(right)).max() < 1e-8


def well_conditioned(matrices: np.ndarray) -> np.ndarray:
    """A conjugate of each `matrices[s]` with nearly the least norm. A grading keeps its zeros.

    The gauge is exp(t H) for the gradient H = Σ [A, A†], and t is from Newton's method.
    """
    count, functions, size, _ = matrices.shape
    # Indexed [s, i, f, j], the matrices lie side by side and one above the other at once.
    wide = matrices.transpose(0, 2, 1, 3).reshape(count, size, -1)

    def between(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return ((left @ wide).reshape(count, -1, size) @ right).reshape(count, size, -1)

    for _ in range(12):
        tall = wide.reshape(count, -1, size)
        outer = wide @ wide.conj().transpose(0, 2, 1)
        norms = np.einsum("sii->s", outer).real[:, None, None]
        imbalance = (outer - tall.conj().transpose(0, 2, 1) @ tall) / norms
        if np.abs(imbalance).max() < 0.02:
            break
        values, vectors = np.linalg.eigh(imbalance)
        adjoint = vectors.conj().transpose(0, 2, 1)
        weights = (
            (np.abs(between(adjoint, vectors)) ** 2).reshape(count, size, -1, size).sum(axis=2)
        )
        gaps = values[:, :, None] - values[:, None]
        curvature = (weights * gaps**2 / norms).sum(axis=(1, 2))
        slope = (values**2).sum(axis=1)
        # The norm is a sum of exponentials, so far from its least value the step is longer.
        step = slope / (2 * curvature + 1e-300) * (1 + 1.5 * slope**2 / (curvature + 1e-300))
        factors = np.exp((step * (slope > 1e-5))[:, None] * values)[:, None]
        wide = between(vectors / factors @ adjoint, vectors * factors @ adjoint)
    return wide.reshape(count, size, functions, size).transpose(0, 2, 1, 3)


def _conjugates(matrices: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """[basis, f, i, j]."""
    count, size, _ = bases.shape
    left = np.linalg.inv(bases).reshape(-1, size) @ matrices.transpose(1, 0, 2).reshape(size, -1)
    both = left.reshape(count, -1, size) @ bases
    return both.reshape(count, size, -1, size).transpose(0, 2, 1, 3)


def _subspaces(matrices: np.ndarray) -> list[np.ndarray]:
    """Kernels and images of the powers of each matrix − μ, as columns."""
    size, values = matrices.shape[-1], np.linalg.eigvals(matrices)
    # A Jordan block's eigenvalues scatter widely, but their mean is accurate.
    close = np.abs(values[:, :, None] - values[:, None]) < 1e-11 ** (1 / size) * 3
    owner, first = np.nonzero(close.argmax(axis=2) == np.arange(size))
    counts = close[owner, first].sum(axis=1)
    means = (values[owner] * close[owner, first]).sum(axis=1) / counts
    powers = [matrices[owner] - means[:, None, None] * np.eye(size)]
    while len(powers) < counts.max():
        powers.append(powers[-1] @ powers[0])
    is_needed = np.arange(len(powers)) < counts[:, None]
    images, singular, rows = np.linalg.svd(np.stack(powers, axis=1)[is_needed])
    kernels, ranks = rows.conj().transpose(0, 2, 1), (singular > tuning.ZERO_ENTRY).sum(axis=1)
    return [
        space
        for k, rank in enumerate(ranks.tolist())
        if 0 < rank < size
        for space in (kernels[k, :, rank:], images[k, :, :rank])
    ]


def _special_vectors(units: np.ndarray) -> np.ndarray:
    """Rows: the lines among the subspaces and their intersections, then the images of these."""
    size, spaces = units.shape[-1], _subspaces(units[:16])
    lines, one = [space[:, 0] for space in spaces if space.shape[1] == 1], np.eye(size)
    wider = [(one - s @ s.conj().T).ravel() for s in spaces if s.shape[1] > 1]
    if len(complements := _distinct(np.array(wider))[:14]) > 1:
        pairs = complements[list(combinations(range(len(complements)), 2))]
        _, singular, rows = np.linalg.svd(pairs.reshape(-1, 2 * size, size), full_matrices=False)
        lines += list(rows[(singular > tuning.ZERO_ENTRY).sum(axis=1) == size - 1, -1].conj())
    special = _distinct(np.array([*lines, *one]))
    images = np.einsum("fij,vj->vfi", units[:8], special[: 2 * size]).reshape(-1, size)
    return _distinct(np.vstack([special, special, images]))[: tuning.MOST_VECTORS]


def _distinct(rows: np.ndarray) -> np.ndarray:
    """The different directions among the rows, the most frequent first."""
    if not len(rows):
        return rows
    norms = np.linalg.norm(rows, axis=1)
    rows = rows[norms > 1e-4] / norms[norms > 1e-4, None]
    same = np.abs(rows.conj() @ rows.T) > 1 - 1e-9
    first = np.flatnonzero(same.argmax(axis=1) == np.arange(len(rows)))
    return rows[first[np.argsort(-same[first].sum(axis=1), kind="stable")]]


def _bases(units: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """All choices of vectors if they are few, else those met while exchanging one at a time."""
    size = units.shape[-1]

    def regular(choices: np.ndarray) -> np.ndarray:
        return choices[np.abs(np.linalg.det(vectors[choices])) > 1e-3]

    if comb(len(vectors[:16]), size) <= 120:
        choices = regular(np.array(list(combinations(range(len(vectors[:16])), size))))
        return vectors[choices].transpose(0, 2, 1)
    bases = []
    for seed in range(3):
        chosen: list[int] = []
        for k in [*range(seed, len(vectors)), *range(seed)]:
            if len(chosen) < size and len(row_space(vectors[[*chosen, k]], 0.05)) > len(chosen):
                chosen.append(k)
        if len(chosen) < size:
            continue
        best, fewest, unchanged, place = np.array(chosen), np.inf, 0, 0
        while unchanged < size and not Deadline.has_passed():
            choices = np.tile(best, (len(vectors), 1))
            choices[:, place] = np.arange(len(vectors))
            choices = np.vstack([best, regular(choices)])
            entries = (
                np.abs(_conjugates(units, vectors[choices].transpose(0, 2, 1))) > tuning.ZERO_ENTRY
            )
            counts = entries.sum(axis=(1, 2, 3))
            unchanged = 1 if counts.min() < fewest else unchanged + 1
            best, fewest, place = choices[counts.argmin()], counts.min(), (place + 1) % size
        bases.append(vectors[best].T)
    return np.reshape(bases, (-1, size, size))
