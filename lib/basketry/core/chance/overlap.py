"""The baseline's sum over the sizes, for sides of any length. There may be millions of rules."""

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.sets import Sets


@kernel
def fill_overlaps(
    sides: tuple[Sets, Sets],
    shares: np.ndarray,
    baskets: np.ndarray,
    segments: np.ndarray,
    work: np.ndarray,
    overlaps: np.ndarray,
) -> None:
    """The sides' items are rows of `shares`. That, `baskets` and the two rows of `work` go by band."""
    for rule in range(len(overlaps)):
        _multiply(sides[0], rule, shares, work, 0)
        _multiply(sides[1], rule, shares, work, 1)
        segment = np.uint64(segments[rule])
        left = right = both = 0.0
        for band in range(shares.shape[1]):
            held = baskets[segment, band] * work[0, band]
            left += held
            right += baskets[segment, band] * work[1, band]
            both += held * work[1, band]
        overlaps[rule] = both / max(left * right, 1e-300)


@step
def _multiply(side: Sets, rule: int, shares: np.ndarray, work: np.ndarray, row: int) -> None:
    for band in range(shares.shape[1]):
        work[row, band] = 1.0
    for at in range(side.offsets[rule], side.offsets[rule + 1]):
        item = np.uint64(side.items[at])
        for band in range(shares.shape[1]):
            work[row, band] *= shares[item, band]
