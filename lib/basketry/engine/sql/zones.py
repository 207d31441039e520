"""Time zones: their names, and the way from an instant to a clock's time and back, as Java goes it."""

import os
import re
import time
import zoneinfo
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError

TIME, INSTANT = pa.timestamp("us"), pa.timestamp("us", "UTC")
# A fixed offset, as Java may write it.
_OFFSET = re.compile(r"(?:GMT|UTC?)?([-+])(\d\d?)(?::?(\d\d))?|Z|UTC?")
# Arrow knows no summer time after this year.
_LAST_YEAR = 2037


def machine_zone() -> str:
    """The zone that Spark would take by default, from TZ or from /etc/localtime."""
    given = os.environ.get("TZ", "/etc/localtime").lstrip(":")
    name = (os.path.realpath(given) if os.path.isabs(given) else given).split("zoneinfo/")[-1]
    # Java takes GMT+8 to lie east of Greenwich, but leaves UTC+8 to the C library, for which it lies west.
    if (name.startswith("GMT") and _OFFSET.fullmatch(name)) or _is_known(name):
        return name
    if os.path.isfile(given) and (original := _original_of(Path(given).read_bytes())):
        return original
    return name if time.daylight else time.strftime("%z")


def is_instant(kind: pa.DataType) -> bool:
    return bool(getattr(kind, "tz", None))


def wall_clock(times: pa.Array, zone: str) -> pa.Array:
    """Dates and timestamps of any kind, as a clock in the zone shows them."""
    plain = times.cast(TIME, safe=False)
    return pc.add(plain, _offsets(plain, zone)) if is_instant(times.type) else plain


def instants(times: pa.Array, zone: str) -> pa.Array:
    """When a clock in the zone shows these times. At a change of clocks, the earlier offset counts."""
    plain = times.cast(TIME, safe=False)
    if is_instant(times.type):
        return plain.cast(INSTANT)
    before, after = (
        pc.subtract(plain, _offsets(pc.add(plain, timedelta(days)), zone)).cast(INSTANT) for days in (-1, 1)
    )
    is_after = pc.and_not(*(pc.equal(wall_clock(each, zone), plain) for each in (after, before)))
    return pc.if_else(is_after, after, before)


def _offsets(utc: pa.Array, zone: str) -> pa.Array:
    if fixed := _OFFSET.fullmatch(zone):
        offset = timedelta(hours=int(fixed[2] or 0), minutes=int(fixed[3] or 0))
        return pa.scalar(-offset if fixed[1] == "-" else offset)
    if isinstance(utc, pa.Scalar):
        return _offsets(pa.repeat(utc, 1), zone)[0]
    if not _is_known(zone):
        raise InputError(
            f"The time zone {zone!r} is not known. Give one such as America/New_York, in the variable TZ or "
            "in spark.sql.session.timeZone."
        )
    times = utc.fill_null(0).to_numpy().copy()
    if len(far := np.flatnonzero(times >= np.datetime64(f"{_LAST_YEAR + 1}"))):
        times[far] -= _back_to_known_years(times[far].astype("M8[M]"))
    near = pa.array(times, pa.timestamp("us", zone))
    return pc.subtract(pc.local_timestamp(near), near.cast(TIME))


def _back_to_known_years(months: np.ndarray) -> np.ndarray:
    """The days back to the same month of a year that Arrow knows, in which it starts on the same weekday."""
    known = np.datetime64(f"{_LAST_YEAR}-01") + months.astype(np.int64) % 12 - 12 * np.arange(12)[:, None]
    days = months.astype("M8[D]") - known.astype("M8[D]")
    return np.choose(np.argmax(days.astype(np.int64) % 7 == 0, axis=0), days)


def _is_known(zone: str) -> bool:
    try:
        pc.local_timestamp(pa.scalar(0, pa.timestamp("s", zone)))
    except pa.ArrowInvalid:
        return False
    return bool(zone)


def _original_of(content: bytes) -> str | None:
    """The zone of which a file is a copy, as a container's /etc/localtime often is."""
    for name in sorted(zoneinfo.available_timezones() - {"localtime"}):
        for folder in zoneinfo.TZPATH:
            if (path := Path(folder, name)).is_file() and path.read_bytes() == content:
                return name
    return None
