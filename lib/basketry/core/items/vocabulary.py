"""The frequent items, and the way between their ids and the user's labels."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.items.blocks import Block, encode
from basketry.core.items.labels import Cleaning, LabelCounts, places_in
from basketry.core.jit import kernel
from basketry.core.sets import NO_ITEM, Itemsets, Sets

# Room is set aside as if every label were the longest.
_MOST_COPIED_BYTES = 2**27
# Each group of rows in a Parquet file holds its whole dictionary.
_MOST_DICTIONARY_BYTES = 2**19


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
        return pa.ListArray.from_arrays(sets.offsets.astype(np.int32), _taken(self.labels, sets.items))

    def coded(self) -> "Vocabulary | None":
        """The same with lists of places in a dictionary, if the labels are text and few."""
        if self.labels.type != pa.string() or self.labels.nbytes > _MOST_DICTIONARY_BYTES:
            return None
        return self._replace(
            labels=pa.DictionaryArray.from_arrays(np.arange(self.size, dtype=np.int32), self.labels)
        )

    def sets(self, lists: pa.ChunkedArray, cleaning: Cleaning) -> Sets:
        """Lists of labels as ids, without the unknown ones."""
        raw, labels, codes = encode(lists, cleaning)
        return raw.recode(np.append(self.ids(labels), NO_ITEM)[codes])

    def itemset_rows(self, itemsets: Itemsets) -> pa.RecordBatch:
        is_whole = self.size and self.baskets.min() == self.baskets.max()
        support = itemsets.freq / self.baskets[0 if is_whole else itemsets.sets.firsts]
        return pa.RecordBatch.from_pydict(
            {"items": self.lists(itemsets.sets), "freq": itemsets.freq, "support": support}
        )


def _taken(labels: pa.Array, ids: np.ndarray) -> pa.Array:
    """`labels.take(ids)`. Short text is copied in words of 8 bytes, which is several times as quick."""
    if labels.type != pa.string() or labels.null_count or len(ids) < 16 * len(labels) or not len(labels):
        return labels.take(ids)
    starts = np.frombuffer(labels.buffers()[1], np.int32)[labels.offset :][: len(labels) + 1]
    if (most := int(np.diff(starts).max()) * len(ids)) > _MOST_COPIED_BYTES:
        return labels.take(ids)
    source = np.append(
        np.frombuffer(labels.buffers()[2], np.uint8)[starts[0] : starts[-1]], np.zeros(8, np.uint8)
    )
    text, ends = np.empty(most + 8, np.uint8), np.zeros(len(ids) + 1, np.int32)
    _copy_text(_words(source), starts - starts[0], ids, _words(text), ends)
    return pa.StringArray.from_buffers(len(ids), pa.py_buffer(ends), pa.py_buffer(text[: ends[-1]]))


def _words(text: np.ndarray) -> np.ndarray:
    """The 8 bytes that start at each byte."""
    return np.ndarray(len(text) - 7, np.uint64, text, strides=(1,))


@kernel
def _copy_text(
    source: np.ndarray, starts: np.ndarray, ids: np.ndarray, text: np.ndarray, ends: np.ndarray
) -> None:
    """A label's last word runs past its end, and the next label is written over that."""
    end = 0
    for at in range(len(ids)):
        start = starts[np.uint64(ids[at])]
        length = starts[np.uint64(ids[at] + 1)] - start
        text[np.uint64(end)] = source[np.uint64(start)]
        done = 8
        while done < length:
            text[np.uint64(end + done)] = source[np.uint64(start + done)]
            done += 8
        end += length
        ends[at + 1] = end
