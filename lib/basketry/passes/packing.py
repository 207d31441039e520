"""The first pass: packing the source into blocks, once."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.counting.pairs import Buckets
from basketry.core.hashing import label_hashes
from basketry.core.items import blocks
from basketry.core.items.blocks import BasketStats
from basketry.core.items.labels import Cleaning
from basketry.core.sets import narrowed
from basketry.engine import Cache, Engine
from basketry.engine.choice import or_larger
from basketry.engine.embedded import EmbeddedEngine
from basketry.engine.machine import usable_cores
from basketry.errors import InputError
from basketry.input.source import Source
from basketry.passes.dataset import BLOCKS, BUCKETS, CHANNELS, ITEMS, SEGMENTS, STATS, Dataset
from basketry.run_log import RunLog

T = TypeVar("T")
# Packing holds each item as Arrow data, in hash tables, and as ids several times over.
_PACKING_BYTES_PER_ITEM = 256
_MOST_BLOCK_ITEMS = 2**21
# Packed, a source is rarely under this share of its size.
_LEAST_PACKED = 1 / 8
# Fetching more bytes of blocks from Spark takes longer than the jobs that it spares.
_MOST_FETCHED = 2**25
# Where tasks are merged, this many for each core even out the load.
_TASKS_PER_CORE = 4


class Packing(NamedTuple):
    """What the first pass does with the baskets."""

    cleaning: Cleaning
    max_basket_size: int | None = None
    # PCY's buckets, which this pass fills too.
    buckets: int = 0
    # Makes a block of rows, the cleaning and the greatest size. Sequences have blocks of their own.
    pack: Callable[[pa.Table, Cleaning, int | None], Any] = blocks.pack


def with_dataset(
    source: Source,
    packing: Packing,
    work: Callable[[Dataset], T],
    run_log: RunLog,
    may_hand_over: bool = True,
) -> T:
    """Pack the source and work on it: on the driver's threads, if Spark packed it into little."""
    engine = source.batches.engine
    most = min(engine.budget, _MOST_FETCHED) if may_hand_over and not engine.shares_memory else 0
    with run_log.timed("Read and pack"):
        fetched = _fetched(source, packing, most) if 0 < source.batches.size <= most else None
        dataset = fetched or pack(source, packing)

    def on_driver() -> T:
        run_log.details["mined_on"] = "the driver"
        return work(fetched or _on_driver(engine, [dataset.cache.pairs(*range(CHANNELS))], packing))

    def on_executors(_: object) -> T:
        nonlocal dataset
        del run_log.details["mined_on"]
        dataset = pack(source, packing) if fetched else dataset
        return work(dataset)

    try:
        return (
            or_larger(on_driver, on_executors) if fetched or dataset.stats.nbytes <= most else work(dataset)
        )
    finally:
        dataset.cache.release()


def pack(source: Source, packing: Packing) -> Dataset:
    """Scan the source, and cache it as blocks."""
    engine = source.batches.engine
    engine.require(source.batches.size * _LEAST_PACKED)
    # On one machine more tasks bring no more cores, only more overhead.
    rows = source.batches.coalesce(_TASKS_PER_CORE * engine.cores) if engine.is_local else source.batches
    return _dataset(rows.pipe(partial(_pack_task, packing, _block_items(engine))).cache(), packing)


def _fetched(source: Source, packing: Packing, most: int) -> Dataset | None:
    """Pack a source that looks small in one job, with no cache. None if a task finds that it is not."""
    engine = source.batches.engine
    block_items, room = _block_items(engine), max(most // engine.cores, most // 8)

    def parcel(batches: Iterator[pa.RecordBatch]) -> Iterator[list[tuple[int, Any]] | None]:
        pairs, nbytes = [], 0
        for channel, value in _pack_task(packing, block_items, batches):
            if channel == BLOCKS and (nbytes := nbytes + value.stats.nbytes) > room:
                yield None
                return
            pairs.append((channel, value))
        yield pairs

    parcels = source.batches.coalesce(min(engine.cores, 16)).pipe(parcel).collect()
    if any(pairs is None for pairs in parcels):
        return None
    return _on_driver(engine, list(filter(None, parcels)), packing)


def _on_driver(engine: Engine, pairs: list[list[tuple[int, Any]]], packing: Packing) -> Dataset:
    driver = EmbeddedEngine(2 * engine.task_memory, min(usable_cores(), engine.cores))
    return _dataset(driver.over([list(itertools.chain(*pairs))]).cache(), packing)


def _dataset(cache: Cache, packing: Packing) -> Dataset:
    try:
        stats = functools.reduce(BasketStats.plus, cache.collect(STATS), BasketStats())
        if not stats.baskets:
            raise InputError(_no_baskets(stats))
    except BaseException:
        cache.release()
        raise
    return Dataset(cache, stats, packing.cleaning, packing.buckets)


def _block_items(engine: Engine) -> int:
    return min(engine.task_memory // _PACKING_BYTES_PER_ITEM, _MOST_BLOCK_ITEMS)


def _pack_task(
    packing: Packing, block_items: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[tuple[int, Any]]:
    """Batches of a Source -> (channel, value) pairs."""
    stats, buckets = BasketStats(), Buckets(packing.buckets)
    for table in _block_sized(batches, block_items):
        block = packing.pack(table, packing.cleaning, packing.max_basket_size)
        stats = stats.plus(block.stats)
        if "skipped" in table.column_names:
            uncounted = (pc.sum(table["skipped"]).as_py() or 0) - block.stats.skipped_rows
            stats = stats.plus(BasketStats(skipped_rows=uncounted))
        yield BLOCKS, block
        yield ITEMS, (block.stats.fingerprint, block.items)
        if block.segments is not None:
            yield SEGMENTS, (block.stats.fingerprint, block.segments)
        if packing.buckets:
            # Ids differ from block to block, so a pair is hashed by its labels.
            buckets.add(block.baskets, label_hashes(block.items.labels))
    if packing.buckets:
        yield BUCKETS, (stats.fingerprint, narrowed(buckets.counts))
    yield STATS, stats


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
