"""Many small sets of item ids in two flat arrays: baskets, itemsets, candidates, the sides of rules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from basketry.core.arrays import NO_ITEM as NO_ITEM
from basketry.core.arrays import list_keys, offsets_of
from basketry.core.jit import kernel

# Work on results goes in batches of about this many items, which bounds its memory.
BATCH_ITEMS = 2**21
# Up to this length, insertion is the quickest way to sort a set.
_SHORT_SET = 48


class Sets(NamedTuple):
    """Set i is `items[offsets[i]:offsets[i + 1]]`. Itemsets are sorted; baskets need not be."""

    offsets: np.ndarray  # int64, from 0
    items: np.ndarray  # int32

    @staticmethod
    def of_lengths(lengths: np.ndarray, items: np.ndarray) -> "Sets":
        return Sets(offsets_of(lengths), np.require(items, np.int32, ["C", "W"]))

    @staticmethod
    def of_rows(rows: np.ndarray) -> "Sets":
        """Sets of one length, from the rows of a matrix."""
        return Sets.of_lengths(np.full(len(rows), rows.shape[1]), rows.ravel())

    @staticmethod
    def join(parts: Iterable["Sets"]) -> "Sets":
        parts = list(parts)
        if len(parts) == 1:
            return parts[0]
        none = [np.empty(0, np.int32)]
        lengths = np.concatenate(none + [part.lengths for part in parts])
        return Sets.of_lengths(lengths, np.concatenate(none + [part.items for part in parts]))

    def __reduce__(self) -> tuple[Any, ...]:
        # Sets travel between tasks in the narrowest integers that hold them.
        return Sets.of_lengths, (narrowed(self.lengths), narrowed(self.items))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + self.items.nbytes

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """The set that each entry of `items` belongs to."""
        return np.repeat(np.arange(self.size), self.lengths)

    @property
    def firsts(self) -> np.ndarray:
        return self.items[self.offsets[:-1]]

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each set's sum of `values`, which has one integer or bool for each entry of `items`."""
        return np.diff(offsets_of(values)[self.offsets])

    def slice(self, start: int, stop: int) -> "Sets":
        offsets = self.offsets[start : stop + 1]
        return Sets(offsets - offsets[0], self.items[offsets[0] : offsets[-1]])

    def take(self, rows: np.ndarray, drop: np.ndarray | None = None, add: np.ndarray | None = None) -> "Sets":
        """The sets at `rows` (indexes or a mask), each less its item of `drop` and with its item of `add`."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else np.require(rows, np.int64, ["C", "W"])
        lengths = self.offsets[rows + 1] - self.offsets[rows] - (drop is not None) + (add is not None)
        offsets = offsets_of(lengths)
        taken = Sets(offsets, np.empty(offsets[-1] + 1, np.int32))
        none = np.empty(0, np.int32)
        drop, add = (none if items is None else items.astype(np.int32) for items in (drop, add))
        _copy_rows(self, rows, drop, add, taken)
        return Sets(offsets, taken.items[:-1])

    def recode(self, codes: np.ndarray) -> "Sets":
        """Replace each item by its code, and drop it where that is NO_ITEM."""
        recoded = Sets(np.zeros(self.size + 1, np.int64), np.empty(len(self.items), np.int32))
        _recode(self, codes.astype(np.int32), recoded)
        return Sets(recoded.offsets, recoded.items[: recoded.offsets[-1]])

    def sorted(self) -> "Sets":
        """The same sets, each with its items in ascending order."""
        if self.lengths.max(initial=0) > _SHORT_SET:
            return Sets(self.offsets, np.sort(self.owners << 32 | self.items).astype(np.int32))
        ordered = Sets(self.offsets, self.items.copy())
        _sort_each(ordered)
        return ordered

    def deduplicated(self) -> "Sets":
        """The same sets sorted, with each item once."""
        ordered = self.sorted()
        new = np.diff(ordered.owners << 32 | ordered.items, prepend=-1) != 0
        return Sets.of_lengths(ordered.sums(new), ordered.items[new])

    def lexical_order(self) -> np.ndarray:
        """The rows in the order of their lists of items. Equal ones keep their order."""
        keys = np.empty(self.size, np.int64)
        _pack_beginnings(self, (int(self.items.max(initial=0)) + 1).bit_length(), keys)
        # Comparing integers is many times as quick as comparing lists, which is left for the ties.
        order = np.argsort(keys)
        same = np.diff(keys[order]) == 0
        if same.any():
            tied = np.append(same, False) | np.append(False, same)
            rows = np.sort(order[tied])
            order[tied] = rows[np.asarray(pc.sort_indices(list_keys(*self.take(rows))))]
        return order


class Itemsets(NamedTuple):
    sets: Sets
    freq: np.ndarray  # int64

    @staticmethod
    def join(parts: Iterable["Itemsets"]) -> "Itemsets":
        parts = list(parts)
        freq = np.concatenate([np.empty(0, np.int64)] + [part.freq for part in parts])
        return Itemsets(Sets.join(part.sets for part in parts), freq)

    @property
    def size(self) -> int:
        return self.sets.size

    @property
    def nbytes(self) -> int:
        return self.sets.nbytes + self.freq.nbytes

    def __reduce__(self) -> tuple[Any, ...]:
        return widened, (Itemsets, self.sets, narrowed(self.freq))

    def take(self, rows: np.ndarray) -> "Itemsets":
        return Itemsets(self.sets.take(rows), self.freq[rows])

    def frequent(self, min_counts: np.ndarray) -> "Itemsets":
        """Those that reach the minimum count, which is given for each item."""
        return self.take(self.freq >= min_counts[self.sets.firsts])


def spans(costs: np.ndarray, budget: float = BATCH_ITEMS) -> Iterator[tuple[int, int]]:
    """Cut rows into (start, stop) runs that each cost at most `budget` more than their last row."""
    before, start = np.cumsum(costs, dtype=float) - costs, 0
    while start < len(costs):
        stop = max(start + 1, int(before.searchsorted(before[start] + max(budget, 1))))
        yield start, stop
        start = stop


def groups(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct key, with the rows that have it."""
    order = np.argsort(narrowed(keys), kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1)).tolist()
    for start, stop in pairwise([*starts, len(keys)]):
        yield int(keys[order[start]]), order[start:stop]


