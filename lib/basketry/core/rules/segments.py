"""Itemsets and rules of several segments, each counted in all of them.

While rules are made, item i of segment s has the id `s * items + i`. Every set then lies in one
segment, and the code for plain results serves all the segments at once.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from basketry.core.index import MISSING, SetIndex, distinct
from basketry.core.items.labels import Cleaning, LabelCounts
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.lookup import run_steps
from basketry.core.rules.maker import RuleLimit, RuleMaker, Rules, possible_rules, too_many_rules
from basketry.core.rules.redundancy import drop_redundant
from basketry.core.sets import Itemsets, Sets, narrowed, spans
from basketry.options import RuleFilter

# The freq of each set (rows) in each segment (columns).
CountInSegments = Callable[[Sets], np.ndarray]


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
        self.reported = sets
        # These grow by the subsets that rules ask for.
        self._sets, self._freq = sets, narrowed(freq)

    @property
    def width(self) -> int:
        return len(self.segments.counts)

    def itemset_rows(self, start: int, stop: int) -> pa.RecordBatch:
        rows, segments = self._cells(start, stop)
        sets, freq = self.reported.take(rows), self._freq[rows, segments].astype(np.int64)
        plain = Vocabulary(self.labels, *np.ones((3, len(self.labels)), np.int64))
        columns = {"items": plain.lists(sets), "freq": freq, "support": freq / self.segments.counts[segments]}
        return self._with_segments(
            pa.RecordBatch.from_pydict(columns), segments, self.frequent[rows, segments]
        )

    def rules(
        self,
        wanted: RuleFilter,
        cleaning: Cleaning,
        categories: pa.Table | None,
        count: CountInSegments,
        limit: int,
    ) -> tuple[Callable[[int, int], pa.RecordBatch], np.ndarray]:
        """The rules that pass in some segment: a function for a span's rows, and each rule's length."""
        maker = self._rule_maker(wanted, cleaning, categories, count)

        def freq_of(tagged: Sets) -> np.ndarray:
            rows = self._rows(self._untagged(tagged), count)
            return self._freq[rows, tagged.firsts // len(self.labels)].astype(np.int64)

        passing = Rules.join(
            RuleLimit(limit)(run_steps(maker.steps(), maker.start(self._tagged_itemsets()), freq_of))
        )
        passing = drop_redundant(passing) if wanted.drop_redundant else passing
        left, right = self._untagged(passing.antecedents), self._untagged(passing.consequents)
        sides = np.array([self._rows(sets, count) for sets in (_united(left, right), left, right)])
        _, first, places = np.unique(sides[1] << 32 | sides[2], return_index=True, return_inverse=True)
        if len(first) * self.width > limit:
            raise too_many_rules(limit)
        sides, passes = sides[:, first], np.zeros((len(first), self.width), bool)
        passes[places, passing.consequents.firsts // max(len(self.labels), 1)] = True

        def rows(start: int, stop: int) -> pa.RecordBatch:
            rule, segments = self._cells(start, stop)
            left, right = (self._tagged(self._sets.take(side[rule]), segments) for side in sides[1:])
            freq, left_freq, right_freq = self._freq[sides[:, rule], segments].astype(np.int64)
            batch = maker.rows(Rules(left, right, freq, left_freq, right_freq))
            return self._with_segments(batch, segments, passes[rule, segments])

        return rows, self._sets.lengths[sides[0]]

    def _rule_maker(
        self, wanted: RuleFilter, cleaning: Cleaning, categories: pa.Table | None, count: CountInSegments
    ) -> RuleMaker:
        items, lengths = np.arange(len(self.labels)), self.reported.lengths
        rows = self._rows(Sets.of_rows(items[:, np.newaxis]), count)
        counts, baskets = (
            self._freq[rows].T.ravel().astype(np.int64),
            np.repeat(self.segments.counts, len(items)),
        )
        vocabulary = Vocabulary(
            self.labels.take(np.tile(items, self.width)), counts, np.ones_like(counts), baskets
        )
        maker = RuleMaker(wanted, vocabulary, np.bincount(lengths, minlength=1), cleaning, categories)
        if wanted.max_p_value:
            tests = [possible_rules(np.bincount(lengths[reports]), wanted) for reports in self.frequent.T]
            maker.tests = np.repeat(tests, len(items))
        return maker

    def _tagged_itemsets(self) -> Iterator[Itemsets]:
        rows, segments = np.nonzero(self.frequent)
        for start, stop in spans(self.reported.lengths[rows]):
            cells = rows[start:stop], segments[start:stop]
            yield Itemsets(
                self._tagged(self.reported.take(cells[0]), cells[1]), self._freq[cells].astype(np.int64)
            )

    def _rows(self, sets: Sets, count: CountInSegments) -> np.ndarray:
        """Each set's row of counts. Those that have none yet are counted."""
        rows = SetIndex(self._sets).find(sets)
        if (new := rows == MISSING).any():
            missing, places = distinct(sets.take(new))
            rows[new] = self._sets.size + places
            self._sets, self._freq = (
                Sets.join([self._sets, missing]),
                np.vstack([self._freq, narrowed(count(missing))]),
            )
        return rows

    def _cells(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(np.arange(start * self.width, stop * self.width), self.width)

    def _tagged(self, sets: Sets, segments: np.ndarray) -> Sets:
        return Sets.of_lengths(sets.lengths, sets.items + segments[sets.owners] * len(self.labels))

    def _untagged(self, sets: Sets) -> Sets:
        return Sets(sets.offsets, sets.items % np.int32(max(len(self.labels), 1)))

    def _with_segments(
        self, batch: pa.RecordBatch, segments: np.ndarray, frequent: np.ndarray
    ) -> pa.RecordBatch:
        columns = [*batch.columns, self.segments.labels.take(segments), pa.array(frequent)]
        return pa.RecordBatch.from_arrays(columns, [*batch.schema.names, self.column, "frequent"])


def _united(left: Sets, right: Sets) -> Sets:
    keys = np.sort(np.concatenate([side.owners << 32 | side.items for side in (left, right)]))
    return Sets(left.offsets + right.offsets, keys.astype(np.int32))
