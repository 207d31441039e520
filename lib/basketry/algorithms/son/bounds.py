"""What SON's first round already tells about each candidate's count, which spares most of the second."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from basketry.core.index import distinct
from basketry.core.sets import Itemsets, Sets
from basketry.passes.chunks import scaled


class ChunkThresholds(NamedTuple):
    min_counts: np.ndarray  # in all the baskets, for the sets that start with each item
    baskets: int

    def of(self, baskets: int, margin: float) -> np.ndarray:
        """A chunk's share of the thresholds, less `margin` standard deviations so that near misses show."""
        share = scaled(self.min_counts, baskets, self.baskets)
        variance = share * np.maximum(0, 1 - self.min_counts / self.baskets) * (1 - baskets / self.baskets)
        lowering = margin * np.sqrt(variance)
        return share - np.where(share >= 4 * lowering, lowering, 0).astype(np.int64)


class Report(NamedTuple):
    """What one chunk tells one reducer."""

    found: Itemsets
    baskets: int
    margin: float
    sequence: int


class Candidates(NamedTuple):
    settled: Itemsets  # frequent, and reported by every chunk, so that their counts are complete
    open: Sets  # these could be frequent, and round 2 must count them
    reported: int
    dealt_alike: bool

    @staticmethod
    def join(shares: Iterable["Candidates"]) -> "Candidates":
        settled, still_open, reported, dealt_alike = zip(*shares, strict=True)
        return Candidates(Itemsets.join(settled), Sets.join(still_open), sum(reported), all(dealt_alike))

    @property
    def nbytes(self) -> int:
        return self.settled.nbytes + self.open.nbytes


class Bounds:
    """The union of the chunks' sets, with the least and the most that each one's freq can be.

    A chunk that does not report a set has it in fewer baskets than its threshold.
    """

    def __init__(self, thresholds: ChunkThresholds) -> None:
        self._thresholds, self._chunks, self._sequences = thresholds, 0, set[int]()
        self._union = Sets.join([])
        # For each set: the sum of its reported counts, how many chunks reported it, and the most that
        # those chunks could have held of it without reporting it.
        self._counted, self._reporters, self._ruled_out = np.empty((3, 0), np.int64)
        # The same most, over all the chunks, for the sets that start with each item.
        self._unreported = np.zeros(len(thresholds.min_counts), np.int64)

    @property
    def nbytes(self) -> int:
        return self._union.nbytes + self._counted.nbytes

    def add(self, report: Report) -> None:
        found, known = report.found, self._union.size
        most_unreported = self._thresholds.of(report.baskets, report.margin) - 1
        self._unreported += most_unreported
        self._chunks += 1
        self._sequences.add(report.sequence)
        self._union, places = distinct(Sets.join([self._union, found.sets]))

        def plus(sums: np.ndarray, values: np.ndarray | int) -> np.ndarray:
            sums = np.pad(sums, (0, self._union.size - known))
            sums[places[known:]] += values
            return sums

        self._counted, self._reporters = plus(self._counted, found.freq), plus(self._reporters, 1)
        self._ruled_out = plus(self._ruled_out, most_unreported[found.sets.firsts])

    def candidates(self) -> Candidates:
        firsts = self._union.firsts
        most = self._counted + self._unreported[firsts] - self._ruled_out
        possible, complete = most >= self._thresholds.min_counts[firsts], self._reporters == self._chunks
        return Candidates(
            Itemsets(self._union, self._counted).take(possible & complete),
            self._union.take(possible & ~complete),
            self._union.size,
            len(self._sequences) == 1,
        )
