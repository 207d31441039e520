"""Finding the highest minimum count that gives at least K itemsets."""

import math
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from basketry.core.counting.pairs import Tally
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.errors import LimitError
from basketry.options import Search

Mined = TypeVar("Mined")
# A trial that gives this many more sets than were asked is given up for a higher threshold.
_SURPLUS = 1_000_000


def counted_lengths(search: Search, with_rules: bool) -> Lengths:
    """The lengths that count towards K. A single item gives no rule."""
    return Lengths(max(search.min_length, 1 + with_rules), search.max_length)


def top_freqs(found: Iterable[CompactItemsets], lengths: Lengths, k: int) -> Tally:
    """The highest freqs, falling, and how many itemsets have each. They cover the top `k`, and no more."""
    return best_of((Tally(families.freq, families.tally(lengths)[0]) for families in found), k)


def best_of(tallies: Iterable[Tally], k: int) -> Tally:
    best = Tally(np.empty(0, np.int64), np.empty(0))
    for tally in tallies:
        falling, places = np.unique(-np.append(best.keys, tally.keys), return_inverse=True)
        counts = np.bincount(places, np.append(best.counts, tally.counts), len(falling))
        enough = np.searchsorted(np.cumsum(counts), k) + 1
        best = Tally(-falling[:enough], counts[:enough])
    return best


def search_top_k(
    trial: Callable[[int, int], tuple[Mined, Tally]], k: int, floor: int, item_counts: np.ndarray, limit: int
) -> tuple[Mined, int]:
    """Mine at one threshold after another. Returns a result that holds the top k, and their threshold.

    `trial` mines at a minimum count, or raises LimitError past a number of rows. `item_counts` are
    those of the k most frequent items, or of all if they are fewer.
    """
    # Every count up to `too_low` is out of reach, and every count from `too_high` gives too few.
    too_low, too_high = floor - 1, int(item_counts.max(initial=0)) + 1
    count = max(floor, int(item_counts.min(initial=too_high)))
    while True:
        last_chance = count >= too_high - 1
        try:
            mined, best = trial(count, limit if last_chance else min(limit, 4 * k + _SURPLUS))
        except LimitError:
            if last_chance:
                raise
            too_low = count
        else:
            if best.counts.sum() >= k:
                return mined, int(best.keys[-1])
            if count == floor:
                return mined, floor
            too_high = count
        exploded = too_low >= floor
        count = round(math.sqrt(too_low * too_high)) if exploded else count // 3
        count = max(floor, min(count, too_high - 1))
        if exploded and too_low < too_high - 1:
            count = max(count, too_low + 1)