def numbering(chosen: np.ndarray | Sequence[int], size: int) -> np.ndarray:
    """Codes for `Sets.recode` that number the chosen items in turn, out of `size`, and drop the rest."""
    codes = np.full(size, NO_ITEM, np.int32)
    codes[chosen] = np.arange(len(chosen))
    return codes


def narrowed(values: np.ndarray) -> np.ndarray:
    return values.astype(np.min_scalar_type(values.max(initial=0)))


def widened(kind: Callable[..., Any], sets: Sets, *columns: np.ndarray) -> Any:
    """Sets with their columns, which were narrowed to travel."""
    return kind(sets, *(column.astype(np.int64) for column in columns))


@kernel
def _sort_each(sets: Sets) -> None:
    for row in range(len(sets.offsets) - 1):
        start = sets.offsets[row]
        for position in range(start + 1, sets.offsets[row + 1]):
            item, hole = sets.items[position], position
            while hole > start and sets.items[hole - 1] > item:
                sets.items[hole] = sets.items[hole - 1]
                hole -= 1
            sets.items[hole] = item


@kernel
def _pack_beginnings(sets: Sets, bits: int, keys: np.ndarray) -> None:
    """As many of each set's first items as fit in a key, the first in the highest bits."""
    for row in range(len(keys)):
        key, shift = np.int64(0), 63
        for position in range(sets.offsets[row], min(sets.offsets[row + 1], sets.offsets[row] + 63 // bits)):
            shift -= bits
            key |= (np.int64(sets.items[position]) + 1) << shift
        keys[row] = key


@kernel
def _copy_rows(source: Sets, rows: np.ndarray, drop: np.ndarray, add: np.ndarray, target: Sets) -> None:
    end = 0
    for at in range(len(rows)):
        start = end
        dropped = drop[at] if len(drop) else NO_ITEM
        for position in range(source.offsets[rows[at]], source.offsets[rows[at] + 1]):
            item = source.items[np.uint64(position)]
            target.items[np.uint64(end)] = item
            end += item != dropped
        if len(add):
            hole = end
            while hole > start and target.items[hole - 1] > add[at]:
                target.items[hole] = target.items[hole - 1]
                hole -= 1
            target.items[hole] = add[at]
            end += 1


@kernel
def _recode(source: Sets, codes: np.ndarray, target: Sets) -> None:
    end = 0
    for row in range(len(source.offsets) - 1):
        for position in range(source.offsets[row], source.offsets[row + 1]):
            code = codes[np.uint64(source.items[np.uint64(position)])]
            target.items[np.uint64(end)] = code
            end += code != NO_ITEM
        target.offsets[row + 1] = end
