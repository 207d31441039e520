"""Delimited text, or a sheet, as a table."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import has_column, listed, position
from basketry.input.detect.shape.header import Header, find_header, wanted_names
from basketry.input.detect.shape.margins import checked_footer
from basketry.input.readers.text.cutting import (
    one_column,
    other_cells,
    quick_cells,
    refuse_wide_rows,
    without_headers,
)
from basketry.input.readers.text.records import are_blank
from basketry.input.readers.text.splits import Footer, Piece, Preview, Rows, SheetSplit, Split
from basketry.input.readers.text.text import Text
from basketry.input.source import Batches
from basketry.input.values import TOTALS
from basketry.options import InputOptions

# With --layout lines, the column that lists a row's other cells, however many there are.
OTHER_CELLS = "(other cells)"


class TextTable(Table):
    from_text = True

    def __init__(self, text: Text, options: InputOptions) -> None:
        self._text, self._options = text, options
        self._apart: tuple[str, ...] = ()
        self._wanted = [
            name for name in wanted_names(options) if not has_column(text.files.folder_columns, name)
        ]
        self.name, self.header = text.head.name, find_header(text.head, options, self._wanted)
        folders = [name for name in text.files.folder_columns if not has_column(self.header.names, name)]
        self.schema = pa.schema([(name, pa.string()) for name in self.header.names + folders])

    def with_other_cells(self, apart: Sequence[int]) -> "TextTable":
        """The table with a last column that lists each row's cells, but for those of the columns `apart`."""
        table = copy.copy(self)
        table._apart = tuple(self.names[at] for at in apart)
        table.schema = self.schema.append(pa.field(OTHER_CELLS, pa.list_(pa.string())))
        return table

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        names, head = self.names, self._text.head
        top = "".join(line + "\n" for line in head.text.split("\n", self.header.lines)[:-1])
        reader = _TableReader(
            tuple(names[column] for column in columns),
            self.encoded_among(columns),
            self._options,
            self._wanted,
            every,
            self._apart,
            self._text.files.folder_columns,
            (top if self.header.written else "", replace(self.header, rows=self.header.rows[:9])),
        )
        return self._text.stream(reader.batches, self.header.separator)

    def sample(self, column: int) -> list[str]:
        return list(filter(None, self.cells(column)))

    def cells(self, column: int) -> Sequence[str]:
        """The column's first rows, with the empty ones in their places."""
        if column >= len(self.header.names):
            return [self._text.first.folders.get(self.names[column]) or ""] * len(self.header.rows)
        return self._columns[column] if self.header.rows else ()

    @cached_property
    def _columns(self) -> list[Sequence[str]]:
        width = len(self.header.names)
        return list(
            zip(*([*row[:width], *[""] * (width - len(row))] for row in self.header.rows), strict=True)
        )


@dataclass(frozen=True)
class _TableReader:
    """Finds the columns anew in each file that starts unlike the first, since their order may differ."""

    columns: tuple[str, ...]
    # Which of them may be dictionaries.
    encoded: list[int]
    options: InputOptions
    wanted: list[str]
    every: bool
    apart: tuple[str, ...]
    folder_columns: list[str]
    # The first file's text down to its header, and that header.
    known: tuple[str, Header]

    def batches(self, split: Split) -> Batches:
        if split.head.is_blank:
            if not all(are_blank(piece.rows()).all() for piece in split.pieces(",", 0, lambda _: 0)):
                raise InputError(f"{split.head.name} has no header: its first rows are blank.")
            return
        header = self._header(split.head)
        places = self._places(split.head.name, header)
        if self.options.fill_down:
            # An empty batch marks the start of a file, so that nothing is filled down from the one before.
            yield pa.record_batch({"start": pa.nulls(0)})
        for piece in split.pieces(header.separator, header.lines, self._footer(split.head.name, header)):
            cells = self._cells(split, piece, header, places)
            folders: dict[Any, pa.Array] = {
                at: _constant(split.folders.get(at), cells)
                for at in places
                if isinstance(at, str) and at not in cells
            }
            columns = [cells[at] if at in cells else folders[at] for at in places]
            yield pa.record_batch(columns, [f"c{at}" for at in range(len(columns))])

    def _cells(
        self, split: Split, piece: Piece, header: Header, places: list[int | str]
    ) -> dict[Any, pa.Array]:
        own = [at for at in places if isinstance(at, int)] or [0]
        encoded = [at for column in self.encoded if isinstance(at := places[column], int)]
        if OTHER_CELLS not in self.columns and (cells := quick_cells(piece, header, own, encoded)):
            return dict(zip(own, cells, strict=True))
        rows = without_headers(piece, header.written)
        found: dict[Any, pa.Array] = {at: one_column(rows, at) for at in own}
        if OTHER_CELLS in self.columns:
            apart = [at for at, name in enumerate(header.names) if has_column(self.apart, name)]
            found[OTHER_CELLS] = other_cells(rows, apart)
        elif not isinstance(split, SheetSplit):
            refuse_wide_rows(piece, rows, header)
        return found

    def _footer(self, origin: str, header: Header) -> Footer:
        needed = [name for name in self.wanted if not has_column(self.options.fill_down, name)]
        counts = partial(_counts, self.options, [position(header.names, name, origin) for name in needed])
        is_catalog = self.options.layout == "list" and not self.wanted
        return partial(checked_footer, origin, 0 if is_catalog else self.options.footer_rows, counts)

    def _header(self, head: Preview) -> Header:
        top, header = self.known
        if top and head.text.startswith(top):
            return header
        own = find_header(head, self.options, self.wanted)
        # Without a header, the first file says how many columns there are.
        return (
            own if header.written or len(own.names) > len(header.names) else replace(own, names=header.names)
        )

    def _places(self, origin: str, header: Header) -> list[int | str]:
        """Each column's place in the file, or its name if it is not one of the file's own."""
        exact = {name: at for at, name in enumerate(header.names)}
        is_plain = len(exact) == len(header.names)
        places: list[int | str] = [
            exact[name]
            if is_plain and name in exact
            else name
            if name in (*self.folder_columns, OTHER_CELLS) and not has_column(header.names, name)
            else position(header.names, name, origin)
            for name in self.columns
        ]
        if self.every and (extra := set(range(len(header.names))).difference(places)):
            raise InputError(
                f"{origin} has columns that the first file lacks: "
                f"{listed([header.names[at] for at in sorted(extra)])}. Give every file the same columns."
            )
        return places


def _constant(value: Any, cells: dict[Any, pa.Array]) -> pa.StringArray:
    """A folder's value, on the rows that are not blank."""
    return pc.if_else(reduce(pc.and_, map(pc.is_null, cells.values())), None, pa.scalar(value, pa.string()))


def _counts(options: InputOptions, needed: list[int], rows: Rows, at: int) -> bool:
    """Whether the row, if it were a footer, would go into a basket."""
    row, above = rows[at], next(row for row in reversed(rows[:at]) if any(row))
    if options.layout == "one-hot":
        # These two are skipped where the baskets are made.
        is_note = not any(row[1:]) and all(rows[0]) and (all(above) or not any(above[1:]))
        return not (needed and (is_note or row[0].casefold() in TOTALS))
    first = next(column for column, cell in enumerate(row) if cell)
    # A footer's words stand where the key would. A rare item or name in another column makes none.
    is_elsewhere = first != needed[0] if options.item and needed else first in needed[len(options.basket) :]
    if is_elsewhere and any(row[first + 1 :]) and row[first].casefold() not in TOTALS:
        return False
    return options.layout == "attributes" or all(column < len(row) and row[column] for column in needed)
