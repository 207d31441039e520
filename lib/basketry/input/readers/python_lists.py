"""From Python's own lists and values to Arrow, quickly and without changing a value."""

import datetime
import itertools
import marshal
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.arrays import offsets_of
from basketry.core.items.labels import written_value
from basketry.errors import InputError

NOT_LISTS = (
    "The input has plain values where baskets should be. A basket is a list of items: "
    'split text first, as in [line.split(",") for line in lines].'
)
# In version 2 of marshal's format, a list, a tuple and a 32-bit integer each start with such a record.
_RECORD = np.dtype([("tag", "u1"), ("value", "<i4")])
_LIST, _TUPLE, _INTEGER = b"[(i"
_BASKETS = (list, tuple, set, frozenset)
# So many baskets at a time stay in the processor's cache.
_BASKETS_AT_ONCE = 2**13


def arrow_lists(data: Any) -> pa.Array:
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InputError("Give a list of baskets, a table, a matrix or a path.")
    baskets = data if isinstance(data, list) else list(data)
    if (lists := _small_integers(baskets)) is not None:
        return lists
    kinds = set(map(type, baskets)) - {type(None)}
    if any(issubclass(kind, str | bytes) or not issubclass(kind, Iterable) for kind in kinds):
        raise InputError(NOT_LISTS)
    if not kinds <= {list, tuple}:
        return arrow_lists([None if basket is None else list(basket) for basket in baskets])
    try:
        lists = pa.array(baskets, _evident_type(baskets), from_pandas=True)
        if kinds and pa.types.is_temporal(lists.type.value_type):
            _refuse_mixed_times(_items(baskets))
    except (pa.ArrowException, TypeError, OverflowError) as error:
        raise InputError(f"Each basket must be a list of items, all of one type: {error}") from error
    return lists


def arrow_values(values: np.ndarray, missing: np.ndarray) -> pa.Array:
    """A column of objects. One that mixes kinds, as 101 and "C103" from a workbook, is taken as text."""
    present = values[~missing] if missing.any() else values
    if len(present) and isinstance(present[0], _BASKETS) and all(isinstance(v, _BASKETS) for v in present):
        baskets = [basket if isinstance(basket, _BASKETS) else None for basket in values]
        with suppress(InputError):
            return arrow_lists(baskets)
        return arrow_lists([basket and list(map(_as_text, basket)) for basket in baskets])
    with suppress(pa.ArrowException, TypeError, OverflowError):
        array = pa.array(values, mask=missing, from_pandas=True)
        if pa.types.is_temporal(array.type):
            _refuse_mixed_times(present)
        return array
    return pa.array(list(map(_as_text, values)), pa.string(), mask=missing)


def lists_at(offsets: np.ndarray, values: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(offsets.astype(np.int64, copy=False), values)


def _small_integers(baskets: list[Any]) -> pa.Array | None:
    """The lists, if they hold only 32-bit integers. Nothing walks Python's objects as fast as marshal."""
    first = baskets[0] if baskets else None
    if not isinstance(first, list | tuple) or (first and type(first[0]) is not int):
        return None
    lengths, items = [], []
    for start in range(0, len(baskets), _BASKETS_AT_ONCE):
        some = baskets[start : start + _BASKETS_AT_ONCE]
        try:
            records = np.frombuffer(marshal.dumps(some, 2), _RECORD, offset=_RECORD.itemsize)
        except ValueError:
            return None
        is_item, values = records["tag"] == _INTEGER, records["value"].copy()
        heads = np.flatnonzero(~is_item)
        tags, sizes = records["tag"][heads], np.diff(heads, append=len(records)) - 1
        if len(heads) != len(some) or ((tags != _LIST) & (tags != _TUPLE) | (values[heads] != sizes)).any():
            return None
        lengths.append(sizes)
        items.append(values[is_item])
    if not len(values := np.concatenate(items)):
        return None
    if values.min() >= 0 and (top := int(values.max())) < len(values) // 16:
        # Such items are their own codes, which spares hashing them.
        coded = pa.DictionaryArray.from_arrays(values, np.arange(top + 1), safe=False)
        return lists_at(offsets_of(np.concatenate(lengths)), coded)
    return lists_at(offsets_of(np.concatenate(lengths)), pa.array(values.astype(np.int64)))


def _items(baskets: list[Any]) -> Iterable[Any]:
    return itertools.chain.from_iterable(filter(None, baskets))


def _evident_type(baskets: list[Any]) -> pa.DataType | None:
    """The type of lists of text or of integers. Naming it spares Arrow a slow pass over every item."""
    first = next(iter(_items(baskets)), None)
    if type(first) is int:
        # Arrow would cut 1.5 down to an integer. A sum is the quickest way to see that there is no such item.
        with suppress(TypeError):
            return pa.list_(pa.int64()) if type(sum(_items(baskets))) is int else None
    return pa.list_(pa.string()) if isinstance(first, str) else None


def _refuse_mixed_times(values: Iterable[Any]) -> None:
    """Arrow would cut a datetime down to its date, take a naive one for UTC, and a number for a time."""
    kinds = {
        value.tzinfo is None if isinstance(value, datetime.datetime) else type(value)
        for value in values
        if value is not None and value == value
    }
    if len(kinds) > 1:
        raise TypeError("dates and times of several kinds are mixed.")


def _as_text(value: Any) -> str | None:
    is_missing = value is None or (isinstance(value, float) and value != value)
    return None if is_missing else written_value(value)
