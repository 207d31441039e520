"""Mined itemsets, as they wait in the tasks to be listed."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from basketry.core.miner.compact import CompactItemsets, Lengths, listed
from basketry.core.miner.itemset_count import ItemsetCount
from basketry.core.sets import Itemsets
from basketry.core.value.money import Money
from basketry.engine import Cache, Engine, Stream
from basketry.errors import TooManyItemsetsError
from basketry.run_log import log, plural

Searching = Callable[[], Stream[CompactItemsets]]
_FAMILIES, _COUNTS = range(2)
_MOST_KEPT_UNCOUNTED = 2**28
_ITEMSETS_PER_TASK = 5_000
PROGRESS_SECONDS = 5


@dataclass(frozen=True)
class MinedItemsets:
    families: Stream[CompactItemsets]
    itemset_count: ItemsetCount  # of the lengths that are reported
    cache: Cache | None = None
    # The same sets, if the driver has them anyway.
    held: Itemsets | None = None
    # If set, the families are ValuedItemsets, in these ticks.
    money: Money | None = None

    @staticmethod
    def ship(engine: Engine, itemsets: Itemsets, lengths: Lengths, limit: int) -> "MinedItemsets":
        """Spread itemsets that the driver holds."""
        families = CompactItemsets.of(itemsets)
        itemset_count = ItemsetCount(lengths, limit).of([families])
        if itemset_count.exceeded:
            raise TooManyItemsetsError
        size = max(_ITEMSETS_PER_TASK, math.ceil(itemsets.size / engine.cores))
        shares = [[families.slice(at, at + size)] for at in range(0, itemsets.size, size)]
        return MinedItemsets(engine.over(shares), itemset_count, held=itemsets)

    @staticmethod
    def searched(search: Searching, lengths: Lengths, limit: int) -> "MinedItemsets":
        """Run a search that may explode. Past a point its sets are only counted, to spare the memory."""
        first = search()
        room = min(first.engine.task_memory // 2, _MOST_KEPT_UNCOUNTED)
        return _cached(first, lengths, limit, room) or MinedItemsets.cached(search(), lengths, limit)

    @staticmethod
    def cached(families: Stream[CompactItemsets], lengths: Lengths, limit: int) -> "MinedItemsets":
        """Compute and cache families where they are made. Only their numbers reach the driver."""
        found = _cached(families, lengths, limit, math.inf)
        assert found is not None
        return found

    @staticmethod
    def count(families: Stream[CompactItemsets], lengths: Lengths, limit: float) -> "MinedItemsets":
        """Count the itemsets of families that are cached or stored already."""
        total = ItemsetCount(lengths, limit)
        for itemset_count in families.pipe(lambda found: [ItemsetCount(lengths, limit).of(found)]).collect():
            total.add(itemset_count.by_length, itemset_count.families)
        return MinedItemsets(families, total)

    def itemsets(self) -> Stream[Itemsets]:
        lengths = self.itemset_count.lengths
        return self.families.pipe(lambda found: listed(found, lengths))

    def collect(self) -> Itemsets:
        if self.held is not None:
            families = [CompactItemsets.of(self.held)]
        else:
            families = self.cache.collect(_FAMILIES) if self.cache else self.families.collect()
        return Itemsets.join(listed(families, self.itemset_count.lengths))

    def release(self) -> None:
        if self.cache:
            self.cache.release()


class _Progress:
    """What the tasks have found. Threads share this, and so stop sooner. Each of Spark's tasks has a copy."""

    def __init__(self, limit: int) -> None:
        self._limit, self._counts, self._last_told = limit, list[ItemsetCount](), 0.0

    def of(self, found: Iterator[CompactItemsets], own: ItemsetCount) -> Iterator[CompactItemsets]:
        self._counts.append(own)
        self._last_told = time.monotonic()
        for families in found:
            yield families
            rows = sum(each.rows for each in self._counts)
            if max(rows, sum(each.families for each in self._counts)) > self._limit:
                return
            if time.monotonic() - self._last_told >= PROGRESS_SECONDS:
                self._last_told = time.monotonic()
                log.info(f"Still searching: {plural(rows, 'itemset')} so far.")


def _cached(
    families: Stream[CompactItemsets], lengths: Lengths, limit: int, room: float
) -> MinedItemsets | None:
    """None if the sets are within the limit, but a task found more than `room` bytes of them."""
    progress = _Progress(limit)

    def counted(found: Iterator[CompactItemsets]) -> Iterator[tuple[int, Any]]:
        itemset_count, nbytes = ItemsetCount(lengths, limit), 0
        try:
            for each in itemset_count.watch(progress.of(found, itemset_count)):
                if (nbytes := nbytes + each.nbytes) <= room:
                    yield _FAMILIES, each
        except TooManyItemsetsError:
            # A search may know this without listing them. Spark would retry the exception.
            itemset_count.add(np.zeros(1), limit + 1)
        yield _COUNTS, (itemset_count, nbytes <= room)

    cache, total = families.pipe(counted).cache(), ItemsetCount(lengths, limit)
    with ExitStack() as unless_kept:
        unless_kept.callback(cache.release)
        counts = cache.collect(_COUNTS)
        for itemset_count, _ in counts:
            total.add(itemset_count.by_length, itemset_count.families)
        if total.exceeded:
            raise TooManyItemsetsError
        if not all(complete for _, complete in counts):
            return None
        unless_kept.pop_all()
    return MinedItemsets(cache.stream(_FAMILIES), total, cache)
