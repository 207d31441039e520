"""Making the next level of candidates, and the negative border."""

from collections.abc import Iterator

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.index import MISSING, SetIndex
from basketry.core.sets import Sets, spans


def next_level(level: Sets) -> Iterator[Sets]:
    """The sets, one item longer than those of `level`, that have all their immediate subsets there."""
    if level.size:
        rows = level.take(level.lexical_order()).items.reshape(level.size, -1)
        index = SetIndex(level)
        for joined in join_step(rows):
            yield Sets.of_rows(prune_step(joined, index))


def join_step(rows: np.ndarray) -> Iterator[np.ndarray]:
    """Join each two of the sorted rows that differ only in their last item."""
    new_prefix = np.append(True, (rows[1:, :-1] != rows[:-1, :-1]).any(axis=1))
    prefix_ends = np.append(np.flatnonzero(new_prefix)[1:], len(rows))
    partners = prefix_ends[np.cumsum(new_prefix) - 1] - np.arange(len(rows)) - 1
    for start, stop in spans(partners * (rows.shape[1] + 1)):
        counts = partners[start:stop]
        left = np.repeat(np.arange(start, stop), counts)
        right = left + 1 + np.arange(len(left)) - np.repeat(offsets_of(counts)[:-1], counts)
        yield np.column_stack([rows[left], rows[right, -1]])


def prune_step(joined: np.ndarray, level: SetIndex) -> np.ndarray:
    """Drop the rows with an immediate subset that is not in `level`. The two that were joined are."""
    for column in range(joined.shape[1] - 2):
        joined = joined[level.find(Sets.of_rows(np.delete(joined, column, axis=1))) != MISSING]
    return joined


def negative_border(frequent: Sets, max_length: int, least: int = 3) -> Iterator[Sets]:
    """The sets of `least` items or more that are not in `frequent`, though all their immediate subsets are.

    By default the pairs are left out. They are most of the border, and a pair table counts them all.
    """
    index, lengths = SetIndex(frequent), frequent.lengths
    for length in range(least - 1, min(lengths.max(initial=0) + 1, max_length)):
        for candidates in next_level(frequent.take(lengths == length)):
            yield candidates.take(index.find(candidates) == MISSING)
