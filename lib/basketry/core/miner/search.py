"""The depth-first search, on an explicit stack of projections."""

from typing import Any

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.miner import lists, masks, sampling, sheets
from basketry.core.miner.compact import CompactItemsets
from basketry.core.miner.state import ALL, CLOSED, GENERATORS, MASK_BITS, MAXIMAL, Goal, Root, Workspace

DONE, NEEDS_ROOM, PAUSED = range(3)
# A search pauses after visiting about so many cells or words, so that it can be stopped.
_WORK_PER_CALL, _WORK_PER_STEP = 2**25, 64
# So few rows make a short sheet without being merged.
_FEW_ROWS = 256


@kernel
def search(root: Root, goal: Goal, work: Workspace, found: CompactItemsets) -> int:
    """Visit branches until all are done, or a buffer or the time runs out. The next call goes on."""
    cursor = work.cursor[0]
    pause = cursor.worked + _WORK_PER_CALL
    while cursor.worked < pause:
        frame, child = work.frames[cursor.depth], work.frames[cursor.depth + 1]
        if frame.next == 0:
            if cursor.depth == 0:
                return DONE
            cursor.depth -= 1
            continue
        room = len(found.sets.items) - found.sets.offsets[cursor.found]
        if cursor.found == len(found.freq) or room < root.longest:
            return PAUSED

        place = frame.next - 1
        cells, starts, occurrences = root.layout
        if cursor.depth == 0:
            place = goal.roots[place]
            cursor.min_count = goal.min_counts[place]
        else:
            cells = work.cells[frame.cells : frame.starts]
            starts, occurrences = work.cells[frame.starts :], work.cells[frame.occurrences :]
        # A branch can add only the members that come before its own.
        if frame.fixed + frame.optional + place + 1 < goal.min_length:
            frame.next = 0 if cursor.depth else frame.next - 1
            continue
        member = work.members[frame.members + place]
        if frame.in_sheet:
            baskets, bound = min(member.freq, 64 * frame.words), 0
        else:
            occurrences = occurrences[starts[place] : starts[place + 1]]
            baskets = len(occurrences)
            bound = min(len(cells), baskets * (root.longest + 1)) + 1
        if not _has_room(frame, baskets, bound, work):
            return NEEDS_ROOM
        frame.next -= 1
        cursor.worked += _WORK_PER_STEP
        branches = frame.branches if cursor.depth else len(goal.roots)
        if goal.is_sample and not sampling.is_followed(frame.next + 1, branches, work):
            continue

        # Project on the branch's item, and count what remains.
        _open(frame, place, child, work)
        limit = _limit(frame, place, goal, child)
        gathered = work.cells[frame.cells_end + 2 * bound + frame.width + 2 :]
        end, freq, frequent = 0, member.freq, 0
        if not frame.in_sheet and limit:
            end = lists.gather(cells, occurrences, limit, gathered)
            frequent = lists.count(gathered[:end], cursor.min_count, work)
        elif frame.in_sheet and (limit or goal.kind == CLOSED):
            sheets.select(frame, member.bit, child, work)
            if goal.kind == CLOSED:
                child.others |= _bits(work.members[frame.members + place + 1 : child.members])
                if sheets.has_other_in_all(freq, child, work):
                    cursor.worked += 3 * frame.words
                    continue
            frequent = sheets.count(frame, limit, cursor.min_count, child, work)
        closed = _sort_out(frame, place, freq, frequent, goal.kind, child, work)
        lists.forget_counts(gathered[:end], limit, work)
        cursor.worked += 4 * end + (limit + 1) * frame.words

        length = child.fixed + child.optional
        if freq >= cursor.min_count and closed and child.fixed <= goal.max_length:
            if length >= goal.min_length and (goal.kind != MAXIMAL or child.width == 0):
                _emit(child, freq, goal, work, found)
            if child.branches and length + child.branches >= goal.min_length:
                # A lone branch needs no baskets: its freq is known.
                if child.width > 1:
                    cursor.worked += 8 * _hold_baskets(frame, gathered[:end], freq, goal, child, work)
                cursor.depth += 1
                continue
        # Once a branch and all that could follow it are frequent together, the later branches of
        # its frame hold only subsets of that.
        while goal.kind == MAXIMAL and cursor.depth and work.frames[cursor.depth].reach == length:
            cursor.depth -= 1
    return PAUSED


@step
def _has_room(frame: Any, baskets: int, cells: int, work: Workspace) -> bool:
    cursor = work.cursor[0]
    cursor.members_needed = frame.members + 2 * frame.width
    cursor.masks_needed = baskets + 1
    cursor.sheets_needed = frame.sheets_end + frame.words + sheets.size_step(baskets)
    # The child's cells and occurrences, the gathered cells, and the hash table for merging.
    cursor.cells_needed = frame.cells_end + 3 * cells + frame.width + 4 * baskets + 8
    return (
        cursor.members_needed <= len(work.members)
        and cursor.masks_needed <= len(work.masks)
        and cursor.sheets_needed <= len(work.sheets)
        and cursor.cells_needed <= len(work.cells)
    )


