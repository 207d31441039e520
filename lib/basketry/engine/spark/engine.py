"""The Spark engine: the same operations as jobs on executors."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from basketry.engine.base import Engine, Stream
from basketry.engine.embedded import EmbeddedEngine, Tasks
from basketry.engine.machine import usable_cores, usable_memory
from basketry.engine.spark import grouping
from basketry.engine.spark.hadoop import locate_on
from basketry.engine.spark.starting import executors, session, sizing
from basketry.engine.spark.stream import Partitions, shuffle
from basketry.engine.spark.types import spark_schema
from basketry.errors import NeedsSparkError
from basketry.locations.location import Location
from basketry.options import EngineOptions

if TYPE_CHECKING:
    from basketry.engine.sql import Sql
    from basketry.engine.table import Readers

T = TypeVar("T")
_MOST_GROUPING_TASKS = 512
# Spark Connect refuses a function of over 128 MiB.
_CONNECT_CLOSURE_BYTES = 96 * 2**20


class SparkEngine(Engine):
    name = "spark"
    shares_memory = False
    least_task_bytes = 2**22

    def __init__(self, spark: SparkSession, task_memory: int | None = None) -> None:
        self.spark, self.task_memory = spark, sizing.fitted_task_memory(spark.conf.get, task_memory)
        executors.prepare(spark)
        self.cores, self.is_local = session.parallelism(spark), session.is_local(spark)

    @property
    def budget(self) -> int:
        return min(
            super().budget, self.task_memory if session.is_classic(self.spark) else _CONNECT_CLOSURE_BYTES
        )

    def over(self, shares: Sequence[Sequence[T]], size: int = 0) -> Partitions[T]:
        def values(batches: Iterator[pa.RecordBatch]) -> Iterator[T]:
            return (value for batch in batches for at in batch[0].to_pylist() for value in shares[at])

        return Partitions(self, self.spark.range(0, len(shares), 1, max(len(shares), 1)), values, size)

    def shuffle(self, streams: Sequence[Stream[tuple[int, T]]], tasks: int) -> Partitions[T]:
        return shuffle(list(map(self._on_executors, streams)), tasks)

    def group(
        self, batches: Stream[pa.RecordBatch], schema: pa.Schema, keys: Sequence[str]
    ) -> Partitions[pa.RecordBatch]:
        # Every task sends to every other, so their number must not grow with the input for ever.
        wanted = self.task_count(batches.size) if batches.size else 4 * self.cores
        tasks, room = min(wanted, max(_MOST_GROUPING_TASKS, self.cores)), self.task_memory // 8
        sent = batches.pipe(partial(grouping.send, keys, tasks, room))
        grouped = self.shuffle([sent], tasks).pipe(partial(grouping.receive, keys, room))
        grouped.size = batches.size
        return grouped

    def require(self, nbytes: float) -> None:
        """What does not fit on the executors goes to their disks."""

    def locate(self, path: str | os.PathLike[str]) -> Location:
        return locate_on(self.spark, path)

    @cached_property
    def sql(self) -> "Sql":
        from basketry.engine.spark.sql import SparkSql

        return SparkSql(self)

    @cached_property
    def readers(self) -> "Readers":
        from basketry.engine.spark.reading.readers import SparkReaders

        return SparkReaders(self)

    def frame(self, batches: Stream[pa.RecordBatch], schema: pa.Schema) -> DataFrame:
        """The batches as a DataFrame, whichever engine they come from."""
        return self._on_executors(batches).to_frame(spark_schema(schema))

    def _on_executors(self, stream: Stream[Any]) -> Partitions[Any]:
        if isinstance(stream, Tasks):
            # Only what the threads start from is sent. For itemsets, that is their compact form.
            return self.over([list(share) for share in stream.shares()], stream.size).pipe(stream.work)
        assert isinstance(stream, Partitions)
        return stream


class DriverThreads(EmbeddedEngine):
    """The embedded engine in the driver of a local Spark, for whatever is on this machine's disk."""

    reason = "Spark is local, and its driver can read and hold the baskets"

    def __init__(self, spark: SparkEngine, options: EngineOptions) -> None:
        threads = options.threads or min(spark.cores, usable_cores())
        # The JVM has its share of the machine too.
        memory = 2 * threads * options.task_memory if options.task_memory else usable_memory() // 4
        super().__init__(options.memory or memory, threads)
        self._spark = spark

    @cached_property
    def sql(self) -> "Sql":
        from basketry.engine.sql import Sql

        return Sql(self._spark.sql.zone)

    def locate(self, path: str | os.PathLike[str]) -> Location:
        if not (location := self._spark.locate(path)).is_local:
            raise NeedsSparkError(f"Only Spark's executors read {location}.")
        return location
