"""A-Priori (Agrawal and Srikant): one pass for each length of itemset.

Pass 1, which counts the items, is the packing pass. The candidate pairs are never listed: they are
the cells of a pair table. After that, a set is a candidate if all its immediate subsets are frequent.
While candidates are few, a pass also counts the next levels, joined from the candidates themselves.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from basketry.core.counting.candidates import next_level
from basketry.core.counting.pairs import Triangle
from basketry.core.sets import NO_ITEM, Itemsets, Sets
from basketry.passes.counting import count
from basketry.passes.counting.levels import frequent_levels
from basketry.passes.counting.pair_tables import pair_table
from basketry.passes.job import Job

# Caching trimmed baskets costs a pass, which only large inputs earn back.
TRIM_FROM_ITEMS = 5_000_000


def frequent_pairs(job: Job) -> Itemsets:
    triangle = Triangle(job.vocabulary.size)
    with job.run_log.timed("Pass 2", triangle.size) as this:
        tally, seen = count(job, pair_table(job, triangle))
        job.run_log.details["pair_counters"] = seen.keys
        pairs = Itemsets(triangle.pairs(tally.keys), tally.counts).frequent(job.vocabulary.min_counts)
        this.survivors = pairs.size
    return pairs


def apriori(job: Job, second_pass: Callable[[Job], Itemsets] = frequent_pairs) -> Itemsets:
    def grow(level: Sets) -> Iterator[Sets]:
        return next_level(level) if level.offsets[1] < job.max_length else iter(())

    levels, passes = [job.vocabulary.singletons()], 2
    if job.max_length > 1:
        levels.append(second_pass(job))
    with ExitStack() as caches:
        while len(levels) < job.max_length and levels[-1].size > len(levels):
            job, passes = _trimmed(job, levels[-1], caches), passes + 1
            with job.run_log.timed(f"Pass {passes}") as this:
                found, this.candidates = frequent_levels(job, next_level(levels[-1].sets), grow)
                this.survivors = sum(level.size for level in found)
            levels += found
            job.check_fits(
                sum(level.nbytes for level in levels), f"The frequent sets of up to {len(levels)} items"
            )
    return Itemsets.join(levels)


def _trimmed(job: Job, level: Itemsets, caches: ExitStack) -> Job:
    """Cache the baskets without the items that no set of this level has, if that halves them."""
    vocabulary, length = job.vocabulary, level.sets.offsets[1]
    alive = np.bincount(level.sets.items, minlength=vocabulary.size) > 0
    if job.items < TRIM_FROM_ITEMS or 2 * vocabulary.counts[alive].sum() > job.items:
        return job
    codes = np.where(alive, np.arange(vocabulary.size), NO_ITEM)
    shorter = job.changed(lambda baskets: baskets.recode(codes))
    cache = (
        shorter.changed(lambda baskets: baskets.take(baskets.lengths > length))
        .parts.map(lambda p: (0, p))
        .cache()
    )
    caches.callback(cache.release)
    job.run_log.details["trimmed_after_pass"] = int(length)
    return replace(
        job, parts=cache.stream(0), vocabulary=vocabulary._replace(counts=vocabulary.counts * alive)
    )
