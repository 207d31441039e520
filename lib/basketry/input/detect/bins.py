"""Where the numbers of an attribute table are cut."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from basketry.core.items.labels import LabelCounts, written
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input.detect.advice.wide import attribute_advice
from basketry.input.layouts.attributes import EVERY_VALUE, as_numbers
from basketry.input.layouts.selection import Wanted
from basketry.input.table import find, is_flat
from basketry.input.where import selected


def planned_bins(engine: Engine, wanted: Wanted, columns: list[int]) -> tuple[str, ...]:
    """Settings of --bins that give the same items for any rows."""
    table, options, names = wanted.table, wanted.options, wanted.table.names
    asked = {
        find(table, name): value.strip() for name, _, value in (each.rpartition("=") for each in options.bins)
    }
    if left_out := [names[at] for at in asked if at not in columns]:
        raise InputError(f"--bins names {left_out[0]!r}, which is not one of the attributes.")
    if advice := attribute_advice(
        {names[at]: table.sample(at) for at in columns if at not in asked and is_flat(table.type_of(at))}
    ):
        name = advice["basket"][0] if "basket" in advice else advice["bins"][0].rpartition("=")[0]
        raise InputError(
            f"{table.name}: the column {name!r} holds many different numbers, and each would be an item. "
            f"Cut it with --bins, keep each value with --bins {name}={EVERY_VALUE}, or leave it out with "
            "--basket.",
            {key: (*getattr(options, key), *values) for key, values in advice.items()},
        )
    equal = {at: int(value) for at, value in asked.items() if value.isdecimal() and int(value) > 1}
    cuts = _equal_cuts(engine, wanted, equal) if equal else {}
    for at in equal:
        own = cuts.get(at, [])
        asked[at] = ",".join(own) + "," * (len(own) == 1) or EVERY_VALUE
    return tuple(f"{names[at]}={setting}" for at, setting in asked.items())


def _equal_cuts(engine: Engine, wanted: Wanted, bins: dict[int, int]) -> dict[int, list[str]]:
    """Cuts among the values of all the rows that pass, so that any engine and any split finds the same."""
    table = wanted.table
    rows = selected(engine, table, list(bins), where=wanted.options.where)[0]
    count = partial(_counted, table.name, [table.names[at] for at in bins])
    parts = (
        rows.map(count).pipe(lambda counts: [list(map(LabelCounts.sum, zip(*counts, strict=True)))]).collect()
    )
    cuts = {}
    for at, own in zip(bins, zip(*filter(None, parts), strict=True), strict=False):
        values, counts = LabelCounts.sum(own).sorted()
        below = np.cumsum(counts) - counts
        # Each cut is the value with most nearly the right share of the rows below it.
        shares = counts.sum() * np.arange(1, min(bins[at], len(values))) / min(bins[at], len(values) or 1)
        after = np.clip(np.searchsorted(below, shares), 1, max(len(values) - 1, 1))
        nearest = after - ((after > 1) & (shares - below[after - 1] < below[after] - shares))
        cuts[at] = written(values.take(np.unique(nearest))).to_pylist()
    return cuts


def _counted(origin: str, names: Sequence[str], rows: pa.RecordBatch) -> list[LabelCounts]:
    found = []
    for name, column in zip(names, rows.columns, strict=True):
        numbers = as_numbers(origin, name, column)
        values, counts = np.unique(numbers[~np.isnan(numbers)] + 0.0, return_counts=True)
        found.append(LabelCounts(pa.array(values), counts))
    return found
