"""The packed baskets, and the sums of what their blocks counted."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.hashing import label_hashes
from basketry.core.items.blocks import BasketStats, Block, Fingerprint
from basketry.core.items.labels import Cleaning, LabelCounts, case_clashes, places_in
from basketry.core.sets import groups
from basketry.engine import Cache, Engine, Stream
from basketry.errors import BasketryError, LimitError

MOST_FREQUENT_ITEMS = 5_000_000
MOST_SEGMENTS = 100_000
# What the first pass caches.
CHANNELS = 5
BLOCKS, STATS, ITEMS, SEGMENTS, BUCKETS = range(CHANNELS)
_SUMMING_BYTES_PER_LABEL = 160
# A later pass gives each task at least this many items, so that its counts are smaller than its input.
_ITEMS_PER_TASK = 2**26


class ItemStats(NamedTuple):
    """Counts summed over all blocks. Only `frequent` and `top` have labels."""

    frequent: LabelCounts
    top: LabelCounts
    distinct: int
    clashes: list[list[str]]  # labels that differ only in letter case
    unmatched: int  # items that --level found no category for


@dataclass(frozen=True)
class Dataset:
    cache: Cache
    stats: BasketStats
    cleaning: Cleaning
    bucket_count: int = 0

    @property
    def engine(self) -> Engine:
        return self.cache.engine

    @property
    def tasks(self) -> int:
        """The most that a pass over the blocks has."""
        return max(self.engine.cores, self.stats.items // _ITEMS_PER_TASK)

    @property
    def blocks(self) -> Stream[Block]:
        return self.cache.stream(BLOCKS).coalesce(self.tasks)

    @property
    def buckets(self) -> Stream[tuple[Fingerprint, np.ndarray]]:
        """The bucket counts of each task of the first pass."""
        return self.cache.stream(BUCKETS).coalesce(self.tasks)

    def items(self, min_count: int, top: int = 1) -> ItemStats:
        """Sum the item counts. Unless they are few, only the frequent and the top items reach the driver."""
        size = self.stats.labels * _SUMMING_BYTES_PER_LABEL + 3 * self.stats.label_bytes
        levels = self.cleaning.levels
        categories = None if levels is None else self.cleaning.spelled(levels["value"].unique())
        totals = self._totals(
            ITEMS, math.ceil(size / self.engine.task_memory), min_count, top, MOST_FREQUENT_ITEMS, categories
        )
        if totals is None:
            raise LimitError(
                f"More than {MOST_FREQUENT_ITEMS:,} items are frequent at a minimum count of {min_count:,}, "
                "which is the limit. Raise --min-count."
            )
        return totals

    def segments(self) -> LabelCounts:
        """Each segment's baskets, in the segments' order."""
        totals = self._totals(SEGMENTS, 1, 1, 1, MOST_SEGMENTS, None)
        if totals is None:
            raise LimitError(f"--by gives more than {MOST_SEGMENTS:,} segments, which is the limit.")
        return totals.frequent.sorted()

    def _totals(
        self, channel: int, tasks: int, min_count: int, top: int, most: int, categories: pa.Array | None
    ) -> ItemStats | None:
        def total(
            sent: Iterator[tuple[Fingerprint, LabelCounts]],
        ) -> Iterator[tuple[Fingerprint, ItemStats | None]]:
            fingerprints = FingerprintSum()
            for first in sent:
                summed = LabelCounts.sum(fingerprints.of(itertools.chain([first], sent)))
                present = summed.take(summed.counts > 0)
                frequent = present.take(present.counts >= min_count)
                unmatched = (
                    0 if categories is None else int((places_in(present.labels, categories) < 0).sum())
                )
                clashes = case_clashes(present.labels.drop_null())
                totals = ItemStats(frequent, present.top(top), len(present.counts), clashes, unmatched)
                yield fingerprints.total, totals if len(frequent.counts) <= most // tasks * 1.1 else None

        counted, tasks, parts = self.cache.stream(channel), max(tasks, 1), []
        if tasks > 1:
            sums = counted.flat_map(_by_label(tasks)).shuffle(tasks).pipe(total).collect()
        elif self.stats.labels * _SUMMING_BYTES_PER_LABEL <= self.engine.budget:
            sums = list(total(iter(self.cache.collect(channel))))
        else:
            sums = counted.coalesce(1).pipe(total).collect()
        for fingerprint, part in sums:
            check_unchanged(fingerprint, self.stats.fingerprint)
            if part is None:
                return None
            parts.append(part)
        frequent, best, distinct, clashes, unmatched = zip(*parts, strict=True)
        if sum(len(part.counts) for part in frequent) > most:
            return None
        summed_top = LabelCounts.sum(best).top(top)
        return ItemStats(
            LabelCounts.sum(frequent),
            summed_top,
            sum(distinct),
            sorted(itertools.chain(*clashes)),
            sum(unmatched),
        )


class FingerprintSum:
    """Adds up the fingerprints of what goes by."""

    def __init__(self) -> None:
        self.total = Fingerprint()

    def of(self, marked: Iterable[tuple[Fingerprint, Any]]) -> Iterator[Any]:
        for fingerprint, value in marked:
            self.total = self.total.plus(fingerprint)
            yield value


def check_unchanged(seen: Fingerprint, first: Fingerprint) -> None:
    if (seen.baskets, seen.checksum) != (first.baskets, first.checksum):
        raise BasketryError(
            f"The input changed while it was being mined: Spark had to read it again, and found other "
            f"baskets ({seen.baskets:,} now, {first.baskets:,} at first). Mine a copy that nothing "
            "writes to. If the input uses rand() or limit(), save it first."
        )


def _by_label(tasks: int) -> Any:
    def split(sent: tuple[Fingerprint, LabelCounts]) -> Iterator[tuple[int, tuple[Fingerprint, LabelCounts]]]:
        fingerprint, items = sent
        # Labels that differ only in case meet in one task, which can then warn of them.
        folded = pc.utf8_lower(items.labels) if is_text(items.labels.type) else items.labels
        rows = dict(groups(label_hashes(folded) % tasks))
        for task in range(tasks):
            yield task, (fingerprint, items.take(rows.get(task, np.empty(0, int))))

    return split
