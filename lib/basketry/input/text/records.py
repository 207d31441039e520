"""Delimited text to rows of cells. Rows may be ragged, which Arrow's own CSV reader does not allow."""

import csv
import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ROWS = pa.list_(pa.string())
# UTF-8 never holds these bytes, so they can stand for the separators that are outside quotes.
_CELL_END, _ROW_END = b"\xfe", b"\xff"


class QuoteError(Exception):
    """A quote does not close where a cell ends. `line` counts from 0."""

    def __init__(self, line: int, at_end: bool) -> None:
        self.line, self.at_end = line, at_end


def split_rows(text: str, separator: str) -> pa.ListArray:
    """The cells of each row of `text`, which ends with a newline."""
    if '"' not in text:
        return _split(pa.array([text[:-1]]), "\n", separator)
    whole = pa.array([text.encode()])
    if separator.isascii() and pc.match_substring_regex(whole, rf"\A{regular_rows(separator)}\z")[0].as_py():
        return _split(_unquoted(whole, separator), _ROW_END, _CELL_END).view(ROWS)
    return pa.array(_irregular_rows(text, separator), ROWS)


def regular_rows(separator: str) -> str:
    """A pattern for rows in which every quote opens a cell, closes it or is doubled inside it."""
    mark = re.escape(separator)
    pad = "" if separator == " " else " *"
    cell = rf'(?:{pad}(?:"[^"]*")+{pad}|[^"{mark}\r\n]*)'
    return rf"(?:{cell}[{mark}\r\n])*"


def is_blank(rows: pa.ListArray) -> pa.BooleanArray:
    return pc.equal(pc.utf8_ltrim_whitespace(pc.binary_join(rows, "")), "")


def without(rows: pa.ListArray, dropped: pa.BooleanArray) -> pa.ListArray:
    """The rows, with null in place of the dropped ones."""
    if not dropped.true_count:
        return rows
    return rows.take(pa.array(np.arange(len(rows)), mask=dropped.to_numpy(zero_copy_only=False)))


def _split(whole: pa.Array, row_end: str | bytes, cell_end: str | bytes) -> pa.ListArray:
    return pc.split_pattern(pc.split_pattern(whole, row_end).values, cell_end)


def _unquoted(whole: pa.BinaryArray, separator: str) -> pa.BinaryArray:
    stretches = pc.split_pattern(whole, b'"').values
    outside = np.arange(len(stretches)) % 2 == 0
    marked = pc.replace_substring(stretches.filter(outside), separator, _CELL_END)
    marked = pc.replace_substring(marked, b"\n", _ROW_END)
    # Nothing between two quoted stretches means a doubled quote, except at the very start.
    doubled = pc.binary_length(marked).to_numpy() == 0
    doubled[0] = False
    stretches = pc.replace_with_mask(stretches, outside, pc.if_else(doubled, b'"', marked))
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(stretches)], stretches), b"")
    return pa.array([joined[0].as_py()[:-1]])


def _irregular_rows(text: str, separator: str) -> list[list[str]]:
    """The slow way, for quotes inside a cell: 12" pizza, or "12\\" pizza" as Spark writes it."""
    try:
        return _parsed(text, separator)
    except QuoteError:
        if '\\"' not in text:
            raise
    return _parsed(text, separator, escapechar="\\")


def _parsed(text: str, separator: str, **dialect: Any) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True, **dialect)
    rows, line = [], 0
    try:
        for row in reader:
            rows.append(row or [""])
            line = reader.line_num
    except csv.Error as error:
        raise QuoteError(line, at_end="end of data" in str(error)) from None
    return rows
