"""Keys for counting items by the size of their baskets."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from basketry.core.jit import kernel
from basketry.core.sets import Sets

# So many keys stay in the processor's cache until they are counted.
_TOGETHER = 2**15


def size_keys(baskets: Sets, item_keys: np.ndarray, basket_keys: np.ndarray) -> Iterator[np.ndarray]:
    """For each item of each basket, the sum of their two keys. An item with a negative key is left out."""
    cuts = np.searchsorted(baskets.offsets[:-1], np.arange(0, len(baskets.items), _TOGETHER)).tolist()
    for start, stop in pairwise([*cuts, baskets.size]):
        part = Sets(baskets.offsets[start : stop + 1], baskets.items)
        keys = np.empty(part.offsets[-1] - part.offsets[0], np.int64)
        yield keys[: _fill_keys(part, item_keys, basket_keys[start:stop], keys)]


@kernel
def _fill_keys(baskets: Sets, item_keys: np.ndarray, basket_keys: np.ndarray, keys: np.ndarray) -> int:
    end = 0
    for row in range(len(basket_keys)):
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            key = item_keys[np.uint64(baskets.items[np.uint64(position)])]
            keys[np.uint64(end)] = key + basket_keys[row]
            end += key >= 0
    return end
