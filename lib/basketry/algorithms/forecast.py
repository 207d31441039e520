"""How many itemsets each of several thresholds would give."""

from collections.abc import Sequence

import numpy as np

from basketry.core.miner import Miner
from basketry.core.miner.supports import SupportCounter, SupportEstimate
from basketry.engine.threads import Threads
from basketry.passes.chunks import Chunk, gather_sample, scaled
from basketry.passes.job import Job

# The thresholds take several searches, so larger inputs are sampled down to this many items.
_ITEMS = 8_000_000
# Below this count in the sample, an estimate would be mostly noise.
_LEAST_SAMPLE_COUNT = 10


def forecast(
    job: Job, min_counts: Sequence[int], most_items: int = _ITEMS
) -> tuple[list[SupportEstimate], bool]:
    """The ladder of falling thresholds, and whether it is exact, not an estimate from a sample."""
    fraction = min(1, 1 / job.mining_tasks, most_items / max(job.items, 1))
    min_counts = [count for count in min_counts if fraction == 1 or count * fraction >= _LEAST_SAMPLE_COUNT]
    order, total, kind, lengths = job.order, job.baskets, job.search.kind, job.lengths
    limit, threads = job.tuning.max_results, job.cores if job.engine.shares_memory else 1

    def climb(chunk: Chunk) -> list[SupportEstimate]:
        local = scaled(np.array(min_counts, np.int64), chunk.baskets.size, total).tolist()
        miner, shares = Miner(chunk.baskets, order, len(order)), [order[at::threads] for at in range(threads)]
        return SupportCounter(miner, kind, lengths, limit, shares, Threads(threads).map).estimates(local)

    (estimates,) = gather_sample(job, fraction, job.tuning.seed).map(climb).collect()
    return [
        estimate._replace(min_count=count) for estimate, count in zip(estimates, min_counts, strict=False)
    ], fraction == 1
