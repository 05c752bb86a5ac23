"""Tables of numbers with named columns, from CSV files, data frames, mappings and arrays."""

from symlax.tables.reader import read_table
from symlax.tables.table import Table

__all__ = ["Table", "read_table"]
