"""Steps of the search on baskets that are held as a sheet: a column of bits for each of up to 64 items.

A projection shares its parent's sheet, and has only a column of its own, `held`, of the rows that are in it.
Counting an item is then an AND and a popcount for every 64 rows. A row stands for a power of two of baskets,
which is the same throughout a word. Where a long search lies ahead, a projection merges its rows into a new
and smaller sheet.
"""

from typing import Any

import numpy as np

from basketry.core.hashing import popcount
from basketry.core.jit import kernel, step
from basketry.core.miner.state import Workspace

# A new sheet is not worth its making for one of so few words, or before fewer counts of a word for each row.
_FEW_WORDS = 8
_COUNTS_PER_ROW = 40


def size_for(rows: int) -> int:
    """The most room that a sheet takes. Each power of two may leave one word partly empty."""
    return (64 + 64 + 2) * (rows // 64 + 64)


size_step = step(size_for)


@step
def make(rows: int, bits: np.int64, frame: Any, work: Workspace) -> None:
    """Give the frame a sheet of the first `rows` of `work.masks`, with a column for each of the `bits`."""
    masks, weights = work.masks[:rows], work.weights[:rows]
    powers = end = 0
    for row in range(rows):
        powers |= weights[row]
    frame.rows = frame.sheets_end
    sheet = work.sheets[frame.rows :]
    for shift in range(63):
        if not powers >> shift:
            break
        for row in range(rows):
            sheet[np.uint64(end)] = masks[row]
            end += (weights[row] >> shift) & 1
        while end & 63:
            sheet[np.uint64(end)] = 0
            end += 1
        work.power_ends[shift] = end >> 6

    words = frame.words = end >> 6
    frame.columns, frame.shifts = frame.rows + end, frame.rows + 2 * end
    frame.held, frame.sheets_end = frame.shifts + words, frame.shifts + 2 * words
    shift = 0
    for word in range(words):
        while word >= work.power_ends[shift]:
            shift += 1
        work.sheets[frame.shifts + word], work.sheets[frame.held + word] = shift, -1
        block, left = sheet[64 * word : 64 * word + 64], bits
        while left:
            bit, left = _lowest(left)
            column = np.int64(0)
            for row in range(64):
                column |= ((block[row] >> bit) & 1) << row
            work.sheets[frame.columns + bit * words + word] = column


@kernel
def make_root(rows: int, bits: int, work: Workspace) -> None:
    make(rows, np.int64(bits), work.frames[0], work)


@step
def select(frame: Any, bit: int, child: Any, work: Workspace) -> None:
    """Make the child hold those of the frame's rows that have `bit`."""
    child.held, child.sheets_end = frame.sheets_end, frame.sheets_end + frame.words
    own, parent = work.sheets[child.held : child.sheets_end], work.sheets[frame.held :]
    column = work.sheets[frame.columns + bit * frame.words :]
    for word in range(len(own)):
        own[word] = parent[word] & column[word]


@step
def count(frame: Any, limit: int, min_count: int, child: Any, work: Workspace) -> int:
    """Count the frame's members below `limit` in the child's rows, as `lists.count` does."""
    frequent = 0
    for place in range(limit):
        total = _baskets_with(work.members[frame.members + place].bit, child, work)
        work.counts[place + 1] = total
        work.frequent[frequent] = place
        frequent += total >= min_count
    return frequent


@step
def has_other_in_all(freq: int, child: Any, work: Workspace) -> bool:
    """Whether one of the child's `others` is in all its `freq` baskets. The first rows rule out most."""
    suspects, word = child.others, 0
    while suspects and word < child.words:
        held = work.sheets[child.held + word]
        left = suspects if held else np.int64(0)
        while left:
            bit, left = _lowest(left)
            is_missing = held & ~work.sheets[np.uint64(child.columns + bit * child.words + word)] != 0
            suspects ^= np.int64(is_missing) << bit
        word += 1
    # A basket that had a single item has no row.
    return bool(suspects != 0 and _baskets_with(_lowest(suspects)[0], child, work) == freq)


@step
def frequent_others(min_count: int, child: Any, work: Workspace) -> np.int64:
    kept, left = np.int64(0), child.others
    while left:
        bit, left = _lowest(left)
        kept |= np.int64(_baskets_with(bit, child, work) >= min_count) << bit
    return kept


@step
def is_worth_remaking(freq: int, min_count: int, longest: int, child: Any, work: Workspace) -> bool:
    """Guess the counts that lie ahead, as if the branches were independent and all equally frequent."""
    if child.words <= _FEW_WORDS:
        return False
    share = work.members[child.members + child.branches // 2].freq / freq
    sets, ways, expected = 0.0, 1.0, float(freq)
    for added in range(min(child.branches, longest)):
        ways *= (child.branches - added) / (added + 1)
        sets += ways
        if expected < min_count:
            break
        expected *= share
    # A sample's probe makes a few counts on each level.
    sets = min(sets, work.probes[work.cursor[0].depth + 1] * child.branches * child.branches / 4)
    if sets < _COUNTS_PER_ROW:
        return False
    rows = np.int64(0)
    for word in range(child.words):
        rows += popcount(np.uint64(work.sheets[child.held + word]))
    return bool(sets * child.words > _COUNTS_PER_ROW * rows)


@step
def to_masks(child: Any, work: Workspace) -> int:
    """Write the child's rows to `work.masks`. Returns how many there are."""
    end = 0
    for word in range(child.words):
        left, weight = work.sheets[child.held + word], np.int64(1) << work.sheets[child.shifts + word]
        while left:
            row, left = _lowest(left)
            work.masks[np.uint64(end)] = work.sheets[np.uint64(child.rows + 64 * word + row)]
            work.weights[np.uint64(end)] = weight
            end += 1
    return end


@step
def _baskets_with(bit: int | np.int64, child: Any, work: Workspace) -> int:
    held, shifts = work.sheets[child.held : child.held + child.words], work.sheets[child.shifts :]
    column, total = work.sheets[child.columns + bit * child.words :], 0
    for word in range(len(held)):
        total += popcount(np.uint64(held[word] & column[word])) << shifts[word]
    return total


@step
def _lowest(bits: np.int64) -> tuple[np.int64, np.int64]:
    """The place of the lowest bit that is set, and the other bits."""
    below = np.uint64(bits) - np.uint64(1)
    return popcount(below & ~np.uint64(bits)), np.int64(below & np.uint64(bits))
