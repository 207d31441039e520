"""Delimited text, or a sheet, as a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from statistics import median_low

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of, text_bytes
from basketry.core.items.labels import cleaned_text
from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import folded, has_column, listed, position
from basketry.input.source import Batches
from basketry.input.text.header import Header, find_header, trimmed, wanted_names
from basketry.input.text.margins import checked_footer
from basketry.input.text.records import are_blank, without
from basketry.input.text.splits import Piece, Preview, Rows, SheetSplit, Split
from basketry.input.text.text import Text
from basketry.input.values import TOTALS
from basketry.options import InputOptions

# With --layout lines, the column that lists a row's other cells, however many there are.
OTHER_CELLS = "(other cells)"


class TextTable(Table):
    from_text = True

    def __init__(self, text: Text, options: InputOptions) -> None:
        self._text, self._options, self._apart = text, options, ()
        self._wanted = [
            name for name in wanted_names(options) if not has_column(text.files.folder_columns, name)
        ]
        self.name, self.header = text.head.name, find_header(text.head, options, self._wanted)
        folders = [name for name in text.files.folder_columns if not has_column(self.header.names, name)]
        self.schema = pa.schema([(name, pa.string()) for name in self.header.names + folders])

    def with_other_cells(self, apart: Sequence[int]) -> "TextTable":
        """The table with a last column that lists each row's cells, but for those of the columns `apart`."""
        table = self.encoded([])
        assert isinstance(table, TextTable)
        table._apart = tuple(self.names[at] for at in apart)
        table.schema = self.schema.append(pa.field(OTHER_CELLS, pa.list_(pa.string())))
        return table

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        names, head = self.names, self._text.head
        top = "".join(line + "\n" for line in head.text.split("\n", self.header.lines)[:-1])
        reader = _TableReader(
            tuple(names[column] for column in columns),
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
        own = [at for at in places if isinstance(at, int)]
        needed = [name for name in self.wanted if not has_column(self.options.fill_down, name)]
        counts = partial(
            _counts, self.options, [position(header.names, name, split.head.name) for name in needed]
        )
        # Rows with no basket's columns named are a catalog's.
        stated = self.options.footer_rows if self.wanted or self.options.layout != "list" else 0
        footer = partial(checked_footer, split.head.name, stated, counts)
        # An empty batch marks the start of a file, so that nothing is filled down from the one before.
        if self.options.fill_down:
            yield self._batch([pa.array([], _type_of(name)) for name in self.columns])
        for piece in split.pieces(header.separator, header.lines, footer):
            if OTHER_CELLS in self.columns or not own or (cells := _quick_cells(piece, header, own)) is None:
                rows = without_headers(piece, header.written)
                if OTHER_CELLS not in self.columns and not isinstance(split, SheetSplit):
                    _refuse_wide_rows(piece, rows, header)
                cells, blank = [_cells(rows, at) for at in own], ~np.asarray(rows.is_valid())
            else:
                blank = None
            found, columns = iter(cells), []
            for at in places:
                if isinstance(at, int):
                    columns.append(next(found))
                elif at == OTHER_CELLS:
                    columns.append(
                        _other_cells(
                            rows, [header.names.index(name) for name in self.apart if name in header.names]
                        )
                    )
                else:
                    blank = (
                        np.logical_and.reduce([np.asarray(each.is_null()) for each in cells])
                        if blank is None
                        else blank
                    )
                    columns.append(
                        pc.if_else(pa.array(blank), None, pa.scalar(split.folders.get(at), pa.string()))
                    )
            yield self._batch(columns)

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

    def _batch(self, columns: list[pa.Array]) -> pa.RecordBatch:
        return pa.record_batch(columns, [f"c{at}" for at in range(len(columns))])


def without_headers(piece: Piece, written: Sequence[str]) -> pa.ListArray:
    """The rows, with null for the blank ones, and for the headers of files that were joined end to end."""
    rows = piece.rows()
    dropped, names = are_blank(rows), [folded(name) for name in trimmed(written)]
    if names:
        named = min(at for at, name in enumerate(names) if name)
        suspects = pc.is_in(_cells(rows, named), pa.array(list(filter(None, written)), pa.string()))
        for row in np.flatnonzero(suspects):
            cells = [folded(cell) for cell in trimmed(cleaned_text(rows[row].values).to_pylist())]
            dropped[row] = cells == names
            if cells != names and len(names) > 1 and set(cells) >= set(names) and not cells[named].isdigit():
                raise InputError(
                    f"{piece.place(int(row))}: the header comes again with other columns, or in another "
                    "order. Give the files that were joined here one by one."
                )
    return without(rows, dropped)


def _quick_cells(piece: Piece, header: Header, places: list[int]) -> list[pa.Array] | None:
    """The columns, if every row is an ordinary one."""
    width, usual = len(header.names), _usual_width(header)
    if (columns := piece.columns(usual, places + [width] * (usual > width))) is None:
        return None
    cells = list(map(_cleaned, columns))
    if usual > width and (beyond := cells.pop()).null_count < len(beyond):
        return None
    names = [header.written[at] for at in places[:2] if at < len(header.written)]
    return None if any(pc.equal(column, name).true_count for column in cells[:2] for name in names) else cells


def _usual_width(header: Header) -> int:
    """More than the names, where the file has a habit of empty cells at the end."""
    return max(len(header.names), median_low([len(row) for row in header.rows[:9]] or [0]))


def _cells(rows: pa.ListArray, column: int) -> pa.StringArray:
    """One column. A row that stops short of it has null there."""
    offsets = rows.offsets.to_numpy()
    return _cleaned(rows.values.take(pa.array(offsets[:-1] + column, mask=np.diff(offsets) <= column)))


def _cleaned(cells: pa.StringArray) -> pa.StringArray:
    """Clean cells, and null for the empty ones. Most columns show at a glance that they are clean."""
    text = text_bytes(cells)
    least, most = text.min(initial=126), text.max(initial=33)
    if least < ord(" ") or most > ord("~"):
        distinct = cells.dictionary_encode()
        cells = cleaned_text(distinct.dictionary).take(distinct.indices)
    elif least == ord(" "):
        cells = pc.ascii_trim_whitespace(cells)
    ends = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset :][: len(cells) + 1]
    empty = ends[1:] == ends[:-1]
    return pc.if_else(pa.array(empty), None, cells) if empty.any() else cells


