"""How many itemsets there are, known before they are listed."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.miner import Miner
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.core.sets import spans
from basketry.options import Search

_PIECE_ITEMSETS = 2**15
# Counting by support gives up at this many families, so that it ends in about a second.
_LADDER_WORK = 2_000_000


class ItemsetCount:
    """Counts the itemsets of the asked lengths in families that go by, up to a limit."""

    def __init__(self, lengths: Lengths, limit: float = np.inf) -> None:
        self.lengths, self.limit = lengths, limit
        self.by_length = np.zeros(1)
        self.families = 0

    @property
    def rows(self) -> int:
        return round(self.by_length.sum())

    @property
    def nbytes(self) -> float:
        """The size of the listed itemsets."""
        return float(self.by_length @ (16 + 4 * np.arange(len(self.by_length))))

    @property
    def longest(self) -> int:
        return int(np.flatnonzero(self.by_length).max(initial=0))

    @property
    def exceeded(self) -> bool:
        # Families count too: sets that are too short to report still take time.
        return max(self.rows, self.families) > self.limit

    def add(self, by_length: np.ndarray, families: int) -> None:
        self.by_length = np.pad(self.by_length, (0, max(0, len(by_length) - len(self.by_length))))
        self.by_length[: len(by_length)] += by_length
        self.families += families

    def watch(self, found: Iterable[CompactItemsets]) -> Iterator[CompactItemsets]:
        """Pass the families on, in pieces that take about as long to list, until the limit is exceeded."""
        for families in found:
            by_family, by_length = families.tally(self.lengths)
            self.add(by_length, families.sets.size)
            if self.exceeded:
                return
            for start, stop in spans(by_family, _PIECE_ITEMSETS):
                yield families.slice(start, stop)

    def of(self, found: Iterable[CompactItemsets]) -> "ItemsetCount":
        for _ in self.watch(found):
            pass
        return self


class SupportEstimate(NamedTuple):
    """How many itemsets one threshold gives."""

    min_count: int
    itemsets: int
    # If false, the search gave up and there are more.
    complete: bool


def count_by_support(
    miner: Miner, min_counts: Sequence[int], kind: str, lengths: Lengths, limit: int
) -> list[SupportEstimate]:
    """Count the itemsets at falling thresholds, until they are too many or take too long."""
    estimates = []
    for min_count in min_counts:
        itemset_count = ItemsetCount(lengths, limit)
        for _ in itemset_count.watch(miner.mine(np.full(miner.size, min_count), kind, lengths.most)):
            if itemset_count.families > _LADDER_WORK:
                break
        estimates.append(
            SupportEstimate(
                min_count,
                itemset_count.rows,
                not itemset_count.exceeded and itemset_count.families <= _LADDER_WORK,
            )
        )
        if not estimates[-1].complete:
            break
    return estimates


def thresholds_above(min_count: int, highest: int) -> list[int]:
    """Falling thresholds from just over `highest` to just over `min_count`, closer together near it."""
    steps = [
        1.05,
        1.1,
        1.2,
        1.35,
        1.5,
        2,
        2.5,
        3,
        4,
        5,
        7,
        10,
        15,
        20,
        50,
        *(10**power for power in range(2, 10)),
    ]
    between = {math.ceil(min_count * step) for step in steps}
    return sorted({count for count in between if count <= highest} | {highest + 1}, reverse=True)


def explosion(
    search: Search,
    max_results: int,
    min_count: int | None,
    longest_basket: int,
    estimates: list[SupportEstimate],
) -> str:
    """Says why there are too many itemsets, and what would work."""
    working = [estimate for estimate in estimates if estimate.complete]
    ways = [f"--min-count {estimate.min_count} would work." for estimate in working[-1:]]
    ways = ways or ["Raise --min-support or --min-count."]
    ways += ["--max-basket-size skips long baskets, and --max-length caps the sets."]
    if search.kind in ("all", "generators"):
        ways += ["--kind closed keeps one set in place of all its equally frequent subsets."]
    where = f"at a minimum count of {min_count:,}" if min_count else "with the ties of --top-k"
    return (
        f"There are more than {max_results:,} itemsets (--max-results) {where}. "
        f"Every subset of a frequent set is frequent, so a few long baskets that overlap are enough; "
        f"the longest here has {longest_basket:,} items.\n" + "\n".join(f"  {way}" for way in ways)
    )
