"""Splitting itemsets into rules.

Consequents grow one item at a time. Moving an item to the right never raises the confidence, so a
rule that fails is not grown further.
"""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.items.labels import Cleaning, places_in
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.lookup import Step
from basketry.core.rules import measures
from basketry.core.rules.fisher import p_values
from basketry.core.sets import Itemsets, Sets, spans
from basketry.errors import LimitError
from basketry.options import RuleFilter
from basketry.run_log import log

# A rule with this many items on its right side implies a trillion others.
_LONGEST_CONSEQUENT = 40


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
        counts = self.freq[rows], self.antecedent_freq[rows], self.consequent_freq[rows]
        return Rules(self.antecedents.take(rows), self.consequents.take(rows), *counts, self.level)


class RuleMaker:
    """The rules that a filter asks for, from itemsets of one vocabulary.

    `by_length` counts those itemsets, and `categories` gives items a `value` for `--across`.
    """

    def __init__(
        self,
        wanted: RuleFilter,
        vocabulary: Vocabulary,
        by_length: np.ndarray,
        cleaning: Cleaning,
        categories: pa.Table | None = None,
    ) -> None:
        self.wanted, self.vocabulary = wanted, vocabulary
        longest = np.flatnonzero(by_length).max(initial=0)
        self._levels = min(wanted.max_consequent or 1, longest - 1, _LONGEST_CONSEQUENT)
        # For each item, the number of rules that its rules' p-values are corrected for.
        self.tests = np.full(vocabulary.size, possible_rules(by_length, wanted))
        self._left, self._right = (
            places_in(vocabulary.labels, cleaning.named(items, vocabulary.labels.type)) >= 0
            if items
            else None
            for items in (wanted.antecedent, wanted.consequent)
        )
        for items, chosen in ((wanted.antecedent, self._left), (wanted.consequent, self._right)):
            if chosen is not None and not chosen.any():
                log.warning("No rule can have %s: not among the frequent items.", ", ".join(map(str, items)))
        self._categories = (
            None if categories is None else _category_ids(vocabulary.labels, categories, cleaning)
        )

    def start(self, batches: Iterable[Itemsets]) -> Iterator[Rules]:
        """Each itemset split with one item on the right, ready for `steps`."""
        for sets, freq in batches:
            nothing = Sets.of_lengths(np.zeros(sets.size, int), np.empty(0))
            yield from self._grow(Rules(sets, nothing, freq, freq, freq))

    def steps(self) -> list[Step]:
        """For each length of consequent: look up the antecedents, and then the consequents."""
        steps = []
        for level in range(1, self._levels + 1):
            steps += [Step(_side(level, "antecedents"), self._confident)]
            steps += [Step(_side(level, "consequents"), self._complete)] if level > 1 else []
        return steps

    def counts(self, rules: Rules) -> measures.Counts:
        baskets = self.vocabulary.baskets[rules.consequents.firsts]
        return measures.Counts(rules.freq, rules.antecedent_freq, rules.consequent_freq, baskets)

    def rows(self, rules: Rules) -> pa.RecordBatch:
        columns = {
            "antecedent": self.vocabulary.lists(rules.antecedents),
            "consequent": self.vocabulary.lists(rules.consequents),
            **measures.measure_columns(self.counts(rules)),
        }
        if self.wanted.max_p_value:
            columns["p_value"] = self._corrected_p_values(rules)
        return pa.RecordBatch.from_pydict(columns)

    def _grow(self, rules: Rules) -> Iterator[Rules]:
        """Move each item that comes after the consequent's last one over, so that no rule comes twice."""
        left, right = rules.antecedents, rules.consequents
        owners, lengths = left.owners, left.lengths
        movable = lengths[owners] > 1
        if rules.level:
            movable &= left.items > right.items[right.offsets[1:] - 1][owners]
        if self._right is not None:
            movable &= self._right[left.items]
        if self._left is not None:
            movable &= left.sums(self._left[left.items])[owners] > self._left[left.items]
        owners, moved = owners[movable], left.items[movable]
        if len(moved) and rules.level == _LONGEST_CONSEQUENT:
            raise LimitError(f"A consequent can have {_LONGEST_CONSEQUENT} items. Give --max-consequent.")
        for start, stop in spans(lengths[owners] + 8):
            rows, items = owners[start:stop], moved[start:stop]
            freq, level = rules.freq[rows], rules.level + 1
            yield Rules(left.take(rows, drop=items), right.take(rows, add=items), freq, freq, freq, level)

    def _confident(self, rules: Rules, antecedent_freq: np.ndarray) -> Iterator[Rules]:
        rules = rules._replace(antecedent_freq=antecedent_freq)
        if self.wanted.min_confidence:
            rules = rules.take(
                measures.at_least(measures.confidence, self.counts(rules), self.wanted.min_confidence)
            )
        if rules.level > 1:
            yield rules
        else:
            yield from self._complete(rules, self.vocabulary.counts[rules.consequents.items])

    def _complete(self, rules: Rules, consequent_freq: np.ndarray) -> Iterator[Rules]:
        rules = rules._replace(consequent_freq=consequent_freq)
        passed = self._passes(rules)
        if passed.any():
            yield (rules if passed.all() else rules.take(passed))._replace(level=0)
        if rules.level < (self.wanted.max_consequent or 1):
            yield from self._grow(rules)

    def _passes(self, rules: Rules) -> np.ndarray:
        """The filters that cannot prune, because a longer consequent may pass them again."""
        wanted, counts, passed = self.wanted, self.counts(rules), np.ones(rules.size, bool)
        if wanted.min_lift:
            passed &= measures.at_least(measures.lift, counts, wanted.min_lift)
        if wanted.min_interest:
            passed &= measures.at_least(measures.absolute_interest, counts, wanted.min_interest)
        if self._categories is not None:
            left, right = (
                s.owners << 32 | self._categories[s.items] for s in (rules.antecedents, rules.consequents)
            )
            passed[right[np.isin(right, left)] >> 32] = False
        if wanted.max_p_value:
            passed[passed] = self._corrected_p_values(rules.take(passed)) <= float(wanted.max_p_value)
        return passed

    def _corrected_p_values(self, rules: Rules) -> np.ndarray:
        return np.minimum(p_values(*self.counts(rules)) * self.tests[rules.consequents.firsts], 1)


