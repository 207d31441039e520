"""The layout with one row for each basket and item."""

from functools import reduce
from operator import and_

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DoubleType, FloatType, LongType, StringType, StructType

from basketry.io.input.table import Table, require_flat
from basketry.io.input.text import task_count
from basketry.io.input.where import filtered
from basketry.request import Naming, Reading
from basketry.spark import session
from basketry.spark.source import Source

_UNKNOWN_SIZE = 2**63 - 1


def long_source(table: Table, reading: Reading, naming: Naming, keys: bool) -> Source:
    basket, item, segment = long_columns(table, reading, naming)
    columns = [item, *basket, *segment]
    key_names = [f"key_{at}" for at in range(len(basket))]
    group = key_names + ["segment"] * len(segment)
    stream, schema = filtered(table, columns, reading.where), table.schema(columns)

    has_key = reduce(and_, (has_value(table, *each) for each in zip(basket, key_names, strict=True)))
    if stream.read is iter:
        rows = stream.frame.toDF("item", *group)
        items = F.collect_list(F.when(has_key & has_value(table, item, "item"), F.col("item")))
        count = F.count("*")
    else:
        # The rows are still in Python. Gathered there, far fewer of them cross to the JVM and the shuffle.
        gathered = StructType(schema.fields[1:]).add("items", ArrayType(StringType())).add("rows", LongType())
        rows = stream.map(_gathered).to_frame(gathered).toDF(*group, "items", "rows")
        items = F.flatten(F.collect_list(F.when(has_key, F.col("items"))))
        count = F.sum("rows")
    grouped = (
        # Left to itself, Spark would make 200 partitions, and would not merge them in a cached plan.
        rows.repartition(_partitions(table, rows), *group)
        .groupBy(*group)
        .agg(items.alias("items"), count.alias("rows"))
    )
    baskets = grouped.select(
        F.when(F.size("items") > 0, F.col("items")).alias("items"),
        (F.col("rows") - F.size("items")).alias("skipped"),
        *(group if keys else group[len(key_names) :]),
    )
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


def long_columns(table: Table, reading: Reading, naming: Naming) -> tuple[list[int], int, list[int]]:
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


def _gathered(batch: pa.RecordBatch) -> pa.RecordBatch:
    """From item and group columns to group columns, the group's items, and its number of rows."""
    item, *group = batch.schema.names
    groups = pa.Table.from_batches([batch]).group_by(group, use_threads=False).aggregate([(item, "list")])
    lists = groups[f"{item}_list"].combine_chunks()
    present = np.concatenate([[0], lists.values.is_valid().to_numpy(zero_copy_only=False).cumsum()])
    items = pa.ListArray.from_arrays(present[lists.offsets].astype(np.int32), lists.values.drop_null())
    rows = lists.value_lengths().cast(pa.int64())
    return pa.record_batch(
        [*(groups[name].combine_chunks() for name in group), items, rows], [*group, "items", "rows"]
    )


def _partitions(table: Table, rows: DataFrame) -> int:
    spark = rows.sparkSession
    if table.size:
        return task_count(spark, table.size)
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
