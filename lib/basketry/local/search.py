"""Packing baskets and mining them, on threads."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from basketry.core.counting.pairs import Tally
from basketry.core.index import FreqIndex
from basketry.core.items.blocks import pack
from basketry.core.items.labels import Cleaning, LabelCounts
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.lookup import run_steps
from basketry.core.miner import Miner, by_frequency, itemset_count
from basketry.core.miner.compact import CompactItemsets, Lengths, listed
from basketry.core.miner.kinds import generator_steps
from basketry.core.miner.top_k import counted_lengths, search_top_k, top_freqs
from basketry.core.sets import Itemsets, Sets
from basketry.engine.threads import Threads
from basketry.errors import InputError, LimitError, TooManyItemsetsError
from basketry.options import Search

_BASKETS_PER_BLOCK = (20_000, 1_000_000)


@dataclass(frozen=True)
class Mined:
    dataset: "Dataset"
    search: Search
    limit: int
    min_count: int
    vocabulary: Vocabulary
    families: list[CompactItemsets]

    def table(self) -> pa.Table:
        rows, lengths = self.vocabulary.itemset_rows, Lengths.of(self.search)
        batches = self.dataset.threads.flat_map(lambda each: map(rows, each.itemsets(lengths)), self.families)
        return pa.Table.from_batches(batches, rows(Itemsets.join([])).schema)


class Dataset:
    def __init__(
        self, lists: pa.ChunkedArray, cleaning: Cleaning, max_basket_size: int | None, threads: Threads
    ) -> None:
        self.cleaning, self.threads = cleaning, threads
        size = int(np.clip(-(-len(lists) // threads.size), *_BASKETS_PER_BLOCK))
        starts = range(0, len(lists), size)
        self._blocks = threads.map(
            lambda start: pack(lists.slice(start, size), cleaning, max_basket_size), starts
        )
        self.baskets = sum(block.baskets.size for block in self._blocks)
        if not self.baskets:
            raise InputError("The input has no baskets.")
        self._items = LabelCounts.sum(block.items for block in self._blocks)

    def ranked(self, vocabulary: Vocabulary) -> Sets:
        return Sets.join(self.threads.map(vocabulary.baskets_of, self._blocks))

    def mine(self, search: Search, limit: int, with_rules: bool) -> Mined:
        floor = search.count_for(self.baskets)
        try:
            return (
                self._top_k(search, floor, limit, with_rules)
                if search.top_k
                else self._at(floor, search, limit)
            )
        except TooManyItemsetsError:
            raise self._explosion(search, floor, limit) from None

    def _top_k(self, search: Search, floor: int, limit: int, with_rules: bool) -> Mined:
        k, lengths = search.top_k or 0, counted_lengths(search, with_rules)

        def trial(min_count: int, limit: int) -> tuple[Mined, Tally]:
            mined = self._at(min_count, search, limit)
            return mined, top_freqs(mined.families, lengths, k)

        mined, min_count = search_top_k(trial, k, floor, self._items.top(k).counts, limit)
        best = [families.at_least(min_count) for families in mined.families]
        return replace(mined, limit=limit, min_count=min_count, families=best)

    def _at(self, min_count: int, search: Search, limit: int) -> Mined:
        vocabulary = Vocabulary.of(self._items, min_count, self.baskets)
        order, counted, lock = (
            by_frequency(vocabulary.counts),
            itemset_count.ItemsetCount(Lengths.of(search), limit),
            threading.Lock(),
        )
        miner = Miner(self.ranked(vocabulary), order, vocabulary.size)
        # Threads draw small shares of the roots until none is left, which evens out their load.
        shares = min(len(order), 16 * self.threads.size)
        roots = iter([order[start::shares] for start in reversed(range(shares))])

        def work(thread: int) -> Iterator[CompactItemsets]:
            for families in miner.mine(vocabulary.min_counts, search.kind, search.max_length, roots):
                _, by_length = families.tally(counted.lengths)
                with lock:
                    counted.add(by_length, families.sets.size)
                    if counted.exceeded:
                        raise TooManyItemsetsError
                yield families

        found = self.threads.flat_map(work, range(self.threads.size))
        if search.kind == "generators":
            superset = list(listed(found, Lengths(1, search.max_length)))
            steps, known = (
                generator_steps(counted.longest, vocabulary.baskets),
                FreqIndex(Itemsets.join(superset)),
            )
            found = self.threads.flat_map(
                lambda each: map(CompactItemsets.of, run_steps(steps, [each], known)), superset
            )
        return Mined(self, search, limit, min_count, vocabulary, found)

    def _explosion(self, search: Search, min_count: int, limit: int) -> LimitError:
        longest = max(block.stats.longest for block in self._blocks)
        if search.top_k:
            return LimitError(itemset_count.explosion(search, limit, None, longest, []))
        vocabulary = Vocabulary.of(self._items, min_count, self.baskets)
        miner = Miner(self.ranked(vocabulary), by_frequency(vocabulary.counts), vocabulary.size)
        thresholds = itemset_count.thresholds_above(min_count, int(vocabulary.counts.max()))
        estimates = itemset_count.ladder(miner, thresholds, search.kind, Lengths.of(search), limit)
        return LimitError(itemset_count.explosion(search, limit, min_count, longest, estimates))