class RuleLimit:
    """Passes rules on, from any number of threads, unless together they are too many."""

    def __init__(self, max_results: int) -> None:
        self._most, self._seen, self._lock = max_results, 0, threading.Lock()

    def __call__(self, batches: Iterable[Rules]) -> Iterator[Rules]:
        for rules in batches:
            with self._lock:
                self._seen += rules.size
            if self._seen > self._most:
                raise too_many_rules(self._most)
            yield rules


def too_many_rules(max_results: int) -> LimitError:
    return LimitError(
        f"There are more than {max_results:,} rules (--max-results). An itemset of k items splits into "
        "k rules, or 2^k - 2 with --max-consequent all.\n"
        "  Raise --min-confidence or --min-support, lower --max-length or --max-consequent, "
        "or name the --consequent that you care about."
    )


def possible_rules(by_length: np.ndarray, wanted: RuleFilter) -> float:
    """How many rules there are before any filter."""
    most = wanted.max_consequent or 1
    total = sum(
        round(by_length[length]) * _splits(length, most) for length in np.flatnonzero(by_length).tolist()
    )
    return float(min(total, 10**300))


def _splits(length: int, most: int) -> int:
    """The rules of one itemset whose consequents have at most `most` items."""
    return (
        2**length - 2 if most >= length - 1 else sum(math.comb(length, size) for size in range(1, most + 1))
    )


def _side(level: int, name: str) -> Callable[[Rules], Sets | None]:
    return lambda rules: getattr(rules, name) if rules.level == level else None


def _category_ids(labels: pa.Array, categories: pa.Table, cleaning: Cleaning) -> np.ndarray:
    """A number for each item's category. An item that has none is a category of its own."""
    values = categories["value"].combine_chunks().dictionary_encode()
    places = places_in(labels, cleaning.spelled(categories["item"].combine_chunks()))
    own = len(values.dictionary) + np.arange(len(labels))
    return np.where(places >= 0, np.append(values.indices, 0)[places], own)
