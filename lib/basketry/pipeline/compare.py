"""One run of `compare`. It needs only a result's counts, and so no engine."""

import os
from typing import Any

import pyarrow as pa

from basketry.errors import InputError
from basketry.output.comparison import Comparison, compare
from basketry.output.export import extension_of, write_table
from basketry.results.comparison import ComparisonKind
from basketry.store.readable import Readable


def compare_segments(
    result: Readable,
    a: Any,
    b: Any,
    table: str | None = None,
    to: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> tuple[Comparison, pa.Table]:
    """The comparison, and the table of it that was asked for."""
    if to is not None:
        extension_of(to)
    (comparison,) = compare(result, [(a, b)])
    if table not in (None, "items", comparison.table):
        raise InputError(f"--table {table}: choose from items, {comparison.table}.")
    rows = comparison.items if table == "items" else comparison.rows
    if to is not None:
        write_table(rows, ComparisonKind(comparison.a, comparison.b), to, overwrite, result)
    return comparison, rows
