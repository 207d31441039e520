"""The pass that counts items in the baskets of each size, which is all that the baseline needs."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from basketry.core.chance.baseline import Baseline, bands_of
from basketry.core.items.blocks import Block
from basketry.core.items.labels import LabelCounts, places_in
from basketry.core.items.sizes import size_keys
from basketry.core.sets import Sets
from basketry.errors import CandidatesDoNotFitError, LimitError
from basketry.passes.counting import CountPlan, count
from basketry.passes.job import Job

# An array of up to this many counts is cheaper than a hash table, however few of them occur.
_SMALL_ARRAY = 2**22

# A block's baskets, and the id or NO_ITEM of each number in them.
Coded = Callable[[Block], tuple[Sets, np.ndarray]]


def baseline_of(
    job: Job, items: pa.Array, segments: LabelCounts | None, coded: Coded | None = None
) -> Baseline:
    """For these items, or for what `coded` makes of them. A basket's size counts its rare items too."""
    lengths = job.dataset.stats.lengths
    bands = bands_of(np.arange(len(lengths)))
    sizes = np.unique(bands[lengths > 0])
    band_of, segment_count = np.searchsorted(sizes, bands), 1 if segments is None else len(segments.counts)
    # Each segment has one id more, which stands for a basket itself.
    width = (len(items) + 1) * len(sizes)

    def keys(block: Block) -> Iterator[np.ndarray]:
        baskets, ids = coded(block) if coded else (block.baskets, places_in(block.items.labels, items))
        # A size is unknown only if the input changed, which the fingerprint tells.
        starts = band_of.take(block.baskets.lengths, mode="clip")
        if segments is not None:
            starts += block.segments_among(segments.labels).astype(np.int64) * width
        yield from size_keys(baskets, ids.astype(np.int64) * len(sizes), starts)
        yield starts + width - len(sizes)

    cells, entries = segment_count * width, job.baskets + 2 * job.items
    is_array = cells <= min(max(entries, _SMALL_ARRAY), job.engine.task_memory // 16)
    blocks = job.dataset.blocks.map(lambda block: (block.stats.fingerprint, block))
    with job.run_log.timed("Count items by basket size"):
        try:
            tally, _ = count(job, CountPlan(keys, cells, None if is_array else min(cells, entries)), blocks)
        except CandidatesDoNotFitError:
            raise LimitError(
                "The items' counts for each size of basket would not fit in memory. Raise --min-count, or "
                "--task-memory on Spark and --memory otherwise, or skip long baskets with --max-basket-size."
            ) from None
    segment, key = np.divmod(tally.keys, width)
    is_item, baskets = key < width - len(sizes), np.zeros((segment_count, len(sizes)), np.int64)
    baskets[segment[~is_item], key[~is_item] % len(sizes)] = tally.counts[~is_item]
    return Baseline(
        items, sizes, baskets, (tally.keys - segment * len(sizes))[is_item], tally.counts[is_item]
    )
