"""A DataFrame as a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import DataType

from basketry.engine.arrow_types import conformed_batch
from basketry.engine.base import Engine, Stream
from basketry.engine.spark.complaints import explained
from basketry.engine.spark.engine import SparkEngine
from basketry.engine.spark.reading.scan import Scan
from basketry.engine.spark.stream import Partitions
from basketry.engine.spark.types import arrow_type
from basketry.engine.table import SAMPLE_ROWS, Table
from basketry.errors import NeedsSparkError

U = TypeVar("U")
# Columnar files are about this much smaller than their rows in a shuffle.
_EXPANSION = 4
_UNKNOWN_SIZE = 2**63 - 1


class FrameTable(Table):
    def __init__(self, frame: DataFrame, name: str = "The DataFrame") -> None:
        self.name, self._frame = name, frame
        with explained(f"{name} cannot be read"):
            self._types = [_arrow_type(field.dataType) for field in frame.schema]
        names = (field.name for field in frame.schema)
        self.schema = pa.schema(zip(names, (kind or pa.string() for kind in self._types), strict=True))
        self._scan = Scan.of(frame)

    @property
    def input_files(self) -> list[str]:
        if self._scan:
            return [f"file://{path}" for path in self._scan.paths]
        with explained(f"{self.name} cannot be read"):
            return list(map(unquote, self._frame.inputFiles()))

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        schema = self.schema_of(columns)
        if self._scan and (rows := self._scan.read(engine, columns, schema, self.encoded_among(columns))):
            return rows
        if not isinstance(engine, SparkEngine):
            raise NeedsSparkError("Only Spark can compute this DataFrame.")
        values = (f"column{at}" if self._types[at] else f"CAST(column{at} AS string)" for at in columns)
        with explained(f"{self.name} cannot be read"):
            frame = self._numbered.selectExpr(*(f"{value} AS c{at}" for at, value in enumerate(values)))
        return FrameRows(engine, frame, schema)

    def sample(self, column: int) -> list[str]:
        return [value.strip() for row in self._first_rows if (value := row[column]) is not None]

    @cached_property
    def _numbered(self) -> DataFrame:
        return self._frame.toDF(*(f"column{at}" for at in range(len(self._types))))

    @cached_property
    def _first_rows(self) -> Sequence[Sequence[str | None]]:
        as_text = (f"CAST(column{at} AS string)" for at in range(len(self._types)))
        with explained(f"{self.name} cannot be read"):
            return self._numbered.selectExpr(*as_text).take(SAMPLE_ROWS)


class FrameRows(Partitions[pa.RecordBatch]):
    """Rows that are still in the JVM. They come to Python in `schema`, whatever the session's time zone."""

    def __init__(self, engine: SparkEngine, frame: DataFrame, schema: pa.Schema, size: int = 0) -> None:
        super().__init__(engine, frame, size=size or _source_bytes(frame))
        self._schema = schema

    def pipe(self, function: Callable[[Iterator[pa.RecordBatch]], Iterable[U]]) -> Partitions[U]:
        schema = self._schema
        return super().pipe(lambda rows: function(conformed_batch(batch.columns, schema) for batch in rows))


def _arrow_type(kind: DataType) -> pa.DataType | None:
    """None for what Arrow has no type for, such as an interval of months. That is read as text."""
    with suppress(TypeError, NotImplementedError):
        return arrow_type(kind)
    return None


def _source_bytes(frame: Any) -> int:
    """About the size of what the plan reads, or 0. The plan is private to Spark, and Connect has none."""
    with suppress(Exception):
        # Not the plan's own estimate, which for a join is the product of its sides.
        leaves = frame._jdf.queryExecution().optimizedPlan().collectLeaves()
        size = sum(int(str(leaves.apply(at).stats().sizeInBytes())) for at in range(leaves.size()))
        return _EXPANSION * size if size < _UNKNOWN_SIZE else 0
    return 0
