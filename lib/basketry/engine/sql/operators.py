"""Comparisons and choices. Here and in the neighbouring files, TypeError leaves an expression to Spark."""

from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of, with_one_zero
from basketry.engine.arrow_types import lengths_of
from basketry.engine.sql.numbers import alike_numbers, is_number
from basketry.engine.sql.steps import Values
from basketry.engine.sql.zones import instants, is_instant, wall_clock


def compared(function: str, zone: str, *sides: Values) -> Values:
    values = alike(zone, *sides)
    plain = pc.call_function(function, values)
    if not pa.types.is_floating(values[0].type):
        return plain
    # For Spark, NaN equals itself and is above every number.
    nans = [pc.is_nan(each) for each in values]
    return pc.if_else(pc.or_(*nans), pc.call_function(function, nans), plain)


def same(zone: str, left: Values, right: Values) -> Values:
    """Equality under which null is a value."""
    return pc.coalesce(compared("equal", zone, left, right), pc.and_(pc.is_null(left), pc.is_null(right)))


def among(zone: str, constants: pa.Array, values: Values) -> Values:
    values, constants = alike(zone, values, constants)
    found = pc.is_in(with_one_zero(values), with_one_zero(constants))
    # A null in the list might have been the value.
    is_unknown = pc.or_(pc.is_null(values), pc.and_not(constants.null_count > 0, found))
    return pc.if_else(is_unknown, None, found)


def array_contains(lists: pa.Array, value: object) -> pa.Array:
    hits, edges = compared("equal", "UTC", lists.flatten(), pa.scalar(value)), offsets_of(lengths_of(lists))
    found, has_null = (
        np.diff(offsets_of(np.asarray(marks))[edges]) > 0 for marks in (hits.fill_null(False), hits.is_null())
    )
    return pa.array(found, mask=np.asarray(lists.is_null()) | (has_null & ~found))


def chosen(zone: str, *parts: Values) -> Values:
    """CASE, from its conditions and then its values."""
    conditions, values = parts[: len(parts) // 2], alike(zone, *parts[len(parts) // 2 :])
    names = list(map(str, range(len(conditions))))
    return pc.case_when(pc.make_struct(*conditions, field_names=names), *values)


def first_present(zone: str, *values: Values) -> Values:
    return pc.coalesce(*alike(zone, *values))


def furthest(function: str, zone: str, *values: Values) -> Values:
    """greatest and least, which pass over nulls."""

    def further(one: Values, other: Values) -> Values:
        return pc.coalesce(pc.if_else(compared(function, zone, other, one), other, one), one, other)

    return reduce(further, alike(zone, *values))


def joined(function: str, *switches: Values) -> Values:
    return reduce(getattr(pc, function), (each.cast(pa.bool_()) for each in switches))


def alike(zone: str, *values: Values) -> list[Values]:
    """The values in the one type in which Spark would compare them."""
    types = {each.type for each in values} - {pa.null()}
    if all(map(is_number, types)):
        return alike_numbers(*values)
    if any(map(pa.types.is_nested, types)):
        raise TypeError
    if len(types) == 1:
        return [each.cast(*types) for each in values]
    if not all(pa.types.is_timestamp(kind) or pa.types.is_date(kind) for kind in types):
        raise TypeError
    return [(instants if any(map(is_instant, types)) else wall_clock)(each, zone) for each in values]
