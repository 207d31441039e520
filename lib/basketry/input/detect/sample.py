"""The first rows of a table, as text."""

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import is_blank, written
from basketry.engine import Engine
from basketry.engine.table import SAMPLE_ROWS, Table
from basketry.errors import InputError
from basketry.input.readers.text.delimited import TextTable


def first_cells(
    engine: Engine, table: Table, columns: Sequence[int], rows: int = SAMPLE_ROWS
) -> dict[int, Sequence[str]]:
    """Some columns, with the empty cells in their places."""
    if not isinstance(table, TextTable):
        return _read(engine, table, columns, rows)
    if rows > SAMPLE_ROWS and len(table.first_rows) > SAMPLE_ROWS // 2:
        # A fault further down is told once the layout is known.
        with suppress(InputError):
            return _read(engine, table, columns, rows)
    return {at: table.cells(at) for at in columns}


def _read(engine: Engine, table: Table, columns: Sequence[int], rows: int) -> dict[int, Sequence[str]]:
    cells: dict[int, list[str]] = {at: [] for at in columns}
    for batch in table.read(engine, list(cells)).iterate():
        for own, column in zip(cells.values(), batch[: rows - len(cells[columns[0]])].columns, strict=False):
            texts = pc.if_else(is_blank(column), pa.scalar("", pa.string()), written(column))
            own += pc.utf8_trim_whitespace(texts).to_pylist()
        if len(cells[columns[0]]) >= rows:
            break
    return dict(cells)
