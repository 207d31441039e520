"""A DataFrame's rows as Arrow batches, read straight from its files where it is a plain scan of Parquet.

Arrow decodes Parquet about ten times as fast as the JVM turns it into rows and then into Arrow. Whatever
Spark would do beyond decoding, such as a filter, a cast or a missing column, leaves the reading to Spark.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, types

from basketry.core.arrays import plain_type
from basketry.engine.base import Stream
from basketry.engine.embedded import Tasks, task_count
from basketry.engine.spark import session
from basketry.engine.spark.stream import Partitions
from basketry.engine.spark.types import arrow_schema
from basketry.errors import InputError

_PARQUET = "org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat"
# Dates and times are missing on purpose: Spark may shift them as it reads.
_PLAIN = (types.IntegralType, types.FloatType, types.DoubleType, types.BooleanType, types.StringType)
_BATCH_BYTES, _VALUE_BYTES = 2**22, 4
_STREAMING = {"buffer_size": 2**20, "pre_buffer": False, "page_checksum_verification": True}


class RowGroup(NamedTuple):
    path: str
    number: int
    rows: int
    size: int  # about the bytes of the wanted columns, decoded


@dataclass(frozen=True)
class _Scan(Tasks[pa.RecordBatch]):
    frame: DataFrame = field(kw_only=True)

    def to_frame(self, schema: types.StructType | str) -> DataFrame:
        return self.frame


def batches_of(frame: DataFrame) -> Stream[pa.RecordBatch]:
    spark, scanned = frame.sparkSession, _scanned(frame)
    if scanned is None:
        return Partitions(frame)
    paths, columns = scanned
    schema = arrow_schema(frame.schema)
    groups = _row_groups(paths, dict(zip(columns, schema.types, strict=True)))
    if not groups:
        return Partitions(frame)
    sizes = np.array([group.size for group in groups])
    size = int(sizes.sum())
    # A row group goes to the task that its middle falls in.
    tasks = (np.cumsum(sizes) - sizes / 2) * task_count(spark, size) // size
    shares = [[groups[at] for at in np.flatnonzero(tasks == task)] for task in np.unique(tasks)]
    read = Tasks.over(spark, shares, size).pipe(partial(_read, columns, schema))
    return _Scan(spark, read.plan, read.spread, size, frame=frame)


def _scanned(frame: DataFrame) -> tuple[list[str], list[str]] | None:
    """The local files and their columns, if the frame is nothing but those. Connect does not say."""
    spark = frame.sparkSession
    if not session.is_classic(spark) or frame.isStreaming or not all(map(_is_plain, frame.schema.fields)):
        return None
    plan = frame._jdf.queryExecution().optimizedPlan()
    picked, plan = (
        (plan.projectList(), plan.child()) if plan.nodeName() == "Project" else (plan.output(), plan)
    )
    if plan.nodeName() != "LogicalRelation":
        return None
    relation = plan.relation()
    if not _class_of(relation).endswith(".HadoopFsRelation") or _class_of(relation.fileFormat()) != _PARQUET:
        return None
    named = (picked.apply(at) for at in range(picked.size()))
    values = [each.child() if each.nodeName() == "Alias" else each for each in named]
    if any(each.nodeName() != "AttributeReference" for each in values):
        return None
    columns = [each.name() for each in values]
    from_folders = {name.lower() for name in relation.partitionSchema().fieldNames()}
    by_id = spark.conf.get("spark.sql.parquet.fieldId.read.enabled") == "true"
    if by_id or any(name.lower() in from_folders or "." in name for name in columns):
        return None
    paths = []
    for uri in map(urlparse, relation.inputFiles()):
        if uri.scheme != "file":
            return None
        paths.append(url2pathname(uri.path))
    return paths, columns


def _class_of(java_object: Any) -> str:
    return str(java_object.getClass().getName())


def _is_plain(field: types.StructField) -> bool:
    kind = field.dataType.elementType if isinstance(field.dataType, types.ArrayType) else field.dataType
    return isinstance(kind, _PLAIN) and getattr(kind, "collation", "UTF8_BINARY") == "UTF8_BINARY"


def _row_groups(paths: list[str], wanted: dict[str, pa.DataType]) -> list[RowGroup] | None:
    """None unless every file has these very columns."""
    groups = []
    for path in paths:
        try:
            metadata = pq.read_metadata(path)
            schema = metadata.schema.to_arrow_schema()
            if any(plain_type(schema.field(name).type) != kind for name, kind in wanted.items()):
                return None
        except (KeyError, OSError, pa.ArrowException):
            return None
        leaves = [
            at
            for at in range(metadata.num_columns)
            if metadata.schema.column(at).path.split(".")[0] in wanted
        ]
        for number in range(metadata.num_row_groups):
            group = metadata.row_group(number)
            chunks = map(group.column, leaves)
            size = sum(chunk.total_uncompressed_size + _VALUE_BYTES * chunk.num_values for chunk in chunks)
            groups += [RowGroup(path, number, group.num_rows, size)] if group.num_rows else []
    return groups


def _read(columns: list[str], schema: pa.Schema, groups: Iterator[RowGroup]) -> Iterator[pa.RecordBatch]:
    for path, number, rows, size in groups:
        batch_rows = math.ceil(rows / math.ceil(size / _BATCH_BYTES))
        try:
            with pq.ParquetFile(path, **_STREAMING) as file:
                for batch in file.iter_batches(batch_rows, [number], sorted(set(columns)), use_threads=False):
                    cast = (batch[name].cast(kind) for name, kind in zip(columns, schema.types, strict=True))
                    yield pa.record_batch(list(cast), schema=schema)
        except (OSError, pa.ArrowException) as error:
            raise InputError(
                f"{path} cannot be read as Parquet: {error} It may be damaged, have changed meanwhile, "
                "or be missing from the machine that runs the task."
            ) from None
