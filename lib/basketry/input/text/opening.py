"""Telling lines from a table."""

from dataclasses import replace
from typing import Any

from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.input.files import Files
from basketry.input.layouts.lines import is_spmf, separator_of
from basketry.input.text import dialect
from basketry.input.text.delimited import TextTable
from basketry.input.text.text import Text
from basketry.input.values import numbered
from basketry.options import InputOptions


def open_text(
    engine: Engine, files: Files, reading: InputOptions
) -> tuple[Table | Text, InputOptions, dict[str, Any]]:
    wanted = [*reading.basket, *reading.item, *filter(None, [reading.items])]
    text, described = Text(engine, files, reading.encoding, wanted), {}
    if not text.opener.is_workbook:
        described = {**described, "encoding": text.opener.encoding}
    if (
        not reading.basket
        and not reading.header
        and (
            reading.layout == "lines" or (reading.layout is None and not _has_header(text, reading.separator))
        )
    ):
        return (text, replace(reading, layout="lines"), described)
    table = TextTable(text, reading.separator)
    if reading.items and reading.separator and len(table.header.names) == 1:
        # It does not part the columns, so it is meant for the items in the cell.
        table = TextTable(text, None)
    if reading.separator == table.header.separator and not text.opener.is_workbook:
        reading = replace(reading, separator=None)
    if len(table.header.names) > 1 and not text.opener.is_workbook:
        described = {**described, "separator": table.header.separator}
    return (table, reading, described)


def _has_header(text: Text, separator: str | None) -> bool:
    if is_spmf(text.head):
        return False
    mark = dialect.declaration(text.head)[0] or separator or separator_of(text.head)
    rows = dialect.head_rows(text.head, mark, 200)[0]
    at = dialect.evident_header(rows)
    # A header of nothing but Item 1, Item 2, ... needs no flags: the reader of lines skips it.
    return at is not None and not (at == 0 and numbered(rows[0]) == rows[0])
