"""Delimited text with a header, as a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine import Engine, Stream
from basketry.engine.table import SAMPLE_ROWS, Table
from basketry.errors import InputError
from basketry.input.columns import folded, has_column, listed, position
from basketry.input.source import Batches
from basketry.input.text.dialect import TITLE_ROWS, Header, declaration, find_header
from basketry.input.text.records import is_blank
from basketry.input.text.splits import Preview, TextSplit
from basketry.input.text.text import Text

_FOLDER_VALUE = re.compile(r"(?<=/)([^/=]+)=([^/]*)(?=/)")


class TextTable(Table):
    from_text = True

    def __init__(self, text: Text, separator: str | None) -> None:
        self._text, self._separator = text, None if declaration(text.head)[0] else separator
        header = find_header(text.head, self._separator, text.opener.wanted, SAMPLE_ROWS)
        if header is None:
            raise InputError(f"{text.head.name} has no header: its first rows are blank.")
        self.header = header
        self.name = text.head.name
        inner = [name for name in text.files.folder_columns if not has_column(header.names, name)]
        self.schema = pa.schema([(name, pa.string()) for name in header.names + inner])

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream:
        names = tuple(self.names[column] for column in columns)
        reader = TableReader(names, self._text.opener.wanted, self._separator, every)
        return self._text.stream(reader.batches, self.header.separator)

    def sample(self, column: int) -> list[str]:
        return [row[column] for row in self.header.rows if column < len(row) and row[column]]


@dataclass(frozen=True)
class TableReader:
    """Finds the columns anew in each file, since their order may differ."""

    columns: tuple[str, ...]
    wanted: tuple[str, ...]
    separator: str | None = None
    every: bool = False

    def batches(self, part: TextSplit) -> Batches:
        # Names are found in a few lines. Only a header that must be guessed needs many as evidence.
        head = Preview.of(part.head.name, part.head.text, 2 * TITLE_ROWS) if self.wanted else part.head
        header = find_header(head, self.separator, self.wanted, SAMPLE_ROWS)
        if header is None:
            if any(text.strip(" \t\n,;|") for text in part.texts):
                raise InputError(f"{part.head.name} has no header: its first rows are blank.")
            return
        folders = _folder_values(part.head.name, header.names)
        names, width = header.names + list(folders), len(header.names)
        positions = [position(names, name, part.head.name) for name in self.columns]
        if self.every and (extra := set(range(width)) - set(positions)):
            raise InputError(
                f"{part.head.name} has columns that the first file lacks: "
                f"{listed([names[at] for at in sorted(extra)])}. Give every file the same columns."
            )
        for line, rows in part.rows(header.separator, header.lines):
            _refuse_wide_rows(part, line, rows, header)
            lengths = pc.list_value_length(rows).to_numpy()
            lengths = np.where(_repeats_header(rows, lengths, header), 0, lengths)
            cells = [
                _cells(rows, lengths, at) if at < width else _constant(folders[names[at]], is_blank(rows))
                for at in positions
            ]
            yield pa.record_batch(cells, names=[f"c{at}" for at in range(len(cells))])


def _cells(rows: pa.ListArray, lengths: np.ndarray, column: int) -> pa.StringArray:
    """One column. A row that stops short of it has null there."""
    at = pa.array(rows.offsets.to_numpy()[:-1] + column, mask=lengths <= column)
    cells = pc.utf8_trim_whitespace(rows.values.take(at))
    empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(empty, None, cells) if empty.true_count else cells


def _constant(value: str, blank: pa.BooleanArray) -> pa.StringArray:
    missing = value in ("", "__HIVE_DEFAULT_PARTITION__")
    return pc.if_else(blank, None, pa.scalar(None if missing else value, pa.string()))


def _repeats_header(rows: pa.ListArray, lengths: np.ndarray, header: Header) -> np.ndarray:
    """Files that were joined end to end have their headers among the rows."""
    last = len(header.names) - 1
    same = pc.equal(_cells(rows, lengths, last), header.names[last]).fill_null(False)
    repeats = same.to_numpy(zero_copy_only=False).copy()
    for row in np.flatnonzero(repeats):
        pairs = zip(rows[row].as_py(), header.names, strict=False)
        repeats[row] = all(folded(cell) in (folded(name), "") for cell, name in pairs)
    return repeats


def _refuse_wide_rows(part: TextSplit, line: int | None, rows: pa.ListArray, header: Header) -> None:
    width = len(header.names)
    lengths = pc.list_value_length(rows).to_numpy()
    if not len(wide := np.flatnonzero(lengths > width)):
        return
    # Empty cells at the end are harmless only as the file's habit. In one row, they mean shifted cells.
    usual = max(width, int(np.median([len(row) for row in header.rows] or [width])))
    suspects = rows.take(wide)
    spills = ~is_blank(pc.list_slice(suspects, width)).to_numpy(zero_copy_only=False)
    shifted = (lengths[wide] > usual) & ~is_blank(suspects).to_numpy(zero_copy_only=False)
    if len(bad := wide[spills | shifted]):
        row = int(bad[0])
        newlines = pc.sum(pc.count_substring(rows[:row].flatten(), "\n")).as_py() or 0
        shown = header.separator.join(rows[row].as_py())
        raise InputError(
            f"{part.place(line, row + newlines)}: a row has {lengths[row]} fields and the header has "
            f"{width}: {shown[:120]!r}. Put quotes around a cell that holds {header.separator!r}, or give "
            "the right --separator."
        )


def _folder_values(path: str, names: Sequence[str]) -> dict[str, str]:
    """The columns that Spark and Hive write as folders, such as store=7/."""
    found = _FOLDER_VALUE.findall("/" + path)
    return {name: unquote(value).strip() for name, value in found if not has_column(names, name)}
