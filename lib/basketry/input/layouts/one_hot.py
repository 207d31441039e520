"""The layout with a column for each item."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.layouts.cells import Columns, coded_lists
from basketry.input.values import FALSE, MISSING, TOTALS, TRUE, WRITTEN_NO, counts_up, is_key_name
from basketry.options import InputOptions

_MANY_VALUES = 10


@dataclass(frozen=True)
class OneHot:
    origin: str
    names: tuple[str, ...]

    def __call__(self, columns: Columns) -> pa.ListArray:
        present = np.empty((len(columns), len(columns[0])), bool)
        texts = [at for at, column in enumerate(columns) if pa.types.is_string(column.type)]
        if texts:
            # All at once, since there may be thousands of columns with two values between them.
            distinct = pa.concat_arrays([columns[at] for at in texts]).dictionary_encode(
                null_encoding="encode"
            )
            truths = [_truth(value or "") for value in distinct.dictionary.to_pylist()]
            if None in truths:
                at = int(np.argmax(np.asarray(distinct.indices) == truths.index(None)))
                raise self._no_mark(self.names[texts[at // len(columns[0])]], distinct[at].as_py())
            present[texts] = np.array(truths, bool)[np.asarray(distinct.indices)].reshape(len(texts), -1)
        for at in set(range(len(columns))).difference(texts):
            marks = columns[at]
            if not pa.types.is_boolean(marks.type):
                marks = pc.greater(marks.cast(pa.float64(), safe=False), 0)
            present[at] = np.asarray(marks.fill_null(False))
        codes = np.where(present.T, np.arange(len(columns), dtype=np.int32), np.int32(-1))
        return coded_lists(codes, pa.array(self.names))

    def _no_mark(self, name: str, value: str) -> InputError:
        return InputError(
            f"{self.origin}: the column {name!r} holds {value[:60]!r}, which is not 0/1, true/false, yes/no "
            "or a quantity. If the column is not an item, name it with --basket."
        )


def one_hot(table: Table, columns: list[int], options: InputOptions) -> OneHot:
    names = table.names
    if len({names[at] for at in columns}) < len(columns):
        twice = next(names[at] for at in columns if names.count(names[at]) > 1)
        raise InputError(f"{table.name} has several columns named {twice!r}. Rename all but one.")
    samples = {at: [] if pa.types.is_boolean(table.type_of(at)) else table.sample(at) for at in columns}
    switches = sum(len(set(sample)) <= 2 for sample in samples.values())
    others = [
        at
        for at, sample in samples.items()
        if not _holds_marks(table.type_of(at), sample)
        or _is_bookkeeping(names[at], sample, among_switches=2 * switches > len(columns))
    ]
    others = others or _sum_column(samples)
    if others:
        raise InputError(
            f"{table.name}: the column {names[others[0]]!r} does not look like an item. Name it, and "
            "any other such column, with --basket.",
            {"basket": (*options.basket, *(names[at] for at in others))},
        )
    return OneHot(table.name, tuple(names[at] for at in columns))


def writes_zeros(samples: Sequence[list[str]]) -> bool:
    """Whether every column is filled in for the same rows, and some with a zero. A pivot table has gaps."""
    values = {value.casefold() for value in set().union(*samples)}
    return len(set(map(len, samples))) == 1 and not values.isdisjoint(WRITTEN_NO)


def _holds_marks(kind: pa.DataType, sample: list[str]) -> bool:
    if pa.types.is_string(kind):
        # One bad cell among marks is refused for what it is, as the rows are read.
        return 2 * sum(count for value, count in Counter(sample).items() if _truth(value) is None) <= len(
            sample
        )
    tests = (pa.types.is_boolean, pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def _is_bookkeeping(name: str, sample: list[str], among_switches: bool) -> bool:
    """An id or a total would pass for a quantity, and so for an item in every basket."""
    distinct = len(set(sample))
    if name.casefold() in TOTALS:
        return True
    if distinct <= 2:
        return False
    # A last row may be a footer.
    return (
        (is_key_name(name) and distinct > len(sample) // 2)
        or counts_up(sample[:-1] if len(sample) > 4 else sample, least=3 if among_switches else 4)
        or (
            (among_switches + (distinct == len(sample) > 4) + (distinct > _MANY_VALUES)) > 1
            and all(map(_truth, sample[1:]))
        )
    )


def _sum_column(samples: dict[int, list[str]]) -> list[int]:
    """The last column, if it counts the marks in the others. A last row of sums may stand below all."""
    *items, last = samples
    if len(items) < 2 or len(set(samples[last])) <= 2 or not all(map(str.isdecimal, samples[last])):
        return []
    marks = sum(count for at in items for cell, count in Counter(samples[at]).items() if _truth(cell))
    *counts, corner = map(int, samples[last])
    is_sum = marks == sum(counts) + corner or (sum(counts) == corner and marks - len(items) <= corner < marks)
    return [last] if is_sum else []


def _truth(value: str) -> bool | None:
    word = value.strip().casefold()
    if word in TRUE or word in FALSE or word in MISSING:
        return word in TRUE
    with suppress(ValueError):
        if math.isfinite(quantity := float(word.replace(",", "."))):
            return quantity > 0
    return None
