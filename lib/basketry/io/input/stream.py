"""Rows that Spark has yet to read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from basketry.spark.failures import marked_errors
from basketry.spark.source import Decoder

Batches = Iterator[pa.RecordBatch]


@dataclass(frozen=True)
class Stream:
    """A DataFrame, and the Python that turns it into the rows meant.

    Steps are chained in Python for as long as they can be, since each trip to the JVM copies the data.
    """

    frame: DataFrame
    decode: Decoder = iter

    def then(self, step: Callable[[pa.RecordBatch], pa.RecordBatch]) -> "Stream":
        return Stream(self.frame, partial(_mapped, self.decode, step))

    def as_frame(self, schema: StructType) -> DataFrame:
        if self.decode is iter:
            return self.frame
        return self.frame.mapInArrow(partial(_marked, self.decode), schema)


def _mapped(decode: Decoder, step: Callable[[pa.RecordBatch], pa.RecordBatch], batches: Batches) -> Batches:
    return map(step, decode(batches))


def _marked(decode: Decoder, batches: Batches) -> Batches:
    with marked_errors():
        yield from decode(batches)
