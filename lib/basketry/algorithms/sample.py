"""Simple sampling: mine a random sample at a lowered threshold. Sets may be missed.

By default one pass then counts the findings in all the baskets, so nothing false remains.
"""

import math
from typing import NamedTuple

import numpy as np

from basketry.core.miner import Miner
from basketry.core.miner.compact import CompactItemsets, Lengths, listed
from basketry.core.sets import Itemsets
from basketry.errors import CandidatesDoNotFitError
from basketry.passes.chunks import Chunk, gather_sample, mine_within
from basketry.passes.counting import frequent_among
from basketry.passes.job import Job

# The chance that the sample misses one given set that is just frequent.
_MISS = 1e-5
# A sample aims at this count for such a set. The tail bound then lowers the threshold by about a fifth.
_SAMPLE_COUNT = 500
# A sample with fewer items saves no time, and its lower threshold gives many more sets to count.
_LEAST_SAMPLE_ITEMS = 1_000_000
_LARGEST_FRACTION = 0.9


class Sample(NamedTuple):
    frequent: Itemsets  # of two items or more, with their counts in the sample
    baskets: int
    lowering: float


def sample(job: Job) -> Itemsets:
    drawn = mine_sample(job, job.tuning.seed)
    if job.tuning.no_verify:
        estimates = np.rint(drawn.frequent.freq * (job.baskets / max(drawn.baskets, 1))).astype(np.int64)
        sets = drawn.frequent.sets
        if sets.size:
            # No set is more frequent than its rarest item, whose count is exact.
            estimates = np.minimum(
                estimates, np.minimum.reduceat(job.vocabulary.counts[sets.items], sets.offsets[:-1])
            )
        found = Itemsets(sets, estimates).frequent(job.vocabulary.min_counts)
    else:
        with job.run_log.timed("Verify the sample") as this:
            found, this.candidates = frequent_among(job, [drawn.frequent.sets])
            this.survivors = found.size
    return Itemsets.join([job.vocabulary.singletons(), found])


def mine_sample(job: Job, seed: int) -> Sample:
    fitting = min(1.0, 0.9 / job.mining_tasks)
    wanted = max(_SAMPLE_COUNT / job.min_count, _LEAST_SAMPLE_ITEMS / job.items)
    fraction = float(job.tuning.sample_fraction or min(_LARGEST_FRACTION, wanted, fitting))
    if fraction * job.mining_tasks > 1:
        raise CandidatesDoNotFitError.of(f"A sample of {fraction:.1%} of the baskets (--sample-fraction)")
    first_lowering = float(job.tuning.lowering or default_lowering(job.min_count, fraction, job.baskets))
    min_counts, total, order = job.vocabulary.min_counts, job.baskets, job.order
    max_length, budget = job.max_length, job.budget

    def mine(chunk: Chunk) -> tuple[list[CompactItemsets], int, float] | None:
        miner, size, lowering = Miner(chunk.baskets, order, len(order)), chunk.baskets.size, first_lowering
        while lowering < 2:
            local = np.maximum(1, np.ceil(min_counts * (lowering * size / total) - 1e-9)).astype(np.int64)
            if (found := mine_within(miner, local, max_length, budget)) is not None:
                return found, size, lowering
            lowering *= 1.15
        return None

    with job.run_log.timed("Mine a sample") as this:
        (mined,) = gather_sample(job, fraction, seed).map(mine).collect()
        if mined is None:
            raise CandidatesDoNotFitError.of("The sample's frequent sets")
        # The sets travel in their compact form, and are listed here.
        drawn = Sample(Itemsets.join(listed(mined[0], Lengths(2, max_length))), *mined[1:])
        this.survivors = drawn.frequent.size
    if drawn.lowering != first_lowering:
        job.run_log.note("The sample gave too many sets at its lowered threshold, so that was raised.")
    job.run_log.details |= {"sample_size": drawn.baskets, "lowering": round(drawn.lowering, 3)}
    return drawn


def default_lowering(min_count: int, fraction: float, baskets: int) -> float:
    """From the Chernoff bound exp(-d^2 / 2v) on a count falling d below its mean, with variance v."""
    mean = min_count * fraction
    variance = mean * (1 - fraction) * max(0, 1 - min_count / baskets)
    return max(0.6, 1 - math.sqrt(2 * variance * math.log(1 / _MISS)) / mean)
