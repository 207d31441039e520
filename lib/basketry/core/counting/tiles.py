"""The kernel that counts a trie's paths, in one tile of baskets after another."""

from typing import NamedTuple

import numpy as np

from basketry.core.hashing import popcount
from basketry.core.jit import kernel, step
from basketry.core.occurrences import END, Occurrences
from basketry.core.sets import Sets
from basketry.core.value.money import ValuedBaskets

# Baskets go through in tiles of this many 64-bit words, so that the bitsets stay in the cache.
WORDS = 32
# Adding the ticks of all 64 baskets of a word vectorises, and beats picking out more than so many.
_FEW_BASKETS = 6


class Workspace(NamedTuple):
    needed: np.ndarray  # the items under the current first item
    slots: np.ndarray  # each item's place in `needed`, or -1
    column: np.ndarray  # for each item, which of 64 baskets hold it
    bitsets: np.ndarray  # for each needed item, which baskets of the tile hold it
    stack: np.ndarray  # the same for each prefix of the current path
    customer_at: np.ndarray  # the customer of each cell. Empty, if baskets are to be counted
    lasts: np.ndarray  # which baskets of the tile are their customer's last with the first item
    pending: np.ndarray  # for each candidate, the baskets so far of the customer at the tile's end
    value_at: np.ndarray  # the ticks of each cell. Empty, unless values are to be summed
    values: np.ndarray  # a spare row, and one for each needed item, with its ticks in each basket of the tile
    sums: (
        np.ndarray
    )  # for each prefix of the path, from the empty one, its ticks in each basket that holds it


@kernel
def lay_out_values(valued: ValuedBaskets, codes: np.ndarray, value_at: np.ndarray) -> None:
    """Put each value where `lay_out` puts its item."""
    offsets, items = valued.baskets
    end = 0
    for row in range(len(offsets) - 1):
        start = end
        for position in range(offsets[row], offsets[row + 1]):
            value_at[np.uint64(end)] = valued.values[np.uint64(position)]
            end += codes[np.uint64(items[np.uint64(position)])] >= 0
        end += end > start


