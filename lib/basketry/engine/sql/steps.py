"""A compiled expression, as the tasks evaluate it."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import plain_type

Values: TypeAlias = pa.Array | pa.Scalar
Compiled: TypeAlias = "Step | int | pa.Scalar"


class Step(NamedTuple):
    """A function, and its arguments: steps, positions of columns, and constants."""

    function: Callable[..., Values]
    arguments: tuple[Compiled, ...]


def evaluated(step: Compiled, batch: pa.RecordBatch) -> pa.Array:
    def value(part: Compiled) -> Values:
        if isinstance(part, Step):
            return part.function(*map(value, part.arguments))
        return decoded(batch[part]) if isinstance(part, int) else part

    return as_array(value(step), len(batch))


def decoded(values: pa.Array) -> pa.Array:
    return values if values.type == (plain := plain_type(values.type)) else values.cast(plain)


def as_array(values: Values, length: int) -> pa.Array:
    return pa.repeat(values, length) if isinstance(values, pa.Scalar) else values


def by_settings(function: Callable[..., pa.Array], values: Values, *settings: Values) -> pa.Array:
    """Call a function whose later arguments are single Python values, once for each set of them."""
    length = max(len(each) for each in (values, *settings) if isinstance(each, pa.Array))
    values, places, parts = as_array(values, length), [], []
    if all(isinstance(each, pa.Scalar) and each.is_valid for each in settings):
        return function(values, *map(_setting, settings))
    columns = {str(at): as_array(each, length) for at, each in enumerate(settings)}
    rows = pa.table(columns | {"row": np.arange(length)}).drop_null()
    groups = rows.group_by(list(columns), use_threads=False).aggregate([("row", "list")])
    for own, *setting in zip(groups["row_list"], *(groups[name] for name in columns), strict=True):
        places.append(own.values)
        parts.append(function(values.take(own.values), *map(_setting, setting)))
    if not parts:
        # Any settings will do to learn the type of the answer.
        return pa.nulls(
            length, function(values, *(_setting(pa.scalar(1).cast(s.type)) for s in settings)).type
        )
    return pa.concat_arrays(parts).take(pc.index_in(np.arange(length), pa.concat_arrays(places)))


def _setting(value: pa.Scalar) -> object:
    """A count that was read from text comes as a double."""
    setting = value.as_py()
    return int(setting) if isinstance(setting, float) and setting.is_integer() else setting
