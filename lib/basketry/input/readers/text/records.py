r"""Delimited text to cells, by one grammar.

A cell that starts with a quote is the first of these that ends where a cell can end: "a ""b"" c" as the
standard has it, "a \"b\" c" as Spark writes it, or "a" b, which keeps its quotes. Any other cell is bare.
Text is first put in the standard's strict form, on which Arrow's reader and the splitter here agree.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from basketry.core.arrays import text_bytes

SEPARATORS = ("\t", ";", "|", ",")
# A mark that no text holds, for lines that are one cell. It also stands for a separator of several bytes.
NO_SEPARATOR = "\x1f"
_QUOTE, _NEWLINE = b'"\n'
_ENCODED = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Records:
    """Whole rows of UTF-8 in the strict form. Both ways to read them raise UnicodeError for other bytes."""

    data: bytes
    separator: str

    def rows(self) -> pa.ListArray:
        """The cells of each row. Rows may be ragged."""
        text = np.frombuffer(with_newlines(self.data), np.uint8)
        marks = (text == _NEWLINE) | (text == ord(_mark(self.separator)))
        quotes = np.flatnonzero(text == _QUOTE) if b'"' in self.data else np.empty(0, int)
        if len(quotes):
            marks &= ~np.logical_xor.accumulate(text == _QUOTE)
        ends = np.flatnonzero(marks)
        offsets = np.zeros(len(ends) + 1, np.int32)
        offsets[1:] = ends - np.arange(len(ends))
        if len(quotes):
            # A quote that opens right after one that closes is the second of a doubled pair, and stays.
            quotes = np.delete(quotes, 2 + 2 * np.flatnonzero(quotes[2::2] == quotes[1:-1:2] + 1))
            marks[quotes] = True
            offsets[1:] -= np.searchsorted(quotes, ends).astype(np.int32)
        cells = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(text[~marks]))
        if not self.data.isascii():
            self.data.decode()
        if not self.separator.isascii():
            cells = pc.replace_substring(cells, NO_SEPARATOR, self.separator)
        row_ends = np.append(0, np.flatnonzero(text[ends] == _NEWLINE) + 1)
        return pa.ListArray.from_arrays(row_ends.astype(np.int32), cells)

    def columns(
        self, width: int, positions: Sequence[int], encoded: Collection[int] = ()
    ) -> list[pa.Array] | None:
        """Only these columns, which is far quicker, or None unless every row has `width` cells."""
        if not self.separator.isascii():
            return None
        types = {str(at): _ENCODED if at in encoded else pa.string() for at in positions}
        try:
            table = csv.read_csv(
                pa.BufferReader(self.data),
                # In one block, no row is too long and a column has one dictionary.
                csv.ReadOptions(
                    column_names=list(map(str, range(width))),
                    use_threads=False,
                    block_size=len(self.data) + 1,
                ),
                csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=b'"' in self.data, ignore_empty_lines=False
                ),
                csv.ConvertOptions(include_columns=list(types), column_types=types),
            )
        except pa.ArrowInvalid:
            return None
        found = dict(zip(types, table.combine_chunks().columns, strict=True))
        return [found[str(at)].chunk(0) for at in positions]


def whole_rows(lines: bytes, separator: str) -> tuple[Records, bytes]:
    """The rows before the first quote that is not closed, and the lines from that row on."""
    if separator == " ":
        lines = lines.replace(b"\t", b" ")
    mark = _mark(separator)
    lines = lines if separator.isascii() else lines.replace(separator.encode(), mark)
    if b'"' not in lines:
        return Records(lines, separator), b""
    lines = with_newlines(lines)
    if (open_at := _open_quote(lines, mark)) is not None:
        strict, rest = lines[:open_at], lines[open_at:]
    else:
        strict, rest = _requoted(lines, mark, lenient=False)
    start = len(strict)
    if rest:
        start = strict.rfind(b"\n") + 1
        while strict.count(b'"', start) % 2:
            start = strict.rfind(b"\n", 0, start - 1) + 1
    return Records(strict[:start], separator), strict[start:] + rest


def lenient_rows(text: str, separator: str, multiline: bool = True) -> pa.ListArray:
    """The rows of lines in which a quote that is not closed is part of its cell."""
    mark = _mark(separator)
    lines = (text.replace("\t", " ") if separator == " " else text).encode().replace(separator.encode(), mark)
    if b'"' in lines and not (multiline and _open_quote(lines, mark) == len(lines)):
        lines = _requoted(lines, mark, lenient=True, multiline=multiline)[0]
    return Records(lines, separator).rows()


def with_newlines(lines: bytes) -> bytes:
    return lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in lines else lines


def are_blank(rows: pa.ListArray) -> np.ndarray:
    """Which rows have nothing but spaces and control characters. Every row has at least one cell."""
    if not len(rows):
        return np.zeros(0, bool)
    cells = rows.values
    starts = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset + rows.offsets.to_numpy()]
    # Few rows lack a printable ASCII character, and only those need a closer look.
    printable = np.append(text_bytes(rows.flatten()) - np.uint8(33) < 94, False)
    blank = ~np.logical_or.reduceat(printable, starts[:-1] - starts[0]) | (starts[1:] == starts[:-1])
    if blank.any():
        joined = pc.binary_join(rows.filter(blank), "")
        blank[blank] = np.asarray(pc.match_substring_regex(joined, r"^[\pZ\p{Cc}\p{Cf}]*$"))
    return blank


def without(rows: pa.ListArray, dropped: np.ndarray) -> pa.ListArray:
    """The rows, with null in place of the dropped ones."""
    return rows.take(pa.array(np.arange(len(rows)), mask=dropped)) if dropped.any() else rows


def _mark(separator: str) -> bytes:
    return (separator if separator.isascii() else NO_SEPARATOR).encode()


def _open_quote(lines: bytes, mark: bytes) -> int | None:
    """Where the quote is that stays open, or else the end. None if the text is not in the strict form."""
    text = np.frombuffer(lines, np.uint8)
    quotes = np.flatnonzero(text == _QUOTE)
    # The text ends with a newline, which index -1 finds before the very first cell.
    beside = np.concatenate([text[quotes[::2] - 1], text[quotes[1::2] + 1]])
    if not ((beside == ord(mark)) | (beside == _NEWLINE) | (beside == _QUOTE)).all():
        return None
    if len(quotes) % 2 == 0:
        return len(lines)
    # Only the grammar can tell whether Spark's \" left it open.
    return None if b'\\"' in lines else int(quotes[-1])


def _requoted(lines: bytes, mark: bytes, lenient: bool, multiline: bool = True) -> tuple[bytes, bytes]:
    """The strict form up to the first cell whose quote is not closed, and the text from there on."""
    parts, done = [], 0
    for cell in _cells_with_quotes(mark, multiline).finditer(lines):
        parts.append(lines[done : cell.start()])
        done = cell.end()
        if cell["open"] and not lenient:
            return b"".join(parts), lines[cell.start() :]
        if cell["strict"]:
            parts.append(cell["strict"])
            continue
        content = re.sub(rb'\\(["\\])', rb"\1", cell["escaped"]) if cell["escaped"] else cell[0]
        parts.append(b'"' + content.replace(b'"', b'""') + b'"')
    return b"".join([*parts, lines[done:]]), b""


@lru_cache
def _cells_with_quotes(mark: bytes, multiline: bool) -> re.Pattern[bytes]:
    end, newline = re.escape(mark.decode()) + r"\n", "" if multiline else r"\n"
    pad = "" if mark == b" " else " *"
    forms = (
        rf'{pad}(?P<strict>(?:"[^"{newline}]*")+){pad}',
        rf'{pad}"(?P<escaped>[^"\\{newline}]*(?:\\.[^"\\{newline}]*)*)"{pad}',
        rf'{pad}(?:"[^"{end}]*"[^"{end}]*)+',
        rf'(?P<open>{pad}"[^{end}]*)',
        rf'[^"{end}]*"[^{end}]*',
    )
    return re.compile(rf"(?<![^{end}])(?:{'|'.join(forms)})(?=[{end}])".encode())
