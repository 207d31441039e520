"""How many itemsets there are, known before they are listed."""

from collections.abc import Iterable, Iterator

import numpy as np

from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.core.sets import spans

_PIECE_ITEMSETS = 2**15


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
