"""Bringing together the rows of a long table that belong to one basket.

A batch of baskets has lists, which are null where they are empty, numbers to sum, and the columns of its key.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text, offsets_of, with_one_zero

# Whole numbers index a table of their own range if that is at most so many times as long as the column.
_SPARSEST_RANGE = 4


def runs(lists: Mapping[str, pa.Array], keys: Mapping[str, pa.Array], used: np.ndarray) -> pa.RecordBatch:
    """A basket for each run of rows with equal `keys`. Rows that are not `used` are counted as skipped.

    A basket's rows usually stand together, so this leaves little for `merged` to do.
    """
    starts = np.zeros(len(used) + 1, bool)
    for column in keys.values():
        differs = pc.not_equal(column[1:], column[:-1])
        if column.null_count:
            differs = pc.coalesce(differs, pc.xor(column[1:].is_null(), column[:-1].is_null()))
        starts[1:-1] |= differs.to_numpy(zero_copy_only=False)
    starts[0] = starts[-1] = True
    ends = offsets = np.flatnonzero(starts)
    if not used.all():
        ends, lists = offsets_of(used)[offsets], {name: each.filter(used) for name, each in lists.items()}
    if not starts.all():
        keys = {name: column.take(offsets[:-1]) for name, column in keys.items()}
    baskets = {name: _lists(ends, values) for name, values in lists.items()}
    return pa.record_batch({**baskets, "skipped": np.diff(offsets - ends), **keys})


def merged(batches: list[pa.RecordBatch], keys: Sequence[str]) -> pa.RecordBatch:
    """One row for all those that agree in `keys`. Their lists are joined, and their numbers summed."""
    table = pa.Table.from_batches(batches)
    groups, *further = (_numbered(table[name]) for name in keys)
    for numbers in further:
        groups = _numbered(pa.chunked_array([groups.astype(np.int64) * (int(numbers.max()) + 1) + numbers]))
    # Any one row of each group. Some numbers have no group.
    rows = np.full(int(groups.max()) + 1, -1, np.int32)
    rows[groups] = np.arange(len(groups), dtype=np.int32)
    filled, in_order = np.flatnonzero(rows >= 0), (groups[1:] >= groups[:-1]).all()

    def joined(name: str) -> pa.Array:
        column = table[name]
        if name in keys:
            return column.combine_chunks().take(rows[filled])
        if not pa.types.is_list(column.type):
            numbers = column.to_numpy()
            sums, some = np.zeros(len(rows), numbers.dtype), np.flatnonzero(numbers)
            np.add.at(sums, groups[some], numbers[some])
            return pa.array(sums[filled])
        lengths = pc.list_value_length(column).fill_null(0).to_numpy()
        ends = offsets_of(np.bincount(groups, lengths, len(rows))[filled].astype(np.int64))
        values = pc.list_flatten(column).combine_chunks()
        return _lists(ends, values if in_order else _sorted_by(np.repeat(groups, lengths), values))

    return pa.record_batch({name: joined(name) for name in table.column_names})


def _lists(ends: np.ndarray, values: pa.Array) -> pa.ListArray:
    return pa.ListArray.from_arrays(ends.astype(np.int32), values, mask=pa.array(ends[1:] == ends[:-1]))


def _sorted_by(owners: np.ndarray, values: pa.Array) -> pa.Array:
    # With each place in the low bits, NumPy's vectorised sort does a stable argsort ten times as fast.
    order = np.left_shift(owners, 32, dtype=np.int64)
    order |= np.arange(len(order), dtype=np.int32)
    order.sort()
    return values.take(order.astype(np.uint32))


def _numbered(column: pa.ChunkedArray) -> np.ndarray:
    """A small number for each different value, null included. Most keys count up, and need no hashing."""
    if (whole := _whole_numbers(column)) is not None:
        least, most = int(whole.min()), int(whole.max())
        if most - least < min(_SPARSEST_RANGE * len(whole), 2**31):
            return np.subtract(whole, least, out=np.empty(len(whole), np.int32), casting="unsafe")
        column = pa.chunked_array([whole])
    encoded = pc.dictionary_encode(with_one_zero(column), "encode")
    return np.concatenate([np.asarray(chunk.indices) for chunk in encoded.chunks])


def _whole_numbers(column: pa.ChunkedArray) -> np.ndarray | None:
    """The values as integers, if that keeps them apart: 7 and 007 differ. Null is one below the rest."""
    is_digits = is_text(column.type) and pc.all(pc.ascii_is_decimal(column)).as_py()
    if not (is_digits or pa.types.is_signed_integer(column.type)):
        return None
    try:
        whole = column.cast(pa.int64())
        if is_digits and not _keeps_apart(column, whole):
            return None
        return np.asarray(whole.fill_null((pc.min(whole).as_py() or 0) - 1) if whole.null_count else whole)
    except (pa.ArrowInvalid, OverflowError):
        return None


def _keeps_apart(digits: pa.ChunkedArray, whole: pa.ChunkedArray) -> bool:
    """Whether the numbers are all written with the same width, or all without leading zeros."""
    lengths, numbers = np.asarray(pc.binary_length(digits).drop_null()), np.asarray(whole.drop_null())
    if lengths.min() == (longest := int(lengths.max())):
        return True
    needed = sum(np.count_nonzero(numbers >= 10**power) for power in range(1, min(longest, 19)))
    return bool(lengths.sum() == len(numbers) + needed)
