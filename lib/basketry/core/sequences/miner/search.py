"""The depth-first search, on an explicit stack of sequences."""

from typing import Any

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.sequences.miner import bitmaps, closure, lists
from basketry.core.sequences.miner.state import (
    LONGEST_SEQUENCE,
    NO_LIMIT,
    PASSED_OVER,
    Goal,
    Guide,
    Root,
    Workspace,
)
from basketry.core.sequences.tokens import OPENS, Sequences

DONE, NEEDS_ROOM, PAUSED, TOO_LONG = range(4)
# The search pauses once it has read so many cells or words, so that it can be stopped.
_EFFORT_PER_PAUSE = 2**25
_EFFORT_PER_SEQUENCE = 200
# Reading a cell of a list takes about as long as reading so many words of a bitmap.
_WORDS_PER_CELL = 4
# The table may always have so many words, and else one for each cell of the histories.
_SMALL_TABLE = 2**18


@kernel
def search(root: Root, goal: Goal, guide: Guide, work: Workspace, found: Sequences) -> int:
    """Visit sequences until all are done, or a buffer or the effort runs out. The next call goes on."""
    cursor = work.cursor[0]
    while cursor.effort < _EFFORT_PER_PAUSE and _has_room_for_rows(cursor.found, len(work.touched), found):
        frame, child, length = work.frames[cursor.depth], work.frames[cursor.depth + 1], cursor.depth + 1
        if frame.next == 0:
            if cursor.depth == 0:
                return DONE
            cursor.depth -= 1
            continue
        member = work.members[frame.members + frame.next - 1]
        is_second_step = cursor.depth > 0 and member.token & OPENS
        if (is_second_step and not frame.started) or guide.numbers[member.node] == PASSED_OVER:
            frame.next -= 1
            continue
        if length > LONGEST_SEQUENCE:
            return TOO_LONG
        _open(frame, member, goal, child, work)
        cursor.members_needed = child.members + len(work.touched)
        cursor.words_needed = 2 * frame.words_stop - frame.words + 1
        if not _has_room(work):
            return NEEDS_ROOM

        # Find the matches of the longer sequence, and count what can follow them.
        ends = (work.ends if cursor.depth else root.ends)[member.ends : member.ends_stop]
        grows, verdict, cells, steps = length < goal.max_length, closure.CLOSED, 0, 0
        if frame.has_bitmap and (grows or goal.closed):
            bitmaps.project(frame, member.token, child, work)
        if goal.closed:
            verdict = _judge_closure(root, ends, child, work)
        if grows and verdict != closure.BARREN:
            if frame.has_bitmap:
                cursor.effort += bitmaps.count(root, frame, member.token, child, goal.min_count, work)
            else:
                cells, steps = lists.count(root, goal.gaps, ends, work)
            _choose_members(goal, guide, child, work)
        if length == guide.depth:
            _emit_counts(guide.numbers[child.node], child, work, found)
        descends = length != guide.depth and _may_end_later(goal, child, work)
        # The longest sequences need no matches: their freq is known.
        lacks_matches = descends and not frame.has_bitmap and (length + 1 < goal.max_length or goal.closed)
        is_held = not lacks_matches or _hold_matches(root, goal, ends, cells, steps, child, work)
        _forget_tallies(work)
        if not is_held:
            return NEEDS_ROOM

        if verdict == closure.CLOSED and not guide.depth:
            _emit(child, work, found)
        frame.next -= 1
        cursor.depth += descends
        cursor.effort += _EFFORT_PER_SEQUENCE + _WORDS_PER_CELL * cells
    cursor.effort = 0
    return PAUSED


@step
def _has_room_for_rows(count: int, rows: int, found: Sequences) -> bool:
    tokens = found.tokens.offsets[count] + LONGEST_SEQUENCE
    return count + rows <= len(found.freq) and tokens <= len(found.tokens.items)


@step
def _has_room(work: Workspace) -> bool:
    cursor = work.cursor[0]
    return (
        cursor.members_needed <= len(work.members)
        and cursor.ends_needed <= len(work.ends)
        and cursor.words_needed <= len(work.words)
        and cursor.table_needed <= len(work.table)
        and cursor.stops_needed <= len(work.stops)
    )


@step
def _open(frame: Any, member: Any, goal: Goal, child: Any, work: Workspace) -> None:
    """Start a child with no members, whose sequence is the frame's plus the member."""
    work.sequence[work.cursor[0].depth] = member.token
    child.freq, child.node = member.freq, member.node
    child.earlier_freq = frame.freq if member.token & OPENS else frame.earlier_freq
    child.started = frame.started | goal.may_start[member.token >> 1]
    child.members, child.width, child.next = frame.members + frame.width, 0, 0
    child.has_bitmap, child.words, child.words_stop, child.ends_stop = 0, 0, 0, frame.ends_stop


