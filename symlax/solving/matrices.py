"""Numerical linear algebra on the coefficient matrices of candidate pairs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from symlax.solving import tuning
from symlax.solving.states import fixed_noise


@contextmanager
def tolerant() -> Iterator[None]:
    """Wild numbers, or the rare matrix on which LAPACK gives up, cost only the work in hand."""
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
        yield


def row_space(rows: np.ndarray, tolerance: float = tuning.RANK_TOLERANCE) -> np.ndarray:
    """An orthonormal basis of the rows, which are of order 1 or else noise."""
    if not rows.size:
        return rows[:0]
    _, singular, basis = np.linalg.svd(rows, full_matrices=False)
    return basis[singular > tolerance]


def null_space(rows: np.ndarray, tolerance: float = tuning.RANK_TOLERANCE) -> np.ndarray:
    """Orthonormal columns that the rows annihilate."""
    if not len(rows):
        return np.eye(rows.shape[1], dtype=complex)
    _, singular, basis = np.linalg.svd(rows, full_matrices=len(rows) < rows.shape[1])
    return basis[(singular > tolerance).sum() :].conj().T


def irreducible(matrices: np.ndarray) -> np.ndarray:
    return clearance(matrices) > tuning.CLEAR


def clearance(matrices: np.ndarray) -> np.ndarray:
    """How far each set `matrices[s]` is from vanishing, or from a common invariant subspace.

    In the eigenbasis of a random element of their algebra, an invariant subspace is a set of
    indices that another random element never leaves.
    """
    count, functions, size, _ = matrices.shape
    mixed = fixed_noise(0, 3, functions) @ matrices.reshape(count, functions, size * size)
    p, q, r = mixed.reshape(count, 3, size, size).swapaxes(0, 1)
    scale = np.linalg.norm(matrices.reshape(count, -1), axis=1)[:, None, None] / size**0.5 + 1e-30
    values, vectors = np.linalg.eig((p + p @ q / scale) / scale)
    gaps = np.abs(values[:, :, None] - values[:, None, :]) + np.eye(size)
    gaps = gaps.min(axis=(1, 2))
    vectors[gaps < 1e-4] = np.eye(size)
    links = np.minimum(np.abs(np.linalg.solve(vectors, r @ vectors) / scale) * 4, 1)
    for k in range(size):
        links = np.maximum(links, links[:, :, k, None] * links[:, None, k, :])
    round_trips = links * links.transpose(0, 2, 1) + np.eye(size)
    weakest = np.minimum(gaps, 6 * round_trips.min(axis=(1, 2)))
    return weakest * np.minimum(scale[:, 0, 0], 1)


def unsolvability(matrices: np.ndarray) -> np.ndarray:
    """How far each set is from generating a solvable algebra, by Cartan's criterion."""
    weights = fixed_noise(0, 4, matrices.shape[1])
    scale = np.linalg.norm(matrices.reshape(len(matrices), -1), axis=1) + 1e-30
    p, q, r, s = np.einsum("kf,sfij->ksij", weights, matrices) / scale[:, None, None]
    inner = p @ q - q @ p
    traces = np.einsum("sij,sji->s", inner, r + r @ s - s @ r + inner)
    return np.abs(traces) * np.minimum(scale, 1)
