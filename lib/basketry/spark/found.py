"""Mined itemsets, as they wait on the executors to be listed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pyspark.sql import SparkSession

from basketry.core.census import Census
from basketry.core.families import Families, Lengths, listed
from basketry.core.sets import Itemsets
from basketry.errors import TooManyItemsetsError
from basketry.request import Tuning
from basketry.spark import session
from basketry.spark.stream import Kept, Stream
from basketry.spark.tasks import Tasks

_FAMILIES, _CENSUS = range(2)
_ITEMSETS_PER_TASK = 5_000


@dataclass(frozen=True)
class Found:
    families: Stream[Families]
    census: Census  # of the lengths that are reported
    kept: Kept | None = None
    # The same sets, if the driver has them anyway.
    held: Itemsets | None = None

    @staticmethod
    def ship(spark: SparkSession, itemsets: Itemsets, lengths: Lengths, tuning: Tuning) -> "Found":
        """Spread itemsets that the driver holds."""
        families = Families.of(itemsets)
        census = Census(lengths, tuning.max_results).of([families])
        if census.exceeded:
            raise TooManyItemsetsError
        size = max(_ITEMSETS_PER_TASK, math.ceil(itemsets.size / session.parallelism(spark)))
        shares = [[families.slice(at, at + size)] for at in range(0, itemsets.size, size)]
        return Found(Tasks.over(spark, shares).on_driver(tuning.driver_memory), census, held=itemsets)

    @staticmethod
    def keep(families: Stream[Families], lengths: Lengths, limit: int) -> "Found":
        """Compute and cache families where they are made. Only their numbers reach the driver."""

        def counted(found: Iterator[Families]) -> Iterator[tuple[int, Any]]:
            census = Census(lengths, limit)
            yield from ((_FAMILIES, each) for each in census.watch(found))
            yield _CENSUS, census

        kept, total = families.pipe(counted).keep(), Census(lengths, limit)
        try:
            for census in kept.collect(_CENSUS):
                total.add(census.by_length, census.families)
            if total.exceeded:
                raise TooManyItemsetsError
        except BaseException:
            kept.release()
            raise
        return Found(kept.stream(_FAMILIES), total, kept)

    @staticmethod
    def count(families: Stream[Families], lengths: Lengths, limit: float) -> "Found":
        """Take the census of families that are cached or stored already."""
        total = Census(lengths, limit)
        for census in families.pipe(lambda found: [Census(lengths, limit).of(found)]).collect():
            total.add(census.by_length, census.families)
        return Found(families, total)

    def itemsets(self) -> Stream[Itemsets]:
        lengths = self.census.lengths
        return self.families.pipe(lambda found: listed(found, lengths))

    def collect(self) -> Itemsets:
        if self.held is not None:
            families = [Families.of(self.held)]
        else:
            families = self.kept.collect(_FAMILIES) if self.kept else self.families.collect()
        return Itemsets.join(listed(families, self.census.lengths))

    def release(self) -> None:
        if self.kept:
            self.kept.release()
