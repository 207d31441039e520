"""Making the next level of candidates, and the negative border."""

from collections.abc import Iterator

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.hashing import mix, wrapping
from basketry.core.index import MISSING, SetIndex
from basketry.core.jit import kernel, step
from basketry.core.sets import Sets, numbering, spans

_EMPTY = 0


def join_and_prune(level: Sets) -> Iterator[Sets]:
    """The sets, one item longer than those of `level`, that have all their immediate subsets there."""
    if not level.size:
        return
    if level.lengths[0] > 2:
        yield from _joined_and_pruned(level)
        return
    # A best seller is in a pair with most items, and all of those would be joined. So it is numbered last.
    by_pairs = np.argsort(np.bincount(level.items), kind="stable")
    for candidates in _joined_and_pruned(level.recode(numbering(by_pairs, len(by_pairs))).sorted()):
        yield candidates.recode(by_pairs).sorted()


def _joined_and_pruned(level: Sets) -> Iterator[Sets]:
    rows, known = level.take(level.lexical_order()).items.reshape(level.size, -1), signatures_of(level)
    for joined in join_step(rows):
        # The subsets without one of the last two items are the two that were joined.
        yield prune_step(Sets.of_rows(joined), known, spared=2)


def join_step(rows: np.ndarray) -> Iterator[np.ndarray]:
    """Join each two of the sorted rows that differ only in their last item."""
    new_prefix = np.append(True, (rows[1:, :-1] != rows[:-1, :-1]).any(axis=1))
    prefix_ends = np.append(np.flatnonzero(new_prefix)[1:], len(rows))
    partners = prefix_ends[np.cumsum(new_prefix) - 1] - np.arange(len(rows)) - 1
    for start, stop in spans(partners * (rows.shape[1] + 1)):
        counts = partners[start:stop]
        left = np.repeat(np.arange(start, stop), counts)
        right = left + 1 + np.arange(len(left)) - np.repeat(offsets_of(counts)[:-1], counts)
        yield np.column_stack([rows.take(left, axis=0), rows[right, -1]])


def prune_step(candidates: Sets, known: np.ndarray, spared: int = 0) -> Sets:
    """Drop the candidates that have an unknown subset without one item, other than the last `spared`."""
    keep = np.empty(candidates.size, bool)
    _have_known_subsets(candidates, known, spared, keep)
    return candidates if keep.all() else candidates.take(keep)


def signatures_of(sets: Sets) -> np.ndarray:
    """A hash table of the sets' signatures: sums over their items, so that an item is taken out in one step.

    Should two sets share a signature, one more candidate is counted. None is ever lost.
    """
    table = np.full(1 << (2 * sets.size).bit_length(), _EMPTY, np.int64)
    _add_signatures(sets, table)
    return table


def negative_border(frequent: Sets, max_length: int, least: int = 3) -> Iterator[Sets]:
    """The sets of `least` items or more that are not in `frequent`, though all their immediate subsets are.

    By default the pairs are left out. They are most of the border, and a pair table counts them all.
    """
    lengths = frequent.lengths
    longer = frequent.take(lengths == least - 1)
    for length in range(least - 1, min(lengths.max(initial=0) + 1, max_length)):
        level, longer = longer, frequent.take(lengths == length + 1)
        index = SetIndex(longer)
        for candidates in join_and_prune(level):
            yield candidates.take(index.find(candidates) == MISSING)


def extensions(sets: Sets, frequent_pairs: Sets, items: int) -> Iterator[Sets]:
    """Each set with each further item that makes a frequent pair with its choosiest one. Some come twice."""
    ends = frequent_pairs.items.reshape(-1, 2)
    order = np.argsort(ends.ravel(), kind="stable")
    partners = Sets.of_lengths(np.bincount(ends.ravel(), minlength=items), ends[:, ::-1].ravel()[order])
    choices = partners.lengths[sets.items] << 32 | sets.items
    choosiest = np.minimum.reduceat(choices, sets.offsets[:-1]) & 0xFFFFFFFF if sets.size else choices
    for start, stop in spans(partners.lengths[choosiest] * (sets.lengths + 1)):
        added = partners.take(choosiest[start:stop])
        grown = sets.take(start + added.owners, add=added.items)
        repeated = np.append(False, np.diff(grown.owners << 32 | grown.items) == 0)
        yield grown.take(grown.sums(repeated[: len(grown.items)]) == 0)


@step
def _item_hash(sets: Sets, position: int) -> np.int64:
    return mix(np.int64(sets.items[np.uint64(position)]) + 1)


@step
def _signature(sets: Sets, row: int) -> np.int64:
    total = np.int64(0)
    for position in range(sets.offsets[row], sets.offsets[row + 1]):
        total = wrapping(total, 1, _item_hash(sets, position))
    return total


@step
def _slot(table: np.ndarray, signature: np.int64) -> np.int64:
    """Where the signature is, or else the empty slot where it would go."""
    wrap = len(table) - 1
    slot = signature & wrap
    while table[np.uint64(slot)] != signature and table[np.uint64(slot)] != _EMPTY:
        slot = (slot + 1) & wrap
    return slot


@kernel
def _add_signatures(sets: Sets, table: np.ndarray) -> None:
    for row in range(len(sets.offsets) - 1):
        signature = _signature(sets, row)
        table[_slot(table, signature)] = signature


@kernel
def _have_known_subsets(sets: Sets, table: np.ndarray, spared: int, keep: np.ndarray) -> None:
    for row in range(len(keep)):
        whole, known = _signature(sets, row), True
        for position in range(sets.offsets[row], sets.offsets[row + 1] - spared):
            subset = wrapping(_item_hash(sets, position), np.int64(-1), whole)
            if table[_slot(table, subset)] != subset:
                known = False
                break
        keep[row] = known
