"""The depth-first search by value, on an explicit stack of projections."""

from typing import Any

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.value import rows
from basketry.core.value.state import Found, Goal, Root, Workspace

DONE, NEEDS_ROOM, PAUSED, FLOODED = range(4)
# A search pauses after visiting so many cells, so that it can be stopped.
_CELLS_PER_CALL = 2**22
# So many items that a valuable set can do with or without make a flood of 2^32 sets.
FLOOD_ITEMS = 32


@kernel
def search(root: Root, goal: Goal, work: Workspace, found: Found) -> int:
    """Visit branches until all are done, or a buffer or the time runs out. The next call goes on."""
    cursor, min_value, visited = work.cursor[0], goal.min_value[0], 0
    while visited < _CELLS_PER_CALL:
        frame, child = work.frames[cursor.depth], work.frames[cursor.depth + 1]
        if frame.next == (frame.width if cursor.depth else len(goal.roots)):
            if cursor.depth == 0:
                return DONE
            cursor.depth -= 1
            continue
        room = len(found.sets.items) - found.sets.offsets[cursor.found]
        if cursor.found == len(found.freq) or room < root.longest:
            return PAUSED

        if cursor.depth:
            cells, members, place = work.cells, work.members[frame.members :], frame.next
        else:
            cells, members, place = root.cells, root.members, goal.roots[frame.next]
            cursor.min_count = goal.min_counts[place]
        member, length = members[place], len(root.prefix) + cursor.depth + 1
        grows = length < goal.max_length and member.followed >= cursor.min_count and member.bound >= min_value
        if grows and not _has_room(frame, member, len(root.members), work):
            return NEEDS_ROOM
        frame.next += 1

        work.itemset[length - 1] = member.item_id
        if length >= goal.min_length and member.freq >= cursor.min_count and member.value >= min_value:
            _emit(length, member, work, found)
        if not grows:
            continue
        visited += member.cells
        seen = work.seen[: rows.tally(cells, member, work)]
        child.members, child.next, child.cells_end = frame.members + frame.width, 0, frame.cells_end
        child.width = _choose_members(members, seen, min_value, work.members[child.members :], work)
        chosen = work.members[child.members : child.members + child.width]
        if goal.stops_at_flood and child.width >= FLOOD_ITEMS and _floods(member, length, chosen, goal):
            return FLOODED
        # Without rows, the members have no followers, and so end their branches.
        if child.width > 1 and length + 1 < goal.max_length:
            child.cells_end = rows.project(cells, member, frame.cells_end, work)
            following = max(1, goal.min_length - length - 1)
            rows.index(work.cells, frame.cells_end, child.cells_end, following, chosen)
        cursor.depth += 1
    return PAUSED


@step
def _has_room(frame: Any, member: Any, items: int, work: Workspace) -> bool:
    cursor = work.cursor[0]
    cursor.members_needed = frame.members + frame.width + min(member.cells, items)
    cursor.cells_needed = frame.cells_end + member.cells
    cursor.slots_needed = 4 * (member.stop - member.start)
    return (
        cursor.members_needed <= len(work.members)
        and cursor.cells_needed <= len(work.cells.items)
        and cursor.slots_needed <= len(work.slots)
    )


@step
def _choose_members(
    parents: np.ndarray, seen: np.ndarray, min_value: int, members: np.ndarray, work: Workspace
) -> int:
    """Make a member of each item that a frequent and valuable set could hold, and clear the tallies."""
    width = 0
    for at in range(len(seen)):
        tally = work.tallies[seen[at]]
        tally.place = -1
        if tally.freq >= work.cursor[0].min_count and tally.bound >= min_value:
            member = members[width]
            member.item_id, member.freq, member.value = parents[seen[at]].item_id, tally.freq, tally.value
            member.bound = member.followed = member.cells = member.stop = 0
            tally.place, width = width, width + 1
        tally.freq = tally.value = tally.bound = 0
    return width


@step
def _floods(member: Any, length: int, extensions: np.ndarray, goal: Goal) -> bool:
    """Whether the set, with the items that all its baskets have, stays valuable without any of many.

    One long and dear basket is like that. This tells at once what listing its subsets would in minutes.
    """
    slack, spare = member.value - goal.min_value[0], 0
    for at in range(len(extensions)):
        if extensions[at].freq == member.freq and extensions[at].value >= member.value:
            slack += extensions[at].value - member.value
            length += 1
    for at in range(len(extensions)):
        gain = extensions[at].value - member.value
        spare += extensions[at].freq == member.freq and 0 <= gain <= slack // FLOOD_ITEMS
    return bool(spare >= FLOOD_ITEMS and goal.min_length + FLOOD_ITEMS <= length <= goal.max_length)


@step
def _emit(length: int, member: Any, work: Workspace, found: Found) -> None:
    row = work.cursor[0].found
    items = found.sets.items[found.sets.offsets[row] :]
    for at in range(length):
        items[at] = work.itemset[at]
    found.sets.offsets[row + 1] = found.sets.offsets[row] + length
    found.freq[row], found.ticks[row] = member.freq, member.value
    work.cursor[0].found += 1
