"""A table of a result, as it streams out of the executors."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from basketry.core.ordering import top_rows
from basketry.options import Tuning
from basketry.engine.spark.scan import batches_of
from basketry.engine.base import Stream
from basketry.engine.spark.types import arrow_schema, spark_schema


@dataclass(frozen=True)
class Rows:
    batches: Stream[pa.RecordBatch]
    schema: pa.Schema
    size: int

    @staticmethod
    def of(frame: DataFrame, size: int, tuning: Tuning) -> "Rows":
        return Rows(batches_of(frame).on_driver(tuning.driver_memory), arrow_schema(frame.schema), size)

    @property
    def spark_schema(self) -> StructType:
        return spark_schema(self.schema)

    def frame(self) -> DataFrame:
        return self.batches.to_frame(self.spark_schema)

    def top(self, limit: int) -> pa.Table:
        """The first rows, in the order in which they are shown."""

        def best(batches: Iterable[pa.RecordBatch]) -> list[pa.RecordBatch]:
            table = top_rows(batches, limit)
            return [] if table is None else table.combine_chunks().to_batches()

        return pa.Table.from_batches(
            best(self.batches.pipe(best).collect()) if self.size else [], self.schema
        )
