"""Toivonen's algorithm: a sample, its negative border, and one pass to verify both.

A frequent set that the sample missed has a subset in the negative border, and that subset is
frequent too. So if no set of the border is frequent, nothing was missed.
"""

import itertools
from collections.abc import Iterator

from basketry.algorithms.sample import mine_sample
from basketry.core.counting.candidates import extensions, negative_border, prune_step, signatures_of
from basketry.core.counting.pairs import Triangle
from basketry.core.index import MISSING, SetIndex, distinct
from basketry.core.sets import Itemsets, Sets
from basketry.passes.counting import count_together, frequent_among, in_stripes, set_table
from basketry.passes.counting.levels import frequent_levels
from basketry.passes.counting.pair_tables import pair_table
from basketry.passes.job import Job


def toivonen(job: Job) -> Itemsets:
    # The items' exact counts are known, which settles the border's single items.
    items = job.vocabulary.singletons()
    if job.max_length == 1:
        return items
    for attempt in range(1, job.tuning.attempts + 1):
        in_sample = mine_sample(job, job.tuning.seed + attempt - 1).frequent.sets
        frequent, counted = verify(job, in_sample)
        missed = frequent.sets.take(SetIndex(in_sample).find(frequent.sets) == MISSING)
        job.run_log.details |= {"attempts": attempt, "border_size": counted - in_sample.size}
        job.run_log.details["frequent_border_sets"] = missed.size
        if not missed.size:
            return Itemsets.join([items, frequent])
        job.run_log.note(
            f"Sample {attempt} missed something: {missed.size:,} sets of its border are frequent."
        )
    return Itemsets.join([items, complete(job, frequent, missed)])


def verify(job: Job, in_sample: Sets) -> tuple[Itemsets, int]:
    """Count the sample's sets and their border. Returns the frequent ones, and how many were counted."""
    # Every pair is in the sample or in its border, so pairs are never listed.
    triangle, longer = Triangle(job.vocabulary.size), in_sample.take(in_sample.lengths > 2)
    stripes = in_stripes(itertools.chain([longer], negative_border(in_sample, job.max_length)), job.budget)
    with job.run_log.timed("Verify the sample and its border") as this:
        listed = next(stripes)
        tables = [pair_table(job, triangle), set_table(job, listed, job.min_count)]
        (pairs, _), (rows, _) = count_together(job, tables)
        rest, tried = frequent_among(job, stripes)
        found = [
            Itemsets(triangle.pairs(pairs.keys), pairs.counts),
            Itemsets(listed.take(rows.keys), rows.counts),
        ]
        frequent = Itemsets.join([*found, rest]).frequent(job.vocabulary.min_counts)
        this.candidates, this.survivors = triangle.size + listed.size + tried, frequent.size
    return frequent, this.candidates


def complete(job: Job, frequent: Itemsets, newest: Sets) -> Itemsets:
    """Extend from the frequent border sets, and count again, until the border is clean.

    Whatever is still to be counted has a subset in `newest`. The verifying pass settled all the pairs.
    """
    job.run_log.details["completion_passes"] = 0
    pairs = frequent.sets.take(frequent.sets.lengths == 2)
    while newest.size:
        with job.run_log.timed("Complete from the border") as this:
            border = _Border(frequent.sets, pairs, job.vocabulary.size, job.max_length)
            levels, this.candidates = frequent_levels(job, border.beyond(newest), border.beyond)
            this.survivors = sum(level.size for level in levels)
        frequent, newest = Itemsets.join([frequent, *levels]), levels[-1].sets
        job.check_fits(frequent.nbytes, "The frequent sets")
        job.run_log.details["completion_passes"] += 1
    return frequent


class _Border:
    """Moves the border outwards, level by level, as if all of it were frequent."""

    def __init__(self, inside: Sets, pairs: Sets, items: int, max_length: int) -> None:
        self._inside, self._pairs, self._items, self._max_length = inside, pairs, items, max_length

    def beyond(self, level: Sets) -> Iterator[Sets]:
        """The sets of the border that have a subset in `level`."""
        known, growing = signatures_of(self._inside), level.take(level.lengths < self._max_length)
        grown = Sets.join(prune_step(sets, known) for sets in extensions(growing, self._pairs, self._items))
        inside = self._inside.size
        self._inside, _ = distinct(Sets.join([self._inside, grown]))
        yield self._inside.slice(inside, self._inside.size)
