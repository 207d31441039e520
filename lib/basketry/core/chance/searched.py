"""How many rows a search could have reported. Those that it did report were chosen for their counts."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Searched(NamedTuple):
    """A search among so many frequent items.

    Each length of itemset gets its own share of the level: a half for the shortest, then a quarter, and so
    on (Webb's layered critical values). So pairs do not pay for the far more numerous longer sets.
    """

    items: int
    segments: int = 1
    longest_consequent: int = 1
    # If the antecedent must hold one of some items, or the consequent only some: how many those are.
    antecedents: int | None = None
    consequents: int | None = None

    def log_rules(self, lengths: np.ndarray) -> np.ndarray:
        """The logarithm of the number of tests, for rules with so many items on both sides together."""
        return self._logs(lengths, functools.partial(_rules, self))

    def log_itemsets(self, lengths: np.ndarray) -> np.ndarray:
        return self._logs(lengths, lambda length: math.comb(self.items, length) << length)

    def _logs(self, lengths: np.ndarray, tests: Callable[[int], int]) -> np.ndarray:
        logs = np.bincount(lengths).astype(float)
        for length in np.flatnonzero(logs).tolist():
            logs[length] = math.log(max(tests(length), 2) * self.segments)
        return np.asarray(logs[lengths])


@functools.lru_cache(1024)
def _rules(search: Searched, length: int) -> int:
    """It errs upwards where an item is named on both sides."""
    on_left, on_right = (search.items if named is None else named for named in search[-2:])
    rules = 0
    for right in range(1, min(search.longest_consequent, length - 1, search.items) + 1):
        others, left = search.items - right, length - right
        antecedents = math.comb(others, left) - math.comb(max(others - on_left, 0), left)
        rules += math.comb(on_right, right) * antecedents
    return rules << max(length - 1, 0)
