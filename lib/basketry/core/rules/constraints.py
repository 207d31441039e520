"""Which items may stand on which side of a rule, and how many ways to split an itemset that leaves."""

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

    def splits(self, sets: Sets, most: int) -> np.ndarray:
        """How many rules of each set they allow, with at most `most` items on the right."""
        left, right = _among(sets, self.left), _among(sets, self.right)
        both = (
            _among(sets, self.left & self.right)
            if self.left is not None and self.right is not None
            else np.minimum(left, right)
        )
        # A consequent must not take all the items that could make the antecedent.
        exposed = np.where(both == left, left, right + 1)
        shapes, places = np.unique(right << 32 | exposed, return_inverse=True)
        pairs = (divmod(shape, 2**32) for shape in shapes.tolist())
        return np.array([split_count(movable, needed, most) for movable, needed in pairs], float)[places]


def split_count(movable: int, needed: int, most: int) -> float:
    """The ways to choose from 1 to `most` of the movable items, but not all of `needed` certain ones."""
    ways = _choices(movable, most) - _choices(movable - needed, most - needed) - (needed > 0)
    return float(min(ways, _MOST_SPLITS))


def category_ids(items: pa.Array, categories: pa.Table) -> np.ndarray:
    """A number for each item's `value`. An item that has none is a category of its own."""
    values = categories["value"].combine_chunks().dictionary_encode()
    places = places_in(items, categories["item"].combine_chunks())
    own = len(values.dictionary) + np.arange(len(items))
    return np.where(places >= 0, np.append(values.indices, 0)[places], own)


def _among(sets: Sets, chosen: np.ndarray | None) -> np.ndarray:
    return sets.lengths if chosen is None else sets.sums(chosen[sets.items])


def _choices(items: int, most: int) -> int:
    """The subsets of at most `most` items, the empty one included."""
    if items < 0:
        return 0
    return 1 << items if most >= items else sum(math.comb(items, size) for size in range(most + 1))
