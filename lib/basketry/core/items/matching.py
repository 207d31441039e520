"""Matching values of one source with those of another, whose type may differ."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import NO_ITEM, is_text
from basketry.core.items.labels import as_items, written


def places_by_value(values: pa.Array, known: pa.Array) -> np.ndarray:
    """Where each value stands in `known`, or NO_ITEM. 1.0 and "1" are 1, and 1.9 is not. Null finds null."""
    if is_text(known.type) and pa.types.is_temporal(values.type):
        same_known, same_values = _in_type(known, values.type), values
    else:
        same_known, same_values = known, _in_type(values, known.type)
    places = pc.index_in(same_values, same_known, skip_nulls=True)
    null_place = pc.index(known.is_null(), True).as_py()
    return np.asarray(pc.if_else(values.is_null(), null_place, places).fill_null(NO_ITEM))


def _in_type(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """With null for each value that the type cannot hold exactly."""
    if values.type == kind:
        return values
    if pa.types.is_decimal(values.type) or pa.types.is_decimal(kind):
        # Arrow's casts to a decimal go by the type's digits, and not by the value's.
        values = pc.replace_substring_regex(written(values), r"\.0+$", "")
    converted = as_items(values, kind)
    if is_text(values.type) and pa.types.is_timestamp(kind):
        # Arrow reads a time with an offset only into a type with a zone, and one without only into the other.
        return pc.coalesce(
            converted, as_items(values, pa.timestamp(kind.unit, None if kind.tz else "UTC")).cast(kind)
        )
    if is_text(values.type) or is_text(kind) or pa.types.is_null(values.type):
        return converted
    return pc.if_else(pc.equal(as_items(converted, values.type), values), converted, None)
