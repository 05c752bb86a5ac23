"""Writing CSV, with commas and decimal points whatever the input had."""

import csv
import io
from collections.abc import Mapping
from typing import IO

import numpy as np
import polars as pl

from symlax.tables.delimited import Sheet

_ROWS_AT_ONCE = 100_000


def as_csv(columns: Mapping[str, np.ndarray]) -> bytes:
    content = io.BytesIO()
    pl.DataFrame(dict(columns)).write_csv(content)
    return content.getvalue()


def write_extended(sheet: Sheet, added: Mapping[str, np.ndarray], out: IO[str]) -> None:
    """The sheet with more columns. One of its own that has such a name becomes `<name>_given`."""
    titles = pl.Series([f"{title}_given" if title in added else title for title in sheet.titles])
    header = titles.to_frame().select(_inert(pl.first())).to_series()
    cells = (
        sheet.text()
        .select(_inert(pl.all()))
        .hstack(pl.DataFrame(dict(added)).cast({pl.Boolean: pl.Int8}))
    )
    csv.writer(out, lineterminator="\n").writerow([*header, *added])
    for part in cells.iter_slices(_ROWS_AT_ONCE):
        out.write(part.write_csv(include_header=False))


def _inert(cell: pl.Expr) -> pl.Expr:
    """Text that a spreadsheet cannot take for a formula, nor a terminal for a command."""
    is_text = cell.cast(pl.Float64, strict=False).is_null()
    safe = cell.str.replace_all(r"\p{Cc}", " ").str.replace(r"^[=+\-@]", "'${0}")
    return pl.when(is_text).then(safe).otherwise(cell)
