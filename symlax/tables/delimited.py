"""CSV files as people save them: any separator, decimal commas, titles and empty rows."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from symlax.errors import InputError
from symlax.language.limits import require_at_most
from symlax.language.messages import located, quoted
from symlax.tables.header import find_columns, match_columns
from symlax.tables.table import Table

FILE_BYTES = 8_000_000_000
COLUMNS = 5000
_HEAD_BYTES, _HEAD_LINES = 200_000, 200
_SEPARATORS = (",", ";", "\t", "|", " ")
_OTHER_SPELLINGS = {",": ".", "−": "-", "D": "e", "d": "e", "*^": "e"}
_THOUSANDS = r"^\s*[-+]?[1-9]\d{0,2},\d{3}\s*$"
_NUMBER = re.compile(r"(?<![\w.])\.?\d")
# "m/s", "[kg]", "1/s" or "-", but no word for a missing number.
_UNIT = re.compile(r"(?i)-|[\[(][^\d.].*|(?!(nan|inf\w*|n/?a|null|none)$)(1/)?([^\W\d]|[°%])\S*")
_ROW, _SURPLUS = "row", "surplus"


@dataclass(frozen=True)
class Sheet:
    """The cells of a file as text. Columns are named "0", "1", ..., beside their row's number."""

    source: str
    content: bytes
    titles: list[str]
    separator: str
    cells: pl.LazyFrame
    columns: dict[str, int]

    def table(self, labels: Sequence[str] = ()) -> Table:
        """The wanted columns: `labels` as codes, the others as numbers."""
        text = {name: pl.col(str(column)) for name, column in self.columns.items()}
        numeric = {name: cell for name, cell in text.items() if name not in labels}
        values = {name: cell.cast(pl.Float64, strict=False) for name, cell in numeric.items()}
        values |= {
            name: text[name].str.strip_chars().replace("", None) for name in text.keys() - numeric
        }
        found = self._collect(values)
        if any(found[str(self.columns[name])].has_nulls() for name in numeric):
            self._refuse_mixed_marks(list(numeric.values()))
            for name, cell in numeric.items():
                respelt = cell.str.strip_chars().str.replace_many(_OTHER_SPELLINGS)
                values[name] = respelt.cast(pl.Float64, strict=False)
            found = self._collect(values)
        if found[_SURPLUS].any():
            hint = " Decimal commas need semicolons between cells." * (self.separator == ",")
            raise InputError(
                f"{self.source}, row {found.filter(_SURPLUS)[_ROW][0]}: there are more"
                f"{' or fewer' * (self.separator == ' ')} cells than the header's "
                f"{len(self.titles)}.{hint}"
            )
        columns = {}
        for name, index in self.columns.items():
            column = found[str(index)]
            bad = column.is_null() if name in labels else ~column.is_finite().fill_null(False)
            if bad.any():
                self._refuse_cell(found.filter(bad)[_ROW][0], index)
            columns[name] = (
                column.cast(pl.Categorical).to_physical() if name in labels else column
            ).to_numpy()
        return Table(self.source, columns, found[_ROW].to_numpy())

    def text(self) -> pl.DataFrame:
        """Every cell under the header, with a decimal point where a number has a comma."""
        cells = []
        for column in range(len(self.titles)):
            cell = pl.col(str(column)).str.strip_chars()
            if column in self.columns.values():
                cell = cell.str.replace_many(_OTHER_SPELLINGS)
            cells.append(cell)
        return self.cells.select(cells).collect(engine="streaming")

    def _collect(self, values: dict[str, pl.Expr]) -> pl.DataFrame:
        is_ragged = _is_filled(pl.col(_SURPLUS))
        if self.separator == " ":
            # Between spaces, an empty cell would shift the ones after it.
            is_ragged |= ~_is_filled(pl.col(str(len(self.titles) - 1)))
        try:
            return self.cells.select(_ROW, is_ragged, *values.values()).collect(engine="streaming")
        except pl.exceptions.PolarsError:
            lines = enumerate(io.BytesIO(self.content), 1)
            row = next((f", row {n}" for n, line in lines if line.count(b'"') % 2), "")
            raise InputError(f"{self.source}{row}: a quotation mark is out of place.") from None

    def _first(self, cells: list[pl.Expr], pattern: str, unless: str = "^$") -> tuple | None:
        matches = [
            pl.when(c.str.contains(pattern) & ~c.str.contains(unless)).then(c) for c in cells
        ]
        found = self.cells.select(_ROW, pl.coalesce(matches)).drop_nulls().head(1)
        return next(found.collect(engine="streaming").iter_rows(), None)

    def _refuse_mixed_marks(self, cells: list[pl.Expr]) -> None:
        """A comma is a decimal mark only where it cannot be grouping thousands."""
        if not (comma := self._first(cells, r"\d,\d")):
            return
        if point := self._first(cells, r"\d\.\d"):
            raise InputError(
                f"{self.source}, row {comma[0]}: {quoted(comma[1])} has a comma, and "
                f"{quoted(point[1])} in row {point[0]} a point. Use one decimal mark, and no "
                "mark between thousands."
            )
        if self.separator != ";" and not self._first(cells, r"\d,\d", unless=_THOUSANDS):
            raise InputError(
                f"{self.source}, row {comma[0]}: the comma in {quoted(comma[1])} could mark "
                "decimals or thousands. Use a decimal point, and no mark between thousands."
            )

    def _refuse_cell(self, row: int, column: int) -> None:
        cell = self.cells.filter(pl.col(_ROW) == row).select(str(column)).collect().item()
        problem = (
            f"holds {quoted(cell)}, not a finite number" if (cell or "").strip() else "is empty"
        )
        raise InputError(
            f"{self.source}, row {row}: the cell under {quoted(self.titles[column])} {problem}. "
            "Correct it or delete the row."
        )


