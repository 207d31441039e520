"""Enough of an input's rows, in this process, to judge it by."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import Cleaning
from basketry.engine import Stream
from basketry.engine.arrow_types import conformed_batch
from basketry.engine.table import Table
from basketry.input import Input
from basketry.input.items.pairs import summed
from basketry.input.layouts.cells import compound
from basketry.input.readers.memory import MemoryTable
from basketry.input.steps.links import without_catalogs
from basketry.input.table import find, is_flat
from basketry.input.where import selected
from basketry.input.where.readings import Numbers, is_missing, read_as

_ROWS = 1_000_000
# An input of more bytes has more rows than that, so a smaller sample does as well.
_MOST_WHOLE_BYTES, _SAMPLED_SHARE = 2**27, 4
_TASKS = 8
_COLUMNS = 40


@dataclass(frozen=True)
class Sales:
    """For each item that was sold, a row of `keys` and `items`. `columns` are the table's other ones."""

    keys: pa.Array
    items: pa.Array
    columns: dict[str, pa.Array]
    # Whether `columns` have those very rows, and not one for each basket.
    is_long: bool
    is_whole: bool
    # The columns that make up `keys`, in a long table.
    key_columns: dict[str, pa.Array] = field(default_factory=dict)
    # Those rows as they came, with the ones that lack a key or an item.
    rows: Table | None = None

    @staticmethod
    def of(input: Input) -> "Sales":
        source, options = input.source, input.options
        table, spelling = source.table, Cleaning(source.from_text)
        if table is None or source.description["layout"] not in ("long", "list"):
            return Sales._of_baskets(input, {})
        own = [find(table, name) for name in (*options.item, *options.basket)] if options.item else []
        # A catalog's columns are about the items, and `naming` asks it about those.
        types = without_catalogs(table).schema.types
        flat = [at for at, kind in enumerate(types) if is_flat(kind) and at not in own]
        others = [at for at in flat if table.names.count(table.names[at]) == 1][:_COLUMNS]
        if not own and not others:
            return Sales._of_baskets(input, {})
        rows, is_whole = _first(*selected(input.engine, table, [*own, *others], where=options.where), _ROWS)
        if not own:
            return Sales._of_baskets(input, dict(zip((table.names[at] for at in others), rows, strict=True)))
        item_columns = len(options.item)
        items, keys = (
            _cleaned(compound(rows[:item_columns]), spelling),
            compound(rows[item_columns : len(own)]),
        )
        used = pc.and_(items.is_valid(), keys.is_valid())
        columns = {
            table.names[at]: cells.filter(used) for at, cells in zip(others, rows[len(own) :], strict=True)
        }
        named = {
            table.names[at]: cells.filter(used)
            for at, cells in zip(own[item_columns:], rows[item_columns:], strict=False)
        }
        held = MemoryTable(pa.table(rows, [table.names[at] for at in (*own, *others)])) if len(used) else None
        if held:
            held.name, held.from_text = table.name, table.from_text
        return Sales(keys.filter(used), items.filter(used), columns, True, is_whole, named, held)

    @staticmethod
    def _of_baskets(input: Input, columns: dict[str, pa.Array]) -> "Sales":
        source = input.source
        schema = pa.schema({"items": pa.list_(source.item_type)})
        lists = source.batches.map(lambda batch: batch.select(["items"]))
        (baskets,), is_whole = _first(lists, schema, _ROWS // 10)
        items = _cleaned(baskets.flatten(), Cleaning(source.from_text))
        return Sales(
            pc.list_parent_indices(baskets).filter(items.is_valid()),
            items.drop_null(),
            columns,
            False,
            is_whole,
        )

    @cached_property
    def baskets(self) -> pa.DictionaryArray:
        return self.keys.dictionary_encode()

    @cached_property
    def products(self) -> pa.DictionaryArray:
        return self.items.dictionary_encode()

    def pairs(self, cells: pa.Array) -> pa.Table:
        """Each `item` and `value` that stand on one row, with their `count`."""
        return summed(pa.table({"item": self.items, "value": cells}).drop_null())

    def numbers(self, name: str) -> np.ndarray | None:
        """With NaN for what is missing. None unless --where could read all the rest as numbers."""
        cells = (self.key_columns | self.columns)[name]
        if is_text(cells.type):
            numbers = read_as(Numbers(), cells)
            is_readable = is_missing(cells.filter(numbers.is_null()).unique()).false_count == 0
        else:
            is_readable = any(is_kind(cells.type) for is_kind in _NUMBER_TYPES)
            numbers = cells.cast(pa.float64(), safe=False) if is_readable else cells
        return (
            numbers.to_numpy(zero_copy_only=False)
            if is_readable and numbers.null_count < len(cells)
            else None
        )


_NUMBER_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)


def _first(rows: Stream[pa.RecordBatch], schema: pa.Schema, most: int) -> tuple[list[pa.Array], bool]:
    """The columns of the rows at the start of a few tasks, and whether those are all the rows."""
    tasks = min(rows.engine.task_count(rows.size), _TASKS)
    most = most // _SAMPLED_SHARE if rows.size > _MOST_WHOLE_BYTES else most

    def start(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch | None]:
        room = most // tasks
        for batch in batches:
            yield conformed_batch(batch.slice(0, room).columns, schema)
            if (room := room - len(batch)) < 0:
                yield None
                return

    found = rows.coalesce(tasks).pipe(start).collect()
    batches = [batch for batch in found if batch is not None]
    table = pa.Table.from_batches(batches, schema)
    return [column.combine_chunks() for column in table.columns], len(batches) == len(found)


def _cleaned(items: pa.Array, cleaning: Cleaning) -> pa.Array:
    encoded = items.dictionary_encode()
    return cleaning(encoded.dictionary).take(encoded.indices)
