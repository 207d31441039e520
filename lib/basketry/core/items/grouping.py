"""Bringing together the rows of a long table that belong to one basket.

A batch of baskets has `items`, which is null if there are none, `skipped`, and the columns that they share.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text, offsets_of, with_one_zero


def runs(item: pa.Array, keys: Mapping[str, pa.Array], others: Mapping[str, pa.Array]) -> pa.RecordBatch:
    """A basket for each run of rows with equal `keys` and `others`. Rows with no item or key are skipped.

    A basket's rows usually stand together, so this leaves little for `merged` to hash.
    """
    columns, starts = {**keys, **others}, np.zeros(len(item) + 1, bool)
    for column in columns.values():
        starts[1:-1] |= pc.not_equal(column[1:], column[:-1]).fill_null(True).to_numpy(zero_copy_only=False)
    starts[0] = starts[-1] = True
    offsets = np.flatnonzero(starts)
    shared = {name: column.take(offsets[:-1]) for name, column in columns.items()}
    has_key = np.logical_and.reduce([_has_values(shared[name]) for name in keys])
    used = _has_values(item) & np.repeat(has_key, np.diff(offsets))
    ends = offsets_of(used)[offsets]
    return _baskets(ends, item if used.all() else item.filter(used), np.diff(offsets - ends), shared)


def merged(batches: list[pa.RecordBatch], keys: Sequence[str]) -> pa.RecordBatch:
    """One row for all those that agree in `keys`. Their lists are joined, and their numbers summed."""
    table = pa.Table.from_batches(batches)
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    first, *further = (_numbered(columns[name]) for name in keys)
    for numbers in further:
        first = _numbered(pa.array(first.astype(np.int64) * (int(numbers.max(initial=0)) + 1) + numbers))
    if first[-1] == len(first) - 1:
        return pa.record_batch(columns)
    order, offsets = np.argsort(first, kind="stable"), offsets_of(np.bincount(first))

    def joined(name: str, column: pa.Array) -> pa.Array:
        if name in keys:
            return column.take(order[offsets[:-1]])
        if not pa.types.is_list(column.type):
            return pa.array(np.add.reduceat(column.to_numpy()[order], offsets[:-1]))
        lists = column.take(order)
        ends = offsets_of(np.asarray(lists.value_lengths().fill_null(0)))[offsets]
        return _lists(ends, lists.flatten())

    return pa.record_batch({name: joined(name, column) for name, column in columns.items()})


def compacted(baskets: pa.RecordBatch) -> pa.RecordBatch:
    """The same baskets, with each different item stored once."""
    lists = baskets["items"]
    encoded = pa.ListArray.from_arrays(lists.offsets, lists.values.dictionary_encode(), mask=lists.is_null())
    return pa.record_batch([encoded, *baskets.columns[1:]], baskets.schema.names)


def _baskets(
    ends: np.ndarray, items: pa.Array, skipped: np.ndarray, shared: Mapping[str, pa.Array]
) -> pa.RecordBatch:
    return pa.record_batch({"items": _lists(ends, items), "skipped": skipped, **shared})


def _lists(ends: np.ndarray, values: pa.Array) -> pa.ListArray:
    """An empty list is null."""
    return pa.ListArray.from_arrays(pa.array(ends, pa.int32()), values, mask=pa.array(np.diff(ends) == 0))


def _has_values(column: pa.Array) -> np.ndarray:
    """Which cells are not null, NaN or blank."""
    absent = pc.is_null(column, nan_is_null=True)
    if is_text(column.type):
        absent = pc.or_kleene(absent, pc.equal(pc.utf8_ltrim(column, " "), ""))
    return ~absent.to_numpy(zero_copy_only=False)


def _numbered(column: pa.Array) -> np.ndarray:
    """Numbers the different values from 0, in the order in which they first occur."""
    return np.asarray(pc.dictionary_encode(with_one_zero(column), "encode").indices)