@kernel
def count_paths(
    layout: Occurrences,
    segment_ends: np.ndarray,
    paths: Sets,
    span: tuple[int, int],
    work: Workspace,
    counts: np.ndarray,
) -> None:
    """`counts` has a row for each segment, whose baskets lie in the cells before its end."""
    start, end = span
    while start < end:
        first = paths.items[paths.offsets[start]]
        stop = start
        while stop < end and paths.items[paths.offsets[stop]] == first:
            stop += 1
        needed = _choose_items(paths.items[paths.offsets[start] : paths.offsets[stop]], work)
        occurrences = layout.occurrences[layout.starts[first] : layout.starts[first + 1]]
        segment, most_words = 0, WORDS
        if len(work.value_at):
            most_words = min(WORDS, len(work.values) // (64 * (needed + 1)))
        while len(occurrences):
            while occurrences[0] >= segment_ends[segment]:
                segment += 1
            tile = _tile_length(occurrences[: 64 * most_words], segment_ends[segment])
            words = _fill_bitsets(layout.cells, occurrences[:tile], needed, work)
            if len(work.customer_at):
                _mark_lasts(occurrences, words, work)
            _walk(paths, start, stop, words, work, counts[segment:])
            occurrences = occurrences[tile:]
        for slot in range(needed):
            work.slots[work.needed[slot]] = -1
        start = stop


@step
def _tile_length(occurrences: np.ndarray, segment_end: int) -> int:
    if occurrences[-1] < segment_end:
        return len(occurrences)
    length = 0
    while occurrences[length] < segment_end:
        length += 1
    return length


@step
def _choose_items(items: np.ndarray, work: Workspace) -> int:
    needed = 0
    for at in range(len(items)):
        if work.slots[items[at]] < 0:
            work.slots[items[at]], work.needed[needed] = needed, items[at]
            needed += 1
    return needed


@step
def _fill_bitsets(cells: np.ndarray, baskets: np.ndarray, needed: int, work: Workspace) -> int:
    words = (len(baskets) + 63) // 64
    for word in range(words):
        # The other items' entries fill with garbage, which is cheaper than testing for them.
        for slot in range(needed):
            work.column[work.needed[slot]] = 0
        if len(work.value_at):
            _fill_values(cells, baskets[64 * word : 64 * word + 64], word, words, work)
        else:
            _fill_column(cells, baskets[64 * word : 64 * word + 64], work)
        for slot in range(needed):
            work.bitsets[slot, word] = work.column[work.needed[slot]]
    for word in range(words):
        work.stack[0, word] = work.bitsets[0, word]
    return words


@step
def _fill_column(cells: np.ndarray, baskets: np.ndarray, work: Workspace) -> None:
    for basket in range(len(baskets)):
        bit, at = np.uint64(1) << np.uint64(basket), np.uint64(baskets[basket])
        while cells[at] != END:
            work.column[np.uint64(cells[at])] |= bit
            at += np.uint64(1)


@step
def _walk(paths: Sets, start: int, stop: int, words: int, work: Workspace, counts: np.ndarray) -> None:
    """Adds to the first row of `counts`. Customers' squares go to the second."""
    previous, ticks = paths.items[:0], np.int64(0)
    for row in range(start, stop):
        path = paths.items[paths.offsets[row] : paths.offsets[row + 1]]
        shared = 1
        while shared < min(len(path), len(previous)) and path[shared] == previous[shared]:
            shared += 1
        for depth in range(shared, len(path)):
            slot = work.slots[path[depth]]
            for word in range(words):
                work.stack[depth, word] = work.stack[depth - 1, word] & work.bitsets[slot, word]
        if len(work.customer_at):
            _add_customers(len(path) - 1, row, words, work, counts)
        elif len(work.value_at):
            for depth in range(min(shared, len(previous), len(path) - 1), len(path)):
                ticks = _add_values(depth, work.slots[path[depth]], words, work)
            counts[0, row] += ticks
        else:
            counts[0, row] += _baskets(len(path) - 1, words, work)
        previous = path


@step
def _baskets(depth: int, words: int, work: Workspace) -> np.int64:
    total = np.int64(0)
    for word in range(words):
        total += popcount(work.stack[depth, word])
    return total


@step
def _mark_lasts(baskets: np.ndarray, words: int, work: Workspace) -> None:
    for word in range(words):
        work.lasts[word] = 0
    for at in range(min(64 * words, len(baskets))):
        if at + 1 == len(baskets) or work.customer_at[baskets[at]] != work.customer_at[baskets[at + 1]]:
            work.lasts[at >> 6] |= np.uint64(1) << np.uint64(at & 63)


@step
def _add_customers(depth: int, row: int, words: int, work: Workspace, counts: np.ndarray) -> None:
    customers, squares, pending = np.int64(0), np.int64(0), np.int64(work.pending[row])
    for word in range(words):
        held, lasts = work.stack[depth, word], work.lasts[word]
        # Adding ones at a customer's earlier baskets carries any bit among them into the last one.
        buyers = (((held & ~lasts) + ~lasts + np.uint64(pending > 0)) | held) & lasts
        customers += popcount(buyers)
        while buyers:
            later = buyers - np.uint64(1)
            own = buyers ^ later
            baskets = pending + popcount(held & own)
            squares += baskets * baskets
            held, buyers, pending = held & ~own, buyers & later, np.int64(0)
        pending += popcount(held)
    work.pending[row] = pending
    counts[0, row] += customers
    counts[1, row] += squares


@step
def _fill_values(cells: np.ndarray, baskets: np.ndarray, word: int, words: int, work: Workspace) -> None:
    """Do for one word's baskets what `_fill_column` does, and copy their needed items' ticks."""
    # This loop has no branch to mispredict, so its cache misses overlap. The store keeps it alive.
    touched = 0
    for basket in range(len(baskets)):
        touched |= cells[np.uint64(baskets[basket])] | work.value_at[np.uint64(baskets[basket])]
        touched |= work.value_at[np.uint64(min(baskets[basket] + 8, len(cells)))]
    work.values[0] = touched & 1
    for basket in range(len(baskets)):
        bit, at = np.uint64(1) << np.uint64(basket), np.uint64(baskets[basket])
        while cells[at] != END:
            item = np.uint64(cells[at])
            work.column[item] |= bit
            work.values[np.uint64(((work.slots[item] + 1) * words + word) * 64 + basket)] = work.value_at[at]
            at += np.uint64(1)


@step
def _add_values(depth: int, slot: int, words: int, work: Workspace) -> np.int64:
    """Add one item's ticks to those of the prefix before it, in the baskets that hold both."""
    total = np.int64(0)
    for word in range(words):
        held = work.stack[depth, word]
        own = work.values[((slot + 1) * words + word) * 64 :]
        before, sums = work.sums[depth, 64 * word :], work.sums[depth + 1, 64 * word :]
        if popcount(held) > _FEW_BASKETS:
            for basket in range(64):
                sums[basket] = (before[basket] + own[basket]) & -((np.int64(held) >> basket) & 1)
                total += sums[basket]
            continue
        while held:
            rest = held & (held - np.uint64(1))
            at = np.uint64(popcount((held ^ rest) - np.uint64(1)))
            sums[at] = before[at] + own[at]
            total, held = total + sums[at], rest
    return total
