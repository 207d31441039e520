"""Spark's functions on dates and times. A time with no zone stays as written, even in a skipped hour."""

import re
from collections.abc import Callable
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.sql import text
from basketry.engine.sql.numbers import whole
from basketry.engine.sql.steps import Values
from basketry.engine.sql.zones import INSTANT, TIME, instants, is_instant, wall_clock

MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August", "September"]
MONTHS += ["October", "November", "December"]
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_DATE_UNITS, _CLOCK_UNITS = ("year", "quarter", "month", "week"), ("hour", "minute", "second")
_SHORT_UNITS = {"yyyy": "year", "yy": "year", "mm": "month", "mon": "month", "dd": "day"}
_MONTHS_IN, _DAYS_IN = {"year": 12, "month": 1}, {"week": 7, "day": 1}
_NUMBERED: dict[str, Callable[[pa.Array], pa.Array]] = {
    "M": pc.month,
    "d": pc.day,
    "H": pc.hour,
    "h": lambda times: pa.array([12, *range(1, 12)] * 2).take(pc.hour(times)),
    "m": pc.minute,
    "s": pc.second,
}


def clock(zone: str, times: Values) -> Values:
    if not (pa.types.is_timestamp(times.type) or pa.types.is_date(times.type)):
        raise TypeError
    return wall_clock(times, zone)


def date(zone: str, times: Values) -> Values:
    return pc.floor_temporal(clock(zone, times), unit="day").cast(pa.date32())


def timestamp(zone: str, times: Values) -> Values:
    return times if is_instant(times.type) else clock(zone, times)


def datediff(zone: str, end: Values, start: Values) -> Values:
    return pc.days_between(date(zone, start), date(zone, end))


def date_add(sign: int, zone: str, times: Values, days: Values) -> Values:
    days = pc.multiply(whole(pa.int32(), False, days), sign)
    return pc.add(date(zone, times).cast(pa.int32()), days).cast(pa.int32()).cast(pa.date32())


def add_months(zone: str, times: pa.Array, months: int) -> pa.Array:
    return shifted(zone, "month", months, date(zone, times))


def last_day(zone: str, times: pa.Array) -> pa.Array:
    return shifted(zone, "day", -1, add_months(zone, trunc(zone, times, "month"), 1))


def shifted(zone: str, unit: str, count: int, times: pa.Array) -> pa.Array:
    """Plus an interval. Days and months go by the calendar, and shorter units by the time that passes."""
    if unit in _CLOCK_UNITS:
        return pc.add(timestamp(zone, times), timedelta(**{f"{unit}s": count}))
    if unit in _DAYS_IN:
        later = pc.add(clock(zone, times), timedelta(count * _DAYS_IN[unit]))
    elif unit in _MONTHS_IN:
        moments = clock(zone, times).to_numpy(zero_copy_only=False)
        days, months = moments.astype("M8[D]"), moments.astype("M8[M]")
        target = months + count * _MONTHS_IN[unit]
        same_day = np.minimum(target + (days - months), (target + 1).astype("M8[D]") - 1)
        later = pa.array(same_day + (moments - days), TIME)
    else:
        raise TypeError
    return _moved(zone, times, later) if is_instant(times.type) else later.cast(times.type)


def trunc(zone: str, times: pa.Array, unit: str) -> pa.Array:
    if _unit(unit) not in _DATE_UNITS:
        raise TypeError
    return date(zone, date_trunc(zone, date(zone, times), unit))


def date_trunc(zone: str, times: pa.Array, unit: str) -> pa.Array:
    start = pc.floor_temporal(clock(zone, times), unit=_unit(unit))
    if not is_instant(times.type):
        return start
    return instants(start, zone) if _unit(unit) in _DATE_UNITS else _moved(zone, times, start)


def date_format(zone: str, times: pa.Array, pattern: str) -> pa.Array:
    times = clock(zone, times)
    parts = [
        _field(times, token[0]) if token[2] else pa.scalar(token[1] or token[0])
        for token in re.finditer(r"'([^']+)'(?!')|([a-zA-Z\[\]{}#'])\2*|.", pattern, re.DOTALL)
    ]
    return pc.if_else(times.is_valid(), text.concat(*parts), None)


def _field(times: pa.Array, letters: str) -> pa.Array:
    if letters in ("y", "yy", "yyyy"):
        years = pc.utf8_lpad(pc.year(times).cast(pa.string()), len(letters), "0")
        return text.substring(years, -2) if letters == "yy" else years
    if letters[0] in _NUMBERED and len(letters) <= 2:
        return pc.utf8_lpad(_NUMBERED[letters[0]](times).cast(pa.string()), len(letters), "0")
    if letters == "a":
        return pc.if_else(pc.less(pc.hour(times), 12), "AM", "PM")
    if letters[0] not in "ME" or len(letters) > 4:
        raise TypeError
    names, places = (["", *MONTHS], pc.month(times)) if letters[0] == "M" else (_DAYS, pc.day_of_week(times))
    return pa.array([name if len(letters) == 4 else name[:3] for name in names]).take(places)


def _unit(name: str) -> str:
    if (unit := _SHORT_UNITS.get(name.lower(), name.lower())) not in (*_DATE_UNITS, "day", *_CLOCK_UNITS):
        raise TypeError
    return unit


def _moved(zone: str, times: pa.Array, shown: pa.Array) -> pa.Array:
    """The instants at which the clock shows `shown`. In an hour that it shows twice, the offset stays."""
    kept = pc.add(times.cast(INSTANT), pc.subtract(shown, wall_clock(times, zone)))
    return pc.if_else(pc.equal(wall_clock(kept, zone), shown), kept, instants(shown, zone))
