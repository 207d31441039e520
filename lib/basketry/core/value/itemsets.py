"""Itemsets that the search found together with their values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.items.vocabulary import Vocabulary
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.core.sets import Itemsets, Sets
from basketry.core.value.money import Money

COLUMN = "value"


class ValuedItemsets(CompactItemsets):
    """Families of one itemset each, with the `ticks` that it is worth."""

    ticks: np.ndarray

    @staticmethod
    def made(sets: Sets, freq: np.ndarray, ticks: np.ndarray) -> "ValuedItemsets":
        itemsets = ValuedItemsets(sets, sets.lengths, freq)
        itemsets.ticks = ticks
        return itemsets

    @staticmethod
    def none() -> "ValuedItemsets":
        return ValuedItemsets.made(*Itemsets.join([]), np.empty(0, np.int64))

    def __reduce__(self) -> tuple[Any, ...]:
        return ValuedItemsets.made, (self.sets, self.freq, self.ticks)

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.ticks.nbytes

    def slice(self, start: int, stop: int) -> "ValuedItemsets":
        return ValuedItemsets.made(
            self.sets.slice(start, stop), self.freq[start:stop], self.ticks[start:stop]
        )

    def reaching(self, lengths: Lengths, min_value: int) -> "ValuedItemsets":
        kept = (self.ticks >= min_value) & (self.fixed >= lengths.least) & (self.fixed <= lengths.most)
        return ValuedItemsets.made(self.sets.take(kept), self.freq[kept], self.ticks[kept])

    def plain(self) -> CompactItemsets:
        """What a kernel takes. A subclass would be compiled for again."""
        return CompactItemsets(*self)

    def tally(self, lengths: Lengths) -> tuple[np.ndarray, np.ndarray]:
        return self.plain().tally(lengths)

    def itemsets(self, lengths: Lengths) -> Iterator[Itemsets]:
        return self.plain().itemsets(lengths)


def valued_rows(vocabulary: Vocabulary, money: Money, found: Any) -> pa.RecordBatch:
    """The rows of the table `itemsets` for ValuedItemsets."""
    rows = vocabulary.itemset_rows(Itemsets(found.sets.sorted(), found.freq))
    return pa.record_batch(
        [*rows.columns, pa.array(money.amounts(found.ticks))], [*rows.schema.names, COLUMN]
    )
