"""Choosing each item's best companions among its pairs.

The expected freq is a sum over basket sizes, and most pairs never need it: no excess is above the freq.
So pairs enter a heap with that bound as their score, and get the true one only when they come to the top.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.companions.counter import FREQ, PairCounts
from basketry.core.jit import kernel, step
from basketry.core.sets import Sets

# Rounding to so many parts of a basket lets equal excesses tie, whatever their sums' rounding errors.
_PARTS = 1e11
# A smaller share of the freq is such an error, and no excess.
_LEAST_EXCESS = 1e-12
_UNKNOWN = -1.0


class SizeProfiles(NamedTuple):
    """The baseline's counts, for a kernel. A stratum is the baskets of one segment and band of sizes."""

    strata: Sets  # for each item, those in which it occurs
    counts: np.ndarray  # float64: for each entry of `strata`, its baskets with the item
    baskets: np.ndarray  # float64: all the baskets of each stratum


class Ranked(NamedTuple):
    """Each item's best pairs, the best first."""

    pairs: np.ndarray  # int64: places among the pairs that were counted
    expected: np.ndarray
    excess: np.ndarray


class _Heap(NamedTuple):
    pairs: np.ndarray  # int64, with the best at the front
    worth: np.ndarray  # by pair: what one extra basket scores
    scores: np.ndarray  # by pair
    expected: np.ndarray  # by pair: _UNKNOWN while its score is only a bound


def ranked(pairs: PairCounts, profiles: SizeProfiles, worth: np.ndarray, limit: int) -> Ranked:
    """At most `limit` pairs of each item, by their excess times their `worth`."""
    size = len(worth)
    heap = _Heap(np.empty(size, np.int64), worth, np.empty(size), np.full(size, _UNKNOWN))
    room = min(size, limit * len(pairs.items))
    best = Ranked(np.empty(room, np.int64), *np.empty((2, room)))
    found = _rank(pairs, profiles, limit, heap, np.zeros(len(profiles.baskets)), best)
    return Ranked(*(column[:found].copy() for column in best))


@kernel
def _rank(
    pairs: PairCounts, profiles: SizeProfiles, limit: int, heap: _Heap, own: np.ndarray, best: Ranked
) -> int:
    """`own` is for the profile of the item at hand, by stratum."""
    found, companions = 0, pairs.companions.items
    for row in range(len(pairs.items)):
        item, rank = pairs.items[row], 0
        size = _fill(heap, pairs, row)
        _spread(profiles, item, 1.0, own)
        while size and rank < limit:
            pair = heap.pairs[0]
            freq, expected = pairs.sums[FREQ, pair], heap.expected[pair]
            if expected == _UNKNOWN:
                heap.expected[pair] = _expected(profiles, own, companions[pair])
                excess = _excess(freq, heap.expected[pair])
                heap.scores[pair] = excess * heap.worth[pair]
                leaves = excess <= freq * _LEAST_EXCESS
            else:
                best.pairs[found], best.expected[found] = pair, expected
                best.excess[found] = _excess(freq, expected)
                rank, found, leaves = rank + 1, found + 1, True
            if leaves:
                size -= 1
                heap.pairs[0] = heap.pairs[size]
            _sink(heap, companions, 0, size)
        _spread(profiles, item, 0.0, own)
    return found


@step
def _spread(profiles: SizeProfiles, item: int, times: float, own: np.ndarray) -> None:
    for at in range(profiles.strata.offsets[item], profiles.strata.offsets[item + 1]):
        own[profiles.strata.items[at]] = times * profiles.counts[at]


@step
def _expected(profiles: SizeProfiles, own: np.ndarray, companion: int) -> float:
    """Multiplying first gives a with b the very same sum as b with a."""
    expected = 0.0
    for at in range(profiles.strata.offsets[companion], profiles.strata.offsets[companion + 1]):
        stratum = np.uint64(profiles.strata.items[np.uint64(at)])
        expected += own[stratum] * profiles.counts[np.uint64(at)] / profiles.baskets[stratum]
    return expected


@step
def _excess(freq: int, expected: float) -> float:
    return float(np.rint((freq - expected) * _PARTS) / _PARTS)


@step
def _fill(heap: _Heap, pairs: PairCounts, row: int) -> int:
    start, companions = pairs.companions.offsets[row], pairs.companions.items
    size = pairs.companions.offsets[row + 1] - start
    for pair in range(start, start + size):
        heap.pairs[pair - start] = pair
        heap.scores[pair] = pairs.sums[FREQ, pair] * max(heap.worth[pair], 0.0)
    for place in range(size // 2 - 1, -1, -1):
        _sink(heap, companions, place, size)
    return size


@step
def _sink(heap: _Heap, companions: np.ndarray, place: int, size: int) -> None:
    pair = heap.pairs[place]
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            child += _is_better(heap.scores, companions, heap.pairs[child + 1], heap.pairs[child])
        if not _is_better(heap.scores, companions, heap.pairs[child], pair):
            break
        heap.pairs[place], place = heap.pairs[child], child
    heap.pairs[place] = pair


@step
def _is_better(scores: np.ndarray, companions: np.ndarray, pair: int, other: int) -> bool:
    tied = scores[pair] == scores[other]
    return (scores[pair] > scores[other]) | (tied & (companions[pair] < companions[other]))
