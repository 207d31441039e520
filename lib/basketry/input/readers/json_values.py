"""From JSON text to Arrow rows, whole and exactly.

Python's parser defines what is read. Arrow's is far quicker, and is used wherever it takes the text.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

# While types are surveyed, this stands for the integers that a float holds exactly.
_SMALL = pa.int32()
_EXACT = 2**53
_NOTHING = pa.list_(pa.null())
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_LARGEST_BLOCK = 2**31 - 2**10


def surveyed(text: bytes) -> pa.DataType:
    """The type of the rows: a struct for objects, or a list for bare arrays of items."""
    text.decode()
    with suppress(pa.ArrowException):
        rows = _by_arrow(text, None)
        if (kind := _type_of_array(rows)) is not None:
            return kind
    values = list(_rows(text, True))
    return merged_rows(
        _type_of_values([row for row in values if row != []]), _NOTHING if [] in values else pa.null()
    )


def parsed(text: bytes, kind: pa.DataType) -> pa.Array:
    """The rows, in the `settled` type or in one with fewer of its fields."""
    with suppress(pa.ArrowException):
        return _by_arrow(text, kind)
    return pa.array([_as(row, kind) for row in _rows(text, pa.types.is_list(kind))], kind)


def merged_rows(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    """Beside objects, [] is an export with no rows and not an empty basket."""
    objects = [kind for kind in (one, other) if pa.types.is_struct(kind)]
    return objects[0] if objects and _NOTHING in (one, other) else _merged(one, other)


def settled(kind: pa.DataType) -> pa.DataType:
    return pa.int64() if kind == _SMALL else pa.string() if pa.types.is_null(kind) else kind


def _merged(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    """Text holds what no other type holds exactly, such as 101 beside "C103"."""
    if one == other or pa.types.is_null(other):
        return one
    if pa.types.is_null(one):
        return other
    if pa.types.is_list(one) and pa.types.is_list(other):
        return pa.list_(_merged(one.value_type, other.value_type))
    if pa.types.is_struct(one) and pa.types.is_struct(other):
        fields = {field.name: field.type for field in one}
        return pa.struct(fields | {f.name: _merged(fields.get(f.name, pa.null()), f.type) for f in other})
    wider = other if one == _SMALL else one if other == _SMALL else None
    return wider if wider in (pa.int64(), pa.float64()) else pa.string()


def _by_arrow(text: bytes, kind: pa.DataType | None) -> pa.Array:
    text = text.strip()
    if not text.startswith(b"["):
        # Some releases of Arrow crash on text that starts with null.
        if not text.startswith(b"{") or not (kind is None or pa.types.is_struct(kind)):
            raise pa.ArrowInvalid("Not objects.")
        return _objects(text, kind)
    # Arrow takes only objects, so each line's array, or else the one array, is put into one.
    of_rows = re.match(rb"\[\s*[\[{]", text)
    if not of_rows or text[: text.find(b"\n")].rstrip().endswith(b"]"):
        text = text.replace(b"\n", b'}\n{"":')
    wrapper = None if kind is None else pa.struct([("", pa.list_(kind) if of_rows else kind)])
    arrays, *others = _objects(b'{"":' + text + b"}", wrapper).flatten()
    rows = arrays.flatten() if of_rows else arrays
    if others or (pa.types.is_list(rows.type) and pa.types.is_nested(rows.type.value_type)):
        raise pa.ArrowInvalid("Not baskets.")
    return rows


def _objects(text: bytes, kind: pa.DataType | None) -> pa.StructArray:
    if len(text) > _LARGEST_BLOCK:
        raise ValueError("it is over 2 GB in one piece")
    schema = None if kind is None else pa.schema(kind)
    table = pyarrow.json.read_json(
        pa.BufferReader(text),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
        pyarrow.json.ParseOptions(schema, False, "infer" if kind is None else "ignore"),
    )
    table.validate()
    if not table.num_columns:
        raise pa.ArrowInvalid("No fields.")
    return table.to_struct_array().combine_chunks()


def _type_of_array(values: pa.Array) -> pa.DataType | None:
    """None if a float may be a large integer that Arrow has rounded."""
    kind = values.type
    if pa.types.is_struct(kind):
        fields = {
            field.name: _type_of_array(each) for field, each in zip(kind, values.flatten(), strict=True)
        }
        return None if any(each is None for each in fields.values()) else pa.struct(fields)
    if pa.types.is_list(kind):
        return None if (inner := _type_of_array(values.values)) is None else pa.list_(inner)
    if kind in (pa.int64(), pa.float64()):
        is_small = all(abs(end or 0) < _EXACT for end in pc.min_max(values).as_py().values())
        return (_SMALL if is_small else kind) if kind == pa.int64() else kind if is_small else None
    # Arrow takes text that looks like a date for one.
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _type_of_values(values: list[Any]) -> pa.DataType:
    by_class = defaultdict(list)
    for value in values:
        by_class[type(value)].append(value)
    return reduce(_merged, map(_type_of_alike, by_class.values()), pa.null())


def _type_of_alike(values: list[Any]) -> pa.DataType:
    if isinstance(values[0], dict):
        fields = defaultdict(list)
        for name, value in chain.from_iterable(map(dict.items, values)):
            fields[name].append(value)
        return pa.struct({name: _type_of_values(each) for name, each in fields.items()})
    if isinstance(values[0], list):
        return pa.list_(_type_of_values(list(chain.from_iterable(values))))
    if type(values[0]) is int:
        size = max(map(abs, values))
        return _SMALL if size < _EXACT else pa.int64() if size < 2**63 else pa.string()
    return {bool: pa.bool_(), str: pa.string(), Decimal: pa.float64()}.get(type(values[0]), pa.null())


def _rows(text: bytes, with_empty: bool) -> Iterator[Any]:
    """The values one after another. An array of objects or of arrays stands for its elements."""
    decoder = json.JSONDecoder(parse_float=Decimal, parse_constant=_constant, object_pairs_hook=_object)
    document, at = text.decode(), 0
    while (at := _end_of(_SPACE, document, at)) < len(document):
        value, at = decoder.raw_decode(document, at)
        if isinstance(value, list) and any(isinstance(each, dict | list) for each in value):
            yield from value
        elif value != [] or with_empty:
            yield value


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _constant(name: str) -> Decimal | None:
    """Python writes a missing number as NaN."""
    return None if name == "NaN" else Decimal(name)


def _object(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) is not value:
            raise ValueError(f"an object has the field {name!r} twice")
    return fields


def _as(value: Any, kind: pa.DataType) -> Any:
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return {field.name: _as(value.get(field.name), field.type) for field in kind}
    if pa.types.is_list(kind):
        return [_as(each, kind.value_type) for each in value]
    if pa.types.is_string(kind) and not isinstance(value, str):
        return (
            str(value) if isinstance(value, Decimal) else json.dumps(value, default=float, ensure_ascii=False)
        )
    return float(value) if pa.types.is_floating(kind) else value
