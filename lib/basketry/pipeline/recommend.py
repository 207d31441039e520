"""Suggestions for carts, from rules."""

from dataclasses import replace
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from basketry.core.serving.recommender import RULE_COLUMNS
from basketry.engine.spark import executors
from basketry.engine.spark.failures import unmarked_errors
from basketry.engine.spark.scan import batches_of
from basketry.engine.spark.types import arrow_schema
from basketry.errors import InputError
from basketry.input.input import Origin
from basketry.options import CatalogOptions, InputOptions, Ranking, Tuning, split_options
from basketry.output.labels import with_labels
from basketry.passes.scoring import Scoring, collect_rules, scoring
from basketry.pipeline.result import Result


def recommend(rules: DataFrame | Result, carts: Any, **options: Any) -> DataFrame:
    """Rank items to add to each cart: the cart's key, `rank`, `item`, `confidence`, `lift`, `antecedent`.

    `carts` is a DataFrame or paths, in any layout. Keywords: `limit`, `rank_by`, and those for reading.
    """
    return suggestions(rules, carts, options).frame()


def suggestions(rules: DataFrame | Result, carts: Any, options: dict[str, Any]) -> Scoring:
    labels = None
    if isinstance(rules, Result):
        # Carts must be read as the mined baskets were.
        request, labels = rules.manifest["request"], rules.label_table
        inherited = ("fold_case", "level", *["catalog"] * ("level" in request))
        options = {name: request[name] for name in inherited if name in request} | options
        made = rules.rule_rows()
        batches, schema = made.batches, made.schema
    else:
        # Columns that the user added may be of types that Arrow lacks.
        used = {*RULE_COLUMNS, "frequent", _segment_column(rules.columns)}
        rules = rules.drop(*(name for name in rules.columns if name not in used))
        batches, schema = batches_of(rules).on_driver(Tuning().driver_memory), arrow_schema(rules.schema)
    ranking, reading, naming = split_options(options, Ranking, InputOptions, CatalogOptions)
    by = _segment_column(schema.names)
    if naming.by and not by:
        raise InputError(
            f"These rules were mined without --by, so --by {naming.by} has no rules to choose from."
        )
    origin = Origin.of(carts, batches.spark, reading, replace(naming, by=naming.by or by), keys=True)
    executors.prepare(origin.spark)
    with unmarked_errors():
        plain = scoring(collect_rules(batches, schema, by), origin.source, ranking, origin.cleaning, by)
    if labels is None:
        return plain
    score, no_rows = plain.score, pa.RecordBatch.from_pylist([], plain.schema)
    return Scoring(
        plain.carts,
        lambda batch: (with_labels(rows, labels) for rows in score(batch)),
        with_labels(no_rows, labels).schema,
    )


def _segment_column(columns: list[str]) -> str | None:
    return columns[columns.index("frequent") - 1] if "frequent" in columns else None
