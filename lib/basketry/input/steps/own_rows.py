"""The steps that an input's own rows go through before any join: keys, repairs and --fill-down."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import stored_values, text_bytes
from basketry.core.items.labels import is_blank, without_point_zero
from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.input.source import Batches
from basketry.input.steps.repairs import Repair, Texts, matching, repaired
from basketry.input.values import MISSING

# Some of a table's columns, by their places in it. None at all mark the start of a text file.
Cells = dict[int, pa.Array]
Step = Callable[[Iterator[Cells]], Iterator[Cells]]

# A word for "unknown", a ditto mark, or the line under a header that a database has drawn.
NO_KEY = rf"(?i)^(?:[!-/:-@\[-`{{-~]+|{'|'.join(map(re.escape, sorted(MISSING)))})$"
_DATABASE_NULL = r"^(?:NULL|\\N)$"


class SteppedTable(Table):
    """With `in_order`, the steps see those columns too, and each file's rows in one task."""

    def __init__(self, table: Table, steps: Sequence[Step], in_order: Sequence[int] | None = None) -> None:
        self._table, self._steps, self._in_order = table, steps, in_order
        self.name, self.schema, self.from_text = table.name, table.schema, table.from_text

    @property
    def input_files(self) -> list[str]:
        return self._table.input_files

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        read, steps = list(dict.fromkeys([*columns, *(self._in_order or ())])), self._steps
        encoded = [columns[at] for at in self.encoded_among(columns) if self._in_order is None]
        rows, marks_files = self._table.encoded(encoded).read(engine, read, every), self.from_text
        names = [f"c{at}" for at in range(len(columns))]

        def stepped(batches: Batches) -> Batches:
            cells: Iterator[Cells] = (
                dict(zip(read, batch.columns, strict=True)) if len(batch) else {}
                for batch in batches
                if len(batch) or marks_files
            )
            for step in steps:
                cells = step(cells)
            return (pa.record_batch([each[at] for at in columns], names) for each in cells if each)

        # The plan makes a text file one task's work already.
        return (rows if self._in_order is None or self.from_text else rows.coalesce(1)).pipe(stepped)

    def sample(self, column: int) -> list[str]:
        return self._table.sample(column)


def on_column(column: int, change: Callable[[pa.Array], pa.Array]) -> Step:
    return partial(map, lambda cells: cells | {column: change(cells[column])} if column in cells else cells)


def repaired_column(repairs: Sequence[Repair], origin: str, items: pa.Array) -> pa.Array:
    names = repaired(repairs, origin, Texts(stored_values(items)))
    is_encoded = pa.types.is_dictionary(items.type)
    return pa.DictionaryArray.from_arrays(items.indices, names, safe=False) if is_encoded else names


def clean_keys(is_coded: bool, is_float: bool, keys: pa.StringArray) -> pa.StringArray:
    """7 and 7.0 are one key. A word for "unknown" is none, or it would make one basket of strangers."""
    if is_float:
        keys = pc.if_else(pc.ascii_is_decimal(keys), pc.binary_join_element_wise(keys, ".0", ""), keys)
    elif text_bytes(keys).min(initial=ord("0")) <= ord("."):
        keys = without_point_zero(keys)
    words = keys_without_digits(keys)
    absent = words.filter(matching(words, NO_KEY if is_coded else _DATABASE_NULL))
    return pc.if_else(pc.is_in(keys, absent), None, keys) if len(absent) else keys


def keys_without_digits(keys: pa.StringArray) -> pa.StringArray:
    text = text_bytes(keys)
    if ord("0") <= text.min(initial=ord("0")) and text.max(initial=0) <= ord("9"):
        return keys[:0]
    # Most codes end with a digit, which is far quicker to see than a pattern.
    ends = np.frombuffer(keys.buffers()[1], np.int32)[keys.offset :][: len(keys) + 1]
    others = keys.filter(text[ends[1:] - ends[0] - 1] - np.uint8(ord("0")) > 9).drop_null().unique()
    return others.filter(~matching(others, r"\d"))


def fill_down(key: Sequence[int], filled: Sequence[int], batches: Iterator[Cells]) -> Iterator[Cells]:
    """An empty cell takes the value above it: within its basket, unless the column is part of the key."""
    above: Cells = {}
    for own in batches:
        cells = {at: pa.concat_arrays([above[at], column]) if above else column for at, column in own.items()}
        rows = max(map(len, cells.values()), default=0)
        cells |= {at: from_above(cells[at]) for at in filled if at in cells and at in key}
        starts = basket_starts([cells[at] for at in key if cells], rows)
        cells |= {at: from_above(cells[at], starts) for at in filled if at in cells and at not in key}
        yield {at: column[int(bool(above)) :] for at, column in cells.items()}
        above = {at: column[-1:] for at, column in cells.items()}


def from_above(column: pa.Array, starts: np.ndarray | bool = False) -> pa.Array:
    """The column with its blank cells filled down, though not into the rows that `starts` marks."""
    own = ~np.asarray(is_blank(column)) | starts
    return column.take(np.maximum.accumulate(np.where(own, np.arange(len(own)), 0)))


def basket_starts(key: Sequence[pa.Array], rows: int) -> np.ndarray:
    """Which rows have another key than the row above."""
    starts = np.arange(rows) == 0
    for column in key:
        starts[1:] |= np.asarray(pc.not_equal(column[1:], column[:-1]).fill_null(True))
    return starts
