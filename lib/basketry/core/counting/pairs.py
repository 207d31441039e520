"""Counting every pair of items in baskets: the triangular array, triples, and PCY's buckets."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.hashing import mix, wrapping
from basketry.core.jit import kernel
from basketry.core.sets import Sets
from basketry.interrupts import checkpoint

TRIANGLE_BYTES = 4
# A key and a count, in a table that is at most half full.
TRIPLE_BYTES = 32
_BATCH = 2**15
_EMPTY = -1
_FULL = 2**32 - 1


class Tally(NamedTuple):
    keys: np.ndarray  # int64
    counts: np.ndarray


class Triangle(NamedTuple):
    """Numbers the pairs i < j of `items` items, row by row."""

    items: int

    @property
    def size(self) -> int:
        return self.items * (self.items - 1) // 2

    def keys(self, baskets: Sets) -> Iterator[np.ndarray]:
        """The number of every pair in every basket."""
        ids = np.arange(self.items)
        return _pair_sums(baskets, self._row_starts() - ids - 1, ids)

    def pairs(self, keys: np.ndarray) -> Sets:
        starts = self._row_starts()
        first = np.searchsorted(starts, keys, "right") - 1
        return Sets.of_rows(np.column_stack([first, keys - starts[first] + first + 1]))

    def _row_starts(self) -> np.ndarray:
        row = np.arange(self.items)
        return row * (2 * self.items - row - 1) // 2


def buckets_of(baskets: Sets, hashes: np.ndarray, buckets: int) -> Iterator[np.ndarray]:
    """The bucket of every pair in every basket, in the order of `Triangle.keys`."""
    for sums in _pair_sums(baskets, hashes, hashes):
        _to_buckets(sums, buckets)
        yield sums


def in_marked_buckets(keys: np.ndarray, buckets: np.ndarray, bitmap: np.ndarray) -> np.ndarray:
    """The keys whose buckets have their bits set. `keys` is overwritten."""
    return keys[: _keep_marked(keys, buckets, bitmap)]


class Buckets:
    """PCY's counts of the pairs that hash to each bucket."""

    def __init__(self, size: int) -> None:
        self.counts = np.zeros(size, np.uint32)

    def add(self, baskets: Sets, hashes: np.ndarray) -> None:
        for buckets in buckets_of(baskets, hashes, len(self.counts)):
            add_keys(self.counts, 0, buckets)


class Triples:
    """A hash table of the pairs that occur. It grows up to about `memory` bytes."""

    def __init__(self, memory: float) -> None:
        self._memory = memory
        self._clear(16)

    def add(self, batches: Iterable[np.ndarray | Tally]) -> Iterator[Tally]:
        """Count keys, or add up tallies. The table is handed over and emptied when it is full."""
        for batch in batches:
            keys, counts = batch if isinstance(batch, Tally) else (batch, np.ones(len(batch), np.int64))
            keys, counts = (np.require(column, np.int64, ["C", "W"]) for column in (keys, counts))
            # Keys in another table's slot order would pile up in a smaller one.
            while isinstance(batch, Tally) and len(self._table) < 2 * len(keys) and self._grow():
                pass
            while (done := _insert(self._table, self._room, keys, counts)) < len(keys):
                keys, counts = keys[done:], counts[done:]
                if not self._grow():
                    yield self.tally()
                    self._clear(len(self._table))

    def _grow(self) -> bool:
        if 4 * self._table.nbytes > self._memory:
            return False
        held = self.tally()
        self._clear(2 * len(self._table))
        _insert(self._table, self._room, *held)
        return True

    def tally(self) -> Tally:
        used = np.flatnonzero(self._table[:, 0] != _EMPTY)
        return Tally(self._table[used, 0], self._table[used, 1])

    def _clear(self, slots: int) -> None:
        self._table = np.full((slots, 2), _EMPTY, np.int64)
        self._room = np.array([slots // 2])


def _pair_sums(baskets: Sets, low: np.ndarray, high: np.ndarray) -> Iterator[np.ndarray]:
    """Batches of low[i] + high[j] for the pairs i < j. Each batch is valid until the next."""
    sums = np.empty(_BATCH + baskets.lengths.max(initial=0), np.int64)
    cursor = np.zeros(2, np.int64)
    while filled := _fill_pair_sums(baskets, low, high, cursor, sums):
        checkpoint()
        yield sums[:filled]


@kernel
def _fill_pair_sums(
    baskets: Sets, low: np.ndarray, high: np.ndarray, cursor: np.ndarray, sums: np.ndarray
) -> int:
    row, position, filled = cursor[0], cursor[1], 0
    while position < len(baskets.items) and filled < _BATCH:
        while baskets.offsets[row + 1] <= position:
            row += 1
        item = baskets.items[position]
        position += 1
        for at in range(position, baskets.offsets[row + 1]):
            other = baskets.items[np.uint64(at)]
            first, second = np.uint64(min(item, other)), np.uint64(max(item, other))
            sums[np.uint64(filled)] = wrapping(low[first], 1, high[second])
            filled += 1
    cursor[0], cursor[1] = row, position
    return filled


@kernel
def _to_buckets(sums: np.ndarray, buckets: int) -> None:
    for at in range(len(sums)):
        # Scaling 32 bits of the hash is much faster than a remainder.
        sums[at] = (mix(sums[at]) & 0xFFFFFFFF) * buckets >> 32


@kernel
def _keep_marked(keys: np.ndarray, buckets: np.ndarray, bitmap: np.ndarray) -> int:
    kept = 0
    for at in range(len(keys)):
        keys[np.uint64(kept)] = keys[at]
        kept += np.int64(bitmap[np.uint64(buckets[at] >> 3)]) >> (buckets[at] & 7) & 1
    return kept


@kernel
def add_keys(counts: np.ndarray, start: int, keys: np.ndarray) -> None:
    """Count the keys that fall in the stripe of a table that begins at `start`."""
    for at in range(len(keys)):
        place = np.uint64(keys[at] - start)
        if place < np.uint64(len(counts)):
            # A bucket may get more pairs than its counter holds, and must not start again from 0.
            counts[place] += counts[place] != _FULL


@kernel
def _insert(table: np.ndarray, room: np.ndarray, keys: np.ndarray, counts: np.ndarray) -> int:
    """Add keys until the table is half full. Returns how many were added."""
    wrap = len(table) - 1
    for at in range(len(keys)):
        slot = mix(keys[at]) & wrap
        while table[slot, 0] != _EMPTY and table[slot, 0] != keys[at]:
            slot = (slot + 1) & wrap
        if table[slot, 0] == _EMPTY:
            if room[0] == 0:
                return at
            room[0] -= 1
            table[slot, 0], table[slot, 1] = keys[at], 0
        table[slot, 1] += counts[at]
    return len(keys)
