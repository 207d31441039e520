"""Keys for counting items by the size of their baskets."""

import numpy as np

from basketry.core.jit import kernel
from basketry.core.sets import Sets


def size_keys(baskets: Sets, item_keys: np.ndarray, basket_keys: np.ndarray) -> np.ndarray:
    """For each item of each basket, the sum of their two keys. An item with a negative key is left out."""
    keys = np.empty(len(baskets.items), np.int64)
    return keys[: _fill_keys(baskets, item_keys, basket_keys, keys)]


@kernel
def _fill_keys(baskets: Sets, item_keys: np.ndarray, basket_keys: np.ndarray, keys: np.ndarray) -> int:
    end = 0
    for row in range(len(basket_keys)):
        for position in range(baskets.offsets[row], baskets.offsets[row + 1]):
            key = item_keys[np.uint64(baskets.items[np.uint64(position)])]
            keys[np.uint64(end)] = key + basket_keys[row]
            end += key >= 0
    return end
