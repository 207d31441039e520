"""The frequent items, and the way between their ids and the user's labels."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.items.blocks import Block, encode
from basketry.core.items.labels import Cleaning, LabelCounts, places_in
from basketry.core.sets import NO_ITEM, Itemsets, Sets


class Vocabulary(NamedTuple):
    """Ids follow the labels' order, so a sorted itemset has sorted labels.

    When segments are mined together, an item has an id in each segment where it is frequent. That
    is why the threshold and the number of baskets are given for each item.
    """

    labels: pa.Array
    counts: np.ndarray
    min_counts: np.ndarray
    baskets: np.ndarray

    @staticmethod
    def of(items: LabelCounts, min_count: int, baskets: int) -> "Vocabulary":
        labels, counts = items.take(items.counts >= min_count).sorted()
        return Vocabulary(labels, counts, np.full(len(counts), min_count), np.full(len(counts), baskets))

    @property
    def size(self) -> int:
        return len(self.counts)

    def singletons(self) -> Itemsets:
        return Itemsets(Sets.of_rows(np.arange(self.size)[:, np.newaxis]), self.counts)

    def ids(self, labels: pa.Array) -> np.ndarray:
        """The id of each label, or NO_ITEM."""
        return places_in(labels, self.labels)

    def baskets_of(self, block: Block) -> Sets:
        """The block's baskets with these ids, and without the other items."""
        return block.baskets.recode(self.ids(block.items.labels))

    def lists(self, sets: Sets) -> pa.Array:
        return pa.ListArray.from_arrays(sets.offsets.astype(np.int32), self.labels.take(sets.items))

    def sets(self, lists: pa.ChunkedArray, cleaning: Cleaning) -> Sets:
        """Lists of labels as ids, without the unknown ones."""
        raw, labels, codes = encode(lists, cleaning)
        return raw.recode(np.append(self.ids(labels), NO_ITEM)[codes])

    def itemset_rows(self, itemsets: Itemsets) -> pa.RecordBatch:
        support = itemsets.freq / self.baskets[itemsets.sets.firsts]
        return pa.RecordBatch.from_pydict(
            {"items": self.lists(itemsets.sets), "freq": itemsets.freq, "support": support}
        )
