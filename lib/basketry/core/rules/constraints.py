"""Which items may stand on which side of a rule."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.items.labels import places_in
from basketry.core.sets import Sets

# Counts of splits stop here, so that any number of them can be summed as floats.
_MOST_SPLITS = 10**280


class Constraints(NamedTuple):
    """Each has an entry for every item, or is None if it was not asked for."""

    left: np.ndarray | None = None  # the antecedent holds one of these
    right: np.ndarray | None = None  # the consequent holds only these
    categories: np.ndarray | None = None  # the two sides share none

    def take(self, items: np.ndarray) -> "Constraints":
        return Constraints(*(None if column is None else column[items] for column in self))

    def movable(self, antecedents: Sets) -> np.ndarray:
        """For each item of each antecedent, whether it may move to the consequent."""
        lengths = antecedents.lengths
        if self.left is None:
            movable = np.repeat(lengths > 1, lengths)
        else:
            named = self.left[antecedents.items]
            movable = np.repeat(antecedents.sums(named), lengths) > named
        return np.asarray(movable if self.right is None else movable & self.right[antecedents.items])

    def allow(self, antecedents: Sets, consequents: Sets) -> np.ndarray:
        """Which rules have the named items where they belong."""
        on_right = _among(consequents, self.right) == consequents.lengths
        return np.asarray((_among(antecedents, self.left) > 0) & on_right)

    def across(self, antecedents: Sets, consequents: Sets) -> np.ndarray:
        """Which rules' sides share no category."""
        assert self.categories is not None
        left, right = (side.owners << 32 | self.categories[side.items] for side in (antecedents, consequents))
        return np.bincount(right[np.isin(right, left)] >> 32, minlength=consequents.size) == 0


def split_count(length: int, most: int) -> float:
    """The rules of an itemset of this length that have at most `most` items on the right."""
    ways = (1 << length) - 2 if most >= length else sum(math.comb(length, size + 1) for size in range(most))
    return float(min(ways, _MOST_SPLITS))


def category_ids(items: pa.Array, categories: pa.Table) -> np.ndarray:
    """A number for each item's `value`. An item that has none is a category of its own."""
    values = categories["value"].combine_chunks().dictionary_encode()
    places = places_in(items, categories["item"].combine_chunks())
    own = len(values.dictionary) + np.arange(len(items))
    return np.where(places >= 0, np.append(values.indices, 0)[places], own)


def _among(sets: Sets, chosen: np.ndarray | None) -> np.ndarray:
    return sets.lengths if chosen is None else sets.sums(chosen[sets.items])
