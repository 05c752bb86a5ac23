"""The columns that were asked for, once read and checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Table:
    """`columns` holds finite numbers, and for a column of labels a whole number for each label.

    `rows[i]` is the row of entry i as its owner counts: a file's line, or an array's index.
    """

    source: str
    columns: dict[str, np.ndarray]
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def numbers(self, names: Sequence[str]) -> np.ndarray:
        """These columns side by side."""
        block = np.empty((len(self), len(names)))
        for i, name in enumerate(names):
            block[:, i] = self.columns[name]
        return block

    def place(self, entry: int) -> str:
        return f"{self.source}, row {self.rows[entry]}"
