"""The itemset and rule tables of a result. Their rows are made and labelled in the tasks."""

import functools
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.chance.links import Chance
from basketry.core.items.labels import Cleaning, places_in
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.miner.compact import Lengths
from basketry.core.rules.constraints import Constraints
from basketry.core.rules.maker import Rules
from basketry.core.rules.segments import CountInSegments, Segmented
from basketry.core.sets import BATCH_ITEMS, Itemsets, Sets, spans
from basketry.core.value.itemsets import ValuedItemsets, valued_rows
from basketry.engine import Cache, Engine, Rows
from basketry.errors import InputError
from basketry.options import RuleFilter, Tuning
from basketry.passes.counting import count_sets
from basketry.passes.itemsets import MinedItemsets
from basketry.passes.job import Job
from basketry.passes.rules import RuleSource
from basketry.passes.rules.limits import too_many_rules
from basketry.passes.subset_counts import scanned_freq


class Listed(NamedTuple):
    """A table, and how many of its rows pass. With segments, the others are there for comparison."""

    rows: Rows
    passing: int


@dataclass(frozen=True)
class PlainTables:
    vocabulary: Vocabulary
    found: MinedItemsets
    cleaning: Cleaning
    tuning: Tuning
    # To count the subsets that `found` lacks. A stored result has none, and lacks none.
    job: Job | None = None
    _kept_rules: weakref.WeakSet[Cache] = field(default_factory=weakref.WeakSet)

    @property
    def items(self) -> pa.Array:
        return self.vocabulary.labels

    def itemsets(self) -> Listed:
        rows, size, money = self.vocabulary.itemset_rows, self.found.itemset_count.rows, self.found.money
        if money is not None:
            valued = functools.partial(valued_rows, self.vocabulary, money)
            return Listed(
                Rows(self.found.families.map(valued), valued(ValuedItemsets.none()).schema, size), size
            )
        return Listed(Rows(self.found.itemsets().map(rows), rows(Itemsets.join([])).schema, size), size)

    def rules(self, wanted: RuleFilter, constraints: Constraints, chance: Chance) -> Listed:
        source = RuleSource(self.vocabulary, self.found, self._sides(wanted, constraints), self._count)
        maker = source.maker(wanted, constraints, lambda rules: rules.judged(chance)["p_value"])
        rules = source.rules(maker, self.tuning)
        if rules.cache:
            self._kept_rules.add(rules.cache)
        rows = functools.partial(Rules.rows, vocabulary=self.vocabulary, chance=chance)
        # With few rules, most of a dictionary would go unused.
        coded = self.vocabulary.coded() if rules.size > 4 * self.vocabulary.size else None
        to_store = coded and rules.batches.map(functools.partial(Rules.rows, vocabulary=coded, chance=chance))
        return Listed(
            Rows(rules.batches.map(rows), rows(Rules.join([])).schema, rules.size, to_store), rules.size
        )

    def release(self) -> None:
        self.found.release()
        for cache in list(self._kept_rules):
            cache.release()

    def _sides(self, wanted: RuleFilter, constraints: Constraints) -> MinedItemsets | None:
        job, found = self.job, self.found
        if job is None:
            return found
        if not _found_all_sides(job, job.shortest, self.items, wanted, constraints):
            return None
        if job.shortest == job.lengths.least:
            return found
        # The search also found sets that are too short to report.
        shorter = MinedItemsets.count(
            found.families, Lengths(job.shortest, job.lengths.most), self.tuning.max_results
        )
        return None if shorter.itemset_count.exceeded else replace(found, itemset_count=shorter.itemset_count)

    def _count(self, sets: Sets) -> np.ndarray:
        if self.job is None:
            return scanned_freq(self.found, sets)
        with self.job.run_log.timed("Count the subsets for rules", sets.size):
            return count_sets(self.job, sets)


@dataclass(frozen=True)
class SegmentTables:
    engine: Engine
    segmented: Segmented
    cleaning: Cleaning
    tuning: Tuning
    count: CountInSegments
    job: Job | None = None

    @property
    def items(self) -> pa.Array:
        return self.segmented.labels

    def itemsets(self) -> Listed:
        segmented = self.segmented
        return self._spread(segmented.itemset_rows, segmented.reported.lengths, segmented.frequent)

    def rules(self, wanted: RuleFilter, constraints: Constraints, chance: Chance) -> Listed:
        segmented, job, limit = self.segmented, self.job, self.tuning.max_results
        whole = job is None or _found_all_sides(job, job.lengths.least, self.items, wanted, constraints)
        tagged = segmented.tagged(self.count)
        found = MinedItemsets.ship(self.engine, tagged.itemsets, Lengths(), tagged.itemsets.size)
        freq_of = functools.partial(segmented.freq_of, tagged, self.count)
        source = RuleSource(tagged.vocabulary, found, found if whole else None, freq_of)
        # The tasks need none of the itemsets for this.
        p_values = functools.partial(tagged._replace(itemsets=Itemsets.join([])).p_values, chance)
        maker = source.maker(wanted, constraints.take(tagged.item_of), p_values)
        passing = source.rules(maker, self.tuning)
        rules = segmented.everywhere(tagged, self.count, Rules.join(passing.batches.collect()))
        passing.release()
        if rules.passes.size > limit:
            raise too_many_rules(limit, f"rows of rules, one in each of the {segmented.width:,} segments")
        rows = functools.partial(segmented.rule_rows, rules, chance)
        return self._spread(rows, segmented.sets.lengths[rules.parts[0]], rules.passes)

    def release(self) -> None:
        """The counts are on the driver, so nothing is cached."""

    def _spread(
        self, rows: Callable[[int, int], pa.RecordBatch], lengths: np.ndarray, passes: np.ndarray
    ) -> Listed:
        costs = (lengths + 8) * self.segmented.width
        tasks = self.engine.cores
        batches = list(spans(costs, min(BATCH_ITEMS, costs.sum() / tasks)))
        shares = self.engine.over([batches[task::tasks] for task in range(min(tasks, len(batches)))])
        return Listed(
            Rows(shares.map(lambda span: rows(*span)), rows(0, 0).schema, passes.size), int(passes.sum())
        )


Tables = PlainTables | SegmentTables


def _found_all_sides(
    job: Job, shortest: int, items: pa.Array, wanted: RuleFilter, constraints: Constraints
) -> bool:
    """Whether the sets of `shortest` items or more have the freq of every side of these rules."""
    sought = np.ones(len(items), bool)
    if job.sought is not None:
        sought = places_in(items, job.vocabulary.labels.filter(job.sought)) >= 0
    left, right = (sought.all() if named is None else sought[named].all() for named in constraints[:2])
    if not (left or right):
        raise InputError(
            "This result has only the itemsets of the items that --antecedent or --consequent named when "
            "it was mined. Name them, or some of them, again. For other rules, mine without those flags."
        )
    if job.search.kind != "all" or job.search.by_value:
        return False
    if wanted.longest_consequent == 1:
        return bool(left) and shortest <= max(job.lengths.least - 1, 1)
    return bool(sought.all()) and shortest == 1
