"""Writing a workbook. XlsxWriter makes all of it but the rows, which it would write one cell at a time."""

import io
import itertools
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from basketry.errors import InputError
from basketry.output.json_text import concatenated, joined, json_text
from basketry.output.labels import as_text

EXCEL_ROWS = 1_048_576 - 1  # One row is the header.
EXCEL_CELL = 32_767
EXCEL_DIGITS = 15
_SHEET = "xl/worksheets/sheet1.xml"
_NOT_IN_XML = "[\x00-\x08\x0b-\x1f\ufffe\uffff]"


def write_xlsx(batches: Iterable[pa.RecordBatch], path: Path) -> None:
    first, count = next(batches := iter(batches)), 0
    with tempfile.TemporaryFile() as rows:
        for batch in filter(len, itertools.chain([first], batches)):
            rows.write(concatenated(_rows(batch, count + 2)))
            count += len(batch)
        is_huge = rows.tell() > 2**30
        rows.seek(0)
        with (
            zipfile.ZipFile(_without_rows(first.schema, count)) as empty,
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        ):
            for name in filter(_SHEET.__ne__, empty.namelist()):
                book.writestr(name, empty.read(name))
            head, *tail = empty.read(_SHEET).rpartition(b"</sheetData>")
            with book.open(_SHEET, "w", force_zip64=is_huge) as sheet:
                sheet.write(head)
                shutil.copyfileobj(rows, sheet)
                sheet.write(b"".join(tail))


def _without_rows(schema: pa.Schema, rows: int) -> io.BytesIO:
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, field in enumerate(schema):
            sheet.set_column(
                column, column, 44 if pa.types.is_list(field.type) else max(12, len(field.name) + 4)
            )
            if field.name.startswith("<r>"):
                # XlsxWriter would take this for its own markup. In pieces, it is escaped.
                sheet.write_rich_string(0, column, "<", "r", field.name[2:], bold)
            else:
                sheet.write_string(0, column, field.name, bold)
        sheet.autofilter(0, 0, rows, len(schema) - 1)
        # Readers such as openpyxl take the sheet's size from this.
        sheet.dim_rowmax = rows
    return content


def _rows(batch: pa.RecordBatch, first: int) -> pa.Array:
    numbers = as_text(pa.array(np.arange(first, first + len(batch))))
    cells = (
        joined(f'<c r="{xl_col_to_name(at)}', numbers, '"', _contents(column, first), "</c>").fill_null("")
        for at, column in enumerate(batch.columns)
    )
    return joined('<row r="', numbers, '">', *cells, "</row>")


def _contents(column: pa.Array, first: int) -> pa.Array:
    """Each cell from its type on, or null for an empty one. No cell is ever a formula."""
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, ' t="b"><v>1</v>', ' t="b"><v>0</v>')
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return _text(json_text(column) if pa.types.is_list(column.type) else as_text(column), first)
    digits, size = as_text(column), pc.abs(column.cast(pa.float64(), safe=False))
    # Excel has no infinity, and would round a long id.
    fits = pc.less(size, 10.0**EXCEL_DIGITS if pa.types.is_integer(column.type) else np.inf)
    numbers = joined("><v>", digits, "</v>")
    if not fits.false_count:
        return numbers
    return pc.if_else(fits, numbers, _text(pc.if_else(pc.is_nan(size), None, digits), first))


def _text(text: pa.Array, first: int) -> pa.Array:
    lengths = pc.utf8_length(text).fill_null(0).to_numpy()
    if lengths.max() > EXCEL_CELL:
        raise InputError(
            f"Row {first - 1 + lengths.argmax():,} has a cell of {lengths.max():,} characters, "
            f"and Excel holds {EXCEL_CELL:,}. Export to .csv or .jsonl instead."
        )
    # Excel reads _x000D_ as that character, so text that looks so has its underscore written that way.
    odd = pc.match_substring_regex(text, f"{_NOT_IN_XML}|_x[0-9A-Fa-f]{{4}}_").fill_null(False)
    if odd.true_count:
        special = re.compile(f"{_NOT_IN_XML}|_(?=x[0-9A-Fa-f]{{4}}_)")
        coded = [
            special.sub(lambda found: f"_x{ord(found[0]):04X}_", each)
            for each in text.filter(odd).to_pylist()
        ]
        text = pc.replace_with_mask(text, odd, pa.array(coded, pa.string()))
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        text = pc.replace_substring(text, character, entity)
    return joined(' t="inlineStr"><is><t xml:space="preserve">', text, "</t></is>")
