"""Sparse ansätze from the system's diagonal symmetries.

A symmetry carries a Lax pair to a gauge-equivalent one, perhaps at another λ. If the gauge is
diagonal, each index i has a character h_i, and entry (i, j) holds only functions whose character
is that of the matrix plus h_i − h_j, up to multiples of λ's own. The matrix is irreducible, so the
h_i follow from the functions on a spanning tree, and λ's from one more entry.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symlax.ansatz.symmetry import characters
from symlax.ansatz.table import Table

_SPACE_POWERS = np.arange(-3, 4)
_TIME_POWERS = np.arange(-6, 7)
# How coarse a subgroup is, and its eighths of the draws.
_SUBGROUPS = ((0, 3), (1, 1), (1, 1), (2, 1), (2, 1), (2, 1))


class Drawn(NamedTuple):
    """Masks, with their fingerprints and how often each was drawn."""

    keys: list[int]
    masks: np.ndarray
    frequency: np.ndarray


class Gradings:
    """Draws masks [function, i, j] for one table."""

    def __init__(self, table: Table, needs: np.ndarray) -> None:
        """`needs[k, a]` marks the functions of which A_x must hold at least one, for each k."""
        dimensions = table.setting.dimensions
        projection, self._moduli = characters(dimensions.conditions)
        vectors = np.array([dimensions.of(next(iter(f))) for f in table.functions])
        vectors[: table.split] -= dimensions.d_x
        vectors[table.split :] -= dimensions.d_t
        self._characters = vectors @ projection
        self._split, self._alive = table.split, table.terms.alive
        # With no derivative along a first direction, the equation is linear in L.
        self._is_scalable = table.setting.system.kind.first is None
        self._needs = needs.astype(np.float32)
        constants = (k for k, f in enumerate(table.functions[: table.split]) if set(f) == {0})
        self._constant = next(constants, None) if table.setting.system.kind.extended else None
        self._kept: dict[int, tuple[object, Drawn]] = {}
        self._labels = np.random.default_rng(0).integers(1, 2**62, len(vectors))

    def kept(self, size: int, count: int, number: int) -> Drawn:
        """The draw of this `number`. The latest is kept, for short tasks could not afford one."""
        name, drawn = self._kept.get(size, (None, None))  # threads may replace it meanwhile
        if drawn is None or name != (count, number):
            drawn = self.masks(size, count, np.random.default_rng([size, number]))
            self._kept[size] = (count, number), drawn
        return drawn

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_kept": {}}

    def masks(self, size: int, count: int, draw: np.random.Generator) -> Drawn:
        """The distinct masks of `count` draws."""
        masks = np.concatenate(
            [self._batch(size, count * share // 8, k, draw) for k, share in _SUBGROUPS]
        )
        entries = masks.sum(axis=(1, 2, 3))
        has_partner = masks[:, self._split :].any(axis=(1, 2, 3))
        masks = masks[has_partner & (entries < self._alive.sum() * size**2)]
        keys, first, frequency = np.unique(self._fingerprints(masks), True, return_counts=True)
        return Drawn(keys.tolist(), masks[first], frequency)

    def is_principal(self, mask: np.ndarray) -> bool:
        """Whether A_x's constant part is one cycle through all indices (Drinfeld and Sokolov)."""
        if self._constant is None:
            return False
        cycle = mask[self._constant]
        return cycle.sum() == len(cycle) and bool(usable(cycle[None, None], np.ones((1, 1)))[0])

    def _subgroup(self, coarse: int, draw: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """All symmetries; the continuous ones with some discrete ones; or a few of either.

        Some symmetries act by transposition, or by gauges that do not commute.
        """
        values, moduli = self._characters, self._moduli
        if coarse == 0 or not len(moduli):
            return values, moduli
        free, signs = moduli == 0, moduli % 2 == 0
        kept = free if coarse == 1 else free & (draw.random(len(moduli)) < 0.3)
        count = draw.integers(coarse - 1, max(signs.sum(), 2)) if signs.any() else 0
        mixed = values[:, signs] @ draw.integers(0, 2, (signs.sum(), count))
        return np.hstack([values[:, kept], mixed]), np.repeat([0, 2], [int(kept.sum()), int(count)])

    def _batch(self, size: int, count: int, coarse: int, draw: np.random.Generator) -> np.ndarray:
        split, alive = self._split, self._alive
        values, moduli = self._subgroup(coarse, draw)
        values = values * np.where(moduli == 0, 2, 1)  # L may have half the weight of a function
        weights = draw.integers(1, 2**40, len(moduli))
        wrap = np.where(moduli == 0, 2**20, moduli)

        def code(vectors: np.ndarray) -> np.ndarray:
            return (vectors % wrap) @ weights

        space = values[:split]
        options, crowd = np.unique(
            np.where(moduli == 0, space, space % wrap)[alive[:split]], axis=0, return_counts=True
        )
        own = np.zeros((count, len(moduli)), dtype=int)
        if self._is_scalable:
            own = _character_of_l(options, crowd, moduli, count, draw)
        # Textbook chains repeat one entry, as companion matrices do, or none, as Toda's does.
        style = draw.choice(3, count, p=[0.2, 0.35, 0.45])
        is_dull = (options == own[:, None]).all(axis=2) | (
            ~options.any(axis=1) & (draw.random((count, 1)) < 0.5)
        )
        shuffled = np.argsort(draw.random((count, len(options))) + is_dull, axis=1)
        picks = draw.integers(len(options), size=(count, size))
        picks[style == 0, 1:] = picks[style == 0, 1:2]
        picks[style == 1] = shuffled[style == 1][:, np.arange(size) % len(options)]
        edges = options[picks] - own[:, None]
        heights, every = np.zeros((count, size, len(moduli)), dtype=int), np.arange(count)
        chain = (style == 0) | (draw.random(count) < 0.5)
        for i in range(1, size):
            parent = np.where(chain, i - 1, draw.integers(i, size=count))
            sign = np.where(chain, 1, draw.choice([1, -1], count))[:, None]
            heights[:, i] = heights[every, parent] - sign * edges[:, i]
        gaps = heights[:, :, None] - heights[:, None, :]
        closing = np.where(chain, [[size - 1], [0]], draw.integers(size, size=(2, count)))
        spectral = (edges[:, 0] - gaps[every, closing[0], closing[1]]) * (
            draw.random((count, 1)) < 0.85
        )

        def fitting(
            functions: np.ndarray, targets: np.ndarray, lam: np.ndarray, powers: np.ndarray
        ) -> np.ndarray:
            classes, member = np.unique(code(functions), return_inverse=True)
            codes = code(targets[..., None, :] + powers[:, None] * lam[:, None, None, None])
            place = np.minimum(np.searchsorted(classes, codes), len(classes) - 1)
            draws, i, j, _ = hits = np.nonzero(classes[place] == codes)
            found = np.zeros((len(targets), len(classes), size, size), dtype=bool)
            found[draws, place[hits], i, j] = True
            return found[:, member]

        first = fitting(space, gaps + own[:, None, None], spectral, _SPACE_POWERS)
        first &= alive[:split, None, None]
        good = usable(first, self._needs)
        second = fitting(values[split:], gaps[good], spectral[good], _TIME_POWERS)
        return np.concatenate([first[good], second & alive[split:, None, None]], axis=1)

    def _fingerprints(self, masks: np.ndarray) -> np.ndarray:
        """Hashes that ignore the order of the indices, and transposition."""
        entries = _scramble(np.einsum("sfij,f->sij", masks.astype(np.int64), self._labels))
        result = np.zeros(len(masks), dtype=np.int64)
        for matrix in (entries, entries.transpose(0, 2, 1)):
            nodes = np.diagonal(matrix, axis1=1, axis2=2)
            for _ in range(2):
                links = 3 * matrix + matrix.transpose(0, 2, 1) + 7 * nodes[:, None, :]
                nodes = _scramble(_scramble(links).sum(axis=2) + nodes)
            result += _scramble(nodes.sum(axis=1))
        return result


def _character_of_l(
    options: np.ndarray,
    crowd: np.ndarray,
    moduli: np.ndarray,
    count: int,
    draw: np.random.Generator,
) -> np.ndarray:
    """L may be multiplied by anything. Most often it scales like the functions on its diagonal."""
    own, *others = options[draw.choice(len(options), (4, count), p=crowd / crowd.sum())]
    for other in others[:2]:
        own = own + draw.choice([0, 0, 0, 0, 0, 0, 1, -1], (count, 1)) * other
    is_halved = (draw.random((count, 1)) < 0.2) & (moduli == 0)
    return np.where(is_halved, (own + others[2]) // 2, own)


def usable(masks: np.ndarray, needs: np.ndarray) -> np.ndarray:
    """Whether each mask of A_x links all indices both ways and holds every needed function."""
    size = masks.shape[-1]
    reach = (masks.any(axis=1) | np.eye(size, dtype=bool)).astype(np.float32)
    for _ in range((size - 1).bit_length()):
        reach = np.minimum(reach @ reach, 1)
    return reach.all(axis=(1, 2)) & (masks.any(axis=(2, 3)) @ needs.T).all(axis=1)


def _scramble(values: np.ndarray) -> np.ndarray:
    return (values ^ (values >> 29)) * 0x2545F4914F6CDD1D
