"""Counting sequences among customers who stay in their blocks: one pass for each length, as GSP makes.

A block's counts add up to the true ones, so no block needs a threshold of its own, at which a few long
histories could explode. The caller holds only the frequent sequences.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from basketry.algorithms.sequences.job import SequenceJob
from basketry.core.sequences import levels as tree
from basketry.core.sequences.levels import Level
from basketry.core.sequences.miner.state import LONGEST_SEQUENCE, NO_LIMIT, Goal
from basketry.core.sequences.order import Links, united
from basketry.core.sequences.rows import without_repeats
from basketry.core.sequences.tokens import OPENS, Sequences
from basketry.core.sets import spans
from basketry.errors import TooManySequencesError

# However little memory a task has, the caller may hold so much.
_LEAST_HELD = 2**27


def by_length(job: SequenceJob) -> list[Sequences]:
    """The frequent sequences in batches. Some may start or end with other items than the goal names."""
    goal = job.goal
    if goal.closed:
        # A sequence is closed among all the others, and is told so by those that are one item longer.
        job = _unconstrained(job, goal.min_count, goal.max_length + 1)
    found = list(tree.listed(_frequent_levels(job), job.items.baskets))
    if goal.closed:
        longer = [*found[1:], Sequences.join([])]
        found = list(map(tree.closed_among, found, longer))[: goal.max_length]
        found = list(map(without_repeats, found)) if goal.no_repeats else found
    return [level.take(np.arange(*span)) for level in found for span in spans(level.tokens.lengths)]


def judged_links(job: SequenceJob, keys: np.ndarray) -> Links:
    """Count these links, and the same the other way round. The keys must ascend."""
    counts, job, size = job.items.vocabulary.counts, _unconstrained(job, 1, 2), max(job.size, 1)
    reverse = keys % size * size + keys // size
    both = united(keys, reverse)
    freq = np.zeros(len(both), np.int64)
    for start in range(0, len(both), job.stripe):
        firsts, seconds = np.divmod(both[start : start + job.stripe], size)
        seen = tree.extend_by(
            [Level.of_items(counts)], Level(firsts, 2 * seconds + OPENS, 0 * firsts), job.count
        )
        freq[np.searchsorted(both, seen.parents * size + (seen.tokens >> 1))] = seen.freq
    this_way, other_way = freq[np.searchsorted(both, [keys, reverse])]
    return Links.judged(keys, this_way, other_way, counts)


def _unconstrained(job: SequenceJob, min_count: int, max_length: int) -> SequenceJob:
    return replace(job, goal=Goal.of_all(job.size, min_count, job.goal.gaps)._replace(max_length=max_length))


def _frequent_levels(job: SequenceJob) -> list[Level]:
    levels, room = [Level.of_items(job.items.vocabulary.counts)], max(job.items.budget, _LEAST_HELD)
    while levels[-1].size and len(levels) < job.goal.max_length:
        length, parts = len(levels) + 1, []
        with job.items.run_log.timed(f"Count sequences of {length}") as this:
            for part in _next_level(job, levels):
                parts.append(part)
                if (room := room - part.size * (48 + 4 * length)) < 0:
                    raise TooManySequencesError("more sequences than fit in --task-memory")
            levels.append(Level.join(parts))
            this.survivors = levels[-1].size
        if length > LONGEST_SEQUENCE and levels[-1].size:
            raise TooManySequencesError(f"sequences of more than {LONGEST_SEQUENCE:,} items")
    return levels


def _next_level(job: SequenceJob, levels: list[Level]) -> Iterator[Level]:
    """A part of the next level from each pass."""
    last, rows = levels[-1], np.arange(levels[-1].size)
    if len(levels) == 1 or job.goal.gaps.max_gap != NO_LIMIT:
        for start, stop in spans(np.full(last.size, 2 * job.size), job.stripe):
            yield tree.extend_freely(levels, rows[start:stop], job.size, job.count)
    else:
        for start, stop in spans(2 * tree.siblings(last, rows)[1], job.stripe):
            yield tree.extend_by(levels, tree.from_siblings(last, rows[start:stop]), job.count)