def _other_cells(rows: pa.ListArray, apart: list[int]) -> pa.ListArray:
    offsets = rows.offsets.to_numpy() - rows.offsets[0].as_py()
    kept = ~np.isin(np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets)), apart)
    others = pa.ListArray.from_arrays(offsets_of(kept)[offsets].astype(np.int32), rows.flatten().filter(kept))
    return without(others, are_blank(others))


def _type_of(name: str) -> pa.DataType:
    return pa.list_(pa.string()) if name == OTHER_CELLS else pa.string()


def _counts(options: InputOptions, needed: list[int], rows: Rows, at: int) -> bool:
    """Whether the row would go into a basket."""
    row, above = rows[at], next(row for row in reversed(rows[:at]) if any(row))
    if options.layout == "one-hot":
        # These two are skipped where the baskets are made.
        is_note = not any(row[1:]) and all(rows[0]) and (all(above) or not any(above[1:]))
        return not (needed and (is_note or row[0].casefold() in TOTALS))
    return options.layout == "attributes" or all(column < len(row) and row[column] for column in needed)


def _refuse_wide_rows(piece: Piece, rows: pa.ListArray, header: Header) -> None:
    lengths, width = np.diff(rows.offsets.to_numpy()), len(header.names)
    # Empty cells at the end are harmless only as the file's habit. In one row, they mean shifted cells.
    shifted = lengths > max(_usual_width(header), len(header.written))
    if len(bad := np.flatnonzero(shifted | np.asarray(_cells(rows, width).is_valid()))):
        row = int(bad[0])
        raise InputError(
            f"{piece.place(row)}: a row has {lengths[row]} fields and the header has {width}: "
            f"{header.separator.join(rows[row].as_py())[:120]!r}. Put quotes around a cell that holds "
            f"{header.separator!r}, or give the right --separator."
        )
