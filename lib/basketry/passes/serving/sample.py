"""A sample of the baskets that is the same on any engine, and in any order of the input."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from basketry.core.hashing import label_hashes, mixed
from basketry.core.items.blocks import Block
from basketry.core.items.labels import places_in
from basketry.core.sets import Itemsets, Sets, groups
from basketry.passes.dataset import Dataset

_Hashed = tuple[np.ndarray, Itemsets]


def sample_of(dataset: Dataset, items: pa.Array, size: int) -> Sets:
    """About so many baskets, or all, with places among `items`. Equal baskets are kept in proportion."""
    share, tasks = min(size / dataset.stats.baskets, 1.0), dataset.engine.task_count(dataset.stats.nbytes)

    def by_content(block: Block) -> Iterator[tuple[int, _Hashed]]:
        hashes = mixed(block.baskets.sums(label_hashes(block.items.labels)[block.baskets.items]))
        baskets = block.baskets.recode(places_in(block.items.labels, items))
        hashes, counted = _merged(hashes, Itemsets(baskets, np.ones(baskets.size, np.int64)))
        return ((task, (hashes[rows], counted.take(rows))) for task, rows in groups(hashes % tasks))

    def drawn(parts: Iterator[_Hashed]) -> Iterator[Sets]:
        if received := list(parts):
            hashes, counted = zip(*received, strict=True)
            different, (baskets, counts) = _merged(np.concatenate(hashes), Itemsets.join(counted))
            lots = (mixed(different) & 0xFFFFFFFF) / 2**32
            yield baskets.take(np.repeat(np.arange(baskets.size), (counts * share + lots).astype(np.int64)))

    return Sets.join(dataset.blocks.flat_map(by_content).shuffle(tasks).pipe(drawn).collect())


def _merged(hashes: np.ndarray, counted: Itemsets) -> _Hashed:
    different, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
    return different, Itemsets(counted.sets.take(firsts), np.bincount(places, counted.freq).astype(np.int64))
