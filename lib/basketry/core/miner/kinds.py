"""Closed sets, maximal sets and generators, told from the immediate subsets of frequent sets."""

import numpy as np

from basketry.core.index import SetIndex
from basketry.core.lookup import Step
from basketry.core.sets import Itemsets, Sets, spans


def of_kind(frequent: Itemsets, kind: str, baskets: np.ndarray) -> Itemsets:
    """Filter all the frequent sets. `baskets` has the freq of the empty set, for each item."""
    if kind == "all":
        return frequent
    sets, freq = frequent
    index, keep = SetIndex(sets), np.ones(sets.size + 1, bool)
    for start, stop in spans(sets.lengths**2):
        batch = sets.slice(start, stop)
        supersets = start + batch.owners
        # The empty set is not found, and so lands on the spare last entry of `keep`.
        subsets = index.find(sets.take(supersets, drop=batch.items))
        same = np.where(subsets < 0, baskets[batch.items], freq[subsets]) == freq[supersets]
        keep[{"closed": subsets[same], "maximal": subsets, "generators": supersets[same]}[kind]] = False
    return frequent.take(keep[:-1])


def generator_steps(longest: int, baskets: np.ndarray) -> list[Step]:
    """Steps that leave the generators of any superset of them in which they look up their subsets.

    Subsets of a generator are generators, so a subset that is not found rules a set out too.
    """

    def without(place: int) -> Step:
        def ask(batch: Itemsets) -> Sets:
            sets = batch.sets
            # A shorter set repeats its last question, which keeps the batch in one piece.
            dropped = sets.items[sets.offsets[:-1] + np.minimum(place, sets.lengths - 1)]
            return sets.take(np.arange(sets.size), drop=dropped)

        def then(batch: Itemsets, subset_freq: np.ndarray) -> list[Itemsets]:
            subset_freq = np.where(batch.sets.lengths == 1, baskets[batch.sets.firsts], subset_freq)
            return [batch.take(subset_freq > batch.freq)]

        return Step(ask, then)

    return [without(place) for place in range(longest)]
