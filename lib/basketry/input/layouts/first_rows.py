"""Values that stand only on a basket's first row, as in a shop's export of orders and in merged cells."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import is_blank
from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.advice import first_cells
from basketry.input.layouts.selection import Wanted
from basketry.input.source import Batches
from basketry.input.table import is_flat
from basketry.input.values import filled_down, heads_runs
from basketry.input.where import mentioned

# A sparse column has so many of its values on first rows, and none elsewhere, only once in 32 times or less.
_BEYOND_CHANCE = 5


def refuse_first_row_values(engine: Engine, wanted: Wanted) -> None:
    """Read as they stand, such columns would cut a long table's baskets to one item, or in two."""
    table, options, key = wanted.table, wanted.options, wanted.basket
    item, filled = wanted.columns(options.item, "--item")[0], wanted.columns(options.fill_down, "--fill-down")
    tested = mentioned(table, options.where) if options.where else []
    flat = [at for at, kind in enumerate(table.schema.types) if is_flat(kind) and at not in (*key, item)]
    # A filter may drop the very row that names the customer.
    used = {*tested, *wanted.by_columns, *(wanted.customer if tested else ())}.intersection(flat) - {*filled}
    counts = {at: sum(map(bool, table.sample(at))) for at in (item, *key, *used)}
    if min(counts.values()) >= counts[item]:
        return
    cells = first_cells(engine, table, [item, *key, *(flat if used else ())])
    cells = {at: list(itertools.compress(own, cells[item])) for at, own in cells.items()}
    whole_keys = [" ".join(parts) * all(parts) for parts in zip(*map(cells.__getitem__, key), strict=True)]
    gaps = [
        at for at in key if at not in (*filled, *tested) and not all(cells[at]) and heads_runs(whole_keys)
    ]
    baskets = _baskets_of_several(
        [filled_down(cells[at]) if at in (*filled, *gaps) else cells[at] for at in key]
    )
    lone = {at: _lone_values(cells[at], baskets) for at in flat if used}
    # Where one column is filled just once in every basket, that is the table's habit.
    found = [
        at for at in sorted(used) if lone[at] >= (1 if len(baskets) in lone.values() else _BEYOND_CHANCE)
    ]
    if not (names := [table.names[at] for at in (*gaps, *found)]):
        return
    if found and any(
        rows[-1] - rows[0] >= len(rows) or any(cells[at][row] for at in found for row in rows[1:])
        for rows in baskets
    ):
        raise InputError(
            f"{table.name}: the column {names[-1]!r} is filled on only one row of each basket, so the "
            "basket's other rows would be taken for having no value. Fill it in on every row."
        )
    keyless = {"where": " AND ".join(f"`{table.names[at]}` IS NOT NULL" for at in gaps)}
    raise InputError(
        f"{table.name}: the column {names[0]!r} is filled only on the first row of each basket, so the other "
        "rows would be taken for having no value.",
        {"fill_down": (*options.fill_down, *names)},
        *([keyless] if gaps and not options.where else []),
    )


def _baskets_of_several(key: list[Sequence[str]]) -> list[list[int]]:
    """The rows of each basket that has more than one."""
    baskets = defaultdict(list)
    for row, parts in enumerate(zip(*key, strict=True)):
        baskets[parts].append(row)
    return [rows for parts, rows in baskets.items() if all(parts) and len(rows) > 1]


def _lone_values(cells: Sequence[str], baskets: list[list[int]]) -> int:
    """How many baskets have one value in the column, or 0 if any has more."""
    counts = [sum(bool(cells[row]) for row in basket) for basket in baskets]
    return sum(counts) if max(counts, default=0) == 1 else 0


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
        starts = np.zeros(len(columns[0]), bool)
        for at in itertools.chain(key, (at for at in filled if at not in key)):
            if at in filled:
                own = ~np.asarray(is_blank(columns[at])) | (False if at in key else starts)
                columns[at] = columns[at].take(np.maximum.accumulate(np.where(own, np.arange(len(own)), 0)))
            if at in key:
                starts[1:] |= np.asarray(pc.not_equal(columns[at][1:], columns[at][:-1]).fill_null(True))
        done = pa.record_batch(columns, batch.schema.names)[len(columns[0]) - len(batch) :]
        yield done
        above = done[-1:]
