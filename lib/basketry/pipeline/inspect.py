"""A look at an input before mining it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from basketry.algorithms.forecast import forecast
from basketry.core.items import blocks
from basketry.core.items.blocks import BasketStats
from basketry.core.items.labels import Cleaning
from basketry.core.miner.itemset_count import SupportEstimate
from basketry.engine.spark.failures import unmarked_errors
from basketry.input.input import Origin
from basketry.options import CatalogOptions, InputOptions, Request, RuleFilter, Search, Tuning
from basketry.passes.dataset import ItemStats
from basketry.pipeline.mine import LOW_COUNT, job_of, pack_origin
from basketry.run_log import RunLog

_PERCENTS = (95, 90, 80, 70, 50, 30, 20, 10, 5, 2, 1, "0.5", "0.2", "0.1", "0.05", "0.02", "0.01")
_SHOWN = 5
# About as many itemsets as a first look can use.
_COMFORTABLE = 20_000


class Basket(NamedTuple):
    key: tuple[Any, ...]
    length: int
    first_items: list[Any]


@dataclass(frozen=True)
class Inspection:
    description: dict[str, Any]
    stats: BasketStats
    totals: ItemStats
    first: list[Basket]
    longest: list[Basket]
    ladder: dict[str, SupportEstimate]  # by support, as a percentage
    exact: bool

    @property
    def suggested_support(self) -> str:
        """The lowest support that gives a comfortable number of itemsets, from enough baskets each."""
        working = {support: estimate for support, estimate in self.ladder.items() if estimate.complete}
        least = min(LOW_COUNT, max(2, self.stats.baskets // 10))
        comfortable = [
            s
            for s, estimate in working.items()
            if estimate.itemsets <= _COMFORTABLE and estimate.min_count >= least
        ]
        return (comfortable or list(working)[:1] or ["100%"])[-1]


def inspect(
    spark: SparkSession, paths: list[str], reading: InputOptions, naming: CatalogOptions, tuning: Tuning
) -> Inspection:
    request, run_log = Request(Search(min_count=1), RuleFilter(), reading, naming, tuning), RunLog()
    with unmarked_errors():
        origin = Origin.of(paths, spark, reading, naming)
        dataset = pack_origin(origin, request, run_log)
        try:
            baskets = dataset.stats.baskets
            # Of supports that mean the same count, the last and lowest one stands.
            supports = {Search(min_support=Fraction(p) / 100).count_for(baskets): f"{p}%" for p in _PERCENTS}
            counts = [count for count in supports if count > 1] or [1]
            totals = dataset.items(counts[-1], top=2 * _SHOWN)
            with run_log.timed("Try each support"):
                estimates, exact = forecast(job_of(dataset, totals, counts[-1], request, run_log), counts)
        finally:
            dataset.kept.release()
        first, longest = _examples(replace(origin, keys=bool(reading.basket)), tuning)
    ladder = {supports[estimate.min_count]: estimate for estimate in estimates}
    return Inspection(origin.source.description, dataset.stats, totals, first, longest, ladder, exact)


def _examples(origin: Origin, tuning: Tuning) -> tuple[list[Basket], list[Basket]]:
    """The first baskets and the longest, with their keys."""
    source, cleaning, most = origin.source, origin.cleaning, origin.reading.max_basket_size
    keys = [f"key_{at}" for at in range(len(source.key_fields))]

    def pick(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[list[Basket], list[Basket]]]:
        first: list[Basket] = []
        longest: list[Basket] = []
        for batch in batches:
            opening, long_ones = _pick(batch.filter(batch["items"].is_valid()), keys, cleaning, most)
            first, longest = (first + opening)[:_SHOWN], _longest(longest + long_ones)
        yield first, longest

    picked = source.batches.on_driver(tuning.driver_memory).pipe(pick).collect()
    return [b for first, _ in picked for b in first][:_SHOWN], _longest(
        [b for _, longest in picked for b in longest]
    )


def _pick(
    batch: pa.RecordBatch, keys: list[str], cleaning: Cleaning, most: int | None
) -> tuple[list[Basket], list[Basket]]:
    raw, labels, codes = blocks.encode(pa.chunked_array([batch["items"]]), cleaning)
    sets = raw.recode(codes).deduplicated()
    lengths = sets.lengths
    rows = np.flatnonzero(lengths <= (most or blocks.LONGEST_BASKET))

    def basket(row: int) -> Basket:
        key = tuple(batch[name][row].as_py() for name in keys)
        return Basket(key, int(lengths[row]), labels.take(sets.slice(row, row + 1).items[:8]).to_pylist())

    by_length = rows[np.argsort(-lengths[rows], kind="stable")]
    return [basket(row) for row in rows[:_SHOWN].tolist()], [
        basket(row) for row in by_length[:_SHOWN].tolist()
    ]


def _longest(baskets: list[Basket]) -> list[Basket]:
    return sorted(baskets, key=lambda basket: -basket.length)[:_SHOWN]
