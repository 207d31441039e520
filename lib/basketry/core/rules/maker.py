"""Splitting itemsets into rules.

Consequents grow one item at a time. Moving an item to the right never makes the antecedent rarer, so a
rule whose antecedent is too common for the least confidence or lift is not grown further.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.chance.baseline import Side
from basketry.core.chance.links import Chance
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.lookup import Step
from basketry.core.rules import measures
from basketry.core.rules.constraints import Constraints
from basketry.core.sets import BATCH_ITEMS, Itemsets, Sets, spans
from basketry.errors import LimitError
from basketry.options import RuleFilter

# A rule with this many items on its right side implies a trillion others.
_LONGEST_CONSEQUENT = 40
# What a batch takes for each of its items while its rules are made, measured and named.
_BYTES_PER_ITEM = 256
_LEAST_BATCH_ITEMS = 2**14


class Rules(NamedTuple):
    antecedents: Sets
    consequents: Sets
    freq: np.ndarray
    antecedent_freq: np.ndarray
    consequent_freq: np.ndarray
    # While a batch is being made: the length of its consequents. 0 once it is complete.
    level: int = 0

    @staticmethod
    def join(parts: Iterable["Rules"]) -> "Rules":
        parts = list(parts)
        none = np.empty((3, 0), np.int64)
        freq, left, right = np.hstack(
            [none, *([p.freq, p.antecedent_freq, p.consequent_freq] for p in parts)]
        )
        antecedents, consequents = (
            Sets.join(p.antecedents for p in parts),
            Sets.join(p.consequents for p in parts),
        )
        return Rules(antecedents, consequents, freq, left, right)

    @property
    def size(self) -> int:
        return len(self.freq)

    @property
    def nbytes(self) -> int:
        return self.antecedents.nbytes + self.consequents.nbytes + 3 * self.freq.nbytes

    def batches(self) -> Iterator["Rules"]:
        return (self.take(np.arange(start, stop)) for start, stop in spans(self.antecedents.lengths + 8))

    def take(self, rows: np.ndarray) -> "Rules":
        if rows.dtype == bool:
            return self if rows.all() else self.take(np.flatnonzero(rows))
        counts = self.freq[rows], self.antecedent_freq[rows], self.consequent_freq[rows]
        return Rules(self.antecedents.take(rows), self.consequents.take(rows), *counts, self.level)

    def counts(self, baskets: np.ndarray) -> measures.Counts:
        return measures.Counts(self.freq, self.antecedent_freq, self.consequent_freq, baskets)

    def judged(self, chance: Chance, segments: np.ndarray | None = None) -> dict[str, np.ndarray]:
        left, right = (
            Side(*self.antecedents, self.antecedent_freq),
            Side(*self.consequents, self.consequent_freq),
        )
        return chance.of_sides(left, right, self.freq, segments)

    def rows(
        self, vocabulary: Vocabulary, chance: Chance, segments: np.ndarray | None = None
    ) -> pa.RecordBatch:
        totals = chance.baseline.baskets.sum(axis=1)
        baskets = np.full(self.size, totals[0]) if segments is None else totals[segments]
        columns = {
            "antecedent": vocabulary.lists(self.antecedents),
            "consequent": vocabulary.lists(self.consequents),
            **measures.measure_columns(self.counts(baskets)),
            **self.judged(chance, segments),
        }
        return pa.RecordBatch.from_pydict(columns)


class RuleMaker(NamedTuple):
    """The rules that a filter asks for, from itemsets of one vocabulary that have at most `longest` items."""

    wanted: RuleFilter
    constraints: Constraints
    vocabulary: Vocabulary
    longest: int
    # Gives the column `p_value` of any of these rules.
    p_values: Callable[[Rules], np.ndarray]
    task_memory: int

    @property
    def batch_items(self) -> int:
        return min(BATCH_ITEMS, max(self.task_memory // _BYTES_PER_ITEM, _LEAST_BATCH_ITEMS))

    @property
    def levels(self) -> int:
        """The length of the longest consequent."""
        return min(self.wanted.longest_consequent, self.longest - 1, _LONGEST_CONSEQUENT)

    def start(self, batches: Iterable[Itemsets]) -> Iterator[Rules]:
        """Each itemset split with one item on the right, ready for `steps`."""
        for itemsets in self._cut(batches):
            sets, freq = itemsets
            if self.wanted.min_lift:
                best = measures.Counts(freq, freq, freq, self.vocabulary.baskets[sets.firsts])
                sets, freq = itemsets.take(self._within_reach(best))
            nothing = Sets.of_lengths(np.zeros(sets.size, int), np.empty(0))
            yield from self._grow(Rules(sets, nothing, freq, freq, freq))

    def steps(self, levels: int) -> list[Step]:
        """For each length of consequent up to `levels`: look up the antecedents, and then the consequents."""
        steps = []
        for level in range(1, levels + 1):
            steps += [Step(_side(level, "antecedents"), self._with_antecedents)]
            steps += [Step(_side(level, "consequents"), self._complete)] if level > 1 else []
        return steps

    def promising(self, rules: Rules) -> Rules:
        """Those that may pass, or grow into a rule that does. Their consequents' freq is not needed."""
        wanted = self.wanted
        return (
            rules.take(self._within_reach(self._counts(rules)))
            if wanted.min_confidence or wanted.min_lift
            else rules
        )

    def passing(self, rules: Rules) -> Rules:
        """Apply the filters that cannot prune, because a longer consequent may pass them again."""
        wanted = self.wanted
        if wanted.min_lift:
            rules = rules.take(measures.at_least(measures.lift, self._counts(rules), wanted.min_lift))
        if least := wanted.min_interest:
            rules = rules.take(measures.at_least(measures.absolute_interest, self._counts(rules), least))
        if self.constraints.categories is not None:
            rules = rules.take(self.constraints.across(rules.antecedents, rules.consequents))
        if wanted.max_p_value:
            rules = rules.take(self.p_values(rules) <= float(wanted.max_p_value))
        return rules

    def _cut(self, batches: Iterable[Itemsets]) -> Iterator[Itemsets]:
        for sets, freq in batches:
            for start, stop in spans(sets.lengths, self.batch_items):
                yield Itemsets(sets.slice(start, stop), freq[start:stop])

    def _counts(self, rules: Rules) -> measures.Counts:
        return rules.counts(self.vocabulary.baskets[rules.consequents.firsts])

    def _within_reach(self, counts: measures.Counts) -> np.ndarray:
        within = np.ones(len(counts.freq), bool)
        if self.wanted.min_confidence:
            within &= measures.at_least(measures.confidence, counts, self.wanted.min_confidence)
        if self.wanted.min_lift:
            within &= measures.at_least(measures.highest_lift, counts, self.wanted.min_lift)
        return within

    def _grow(self, rules: Rules) -> Iterator[Rules]:
        """Move each item that comes after the consequent's last one over, so that no rule comes twice."""
        left, right = rules.antecedents, rules.consequents
        owners, lengths = left.owners, left.lengths
        movable = self.constraints.movable(left)
        if rules.level:
            movable &= left.items > right.items[right.offsets[1:] - 1][owners]
        owners, moved = owners[movable], left.items[movable]
        if len(moved) and rules.level == _LONGEST_CONSEQUENT:
            raise LimitError(f"A consequent can have {_LONGEST_CONSEQUENT} items. Give --max-consequent.")
        for start, stop in spans(lengths[owners] + 8, self.batch_items):
            rows, items = owners[start:stop], moved[start:stop]
            freq, level = rules.freq[rows], rules.level + 1
            yield Rules(left.take(rows, drop=items), right.take(rows, add=items), freq, freq, freq, level)

    def _with_antecedents(self, rules: Rules, antecedent_freq: np.ndarray) -> Iterator[Rules]:
        rules = self.promising(rules._replace(antecedent_freq=antecedent_freq))
        if rules.level > 1:
            yield rules
        else:
            yield from self._complete(rules, self.vocabulary.counts[rules.consequents.items])

    def _complete(self, rules: Rules, consequent_freq: np.ndarray) -> Iterator[Rules]:
        rules = rules._replace(consequent_freq=consequent_freq)
        if (passing := self.passing(rules)).size:
            yield passing._replace(level=0)
        if rules.level < self.wanted.longest_consequent:
            yield from self._grow(rules)


def _side(level: int, name: str) -> Callable[[Rules], Sets | None]:
    return lambda rules: getattr(rules, name) if rules.level == level else None
