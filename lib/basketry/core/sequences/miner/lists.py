"""Steps of the search on matches that are listed by their ends, in the order of the cells."""

from typing import Any

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.sequences.miner.state import Gaps, Root, Workspace
from basketry.core.sequences.tokens import OPENS

FETCHED_TOGETHER = 128


@kernel
def count_items(offsets: np.ndarray, cells: np.ndarray, customers: np.ndarray, counts: np.ndarray) -> None:
    """Each item's customers and cells, in the two rows of `counts`. `customers` starts as -1."""
    for customer in range(len(offsets) - 1):
        for at in range(offsets[customer], offsets[customer + 1]):
            item = np.uint64(cells[np.uint64(at)] >> 1)
            counts[0, item] += customers[item] != customer
            counts[1, item] += 1
            customers[item] = customer


@kernel
def list_items(offsets: np.ndarray, cells: np.ndarray, places: np.ndarray, ends: np.ndarray) -> None:
    """List each item's matches from its place on."""
    for customer in range(len(offsets) - 1):
        for at in range(offsets[customer], offsets[customer + 1]):
            item = np.uint64(cells[np.uint64(at)] >> 1)
            end = ends[np.uint64(places[item])]
            end.cell, end.first, end.stop = at, at, offsets[customer + 1]
            places[item] += 1


@step
def step_stop(cells: np.ndarray, cell: int, stop: int) -> int:
    """Where the step of this cell stops."""
    cell += 1
    while cell < stop and not cells[np.uint64(cell)] & OPENS:
        cell += 1
    return cell


@step
def fetch(root: Root, ends: np.ndarray, work: Workspace) -> None:
    """Bring the cells after these matches into the processor's cache.

    This loop has no branch to mispredict, so its misses overlap. Storing the sum keeps the loads in.
    """
    total = 0
    for at in range(len(ends)):
        first, last = np.uint64(ends[at].cell), np.uint64(ends[at].stop - 1)
        total += root.cells[first] + root.cells[last]
        if len(root.times):
            total ^= root.times[first] ^ root.times[last]
    work.cursor[0].fetched = total


@step
def _window(root: Root, gaps: Gaps, ends: np.ndarray, at: int, start: int) -> tuple[int, int]:
    """The cells from `start` on that may be the next step of this match, and that no later match takes.

    Of two matches that a step may follow, the later one also began later, so nothing is lost.
    """
    end, times = ends[at], root.times
    stop = int(end.stop)
    if not len(times):
        return start, stop
    now, began = times[end.cell], times[end.first]
    while start < stop and times[start] - now < gaps.min_gap:
        start += 1
    has_later = at + 1 < len(ends) and ends[at + 1].stop == stop
    later = times[ends[at + 1].cell] if has_later else now
    cell = start
    while cell < stop and times[cell] - now <= gaps.max_gap and times[cell] - began <= gaps.max_span:
        if has_later and times[cell] - later >= max(gaps.min_gap, 1):
            break
        cell += 1
    return start, cell


@step
def count(root: Root, gaps: Gaps, ends: np.ndarray, work: Workspace) -> tuple[int, int]:
    """Tally the tokens that can follow the matches. Returns how many cells and steps have one."""
    cells, touched, reached, scanned, steps = root.cells, 0, 0, 0, 0
    for at in range(len(ends)):
        if at % FETCHED_TOGETHER == 0:
            fetch(root, ends[at : at + FETCHED_TOGETHER], work)
        cell, customer = int(ends[at].cell), ends[at].stop
        basket_stop = step_stop(cells, cell, customer) if root.has_baskets else cell + 1
        for each in range(cell + 1, basket_stop):
            touched = _tally(cells[np.uint64(each)], customer, touched, work)
        start, reached = _window(root, gaps, ends, at, max(basket_stop, reached))
        for each in range(start, reached):
            token = cells[np.uint64(each)]
            steps += token & OPENS
            touched = _tally(token | OPENS, customer, touched, work)
        scanned += reached - start + basket_stop - cell
    work.cursor[0].touched = touched
    return scanned, steps + len(ends)


@step
def _tally(token: int, customer: int, touched: int, work: Workspace) -> int:
    tally = work.tallies[np.uint64(token)]
    work.touched[np.uint64(touched)] = token
    touched += tally.cells == 0
    tally.cells += 1
    tally.freq += tally.customer != customer
    tally.customer = customer
    return touched


@step
def deliver(root: Root, gaps: Gaps, ends: np.ndarray, frame: Any, work: Workspace) -> None:
    """List the matches of each member. A token's mark is its member's next place, plus one."""
    members, cells, reached = work.members[frame.members : frame.members + frame.width], root.cells, 0
    for at in range(len(members)):
        member, tally = members[at], work.tallies[members[at].token]
        member.ends, member.ends_stop = frame.ends_stop, frame.ends_stop + tally.cells
        tally.mark, frame.ends_stop = member.ends + 1, member.ends_stop
    for at in range(len(ends)):
        if at % FETCHED_TOGETHER == 0:
            fetch(root, ends[at : at + FETCHED_TOGETHER], work)
        cell = int(ends[at].cell)
        basket_stop = step_stop(cells, cell, ends[at].stop) if root.has_baskets else cell + 1
        for each in range(cell + 1, basket_stop):
            _add_end(cells[np.uint64(each)], each, ends[at], work)
        start, reached = _window(root, gaps, ends, at, max(basket_stop, reached))
        for each in range(start, reached):
            _add_end(cells[np.uint64(each)] | OPENS, each, ends[at], work)


@step
def _add_end(token: int, cell: int, earlier: Any, work: Workspace) -> None:
    tally = work.tallies[np.uint64(token)]
    if tally.mark:
        end = work.ends[np.uint64(tally.mark - 1)]
        end.cell, end.first, end.stop = cell, earlier.first, earlier.stop
        tally.mark += 1


@step
def list_holders(ends: np.ndarray, holders: np.ndarray) -> None:
    count = 0
    for at in range(len(ends)):
        if at == 0 or ends[at].stop != ends[at - 1].stop:
            holders[count] = ends[at].stop
            count += 1
