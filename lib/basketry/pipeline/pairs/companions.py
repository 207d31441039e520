"""One run of `companions`: count the items, and judge their pairs."""

import numpy as np
import pyarrow as pa

from basketry.algorithms import companions as algorithm
from basketry.core.chance.searched import Searched
from basketry.core.companions.judge import COLUMNS, Judge
from basketry.core.companions.members import Coding, Members
from basketry.core.items.labels import Cleaning, places_in
from basketry.core.rules.constraints import category_ids
from basketry.engine import Engine, Rows
from basketry.input import Input
from basketry.input.items.pairs import commonest
from basketry.options.commands.companions import CompanionOptions, PairRequest
from basketry.passes.counting.segment_pairs import in_every_segment
from basketry.passes.kept_rows import kept_rows
from basketry.pipeline.mine import segment_column
from basketry.pipeline.outcome import Data, Outcome
from basketry.pipeline.pairs import FEWER, Counted, with_counted_items


def companions(engine: Engine, data: Data, request: PairRequest[CompanionOptions]) -> Outcome:
    wanted, asked = request.wanted, request.items
    input = Input(engine, data, asked.input, asked.catalog, value=wanted.value)
    by, has_customers = segment_column(input, COLUMNS), bool(input.catalog.customer)

    def work(counted: Counted) -> Outcome:
        _, job, members, baseline, chosen = counted
        families = None
        if wanted.across:
            families = _families(input, wanted.across, members.coding, job.dataset.cleaning)[members.codes]
        log_tests = float(_searched(members, chosen).log_rules(np.array([2]))[0])
        judge = Judge(members, wanted, log_tests, job.dataset.stats.money, families, has_customers)
        with job.run_log.timed("Find companions") as this:
            batches = algorithm.companions(job, judge, chosen)
            rows, cache = kept_rows(batches, judge.schema, job.tuning.max_results, "companions", FEWER)
            this.survivors = rows.size
        tables: dict[str, Rows | pa.Table] = {"companions": rows}
        if by:
            tables["pairs"] = in_every_segment(job, members.coding, baseline, rows, has_customers)
        facts = {
            "pairs_tried": int(members.pairs_tried(chosen).sum()),
            "companion_level": wanted.companion_level,
        }
        return counted.finished(tables, cache, companions=rows.size, **facts)

    return with_counted_items(input, request, by, "companions", work, wanted.companion_level)


def _searched(members: Members, chosen: np.ndarray) -> Searched:
    """Each pair counts as the rule from its item to its companion."""
    every, items, companions = (
        len(np.unique(members.codes[mask])) for mask in (slice(None), chosen, members.is_companion)
    )
    return Searched(every, members.coding.segment_count, antecedents=items, consequents=companions)


def _families(input: Input, column: str, coding: Coding, cleaning: Cleaning) -> np.ndarray:
    """For each code, a number for its value in the column. A category has its items' commonest."""
    values = input.values(column, coding.items, cleaning)
    codes = places_in(values["item"].combine_chunks(), coding.items).astype(np.int64)
    known = [pa.table({"item": codes, "value": values["value"]})]
    if coding.categories is not None:
        votes = {"item": coding.as_companions(codes).astype(np.int64), "value": values["value"]}
        known.append(commonest(pa.table(votes | {"count": np.ones_like(codes)})))
    return category_ids(pa.array(np.arange(coding.width)), pa.concat_tables(known))
