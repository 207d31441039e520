"""How many itemsets each of several thresholds gives, and which would work where one gives too many."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.miner import Miner
from basketry.core.miner.compact import Lengths
from basketry.core.occurrences import Mapper
from basketry.options import Search

# A search gives up at this many families, so that it ends in about a second.
_MOST_FAMILIES = 2_000_000
# One search serves at most so many thresholds. Growth is too uneven to look further ahead.
_LONGEST_STRIDE = 4


class SupportEstimate(NamedTuple):
    """How many itemsets one threshold gives."""

    min_count: int
    itemsets: int
    # If false, the search gave up and there are more.
    complete: bool


class SupportCounter(NamedTuple):
    """Counts up to `limit` itemsets, with `each` running a search for each share of the roots."""

    miner: Miner
    kind: str
    lengths: Lengths
    limit: int
    shares: Sequence[np.ndarray]
    each: Mapper = map

    def estimates(self, min_counts: Sequence[int]) -> list[SupportEstimate]:
        """Count the itemsets at falling thresholds, until they are too many or take too long.

        A search also counts for all higher thresholds, so those that seem safe are passed in one stride.
        A maximal set is so only at its own threshold.
        """
        estimates: list[SupportEstimate] = []
        stride, longest = 1, 1 if self.kind == "maximal" else _LONGEST_STRIDE
        while len(estimates) < len(min_counts):
            reached = min_counts[: len(estimates) + stride]
            itemsets, families = self._search(np.array(reached))
            complete = self._allows(itemsets[-1], families[-1])
            if not complete and len(reached) > len(estimates) + 1:
                stride = longest = 1
                continue
            for at in range(len(estimates), len(reached)):
                estimates.append(SupportEstimate(reached[at], round(itemsets[at]), complete))
            if not complete:
                break
            stride = min(_safe_stride(families), longest)
        return estimates

    def _search(self, min_counts: np.ndarray) -> np.ndarray:
        """Two rows: the itemsets and the families that reach each of the falling thresholds."""
        counted = np.zeros((len(self.shares), 2, len(min_counts)))
        floors = np.full(self.miner.size, min_counts[-1])

        def count(share: int) -> None:
            for found in self.miner.mine(floors, self.kind, self.lengths.most, iter([self.shares[share]])):
                rungs = np.searchsorted(-min_counts, -found.freq)
                for row, weights in enumerate((found.tally(self.lengths)[0], None)):
                    counted[share, row] += np.bincount(rungs, weights, len(min_counts))
                if not self._allows(*counted.sum(axis=(0, 2))):
                    return

        list(self.each(count, range(len(self.shares))))
        return np.asarray(counted.sum(axis=0).cumsum(axis=1))

    def _allows(self, itemsets: float, families: float) -> bool:
        return bool(itemsets <= self.limit and families <= min(self.limit, _MOST_FAMILIES))


def _safe_stride(families: np.ndarray) -> int:
    """How many more thresholds the families could pass, if they went on growing as over the last."""
    before, last = np.maximum(families[-2:], 1) if len(families) > 1 else (1, _MOST_FAMILIES)
    return max(1, int(math.log(_MOST_FAMILIES / last, max(last / before, 2))))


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
