"""A-Priori (Agrawal and Srikant): one pass for each length of itemset.

Pass 1, which counts the items, is the packing pass. The candidate pairs are never listed: they are
the cells of a pair table. After that, a set is a candidate if all its immediate subsets are frequent.
While candidates are few, a pass also counts the next levels, joined from the candidates themselves.
"""

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from basketry.core.counting.candidates import join_and_prune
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
    frequent = [job.vocabulary.singletons()]  # L1, L2, ...
    if job.max_length > 1:
        frequent.append(second_pass(job))
    with ExitStack() as caches:
        for number in itertools.count(3):
            k, last = len(frequent), frequent[-1]
            # A set of k + 1 items needs as many frequent subsets.
            if k == job.max_length or last.size <= k:
                break
            job = _trimmed(job, last, k, caches)
            candidates = join_and_prune(last.sets)
            frequent += _counting_pass(job, candidates, number)
            job.check_fits(
                sum(level.nbytes for level in frequent), f"The frequent sets of up to {len(frequent)} items"
            )
    return Itemsets.join(frequent)


def _counting_pass(job: Job, candidates: Iterator[Sets], number: int) -> list[Itemsets]:
    """The frequent ones among the candidates, and among those of any further levels that this pass took."""

    def further(level: Sets) -> Iterator[Sets]:
        return join_and_prune(level) if level.lengths[0] < job.max_length else iter(())

    with job.run_log.timed(f"Pass {number}") as this:
        levels, this.candidates = frequent_levels(job, candidates, further)
        this.survivors = sum(level.size for level in levels)
    return levels


def _trimmed(job: Job, level: Itemsets, k: int, caches: ExitStack) -> Job:
    """Cache the baskets without the items that no set of this level has, if that halves them."""
    vocabulary = job.vocabulary
    alive = np.bincount(level.sets.items, minlength=vocabulary.size) > 0
    if job.items < TRIM_FROM_ITEMS or 2 * vocabulary.counts[alive].sum() > job.items:
        return job
    codes = np.where(alive, np.arange(vocabulary.size), NO_ITEM)
    shorter = job.changed(lambda baskets: baskets.recode(codes))
    long_enough = shorter.changed(lambda baskets: baskets.take(baskets.lengths > k))
    cache = long_enough.parts.map(lambda part: (0, part)).cache()
    caches.callback(cache.release)
    job.run_log.details["trimmed_after_pass"] = k
    return replace(
        job, parts=cache.stream(0), vocabulary=vocabulary._replace(counts=vocabulary.counts * alive)
    )
