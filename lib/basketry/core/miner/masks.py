"""Baskets as weighted 64-bit masks, from which sheets are made."""

from collections.abc import Sequence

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
        total = 0
        for at in range(len(masks)):
            total += weights[at] & -((masks[at] >> bit) & 1)
        freq[bit] = total


@step
def merge(rows: int, keep: np.int64, compare: np.int64, slots: np.ndarray, work: Workspace) -> int:
    """Keep only the bits of `keep` in `work.masks`, and merge those that agree in the bits of `compare`.

    A merged mask has the other bits that all its baskets have, which is enough to tell closed sets. Returns
    how many masks are left.
    """
    masks, weights = work.masks, work.weights
    size, shift = 4, 62
    while size < 2 * rows:
        size, shift = 2 * size, shift - 1
    for slot in range(size):
        slots[slot] = -1
    end = 0
    for at in range(rows):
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
    return end
