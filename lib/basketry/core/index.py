"""Finding sets by their items."""

import numpy as np

from basketry.core.hashing import mix, wrapping
from basketry.core.jit import kernel, step
from basketry.core.sets import Itemsets, Sets

MISSING = -1
_HASH_BITS = 2**31 - 1
_FETCHED_TOGETHER = 256


class SetIndex:
    """A hash table over sets. It compares their items, so a collision cannot give a wrong row."""

    def __init__(self, sets: Sets) -> None:
        self._sets = sets
        self._slots = np.full(1 << (2 * sets.size).bit_length(), MISSING, np.int32)
        # For each set, the first row that equals it.
        self.originals = self._probe(sets, add=True)

    def find(self, sets: Sets) -> np.ndarray:
        """The row of each set, or MISSING."""
        return self._probe(sets, add=False)

    def _probe(self, sets: Sets, add: bool) -> np.ndarray:
        rows = np.empty(sets.size, np.int64)
        _probe(self._sets, self._slots, sets, add, rows)
        return rows


class FreqIndex:
    """The freq of itemsets, by their items. A set that is not there has freq 0."""

    def __init__(self, itemsets: Itemsets) -> None:
        self._index = SetIndex(itemsets.sets)
        self._freq = np.append(itemsets.freq, 0)

    def __call__(self, sets: Sets) -> np.ndarray:
        return self._freq[self._index.find(sets)]


def distinct(sets: Sets) -> tuple[Sets, np.ndarray]:
    """The different sets, and the place of each given set among them."""
    originals = SetIndex(sets).originals
    first = originals == np.arange(sets.size)
    return sets.take(first), (np.cumsum(first) - 1)[originals]


def set_hashes(sets: Sets) -> np.ndarray:
    """A non-negative int64 for each set, unrelated to its slot in a SetIndex."""
    hashes = np.empty(sets.size, np.int64)
    _hash_all(sets, hashes)
    return hashes


@step
def _hash(sets: Sets, row: int) -> np.int64:
    value = np.int64(1)
    for position in range(sets.offsets[row], sets.offsets[row + 1]):
        value = wrapping(value, 0x5851F42D4C957F2D, sets.items[np.uint64(position)])
    return mix(value)


@kernel
def _hash_all(sets: Sets, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        hashes[row] = (_hash(sets, row) >> 32) & _HASH_BITS


@step
def _equal(left: Sets, left_row: int, right: Sets, right_row: int) -> bool:
    start, other = left.offsets[left_row], right.offsets[right_row]
    length = left.offsets[left_row + 1] - start
    if length != right.offsets[right_row + 1] - other:
        return False
    differences = 0
    for at in range(length):
        differences |= left.items[np.uint64(start + at)] ^ right.items[np.uint64(other + at)]
    return differences == 0


@kernel
def _probe(known: Sets, slots: np.ndarray, sought: Sets, add: bool, rows: np.ndarray) -> None:
    wrap = len(slots) - 1
    for start in range(0, len(rows), _FETCHED_TOGETHER):
        stop = min(start + _FETCHED_TOGETHER, len(rows))
        for row in range(start, stop):
            rows[row] = _hash(sought, row) & _HASH_BITS
        # This loop has no branch to mispredict, so its cache misses overlap. Keeping a bit of each slot,
        # above the hash, stops the compiler from dropping the loads.
        for row in range(start, stop):
            rows[row] |= np.int64(slots[np.uint64(rows[row] & wrap)]) & (_HASH_BITS + 1)
        for row in range(start, stop):
            slot = _slot_of(known, slots, sought, row, rows[row])
            if add and slots[slot] == MISSING:
                slots[slot] = (rows[row] & _HASH_BITS & ~wrap) | row
            rows[row] = MISSING if slots[slot] == MISSING else slots[slot] & wrap


@step
def _slot_of(known: Sets, slots: np.ndarray, sought: Sets, row: int, hashed: int) -> np.uint64:
    """Where the set is, or would go. A slot has a row, and above it some bits of that row's hash."""
    wrap = len(slots) - 1
    slot = hashed & wrap
    while True:
        held = np.int64(slots[np.uint64(slot)])
        is_alike = (held ^ hashed) & _HASH_BITS & ~wrap == 0
        if held == MISSING or (is_alike and _equal(known, int(held & wrap), sought, row)):
            return np.uint64(slot)
        slot = (slot + 1) & wrap
