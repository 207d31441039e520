"""One run of `substitutes`: count the items, give each its category, and judge the pairs within each."""

import numpy as np

from basketry.algorithms import substitutes as algorithm
from basketry.core.rules.constraints import category_ids
from basketry.core.substitutes.judge import COLUMNS, Judge
from basketry.engine import Engine
from basketry.input import Input
from basketry.options.commands.companions import PairRequest
from basketry.options.commands.substitutes import SubstituteOptions
from basketry.passes.kept_rows import kept_rows
from basketry.pipeline.mine import segment_column
from basketry.pipeline.outcome import Data, Outcome
from basketry.pipeline.pairs import FEWER, Counted, with_counted_items
from basketry.run_log import plural


def substitutes(engine: Engine, data: Data, request: PairRequest[SubstituteOptions]) -> Outcome:
    wanted, input = request.wanted, Input(engine, data, request.items.input, request.items.catalog)
    has_customers = bool(input.catalog.customer)

    def work(counted: Counted) -> Outcome:
        job, members = counted.job, counted.members
        if not has_customers:
            job.run_log.warn(
                "These items avoid each other. Without --customer, nothing tells whether shoppers switch "
                "between them or different shoppers buy them."
            )
        categories = _categories(input, counted, wanted.within)[members.codes]
        judge = Judge.of(members, wanted, has_customers, categories, counted.chosen)
        with job.run_log.timed("Find substitutes") as this:
            batches = algorithm.substitutes(job, judge, counted.baseline.sizes)
            rows, cache = kept_rows(batches, judge.schema, job.tuning.max_results, "substitutes", FEWER)
            this.survivors = rows.size
        return counted.finished({"substitutes": rows}, cache, substitutes=rows.size, pairs_tried=judge.tests)

    return with_counted_items(input, request, segment_column(input, COLUMNS), "substitutes", work)


def _categories(input: Input, counted: Counted, column: str | None) -> np.ndarray:
    """A number for the category of each item's code."""
    items = counted.members.coding.items
    if column is None:
        return np.zeros(len(items), np.int64)
    values = input.values(column, items, counted.job.dataset.cleaning)
    if unknown := len(items) - len(values):
        counted.job.run_log.warn(
            f"No {column} is known for {plural(unknown, 'item')}, so no substitute is either."
        )
    return category_ids(items, values)
