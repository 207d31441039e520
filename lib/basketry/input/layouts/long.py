"""The layout with one row for each basket and item."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import and_

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DoubleType, FloatType, LongType, StringType, StructType

from basketry.core.items.grouping import compacted, merged, runs
from basketry.engine.base import Stream
from basketry.engine.embedded import Tasks, task_count
from basketry.engine.spark import session
from basketry.engine.spark.stream import Partitions
from basketry.input.source import Source
from basketry.input.table import Table, require_flat
from basketry.input.where import filtered
from basketry.options import CatalogOptions, InputOptions

_UNKNOWN_SIZE = 2**63 - 1


def long_source(table: Table, reading: InputOptions, naming: CatalogOptions, keys: bool) -> Source:
    basket, item, segment = long_columns(table, reading, naming)
    columns = [item, *basket, *segment]
    key_names = [f"key_{at}" for at in range(len(basket))]
    group = key_names + ["segment"] * len(segment)
    rows = filtered(table, columns, reading.where)
    kept = ["items", "skipped", *(group if keys else group[len(key_names) :])]

    def by_spark() -> Partitions[pa.RecordBatch]:
        return Partitions(_grouped_by_spark(table, rows, columns, group).select(*kept))

    def by_arrow(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if held := list(batches):
            yield merged(held).select(kept)

    baskets: Stream[pa.RecordBatch]
    if isinstance(rows, Tasks):
        # The driver can hold all the baskets or none. On executors, only Spark's grouping can spill.
        sent = rows.pipe(lambda batches: ((0, compacted(_runs(group, batch))) for batch in batches))
        baskets = replace(sent.shuffle(1).pipe(by_arrow), spread=by_spark)
    else:
        baskets = by_spark()
    return Source(
        baskets,
        table.type_of(item),
        from_text=table.from_text,
        segment_field=table.fields[segment[0]] if segment else None,
        key_fields=tuple(table.fields[column] for column in basket) if keys else (),
        description={
            "layout": "long",
            "basket": [table.names[at] for at in basket],
            "item": table.names[item],
        },
    )


def long_columns(
    table: Table, reading: InputOptions, naming: CatalogOptions
) -> tuple[list[int], int, list[int]]:
    """The positions of the key, of the item, and of the segment if there is one."""
    return (
        [require_flat(table, name, "--basket") for name in reading.basket],
        require_flat(table, str(reading.item), "--item"),
        [require_flat(table, naming.by, "--by")] if naming.by else [],
    )


def has_value(table: Table, column: int, name: str) -> Column:
    present, kind = F.col(name).isNotNull(), table.type_of(column)
    if isinstance(kind, FloatType | DoubleType):
        return present & ~F.isnan(name)
    return present & (F.trim(name) != "") if isinstance(kind, StringType) and not table.from_text else present


def _runs(group: list[str], rows: pa.RecordBatch) -> pa.RecordBatch:
    keys = dict(zip(group, rows.columns[1:], strict=True))
    segment = {"segment": keys.pop("segment")} if "segment" in keys else {}
    return runs(rows[0], keys, segment)


def _grouped_by_spark(table: Table, rows: Stream, columns: list[int], group: list[str]) -> DataFrame:
    schema = table.schema(columns)
    if rows.in_jvm:
        frame = rows.to_frame(schema).toDF("item", *group)
        named = zip(columns, ["item", *group], strict=True)
        used = reduce(and_, (has_value(table, column, name) for column, name in named if name != "segment"))
        items, skipped = F.collect_list(F.when(used, F.col("item"))), F.count(F.when(~used, 1))
    else:
        # With their runs joined in Python first, far fewer rows cross to the JVM and the shuffle.
        partly = StructType().add("items", ArrayType(schema[0].dataType)).add("skipped", LongType())
        for name, field in zip(group, schema.fields[1:], strict=True):
            partly.add(name, field.dataType)
        frame = rows.map(partial(_runs, group)).to_frame(partly)
        items, skipped = F.flatten(F.collect_list("items")), F.sum("skipped")
    return (
        # Left to itself, Spark would make 200 partitions, and would not merge them in a cached plan.
        frame.repartition(_partitions(frame, rows.size or table.size), *group)
        .groupBy(*group)
        .agg(items.alias("items"), skipped.alias("skipped"))
        .withColumn("items", F.when(F.size("items") > 0, F.col("items")))
    )


def _partitions(rows: DataFrame, size: int | None) -> int:
    spark = rows.sparkSession
    if size:
        return task_count(spark, size)
    size, cores = _source_bytes(rows), session.parallelism(spark)
    return max(task_count(spark, size), cores) if size else 4 * cores


def _source_bytes(rows: DataFrame) -> int | None:
    """The size of what the plan reads, if Spark knows it. Connect does not share it."""
    if not session.is_classic(rows.sparkSession):
        return None
    # Not the plan's own estimate, which for a join is the product of its sides.
    leaves = rows._jdf.queryExecution().optimizedPlan().collectLeaves()
    size = sum(int(str(leaves.apply(at).stats().sizeInBytes())) for at in range(leaves.size()))
    return size if size < _UNKNOWN_SIZE else None
