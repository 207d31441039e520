"""The file formats of an export. Each writer takes batches that share a schema."""

import json
import math
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from basketry.errors import InputError
from basketry.io.json_text import joined, json_text
from basketry.io.labels import as_text

Writer = Callable[[Iterable[pa.RecordBatch], Path], None]

EXCEL_ROWS = 1_048_576 - 1  # One row is the header.
EXCEL_CELL = 32_767
EXCEL_DIGITS = 15


def write_csv(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with path.open("wb") as file:
        for number, batch in enumerate(batches):
            names = _defused(pa.array(batch.schema.names)).to_pylist()
            cells = pa.record_batch([_csv_cells(column) for column in batch.columns], names)
            pyarrow.csv.write_csv(cells, file, pyarrow.csv.WriteOptions(include_header=number == 0))


def write_jsonl(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with path.open("wb") as file:
        for batch in filter(len, batches):
            parts: list[Any] = []
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                parts += [
                    f"{', ' if parts else '{'}{json.dumps(name, ensure_ascii=False)}: ",
                    json_text(column),
                ]
            lines = joined(*parts, "}\n")
            file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer())


def write_xlsx(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        sheet, row = book.add_worksheet(), 0
        for number, batch in enumerate(batches):
            if number == 0:
                _write_header(sheet, batch.schema, book.add_format({"bold": True}))
            for values in zip(*map(_excel_cells, batch.columns), strict=True):
                row += 1
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value)
            sheet.autofilter(0, 0, row, batch.num_columns - 1)
        try:
            book.close()
        except FileCreateError as error:
            raise OSError(error) from error


WRITERS: dict[str, Writer] = {".csv": write_csv, ".jsonl": write_jsonl, ".xlsx": write_xlsx}


def _csv_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_list(column.type):
        return json_text(column)
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if (
        pa.types.is_integer(column.type)
        or pa.types.is_decimal(column.type)
        or pa.types.is_boolean(column.type)
    ):
        return column
    return _defused(as_text(column))


def _defused(text: pa.Array) -> pa.Array:
    """An apostrophe before what a spreadsheet would run, and before an apostrophe, so it can be undone."""
    return pc.replace_substring_regex(text, r"^(\s*[=+\-@]|['\t\r])", r"'\1", max_replacements=1)


def _write_header(sheet: Any, schema: pa.Schema, bold: Any) -> None:
    sheet.freeze_panes(1, 0)
    for column, field in enumerate(schema):
        sheet.set_column(column, column, 44 if pa.types.is_list(field.type) else max(12, len(field.name) + 4))
        sheet.write_string(0, column, field.name, bold)


def _excel_cells(column: pa.Array) -> list[Any]:
    if pa.types.is_list(column.type):
        return json_text(column).to_pylist()
    if (
        pa.types.is_integer(column.type)
        or pa.types.is_floating(column.type)
        or pa.types.is_boolean(column.type)
    ):
        return column.to_pylist()
    return as_text(column).to_pylist()


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> None:
    if isinstance(value, str):
        _write_text(sheet, row, column, value)
    elif isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif value is None or math.isnan(value):
        pass
    elif math.isinf(value) or (isinstance(value, int) and abs(value) >= 10**EXCEL_DIGITS):
        sheet.write_string(row, column, str(value))
    else:
        sheet.write_number(row, column, value)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > EXCEL_CELL:
        raise InputError(
            f"Row {row:,} has a cell of {len(text):,} characters, and Excel holds {EXCEL_CELL:,}. "
            "Export to .csv or .jsonl instead."
        )
    if text.startswith("<r>"):
        # XlsxWriter would take this for its own markup. In pieces, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
