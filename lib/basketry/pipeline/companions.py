"""One run of `companions`: pack, count the items by basket size, name them, and judge their pairs."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.algorithms import companions as algorithm
from basketry.core.chance.baseline import Baseline
from basketry.core.chance.searched import Searched
from basketry.core.companions.judge import COLUMNS, Judge
from basketry.core.companions.members import Categories, Coding, Members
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
from basketry.passes.segment_pairs import in_every_segment
from basketry.passes.sizes import baseline_of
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
        segments = dataset.segments() if by else None
        categories = _categories(input, job, wanted.companion_level) if wanted.companion_level else None
        coding = Coding(job.vocabulary.labels, categories, by, segments and segments.labels)
        baseline = baseline_of(job, pa.array(np.arange(coding.width)), segments, coding.coded)
        members = Members.of(coding, baseline, wanted.min_count)
        items = members.item_labels.unique()
        search.warn_of_no_pairs(len(items))
        facts = search.facts | _facts(request, members) | {"frequent_items": len(items)}
        manifest = described(engine, input, dataset, run_log, facts)
        tables = {"itemsets": members.itemsets(), "sizes": _sizes(baseline, coding.items)}
        tables |= item_tables(search.best_sellers, input.levels)
        outcome = Outcome(engine, manifest, tables, input)
        outcome = outcome.with_labels(asked.catalog.label, items, dataset.cleaning)
        return _with_companions(outcome, replace(job, run_log=RunLog()), members, baseline, wanted)

    return with_dataset(input.source, Packing(input.cleaning, asked.input.max_basket_size), work, run_log)


def _with_companions(
    outcome: Outcome, job: Job, members: Members, baseline: Baseline, wanted: CompanionOptions
) -> Outcome:
    input, cleaning, chosen = outcome.input, job.dataset.cleaning, members.is_item
    if wanted.for_:
        names = ItemNames(members.item_labels, outcome.labels, cleaning)
        among = f"item of {wanted.min_count:,} or more baskets" if wanted.min_count > 1 else "item"
        chosen[members.is_item] = names.chosen(wanted.for_, "--for", among, required=True)
    families = None
    if wanted.across:
        families = _families(input, wanted.across, members.coding, cleaning)[members.codes]
    log_tests = float(_searched(members, chosen).log_rules(np.array([2]))[0])
    judge = Judge(members, wanted, log_tests, job.dataset.stats.money, families, bool(input.catalog.customer))
    rows, cache = algorithm.companions(job, judge, chosen)
    tables = outcome.tables | {"companions": rows}
    if members.coding.by:
        tables["pairs"] = in_every_segment(job, members.coding, baseline, rows, judge.has_customers)
    manifest = outcome.manifest.copy()
    manifest["companions"], manifest["pairs_tried"] = rows.size, int(members.pairs_tried(chosen).sum())
    manifest["passes"] = [*manifest["passes"], *map(asdict, job.run_log.passes)]
    manifest["details"] = manifest["details"] | job.run_log.details
    outcome = replace(outcome, manifest=manifest, tables=tables, release=cache.release)
    outcome.require(job.tuning.min_results)
    return outcome


def _searched(members: Members, chosen: np.ndarray) -> Searched:
    """Each pair counts as the rule from its item to its companion."""
    every, items, companions = (
        len(np.unique(members.codes[mask])) for mask in (slice(None), chosen, members.is_companion)
    )
    return Searched(every, members.coding.segment_count, antecedents=items, consequents=companions)


def _sizes(baseline: Baseline, items: pa.Array) -> pa.Table:
    """The table `sizes` for the items, without any categories."""
    rows = baseline.rows()
    rows = rows.filter(pc.less(rows["item"], len(items)).fill_null(True))
    return rows.set_column(0, "item", items.take(rows["item"]))


def _categories(input: Input, job: Job, column: str) -> Categories:
    items, cleaning = job.vocabulary.labels, job.dataset.cleaning
    levels = input.values(column, items, cleaning)
    levels = levels.set_column(1, "value", cleaning.spelled(levels["value"].combine_chunks()))
    if unmatched := len(items) - len(levels):
        job.run_log.warn(f"No {column} is known for {plural(unmatched, 'item')}.")
    # As under --level, an item that has no category stands for itself.
    to_level = Cleaning(levels=levels, item_column=cleaning.item_column)
    labels = (named := to_level(items)).unique().sort()
    return Categories(labels, places_in(named, labels))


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
