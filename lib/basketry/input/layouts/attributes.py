"""The layout of surveys and records, in which each filled cell is the item `column=value`."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import LabelCounts, cleaned_text, is_blank, written
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input.detect.advice.scoring import attribute_advice
from basketry.input.layouts.cells import Columns, coded_lists
from basketry.input.layouts.selection import Wanted
from basketry.input.readers.text.records import without
from basketry.input.table import find
from basketry.input.values import MISSING
from basketry.input.where import selected

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
# 1,200 may be either of two numbers.
_DECIMAL_COMMA = r"^([-+]?\d+),(\d\d?|\d{4,})$"
_EVERY_VALUE = "all"


@dataclass(frozen=True)
class Attributes:
    origin: str
    names: tuple[str, ...]
    # For some of the columns, the values at which a new bin starts, as they are to be written.
    # With none, each value is an item.
    cuts: dict[str, list[str]]

    def __call__(self, columns: Columns) -> pa.ListArray:
        codes, items = np.empty((len(columns[0]), len(columns)), np.int32), list[pa.Array]()
        before = 0
        for at, (name, column) in enumerate(zip(self.names, columns, strict=True)):
            distinct = column.dictionary_encode()
            items.append(self._items(name, distinct.dictionary))
            places = pa.array(before + np.arange(len(items[-1])), mask=np.asarray(items[-1].is_null()))
            codes[:, at] = places.take(distinct.indices).fill_null(-1)
            before += len(items[-1])
        return without(coded_lists(codes, pa.concat_arrays(items).fill_null("")), codes.max(axis=1) < 0)

    def _items(self, name: str, values: pa.Array) -> pa.StringArray:
        if not (cuts := self.cuts.get(name)):
            items = pc.binary_join_element_wise(name, cleaned_text(written(values)), "=")
            return pc.if_else(is_blank(values), None, items)
        between = (f"{low}<={name}<{high}" for low, high in itertools.pairwise(cuts))
        bins = pa.array([f"{name}<{cuts[0]}", *between, f"{name}>={cuts[-1]}"])
        numbers = _numbers(self.origin, name, values)
        return bins.take(
            pa.array(np.searchsorted(list(map(float, cuts)), numbers, "right"), mask=np.isnan(numbers))
        )

    @property
    def bins(self) -> list[str]:
        """Settings of --bins that give the same items for other rows."""
        settings = {name: ",".join(cuts) + "," * (len(cuts) == 1) for name, cuts in self.cuts.items()}
        return [f"{name}={setting or _EVERY_VALUE}" for name, setting in settings.items()]


def attributes(engine: Engine, wanted: Wanted, columns: list[int]) -> Attributes:
    table, options, names = wanted.table, wanted.options, wanted.table.names
    asked = {
        find(table, name): value.strip() for name, _, value in (each.rpartition("=") for each in options.bins)
    }
    if left_out := [names[at] for at in asked if at not in columns]:
        raise InputError(f"--bins names {left_out[0]!r}, which is not one of the attributes.")
    if advice := attribute_advice({names[at]: table.sample(at) for at in columns if at not in asked}):
        name = advice["basket"][0] if "basket" in advice else advice["bins"][0].rpartition("=")[0]
        raise InputError(
            f"{table.name}: the column {name!r} holds many different numbers, and each would be an item. "
            f"Cut it with --bins, keep each value with --bins {name}={_EVERY_VALUE}, or leave it out with "
            "--basket.",
            {key: (*getattr(options, key), *values) for key, values in advice.items()},
        )
    equal = {at: int(value) for at, value in asked.items() if value.isdecimal() and int(value) > 1}
    cuts = {
        at: _stated_cuts(names[at], value)
        for at, value in asked.items()
        if at not in equal and value != _EVERY_VALUE
    }
    cuts |= _equal_cuts(engine, wanted, equal) if equal else {}
    return Attributes(
        table.name, tuple(names[at] for at in columns), {names[at]: cuts.get(at, []) for at in asked}
    )


def _stated_cuts(name: str, setting: str) -> list[str]:
    cuts = [cut.strip() for cut in setting.removesuffix(",").split(",")]
    are_numbers = (
        pc.all(pc.match_substring_regex(pa.array(cuts), _NUMBER)).as_py() and not setting.isdecimal()
    )
    if not are_numbers or any(float(low) >= float(high) for low, high in itertools.pairwise(cuts)):
        raise InputError(
            f"--bins {name}={setting}: give rising values to cut at, as in {name}=18,65, or a number of "
            f"equally full bins, as in {name}=4. For one cut, write {name}=18, with its comma."
        )
    return cuts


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
        numbers = _numbers(origin, name, column)
        values, counts = np.unique(numbers[~np.isnan(numbers)] + 0.0, return_counts=True)
        found.append(LabelCounts(pa.array(values), counts))
    return found


def _numbers(origin: str, name: str, values: pa.Array) -> np.ndarray:
    """NaN where a value is missing."""
    if not (pa.types.is_integer(values.type) or values.type == pa.float64()):
        text = pc.replace_substring_regex(cleaned_text(values.cast(pa.string())), _DECIMAL_COMMA, r"\1.\2")
        values = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)
        for other in values.filter(pc.invert(pc.match_substring_regex(values, _NUMBER)))[:1].to_pylist():
            raise InputError(
                f"--bins: in {origin}, the column {name!r} holds {other[:60]!r}, which is no plain number."
            )
    return np.asarray(values.cast(pa.float64(), safe=False).fill_null(math.nan))
