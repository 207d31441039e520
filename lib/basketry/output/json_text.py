"""Arrow columns as JSON text, a whole column at a time."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from basketry.output.labels import as_text, with_values


def json_text(column: pa.Array) -> pa.Array:
    """Each value as strict JSON, in which infinity and NaN can only be null."""
    if pa.types.is_list(column.type):
        inner = pc.binary_join(with_values(column, json_text(column.flatten())), ", ")
        text = joined("[", inner, "]")
    elif pa.types.is_floating(column.type):
        text = as_text(pc.if_else(pc.is_finite(column), column, None))
    elif pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
        text = as_text(column)
    else:
        # Names repeat, so Python only has to quote the distinct ones.
        names = as_text(column).dictionary_encode()
        quoted = [json.dumps(name, ensure_ascii=False) for name in names.dictionary.to_pylist()]
        text = pa.array(quoted, pa.string()).take(names.indices)
    return text.fill_null("null")


def joined(*parts: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def concatenated(lines: pa.Array) -> pa.Buffer:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()
