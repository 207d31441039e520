"""--fill-down: giving an empty cell the value above it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import is_blank
from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.input.layouts.selection import Wanted
from basketry.input.source import Batches


class FilledTable(Table):
    """A table in which an empty cell of some columns has the value above it."""

    def __init__(self, wanted: Wanted) -> None:
        self._table = table = wanted.table
        self.name, self.schema, self.from_text = table.name, table.schema, table.from_text
        self._filled = wanted.columns(wanted.options.fill_down, "--fill-down")
        self._key = wanted.basket if wanted.options.layout == "long" else []

    @property
    def input_files(self) -> list[str]:
        return self._table.input_files

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        read = list(dict.fromkeys([*columns, *self._key]))
        rows = self._table.read(engine, read, every)
        key, filled = ([read.index(at) for at in some if at in read] for some in (self._key, self._filled))
        place_of, names = {column: at for at, column in enumerate(read)}, self.schema_of(columns).names
        # A text file is then one task's work already.
        rows = (rows if self.from_text else rows.coalesce(1)).pipe(
            partial(_fill, key, filled, self.from_text)
        )
        return rows.map(lambda batch: pa.record_batch([batch[place_of[at]] for at in columns], names))

    def sample(self, column: int) -> list[str]:
        return self._table.sample(column)


def _fill(key: list[int], filled: list[int], marks_files: bool, batches: Batches) -> Batches:
    above = None
    for batch in batches:
        if not len(batch):
            above = None if marks_files else above
            continue
        columns = batch.columns
        if above is not None:
            columns = [pa.concat_arrays(pair) for pair in zip(above.columns, columns, strict=True)]
        for at in set(key).intersection(filled):
            columns[at] = from_above(columns[at])
        starts = basket_starts([columns[at] for at in key], len(columns[0]))
        for at in set(filled).difference(key):
            columns[at] = from_above(columns[at], starts)
        done = pa.record_batch(columns, batch.schema.names)[len(columns[0]) - len(batch) :]
        yield done
        above = done[-1:]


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
