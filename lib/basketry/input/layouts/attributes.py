"""The layout of surveys and records, in which each filled cell is the item `column=value`."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import cleaned_text, is_blank, written
from basketry.errors import InputError
from basketry.input.layouts.cells import Columns, coded_lists
from basketry.input.readers.text.records import without
from basketry.input.values import MISSING

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
# 1,200 may be either of two numbers.
_DECIMAL_COMMA = r"^([-+]?\d+),(\d\d?|\d{4,})$"
EVERY_VALUE = "all"


@dataclass(frozen=True)
class Attributes:
    origin: str
    names: tuple[str, ...]
    # For some of the columns, the values at which a new bin starts, as they are to be written.
    cuts: dict[str, list[str]]

    @staticmethod
    def of(origin: str, names: Sequence[str], bins: Sequence[str]) -> "Attributes":
        settings = (each.rpartition("=") for each in bins)
        cuts = {name: _stated_cuts(name, setting) for name, _, setting in settings if setting != EVERY_VALUE}
        return Attributes(origin, tuple(names), cuts)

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
        numbers = as_numbers(self.origin, name, values)
        return bins.take(
            pa.array(np.searchsorted(list(map(float, cuts)), numbers, "right"), mask=np.isnan(numbers))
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


def as_numbers(origin: str, name: str, values: pa.Array) -> np.ndarray:
    """NaN where a value is missing."""
    if not (pa.types.is_integer(values.type) or values.type == pa.float64()):
        text = pc.replace_substring_regex(cleaned_text(values.cast(pa.string())), _DECIMAL_COMMA, r"\1.\2")
        values = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(MISSING)), None, text)
        for other in values.filter(pc.invert(pc.match_substring_regex(values, _NUMBER)))[:1].to_pylist():
            raise InputError(
                f"--bins: in {origin}, the column {name!r} holds {other[:60]!r}, which is no plain number."
            )
    return np.asarray(values.cast(pa.float64(), safe=False).fill_null(math.nan))
