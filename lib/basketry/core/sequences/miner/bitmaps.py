"""Steps of the search on matches that are bits, one for each step. Gaps and spans need lists.

Customers lie end to end, so a word may hold several and one may fill several words. A frame keeps only
its words that are not 0. Without gaps, what is rare after a sequence is rare after a longer one, so a
frame tries only the members of its parent.
"""

from typing import Any

import numpy as np

from basketry.core.hashing import popcount
from basketry.core.jit import step
from basketry.core.sequences.miner.lists import FETCHED_TOGETHER, fetch, step_stop
from basketry.core.sequences.miner.state import Root, Workspace
from basketry.core.sequences.tokens import OPENS

_NONE, _ONE, _LAST_BIT = np.uint64(0), np.uint64(1), np.uint64(63)


@step
def build(root: Root, ends: np.ndarray, frame: Any, closed: bool, work: Workspace) -> None:
    """Fill the table with the steps that hold a member's item, from each customer's first match on.

    An item's mark is the bit of the last step that had it, plus two, or 1 before there is any.
    """
    cursor, cells, words = work.cursor[0], root.cells, work.words
    _clear_table(frame, work)
    lasts, bit, at, fetched = cursor.columns * cursor.height, 0, 0, 0
    while at < len(ends):
        if at >= fetched:
            fetched = at + FETCHED_TOGETHER
            fetch(root, ends[at:fetched], work)
        cell, stop, first_bit, is_later = int(ends[at].cell), ends[at].stop, bit, False
        while cell < stop:
            next_step = step_stop(cells, cell, stop) if root.has_baskets else cell + 1
            is_end = at < len(ends) and ends[at].cell < next_step
            place, mask, is_used = bit >> 6, _ONE << np.uint64(bit & 63), False
            for each in range(cell if is_later else cell + 1, next_step):
                token = cells[np.uint64(each)] | OPENS
                tally = work.tallies[np.uint64(token)]
                if tally.mark:
                    column, earlier = work.columns[np.uint64(token >> 1)] * cursor.height, tally.mark - 2
                    if earlier >= first_bit:
                        work.table[lasts + column + (earlier >> 6)] ^= _ONE << np.uint64(earlier & 63)
                    work.table[np.uint64(column + place)] |= mask
                    work.table[np.uint64(lasts + column + place)] |= mask
                    tally.mark, is_used = bit + 2, True
            if is_used:
                words[place].ends |= mask if is_end else _NONE
                words[place].after |= mask if is_later else _NONE
            cell, at, bit, is_later = next_step, at + is_end, bit + is_used, True
        if bit > first_bit:
            work.tops[(bit - 1) >> 6] |= _ONE << np.uint64((bit - 1) & 63)
            if closed:
                work.stops[bit - 1] = stop
    frame.has_bitmap, frame.words, frame.words_stop = 1, 0, (bit + 63) >> 6


@step
def _clear_table(frame: Any, work: Workspace) -> None:
    """Give each member's item an empty column, and mark it."""
    cursor = work.cursor[0]
    cursor.columns = 0
    for at in range(frame.members, frame.members + frame.width):
        token = work.members[at].token | OPENS
        if not work.tallies[token].mark:
            work.tallies[token].mark, work.columns[token >> 1] = 1, cursor.columns
            cursor.columns += 1
    for at in range(2 * cursor.columns * cursor.height):
        work.table[np.uint64(at)] = 0
    for at in range(cursor.height):
        word = work.words[at]
        word.place, word.ends, word.after, work.tops[at] = at, 0, 0, 0


@step
def _after(bits: np.uint64, tops: np.uint64, matched: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The steps after each customer's first bit, and 1 if those go on in the next word.

    Subtracting a customer's lowest bit flips all the bits up to the first that is set. `matched` is 1 if
    the customer who comes in from the word before had a bit there.
    """
    stopped = bits | tops
    after = ~(stopped ^ (stopped - ((tops << _ONE) | (matched ^ _ONE))))
    return after, ((after | bits) & ~tops) >> _LAST_BIT


@step
def project(frame: Any, token: int, child: Any, work: Workspace) -> None:
    """Give the child the words of the frame's sequence with one more token."""
    column, words = work.table[work.columns[token >> 1] * work.cursor[0].height :], work.words
    stop, matched = frame.words_stop, _NONE
    for at in range(frame.words, frame.words_stop):
        word, new = words[np.uint64(at)], words[np.uint64(stop)]
        ends = column[word.place] & (word.after if token & OPENS else word.ends)
        after, matched = _after(ends, work.tops[word.place], matched)
        new.place, new.ends, new.after = word.place, ends, after
        stop += (ends | after) != 0
    child.has_bitmap, child.words, child.words_stop = 1, frame.words_stop, stop


@step
def count(root: Root, frame: Any, token: int, child: Any, min_count: int, work: Workspace) -> int:
    """Tally the frequent tokens that can follow the child's matches. Returns how many words that read."""
    cursor, words = work.cursor[0], work.words[child.words : child.words_stop]
    for at in range(frame.members, frame.members + frame.width):
        other = work.members[at].token
        column = work.columns[other >> 1]
        if other & OPENS:
            lasts = work.table[(cursor.columns + column) * cursor.height :]
            _tally(other, _as_next_step(words, lasts), min_count, work)
        if root.has_baskets and other > token and other & OPENS == token & OPENS:
            freq = _in_last_step(words, work.table[column * cursor.height :], min_count, work.tops)
            _tally(other & ~OPENS, freq, min_count, work)
    return len(words) * frame.width + frame.words_stop - frame.words


@step
def _as_next_step(words: np.ndarray, lasts: np.ndarray) -> int:
    freq = 0
    for at in range(len(words)):
        freq += int(popcount(words[at].after & lasts[words[at].place]))
    return freq


@step
def _in_last_step(words: np.ndarray, column: np.ndarray, min_count: int, tops: np.ndarray) -> int:
    # Counting the steps is much quicker than counting their customers, and mostly settles it.
    steps, freq, matched = 0, 0, _NONE
    for at in range(len(words)):
        steps += int(popcount(words[at].ends & column[words[at].place]))
    for at in range(len(words) if steps >= min_count else 0):
        bits, top = words[at].ends & column[words[at].place], tops[words[at].place]
        after, matched = _after(bits, top, matched)
        freq += int(popcount((after | bits) & top))
    return freq


@step
def _tally(token: int, freq: int, min_count: int, work: Workspace) -> None:
    if freq >= min_count:
        work.tallies[token].freq = freq
        work.touched[work.cursor[0].touched] = token
        work.cursor[0].touched += 1


@step
def list_holders(frame: Any, work: Workspace) -> None:
    count = 0
    for at in range(frame.words, frame.words_stop):
        word = work.words[at]
        tops = (word.ends | word.after) & work.tops[word.place]
        while tops:
            work.holders[count] = work.stops[64 * np.int64(word.place) + popcount(~tops & (tops - _ONE))]
            tops &= tops - _ONE
            count += 1
