"""Steps of the search on baskets that are held as lists of cells."""

from typing import Any

import numpy as np

from basketry.core.hashing import popcount
from basketry.core.jit import step
from basketry.core.miner.state import MASK_BITS, Workspace
from basketry.core.occurrences import END, list_occurrences

_FETCHED_TOGETHER = 128
_CELLS_PER_LINE = 16


@step
def gather(cells: np.ndarray, occurrences: np.ndarray, limit: int, gathered: np.ndarray) -> int:
    """Copy the listed baskets, with only their items below `limit`. Returns how many cells that makes."""
    end = 0
    for start in range(0, len(occurrences), _FETCHED_TOGETHER):
        baskets = occurrences[start : start + _FETCHED_TOGETHER]
        # This loop has no branch to mispredict, so its cache misses overlap, and the copy then has few.
        touched = 0
        for basket in range(len(baskets)):
            next_line = min(baskets[basket] + _CELLS_PER_LINE, len(cells) - 1)
            touched |= cells[np.uint64(baskets[basket])] | cells[np.uint64(next_line)]
        # Storing that keeps the compiler from dropping the loads.
        gathered[end] = touched
        for basket in range(len(baskets)):
            at = np.uint64(baskets[basket])
            cell = cells[at]
            while cell != END:
                # Loading ahead of the store, whose address is late, keeps the load from waiting for it.
                at += np.uint64(1)
                following = cells[at]
                gathered[np.uint64(end)] = cell
                end += cell < limit
                cell = following
            gathered[np.uint64(end)] = END
            end += 1
    return end


@step
def count(gathered: np.ndarray, min_count: int, work: Workspace) -> int:
    """Count the gathered items into `work.counts`, and list the frequent ones. Returns how many."""
    frequent = 0
    for at in range(len(gathered)):
        cell = gathered[at]
        total = work.counts[np.uint64(cell + 1)] + 1
        work.counts[np.uint64(cell + 1)] = total
        if total == min_count and cell != END:
            work.frequent[frequent] = cell
            frequent += 1
    return frequent


@step
def forget_counts(gathered: np.ndarray, limit: int, work: Workspace) -> None:
    """Zero the counts, by whichever way is shorter."""
    if limit <= MASK_BITS + 8 * len(gathered):
        for place in range(limit + 1):
            work.counts[place] = 0
    else:
        for at in range(len(gathered)):
            work.counts[gathered[at] + 1] = 0


@step
def to_masks(gathered: np.ndarray, work: Workspace) -> int:
    """Write the gathered baskets to `work.masks`, and return how many. `work.codes` has each item's bit."""
    masks, weights = work.masks, work.weights
    end, mask = 0, np.int64(0)
    for at in range(len(gathered)):
        # Every cell is treated as if it ended a basket, and only those that do move `end` on.
        cell = np.int64(gathered[at])
        masks[np.uint64(end)] = mask
        end += (cell == END) & (popcount(np.uint64(mask)) > 1)
        mask = (mask & ~(cell >> 63)) | work.codes[np.uint64(cell + 1)]
    for at in range(end):
        weights[at] = 1
    return end


@step
def to_lists(gathered: np.ndarray, child: Any, work: Workspace) -> None:
    """Write the gathered baskets as a Layout. `work.codes` has each item's new place plus one."""
    cells = work.cells[child.cells :]
    start = end = 0
    for at in range(len(gathered)):
        code = work.codes[np.uint64(gathered[at] + 1)]
        cells[np.uint64(end)] = code - 1
        end += code > 0
        if gathered[at] == END:
            # A basket of one item holds no pair. The cell just written was END.
            start = end = end + 1 if end - start > 1 else start
    child.starts = child.cells + end
    child.occurrences = child.starts + child.width + 2
    child.cells_end = child.occurrences + end
    starts, occurrences = work.cells[child.starts : child.occurrences], work.cells[child.occurrences :]
    list_occurrences(cells[:end], starts, occurrences)
