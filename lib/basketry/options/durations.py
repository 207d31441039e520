"""A length of time as users write it: 14d, 90 minutes, or a plain number."""

import datetime
import re
from fractions import Fraction
from typing import Any, NamedTuple

from basketry.options.parsers import number

_SECONDS: dict[tuple[str, ...], Fraction | int] = {
    ("ms", "millisecond"): Fraction(1, 1000),
    ("s", "sec", "second"): 1,
    ("m", "min", "minute"): 60,
    ("h", "hr", "hour"): 3600,
    ("d", "day"): 86_400,
    ("w", "week"): 7 * 86_400,
}
_UNITS = {name: seconds for names, seconds in _SECONDS.items() for name in names}


class Duration(NamedTuple):
    amount: Fraction
    # Without a unit, the amount is in the numbers of the time's own column.
    is_seconds: bool

    @staticmethod
    def of(text: str) -> "Duration":
        found = re.fullmatch(r"([-+\d.]+(?:[eE][-+]?\d+)?) *([a-zA-Z]*)", text)
        # A capital M is more often months than minutes.
        unit = found[2].lower() if found and found[2] != "M" else "?"
        seconds = _UNITS.get(unit) or _UNITS.get(unit.removesuffix("s"))
        if not found or (unit and not seconds):
            raise ValueError(
                "expected a number, or a time in s, min, h, d or w, such as 14d. Months and years differ in "
                "length, so write 30d or 365d."
            )
        return Duration(number(found[1]) * (seconds or 1), bool(unit))

    def exceeds(self, other: "Duration") -> bool:
        return self.is_seconds == other.is_seconds and self.amount > other.amount


def duration(value: Any) -> str:
    """The checked text, which is what a manifest keeps."""
    is_delta = isinstance(value, datetime.timedelta)
    Duration.of(text := f"{value.total_seconds()}s" if is_delta else str(value).strip())
    return text
