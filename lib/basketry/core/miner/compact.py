"""Itemsets in the compact form that the miner finds them in.

An item that is in every basket of a set (a perfect extension) can be added without changing its
freq. So one family, a fixed part and p optional items, stands for 2^p itemsets, and an explosion
shows before any of them is listed.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.sets import BATCH_ITEMS, Itemsets, Sets, narrowed, spans, widened
from basketry.options import UNLIMITED, Search

_SHORT_SET = 16


class Lengths(NamedTuple):
    least: int = 1
    most: int = UNLIMITED

    @staticmethod
    def of(search: Search) -> "Lengths":
        return Lengths(search.min_length, search.max_length)


class CompactItemsets(NamedTuple):
    """Each of `sets` has its `fixed` items first and then the optional ones, in any order."""

    sets: Sets
    fixed: np.ndarray  # int64
    freq: np.ndarray  # int64

    @staticmethod
    def of(itemsets: Itemsets) -> "CompactItemsets":
        return CompactItemsets(itemsets.sets, itemsets.sets.lengths, itemsets.freq)

    def __reduce__(self) -> tuple[Any, ...]:
        return widened, (CompactItemsets, self.sets, narrowed(self.fixed), narrowed(self.freq))

    @property
    def nbytes(self) -> int:
        return self.sets.nbytes + self.fixed.nbytes + self.freq.nbytes

    def take(self, rows: np.ndarray) -> "CompactItemsets":
        return CompactItemsets(self.sets.take(rows), self.fixed[rows], self.freq[rows])

    def at_least(self, min_count: int) -> "CompactItemsets":
        return self.take(self.freq >= min_count)

    def slice(self, start: int, stop: int) -> "CompactItemsets":
        return CompactItemsets(self.sets.slice(start, stop), self.fixed[start:stop], self.freq[start:stop])

    def prefixed(self, prefix: tuple[int, ...]) -> "CompactItemsets":
        """The same families, each with these fixed items too."""
        if not prefix:
            return self
        starts = np.repeat(self.sets.offsets[:-1], len(prefix))
        items = np.insert(self.sets.items, starts, np.tile(prefix, self.sets.size))
        return CompactItemsets(
            Sets.of_lengths(self.sets.lengths + len(prefix), items), self.fixed + len(prefix), self.freq
        )

    def tally(self, lengths: Lengths) -> tuple[np.ndarray, np.ndarray]:
        """How many itemsets there are for each family, and for each length. Floats, as 2^p gets large."""
        by_family = np.zeros(self.sets.size)
        by_length = np.zeros(min(self.sets.lengths.max(initial=0), lengths.most) + 1)
        _count(self, lengths.least, by_family, by_length)
        return by_family, by_length

    def itemsets(self, lengths: Lengths) -> Iterator[Itemsets]:
        """List the itemsets, each sorted, in bounded batches."""
        costs = self.tally(Lengths(0, lengths.most))[0] * np.minimum(self.sets.lengths, lengths.most)
        large = (costs > BATCH_ITEMS) & (self.fixed < self.sets.lengths)
        if large.any():
            for row in np.flatnonzero(large).tolist():
                for part in self.slice(row, row + 1)._split(lengths):
                    yield from part.itemsets(lengths)
            yield from self.take(~large).itemsets(lengths)
            return
        for start, stop in spans(costs):
            listed = self.slice(start, stop)._expanded(lengths.most)
            yield listed.take(listed.sets.lengths >= lengths.least) if lengths.least > 1 else listed

    def _split(self, lengths: Lengths) -> Iterator["CompactItemsets"]:
        """Cut one family into its fixed part, and a family for each choice of the first optional item."""
        fixed, optional = np.split(self.sets.items, self.fixed)
        parts = (np.concatenate([fixed, optional[at:]]) for at in range(len(optional) + 1))
        for items in parts:
            if len(items) >= lengths.least:
                sets = Sets.of_rows(items[np.newaxis])
                yield CompactItemsets(sets, self.fixed + (len(items) > len(fixed)), self.freq)

    def _expanded(self, most: int) -> Itemsets:
        by_family, by_length = self.tally(Lengths(0, most))
        rows, items = round(by_length.sum()), round(by_length @ np.arange(len(by_length)))
        listed = Sets(np.zeros(rows + 1, np.int64), np.empty(items, np.int32))
        _expand(self, most, listed, np.empty(rows, np.int64))
        return Itemsets(listed, np.repeat(self.freq, by_family.astype(np.int64)))


def listed(found: Iterable[CompactItemsets], lengths: Lengths) -> Iterator[Itemsets]:
    return (itemsets for families in found for itemsets in families.itemsets(lengths) if itemsets.size)


@kernel
def _count(families: CompactItemsets, least: int, by_family: np.ndarray, by_length: np.ndarray) -> None:
    offsets = families.sets.offsets
    for row in range(len(by_family)):
        fixed = families.fixed[row]
        optional = offsets[row + 1] - offsets[row] - fixed
        # Binomials mirror. Working inwards from both ends keeps all the small ones exact.
        ways = 1.0
        for chosen in range(optional // 2 + 1):
            for length in (fixed + chosen, fixed + optional - chosen if 2 * chosen < optional else -1):
                if least <= length < len(by_length):
                    by_family[row] += ways
                    by_length[length] += ways
            ways = min(ways * (optional - chosen) / (chosen + 1), 1e100)


@kernel
def _expand(families: CompactItemsets, most: int, listed: Sets, next_optional: np.ndarray) -> None:
    """List each family breadth first: every listed set grows by each optional item after its last one."""
    offsets, items = families.sets.offsets, families.sets.items
    row = 0
    for family in range(len(families.fixed)):
        if families.fixed[family] > most:
            continue
        optional = offsets[family] + families.fixed[family]
        _write_sorted(items[offsets[family] : optional], listed, row)
        next_optional[row] = optional
        parent = row
        row += 1
        while parent < row and listed.offsets[parent + 1] - listed.offsets[parent] < most:
            for position in range(next_optional[parent], offsets[family + 1]):
                _write_grown(listed, parent, items[position], row)
                next_optional[row] = position + 1
                row += 1
            parent += 1


@step
def _write_sorted(items: np.ndarray, listed: Sets, row: int) -> None:
    start = listed.offsets[row]
    target = listed.items[start:]
    if len(items) <= _SHORT_SET:
        for at in range(len(items)):
            # Carrying the larger item along inserts with no branch to mispredict.
            carried = items[at]
            for place in range(at):
                target[place], carried = min(target[place], carried), max(target[place], carried)
            target[at] = carried
    else:
        for at in range(len(items)):
            # Counting the smaller items takes twice the steps, but it vectorises.
            smaller = 0
            for other in range(len(items)):
                smaller += items[other] < items[at]
            target[smaller] = items[at]
    listed.offsets[row + 1] = start + len(items)


@step
def _write_grown(listed: Sets, parent: int, added: int, row: int) -> None:
    source = listed.items[listed.offsets[parent] : listed.offsets[parent + 1]]
    target = listed.items[listed.offsets[row] :]
    smaller = 0
    for at in range(len(source)):
        target[at + (source[at] > added)] = source[at]
        smaller += source[at] < added
    target[smaller] = added
    listed.offsets[row + 1] = listed.offsets[row] + len(source) + 1
