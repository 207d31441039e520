"""What `companions` and `substitutes` start with: pack, count the items by basket size, and name them."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance.baseline import Baseline
from basketry.core.companions.members import Categories, Coding, Members
from basketry.core.items.labels import places_in
from basketry.core.items.names import ItemNames
from basketry.engine import Cache, Rows
from basketry.input import Input
from basketry.options import plain_values
from basketry.options.commands.companions import PairRequest
from basketry.passes.counting.sizes import baseline_of
from basketry.passes.dataset import Dataset
from basketry.passes.job import Job
from basketry.passes.packing import Packing, with_dataset
from basketry.pipeline.outcome import Outcome, item_tables, manifest_of
from basketry.pipeline.search import ItemsetSearch
from basketry.run_log import RunLog, plural
from basketry.store.manifest import Manifest

FEWER = "Lower --limit, raise --min-count, choose items with --for"


class Counted(NamedTuple):
    """The single items as a result, and what the search for their pairs needs."""

    outcome: Outcome
    job: Job
    members: Members
    baseline: Baseline
    # The members whose pairs are wanted.
    chosen: np.ndarray

    def finished(self, tables: dict[str, Rows | pa.Table], cache: Cache, **facts: Any) -> Outcome:
        """The result with these tables and facts, and with what the job has logged since."""
        earlier, run_log = self.outcome.manifest, self.job.run_log
        logged = {
            "passes": [*earlier["passes"], *map(asdict, run_log.passes)],
            "details": earlier["details"] | run_log.details,
            "notes": [*earlier["notes"], *run_log.notes],
        }
        manifest, tables = cast(Manifest, {**earlier, **facts, **logged}), self.outcome.tables | tables
        outcome = replace(self.outcome, manifest=manifest, tables=tables, release=cache.release)
        outcome.require(self.job.tuning.min_results)
        return outcome


def with_counted_items(
    input: Input,
    request: PairRequest[Any],
    by: str | None,
    algorithm: str,
    find_pairs: Callable[[Counted], Outcome],
    level: str | None = None,
) -> Outcome:
    """With a `level`, that column's categories are members too."""
    wanted, asked, run_log = request.wanted, request.items, RunLog()

    def work(dataset: Dataset) -> Outcome:
        search = ItemsetSearch(input, dataset, asked, run_log)
        # A category also counts the baskets of its rare items.
        job, segments = search.job(1 if level else wanted.min_count), dataset.segments() if by else None
        categories = _categories(input, job, level) if level else None
        coding = Coding(job.vocabulary.labels, categories, by, segments and segments.labels)
        baseline = baseline_of(job, pa.array(np.arange(coding.width)), segments, coding.coded)
        members = Members.of(coding, baseline, wanted.min_count)
        items = members.item_labels.unique()
        search.warn_of_no_pairs(len(items))
        facts = (
            search.facts | _facts(request, members) | {"algorithm": algorithm, "frequent_items": len(items)}
        )
        tables = {"itemsets": members.itemsets(), "sizes": _sizes(baseline, coding.items)}
        tables |= item_tables(search.best_sellers, input.levels)
        outcome = Outcome(
            input.engine, manifest_of(input.engine, input, dataset, run_log, facts), tables, input
        )
        outcome = outcome.with_labels(asked.catalog.label, items, dataset.cleaning)
        chosen = members.is_item
        if wanted.for_:
            names = ItemNames(members.item_labels, outcome.labels, dataset.cleaning)
            among = f"item of {wanted.min_count:,} or more baskets" if wanted.min_count > 1 else "item"
            chosen[members.is_item] = names.chosen(wanted.for_, "--for", among, required=True)
        return find_pairs(Counted(outcome, replace(job, run_log=RunLog()), members, baseline, chosen))

    return with_dataset(input.source, Packing(input.cleaning, asked.input.max_basket_size), work, run_log)


def _sizes(baseline: Baseline, items: pa.Array) -> pa.Table:
    """The table `sizes` for the items, without any categories."""
    rows = baseline.rows()
    rows = rows.filter(pc.less(rows["item"], len(items)).fill_null(True))
    return rows.set_column(0, "item", items.take(rows["item"]))


def _categories(input: Input, job: Job, column: str) -> Categories:
    named, unmatched = input.categories(column, job.vocabulary.labels, job.dataset.cleaning)
    if unmatched:
        job.run_log.warn(f"No {column} is known for {plural(unmatched, 'item')}.")
    labels = named.unique().sort()
    return Categories(labels, places_in(named, labels))


def _facts(request: PairRequest[Any], members: Members) -> dict[str, Any]:
    wanted, coding = request.wanted, members.coding
    facts = {
        "request": plain_values(request.given()),
        "reason": None,
        "min_count": wanted.min_count,
        "itemsets": int(members.is_item.sum()),
    }
    if coding.segments is None:
        return facts
    segments = zip(coding.segments.to_pylist(), members.baskets.tolist(), strict=True)
    described = [{"segment": name, "baskets": size, "min_count": wanted.min_count} for name, size in segments]
    return facts | {"by": coding.by, "segments": described}
