"""Itemsets and rules of several segments, each counted in all of them.

While rules are made, an item has an id of its own in each segment. Every set then lies in one
segment, and the code for plain results serves all the segments at once.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.chance.links import Chance
from basketry.core.index import MISSING, SetIndex, distinct
from basketry.core.items.labels import LabelCounts
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.rules.maker import Rules
from basketry.core.sets import Itemsets, Sets, narrowed, numbering

# The freq of each set (rows) in each segment (columns).
CountInSegments = Callable[[Sets], np.ndarray]


class Tagged(NamedTuple):
    """Each segment's itemsets, with the ids that their items have in that segment."""

    itemsets: Itemsets
    vocabulary: Vocabulary
    item_of: np.ndarray
    segment_of: np.ndarray

    def plain(self, rules: Rules) -> tuple[Rules, np.ndarray]:
        """The rules with the ids that all segments share, and each rule's segment."""
        left, right = (side.recode(self.item_of) for side in (rules.antecedents, rules.consequents))
        return rules._replace(antecedents=left, consequents=right), self.segment_of[rules.consequents.firsts]

    def p_values(self, chance: Chance, rules: Rules) -> np.ndarray:
        plain, segments = self.plain(rules)
        return plain.judged(chance, segments)["p_value"]


class SegmentedRules(NamedTuple):
    """The rules that pass in some segment."""

    parts: np.ndarray  # three rows: the rows of counts of each rule's itemset, antecedent and consequent
    passes: np.ndarray  # for each rule and segment


class Segmented:
    """`sets` are those that some segment reports, and `frequent` says which segments do."""

    def __init__(
        self,
        column: str,
        labels: pa.Array,
        segments: LabelCounts,
        sets: Sets,
        freq: np.ndarray,
        frequent: np.ndarray,
    ) -> None:
        self.column, self.labels, self.segments, self.frequent = column, labels, segments, frequent
        self.reported, self._plain = sets, Vocabulary(labels, *np.ones((3, len(labels)), np.int64))
        # These grow by the subsets that rules ask for.
        self.sets, self._freq = sets, narrowed(freq)

    @property
    def width(self) -> int:
        return len(self.segments.counts)

    def itemset_rows(self, start: int, stop: int) -> pa.RecordBatch:
        rows, segments = self._cells(start, stop)
        sets, freq = self.reported.take(rows), self._freq[rows, segments].astype(np.int64)
        columns = {
            "items": self._plain.lists(sets),
            "freq": freq,
            "support": freq / self.segments.counts[segments],
        }
        return self._with_segments(
            pa.RecordBatch.from_pydict(columns), segments, self.frequent[rows, segments]
        )

    def tagged(self, count: CountInSegments) -> Tagged:
        rows, segments = np.nonzero(self.frequent)
        sets, size = self.reported.take(rows), max(len(self.labels), 1)
        keys = Sets.of_lengths(sets.lengths, sets.items + np.repeat(segments, sets.lengths) * size)
        used = np.flatnonzero(np.bincount(keys.items))
        itemsets = Itemsets(
            keys.recode(numbering(used, size * self.width)), self._freq[rows, segments].astype(np.int64)
        )
        segment_of, item_of = np.divmod(used, size)
        counts = self._freq_of(Sets.of_rows(item_of[:, np.newaxis]), segment_of, count)
        baskets = self.segments.counts[segment_of]
        vocabulary = Vocabulary(self.labels.take(item_of), counts, np.ones_like(counts), baskets)
        return Tagged(itemsets, vocabulary, item_of, segment_of)

    def freq_of(self, tagged: Tagged, count: CountInSegments, sets: Sets) -> np.ndarray:
        """Of tagged sets, each in its own segment."""
        return self._freq_of(sets.recode(tagged.item_of), tagged.segment_of[sets.firsts], count)

    def everywhere(self, tagged: Tagged, count: CountInSegments, passing: Rules) -> SegmentedRules:
        """Count the rules that pass in one segment in all of them."""
        (left, right, *_), segments = tagged.plain(passing)
        sides = self._rows(Sets.join([left, right]), count).reshape(2, -1)
        _, first, places = np.unique(sides[0] << 32 | sides[1], return_index=True, return_inverse=True)
        itemsets = self._rows(_united(left.take(first), right.take(first)), count)
        passes = np.zeros((len(first), self.width), bool)
        passes[places, segments] = True
        return SegmentedRules(np.vstack([itemsets, sides[:, first]]), passes)

    def rule_rows(self, rules: SegmentedRules, chance: Chance, start: int, stop: int) -> pa.RecordBatch:
        rule, segments = self._cells(start, stop)
        left, right = (self.sets.take(side[rule]) for side in rules.parts[1:])
        cells = Rules(left, right, *self._freq[rules.parts[:, rule], segments].astype(np.int64))
        batch = cells.rows(self._plain, chance, segments)
        return self._with_segments(batch, segments, rules.passes[rule, segments])

    def _freq_of(self, sets: Sets, segments: np.ndarray, count: CountInSegments) -> np.ndarray:
        rows = self._rows(sets, count)
        return self._freq[rows, segments].astype(np.int64)

    def _rows(self, sets: Sets, count: CountInSegments) -> np.ndarray:
        """Each set's row of counts. Those that have none yet are counted."""
        rows = SetIndex(self.sets).find(sets)
        if (new := rows == MISSING).any():
            missing, places = distinct(sets.take(new))
            rows[new] = self.sets.size + places
            self._freq = np.vstack([self._freq, narrowed(count(missing))])
            self.sets = Sets.join([self.sets, missing])
        return rows

    def _cells(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(np.arange(start * self.width, stop * self.width), self.width)

    def _with_segments(
        self, batch: pa.RecordBatch, segments: np.ndarray, frequent: np.ndarray
    ) -> pa.RecordBatch:
        columns = [*batch.columns, self.segments.labels.take(segments), pa.array(frequent)]
        return pa.RecordBatch.from_arrays(columns, [*batch.schema.names, self.column, "frequent"])


def _united(left: Sets, right: Sets) -> Sets:
    keys = np.sort(np.concatenate([side.owners << 32 | side.items for side in (left, right)]))
    return Sets(left.offsets + right.offsets, keys.astype(np.int32))
