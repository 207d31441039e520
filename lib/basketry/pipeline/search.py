"""Finding the itemsets of a dataset: at a threshold, for the top K, or in each segment."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.algorithms import planner
from basketry.algorithms.by_value import by_value, flood
from basketry.algorithms.forecast import forecast
from basketry.core.counting.pairs import Tally
from basketry.core.items.labels import Cleaning, places_in
from basketry.core.items.names import ItemNames
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.miner import supports
from basketry.core.miner.compact import Lengths
from basketry.core.miner.top_k import best_of, counted_lengths, search_top_k, top_freqs
from basketry.core.sets import Itemsets
from basketry.errors import CandidatesDoNotFitError, LimitError, TooManyItemsetsError
from basketry.input import Input
from basketry.options import Request, RuleFilter, Tuning, plain_values
from basketry.passes import segments
from basketry.passes.columns.values import ValuedParts, valued_parts
from basketry.passes.dataset import Dataset, ItemStats
from basketry.passes.itemsets import MinedItemsets
from basketry.passes.job import Job, ranked
from basketry.passes.rules.limits import memory_limit
from basketry.passes.tables import PlainTables, SegmentTables, Tables
from basketry.pipeline.outcome import LISTED_ITEMS
from basketry.run_log import RunLog

# Below this count, rules are mostly chance.
LOW_COUNT = 10


def job_of(dataset: Dataset, totals: ItemStats, min_count: int, request: Request, run_log: RunLog) -> Job:
    vocabulary = Vocabulary.of(totals.frequent, min_count, dataset.stats.baskets)
    parts = dataset.blocks.map(lambda block: ranked(block, vocabulary))
    return Job(dataset, parts, vocabulary, request.search, request.tuning, run_log)


def job_for(dataset: Dataset, tuning: Tuning, **search: Any) -> Job:
    """A job of its own, for a search with these options that no manifest will tell of."""
    request = Request.of(**search, **tuning.given())
    min_count = request.search.count_for(dataset.stats.baskets)
    return job_of(dataset, dataset.items(min_count), min_count, request, RunLog())


def frequent_pairs(job: Job) -> Itemsets:
    found = planner.find(job)[0]
    try:
        return Itemsets.join(each.take(each.sets.lengths == 2) for each in found.itemsets().collect())
    finally:
        found.release()


def _rarer_side(
    input: Input, wanted: RuleFilter, vocabulary: Vocabulary, cleaning: Cleaning
) -> tuple[str, pa.Array]:
    """The side whose named items are in fewer baskets, and those items. Every rule has one of them."""
    items, column = vocabulary.labels, input.catalog.label
    names = ItemNames(items, None, cleaning)
    given = [name for each in wanted.named.values() for name in each]
    if column and not all(len(names.places(name, patterns=False, any_case=False)) for name in given):
        names = ItemNames(
            items, input.values(column, items, cleaning).rename_columns(["item", "label"]), cleaning
        )
    places = {
        side: np.unique(np.concatenate([*map(names.places, each)])) for side, each in wanted.named.items()
    }
    side = min(places, key=lambda side: vocabulary.counts[places[side]].sum())
    return side, items.take(places[side])


class ItemsetSearch:
    """Finds the itemsets, and gathers the facts about that for the manifest."""

    def __init__(self, input: Input, dataset: Dataset, request: Request, run_log: RunLog) -> None:
        self.input, self.dataset, self.request, self.run_log = input, dataset, request, run_log
        # If only the rules of named items are wanted: the items of which every itemset holds one.
        self._sought: pa.Array | None = None
        self.facts: dict[str, Any] = {
            "baskets": dataset.stats.baskets,
            "exact": request.tuning.algorithm != "sample",
        }

    def whole(self) -> Tables:
        min_count = self.request.search.count_for(self.dataset.stats.baskets)
        if self.request.search.by_value:
            job = self._narrowed(self.job(min_count))
            try:
                found = self._find_by_value(job, valued_parts(job))
            except TooManyItemsetsError:
                raise LimitError(flood(job)) from None
        elif self.request.search.top_k:
            job, found, min_count = self._top_k(self.request.search.top_k, min_count)
        else:
            job = self._narrowed(self.job(min_count))
            try:
                found = self._find(job)
            except TooManyItemsetsError:
                thresholds = supports.thresholds_above(min_count, int(job.vocabulary.counts.max()))
                raise self._explosion(min_count, forecast(job, thresholds)[0]) from None
        self._settle(min_count, int((job.vocabulary.counts >= min_count).sum()))
        return PlainTables(job.vocabulary, found, self.dataset.cleaning, job.tuning, job)

    def by_segment(self, column: str) -> Tables:
        sizes = self.dataset.segments()
        min_counts = np.array([self.request.search.count_for(size) for size in sizes.counts.tolist()])
        try:
            each = segments.Segments(self._narrowed(self.job(int(min_counts.min()))), sizes, min_counts)
            is_by_value = self.request.search.by_value
            found = (
                self._find_by_value(each.job, each.valued_parts()) if is_by_value else self._find(each.job)
            )
            try:
                each.job.check_fits(int(found.itemset_count.nbytes), "The segments' itemsets")
                segmented = each.compared(column, found.collect())
            finally:
                found.release()
        except (TooManyItemsetsError, CandidatesDoNotFitError) as error:
            if isinstance(error, CandidatesDoNotFitError) and min_counts.min() >= LOW_COUNT:
                raise
            limit = (
                f"more than {self.request.tuning.max_results:,} rows of itemsets (--max-results)"
                if isinstance(error, TooManyItemsetsError)
                else f"more itemsets than fit in {memory_limit(self.dataset.engine.budget)}"
            )
            raise segments.explosion(sizes, min_counts, limit) from error
        described = {"segment": sizes.labels, "baskets": sizes.counts, "min_count": min_counts}
        self.facts |= {"by": column, "segments": pa.table(described).to_pylist()}
        self._settle(int(min_counts.min()), len(segmented.labels))
        return SegmentTables(
            self.dataset.engine, segmented, self.dataset.cleaning, self.request.tuning, each.count, each.job
        )

    def job(self, min_count: int) -> Job:
        return job_of(self.dataset, self._totals(min_count), min_count, self.request, self.run_log)

    @property
    def _narrows(self) -> bool:
        # A generator is told from its subsets, and those need not hold a named item.
        return bool(self.request.rules.named) and self.request.search.kind != "generators"

    def _narrowed(self, job: Job) -> Job:
        """The job for just the itemsets that the rules can come from. The first job settles the names."""
        if not self._narrows:
            return job
        if self._sought is None:
            side, self._sought = _rarer_side(
                self.input, self.request.rules, job.vocabulary, self.dataset.cleaning
            )
            self.facts["narrowed"] = plain_values({side: self.request.rules.named[side]})
        return replace(job, sought=places_in(job.vocabulary.labels, self._sought) >= 0)

    def _totals(self, min_count: int, top: int = 1) -> ItemStats:
        with self.run_log.timed("Count items") as this:
            totals = self.dataset.items(min_count, max(top, LISTED_ITEMS))
            this.candidates, this.survivors = totals.distinct, len(totals.frequent.counts)
        self.facts["items"], self.best_sellers = totals.distinct, totals.top
        if totals.clashes:
            shown = "; ".join(" and ".join(map(repr, clash)) for clash in totals.clashes[:3])
            self.run_log.warn(
                f"Some items differ only in letter case: {shown}. --fold-case counts them as one."
            )
        if totals.unmatched:
            self.facts["unmatched"] = totals.unmatched
        return totals

    def _find(self, job: Job) -> MinedItemsets:
        found, self.facts["algorithm"], self.facts["reason"] = planner.find(job)
        return found

    def _find_by_value(self, job: Job, parts: ValuedParts) -> MinedItemsets:
        found, least = by_value(job, parts, counted_lengths(job.search, self.request.wants_rules))
        self.facts |= {"algorithm": "projection", "reason": "it can prune by what a set could be worth"}
        if least is not None:
            self.facts["min_value"] = least
        return found

    def _top_k(self, k: int, floor: int) -> tuple[Job, MinedItemsets, int]:
        search, tuning = self.request.search, self.request.tuning
        reported, counted = Lengths.of(search), counted_lengths(search, self.request.wants_rules)
        tried: list[MinedItemsets] = []

        def trial(min_count: int, limit: int) -> tuple[Job, Tally]:
            job = self._narrowed(self.job(min_count))
            while tried:
                tried.pop().release()
            tried.append(self._find(replace(job, tuning=replace(tuning, max_results=limit))))
            return job, best_of(
                tried[0].families.pipe(lambda found: [top_freqs(found, counted, k)]).collect(), k
            )

        try:
            if self._narrows:
                self._narrowed(self.job(floor))
            item_counts = self._totals(self.dataset.stats.baskets + 1, min(k, 1_000_000)).top.counts[:k]
            job, min_count = search_top_k(trial, k, floor, item_counts, tuning.max_results)
            best = tried[0].families.map(lambda families: families.at_least(min_count))
            return job, MinedItemsets.cached(best, reported, tuning.max_results), min_count
        except TooManyItemsetsError:
            raise self._explosion(None, []) from None
        finally:
            for found in tried:
                found.release()

    def _explosion(self, min_count: int | None, estimates: list[supports.SupportEstimate]) -> LimitError:
        search, limit = self.request.search, self.request.tuning.max_results
        return LimitError(supports.explosion(search, limit, min_count, self.dataset.stats.longest, estimates))

    def warn_of_no_pairs(self, frequent_items: int) -> None:
        best, baskets = self.best_sellers, self.dataset.stats.baskets
        if not frequent_items and len(best.counts):
            self.run_log.warn(
                f"Nothing is frequent. The highest support is {best.counts[0] / baskets:.4g}: "
                f"{best.labels[0]} is in {best.counts[0]:,} of the {baskets:,} baskets."
            )
        if self.dataset.stats.longest == 1:
            self.run_log.warn(
                "No basket has two items. If that is wrong, check --separator, or the --basket key."
            )

    def _settle(self, min_count: int, frequent_items: int) -> None:
        self.facts |= {"min_count": min_count, "frequent_items": frequent_items}
        if frequent_items and min_count < LOW_COUNT:
            self.run_log.warn(
                f"The minimum count is {min_count}. Under {LOW_COUNT} baskets, rules are mostly chance; "
                f"--min-count {LOW_COUNT} sets a floor."
            )
        self.warn_of_no_pairs(frequent_items)
        if not self.facts["exact"]:
            estimated = ", and the counts are estimates" if self.request.tuning.no_verify else ""
            self.run_log.warn(f"This result is approximate: a sample may miss sets{estimated}.")
