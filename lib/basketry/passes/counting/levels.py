"""Counting several levels of candidates in one pass, while they are few."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from basketry.core.sets import Itemsets, Sets
from basketry.passes.counting import count_sets, frequent_among
from basketry.passes.job import Job

# Making and counting this many candidates takes about as long as a pass that has none.
_FEW = 250_000


def frequent_levels(
    job: Job, first: Iterator[Sets], grow: Callable[[Sets], Iterator[Sets]]
) -> tuple[list[Itemsets], int]:
    """The frequent sets of each level that one pass counted, and how many candidates that was.

    `grow` makes the next level from the candidates of the last, as if all of them were frequent. With
    nothing left to grow from, the last level is empty.
    """
    level, rest = _up_to(first, _FEW, job.budget)
    if rest is not None:
        frequent, tried = frequent_among(job, itertools.chain([level], rest))
        return [frequent], tried
    levels = [level]
    while levels[-1].size:
        candidates, nbytes = sum(each.size for each in levels), sum(each.nbytes for each in levels)
        level, rest = _up_to(grow(levels[-1]), _FEW - candidates, job.budget - nbytes)
        if rest is not None:
            break
        levels.append(level)
    freq = count_sets(job, Sets.join(levels))
    shares = np.split(freq, np.cumsum([level.size for level in levels])[:-1])
    counted = (Itemsets(level, share) for level, share in zip(levels, shares, strict=True))
    return [each.frequent(job.vocabulary.min_counts) for each in counted], len(freq)


def _up_to(batches: Iterator[Sets], most: int, most_bytes: int) -> tuple[Sets, Iterator[Sets] | None]:
    """All the sets if they are within both limits. Otherwise the first of them, and the rest."""
    held: list[Sets] = []
    for batch in batches:
        held.append(batch)
        if sum(sets.size for sets in held) > most or sum(sets.nbytes for sets in held) > most_bytes:
            return Sets.join(held), batches
    return Sets.join(held), None
