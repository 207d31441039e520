"""The rows of a sheet as XML, a whole column at a time. XlsxWriter takes five times as long, cell by cell."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter.utility import xl_col_to_name

from basketry.output.json_text import concatenated, joined

_SHEET = "xl/worksheets/sheet1.xml"
_END_OF_ROWS = b"</sheetData>"
_BATCH_ROWS = 8_192
# What XML cannot hold or would change, and text that Excel would take for its own way of writing that.
_UNWRITABLE = [*range(9), *range(11, 32), 0xFFFE, 0xFFFF]
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {chr(code): f"_x{code:04X}_" for code in _UNWRITABLE}


def add_rows(book: IO[bytes], to: Path, cells: pa.Table, styles: Sequence[int], heights: np.ndarray) -> None:
    """Copy a workbook, with `cells` under the headings of its first sheet.

    `styles` has the number of each column's format, and `heights` each row's points, or 0 for the usual.
    """
    with (
        zipfile.ZipFile(book) as parts,
        zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for name in parts.namelist():
            if name != _SHEET:
                copy.writestr(name, parts.read(name))
        headings, end = parts.read(_SHEET).split(_END_OF_ROWS)
        # A cell takes under 100 bytes besides its text, which escapes make at most 7 times as long.
        is_huge = 100 * cells.num_rows * cells.num_columns + 7 * cells.nbytes > zipfile.ZIP64_LIMIT
        with copy.open(_SHEET, "w", force_zip64=is_huge) as sheet:
            sheet.write(headings)
            for start in range(0, len(cells), _BATCH_ROWS):
                rows = slice(start, start + _BATCH_ROWS)
                sheet.write(concatenated(_rows(cells[rows], start + 2, styles, heights[rows])))
            sheet.write(_END_OF_ROWS + end)


def _rows(cells: pa.Table, first: int, styles: Sequence[int], heights: np.ndarray) -> pa.Array:
    numbers = pa.array(first + np.arange(len(cells))).cast(pa.string())
    height = joined(' customHeight="1" ht="', pa.array(heights, mask=heights == 0).cast(pa.string()), '"')
    columns = [
        joined(
            f'<c r="{xl_col_to_name(at)}',
            numbers,
            f'" s="{style}"',
            _contents(cells[at].combine_chunks()),
            "</c>",
        )
        for at, style in enumerate(styles)
    ]
    return joined(
        '<row r="',
        numbers,
        '"',
        height.fill_null(""),
        ">",
        *(each.fill_null("") for each in columns),
        "</row>",
    )


def _contents(values: pa.Array) -> pa.Array:
    """Each cell after its format. None is ever a formula. NaN is null, and infinity is text."""
    if pa.types.is_string(values.type):
        return _as_text_cells(_escaped(values))
    contents = joined("><v>", text := values.cast(pa.string()), "</v>")
    if pc.all(is_finite := pc.is_finite(values)).as_py():
        return contents
    return pc.if_else(is_finite, contents, pc.if_else(pc.is_nan(values), None, _as_text_cells(text)))


def _as_text_cells(text: pa.Array) -> pa.Array:
    return joined(' t="inlineStr"><is><t xml:space="preserve">', text, "</t></is>")


def _escaped(text: pa.Array) -> pa.Array:
    text = pc.replace_substring_regex(text, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
    present = concatenated(text.fill_null("")).to_pybytes()
    for character, escape in _ESCAPES.items():
        if character.encode() in present:
            text = pc.replace_substring(text, character, escape)
    return text
