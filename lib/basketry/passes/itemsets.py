"""Mined itemsets, as they wait in the tasks to be listed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from basketry.core.miner.compact import CompactItemsets, Lengths, listed
from basketry.core.miner.itemset_count import ItemsetCount
from basketry.core.sets import Itemsets
from basketry.engine import Cache, Engine, Stream
from basketry.errors import TooManyItemsetsError

_FAMILIES, _CENSUS = range(2)
_ITEMSETS_PER_TASK = 5_000


@dataclass(frozen=True)
class MinedItemsets:
    families: Stream[CompactItemsets]
    itemset_count: ItemsetCount  # of the lengths that are reported
    cache: Cache | None = None
    # The same sets, if the driver has them anyway.
    held: Itemsets | None = None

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
    def cached(families: Stream[CompactItemsets], lengths: Lengths, limit: int) -> "MinedItemsets":
        """Compute and cache families where they are made. Only their numbers reach the driver."""

        def counted(found: Iterator[CompactItemsets]) -> Iterator[tuple[int, Any]]:
            itemset_count = ItemsetCount(lengths, limit)
            yield from ((_FAMILIES, each) for each in itemset_count.watch(found))
            yield _CENSUS, itemset_count

        cache, total = families.pipe(counted).cache(), ItemsetCount(lengths, limit)
        try:
            for itemset_count in cache.collect(_CENSUS):
                total.add(itemset_count.by_length, itemset_count.families)
            if total.exceeded:
                raise TooManyItemsetsError
        except BaseException:
            cache.release()
            raise
        return MinedItemsets(cache.stream(_FAMILIES), total, cache)

    @staticmethod
    def count(families: Stream[CompactItemsets], lengths: Lengths, limit: float) -> "MinedItemsets":
        """Take the census of families that are cached or stored already."""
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
