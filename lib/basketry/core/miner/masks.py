"""Steps of the search on baskets that are held as weighted 64-bit masks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from basketry.core.hashing import wrapping
from basketry.core.jit import kernel, step
from basketry.core.miner.state import Workspace
from basketry.core.occurrences import Mapper
from basketry.core.sets import Sets


def of_baskets(
    parts: Sequence[Sets], bits: np.ndarray, freq: np.ndarray, each: Mapper
) -> tuple[np.ndarray, np.ndarray]:
    """The baskets' different masks, and their weights. Counts each bit into `freq`."""
    item_masks = np.where(bits < 0, 0, np.int64(1) << bits.clip(0).astype(np.int64))

    def of_part(baskets: Sets) -> tuple[np.ndarray, np.ndarray]:
        masks = np.empty(baskets.size, np.int64)
        _fill(baskets, item_masks, masks)
        return np.unique(masks, return_counts=True)

    masks, weights = np.hstack(list(each(of_part, parts)))
    if len(parts) > 1:
        masks, places = np.unique(masks, return_inverse=True)
        weights = np.bincount(places, weights).astype(np.int64)
    _count_bits(masks, weights, freq)
    return masks, weights


@kernel
def _fill(baskets: Sets, item_masks: np.ndarray, masks: np.ndarray) -> None:
    for row in range(len(masks)):
        mask = np.int64(0)
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            mask |= item_masks[np.uint64(baskets.items[np.uint64(position)])]
        masks[row] = mask


@kernel
def _count_bits(masks: np.ndarray, weights: np.ndarray, freq: np.ndarray) -> None:
    for bit in range(len(freq)):
        freq[bit] = _weight_with(masks, weights, bit)


@step
def _weight_with(masks: np.ndarray, weights: np.ndarray, bit: int) -> int:
    total = 0
    for at in range(len(masks)):
        total += weights[at] & -((masks[at] >> bit) & 1)
    return total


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
        total = _weight_with(masks, weights, work.members[frame.members + place].bit)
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
