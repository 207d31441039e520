"""Writing the two tabs. Every cell is written by its type, so none is ever a formula."""

import functools
import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from basketry.core.chance import LEVEL
from basketry.errors import InputError
from basketry.output import about
from basketry.output.labels import as_text, joined_names, leaves, named_rows
from basketry.output.workbook import notes
from basketry.output.workbook.sheet_rows import add_rows
from basketry.results.columns import Column
from basketry.results.kind import TableKind
from basketry.store.readable import Readable

EXCEL_ROWS = 1_048_576 - 1  # One row is the header.
EXCEL_CELL = 32_767
EXCEL_DIGITS = 15
# Widths are in digits. A capital letter is a little wider.
_WIDEST, _MARGIN, _LETTER = 64, 3, 1.15
_NOTE_WIDTHS = (34, 110)
_LINE_POINTS, _MOST_LINES = 15, 27
_HEADER = {"bold": True, "font_color": "white", "bg_color": "#10403E", "text_wrap": True, "valign": "vcenter"}
_COULD_BE_CHANCE = Column(
    "Could be chance",
    meaning=f"Whether the risk of chance is above {LEVEL:.0%}. Filter by it to hide such rows.",
)


def check_rows(count: int) -> None:
    if count > EXCEL_ROWS:
        raise InputError(
            f"Excel holds {EXCEL_ROWS:,} rows, and this export has {count:,}. "
            f"Keep the best with --limit {EXCEL_ROWS}, or export to .csv or .jsonl."
        )


def write_workbook(
    rows: pa.Table, kind: TableKind, path: Path, result: Readable, sort: str | None = None
) -> None:
    """Write the rows in the order given. `sort` is the column that they are sorted by, if there is one."""
    check_rows(len(rows))
    cells, columns = _laid_out(rows, kind, result, sort)
    first = next(iter(cells[:1].to_pylist()), None)
    explained = {
        "What was counted": notes.counted(
            result.manifest,
            result.kind,
            len(rows),
            result.rows(kind.name) if result.has(kind.name) else 0,
        ),
        "How to read a row": notes.reading(kind, first, columns[sort] if sort else None),
        "The columns": notes.meanings(columns.values(), are_main=True),
        "More columns, which the + above the table unfolds": notes.meanings(columns.values(), are_main=False),
        "How it ran": list(about.run_facts(result.manifest).items()),
    }
    with xlsxwriter.Workbook(without_rows := io.BytesIO(), {"in_memory": True}) as book:
        styles, lines = _write_headings(book, kind.title, cells, list(columns.values()))
        _write_notes(book, explained)
    add_rows(without_rows, path, cells, [style.xf_index for style in styles], _heights(lines))


def _laid_out(
    rows: pa.Table, kind: TableKind, result: Readable, sort: str | None
) -> tuple[pa.Table, dict[str, Column]]:
    """The cells and their columns: the user's own, such as a segment, then the main ones, then the rest."""
    labels = result.table("labels") if result.has("labels") else None
    known, stored = kind.columns, kind.stored_labels
    if stored and set(stored.values()) <= set(rows.column_names):
        labels, rows = _labels_in(rows, stored), rows.drop_columns(list(stored.values()))
    named = named_rows(rows, labels, kind, result.manifest)
    columns = {name: Column(name) for name in rows.column_names if name not in known}
    columns |= {name: column for name, column in known.items() if name in rows.column_names}
    cells = {name: named[name] for name in columns}
    # The p-values of format 1, which has no evidence, allowed for too little to clear a row.
    if {"p_value", "evidence"} <= cells.keys():
        columns["could be chance"] = _COULD_BE_CHANCE
        cells["could be chance"] = pc.greater(rows["p_value"], LEVEL)
    for name in [name for name in cells if name in kind.item_columns and labels is not None]:
        heading = columns[name].heading
        columns[f"{name} ids"] = Column(
            f"{heading}: ids", meaning=f"The ids under “{heading}”.", is_main=False
        )
        cells[f"{name} ids"] = named_rows(rows.select([name]), None, kind, result.manifest)[name]
    # The rules of format 1 have no other lift than the plain one.
    for name in {sort, None if "adjusted_lift" in columns else "lift"} & columns.keys():
        columns[name] = columns[name]._replace(is_main=True)
    columns = dict(sorted(columns.items(), key=lambda each: not each[1].is_main))
    return pa.table({name: _cells(cells[name].combine_chunks()) for name in columns}), columns


def _labels_in(rows: pa.Table, stored: Mapping[str, str]) -> pa.Table:
    def flat(name: str) -> pa.Array:
        column = rows[name].combine_chunks()
        return as_text(leaves(column))

    items, labels = (pa.concat_arrays(map(flat, names)) for names in zip(*stored.items(), strict=True))
    return pa.table({"item": items, "label": labels}).take(pc.index_in(pc.unique(items), items))


