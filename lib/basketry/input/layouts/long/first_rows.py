"""Values that stand only on a basket's first row, as in a shop's export of orders and in merged cells.

Read as they stand, such columns would cut a long table's baskets to one item, or in two. The top of the
table is judged before the run starts, and the rest as it goes by.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.items.labels import is_blank
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input.columns import in_sql
from basketry.input.detect.advice import first_cells
from basketry.input.layouts.long.filling import basket_starts, from_above
from basketry.input.layouts.selection import Wanted
from basketry.input.table import Cells, is_flat
from basketry.input.values import filled_down, heads_runs
from basketry.options import InputOptions

# A sparse column has so many of its values on first rows, and none elsewhere, only once in 32 times or less.
_BEYOND_CHANCE = 5
# The same, for baskets in a row anywhere in a table of billions.
_LONG_STREAK = 20


class _Suspects(NamedTuple):
    """The columns whose gaps would change the baskets: those of the key, and the others in use."""

    item: int
    key: list[int]
    gapped_key: list[int]
    used: list[int]
    origin: str
    names: list[str]
    options: InputOptions

    @staticmethod
    def of(wanted: Wanted) -> "_Suspects":
        table, options, key = wanted.table, wanted.options, wanted.basket
        item = wanted.columns(options.item, "--item")[0]
        filled = wanted.columns(options.fill_down, "--fill-down")
        tested = wanted.tested
        # A filter may drop the very row that names the customer.
        used = {*tested, *wanted.by_columns, *(wanted.customer if tested else ())} - {*key, item, *filled}
        return _Suspects(
            item,
            key,
            [at for at in key if at not in (*filled, *tested)],
            sorted(at for at in used if is_flat(table.type_of(at))),
            table.name,
            table.names,
            options,
        )

    def refusal(self, found: list[int]) -> InputError:
        names = [self.names[at] for at in found]
        keyless = " AND ".join(f"{in_sql(self.names[at])} IS NOT NULL" for at in found if at in self.key)
        return InputError(
            f"{self.origin}: the column {names[0]!r} is filled only on the first row of each basket, so the "
            "other rows would be taken for having no value.",
            {"fill_down": (*self.options.fill_down, *names)},
            *([{"where": keyless}] if keyless and not self.options.where else []),
        )


def refuse_first_row_values(engine: Engine, wanted: Wanted) -> None:
    table, suspects = wanted.table, _Suspects.of(wanted)
    item, key, used = suspects.item, suspects.key, suspects.used
    counts = {at: sum(map(bool, table.sample(at))) for at in (item, *key, *used)}
    if min(counts.values()) >= counts[item]:
        return
    flat = [at for at, kind in enumerate(table.schema.types) if is_flat(kind) and at not in (*key, item)]
    cells = first_cells(engine, table, [item, *key, *(flat if used else ())])
    cells = {at: list(itertools.compress(own, cells[item])) for at, own in cells.items()}
    whole_keys = [" ".join(parts) * all(parts) for parts in zip(*map(cells.__getitem__, key), strict=True)]
    gaps = [at for at in suspects.gapped_key if not all(cells[at]) and heads_runs(whole_keys)]
    filled = [*wanted.columns(wanted.options.fill_down, "--fill-down"), *gaps]
    baskets = _baskets_of_several([filled_down(cells[at]) if at in filled else cells[at] for at in key])
    lone = {at: _lone_values(cells[at], baskets) for at in flat if used}
    # Where one column is filled just once in every basket, that is the table's habit.
    found = [at for at in used if lone[at] >= (1 if len(baskets) in lone.values() else _BEYOND_CHANCE)]
    if found and any(
        rows[-1] - rows[0] >= len(rows) or any(cells[at][row] for at in found for row in rows[1:])
        for rows in baskets
    ):
        raise InputError(
            f"{table.name}: the column {table.names[found[-1]]!r} is filled on only one row of each basket, "
            "so the basket's other rows would be taken for having no value. Fill it in on every row."
        )
    if gaps or found:
        raise suspects.refusal([*gaps, *found])


def _baskets_of_several(key: list[Sequence[str]]) -> list[list[int]]:
    """The rows of each basket that has more than one."""
    baskets = defaultdict(list)
    for row, parts in enumerate(zip(*key, strict=True)):
        baskets[parts].append(row)
    return [rows for parts, rows in baskets.items() if all(parts) and len(rows) > 1]


def _lone_values(cells: Sequence[str], baskets: list[list[int]]) -> int:
    """How many baskets have one value in the column, or 0 if any has more."""
    counts = [sum(bool(cells[row]) for row in basket) for basket in baskets]
    return sum(counts) if max(counts, default=0) == 1 else 0


def watching_first_rows(wanted: Wanted) -> Callable[[Cells], Cells]:
    """A check of each batch, for such values in a later file or further down."""
    suspects = _Suspects.of(wanted)

    def watched(cells: Cells) -> Cells:
        if cells.keys() >= set(suspects.key) and (found := _only_on_first_rows(suspects, cells)):
            raise suspects.refusal(found)
        return cells

    return watched


def _only_on_first_rows(suspects: _Suspects, cells: Cells) -> list[int]:
    gapped = [at for at in (*suspects.gapped_key, *suspects.used) if at in cells and _has_gaps(cells[at])]
    if not gapped:
        return []
    if suspects.item in cells and cells[suspects.item].null_count:
        cells = {at: cells[at].filter(cells[suspects.item].is_valid()) for at in (*suspects.key, *gapped)}
    key = [from_above(cells[at]) if at in gapped else cells[at] for at in suspects.key]
    starts = np.flatnonzero(basket_starts(key, len(key[0])))
    lengths = np.diff(starts, append=len(key[0]))
    several = np.flatnonzero(lengths > 1)
    if len(several) < _BEYOND_CHANCE:
        return []

    def is_habit(column: int) -> bool:
        filled = ~np.asarray(is_blank(cells[column]))
        is_lone = filled[starts] & (np.add.reduceat(filled, starts, dtype=int) == 1)
        streak = several[_longest_run(is_lone[several])]
        if len(streak) < min(len(several), _LONG_STREAK):
            return False
        # Among rows in any order, each unknown key also follows a known one. Merged cells leave more gaps.
        return column not in suspects.key or filled[starts[streak[0]] : starts[streak[-1]]].mean() < 2 / 3

    return list(filter(is_habit, gapped))


def _has_gaps(column: pa.Array) -> bool:
    return bool(
        column.null_count or (is_text(column.type) and not np.asarray(pc.binary_length(column)).all())
    )


def _longest_run(marks: np.ndarray) -> slice:
    breaks = np.flatnonzero(np.concatenate([[True], ~marks, [True]]))
    longest = np.diff(breaks).argmax()
    return slice(breaks[longest], breaks[longest + 1] - 1)
