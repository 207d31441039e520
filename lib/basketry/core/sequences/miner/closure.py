"""Whether a sequence is closed, from its customers' histories alone (the idea of BIDE).

A sequence is not closed if one item can be put in one place of it for all its customers. A place is a new
step or one of its steps. In a history it lies between the earliest match of the steps before it and the
latest match of the steps after it.
"""

import numpy as np

from basketry.core.jit import step
from basketry.core.sequences.miner.lists import step_stop
from basketry.core.sequences.miner.state import Root, Workspace
from basketry.core.sequences.tokens import OPENS

# A barren sequence is not closed, and neither is any sequence that grows from it.
CLOSED, NOT_CLOSED, BARREN = range(3)


@step
def judge(root: Root, sequence: np.ndarray, holders: np.ndarray, work: Workspace) -> int:
    """`holders` has, for each customer of the sequence, where their cells stop."""
    verdict, start, stop = CLOSED, len(sequence), len(sequence)
    while True:
        # The place is sequence[start:stop]. The second try asks whether it stays open as the sequence grows.
        for lasting in range(1 + (start < len(sequence))):
            if not _takes_an_item(root, sequence, start, stop, lasting == 1, holders, work):
                break
            if lasting:
                return BARREN
            verdict = NOT_CLOSED
        if stop == 0:
            return verdict
        if start < stop:
            stop = start
        else:
            start = _step_start(sequence, stop)


@step
def _takes_an_item(
    root: Root,
    sequence: np.ndarray,
    start: int,
    stop: int,
    lasting: bool,
    holders: np.ndarray,
    work: Workspace,
) -> bool:
    """Intersect, customer by customer, the items that fit in the place.

    A lasting item fits before the end of the sequence's earliest match, so it fits whatever comes after.
    In the last step it must be one that the search will not add, and be in every match of that step.
    """
    cursor, cells, own = work.cursor[0], root.cells, sequence[start:stop]
    in_every_match, first_round = lasting and stop == len(sequence), cursor.round + 1
    cursor.round += 1
    for holder in range(len(holders)):
        begin, end = _cells_of(root.offsets, holders[holder]), int(holders[holder])
        cursor.effort += end - begin
        cell, limit = _earliest(cells, sequence[:start], begin, end), end
        if lasting and not in_every_match:
            limit = _earliest(cells, sequence[start:], cell, end)
        limit, survivors = _latest(cells, sequence[stop:], limit), 0
        while cell < limit:
            next_step = step_stop(cells, cell, limit)
            if _holds(cells, cell, next_step, own):
                for each in range(cell, next_step):
                    item = cells[each] >> 1
                    is_alive = cursor.round == first_round or work.rounds[item] == cursor.round
                    if is_alive and not has_item(own, item) and not (in_every_match and item > own[-1] >> 1):
                        work.rounds[item] = cursor.round + 1
                        survivors += 1
                if in_every_match and not survivors:
                    break
                if in_every_match:
                    cursor.round, survivors = cursor.round + 1, 0
            cell = next_step
        if not in_every_match or cell < limit:
            cursor.round += 1
            if not survivors:
                return False
    return True


@step
def has_item(tokens: np.ndarray, item: int) -> bool:
    found = False
    for at in range(len(tokens)):
        found |= tokens[at] >> 1 == item
    return found


@step
def _cells_of(offsets: np.ndarray, stop: int) -> int:
    """Where the cells start that stop here."""
    low, high = 0, len(offsets) - 1
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if offsets[middle] < stop else (low, middle)
    return offsets[low]


@step
def _step_start(tokens: np.ndarray, stop: int) -> int:
    """Where the step starts that stops here."""
    start = stop - 1
    while not tokens[start] & OPENS:
        start -= 1
    return start


@step
def _holds(cells: np.ndarray, start: int, stop: int, tokens: np.ndarray) -> bool:
    found = 0
    for cell in range(start, stop):
        found += found < len(tokens) and cells[cell] >> 1 == tokens[found] >> 1
    return found == len(tokens)


@step
def _earliest(cells: np.ndarray, tokens: np.ndarray, cell: int, stop: int) -> int:
    """Where the earliest match of the tokens stops. There must be one."""
    at = 0
    while at < len(tokens):
        wanted = step_stop(tokens, at, len(tokens))
        while cells[cell] >> 1 != tokens[at] >> 1:
            cell += 1
        next_step = step_stop(cells, cell, stop)
        at, cell = wanted if _holds(cells, cell, next_step, tokens[at:wanted]) else at, next_step
    return cell


@step
def _latest(cells: np.ndarray, tokens: np.ndarray, stop: int) -> int:
    """Where the latest match of the tokens before `stop` starts. There must be one."""
    at = len(tokens)
    while at:
        wanted = _step_start(tokens, at)
        while cells[stop - 1] >> 1 != tokens[at - 1] >> 1:
            stop -= 1
        start = _step_start(cells, stop)
        at, stop = wanted if _holds(cells, start, stop, tokens[wanted:at]) else at, start
    return stop
