"""Steps of the search on baskets that are held as weighted 64-bit masks."""

from typing import Any

import numpy as np

from basketry.core.hashing import wrapping
from basketry.core.jit import step
from basketry.core.miner.state import Workspace


@step
def select(frame: Any, bit: int, child: Any, work: Workspace) -> None:
    """Copy the frame's masks that have `bit` to the child."""
    masks, weights = work.masks[frame.masks : frame.masks_end], work.weights[frame.masks :]
    end = child.masks
    for at in range(len(masks)):
        work.masks[np.uint64(end)] = masks[at]
        work.weights[np.uint64(end)] = weights[at]
        end += (masks[at] >> bit) & 1
    child.masks_end = end


@step
def count(frame: Any, limit: int, min_count: int, child: Any, work: Workspace) -> int:
    """Count the frame's members below `limit` in the child's masks, as `lists.count` does."""
    masks, weights = work.masks[child.masks : child.masks_end], work.weights[child.masks :]
    frequent = 0
    for place in range(limit):
        bit, total = work.members[frame.members + place].bit, 0
        for at in range(len(masks)):
            total += weights[at] & -((masks[at] >> bit) & 1)
        work.counts[place + 1] = total
        work.frequent[frequent] = place
        frequent += total >= min_count
    return frequent


@step
def merge(child: Any, keep: np.int64, compare: np.int64, work: Workspace) -> None:
    """Keep only the bits of `keep`, and merge masks that agree in the bits of `compare`.

    A merged mask has the other bits that all its baskets have, which is enough to tell closed sets.
    """
    masks, weights = work.masks[child.masks : child.masks_end], work.weights[child.masks :]
    size, shift = 4, 62
    while size < 2 * len(masks):
        size, shift = 2 * size, shift - 1
    slots = work.cells[child.cells_end : child.cells_end + size]
    for slot in range(len(slots)):
        slots[slot] = -1
    end = 0
    for at in range(len(masks)):
        mask, weight = masks[at] & keep, weights[at]
        slot = int(wrapping(mask & compare, 0x2545F4914F6CDD1D, 0) >> shift) & (size - 1)
        while slots[slot] >= 0 and (masks[slots[slot]] ^ mask) & compare:
            slot = (slot + 1) & (size - 1)
        if slots[slot] >= 0:
            masks[slots[slot]] &= mask
            weights[slots[slot]] += weight
        else:
            slots[slot], masks[end], weights[end] = end, mask, weight
            end += 1
    child.masks_end = child.masks + end
