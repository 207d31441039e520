"""From the text of a JSON array to Arrow rows, through DuckDB, with types in which no value is rounded."""

import functools
import json
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.arrow_types import simple_type
from basketry.input.readers.json_blocks import MalformedError

_CONFINED = {"enable_external_access": False, "autoinstall_known_extensions": False, "threads": 1}
# While types are surveyed, these stand for integers that a double holds exactly, and for a mix of kinds.
_SMALL, _MIXED = pa.int32(), pa.date32()
_NAMES = {"VARCHAR": pa.string(), "BOOLEAN": pa.bool_(), "DOUBLE": pa.float64(), "BIGINT": pa.int64()}
_SURVEYED = (
    _NAMES | {"NULL": pa.null(), "JSON": _MIXED} | dict.fromkeys(("BIGINT", "UBIGINT", "HUGEINT"), _SMALL)
)
_LONG_INTEGER = r"[\s,:\[-]\d{16}"


def surveyed(text: pa.Array) -> pa.DataType:
    """The type of the array's elements. `merged` joins such types, and `final_type` finishes them."""
    if pc.binary_length(text)[0].as_py() == len("[]"):
        return pa.null()
    kind = _from_structure(json.loads(_query(text, "json_structure(text)")[0].as_py())).value_type
    if str(_MIXED) in str(kind) or pc.match_substring_regex(text, _LONG_INTEGER).true_count:
        return _checked(kind, _transformed(text, simple_type(without_twins(kind), lambda _: pa.string())))
    return kind


def merged(one: pa.DataType, other: pa.DataType) -> pa.DataType:
    """Text holds what no other type holds exactly, such as 101 beside "C103"."""
    if one == other or pa.types.is_null(other):
        return one
    if pa.types.is_null(one):
        return other
    if pa.types.is_list(one) and pa.types.is_list(other):
        return pa.list_(merged(one.value_type, other.value_type))
    if pa.types.is_struct(one) and pa.types.is_struct(other):
        fields = {field.name: field.type for field in one}
        return pa.struct(fields | {f.name: merged(fields.get(f.name, pa.null()), f.type) for f in other})
    wider = other if one == _SMALL else one if other == _SMALL else None
    return wider if wider in (pa.int64(), pa.float64()) else pa.string()


def final_type(kind: pa.DataType) -> pa.DataType:
    return simple_type(
        without_twins(kind), lambda leaf: {_SMALL: pa.int64(), pa.null(): pa.string()}.get(leaf, leaf)
    )


def without_twins(kind: pa.DataType) -> pa.DataType:
    """DuckDB takes no fields whose names differ only in letter case, and no object without a named field."""
    if pa.types.is_list(kind):
        return pa.list_(without_twins(kind.value_type))
    if not pa.types.is_struct(kind):
        return kind
    first = {field.name.lower(): field for field in reversed(list(kind))}
    kept = [field for field in kind if field.name and first[field.name.lower()].name == field.name]
    return pa.struct({field.name: without_twins(field.type) for field in kept}) if kept else pa.string()


def parsed(text: pa.Array, kind: pa.DataType) -> pa.Array:
    """The array's elements, in the final type or in one with fewer of its fields."""
    try:
        return _transformed(text, kind, "json_transform_strict")
    except MalformedError as error:
        # The strict way sees a field that stands twice, but also minds one that is missing.
        keys = "[json_keys(one) FOR one IN json_extract(text, '$[*]')]"
        any_twice = f"list_bool_or([len(keys) > list_unique(keys) FOR keys IN {keys}])"
        if "duplicate key" in str(error) or _query(text, any_twice).true_count:
            raise MalformedError("an object has one field twice") from None
    return _transformed(text, kind)


def _transformed(text: pa.Array, kind: pa.DataType, function: str = "json_transform") -> pa.Array:
    structure = json.dumps([_to_structure(kind)]).replace("'", "''")
    return _query(text, f"{function}(text, '{structure}')").flatten()


def _checked(kind: pa.DataType, values: pa.Array) -> pa.DataType:
    """The type that the values, which were read as text, really need."""
    if pa.types.is_list(kind):
        return pa.list_(_checked(kind.value_type, values.flatten()))
    if pa.types.is_struct(kind):
        read = dict(zip(values.type.names, values.flatten(), strict=True)) if values.type.num_fields else {}
        return pa.struct({f.name: _checked(f.type, read[f.name]) if f.name in read else f.type for f in kind})
    if kind == _MIXED:
        return pa.struct([]) if pc.all(pc.equal(values, "{}")).as_py() else pa.string()
    if kind not in (_SMALL, pa.float64()):
        return kind
    long = values.filter(pc.match_substring_regex(values, r"^-?\d{16,}$"))
    if (pc.max(pc.abs(long.cast(pa.float64()))).as_py() or 0) < 2**53:
        return kind
    try:
        return long.cast(pa.int64()).type if kind == _SMALL else pa.string()
    except pa.ArrowInvalid:
        return pa.string()


def _from_structure(structure: Any) -> pa.DataType:
    if isinstance(structure, dict):
        return pa.struct({name: _from_structure(each) for name, each in structure.items()})
    return pa.list_(_from_structure(structure[0])) if isinstance(structure, list) else _SURVEYED[structure]


def _to_structure(kind: pa.DataType) -> Any:
    if pa.types.is_struct(kind):
        return {field.name: _to_structure(field.type) for field in kind}
    if pa.types.is_list(kind):
        return [_to_structure(kind.value_type)]
    return next(name for name, own in _NAMES.items() if own == kind)


def _query(text: pa.Array, sql: str) -> pa.Array:
    # Only the tasks that meet JSON need the package.
    import duckdb

    try:
        with _database().cursor() as cursor:
            return pa.table(cursor.from_arrow(pa.table({"text": text})).project(sql))[0].combine_chunks()
    except (duckdb.Error, OSError) as error:
        if found := re.search(r"at byte (\d+) of input: (.*?)\.", str(error)):
            raise MalformedError(found[2], text[0].as_py().encode(), int(found[1])) from None
        raise MalformedError(str(error)) from None


@functools.cache
def _database() -> Any:
    import duckdb

    return duckdb.connect(config=dict(_CONFINED))
