"""For one item at a time, the others that share its baskets less often than the strata would have them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.jit import kernel, step
from basketry.core.sets import Sets, narrowed
from basketry.core.substitutes.strata import Habits, Strata

# Expected baskets are summed in whole parts, so that the order of the strata does not change the sum.
PARTS = 2**30
# A batch has room for this many pairs beside those of its last item.
_BATCH_PAIRS = 2**16


class Pairs(NamedTuple):
    """All are int64."""

    item: np.ndarray
    other: np.ndarray
    freq: np.ndarray
    expected_parts: np.ndarray
    # The baskets with both that the strata force, as when one of the two is in every basket of a stratum.
    forced: np.ndarray
    customers: np.ndarray


class _Index(NamedTuple):
    """Sets, and where each item stands in them."""

    sets: Sets
    owners: np.ndarray  # for each entry of `sets.items`
    entries: Sets  # for each item

    @staticmethod
    def of(sets: Sets, size: int) -> "_Index":
        order = np.argsort(narrowed(sets.items), kind="stable").astype(np.int32)
        entries = Sets(offsets_of(np.bincount(sets.items, minlength=size)), order)
        return _Index(sets, sets.owners.astype(np.int32), entries)


class _Indexes(NamedTuple):
    baskets: _Index
    strata: _Index
    customers: _Index


def avoiding_pairs(habits: Habits, items: np.ndarray, reach: np.ndarray, min_count: int) -> Iterator[Pairs]:
    """The pairs of these items that have fewer baskets than expected, of at least `min_count` expected.

    An item is tried only with the ids below its `reach`. All its pairs are in one batch.
    """
    size = len(reach)
    indexes = _Indexes(
        *(_Index.of(sets, size) for sets in (habits.baskets, habits.strata.items, habits.customers))
    )
    row, found = Pairs(*np.zeros((6, size + 1), np.int64)), np.empty((6, size + _BATCH_PAIRS), np.int64)
    while len(items):
        done, end = _count(indexes, habits.strata, items, reach, min_count * PARTS, row, Pairs(*found))
        yield Pairs(*found[:, :end].copy())
        items = items[done:]


@kernel
def _count(
    indexes: _Indexes,
    strata: Strata,
    items: np.ndarray,
    reach: np.ndarray,
    least: int,
    row: Pairs,
    found: Pairs,
) -> tuple[int, int]:
    """`row` has one item's sums by the other's id. Its `item` marks those met, and its `other` lists them."""
    done = end = 0
    while done < len(items) and end <= _BATCH_PAIRS:
        item = items[done]
        met = _add_strata(indexes.strata, strata, item, reach[item], row)
        _add_sets(indexes.baskets, item, row.item, row.freq)
        _add_sets(indexes.customers, item, row.item, row.customers)
        for at in range(met):
            other = row.other[at]
            expected, freq = row.expected_parts[other], row.freq[other]
            if other != item and expected >= least and freq * PARTS < expected:
                found.item[end], found.other[end], found.freq[end] = item, other, freq
                found.expected_parts[end], found.forced[end] = expected, row.forced[other]
                found.customers[end] = row.customers[other]
                end += 1
            row.item[other] = row.freq[other] = row.expected_parts[other] = 0
            row.forced[other] = row.customers[other] = 0
        done += 1
    return done, end


@step
def _add_strata(index: _Index, strata: Strata, item: int, reach: int, row: Pairs) -> int:
    met = 0
    for at in range(index.entries.offsets[item], index.entries.offsets[item + 1]):
        entry = index.entries.items[at]
        stratum, own = index.owners[entry], strata.counts[entry]
        baskets = strata.baskets[stratum]
        each, crowding = 1 / baskets, strata.crowding[stratum]
        for place in range(index.sets.offsets[stratum], index.sets.offsets[stratum + 1]):
            other, count = np.uint64(index.sets.items[np.uint64(place)]), strata.counts[np.uint64(place)]
            if other >= np.uint64(reach):
                break
            factor = 1 + crowding * ((1 - own * each) * (1 - count * each))
            forced = max(own + count - baskets, 0)
            row.expected_parts[other] += max(np.int64(own * count * each * factor * PARTS), forced * PARTS)
            row.forced[other] += forced
            row.other[met] = other
            met += 1 - row.item[other]
            row.item[other] = 1
    return met


@step
def _add_sets(index: _Index, item: int, is_met: np.ndarray, counts: np.ndarray) -> None:
    for at in range(index.entries.offsets[item], index.entries.offsets[item + 1]):
        owner = index.owners[index.entries.items[at]]
        for place in range(index.sets.offsets[owner], index.sets.offsets[owner + 1]):
            other = np.uint64(index.sets.items[np.uint64(place)])
            counts[other] += is_met[other]
