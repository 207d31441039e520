"""Map, shuffle and cache for Python values, on the DataFrame API alone."""

import functools
import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from basketry.spark import messages
from basketry.spark.failures import marked_errors, unmarked_errors

T = TypeVar("T")
U = TypeVar("U")


@dataclass(frozen=True)
class Stream(Generic[T]):
    """The values that `read` makes of each partition of `frame`.

    Steps added with `pipe` run in the same task, so a chain of them costs one Python stage.
    """

    frame: DataFrame
    read: Callable[[Iterator[pa.RecordBatch]], Iterator[T]] = iter

    @staticmethod
    def of_range(spark: SparkSession, tasks: int) -> "Stream[int]":
        """The numbers below `tasks`, one to a task."""
        numbers = spark.range(0, tasks, 1, max(tasks, 1))
        return Stream(numbers, lambda batches: (n for batch in batches for n in batch["id"].to_pylist()))

    @property
    def spark(self) -> SparkSession:
        return self.frame.sparkSession

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "Stream[U]":
        """Apply a function to each task's values together. There may be none."""
        read = self.read
        return Stream(self.frame, lambda batches: iter(function(read(batches))))

    def map(self, function: Callable[[T], U]) -> "Stream[U]":
        return self.pipe(lambda values: map(function, values))

    def flat_map(self, function: Callable[[T], Iterable[U]]) -> "Stream[U]":
        return self.pipe(lambda values: (each for value in values for each in function(value)))

    def coalesce(self, tasks: int) -> "Stream[T]":
        return Stream(self.frame.coalesce(tasks), self.read)

    def to_frame(self, schema: StructType | str) -> DataFrame:
        """A DataFrame of the values, which are Arrow batches."""
        read = self.read
        if read is iter:
            return self.frame

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with marked_errors():
                yield from read(iter(batches))
            _freeze_heap(len(sys.modules))

        return self.frame.mapInArrow(run, schema)

    def collect(self) -> list[T]:
        return _collect(self.map(lambda value: (0, value))._rows())

    def shuffle(self: "Stream[tuple[int, U]]", tasks: int) -> "Stream[U]":
        """Send each (task, value) to that task."""
        return shuffle([self], tasks)

    def keep(self: "Stream[tuple[int, Any]]") -> "Kept":
        """Cache (channel, value) pairs. The first use of any channel computes all of them."""
        return Kept(self._rows().persist(StorageLevel.MEMORY_AND_DISK))

    def _rows(self: "Stream[tuple[int, Any]]", priority: int = 0) -> DataFrame:
        return self.pipe(lambda keyed: messages.encode(keyed, priority)).to_frame(messages.SCHEMA)


@dataclass(frozen=True)
class Kept:
    rows: DataFrame

    def stream(self, channel: int) -> Stream[Any]:
        return _decoded(self.rows.where(F.col("key") == channel))

    def collect(self, channel: int) -> list[Any]:
        """A channel's values, without starting Python on the executors again."""
        return _collect(self.rows.where(F.col("key") == channel))

    def release(self) -> None:
        """Free the cache. Its streams still work: they are computed again."""
        self.rows.unpersist()


def shuffle(streams: Sequence[Stream[tuple[int, U]]], tasks: int) -> Stream[U]:
    """Send each (task, value) to that task, where the values of an earlier stream arrive first."""
    keys = _partition_keys(tasks)
    routed = [
        stream.map(lambda sent: (keys[sent[0]], sent[1]))._rows(priority)
        for priority, stream in enumerate(streams)
    ]
    rows = functools.reduce(lambda left, right: left.union(right), routed).repartition(tasks, "key")
    return _decoded(rows.sortWithinPartitions("message", "countdown"))


@functools.cache
def _freeze_heap(modules: int) -> None:
    """Hide what imports have made from the collector, whenever the number of modules is new.

    A worker collects garbage after every task, and walking Numba's objects takes longer than a small task.
    """
    gc.freeze()


def _decoded(rows: DataFrame) -> Stream[Any]:
    return Stream(rows.select("countdown", "piece"), messages.decode)


def _collect(rows: DataFrame) -> list[Any]:
    with unmarked_errors():
        return list(messages.decode_rows(rows.select("countdown", "piece").collect()))


def _partition_keys(tasks: int) -> np.ndarray:
    """For each task, a key that Spark's hash partitioning sends there, so that no two share a task."""
    tried = np.arange(40 * tasks, dtype=np.uint32)
    return np.unique(_murmur3(tried).view(np.int32) % tasks, return_index=True)[1]


def _murmur3(keys: np.ndarray) -> np.ndarray:
    """Spark's `hash` of 32-bit integers."""

    def rotated(values: np.ndarray, bits: int) -> np.ndarray:
        return values << np.uint32(bits) | values >> np.uint32(32 - bits)

    state = rotated(keys * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593) ^ np.uint32(42)
    state = rotated(state, 13) * np.uint32(5) + np.uint32(0xE6546B64) ^ np.uint32(4)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> np.uint32(shift)) * np.uint32(factor)
    return state
