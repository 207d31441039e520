"""Mining all segments in one job: each segment's frequent items get ids of their own."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from basketry.core.counting.counter import Trie
from basketry.core.counting.pairs import Tally
from basketry.core.index import distinct
from basketry.core.items.blocks import Block, Fingerprint
from basketry.core.items.labels import LabelCounts
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.rules.segments import Segmented
from basketry.core.sets import Itemsets, Sets, numbering
from basketry.core.value.money import ValuedBaskets
from basketry.engine import Stream
from basketry.errors import LimitError, TooManyItemsetsError
from basketry.passes.columns.values import ValuedParts
from basketry.passes.counting import CountPlan, count
from basketry.passes.job import Job, RankedBlock, ranked
from basketry.run_log import plural

# Baskets, and the segment of each.
Tagged = tuple[Sets, np.ndarray]


class Segments:
    """`job` is what an algorithm runs on. `whole` has every item that could be frequent in a segment."""

    def __init__(self, whole: Job, segments: LabelCounts, min_counts: np.ndarray) -> None:
        self._whole, self.segments, self.min_counts = whole, segments, min_counts
        with whole.run_log.timed("Count items by segment") as this:
            segment, item, counts = self._frequent_items()
            this.survivors = len(counts)
        used, self._item_of = np.unique(item, return_inverse=True)
        self._segment_of, self._plain = (
            segment,
            Vocabulary(*(column.take(used) for column in whole.vocabulary)),
        )
        self._check_size(len(used))
        size = len(used)
        codes = self._codes = numbering(segment * size + self._item_of, len(min_counts) * size)

        def tagged(stamped: tuple[Fingerprint, Tagged]) -> RankedBlock:
            fingerprint, block = stamped
            return RankedBlock(
                fingerprint, Sets(block[0].offsets, _keys(block, size).astype(np.int32)).recode(codes)
            )

        labels = whole.vocabulary.labels.take(item)
        vocabulary = Vocabulary(labels, counts, min_counts[segment], segments.counts[segment])
        sought = None if whole.sought is None else whole.sought[item]
        self.job = replace(
            whole, parts=self._blocks(self._plain).map(tagged), vocabulary=vocabulary, sought=sought
        )

    def valued_parts(self) -> ValuedParts:
        """The baskets of `job` with their money."""
        plain, names, codes, money = (
            self._plain,
            self.segments.labels,
            self._codes,
            self.job.dataset.stats.money,
        )

        def tagged(block: Block) -> tuple[Fingerprint, ValuedBaskets]:
            baskets, values = block.valued(money).recode(plain.ids(block.items.labels))
            keys = _keys((baskets, block.segments_among(names)), plain.size).astype(np.int32)
            return block.stats.fingerprint, ValuedBaskets(Sets(baskets.offsets, keys), values).recode(codes)

        return self.job.dataset.blocks.map(tagged)

    def compared(self, column: str, found: Itemsets) -> Segmented:
        """Count, in every segment, each set that any segment reports."""
        sets, places = distinct(found.sets.recode(self._item_of))
        self._check_size(sets.size)
        frequent = np.zeros((sets.size, len(self.min_counts)), bool)
        frequent[places, self._segment_of[found.sets.firsts]] = True
        return Segmented(column, self._plain.labels, self.segments, sets, self.count(sets), frequent)

    def count(self, sets: Sets) -> np.ndarray:
        """The freq of each set in each segment."""
        job, width = self._whole, len(self.min_counts)
        if sets.size * width > max(job.tuning.max_results, job.budget):
            raise LimitError(
                f"Counting {sets.size:,} subsets for the rules in each of {width:,} segments makes more than "
                f"{job.tuning.max_results:,} counts (--max-results). Raise --min-count or that limit."
            )
        freq, stripe = (
            np.zeros((sets.size, width), np.min_scalar_type(job.baskets)),
            max(1, job.budget // 64 // width),
        )
        with job.run_log.timed("Count in every segment", freq.size):
            for start in range(0, sets.size, stripe):
                trie = Trie.of(sets.slice(start, start + stripe), self._plain.counts)
                table = CountPlan(functools.partial(_set_tallies, trie), trie.paths.size * width)
                tally, _ = count(job, table, self._blocks(self._plain))
                segment, row = np.divmod(tally.keys, trie.paths.size)
                freq[start + row, segment] = tally.counts
        return freq

    def _frequent_items(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        job, size = self._whole, self._whole.vocabulary.size
        cells = size * len(self.min_counts)
        occurring = job.items if cells > job.items or 16 * cells > job.engine.task_memory else None
        table = CountPlan(lambda block: [_keys(block, size)], cells, occurring, int(self.min_counts.min()))
        tally, _ = count(job, table, self._blocks(job.vocabulary))
        segment, item = np.divmod(tally.keys, max(size, 1))
        frequent = tally.counts >= self.min_counts[segment]
        return segment[frequent], item[frequent], tally.counts[frequent]

    def _blocks(self, vocabulary: Vocabulary) -> Stream[tuple[Fingerprint, Tagged]]:
        names = self.segments.labels

        def with_segments(block: Block) -> tuple[Fingerprint, Tagged]:
            fingerprint, baskets = ranked(block, vocabulary)
            return fingerprint, (baskets, block.segments_among(names))

        return self._whole.dataset.blocks.map(with_segments)

    def _check_size(self, sets: int) -> None:
        if sets * len(self.min_counts) > self._whole.tuning.max_results:
            raise TooManyItemsetsError


def explosion(segments: LabelCounts, min_counts: np.ndarray, limit: str) -> LimitError:
    smallest = int(segments.counts.argmin())
    return LimitError(
        f"The {len(min_counts):,} segments give {limit}. Each itemset gets a row in every segment. "
        f"The smallest segment, {segments.labels[smallest]}, has "
        f"{plural(segments.counts[smallest], 'basket')} and a minimum count of {min_counts[smallest]:,}.\n"
        "  --min-count sets a floor for all segments: try --min-count 10 or more beside --min-support.\n"
        "  --max-length, --max-basket-size and --kind closed also give fewer sets."
    )


def _keys(block: Tagged, size: int) -> np.ndarray:
    baskets, segment = block
    return np.repeat(segment.astype(np.int64) * size, baskets.lengths) + baskets.items


def _set_tallies(trie: Trie, block: Tagged) -> Iterator[Tally]:
    baskets, segment = block
    present = np.flatnonzero(np.bincount(segment))
    freq = trie.freq_in_segments(baskets, numbering(present, segment.max(initial=0) + 1)[segment])
    rows, sets = np.nonzero(freq)
    yield Tally(present[rows] * trie.paths.size + sets, freq[rows, sets])
