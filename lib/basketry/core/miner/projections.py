"""Cutting baskets down to what a part of the search needs."""

from collections.abc import Iterator

import numpy as np

from basketry.core.jit import kernel
from basketry.core.sets import NO_ITEM, Sets, groups


def holding(baskets: Sets, prefix: tuple[int, ...], size: int) -> Sets:
    """The baskets that hold all of `prefix`, without those items."""
    if not prefix:
        return baskets
    codes = np.arange(size)
    codes[list(prefix)] = NO_ITEM
    return baskets.take(baskets.sums(codes[baskets.items] == NO_ITEM) == len(prefix)).recode(codes)


def prefixes(
    baskets: Sets, ranks: np.ndarray, group_of: np.ndarray, whole: bool
) -> Iterator[tuple[int, Sets]]:
    """For each group, the baskets with one of its items, cut after the last such item unless `whole`.

    `group_of` is NO_ITEM for items that are in no group.
    """
    owners = baskets.owners
    for shifted, entries in groups(group_of[baskets.items] + 1):
        if shifted:
            rows = owners[entries]
            cut = Sets(np.zeros(len(rows) + 1, np.int64), np.empty(len(baskets.items) + 1, np.int32))
            limits = np.full(len(rows), len(ranks), np.int32) if whole else ranks[baskets.items[entries]]
            yield shifted - 1, cut.slice(0, _cut(baskets, ranks, rows, limits, cut))


def projection_sizes(baskets: Sets, ranks: np.ndarray, whole: bool) -> np.ndarray:
    """For each item, how many items its baskets' prefixes have in all, plus one for each basket."""
    by_rank = baskets.recode(ranks).sorted()
    owners = by_rank.owners
    lengths = by_rank.lengths[owners] if whole else np.arange(len(owners)) - by_rank.offsets[owners] + 1
    return np.bincount(by_rank.items, lengths + 1, len(ranks)).astype(np.int64)[ranks]


@kernel
def _cut(baskets: Sets, ranks: np.ndarray, rows: np.ndarray, limits: np.ndarray, cut: Sets) -> int:
    """Copy each row once, up to the highest of its limits. Equal rows are next to each other."""
    count = end = limit = 0
    for at in range(len(rows)):
        limit = max(limit, limits[at])
        if at + 1 == len(rows) or rows[at + 1] != rows[at]:
            for position in range(baskets.offsets[rows[at]], baskets.offsets[rows[at] + 1]):
                cut.items[end] = baskets.items[position]
                end += ranks[baskets.items[position]] <= limit
            count, limit = count + 1, 0
            cut.offsets[count] = end
    return count
