"""One Arrow type for each kind of value, whichever library or file it comes from."""

from collections.abc import Callable, Collection, Iterable

import numpy as np
import pyarrow as pa

from basketry.core.arrays import plain_type

# Spark has no unsigned integers, and reads them as these.
_WIDER = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20, 0),
    pa.float16(): pa.float32(),
}


def is_list(kind: pa.DataType) -> bool:
    return hasattr(kind, "value_field")


def simple_type(kind: pa.DataType, leaf: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """The type without Arrow's choices of storage, and with `leaf` applied to the types of plain values."""
    if isinstance(kind, pa.BaseExtensionType):
        return simple_type(kind.storage_type, leaf)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, simple_type(field.type, leaf)) for field in kind])
    if is_list(kind) and not pa.types.is_map(kind):
        return pa.list_(simple_type(kind.value_type, leaf))
    kind = plain_type(kind)
    return pa.binary() if "binary" in str(kind).split("<")[0] else leaf(kind)


def text_if_null(kind: pa.DataType) -> pa.DataType:
    """A column with no value at all has no type of its own."""
    return pa.string() if pa.types.is_null(kind) else kind


def portable(kind: pa.DataType) -> pa.DataType:
    """The type that Spark has for such values, so that a file gives one answer on both engines."""
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_duration(kind):
        return pa.duration("us")
    if pa.types.is_date(kind):
        return pa.date32()
    return pa.string() if pa.types.is_time(kind) else _WIDER.get(kind, kind)


def conformed(values: pa.Array, kind: pa.DataType, encoded: bool = False) -> pa.Array:
    """The values in that type. With `encoded`, those that are dictionary-encoded stay so."""
    if values.type == kind:
        return values
    if isinstance(values, pa.ExtensionArray):
        return conformed(values.storage, kind, encoded)
    if pa.types.is_null(values.type):
        return pa.nulls(len(values), kind)
    if pa.types.is_dictionary(values.type):
        words = conformed(values.dictionary, kind)
        if not encoded:
            return words.take(values.indices)
        return pa.DictionaryArray.from_arrays(values.indices.cast(pa.int32()), words, safe=False)
    if pa.types.is_list(kind):
        # A cast would convert all the values behind a slice.
        return with_values(values, conformed(values.flatten(), kind.value_type, encoded))
    if pa.types.is_struct(kind):
        inner = dict(zip((field.name for field in values.type), values.flatten(), strict=True))
        # Another file may spell a field in another case.
        inner = {name.casefold(): each for name, each in inner.items()} | inner
        found = (inner.get(f.name, inner.get(f.name.casefold(), pa.nulls(len(values)))) for f in kind)
        fields = [conformed(each, field.type) for each, field in zip(found, kind, strict=True)]
        return pa.StructArray.from_arrays(fields, fields=list(kind), mask=values.is_null())
    return values.cast(kind, safe=not pa.types.is_temporal(kind))


def conformed_batch(
    columns: Iterable[pa.Array], schema: pa.Schema, encoded: Collection[int] = ()
) -> pa.RecordBatch:
    pairs = enumerate(zip(columns, schema.types, strict=True))
    return pa.record_batch([conformed(*pair, at in encoded) for at, pair in pairs], names=schema.names)


def with_values(lists: pa.Array, values: pa.Array) -> pa.ListArray:
    """Lists of the same lengths, which hold `values` in place of `lists.flatten()`."""
    offsets = np.zeros(len(lists) + 1, np.int32)
    np.cumsum(lengths_of(lists), out=offsets[1:])
    return pa.ListArray.from_arrays(offsets, values, mask=lists.is_null() if lists.null_count else None)


def lengths_of(lists: pa.Array) -> np.ndarray:
    return np.asarray(lists.value_lengths().fill_null(0))
