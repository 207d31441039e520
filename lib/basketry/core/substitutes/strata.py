"""The baskets within which two items would meet at random: one customer's, of about one size.

Ids are numbered so that each category's are neighbours. Every set here is sorted, and lies in one category.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.customers import Purchases
from basketry.core.sets import Sets

# Bands of size are 1, 2 to 3, 4 to 7 and so on, so that a customer has several baskets in most of theirs.
_BANDS = 18


class Strata(NamedTuple):
    items: Sets  # those that occur in each stratum
    counts: np.ndarray  # for each entry of `items`, its baskets there
    baskets: np.ndarray  # all those of each stratum
    crowding: np.ndarray  # 0 or less: how much the items there keep each other out

    @staticmethod
    def of(
        keys: np.ndarray, counts: np.ndarray, baskets: np.ndarray, variance: np.ndarray, others: np.ndarray
    ) -> "Strata":
        """From sorted (stratum << 32 | item), each stratum's variance of size, and its mean of rare items.

        A basket of a given size has only so many places, so even unrelated items meet less often than their
        shares say. The items' covariances add up to the variance of the size, which gives Hájek's factor.
        """
        stratum = keys >> 32
        share = counts / baskets[stratum]
        spread = share * (1 - share)
        total = np.bincount(stratum, spread, len(baskets)) + others
        pairs = total**2 - np.bincount(stratum, spread**2, len(baskets))
        crowding = np.minimum(variance - total, 0) / np.where(pairs > 1e-9, pairs, np.inf)
        items = Sets.of_lengths(np.bincount(stratum, minlength=len(baskets)), keys.astype(np.int32))
        return Strata(items, counts.astype(np.int64), baskets.astype(np.int64), crowding)

    @staticmethod
    def join(parts: Iterable["Strata"]) -> "Strata":
        none = np.empty(0, np.int64)
        items, *columns = zip(Strata(Sets.join([]), none, none, np.empty(0)), *parts, strict=True)
        return Strata(Sets.join(items), *map(np.concatenate, columns))

    def within(self, category_of: np.ndarray) -> "Strata":
        items, entries, rows = _within(self.items, category_of)
        return Strata(items, self.counts[entries], self.baskets[rows], self.crowding[rows])

    def where(self, kept: np.ndarray) -> "Strata":
        counts = self.counts[np.repeat(kept, self.items.lengths)]
        return Strata(self.items.take(kept), counts, self.baskets[kept], self.crowding[kept])


class Habits(NamedTuple):
    """All that is needed to judge the pairs of some categories."""

    baskets: Sets
    strata: Strata
    customers: Sets  # what each has ever bought

    @staticmethod
    def of_baskets(baskets: Sets, category_of: np.ndarray) -> "Habits":
        return Habits(_within(baskets.sorted(), category_of)[0], Strata.join([]), Sets.join([]))

    @staticmethod
    def of_customers(purchases: Purchases, category_of: np.ndarray, segment_of: np.ndarray) -> "Habits":
        baskets, customers, _ = purchases.take(np.flatnonzero(purchases.baskets.lengths))
        assert customers is not None
        sizes, segments = baskets.lengths, int(segment_of.max(initial=0)) + 1
        groups = (customers.astype(np.int64) * segments + segment_of[baskets.firsts]) * _BANDS
        groups, stratum, size = np.unique(
            groups + np.frexp(sizes)[1] - 1, return_inverse=True, return_counts=True
        )
        keys, counts = _counted(np.repeat(stratum.astype(np.int64) << 32, sizes) | baskets.items)
        mean, mean_square = (np.bincount(stratum, sizes**power, len(size)) / size for power in (1, 2))
        strata = Strata.of(keys, counts, size, mean_square - mean**2, np.zeros(len(size)))
        bought, _ = _counted(
            np.repeat(groups // (segments * _BANDS) << 32, strata.items.lengths) | strata.items.items
        )
        ever = Sets.of_lengths(np.bincount(bought >> 32), bought.astype(np.int32))
        own = Habits.of_baskets(baskets, category_of).baskets
        return Habits(own, strata.within(category_of), _within(ever, category_of)[0])

    @staticmethod
    def join(parts: Iterable["Habits"]) -> "Habits":
        parts = list(parts)
        baskets, customers = Sets.join(p.baskets for p in parts), Sets.join(p.customers for p in parts)
        return Habits(baskets, Strata.join(p.strata for p in parts), customers)

    def about(self, items: np.ndarray) -> "Habits":
        """Those of some whole categories, from a mask of the items."""
        baskets, customers = (sets.take(items[sets.firsts]) for sets in (self.baskets, self.customers))
        return Habits(baskets, self.strata.where(items[self.strata.items.firsts]), customers)


def _counted(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys.sort()
    starts = np.flatnonzero(np.append(keys[:1] >= 0, keys[1:] != keys[:-1]))
    return keys[starts], np.diff(starts, append=len(keys))


def _within(sets: Sets, category_of: np.ndarray) -> tuple[Sets, np.ndarray, np.ndarray]:
    """The parts of each set that hold a pair of one category, with their entries and their sets."""
    categories = category_of[sets.items]
    is_start = np.ones(len(categories) + 1, bool)
    is_start[1:-1] = categories[1:] != categories[:-1]
    is_start[sets.offsets] = True
    has_company = ~(is_start[:-1] & is_start[1:])
    entries = np.flatnonzero(has_company)
    starts = np.flatnonzero(is_start[entries])
    parts = Sets(offsets_of(np.diff(starts, append=len(entries))), sets.items[entries])
    return parts, entries, np.searchsorted(sets.offsets, entries[starts], "right") - 1
