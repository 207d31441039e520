"""Spark's operators on Arrow arrays. One that cannot give Spark's answer for some types raises TypeError."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import plain_type, with_one_zero
from basketry.input.values import MISSING
from basketry.input.where.readings import Reading
from basketry.input.where.times import TIME, wall_clock

Values: TypeAlias = pa.Array | pa.Scalar


class Step(NamedTuple):
    """A function, and its arguments: steps, positions of columns, and constants."""

    function: Callable[..., Values]
    arguments: tuple["Step | int | pa.Scalar", ...]


def evaluated(step: "Step | int | pa.Scalar", batch: pa.RecordBatch) -> pa.Array:
    def value(part: Any) -> Values:
        if isinstance(part, Step):
            return part.function(*map(value, part.arguments))
        return decoded(batch[part]) if isinstance(part, int) else part

    found = value(step)
    return pa.repeat(found, len(batch)) if isinstance(found, pa.Scalar) else found


def decoded(values: pa.Array) -> pa.Array:
    return values if values.type == (plain := plain_type(values.type)) else values.cast(plain)


def read(reading: Reading, text: pa.Array) -> pa.Array:
    """Each different text is read once."""
    encoded = text if pa.types.is_dictionary(text.type) else text.dictionary_encode()
    distinct = pc.utf8_trim_whitespace(encoded.dictionary)
    values = reading(distinct)
    return pc.if_else(is_missing(distinct), pa.scalar(None, values.type), values).take(encoded.indices)


def is_missing(text: pa.Array) -> pa.Array:
    words = pa.array([None, *MISSING], pa.string())
    return pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(text)), words)


def compared(function: str, zone: str, left: Values, right: Values) -> Values:
    return pc.call_function(function, [_ordered(each) for each in _alike(zone, left, right)])


def among(zone: str, constants: pa.Array, values: Values) -> Values:
    values, constants = map(_ordered, _alike(zone, values, constants))
    found = pc.is_in(with_one_zero(values), constants)
    # A null in the list might have been the value.
    is_unknown = pc.or_(pc.is_null(values), pc.and_not(constants.null_count > 0, found))
    return pc.if_else(is_unknown, None, found)


def calculated(function: str, *values: Values) -> Values:
    numbers = _alike("UTC", *values)
    if not (pa.types.is_floating(numbers[0].type) or pa.types.is_integer(numbers[0].type)):
        raise TypeError
    if function == "divide":
        numbers = [number.cast(pa.float64(), safe=False) for number in numbers]
        numbers[1] = pc.if_else(pc.equal(numbers[1], 0), None, numbers[1])
    return pc.call_function(function, numbers)


def chosen(zone: str, *parts: Values) -> Values:
    """CASE, from its conditions and then its values."""
    conditions, values = parts[: len(parts) // 2], _alike(zone, *parts[len(parts) // 2 :])
    return pc.case_when(
        pc.make_struct(*conditions, field_names=list(map(str, range(len(conditions))))), *values
    )


def joined(function: str, *switches: Values) -> Values:
    return reduce(getattr(pc, function), (each.cast(pa.bool_()) for each in switches))


def converted(to: pa.DataType, zone: str, values: Values) -> Values:
    """A cast to a date, a timestamp or a double."""
    if pa.types.is_floating(to):
        return _double(values)
    if not (pa.types.is_timestamp(values.type) or pa.types.is_date(values.type)):
        raise TypeError
    times = wall_clock(values, zone)
    return times if to == TIME else pc.floor_temporal(times, unit="day").cast(to)


def _alike(zone: str, *values: Values) -> list[Values]:
    """The values in the one type in which Spark would compare them."""
    types = [each.type for each in values if not pa.types.is_null(each.type)]
    if all(pa.types.is_timestamp(kind) or pa.types.is_date(kind) for kind in types) and types:
        return [each if set(types) == {pa.date32()} else wall_clock(each, zone) for each in values]
    if any(map(pa.types.is_floating, types)):
        return [_double(each) for each in values]
    if all(map(pa.types.is_integer, types)):
        return [each.cast(pa.int64()) for each in values]
    if all(pa.types.is_integer(kind) or pa.types.is_decimal(kind) for kind in types):
        scale = max(getattr(kind, "scale", 0) for kind in types)
        return [each.cast(pa.decimal256(76, scale)) for each in values]
    if len(set(types)) > 1:
        raise TypeError
    return [each.cast(types[0]) for each in values]


def _double(values: Values) -> Values:
    # Arrow's own way from a decimal does not give the nearest double.
    return (values.cast(pa.string()) if pa.types.is_decimal(values.type) else values).cast(
        pa.float64(), safe=False
    )


def _ordered(values: Values) -> Values:
    """For Spark, NaN equals itself and is above every number."""
    return pc.if_else(pc.is_nan(values), np.inf, values) if pa.types.is_floating(values.type) else values
