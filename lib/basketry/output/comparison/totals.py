"""The counts of each compared row, summed over the segments of each side."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance.baseline import Baseline, Side
from basketry.core.chance.links import repeats_in
from basketry.core.ordering import distinct_rows
from basketry.output.comparison.segments import Segments
from basketry.store.readable import Readable


class Shape(NamedTuple):
    """A table's columns of items, and the names of a share's base and of the share."""

    sides: list[str]
    base: str
    share: str


SHAPES = {
    "rules": Shape(["antecedent", "consequent"], "antecedent_freq", "confidence"),
    "companions": Shape(["item", "companion"], "item_freq", "confidence"),
    "itemsets": Shape(["items"], "baskets", "support"),
    "items": Shape(["item"], "baskets", "support"),
}
_COUNTS = ("freq", "antecedent_freq", "consequent_freq", "expected_freq", "customers", "effective_customers")


class Totals(NamedTuple):
    """For each row. All of these add up over segments, in which a customer counts once each."""

    freq: np.ndarray
    base: np.ndarray
    passes: np.ndarray
    expected: np.ndarray  # 0 for itemsets other than pairs
    plainly_expected: np.ndarray  # the same if all baskets were alike
    customers: np.ndarray
    squares: np.ndarray  # of each customer's baskets


# Some rows' columns of items, their segments' places, and their counts there.
Counted = tuple[pa.Table, np.ndarray, Totals]


def counted_rows(result: Readable, table: str, segments: Segments, baseline: Baseline) -> Iterator[Counted]:
    """In batches, of which there is at least one."""
    stored = "pairs" if result.has("pairs") else "rules" if table == "rules" else "itemsets"
    schema, item_freq = result.schema(stored), baseline.item_freq()
    if table == "items" and "customers" not in schema.names:
        yield _every_item(baseline, item_freq)
        return
    wanted = (
        "items",
        "item",
        "companion",
        "antecedent",
        "consequent",
        *_COUNTS,
        "item_freq",
        "companion_freq",
    )
    names = [name for name in schema.names if name in (*wanted, segments.column, "frequent")]
    for batch in _at_least_one(result.batches(stored, names), schema):
        rows = _only_those_of(table, pa.Table.from_batches([batch]))
        places, freq, base = segments.places(rows), rows["freq"].to_numpy(), SHAPES[table].base
        expected, plainly_expected = _expected(rows, table, places, baseline, item_freq)
        totals = Totals(
            freq,
            segments.baskets[places] if base == "baskets" else rows[base].to_numpy(),
            freq > 0 if table == "items" else rows["frequent"].to_numpy(),
            expected,
            plainly_expected,
            rows["customers"].to_numpy() if "customers" in names else freq,
            freq * repeats_in(rows),
        )
        yield rows.select(SHAPES[table].sides), places, totals


def summed(batches: Iterable[Counted], segments: Segments, named: list[int]) -> tuple[pa.Table, np.ndarray]:
    """Each different row, and its Totals in each named segment and in the rest together."""
    group_of, groups = np.full(len(segments.names) + 1, len(named)), len(named) + 1
    group_of[named] = np.arange(len(named))
    items, sums = [], []
    for rows, places, totals in batches:
        first, numbers = distinct_rows(rows)
        cells = group_of[places] * len(first) + numbers
        items.append(rows.take(first))
        added = [np.bincount(cells, column, groups * len(first)) for column in totals]
        sums.append(np.reshape(added, (len(totals), groups, len(first))))
    # The rows of one rule may lie in several batches.
    joined = pa.concat_tables(items)
    first, numbers = distinct_rows(joined)
    total = np.zeros((len(Totals._fields), groups, len(first)))
    np.add.at(total.T, numbers, np.concatenate(sums, axis=2).T)
    return joined.take(first), total


def _at_least_one(batches: Iterator[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    yield next(batches, pa.RecordBatch.from_pylist([], schema))
    yield from batches


def _only_those_of(table: str, rows: pa.Table) -> pa.Table:
    """Single items are stored among the pairs, or among the itemsets."""
    if "companion" in rows.column_names and table in ("items", "companions"):
        return rows.filter(pc.equal(rows["companion"].is_null(), table == "items"))
    if table != "items":
        return rows
    singles = rows.filter(pc.equal(pc.list_value_length(rows["items"]), 1))
    return singles.add_column(0, "item", pc.list_flatten(singles["items"]))


def _every_item(baseline: Baseline, item_freq: np.ndarray) -> Counted:
    places, items = np.indices(item_freq.shape).reshape(2, -1)
    freq, baskets = item_freq.ravel(), baseline.baskets.sum(axis=1)[places]
    none = np.zeros(len(freq))
    totals = Totals(freq, baskets, freq > 0, none, none, freq, freq)
    return pa.table({"item": baseline.items.take(items)}), places, totals


def _expected(
    rows: pa.Table, table: str, places: np.ndarray, baseline: Baseline, item_freq: np.ndarray
) -> np.ndarray:
    """Two rows: with an allowance for basket size, and without."""
    expected, baskets = np.zeros((2, len(rows))), baseline.baskets.sum(axis=1)[places]
    if table in ("rules", "companions"):
        sides = SHAPES[table].sides
        freqs = [rows[f"{side}_freq"].to_numpy().astype(float) for side in sides]
        expected[:] = freqs[0] * freqs[1] / baskets
        # Format 1 knows no sizes.
        if "expected_freq" in rows.column_names:
            expected[0] = rows["expected_freq"].to_numpy()
    elif table == "itemsets":
        is_pair = pc.list_value_length(rows["items"]).to_numpy() == 2
        ids = pc.index_in(pc.list_flatten(rows["items"].filter(is_pair)), baseline.items)
        # A condensed result of format 1 may lack an item's own count.
        both = ids.fill_null(-1).to_numpy().reshape(-1, 2)
        pairs, both = np.flatnonzero(is_pair)[(both >= 0).all(axis=1)], both[(both >= 0).all(axis=1)]
        left, right = (Side.single(side, item_freq[places[pairs], side]) for side in both.T)
        plainly = left.freq / baskets[pairs] * right.freq
        expected[:, pairs] = baseline.expected_freq(left, right, places[pairs]), plainly
    return expected