def _cells(column: pa.Array) -> pa.Array:
    """Numbers that Excel holds exactly, or else text."""
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "Yes", "No")
    if pa.types.is_floating(column.type):
        return column
    if pa.types.is_integer(column.type) and all(
        abs(end or 0) < 10**EXCEL_DIGITS for end in pc.min_max(column).as_py().values()
    ):
        return column
    text = as_text(joined_names(column))
    if (lengths := _lengths(text)).max(initial=0) > EXCEL_CELL:
        raise InputError(
            f"Row {1 + lengths.argmax():,} has a cell of {lengths.max():,} characters, "
            f"and Excel holds {EXCEL_CELL:,}. Export to .csv or .jsonl instead."
        )
    return text


def _lengths(text: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.utf8_length(text).fill_null(0))


def _write_headings(
    book: xlsxwriter.Workbook, title: str, cells: pa.Table, columns: list[Column]
) -> tuple[list[Format], np.ndarray]:
    """Set up the tab for these cells. Returns each column's format, and the lines of text in each row."""
    sheet, last = _sheet(book, title), len(columns) - 1
    sheet.set_row(0, 34)
    # XlsxWriter gives a number to only the first of equal formats, so those must be one object.
    format_of = functools.cache(lambda **properties: book.add_format(properties))
    styles, lines = [], np.ones(len(cells), int)
    for at, (column, values) in enumerate(zip(columns, cells.columns, strict=True)):
        is_text = pa.types.is_string(values.type)
        align = {"align": "left" if is_text else "right", "indent": 1}
        # A heading may take two lines, and leaves room for its filter button.
        width = max(len(column.heading) // 2 + 6, *(len(word) + 6 for word in column.heading.split()), 13)
        if is_text and len(values):
            lengths = _lengths(values)
            width = max(width, math.ceil(_LETTER * lengths.max()) + _MARGIN)
            if column.is_main:
                lines = np.maximum(lines, _lines(lengths, min(width, _WIDEST)))
        style = format_of(**align, num_format=column.style.cell, text_wrap=is_text, valign="top")
        folded = {} if column.is_main else {"level": 1, "hidden": True}
        sheet.set_column(at, at, min(width, _WIDEST), style, folded)
        _write_text(
            sheet, 0, at, column.heading, book.add_format(_HEADER | align | {"indent": 1 + (not is_text)})
        )
        styles.append(style)
    if not columns[last].is_main:
        sheet.set_column(last + 1, last + 1, None, None, {"collapsed": True})
    sheet.freeze_panes(1, 0)
    sheet.repeat_rows(0)
    sheet.autofilter(0, 0, len(cells), last)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    # Some readers take the sheet's size from its last cell, which is not written here.
    sheet.dim_rowmax = len(cells)
    return styles, lines


def _write_notes(book: xlsxwriter.Workbook, explained: notes.Notes) -> None:
    sheet, row = _sheet(book, "About"), 0
    heading = book.add_format({"bold": True, "font_size": 13, "font_color": "#14746F"})
    wrapped = {"text_wrap": True, "valign": "top"}
    for at, width in enumerate(_NOTE_WIDTHS):
        sheet.set_column(at, at, width, book.add_format(wrapped | {"bold": at == 0}))
    sheet.hide_gridlines(2)
    for title, lines in filter(all, explained.items()):
        _write_text(sheet, row, 0, title, heading)
        for below, line in enumerate(lines, row + 1):
            if height := _heights(_lines(np.array(list(map(len, line))), np.array(_NOTE_WIDTHS))).max():
                sheet.set_row(below, int(height))
            for at, text in enumerate(line):
                _write_text(sheet, below, at, text[:EXCEL_CELL])
        row += len(lines) + 2


def _lines(lengths: np.ndarray, width: np.ndarray | int) -> np.ndarray:
    return np.asarray(np.ceil(_LETTER * lengths / (width - _MARGIN)), int)


def _heights(lines: np.ndarray) -> np.ndarray:
    """In points, or 0 for the usual height. LibreOffice does not make room for wrapped text by itself."""
    return np.where(lines > 1, _LINE_POINTS * np.minimum(lines, _MOST_LINES), 0)


def _sheet(book: xlsxwriter.Workbook, title: str) -> Worksheet:
    sheet = book.add_worksheet(title)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet


def _write_text(sheet: Worksheet, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>"):
        # XlsxWriter would take this for its own markup. In pieces, it is escaped.
        sheet.write_rich_string(row, column, "<", "r", text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
