"""Which rules or itemsets differ between the segments of a result, from its counts alone."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.ordering import distinct_rows, item_order
from basketry.core.rules.differences import LEVEL, Shares, difference_columns
from basketry.errors import InputError
from basketry.store.readable import Readable

OTHERS = "all the others"
_LISTED_SEGMENTS = 12
# For each table: its columns of items, and the names of a share's base and of the share.
COLUMNS = {
    "rules": (["antecedent", "consequent"], "antecedent_freq", "confidence"),
    "itemsets": (["items"], "baskets", "support"),
}


class Comparison(NamedTuple):
    """The rules, or else the itemsets, of segment `a` against those of `b`. The clearest come first."""

    a: str
    b: str
    table: str
    rows: pa.Table

    @property
    def differing(self) -> int:
        return int(np.sum(self.rows["q_value"].to_numpy() <= LEVEL))


def compare(result: Readable, pairs: Sequence[tuple[Any, Any]]) -> list[Comparison]:
    """Compare each pair of segments, in one read. A second that is None stands for all the others."""
    if not result.manifest.get("by"):
        raise InputError("This result has no segments to compare. Mine it with --by COLUMN.")
    if result.has("companions"):
        raise InputError("Segments are compared by their rules or itemsets. Mine those with `basketry mine`.")
    table = "rules" if result.has("rules") and result.rows("rules") else "itemsets"
    segments = Segments(result, table)
    places = [segments.pair(a, b) for a, b in pairs]
    named = sorted({place for pair in places for place in pair if place is not None})
    items, sums = _summed(result, table, segments, named)

    def compared(a: int, b: int | None) -> Comparison:
        first = sums[:, named.index(a)]
        second = sums.sum(axis=1) - first if b is None else sums[:, named.index(b)]
        names = segments.names[a], OTHERS if b is None else segments.names[b]
        return Comparison(*names, table, _rows(items, table, first, second))

    return [compared(a, b) for a, b in places]


class Segments:
    """A result's segments, by their places in its manifest."""

    def __init__(self, result: Readable, table: str) -> None:
        described = result.manifest["segments"]
        self.column = str(result.manifest["by"])
        self.baskets = np.array([each["baskets"] for each in described])
        written = [None if each["segment"] is None else str(each["segment"]) for each in described]
        self.names = ["null" if name is None else name for name in written]
        # The manifest is JSON, so it has a date or a decimal as text.
        self.values = pa.array(written, pa.string()).cast(result.schema(table).field(self.column).type)

    def places(self, batch: pa.RecordBatch) -> np.ndarray:
        return np.asarray(pc.index_in(batch[self.column], self.values).fill_null(-1))

    def pair(self, a: Any, b: Any) -> tuple[int, int | None]:
        if len(self.names) == 1:
            raise InputError(f"This result has only one segment, {self.names[0]}, so nothing to compare.")
        first, second = self.place(a), None if b is None else self.place(b)
        if first == second:
            raise InputError(f"Both segments are {a}. Name two, or one to compare with {OTHERS}.")
        return first, second

    def place(self, given: Any) -> int:
        with suppress(pa.ArrowException):
            value = pa.array([None if given is None else str(given)], pa.string()).cast(self.values.type)
            if (place := pc.index_in(value, self.values)[0].as_py()) is not None:
                return int(place)
        folded, typed = [name.casefold() for name in self.names], str(given).strip().casefold()
        if folded.count(typed) == 1:
            return folded.index(typed)
        few = len(self.names) <= _LISTED_SEGMENTS
        offered = self.names if few else difflib.get_close_matches(str(given), self.names, 5, 0)
        raise InputError(
            f"There is no segment {given} in {self.column}. "
            f"The {'segments' if few else 'nearest'} are: {', '.join(offered)}."
        )


def _summed(
    result: Readable, table: str, segments: Segments, named: list[int]
) -> tuple[pa.Table, np.ndarray]:
    """Each different rule, and its freq, base and passes in each named segment and in the rest together."""
    sides, base, _ = COLUMNS[table]
    group_of = np.full(len(segments.names) + 1, len(named))
    group_of[named] = np.arange(len(named))
    items, sums = [result.schema(table).empty_table().select(sides)], [np.empty((3, len(named) + 1, 0), int)]
    read = [*sides, "freq", segments.column, "frequent", *[base] * (table == "rules")]
    for batch in result.batches(table, read):
        rows, places = pa.Table.from_batches([batch]).select(sides), segments.places(batch)
        first, numbers = distinct_rows(rows)
        bases = batch[base] if table == "rules" else segments.baskets[places]
        items.append(rows.take(first))
        sums.append(np.zeros((3, len(named) + 1, len(first)), np.int64))
        for total, values in zip(sums[-1], (batch["freq"], bases, batch["frequent"]), strict=True):
            np.add.at(total.ravel(), group_of[places] * len(first) + numbers, np.asarray(values).astype(int))
    # The rows of one rule may lie in several batches.
    joined = pa.concat_tables(items)
    first, numbers = distinct_rows(joined)
    totals = np.zeros((3, len(named) + 1, len(first)), np.int64)
    np.add.at(totals.T, numbers, np.concatenate(sums, axis=2).T)
    return joined.take(first), totals


def _rows(items: pa.Table, table: str, first: np.ndarray, second: np.ndarray) -> pa.Table:
    _, base, share = COLUMNS[table]
    covered = (first[2] + second[2] > 0) & (first[1] > 0) & (second[1] > 0)
    a, b = Shares(*first[:2, covered]), Shares(*second[:2, covered])
    items, columns = items.filter(covered), dict[str, np.ndarray]()
    for side, shares in (("a", a), ("b", b)):
        columns |= {
            f"freq_{side}": shares.freq,
            f"{base}_{side}": shares.base,
            f"{share}_{side}": shares.share,
        }
    columns |= difference_columns(a, b)
    # Many rows share a q_value. Of those, the clearest has the interval that lies furthest from 0.
    doubt = np.minimum(-columns["difference_low"], columns["difference_high"])
    order = np.lexsort([item_order(items), doubt, columns["q_value"]])
    return pa.table(dict(zip(items.column_names, items.columns, strict=True)) | columns).take(order)
