"""The itemset and rule tables of a result. Their rows are made and labelled in the tasks."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from basketry.core.index import distinct, set_hashes
from basketry.core.items.labels import Cleaning
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.lookup import run_steps
from basketry.core.miner.compact import Lengths
from basketry.core.rules.maker import RuleLimit, RuleMaker, Rules, too_many_rules
from basketry.core.rules.redundancy import drop_redundant
from basketry.core.rules.segments import CountInSegments, Segmented
from basketry.core.sets import Itemsets, Sets, groups, spans
from basketry.engine import Engine, Rows, Stream
from basketry.errors import LimitError
from basketry.options import RuleFilter, Tuning
from basketry.passes.counting import count_sets
from basketry.passes.itemsets import MinedItemsets
from basketry.passes.job import Job
from basketry.passes.subset_counts import look_up, look_up_shipped

# Finding redundant rules holds each rule about this many times over.
_REDUNDANCY_COPIES = 6


@dataclass(frozen=True)
class PlainTables:
    vocabulary: Vocabulary
    found: MinedItemsets
    cleaning: Cleaning
    tuning: Tuning
    # To count the subsets that `found` lacks. A stored result has none, and lacks none.
    job: Job | None = None

    @property
    def items(self) -> pa.Array:
        return self.vocabulary.labels

    def itemsets(self) -> Rows:
        rows = self.vocabulary.itemset_rows
        return Rows(
            self.found.itemsets().map(rows), rows(Itemsets.join([])).schema, self.found.itemset_count.rows
        )

    def rules(self, wanted: RuleFilter, categories: pa.Table | None) -> Rows:
        maker = RuleMaker(
            wanted, self.vocabulary, self.found.itemset_count.by_length, self.cleaning, categories
        )
        rules = self._answered(maker, self.found.itemsets().pipe(maker.start))
        size, nbytes = self._measured(rules)
        if wanted.drop_redundant and size:
            rules = _without_redundant(
                rules, math.ceil(nbytes * _REDUNDANCY_COPIES / rules.engine.task_memory)
            )
            size, _ = self._measured(rules)
        return Rows(rules.map(maker.rows), maker.rows(Rules.join([])).schema, size)

    def release(self) -> None:
        self.found.release()

    def _answered(self, maker: RuleMaker, splits: Stream[Rules]) -> Stream[Rules]:
        known, budget = self.found, splits.engine.budget
        if self.job and self.job.search.kind == "all" and known.itemset_count.lengths.least > 1:
            every_length = Lengths(1, known.itemset_count.lengths.most)
            known = replace(
                known,
                itemset_count=MinedItemsets.count(
                    known.families, every_length, self.tuning.max_results
                ).itemset_count,
            )
        if self.job and (self.job.search.kind != "all" or known.itemset_count.exceeded):
            return look_up_shipped(maker.steps(), splits, _counted_subsets(self.job, self.found, maker))
        return look_up(maker.steps(), splits, known, budget)

    def _measured(self, rules: Stream[Rules]) -> tuple[int, int]:
        """The number and bytes of the rules, which must not be too many."""
        limit = self.tuning.max_results

        def measure(batches: Iterator[Rules]) -> Iterator[tuple[int, int]]:
            size = nbytes = 0
            for batch in batches:
                size, nbytes = size + batch.size, nbytes + batch.nbytes
                if size > limit:
                    break
            yield size, nbytes

        size, nbytes = np.sum([(0, 0), *rules.pipe(measure).collect()], axis=0).tolist()
        if size > limit:
            raise too_many_rules(limit)
        return size, nbytes


def _counted_subsets(job: Job, found: MinedItemsets, maker: RuleMaker) -> Itemsets:
    """Count, in the baskets, the subsets that the rules of condensed itemsets will ask for."""
    known = Itemsets.join([])
    too_many = LimitError(
        "The subsets that these rules need would not fit in --task-memory. Raise it or --min-count, "
        "lower --max-consequent, or mine with --kind all, whose rules need no further counts."
    )

    def freq_of(sets: Sets) -> np.ndarray:
        nonlocal known
        united, places = distinct(Sets.join([known.sets, sets]))
        if united.nbytes + 8 * united.size > job.budget:
            raise too_many
        with job.run_log.timed("Count the subsets for rules", united.size - known.size):
            freq = np.append(known.freq, count_sets(job, united.slice(known.size, united.size)))
        asked, known = places[known.size :], Itemsets(united, freq)
        return freq[asked]

    if found.itemset_count.nbytes > job.budget:
        raise too_many
    for _ in RuleLimit(job.tuning.max_results)(
        run_steps(maker.steps(), maker.start([found.collect()]), freq_of)
    ):
        pass
    return known


def _without_redundant(rules: Stream[Rules], tasks: int) -> Stream[Rules]:
    """A rule and those that could make it redundant share a consequent, and so a task."""
    tasks = max(tasks, rules.engine.cores)

    def by_consequent(batch: Rules) -> Iterable[tuple[int, Rules]]:
        return ((task, batch.take(rows)) for task, rows in groups(set_hashes(batch.consequents) % tasks))

    return (
        rules.flat_map(by_consequent)
        .shuffle(tasks)
        .pipe(lambda sent: drop_redundant(Rules.join(sent)).batches())
    )


@dataclass(frozen=True)
class SegmentTables:
    engine: Engine
    segmented: Segmented
    cleaning: Cleaning
    tuning: Tuning
    count: CountInSegments

    @property
    def items(self) -> pa.Array:
        return self.segmented.labels

    def itemsets(self) -> Rows:
        return self._spread(self.segmented.itemset_rows, self.segmented.reported.lengths)

    def rules(self, wanted: RuleFilter, categories: pa.Table | None) -> Rows:
        limit = self.tuning.max_results
        return self._spread(*self.segmented.rules(wanted, self.cleaning, categories, self.count, limit))

    def release(self) -> None:
        """The counts are on the driver, so nothing is cached."""

    def _spread(self, rows: Callable[[int, int], pa.RecordBatch], lengths: np.ndarray) -> Rows:
        costs = (lengths + 8) * self.segmented.width
        tasks = self.engine.cores
        batches = list(spans(costs, min(2**21, costs.sum() / tasks)))
        shares = self.engine.over([batches[task::tasks] for task in range(min(tasks, len(batches)))])
        listed = shares.map(lambda span: rows(*span))
        return Rows(listed, rows(0, 0).schema, len(lengths) * self.segmented.width)


Tables = PlainTables | SegmentTables
