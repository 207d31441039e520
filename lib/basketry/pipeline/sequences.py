"""One run of `sequences`: pack each customer's history, search, and judge the order of what was found."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from basketry.algorithms import sequences as algorithm
from basketry.algorithms.sequences.job import SequenceJob
from basketry.core.counting.pairs import Tally
from basketry.core.items.labels import places_in
from basketry.core.items.names import ItemNames
from basketry.core.miner.top_k import best_of, search_top_k
from basketry.core.sequences import blocks
from basketry.core.sequences.clock import gaps_of
from basketry.core.sequences.miner.state import Gaps, Goal
from basketry.core.sequences.tokens import Sequences
from basketry.engine import Engine
from basketry.errors import LimitError, TooManySequencesError
from basketry.input import Input
from basketry.options import flag, plain_values
from basketry.options.commands.sequences import SequenceRequest, durations_in
from basketry.options.durations import Duration
from basketry.passes.dataset import Dataset
from basketry.passes.packing import Packing, with_dataset
from basketry.pipeline.outcome import Data, Outcome, item_tables, manifest_of
from basketry.pipeline.search import ItemsetSearch
from basketry.run_log import RunLog, plural


def sequences(engine: Engine, data: Data, request: SequenceRequest, may_hand_over: bool = True) -> Outcome:
    """Without `may_hand_over`, every pass runs on `engine` itself."""
    input, run_log = Input(engine, data, request.input, request.catalog, histories=True), RunLog()
    gaps, packing = packing_of(input, durations_in(request.wanted.given()))

    def work(dataset: Dataset) -> Outcome:
        search = _SequenceSearch(ItemsetSearch(input, dataset, request.items, run_log), request, gaps)
        job, found = search.top_k() if request.wanted.top_k else search.whole()
        try:
            rows = algorithm.rows_of(job, found.sequences, found.size)
            items = job.items.vocabulary.labels.filter(job.items.vocabulary.counts >= job.goal.min_count)
            search.warn_of_no_order(len(items))
            facts = search.items.facts | {
                "request": plain_values(request.given()),
                "customers": dataset.stats.baskets,
                "baskets": dataset.stats.steps,
                "min_count": job.goal.min_count,
                "frequent_items": len(items),
                "algorithm": found.algorithm,
                "reason": None,
                "sequences": rows.size,
            }
            tables = {"sequences": rows, **item_tables(search.items.best_sellers, input.levels)}
            manifest = manifest_of(engine, input, dataset, run_log, facts)
            outcome = Outcome(engine, manifest, tables, input, release=found.cache.release)
            outcome = outcome.with_labels(request.catalog.label, items, dataset.cleaning)
            outcome.require(request.tuning.min_results)
        except BaseException:
            found.cache.release()
            raise
        return outcome

    return with_dataset(input.source, packing, work, run_log, may_hand_over)


def packing_of(input: Input, durations: Mapping[str, Duration]) -> tuple[Gaps, Packing]:
    """The bounds in ticks of the input's times, and how to pack it. Only bounds need the times kept."""
    gaps = gaps_of(durations, input.source.time_field)
    pack = partial(blocks.pack, keeps_times=gaps != Gaps())
    return gaps, Packing(input.cleaning, input.options.max_basket_size, pack=pack)


class _SequenceSearch:
    """Finds the sequences at a threshold, or the top K. `items` counts the single items."""

    def __init__(self, items: ItemsetSearch, request: SequenceRequest, gaps: Gaps) -> None:
        self.items, self._wanted, self._gaps = items, request.wanted, gaps
        self._limit = request.tuning.max_results
        self._min_count = self._wanted.search.count_for(items.dataset.stats.baskets)
        self._floor = items.job(self._min_count)

    def whole(self) -> tuple[SequenceJob, algorithm.Found]:
        job = self._job(self._min_count)
        try:
            return job, algorithm.find(job, self._limit)
        except TooManySequencesError as error:
            raise LimitError(
                f"A minimum count of {self._min_count:,} gives {error}. Nothing was written.\n"
                f"  --min-count {algorithm.workable_count(job, self._limit)} would work. {self._remedies}"
            ) from None

    def top_k(self) -> tuple[SequenceJob, algorithm.Found]:
        k, tried = self._wanted.top_k or 1, list[algorithm.Found]()

        def tallied(batch: Sequences) -> Tally:
            return best_of([Tally(batch.freq, np.ones(batch.size))], k)

        def trial(min_count: int, limit: int) -> tuple[SequenceJob, Tally]:
            job = self._job(min_count)
            while tried:
                tried.pop().cache.release()
            tried.append(algorithm.find(job, limit))
            return job, best_of(tried[0].sequences.map(tallied).collect(), k)

        try:
            job, least = search_top_k(
                trial, k, self._min_count, self.items.best_sellers.counts[:k], self._limit
            )
        except TooManySequencesError as error:
            raise LimitError(f"The top {k:,} and their ties are among {error}.\n  {self._remedies}") from None
        best = tried[0].sequences.map(lambda batch: batch.take(batch.freq >= least))
        size = sum(best.map(lambda batch: batch.size).collect())
        return replace(job, goal=job.goal._replace(min_count=least)), tried[0]._replace(
            sequences=best, size=size
        )

    def warn_of_no_order(self, frequent_items: int) -> None:
        best, stats, warn = self.items.best_sellers, self._floor.dataset.stats, self.items.run_log.warn
        if not frequent_items and len(best.counts):
            warn(
                f"Nothing is frequent. The highest support is {best.counts[0] / stats.baskets:.4g}: "
                f"{best.counts[0]:,} of the {plural(stats.baskets, 'customer')} have {best.labels[0]}."
            )
        elif stats.steps <= np.sum(stats.lengths[1:]):
            warn("No customer has two steps. If that is wrong, check --customer and --time, or --separator.")

    def _job(self, min_count: int) -> SequenceJob:
        items = self._floor if min_count == self._min_count else self.items.job(min_count)
        labels, wanted = items.vocabulary.labels, self._wanted
        masks = (np.ones(len(labels), bool) if n is None else places_in(labels, n) >= 0 for n in self._named)
        closed = wanted.kind == "closed"
        return SequenceJob(
            items, Goal(min_count, wanted.max_length, self._gaps, wanted.no_repeats, closed, *masks)
        )

    @cached_property
    def _named(self) -> list[pa.Array | None]:
        """The items that may start a sequence, and those that may end one. None stands for all."""
        given = {name: getattr(self._wanted, name) for name in ("starts_with", "ends_with")}
        if not any(given.values()):
            return [None, None]
        input, cleaning = self.items.input, self._floor.dataset.cleaning
        items, labels = max(self.items.best_sellers.labels, self._floor.vocabulary.labels, key=len), None
        if input.catalog.label:
            labels = input.values(input.catalog.label, items, cleaning).rename_columns(["item", "label"])
        names = ItemNames(items, labels, cleaning)
        return [
            items.filter(names.chosen(each, flag(name), required=True)) if each else None
            for name, each in given.items()
        ]

    @property
    def _remedies(self) -> str:
        return "--max-length, --no-repeats, --max-gap and --kind closed also give fewer."
