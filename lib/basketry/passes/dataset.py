"""Packing the source once, and summing what its blocks counted."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.core.hashing import label_hashes
from basketry.core.items import blocks
from basketry.core.items.blocks import BasketStats, Block, Fingerprint
from basketry.core.items.labels import Cleaning, LabelCounts, case_clashes, places_in
from basketry.core.sets import groups
from basketry.engine import Cache, Engine, Stream
from basketry.engine.embedded import EmbeddedEngine
from basketry.engine.machine import usable_cores
from basketry.errors import BasketryError, InputError, LimitError, OutgrownError
from basketry.input.source import Source
from basketry.run_log import RunLog

T = TypeVar("T")
MOST_FREQUENT_ITEMS = 5_000_000
MOST_SEGMENTS = 100_000
_BLOCKS, _STATS, _ITEMS, _SEGMENTS = range(4)
# Packing holds each item as Arrow data, in hash tables, and as ids several times over.
_PACKING_BYTES_PER_ITEM = 256
_SUMMING_BYTES_PER_LABEL = 160
# A later pass gives each task at least this many items, so that its counts are smaller than its input.
_ITEMS_PER_TASK = 2**26
# Fetching more bytes of blocks from Spark takes longer than the jobs that it spares.
_MOST_FETCHED = 2**25
_MOST_BLOCK_ITEMS = 2**21
# Packed, a source is rarely under this share of its size.
_LEAST_PACKED = 1 / 8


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

    @property
    def engine(self) -> Engine:
        return self.cache.engine

    @property
    def blocks(self) -> Stream[Block]:
        return self.cache.stream(_BLOCKS).coalesce(
            max(self.engine.cores, self.stats.items // _ITEMS_PER_TASK)
        )

    def items(self, min_count: int, top: int = 1) -> ItemStats:
        """Sum the item counts on the executors. Only the frequent and the top items reach the driver."""
        size = self.stats.labels * _SUMMING_BYTES_PER_LABEL + 3 * self.stats.label_bytes
        levels = self.cleaning.levels
        categories = None if levels is None else self.cleaning.spelled(levels["value"].unique())
        totals = self._totals(
            _ITEMS, math.ceil(size / self.engine.task_memory), min_count, top, MOST_FREQUENT_ITEMS, categories
        )
        if totals is None:
            raise LimitError(
                f"More than {MOST_FREQUENT_ITEMS:,} items are frequent at a minimum count of {min_count:,}, "
                "which is the limit. Raise --min-count."
            )
        return totals

    def segments(self) -> LabelCounts:
        """Each segment's baskets, in the segments' order."""
        totals = self._totals(_SEGMENTS, 1, 1, 1, MOST_SEGMENTS, None)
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

        counted = self.cache.stream(channel)
        tasks = max(tasks, 1)
        spread = counted.coalesce(1) if tasks == 1 else counted.flat_map(_by_label(tasks)).shuffle(tasks)
        parts = []
        for fingerprint, part in spread.pipe(total).collect():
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
    """Adds up the stamps of what goes by."""

    def __init__(self) -> None:
        self.total = Fingerprint()

    def of(self, stamped: Iterable[tuple[Fingerprint, Any]]) -> Iterator[Any]:
        for fingerprint, value in stamped:
            self.total = self.total.plus(fingerprint)
            yield value


def check_unchanged(seen: Fingerprint, first: Fingerprint) -> None:
    if (seen.baskets, seen.checksum) != (first.baskets, first.checksum):
        raise BasketryError(
            f"The input changed while it was being mined: Spark had to read it again, and found other "
            f"baskets ({seen.baskets:,} now, {first.baskets:,} at first). Mine a copy that nothing "
            "writes to. If the input uses rand() or limit(), save it first."
        )


def with_dataset(
    source: Source,
    cleaning: Cleaning,
    work: Callable[[Dataset], T],
    run_log: RunLog,
    max_basket_size: int | None = None,
    may_hand_over: bool = True,
) -> T:
    """Pack the source and work on it: on the driver's threads, if Spark packed it into little."""
    with run_log.timed("Read and pack"):
        dataset = pack(source, cleaning, max_basket_size)
    try:
        engine = dataset.engine
        small = dataset.stats.nbytes <= min(engine.budget, _MOST_FETCHED)
        if may_hand_over and small and not engine.shares_memory:
            with suppress(OutgrownError):
                run_log.details["mined_on"] = "the driver"
                return work(_on_driver(dataset))
            del run_log.details["mined_on"]
        return work(dataset)
    finally:
        dataset.cache.release()


