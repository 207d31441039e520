"""Steps of the search on baskets that are held as lists of cells."""

from typing import Any

import numpy as np

from basketry.core.hashing import popcount
from basketry.core.jit import step
from basketry.core.miner.state import MASK_BITS, Workspace
from basketry.core.occurrences import list_occurrences

_FETCHED_TOGETHER = 128
_CELLS_PER_LINE = 16


@step
def gather(cells: np.ndarray, occurrences: np.ndarray, limit: int, gathered: np.ndarray) -> tuple[int, int]:
    """Copy the listed baskets, with only their items below `limit`. Returns the cells and the weight."""
    end = freq = 0
    for start in range(0, len(occurrences), _FETCHED_TOGETHER):
        baskets = occurrences[start : start + _FETCHED_TOGETHER]
        # This loop has no branch to mispredict, so its cache misses overlap, and the copy then has few.
        # It also touches the next cache line of each basket, and stores that cell to keep the load alive.
        for basket in range(len(baskets)):
            freq -= cells[np.uint64(baskets[basket])]
            gathered[end] = cells[np.uint64(min(baskets[basket] + _CELLS_PER_LINE, len(cells) - 1))]
        for basket in range(len(baskets)):
            at = np.uint64(baskets[basket])
            gathered[end] = cells[at]
            end += 1
            cell = cells[at + np.uint64(1)]
            while cell >= 0:
                # Loading ahead of the store, whose address is late, keeps the load from waiting for it.
                at += np.uint64(1)
                following = cells[at + np.uint64(1)]
                gathered[np.uint64(end)] = cell
                end += cell < limit
                cell = following
    gathered[end] = -1
    return end, freq


@step
def count(gathered: np.ndarray, min_count: int, work: Workspace) -> int:
    """Count the gathered items into `work.counts`, and list the frequent ones. Returns how many."""
    frequent = weight = 0
    for at in range(len(gathered)):
        cell = gathered[at]
        weight = -cell if cell < 0 else weight
        place = np.uint64(max(cell, -1) + 1)
        before = work.counts[place]
        work.counts[place] = before + weight
        if np.uint64(min_count - 1 - before) < np.uint64(weight) and cell >= 0:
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
            work.counts[max(gathered[at], -1) + 1] = 0


@step
def to_masks(gathered: np.ndarray, child: Any, work: Workspace) -> None:
    """Write the gathered baskets as masks. `work.codes` has each item's bit."""
    masks, weights = work.masks[child.masks :], work.weights[child.masks :]
    end, mask, weight = 0, np.int64(0), 0
    for at in range(len(gathered)):
        # Every cell is treated as if it ended a basket, and only those that do move `end` on.
        cell = gathered[at]
        masks[np.uint64(end)] = mask
        weights[np.uint64(end)] = weight
        end += (cell < 0) & (popcount(np.uint64(mask)) > 1)
        weight = -cell if cell < 0 else weight
        mask = (mask & ~(np.int64(cell) >> 63)) | work.codes[np.uint64(max(cell, -1) + 1)]
    child.masks_end = child.masks + end


@step
def to_lists(gathered: np.ndarray, child: Any, work: Workspace) -> None:
    """Write the gathered baskets as a Layout. `work.codes` has each item's new place plus one."""
    cells = work.cells[child.cells :]
    end = start = 0
    for at in range(len(gathered)):
        cell = gathered[at]
        if cell < 0:
            end = start = end if end - start > 2 else start
            cells[end] = cell
            end += 1
        else:
            code = work.codes[cell + 1]
            cells[end] = code - 1
            end += code > 0
    child.starts = child.cells + end
    child.occurrences = child.starts + child.width + 2
    child.cells_end = child.occurrences + end
    starts, occurrences = work.cells[child.starts : child.occurrences], work.cells[child.occurrences :]
    list_occurrences(cells[:end], starts, occurrences)
