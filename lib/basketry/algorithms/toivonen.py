"""Toivonen's algorithm: a sample, its negative border, and one pass to verify both.

A frequent set that the sample missed has a subset in the negative border, and that subset is
frequent too. So if no set of the border is frequent, nothing was missed.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from basketry.algorithms.sample import mine_sample
from basketry.core.counting.candidates import negative_border
from basketry.core.counting.pairs import Tally, Triangle
from basketry.core.index import MISSING, SetIndex
from basketry.core.sets import Itemsets, Sets
from basketry.passes.counting import count, frequent_among, in_stripes, set_keys
from basketry.passes.job import Job
from basketry.passes.pair_tables import pair_table


def toivonen(job: Job) -> Itemsets:
    # The items' exact counts are known, which settles the border's single items.
    items = job.vocabulary.singletons()
    if job.max_length == 1:
        return items
    for attempt in range(1, job.tuning.attempts + 1):
        in_sample = mine_sample(job, job.tuning.seed + attempt - 1).frequent.sets
        frequent, counted = verify(job, in_sample)
        from_border = int((SetIndex(in_sample).find(frequent.sets) == MISSING).sum())
        job.run_log.details |= {"attempts": attempt, "border_size": counted - in_sample.size}
        job.run_log.details["frequent_border_sets"] = from_border
        if not from_border:
            return Itemsets.join([items, frequent])
        job.run_log.note(
            f"Sample {attempt} missed something: {from_border:,} sets of its border are frequent."
        )
    return Itemsets.join([items, complete(job, frequent, in_sample)])


def verify(job: Job, in_sample: Sets) -> tuple[Itemsets, int]:
    """Count the sample's sets and their border. Returns the frequent ones, and how many were counted."""
    triangle = Triangle(job.vocabulary.size)
    longer = itertools.chain(
        [in_sample.take(in_sample.lengths > 2)], negative_border(in_sample, job.max_length)
    )
    stripes = in_stripes(longer, job.budget // 2)
    with job.run_log.timed("Verify the sample and its border") as this:
        listed, table = next(stripes), pair_table(job, triangle)
        listed_keys = set_keys(listed, job.vocabulary.counts, first_key=triangle.size)

        def keys(baskets: Sets) -> Iterator[np.ndarray | Tally]:
            # Every pair is in the sample or in its border, so pairs are never listed.
            yield from triangle.keys(baskets)
            yield from listed_keys(baskets)

        occurring = None if table.occurring is None else table.occurring + listed.size
        tally, _ = count(
            job, table._replace(keys=keys, size=triangle.size + listed.size, occurring=occurring)
        )
        pairs, others = np.split(tally.keys, [np.searchsorted(tally.keys, triangle.size)])
        found = Itemsets(
            Sets.join([triangle.pairs(pairs), listed.take(others - triangle.size)]), tally.counts
        )
        rest, tried = frequent_among(job, stripes)
        frequent = Itemsets.join([found.frequent(job.vocabulary.min_counts), rest])
        this.candidates, this.survivors = triangle.size + listed.size + tried, frequent.size
    return frequent, this.candidates


def complete(job: Job, frequent: Itemsets, in_sample: Sets) -> Itemsets:
    """Extend from the frequent border sets, and count again, until the border is clean."""
    job.run_log.details["completion_passes"] = 0
    settled, newest = in_sample, frequent
    while newest.size:
        with job.run_log.timed("Complete from the border") as this:
            border = negative_border(frequent.sets, job.max_length)
            newest, this.candidates = frequent_among(job, _uncounted(border, SetIndex(settled)))
            this.survivors = newest.size
        settled, frequent = frequent.sets, Itemsets.join([frequent, newest])
        job.check_fits(frequent.nbytes, "The frequent sets")
        job.run_log.details["completion_passes"] += 1
    return frequent


def _uncounted(border: Iterator[Sets], settled: SetIndex) -> Iterator[Sets]:
    """The sets with an immediate subset outside `settled`. The others were in an earlier border."""
    for sets in border:
        unknown = settled.find(sets.take(sets.owners, drop=sets.items)) == MISSING
        yield sets.take(sets.sums(unknown) > 0)
