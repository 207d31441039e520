"""Times and gaps as whole ticks, so that comparing them is exact."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
import pyarrow as pa

from basketry.core.sequences.miner.state import NO_LIMIT, Gaps
from basketry.errors import InputError
from basketry.options import flag
from basketry.options.durations import Duration

# Timestamps come in microseconds, and gaps between fractional numbers are taken to a millionth.
_MILLION = 10**6
_LONGEST_GAP = 2**61


def gaps_of(durations: Mapping[str, Duration], time: pa.Field | None) -> Gaps:
    """The bounds in ticks of this column. With no column, a step is a tick."""
    kind, ticks = time.type if time else pa.int64(), {}
    per_unit = Fraction(1, 86_400) if pa.types.is_date(kind) else 1 if pa.types.is_integer(kind) else _MILLION
    for name, (amount, is_seconds) in durations.items():
        if is_seconds and not pa.types.is_temporal(kind):
            unit = f"{time.name} holds plain numbers" if time else "without --time, gaps are counted in steps"
            raise InputError(f"{flag(name)} has a unit of time, but {unit}. Give it as a plain number too.")
        if amount and not is_seconds and time and pa.types.is_temporal(kind):
            raise InputError(
                f"{flag(name)} needs a unit, since {time.name} holds dates or times: s, min, h, d or w.",
                {name: f"{float(amount):g}d"},
            )
        if pa.types.is_floating(kind) and amount and not 1 <= amount * per_unit < _LONGEST_GAP:
            raise InputError(f"{flag(name)} must be from 1e-6 to 2e12. Scale the time, in --time, to fit.")
        ticks[name] = min((math.ceil if name == "min_gap" else math.floor)(amount * per_unit), NO_LIMIT)
    return Gaps(**ticks)


def in_order(times: np.ndarray) -> np.ndarray:
    """Integers that sort as the times do."""
    return _flipped((times + 0.0).view(np.int64)) if times.dtype == float else times


def fractions_as_ticks(ordered: np.ndarray) -> np.ndarray:
    """Ticks for fractional times that went through `in_order`. Only the differences of near ones hold."""
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.nan_to_num(np.diff(times := _flipped(ordered).view(float), prepend=times[:1]) * _MILLION)
    return np.cumsum(np.where(gaps > 0, gaps.round().clip(1, _LONGEST_GAP), 0).astype(np.int64))


def _flipped(bits: np.ndarray) -> np.ndarray:
    # The bits of a negative float grow as it falls.
    return np.asarray(bits ^ ((bits >> 63) & NO_LIMIT))
