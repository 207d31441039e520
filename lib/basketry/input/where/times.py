"""Reading text as times on the wall clock of one zone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.sql.dates import MONTHS
from basketry.engine.sql.zones import INSTANT, TIME, wall_clock

_MONTH_NUMBERS = {
    name: number
    for number, month in enumerate(map(str.lower, MONTHS), 1)
    for name in (month, month[:3], month[:4], str(number), f"{number:02}")
}
_YEAR, _MONTH, _NAME, _DAY = r"(?P<y>\d{4})", r"(?P<M>\d\d?)", r"(?P<M>[a-z]{3,9})\.?", r"(?P<d>\d\d?)"
_WEEKDAY, _ORDINAL = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", r"(?:st|nd|rd|th|\.)?"
_OFFSET = r"(?P<X>z|utc|gmt|[-+]\d\d(?::?\d\d)?)"
_TIME_OF_DAY = r"(?P<H>\d\d?)(?::(?P<m>\d\d?))?(?::(?P<s>\d\d?)(?:[.,](?P<S>\d+))?)? ?(?P<a>[ap]m)?"
_CLOCK = rf"(?:(?:t|,? +){_TIME_OF_DAY} ?{_OFFSET}?)?"
_CERTAIN = (
    f"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    f"{_WEEKDAY}{_DAY}{_ORDINAL}[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    f"{_WEEKDAY}{_NAME}[-/ ]{_DAY}{_ORDINAL}[-/, ]+{_YEAR}",
    f"{_YEAR}[-/ ]{_NAME}[-/ ]{_DAY}",
    rf"{_YEAR}(?P<M>\d\d)(?P<d>\d\d)",
)
_DAY_FIRST, _MONTH_FIRST = f"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}", f"{_MONTH}[-/.]{_DAY}[-/.]{_YEAR}"
YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}")
_LETTERS = {
    "yy": r"(?P<yy>\d\d)",
    "y": _YEAR,
    "yyyy": _YEAR,
    "MMM": _NAME,
    "MMMM": _NAME,
    "a": "(?P<a>[ap]m)",
}
_LETTERS |= {letter * n: rf"(?P<{letter}>\d\d?)" for letter in "MdHhms" for n in (1, 2)}
_LETTERS |= {"S" * n: r"(?P<S>\d+)" for n in range(1, 10)} | {"E" * n: "[a-z]+" for n in range(1, 5)}
_LETTERS |= {letter * n: _OFFSET for letter in "XZ" for n in (1, 2, 3)}


@dataclass(frozen=True)
class Times:
    """Each form is a regular expression whose groups are named by Spark's pattern letters."""

    forms: tuple[str, ...]
    zone: str

    @staticmethod
    def fitting(sample: Sequence[str], zone: str) -> "Times":
        """Day or month first is certain once the sample has a day past 12."""
        dates = [found for value in sample if (found := YEAR_LAST.match(value))]
        shown = [
            form
            for part, form in enumerate((_DAY_FIRST, _MONTH_FIRST), 1)
            if any(int(date[part]) > 12 for date in dates)
        ]
        forms = (*(shown if len(shown) == 1 else ()), *_CERTAIN)
        return Times(tuple(form + _CLOCK for form in forms), zone)

    @staticmethod
    def of_day(zone: str) -> "Times":
        return Times((_TIME_OF_DAY,), zone)

    @staticmethod
    def in_pattern(pattern: str, zone: str) -> "Times | None":
        """For a pattern such as d/M/y. None if it has a letter that only Spark knows."""
        parts = []
        for token in re.finditer(r"'([^']*)'|([a-zA-Z])\2*|.", pattern):
            if token[2] and (token[0] not in _LETTERS or _LETTERS[token[0]] in parts):
                return None
            parts.append(_LETTERS[token[0]] if token[2] else rf"\Q{token[1] or token[0]}\E")
        form = "".join(parts)
        has_clock = any(f"<{letter}>" in form for letter in "HhmsSaX")
        return Times((form if has_clock else form + _CLOCK,), zone) if "?P<" in form else None

    def __call__(self, text: pa.Array) -> pa.Array:
        times = pa.nulls(len(text), TIME)
        for form in self.forms:
            if times.null_count == text.null_count:
                break
            parts = pc.extract_regex(pc.if_else(times.is_null(), text, None), f"(?i)^{form}$")
            if parts.null_count < len(parts):
                times = pc.coalesce(times, self._assembled(parts))
        return times

    def wanted(self, value: str, column: str) -> str:
        if self.forms == (_TIME_OF_DAY,):
            return "a time of day. For that of a date, compare hour() with a number"
        mark, year = short.groups() if (short := re.match(r"\d\d?([-/.])\d\d?\1(\d+)", value)) else ("/", "")
        form = mark.join(["d", "M", "yy" if len(year) == 2 else "y"])
        return f"a date in a form that is certain. Give its form, as in to_date(`{column}`, '{form}')"

    def _assembled(self, parts: pa.StructArray) -> pa.Array:
        groups = dict(zip((field.name for field in parts.type), parts.flatten(), strict=True))

        def text(name: str, absent: str = "") -> pa.Array:
            return (
                pc.utf8_lower(groups[name]).fill_null("") if name in groups else pa.repeat(absent, len(parts))
            )

        def number(digits: pa.Array) -> np.ndarray:
            return np.asarray(pc.utf8_lpad(digits, 1, "0").cast(pa.int64()))

        named = pc.index_in(text("M", "1"), pa.array(list(_MONTH_NUMBERS)))
        month = np.asarray(pa.array(list(_MONTH_NUMBERS.values())).take(named).fill_null(0))
        year = 2000 + number(text("yy")) if "yy" in groups else number(text("y", "1970"))
        months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (number(text("d", "1")) - 1)
        hour, minute, second = (number(text(name)) for name in ("h" if "h" in groups else "H", "m", "s"))
        is_am, is_pm = (np.asarray(pc.equal(text("a"), half)) for half in ("am", "pm"))
        valid = (month > 0) & (days.astype("M8[M]") == months) & (hour < 24) & (minute < 60) & (second < 60)
        hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, hour)
        fraction = number(pc.utf8_slice_codeunits(pc.utf8_rpad(text("S"), 6, "0"), 0, 6))
        clock = days.astype("M8[us]") + ((hour * 60 + minute) * 60 + second) * 10**6 + fraction
        times = pa.array(clock, TIME, mask=~valid)
        if not (has_offset := pc.not_equal(text("X"), "")).true_count:
            return times
        offset = number(pc.utf8_rpad(pc.replace_substring_regex(text("X"), r"\D", ""), 4, "0"))
        sign = np.where(np.asarray(pc.starts_with(text("X"), "-")), -1, 1)
        minutes = sign * (offset // 100 * 60 + offset % 100)
        instants = pa.array(clock - minutes * 60 * 10**6, INSTANT, mask=~valid)
        return pc.if_else(has_offset, wall_clock(instants, self.zone), times)
