"""One run of `companions`: pack, count the items by basket size, name them, and judge their pairs."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.algorithms import companions as algorithm
from basketry.core.companions.judge import COLUMNS, Judge
from basketry.core.companions.members import Categories, Coding, Members
from basketry.core.companions.ranking import Criteria
from basketry.core.items.labels import Cleaning, places_in
from basketry.core.items.names import ItemNames
from basketry.core.rules.constraints import category_ids
from basketry.engine import Engine
from basketry.input import Input
from basketry.input.items.pairs import commonest
from basketry.options import plain_values
from basketry.options.companions import CompanionOptions, CompanionRequest
from basketry.passes.dataset import Dataset
from basketry.passes.job import Job
from basketry.passes.packing import Packing, with_dataset
from basketry.pipeline.mine import segment_column
from basketry.pipeline.outcome import Data, Outcome, described, item_tables
from basketry.pipeline.search import ItemsetSearch
from basketry.run_log import RunLog, plural


def companions(engine: Engine, data: Data, request: CompanionRequest) -> Outcome:
    wanted, asked, run_log = request.wanted, request.items, RunLog()
    input = Input(engine, data, asked.input, asked.catalog, value=wanted.value)
    by = segment_column(input, COLUMNS)

    def work(dataset: Dataset) -> Outcome:
        search = ItemsetSearch(input, dataset, asked, run_log)
        # A category also counts the baskets of its rare items.
        job = search.job(1 if wanted.companion_level else wanted.min_count)
        members = algorithm.size_profiles(job, _coding(input, job, wanted, by), wanted.min_count)
        items = members.item_labels.unique()
        search.warn_of_no_pairs(len(items))
        facts = search.facts | _facts(request, members) | {"frequent_items": len(items)}
        manifest = described(engine, input, dataset, run_log, facts)
        tables = {"itemsets": members.itemsets(), **item_tables(search.best_sellers, input.levels)}
        outcome = Outcome(engine, manifest, tables, input)
        outcome = outcome.with_labels(asked.catalog.label, items, dataset.cleaning)
        return _with_companions(outcome, replace(job, run_log=RunLog()), members, wanted)

    return with_dataset(input.source, Packing(input.cleaning, asked.input.max_basket_size), work, run_log)


def _with_companions(outcome: Outcome, job: Job, members: Members, wanted: CompanionOptions) -> Outcome:
    input, cleaning, chosen = outcome.input, job.dataset.cleaning, members.is_item
    if wanted.for_:
        names = ItemNames(members.item_labels, outcome.labels, cleaning)
        among = f"item of {wanted.min_count:,} or more baskets" if wanted.min_count > 1 else "item"
        chosen[members.is_item] = names.chosen(wanted.for_, "--for", among, required=True)
    tried = members.pairs_tried(chosen)
    criteria = Criteria(
        worth=algorithm.mean_values(job, members) if wanted.value else np.ones(members.size),
        tests=tried[members.segments].astype(float),
        max_p_value=float(wanted.max_p_value or 1),
        limit=wanted.limit,
    )
    families = None
    if wanted.across:
        families = _families(input, wanted.across, members.coding, cleaning)[members.codes]
    judge = Judge(members, wanted, criteria, families, has_customers=bool(input.catalog.customer))
    rows, cache = algorithm.companions(job, judge, chosen)
    manifest = outcome.manifest.copy()
    manifest["companions"], manifest["pairs_tried"] = rows.size, int(tried.sum())
    manifest["passes"] = [*manifest["passes"], *map(asdict, job.run_log.passes)]
    manifest["details"] = manifest["details"] | job.run_log.details
    tables = outcome.tables | {"companions": rows}
    outcome = replace(outcome, manifest=manifest, tables=tables, release=cache.release)
    outcome.require(job.tuning.min_results)
    return outcome


def _coding(input: Input, job: Job, wanted: CompanionOptions, by: str | None) -> Coding:
    items, dataset, categories = job.vocabulary.labels, job.dataset, None
    if wanted.companion_level:
        levels = input.values(wanted.companion_level, items, dataset.cleaning)
        levels = levels.set_column(1, "value", dataset.cleaning.spelled(levels["value"].combine_chunks()))
        if unmatched := len(items) - len(levels):
            job.run_log.warn(f"No {wanted.companion_level} is known for {plural(unmatched, 'item')}.")
        # As under --level, an item that has no category stands for itself.
        to_level = Cleaning(levels=levels, item_column=dataset.cleaning.item_column)
        labels = (named := to_level(items)).unique().sort()
        categories = Categories(labels, places_in(named, labels))
    segments = dataset.segments().labels if by else None
    return Coding(items, categories, np.flatnonzero(dataset.stats.lengths), by, segments)


def _families(input: Input, column: str, coding: Coding, cleaning: Cleaning) -> np.ndarray:
    """For each code, a number for its value in the column. A category has its items' commonest."""
    values = input.values(column, coding.items, cleaning)
    codes = places_in(values["item"].combine_chunks(), coding.items).astype(np.int64)
    known = [pa.table({"item": codes, "value": values["value"]})]
    if coding.categories is not None:
        votes = {"item": coding.as_companions(codes).astype(np.int64), "value": values["value"]}
        known.append(commonest(pa.table(votes | {"count": np.ones_like(codes)})))
    return category_ids(pa.array(np.arange(coding.width)), pa.concat_tables(known))


def _facts(request: CompanionRequest, members: Members) -> dict[str, Any]:
    wanted, coding = request.wanted, members.coding
    facts = {
        "request": plain_values(request.given()),
        "algorithm": "companions",
        "reason": None,
        "min_count": wanted.min_count,
        "itemsets": int(members.is_item.sum()),
        "companion_level": wanted.companion_level,
    }
    if coding.segments is None:
        return facts
    segments = zip(coding.segments.to_pylist(), members.baskets.tolist(), strict=True)
    described = [{"segment": name, "baskets": size, "min_count": wanted.min_count} for name, size in segments]
    return facts | {"by": coding.by, "segments": described}
