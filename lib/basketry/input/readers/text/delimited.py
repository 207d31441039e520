"""Delimited text, or a sheet, as a table."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine import Engine, Stream
from basketry.engine.table import SAMPLE_ROWS, Table
from basketry.errors import InputError
from basketry.input.columns import has_column, listed, position
from basketry.input.detect.text.margins import footer_rows
from basketry.input.plan import ReadPlan
from basketry.input.readers.text import cutting
from basketry.input.readers.text.records import are_blank
from basketry.input.readers.text.splits import Piece, Rows, SheetSplit, Split
from basketry.input.readers.text.text import Text
from basketry.input.readers.text.top import Top, top_of_table
from basketry.input.source import Batches

# With --layout lines, the column that lists a row's other cells, however many there are.
OTHER_CELLS = "(other cells)"


class TextTable(Table):
    from_text = True

    def __init__(self, text: Text, plan: ReadPlan) -> None:
        self._text, self._plan, self._first = text, plan, text.sample(plan)
        self._apart: tuple[str, ...] = ()
        self.name, self._top = self._first[0].head.name, top_of_table(self._first[0].head, plan)
        own = [pa.field(name, pa.string()) for name in self._top.columns]
        self.schema = pa.schema(own + text.files.folder_fields(self._top.columns))

    def with_other_cells(self, apart: Sequence[int]) -> "TextTable":
        """The table with a last column that lists each row's cells, but for those of the columns `apart`."""
        table = copy.copy(self)
        table._apart = tuple(self.names[at] for at in apart)
        table.schema = self.schema.append(pa.field(OTHER_CELLS, pa.list_(pa.string())))
        return table

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        names, lines = self.names, self._first[0].head.text.split("\n", self._top.lines)[:-1]
        reader = _TableReader(
            self._plan,
            tuple(names[column] for column in columns),
            self.encoded_among(columns),
            every,
            self._apart,
            self._text.files.folder_columns,
            ("".join(line + "\n" for line in lines) * bool(self._top.written), self._top),
        )
        return self._text.stream(reader.batches, self._plan)

    def sample(self, column: int) -> list[str]:
        return list(filter(None, self.cells(column)))

    def cells(self, column: int) -> Sequence[str]:
        """The column's first rows, with the empty ones in their places."""
        if column >= len(self._top.columns):
            return [self._first[0].folders.get(self.names[column]) or ""] * len(self.first_rows)
        return self._columns[column] if self.first_rows else ()

    @cached_property
    def first_rows(self) -> Rows:
        """The filled rows of the first files that have the same columns in the same order."""
        found: list[Sequence[str]] = []
        for head in (split.head for split in self._first):
            if (top := top_of_table(head, self._plan)).columns == self._top.columns:
                rows = head.above_footer(self._plan.footer_rows).below(top.lines).rows(top.separator)[0]
                found += [row for row in rows if any(row) and row != top.written]
        return found[:SAMPLE_ROWS]

    @cached_property
    def _columns(self) -> list[Sequence[str]]:
        width = len(self._top.columns)
        return list(
            zip(*([*row[:width], *[""] * (width - len(row))] for row in self.first_rows), strict=True)
        )


@dataclass(frozen=True)
class _TableReader:
    """Finds the columns anew in each file that starts unlike the first, since their order may differ."""

    plan: ReadPlan
    columns: tuple[str, ...]
    # Which of them may be dictionaries.
    encoded: list[int]
    every: bool
    apart: tuple[str, ...]
    folder_columns: list[str]
    # The first file's text down to its header, and what that says.
    known: tuple[str, Top]

    def batches(self, split: Split) -> Batches:
        head, plan, (start, top) = split.head, self.plan, self.known
        if head.is_blank:
            if not all(are_blank(piece.rows()).all() for piece in split.pieces(",", 0, lambda _: 0)):
                raise InputError(f"{head.name} has no header: its first rows are blank.")
            return
        top = top if start and head.text.startswith(start) else top_of_table(head, plan)
        places = self._places(head.name, top)
        if plan.fill_down:
            # An empty batch marks the start of a file, so that nothing is filled down from the one before.
            yield pa.record_batch({"start": pa.nulls(0)})
        for piece in split.pieces(
            top.separator, top.lines, partial(footer_rows, head.name, plan, top.columns)
        ):
            cells = self._cells(split, piece, top, places)
            columns = [
                cells[at] if at in cells else _constant(split.folders.get(str(at)), cells) for at in places
            ]
            yield pa.record_batch(columns, [f"c{at}" for at in range(len(columns))])

    def _cells(self, split: Split, piece: Piece, top: Top, places: list[int | str]) -> dict[Any, pa.Array]:
        own = [at for at in places if isinstance(at, int)] or [0]
        encoded = [at for column in self.encoded if isinstance(at := places[column], int)]
        if OTHER_CELLS not in self.columns and (cells := cutting.quick_cells(piece, top, own, encoded)):
            return dict(zip(own, cells, strict=True))
        rows = cutting.without_headers(piece, top.written)
        found: dict[Any, pa.Array] = {at: cutting.one_column(rows, at) for at in own}
        if OTHER_CELLS in self.columns:
            apart = [at for at, name in enumerate(top.columns) if has_column(self.apart, name)]
            found[OTHER_CELLS] = cutting.other_cells(rows, apart)
        elif not isinstance(split, SheetSplit):
            cutting.refuse_wide_rows(piece, rows, top)
        return found

    def _places(self, origin: str, top: Top) -> list[int | str]:
        """Each column's place in the file, or its name if it is not one of the file's own."""
        exact = {name: at for at, name in enumerate(top.columns)}
        is_plain = len(exact) == len(top.columns)
        places: list[int | str] = [
            exact[name]
            if is_plain and name in exact
            else name
            if name in (*self.folder_columns, OTHER_CELLS) and not has_column(top.columns, name)
            else position(top.columns, name, origin)
            for name in self.columns
        ]
        if self.every and (extra := set(range(len(top.columns))).difference(places)):
            raise InputError(
                f"{origin} has columns that the first file lacks: "
                f"{listed([top.columns[at] for at in sorted(extra)])}. Give every file the same columns."
            )
        return places


def _constant(value: Any, cells: dict[Any, pa.Array]) -> pa.StringArray:
    """A folder's value, on the rows that are not blank."""
    return pc.if_else(reduce(pc.and_, map(pc.is_null, cells.values())), None, pa.scalar(value, pa.string()))
