"""The naive way: one pass counts every item and every pair, with no pruning."""

from dataclasses import replace

from basketry.core.counting.pairs import Triangle
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.sets import Itemsets
from basketry.errors import LimitError
from basketry.passes.counting import CountPlan, count
from basketry.passes.counting.pair_tables import stripes
from basketry.passes.job import Job, ranked


def naive(job: Job) -> Itemsets:
    distinct_items = job.dataset.items(job.baskets + 1).distinct
    triangle = Triangle(distinct_items)
    if stripes(job, triangle) > 1:
        raise LimitError(
            f"The naive table for {distinct_items:,} items has {triangle.size:,} pairs, which do not fit in "
            "--task-memory. --algorithm apriori counts only pairs of frequent items, and pcy fewer still."
        )
    job.run_log.note("naive looks only for single items and pairs.")
    everything = Vocabulary.of(job.dataset.items(1).frequent, 1, job.baskets)
    parts = job.dataset.blocks.map(lambda block: ranked(block, everything))
    with job.run_log.timed("All pairs", triangle.size) as this:
        tally, _ = count(
            replace(job, parts=parts), CountPlan(triangle.keys, triangle.size, None, job.min_count)
        )
        this.survivors = len(tally.keys)
    pairs = triangle.pairs(tally.keys).recode(job.vocabulary.ids(everything.labels))
    return Itemsets.join([job.vocabulary.singletons(), Itemsets(pairs, tally.counts)])
