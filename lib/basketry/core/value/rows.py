"""Steps of the search by value on the rows of a projection."""

from typing import Any

import numpy as np

from basketry.core.hashing import wrapping
from basketry.core.jit import kernel, step
from basketry.core.value.money import ValuedBaskets
from basketry.core.value.state import Cells, Workspace

# The place of an item that belongs to the prefix.
IN_PREFIX = -1
_MULTIPLIER = 0x2545F4914F6CDD1D


@kernel
def lay_out(valued: ValuedBaskets, places: np.ndarray, end: int, cells: Cells) -> None:
    """Write a row for each basket, from the cell `end` on."""
    offsets, items = valued.baskets
    for basket in range(len(offsets) - 1):
        start, paid = end, 0
        for position in range(offsets[basket], offsets[basket + 1]):
            if places[items[position]] == IN_PREFIX:
                paid += valued.values[position]
            else:
                cells.items[end], cells.values[end] = places[items[position]], valued.values[position]
                end += 1
        _sort_falling(cells.items[start:end], cells.values[start:end])
        cells.items[end], cells.values[end] = -1, paid
        end += 1


@step
def _sort_falling(items: np.ndarray, values: np.ndarray) -> None:
    """Shell's sort, which is an insertion sort for a short basket, and not quadratic for a long one."""
    gap = 1
    while 9 * gap < len(items):
        gap = 3 * gap + 1
    while gap:
        for position in range(gap, len(items)):
            item, value, hole = items[position], values[position], position
            while hole >= gap and items[np.uint64(hole - gap)] < item:
                items[np.uint64(hole)] = items[np.uint64(hole - gap)]
                values[np.uint64(hole)] = values[np.uint64(hole - gap)]
                hole -= gap
            items[np.uint64(hole)], values[np.uint64(hole)] = item, value
        gap //= 3


@kernel
def index_root(cells: Cells, members: np.ndarray) -> None:
    """Fill in all that the root's members say of its rows."""
    paid = 0
    for at in range(len(cells.items) - 1, -1, -1):
        if cells.items[at] < 0:
            paid = cells.values[at]
        else:
            member = members[np.uint64(cells.items[at])]
            member.freq += 1
            member.value += paid + cells.values[at]
    index(cells, 0, len(cells.items), 1, members)


@step
def tally(cells: Cells, member: Any, work: Workspace) -> int:
    """Count and value the items that follow the member. Returns how many `work.seen` lists.

    An item's bound is for all the sets that hold it: its rows' whole value, without other items' losses.
    """
    seen, one = 0, np.uint64(1)
    for occurrence in range(member.start, member.stop):
        own = np.uint64(cells.occurrences[occurrence])
        end, gains = own + one, 0
        while cells.items[end] >= 0:
            gains += max(cells.values[end], 0)
            end += one
        baskets, paid = -cells.items[end], cells.values[end] + cells.values[own]
        for at in range(own + one, end):
            other, value = work.tallies[np.uint64(cells.items[at])], cells.values[at]
            work.seen[np.uint64(seen)] = cells.items[at]
            seen += other.freq == 0
            other.freq += baskets
            other.value += paid + value
            other.bound += max(paid + gains + min(value, 0), 0)
    return seen


@step
def project(cells: Cells, member: Any, first: int, work: Workspace) -> int:
    """Copy what follows the member to the cells from `first` on, and return where they end.

    Only items that have a place are kept. Rows with the same items become one, with the sums of their values.
    """
    items, values, one = work.cells.items, work.cells.values, np.uint64(1)
    size, shift = 2, 63
    while size < 2 * (member.stop - member.start):
        size, shift = 2 * size, shift - 1
    for slot in range(size):
        work.slots[slot] = -1
    start = first
    for occurrence in range(member.start, member.stop):
        own = np.uint64(cells.occurrences[occurrence])
        at, end, hashed = own + one, start, np.int64(0)
        while cells.items[at] >= 0:
            place = work.tallies[np.uint64(cells.items[at])].place
            items[np.uint64(end)], values[np.uint64(end)] = place, cells.values[at]
            end += place >= 0
            hashed = wrapping(hashed, _MULTIPLIER, place + 1) if place >= 0 else hashed
            at += one
        # One item alone has been valued already.
        if end - start < 2:
            continue
        items[end], values[end] = cells.items[at], cells.values[at] + cells.values[own]
        slot = int(wrapping(hashed, _MULTIPLIER, 0) >> shift) & (size - 1)
        while work.slots[slot] >= 0 and not _is_same_row(items, work.slots[slot], start, end):
            slot = (slot + 1) & (size - 1)
        if work.slots[slot] < 0:
            work.slots[slot], start = start, end + 1
            continue
        earlier = work.slots[slot]
        items[earlier + end - start] += items[end]
        for offset in range(end - start + 1):
            values[np.uint64(earlier + offset)] += values[np.uint64(start + offset)]
    return start


@step
def _is_same_row(items: np.ndarray, earlier: int, start: int, end: int) -> bool:
    for offset in range(end - start):
        if items[np.uint64(earlier + offset)] != items[np.uint64(start + offset)]:
            return False
    return bool(items[earlier + end - start] < 0)


@step
def index(cells: Cells, first: int, end: int, least_following: int, members: np.ndarray) -> None:
    """Bound each member's branch, and list its occurrences in the rows where enough items follow it."""
    baskets = reach = row_end = 0
    for at in range(end - 1, first - 1, -1):
        item, value = cells.items[np.uint64(at)], cells.values[np.uint64(at)]
        if item < 0:
            baskets, reach, row_end = -item, value, at
            continue
        if row_end - at > least_following:
            member = members[np.uint64(item)]
            member.bound += max(reach + value, 0)
            member.followed += baskets
            member.cells += row_end - at
            member.stop += 1
        reach += max(value, 0)
    start = first
    for place in range(len(members)):
        member = members[place]
        member.start, member.stop, start = start, start, start + member.stop
    for at in range(end - 1, first - 1, -1):
        item = cells.items[np.uint64(at)]
        if item < 0:
            row_end = at
        elif row_end - at > least_following:
            member = members[np.uint64(item)]
            cells.occurrences[np.uint64(member.stop)] = at
            member.stop += 1