def _on_driver(dataset: Dataset) -> Dataset:
    driver = EmbeddedEngine(2 * dataset.engine.task_memory, min(usable_cores(), dataset.engine.cores))
    return replace(dataset, cache=driver.over([dataset.cache.pairs(_BLOCKS, _ITEMS, _SEGMENTS)]).cache())


def pack(source: Source, cleaning: Cleaning, max_basket_size: int | None) -> Dataset:
    """Scan the source, and cache it as blocks."""
    engine = source.batches.engine
    engine.require(source.batches.size * _LEAST_PACKED)
    block_items = min(engine.task_memory // _PACKING_BYTES_PER_ITEM, _MOST_BLOCK_ITEMS)

    def pack_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[int, Any]]:
        stats = BasketStats()
        for table in _block_sized(batches, block_items):
            segments = table["segment"] if "segment" in table.column_names else None
            block = blocks.pack(table["items"], cleaning, max_basket_size, segments)
            stats = stats.plus(block.stats)
            if "skipped" in table.column_names:
                uncounted = (pc.sum(table["skipped"]).as_py() or 0) - block.stats.skipped_rows
                stats = stats.plus(BasketStats(skipped_rows=uncounted))
            yield _BLOCKS, block
            yield _ITEMS, (block.stats.fingerprint, block.items)
            if segments is not None:
                yield _SEGMENTS, (block.stats.fingerprint, block.segments)
        yield _STATS, stats

    # On one machine more tasks bring no more cores, only more overhead.
    rows = source.batches.coalesce(4 * engine.cores) if engine.is_local else source.batches
    cache = rows.pipe(pack_partition).cache()
    try:
        stats = functools.reduce(BasketStats.plus, cache.collect(_STATS), BasketStats())
        if not stats.baskets:
            raise InputError(_no_baskets(stats))
    except BaseException:
        cache.release()
        raise
    return Dataset(cache, stats, cleaning)


def _no_baskets(stats: BasketStats) -> str:
    if stats.large_baskets:
        return f"All {stats.large_baskets:,} baskets have more items than --max-basket-size allows."
    skipped = f"its {stats.skipped_rows:,} rows are blank or lack a key or an item"
    cause = skipped if stats.skipped_rows else "it is empty, or --where keeps no row"
    return f"The input has no baskets: {cause}."


def _block_sized(batches: Iterable[pa.RecordBatch], items: int) -> Iterator[pa.Table]:
    held, size = [], 0
    for batch in filter(len, batches):
        length = len(batch) + len(pc.list_flatten(batch["items"]))
        rows = math.ceil(len(batch) / math.ceil(length / items))
        for start in range(0, len(batch), rows):
            held.append(batch.slice(start, rows))
            size += length * len(held[-1]) // len(batch)
            if size >= items:
                yield pa.Table.from_batches(held)
                held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)


def _by_label(tasks: int) -> Any:
    def split(sent: tuple[Fingerprint, LabelCounts]) -> Iterator[tuple[int, tuple[Fingerprint, LabelCounts]]]:
        fingerprint, items = sent
        # Labels that differ only in case meet in one task, which can then warn of them.
        folded = pc.utf8_lower(items.labels) if is_text(items.labels.type) else items.labels
        rows = dict(groups(label_hashes(folded) % tasks))
        for task in range(tasks):
            yield task, (fingerprint, items.take(rows.get(task, np.empty(0, int))))

    return split