@step
def _judge_closure(root: Root, ends: np.ndarray, child: Any, work: Workspace) -> int:
    if child.has_bitmap:
        bitmaps.list_holders(child, work)
    else:
        lists.list_holders(ends, work.holders)
    return closure.judge(root, work.sequence[: work.cursor[0].depth + 1], work.holders[: child.freq], work)


@step
def _choose_members(goal: Goal, guide: Guide, child: Any, work: Workspace) -> None:
    """Of the tallied tokens, or of the guide's if it has any here, take the frequent ones."""
    sequence = work.sequence[: work.cursor[0].depth + 1]
    first, stop = guide.children[child.node], guide.children[child.node + 1]
    for at in range(stop - first or work.cursor[0].touched):
        token = guide.tokens[first + at] if stop > first else work.touched[at]
        freq = work.tallies[token].freq
        if freq >= goal.min_count and not (goal.no_repeats and closure.has_item(sequence, token >> 1)):
            member = work.members[child.members + child.width]
            member.token, member.freq, member.node = token, freq, first + at if stop > first else 0
            member.ends = member.ends_stop = 0
            child.width += 1
    child.next = child.width


@step
def _may_end_later(goal: Goal, child: Any, work: Workspace) -> bool:
    """Whether any longer sequence can have a last step that is wanted."""
    if goal.gaps.max_gap != NO_LIMIT:
        # What is too far from this step may be near enough to the next one.
        return bool(child.width)
    ends_well = False
    for at in range(work.cursor[0].depth, -1, -1):
        ends_well |= goal.may_end[work.sequence[at] >> 1]
        if work.sequence[at] & OPENS:
            break
    for at in range(child.members, child.members + child.width):
        token = work.members[at].token
        if goal.may_end[token >> 1] or (ends_well and not token & OPENS):
            return True
    return False


@step
def _hold_matches(
    root: Root, goal: Goal, ends: np.ndarray, cells: int, steps: int, child: Any, work: Workspace
) -> bool:
    """Give the child its members' matches, as lists or as a bitmap. False if there is no room for them."""
    cursor, listed, item_cells, matches = work.cursor[0], 0, 0, 0
    for at in range(child.members, child.members + child.width):
        token = work.members[at].token
        listed += work.tallies[token].cells
        item_cells += work.tallies[token].cells + work.tallies[token ^ OPENS].cells
        matches += work.members[at].freq
    height = (min(steps, item_cells) + 63) >> 6
    # A member reads a word of each column for each of its customers, or else the rest of their cells.
    words = child.width * min(height, matches // child.width * (1 + height // child.freq))
    pays = (words + 3 * height) * child.width <= _WORDS_PER_CELL * matches * (cells // child.freq + 4)
    table = 2 * child.width * height
    if as_bitmap := pays and not len(root.times) and table <= max(len(root.cells), _SMALL_TABLE):
        cursor.height, cursor.table_needed, cursor.words_needed = height, table, height
        cursor.stops_needed = 64 * height * goal.closed
    else:
        cursor.ends_needed = child.ends_stop + listed
    if not _has_room(work):
        return False
    if as_bitmap:
        bitmaps.build(root, ends, child, goal.closed, work)
    else:
        lists.deliver(root, goal.gaps, ends, child, work)
    return True


@step
def _forget_tallies(work: Workspace) -> None:
    for at in range(work.cursor[0].touched):
        token = np.uint64(work.touched[at])
        tally = work.tallies[token]
        tally.freq = tally.cells = tally.customer = tally.mark = 0
        work.tallies[token | np.uint64(OPENS)].mark = 0
    work.cursor[0].touched = 0


@step
def _emit(child: Any, work: Workspace, found: Sequences) -> None:
    row, length = work.cursor[0].found, work.cursor[0].depth + 1
    tokens = found.tokens.items[found.tokens.offsets[row] :]
    for at in range(length):
        tokens[at] = work.sequence[at]
    found.tokens.offsets[row + 1] = found.tokens.offsets[row] + length
    found.freq[row], found.earlier_freq[row] = child.freq, child.earlier_freq
    work.cursor[0].found += 1


@step
def _emit_counts(number: int, child: Any, work: Workspace, found: Sequences) -> None:
    for at in range(child.members, child.members + child.width):
        row, member = work.cursor[0].found, work.members[at]
        found.freq[row] = member.freq
        found.earlier_freq[row] = member.node or number * len(work.tallies) + member.token
        work.cursor[0].found += 1
