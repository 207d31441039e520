"""One run of `mine`: pack, search, name the items, and make the rules."""

from collections.abc import Collection
from dataclasses import replace

from basketry.algorithms.pcy import bucket_count
from basketry.core.chance import links
from basketry.core.rules import measures
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input import Input
from basketry.options import Request, plain_values
from basketry.passes.columns import customers, values
from basketry.passes.counting.sizes import baseline_of
from basketry.passes.dataset import Dataset
from basketry.passes.packing import Packing, with_dataset
from basketry.pipeline.no_rules import explained
from basketry.pipeline.outcome import Data, Outcome, item_tables, manifest_of
from basketry.pipeline.rules import with_rules
from basketry.pipeline.search import ItemsetSearch
from basketry.run_log import RunLog

_RESERVED = {
    *("items", "antecedent", "consequent", "frequent", customers.COLUMN, customers.EFFECTIVE),
    *measures.COLUMNS,
    *links.COLUMNS,
}


def mine(engine: Engine, data: Data, request: Request, may_hand_over: bool = True) -> Outcome:
    """Without `may_hand_over`, and for a named algorithm, every pass runs on `engine` itself."""
    input, run_log = Input(engine, data, request.input, request.catalog, value=request.search.value), RunLog()
    has_values = bool(request.search.value) or input.plan.miner == "spmf-utilities"
    if request.search.by_value and not has_values:
        raise InputError('A search by value needs the money on each row, such as --value "quantity * price".')
    by = segment_column(input, [values.COLUMN] if has_values else [])

    def work(dataset: Dataset) -> Outcome:
        target = None
        if request.prediction.predict:
            from basketry.pipeline.serving.predict import Target

            target = Target.of(input, dataset, request)
        asked = target.narrowed(request, dataset.stats.baskets) if target else request
        search = ItemsetSearch(input, dataset, asked, run_log)
        tables = search.whole() if by is None else search.by_segment(by)
        try:
            listed, least = tables.itemsets(), request.rules.min_customers
            if has_values and values.COLUMN not in listed.rows.schema.names:
                listed = values.of_itemsets(search.job(search.facts["min_count"]), listed, by)
            if request.catalog.customer:
                listed = customers.of_itemsets(search.job(search.facts["min_count"]), listed, by, least)
                search.facts["min_customers"] = least or 0
            itemsets, passing = listed
            assert tables.job is not None
            sizes = baseline_of(tables.job, tables.items, dataset.segments() if by else None).rows()
            facts = search.facts | {"request": plain_values(request.given()), "itemsets": passing}
            outcome = Outcome(
                engine,
                manifest_of(engine, input, dataset, run_log, facts),
                {"itemsets": itemsets, "sizes": sizes, **item_tables(search.best_sellers, input.levels)},
                input,
                counts=lambda: tables,
                release=tables.release,
            ).with_labels(request.catalog.label, tables.items, tables.cleaning)
            if asked.wants_rules:
                outcome = explained(with_rules(outcome, asked.rules), asked.rules, with_rules, dataset)
            outcome = target.with_short_list(outcome, dataset, request) if target else outcome
            outcome.require(request.tuning.min_results)
        except BaseException:
            tables.release()
            raise
        if dataset.engine is engine:
            return outcome
        return replace(outcome, on_executors=lambda: mine(engine, data, request, may_hand_over=False))

    algorithm, size = request.tuning.algorithm, input.source.batches.size
    buckets = bucket_count(engine, request.tuning.buckets, size) if algorithm == "pcy" else 0
    packing = Packing(input.cleaning, request.input.max_basket_size, buckets)
    return with_dataset(input.source, packing, work, run_log, may_hand_over and algorithm == "auto")


def segment_column(input: Input, further_columns: Collection[str] = ()) -> str | None:
    """The name of --by, which no other column of the result may have."""
    segment = input.source.segment_field
    if segment is not None and segment.name.strip().lower() in {*_RESERVED, *further_columns}:
        raise InputError(f"--by {segment.name}: the result has a column of that name. Rename yours.")
    return None if segment is None else str(segment.name)
