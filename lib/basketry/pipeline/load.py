"""Opening a stored result on Spark."""

import functools
import math
import os
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from basketry.core.index import distinct
from basketry.core.items.labels import Cleaning, LabelCounts, places_in
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.core.rules.segments import Segmented
from basketry.core.sets import Itemsets
from basketry.engine.rows import Rows
from basketry.engine.spark import executors
from basketry.errors import InputError
from basketry.input.input import Origin
from basketry.options import CatalogOptions, InputOptions, Tuning, split_options
from basketry.passes.itemsets import MinedItemsets
from basketry.passes.tables import PlainTables, SegmentTables, Tables
from basketry.pipeline.result import Result
from basketry.store.provenance import check_has_counts, cleaning_of
from basketry.store.result import Stored, open_result


def load(spark: SparkSession, path: str | os.PathLike[str], *, catalog: Any = (), **limits: Any) -> Result:
    """Open a stored result. `catalog`, `task_memory` and `max_results` serve rules that are made from it."""
    stored, (tuning,) = open_result(path, spark), split_options(limits, Tuning)
    executors.prepare(spark)
    tables = ["itemsets", "rules"] if stored.has("rules") else ["itemsets"]
    rows = {name: Rows.of(stored.frame(spark, name), stored.rows(name), tuning) for name in tables}
    itemsets, request = rows["itemsets"].frame(), stored.manifest["request"]
    labels = stored.table("labels") if stored.has("labels") else None
    # The items stand in for the input, so that a catalog can be joined to them.
    item = request.get("level") or request.get("item")
    listed = (
        itemsets.select(F.explode("items").alias(item), F.lit(0).alias("_"))
        if item
        else itemsets.select("items")
    )
    naming = CatalogOptions(catalog=catalog or request.get("catalog", ()))
    origin = Origin(spark, listed, InputOptions(basket=("_",), item=item) if item else InputOptions(), naming)
    return Result(
        spark,
        stored.manifest,
        rows,
        labels,
        origin,
        functools.cache(lambda: _tables(stored, rows["itemsets"], tuning)),
    )


def _tables(stored: Stored, itemsets: Rows, tuning: Tuning) -> Tables:
    manifest = stored.manifest
    check_has_counts(manifest)
    if manifest["by"]:
        segmented = _segmented(stored.table("itemsets"), manifest)
        return SegmentTables(itemsets.batches.spark, segmented, cleaning_of(manifest), tuning, _cannot_count)

    def singles(batch: pa.RecordBatch) -> LabelCounts:
        batch = batch.filter(pc.equal(batch["items"].value_lengths(), 1))
        return LabelCounts(batch["items"].flatten(), batch["freq"].to_numpy())

    items = itemsets.batches.map(singles).collect() or [
        singles(pa.RecordBatch.from_pylist([], itemsets.schema))
    ]
    vocabulary = Vocabulary.of(LabelCounts.sum(items), 1, manifest["baskets"])

    def families(batch: pa.RecordBatch) -> CompactItemsets:
        sets = vocabulary.sets(pa.chunked_array([batch["items"]]), Cleaning())
        return CompactItemsets.of(Itemsets(sets, np.array(batch["freq"])))

    found = MinedItemsets.count(itemsets.batches.map(families), Lengths(), math.inf)
    return PlainTables(vocabulary, found, cleaning_of(manifest), tuning)


def _segmented(table: pa.Table, manifest: dict[str, Any]) -> Segmented:
    column = manifest["by"]
    labels, names = pc.list_flatten(table["items"]).unique().sort(), table[column].unique().sort()
    vocabulary = Vocabulary.of(LabelCounts(labels, np.ones(len(labels), int)), 1, 1)
    sets, rows = distinct(vocabulary.sets(table["items"], Cleaning()))
    # The manifest lists the segments in this order too.
    baskets = np.array([segment["baskets"] for segment in manifest["segments"]])[: len(names)]
    cells = rows, places_in(table[column].combine_chunks(), names)
    freq, frequent = np.zeros((sets.size, len(names)), np.int64), np.zeros((sets.size, len(names)), bool)
    freq[cells], frequent[cells] = table["freq"].to_numpy(), table["frequent"].to_numpy()
    return Segmented(column, labels, LabelCounts(names, baskets), sets, freq, frequent)


def _cannot_count(_: object) -> NoReturn:
    raise InputError("This result lacks the counts of some subsets. Mine again, with the rule flags.")
