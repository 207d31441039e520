"""Telling the marks of a one-hot table from its ids, totals and other columns."""

from collections import Counter

import pyarrow as pa

from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.values import TOTALS, WRITTEN_NO, counts_up, is_key_name, truth_of
from basketry.options import InputOptions

_MANY_VALUES = 10


def refuse_other_columns(table: Table, columns: list[int], options: InputOptions) -> None:
    names = table.names
    name, count = Counter(names[at] for at in columns).most_common(1)[0]
    if count > 1:
        raise InputError(f"{table.name} has several columns named {name!r}. Rename all but one.")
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


def writes_zeros(table: Table, columns: list[int]) -> bool:
    """Whether every column is filled in for the same rows, and some with a zero. A pivot table has gaps."""
    samples = list(map(table.sample, columns))
    values = {value.casefold() for value in set().union(*samples)}
    return len(set(map(len, samples))) == 1 and not values.isdisjoint(WRITTEN_NO)


def _holds_marks(kind: pa.DataType, sample: list[str]) -> bool:
    if pa.types.is_string(kind):
        # One bad cell among marks is refused for what it is, as the rows are read.
        return 2 * sum(count for value, count in Counter(sample).items() if truth_of(value) is None) <= len(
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
            and all(map(truth_of, sample[1:]))
        )
    )


def _sum_column(samples: dict[int, list[str]]) -> list[int]:
    """The last column, if it counts the marks in the others. A last row of sums may stand below all."""
    *items, last = samples
    if len(items) < 2 or len(set(samples[last])) <= 2 or not all(map(str.isdecimal, samples[last])):
        return []
    marks = sum(count for at in items for cell, count in Counter(samples[at]).items() if truth_of(cell))
    *counts, corner = map(int, samples[last])
    is_sum = marks == sum(counts) + corner or (sum(counts) == corner and marks - len(items) <= corner < marks)
    return [last] if is_sum else []