@step
def _open(frame: Any, place: int, child: Any, work: Workspace) -> None:
    """Start an empty child whose itemset is the frame's plus the member at `place`."""
    work.fixed[frame.fixed] = work.members[frame.members + place].item_id
    frame.reach = frame.fixed + frame.optional + place + 1
    child.fixed, child.optional = frame.fixed + 1, frame.optional
    child.members, child.width, child.branches, child.in_sheet = frame.members + frame.width, 0, 0, 1
    child.cells = child.starts = child.occurrences = child.cells_end = frame.cells_end
    child.rows, child.columns, child.shifts, child.words = (
        frame.rows,
        frame.columns,
        frame.shifts,
        frame.words,
    )
    child.held, child.sheets_end, child.others = frame.held, frame.sheets_end, frame.others


@step
def _limit(frame: Any, place: int, goal: Goal, child: Any) -> int:
    """How many of the frame's members to count. Closed and maximal sets also depend on the later ones."""
    if goal.kind == MAXIMAL or (goal.kind == CLOSED and not frame.in_sheet):
        return int(frame.width)
    return place if goal.kind == CLOSED or child.fixed < goal.max_length else 0


@step
def _sort_out(
    frame: Any, place: int, freq: int, frequent: int, kind: int, child: Any, work: Workspace
) -> bool:
    """Make each frequent item a perfect extension or a member of the child.

    Returns False if an item that may not be added is in every basket: then nothing here is closed.
    """
    closed = True
    for at in range(frequent):
        other = work.frequent[at]
        count = work.counts[other + 1]
        if other == place:
            continue
        if count < freq:
            _add_member(work.members[frame.members + other], other, count, other < place, child, work)
        elif other > place:
            closed = False
        elif kind == ALL:
            work.optional[child.optional] = work.members[frame.members + other].item_id
            child.optional += 1
        elif kind != GENERATORS:
            work.fixed[child.fixed] = work.members[frame.members + other].item_id
            child.fixed += 1
    child.next = child.branches
    return closed


@step
def _add_member(source: Any, place: int, freq: int, is_branch: bool, child: Any, work: Workspace) -> None:
    """Insert a member: branches first, by falling freq. They arrive nearly in that order."""
    members = work.members[child.members :]
    at = child.width
    if is_branch:
        members[at] = members[child.branches]
        at = child.branches
        while at and members[at - 1].freq < freq:
            members[at] = members[at - 1]
            at -= 1
        child.branches += 1
    child.width += 1
    member = members[at]
    member.item_id, member.freq, member.bit, member.place = source.item_id, freq, source.bit, place


@step
def _hold_baskets(
    frame: Any, gathered: np.ndarray, freq: int, goal: Goal, child: Any, work: Workspace
) -> int:
    """Give the child baskets of its own, unless its parent's sheet serves. Returns the rows copied."""
    members, min_count = work.members[child.members : child.members + child.width], work.cursor[0].min_count
    if frame.in_sheet:
        if not sheets.is_worth_remaking(freq, min_count, goal.max_length - child.fixed, child, work):
            return 0
        child.others = sheets.frequent_others(min_count, child, work)
        rows = sheets.to_masks(child, work)
    else:
        rows = _from_lists(gathered, members, child, work)
        if child.in_sheet and goal.kind == CLOSED:
            child.others, child.width = _bits(members[child.branches :]), child.branches
    if child.in_sheet:
        own = _bits(members[: child.width])
        if frame.in_sheet or rows > _FEW_ROWS:
            rows_left = masks.merge(rows, own | child.others, own, work.cells[child.cells_end :], work)
        else:
            rows_left = rows
        sheets.make(rows_left, own | child.others, child, work)
    return rows


@step
def _from_lists(gathered: np.ndarray, members: np.ndarray, child: Any, work: Workspace) -> int:
    """Write the gathered baskets with only the members in them: as lists, or as so many masks."""
    child.in_sheet, rows = len(members) <= MASK_BITS, 0
    for at in range(len(members)):
        members[at].bit = at
        work.codes[members[at].place + 1] = np.int64(1) << at if child.in_sheet else at + 1
    if child.in_sheet:
        rows = lists.to_masks(gathered, work)
    else:
        lists.to_lists(gathered, child, work)
    for at in range(len(members)):
        work.codes[members[at].place + 1] = 0
    return rows


@step
def _bits(members: np.ndarray) -> np.int64:
    bits = np.int64(0)
    for at in range(len(members)):
        bits |= np.int64(1) << members[at].bit
    return bits


@step
def _emit(child: Any, freq: int, goal: Goal, work: Workspace, found: CompactItemsets) -> None:
    if goal.is_sample:
        work.estimate[0] += work.stands_for[work.cursor[0].depth + 1]
        return
    row = work.cursor[0].found
    items = found.sets.items[found.sets.offsets[row] :]
    for at in range(child.fixed):
        items[at] = work.fixed[at]
    for at in range(child.optional):
        items[child.fixed + at] = work.optional[at]
    found.sets.offsets[row + 1] = found.sets.offsets[row] + child.fixed + child.optional
    found.fixed[row], found.freq[row] = child.fixed, freq
    work.cursor[0].found += 1
