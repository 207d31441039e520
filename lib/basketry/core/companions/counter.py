"""Counting what shares a basket with each item, one item at a time, in one dense row of counts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.customers import Purchases, customer_of_cells
from basketry.core.jit import kernel, step
from basketry.core.occurrences import END, Occurrences, lay_out
from basketry.core.sets import Sets

# A batch has room for this many pairs beside those of its last item.
_BATCH_PAIRS = 2**16
# The rows of `PairCounts.sums`. Those about customers and money are 0 where none are known.
SUMS = 4
FREQ, CUSTOMERS, SQUARES, TICKS = range(SUMS)


class PairCounts(NamedTuple):
    """For each of `items` a set of companions, and for each of those some sums over the baskets with both.

    They are the baskets, their customers, the squares of each customer's baskets, and the companion's ticks.
    """

    items: np.ndarray  # int64
    companions: Sets
    sums: np.ndarray  # int64, with a column for each pair

    @staticmethod
    def of_row(item: int, sums: np.ndarray, min_count: int) -> "PairCounts":
        kept = np.flatnonzero(sums[FREQ] >= min_count)
        return PairCounts(np.array([item], np.int64), Sets.of_rows(kept[np.newaxis]), sums.take(kept, axis=1))

    @property
    def item_of_pairs(self) -> np.ndarray:
        return np.repeat(self.items, self.companions.lengths)

    def filter(self, kept: np.ndarray) -> "PairCounts":
        companions = Sets.of_lengths(self.companions.sums(kept), self.companions.items[kept])
        return PairCounts(self.items, companions, self.sums.compress(kept, axis=1))


class _Sold(NamedTuple):
    """The baskets, and what is known of each of their cells. What is not known is empty."""

    layout: Occurrences
    customer_at: np.ndarray  # int32
    ticks_at: np.ndarray  # int64


class _Row(NamedTuple):
    """One item's counts, by companion."""

    freq: np.ndarray  # int32
    customers: np.ndarray  # int32
    last_customer: np.ndarray  # int32
    last_customers_freq: np.ndarray  # int32
    met: np.ndarray  # int32: the companions whose freq is not 0
    squares: np.ndarray  # int64
    ticks: np.ndarray  # int64


class PairCounter:
    """Baskets of ids below `size`, ready to be counted from any number of threads."""

    def __init__(self, purchases: Purchases, size: int) -> None:
        codes, baskets, ticks_at = np.arange(size), purchases.baskets, np.empty(0, np.int64)
        if purchases.values is not None:
            ticks_at = np.insert(purchases.values, baskets.offsets[1:][baskets.lengths > 0], 0)
        self._size = size
        self._sold = _Sold(lay_out(baskets, codes, size), customer_of_cells(purchases, codes), ticks_at)

    def count(self, shares: Iterable[np.ndarray], min_count: int) -> Iterator[PairCounts]:
        """The pairs of each share's items that reach `min_count`, in bounded batches."""
        row = _Row(*np.zeros((5, self._size + 1), np.int32), *np.zeros((2, self._size + 1), np.int64))
        room = self._size + _BATCH_PAIRS
        ids, sums = np.empty(room, np.int32), np.zeros((SUMS, room), np.int64)
        for share in shares:
            items = share.astype(np.int64)
            while len(items):
                offsets = np.zeros(len(items) + 1, np.int64)
                done = _count(self._sold, min_count, row, PairCounts(items, Sets(offsets, ids), sums))
                end = offsets[done]
                yield PairCounts(
                    items[:done], Sets(offsets[: done + 1], ids[:end].copy()), sums[:, :end].copy()
                )
                items = items[done:]


@kernel
def _count(sold: _Sold, min_count: int, row: _Row, pairs: PairCounts) -> int:
    """Fill in the pairs of as many items as there is room for, and return how many."""
    layout, done, end = sold.layout, 0, 0
    while done < len(pairs.items) and end <= _BATCH_PAIRS:
        item = pairs.items[done]
        baskets = layout.occurrences[layout.starts[item] : layout.starts[item + 1]]
        met = _add_baskets(layout.cells, baskets, row)
        if len(sold.customer_at):
            _add_customers(layout.cells, baskets, sold.customer_at, row)
        if len(sold.ticks_at):
            _add_ticks(layout.cells, baskets, sold.ticks_at, row)
        for at in range(met):
            companion = row.met[at]
            pairs.companions.items[end], pairs.sums[FREQ, end] = companion, row.freq[companion]
            if len(sold.customer_at):
                pairs.sums[CUSTOMERS, end], row.customers[companion] = row.customers[companion], 0
                pairs.sums[SQUARES, end], row.squares[companion] = row.squares[companion], 0
            if len(sold.ticks_at):
                pairs.sums[TICKS, end], row.ticks[companion] = row.ticks[companion], 0
            end += (row.freq[companion] >= min_count) & (companion != item)
            row.freq[companion] = 0
        done += 1
        pairs.companions.offsets[done] = end
    return done


@step
def _add_baskets(cells: np.ndarray, baskets: np.ndarray, row: _Row) -> int:
    met = 0
    for basket in range(len(baskets)):
        at = np.uint64(baskets[basket])
        while cells[at] != END:
            companion = np.uint64(cells[at])
            freq = row.freq[companion]
            row.freq[companion] = freq + 1
            # Writing every time is cheaper than a branch that the processor could not predict.
            row.met[np.uint64(met)] = companion
            met += freq == 0
            at += np.uint64(1)
    return met


@step
def _add_customers(cells: np.ndarray, baskets: np.ndarray, customer_at: np.ndarray, row: _Row) -> None:
    """A customer's baskets come one after another."""
    for basket in range(len(baskets)):
        at = np.uint64(baskets[basket])
        customer = customer_at[at]
        while cells[at] != END:
            companion = np.uint64(cells[at])
            is_same = (row.customers[companion] != 0) & (row.last_customer[companion] == customer)
            earlier = np.int64(row.last_customers_freq[companion]) * is_same
            row.customers[companion] += earlier == 0
            # One basket more raises a square by twice the earlier ones, and one.
            row.squares[companion] += 2 * earlier + 1
            row.last_customer[companion], row.last_customers_freq[companion] = customer, earlier + 1
            at += np.uint64(1)


@step
def _add_ticks(cells: np.ndarray, baskets: np.ndarray, ticks_at: np.ndarray, row: _Row) -> None:
    for basket in range(len(baskets)):
        at = np.uint64(baskets[basket])
        while cells[at] != END:
            row.ticks[np.uint64(cells[at])] += ticks_at[at]
            at += np.uint64(1)
