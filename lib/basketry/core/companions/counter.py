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


class PairCounts(NamedTuple):
    """For each of `items` a set of companions, and for each of those the baskets and customers with both."""

    items: np.ndarray  # int64
    companions: Sets
    freq: np.ndarray  # int64
    customers: np.ndarray  # int64, and zeros if no customers are known

    @staticmethod
    def of_row(item: int, freq: np.ndarray, customers: np.ndarray, min_count: int) -> "PairCounts":
        kept = np.flatnonzero(freq >= min_count)
        companions = Sets.of_rows(kept[np.newaxis])
        return PairCounts(np.array([item], np.int64), companions, freq[kept], customers[kept])

    @property
    def item_of_pairs(self) -> np.ndarray:
        return np.repeat(self.items, self.companions.lengths)

    def filter(self, kept: np.ndarray) -> "PairCounts":
        companions = Sets.of_lengths(self.companions.sums(kept), self.companions.items[kept])
        return PairCounts(self.items, companions, self.freq[kept], self.customers[kept])


class _Row(NamedTuple):
    """One item's counts, by companion."""

    freq: np.ndarray  # int32
    customers: np.ndarray  # int32
    last_customer: np.ndarray  # int32
    met: np.ndarray  # int32: the companions whose freq is not 0


class PairCounter:
    """Baskets of ids below `size`, ready to be counted from any number of threads."""

    def __init__(self, purchases: Purchases, size: int) -> None:
        codes = np.arange(size)
        self._size, self._layout = size, lay_out(purchases.baskets, codes, size)
        self._customer_at = customer_of_cells(purchases, codes)

    def count(self, shares: Iterable[np.ndarray], min_count: int) -> Iterator[PairCounts]:
        """The pairs of each share's items that reach `min_count`, in bounded batches."""
        row = _Row(*np.zeros((4, self._size + 1), np.int32))
        room = self._size + _BATCH_PAIRS
        for share in shares:
            items = share.astype(np.int64)
            while len(items):
                companions = Sets(np.zeros(len(items) + 1, np.int64), np.empty(room, np.int32))
                pairs = PairCounts(items, companions, np.empty(room, np.int64), np.empty(room, np.int64))
                done = _count(self._layout, self._customer_at, min_count, row, pairs)
                # Copies, so that a small batch does not keep all that room.
                ids, freq, customers = (
                    each[: companions.offsets[done]].copy()
                    for each in (companions.items, pairs.freq, pairs.customers)
                )
                yield PairCounts(items[:done], Sets(companions.offsets[: done + 1], ids), freq, customers)
                items = items[done:]


@kernel
def _count(layout: Occurrences, customer_at: np.ndarray, min_count: int, row: _Row, pairs: PairCounts) -> int:
    """Fill in the pairs of as many items as there is room for, and return how many."""
    done = end = 0
    while done < len(pairs.items) and end <= _BATCH_PAIRS:
        item = pairs.items[done]
        baskets = layout.occurrences[layout.starts[item] : layout.starts[item + 1]]
        met = _add_baskets(layout.cells, baskets, row)
        if len(customer_at):
            _add_customers(layout.cells, baskets, customer_at, row)
        for at in range(met):
            companion = row.met[at]
            pairs.companions.items[end] = companion
            pairs.freq[end], pairs.customers[end] = row.freq[companion], row.customers[companion]
            end += (row.freq[companion] >= min_count) & (companion != item)
            row.freq[companion] = row.customers[companion] = 0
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
            is_new = (row.customers[companion] == 0) | (row.last_customer[companion] != customer)
            row.customers[companion] += is_new
            row.last_customer[companion] = customer
            at += np.uint64(1)