def read_sheet(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Sheet:
    with located(path):
        try:
            require_at_most(path.stat().st_size, FILE_BYTES, "the file's size in bytes")
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}.") from None
        head = content[:_HEAD_BYTES].decode("utf-8-sig", "replace")
        if "\0" in head:
            raise InputError("this is not UTF-8 text. Save it as 'CSV UTF-8'.")
        line_end = "\n" if "\n" in head else "\r"
        lines = head.split(line_end)[:_HEAD_LINES]
        line, separator, titles = _header(lines, required)
        require_at_most(len(titles), COLUMNS, "the number of columns")
    with located(f"{path}, row {line}"):
        columns = find_columns(titles, required, optional)
    if required and _holds_units(
        lines[line : line + 1], separator, [columns[name] for name in required]
    ):
        line += 1
    if separator == " ":
        content = re.sub(rb"(?m)^[ \t]+|(?<= )[ \t]+", b"", content)
    content = _without_quoted_comments(content, separator, line_end)
    # The first row may not be wider than the schema, even if it only ends in empty cells.
    widest = max(row.count(separator) for row in lines) + 1
    beyond = [f"{_SURPLUS}{k}" for k in range(len(titles), min(widest, 2 * COLUMNS) + 1)]
    names = [*map(str, range(len(titles))), *beyond]
    cells = pl.scan_csv(
        content,
        has_header=False,
        separator=separator,
        eol_char=line_end,
        skip_lines=line,
        schema=dict.fromkeys(names, pl.String),
        missing_columns="insert",
        truncate_ragged_lines=True,
        encoding="utf8-lossy",
        raise_if_empty=False,
    ).with_row_index(_ROW, offset=line + 1)
    cells = cells.with_columns(pl.concat_str(beyond, ignore_nulls=True).alias(_SURPLUS))
    # "#N/A" and "#3" start rows of data, and so does "# 3" if numbers follow.
    last = pl.col(str(max(columns.values(), default=0)))
    is_comment = pl.col("0").str.contains(r"^#+(\s|$)").fill_null(False)
    is_comment &= ~last.str.contains(r"^[\s\d.,eE+-]+$").fill_null(False)
    is_data = pl.any_horizontal(_is_filled(pl.col(name)) for name in names) & ~is_comment
    return Sheet(str(path), content, titles, separator, cells.filter(is_data), columns)


def _holds_units(rows: list[str], separator: str, columns: list[int]) -> bool:
    """Whether the row under the header has units in these columns. A pure number may have none."""
    cells = [cell for k, cell in enumerate(_cells("".join(rows), separator)) if k in columns]
    return any(cells) and all(_UNIT.fullmatch(cell) for cell in cells if cell)


def _cells(line: str, separator: str) -> list[str]:
    bare = line.strip("\r ").replace("\r", " ")[:100_000]
    reader = csv.reader([bare], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in next(reader)]


def _without_quoted_comments(content: bytes, separator: str, line_end: str) -> bytes:
    """A quotation mark in a comment opens no cell. Whole quoted cells stay: "# 3" may be data."""
    if b"#" not in content or b'"' not in content:
        return content
    mark = re.escape(separator)
    cell = f'("[^"]*"|[^"{mark}]*)'
    row = re.compile(f"{cell}({mark}{cell})*".encode())
    comment = re.compile(rf'{line_end}#+[ \t][^"\r\n]*"[^\r\n]*'.encode())
    return comment.sub(lambda m: m[0] if row.fullmatch(m[0]) else m[0].replace(b'"', b""), content)


def _is_filled(cell: pl.Expr) -> pl.Expr:
    return (cell.str.strip_chars() != "").fill_null(False)


def _header(lines: list[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    """The line, separator and titles that hold most of `names`. Above it stands a title."""
    best: tuple[tuple[int, ...], int, str, list[str]] = ((-1,), 1, ",", [])
    for number, line in enumerate(lines, 1):
        bare = line.strip("\r ").removeprefix("#").lstrip(" ").replace("\r", " ")
        if best[0][0] == len(names) and _NUMBER.search(bare):
            break
        if not bare:
            continue
        for separator in _SEPARATORS:
            titles = _cells(bare, separator)
            matched = len(match_columns(titles[: COLUMNS + 1], names))
            # A title in prose may name the columns too, so it loses a tie; so does an earlier line.
            score = (matched, separator != " ", number if matched else -number, len(titles))
            best = max(best, (score, number, separator, titles), key=lambda entry: entry[0])
    return best[1:]
