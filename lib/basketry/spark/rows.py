"""A table of a result, as it streams out of the executors."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StructField, StructType

from basketry.core.ordering import top_rows
from basketry.request import Tuning
from basketry.spark.scan import arrow_schema, batches_of
from basketry.spark.stream import Stream


@dataclass(frozen=True)
class Rows:
    batches: Stream[pa.RecordBatch]
    schema: pa.Schema
    size: int

    @staticmethod
    def of(frame: DataFrame, size: int, tuning: Tuning) -> "Rows":
        return Rows(batches_of(frame).on_driver(tuning.driver_memory), arrow_schema(frame.schema), size)

    def frame(self) -> DataFrame:
        return self.batches.to_frame(spark_schema(self.schema))

    def top(self, limit: int) -> pa.Table:
        """The first rows, in the order in which they are shown."""

        def best(batches: Iterable[pa.RecordBatch]) -> list[pa.RecordBatch]:
            table = top_rows(batches, limit)
            return [] if table is None else table.combine_chunks().to_batches()

        return pa.Table.from_batches(
            best(self.batches.pipe(best).collect()) if self.size else [], self.schema
        )


def spark_schema(schema: pa.Schema) -> StructType:
    return StructType([StructField(field.name, from_arrow_type(field.type, True)) for field in schema])
