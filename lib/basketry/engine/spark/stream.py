"""Streams on the executors, on the DataFrame API alone."""

import functools
import gc
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from basketry.engine.spark import messages
from basketry.engine.spark.failures import marked_errors, unmarked_errors
from basketry.engine.base import Cache, Stream

T = TypeVar("T")
U = TypeVar("U")


class Partitions(Stream[T]):
    """The values that `read` makes of each partition of `frame`."""

    def __init__(
        self, frame: DataFrame, read: Callable[[Iterator[pa.RecordBatch]], Iterator[T]] = iter
    ) -> None:
        self.spark, self.frame, self.read = frame.sparkSession, frame, read

    @property
    def in_jvm(self) -> bool:
        return self.read is iter

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "Partitions[U]":
        read = self.read
        return Partitions(self.frame, lambda batches: iter(function(read(batches))))

    def coalesce(self, tasks: int) -> "Partitions[T]":
        return Partitions(self.frame.coalesce(tasks), self.read)

    def shuffle(self: "Partitions[tuple[int, U]]", tasks: int) -> "Partitions[U]":
        return shuffle([self], tasks)

    def keep(self: "Partitions[tuple[int, Any]]") -> Cache:
        return _Cached(_rows(self).persist(StorageLevel.MEMORY_AND_DISK))

    def collect(self) -> list[T]:
        return [value for _, value in _collect(_rows(self.map(lambda value: (0, value))))]

    def to_frame(self, schema: StructType | str) -> DataFrame:
        if self.in_jvm:
            return self.frame
        read = self.read

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with marked_errors():
                yield from read(iter(batches))
            _freeze_heap(len(sys.modules))

        return self.frame.mapInArrow(run, schema)


@dataclass(frozen=True)
class _Cached(Cache):
    rows: DataFrame

    def stream(self, channel: int) -> Stream[Any]:
        return _decoded(self.rows.where(f"key = {channel}"))

    def collect(self, channel: int) -> list[Any]:
        # Unlike collecting the stream, this starts no Python on the executors.
        return [value for _, value in _collect(self.rows.where(f"key = {channel}"))]

    def everything(self) -> list[tuple[int, Any]]:
        return _collect(self.rows)

    def release(self) -> None:
        self.rows.unpersist()


def shuffle(streams: Sequence[Stream[tuple[int, U]]], tasks: int) -> Partitions[U]:
    """Send each (task, value) to that task, where the values of an earlier stream arrive first."""
    keys = _partition_keys(tasks)
    routed = [
        _rows(stream.map(lambda sent: (keys[sent[0]], sent[1])), priority)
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


def _rows(keyed: Stream[tuple[int, Any]], priority: int = 0) -> DataFrame:
    return keyed.pipe(lambda pairs: messages.encode(pairs, priority)).to_frame(messages.SCHEMA)


def _decoded(rows: DataFrame) -> Partitions[Any]:
    return Partitions(rows.select("countdown", "piece"), messages.decode)


def _collect(rows: DataFrame) -> list[tuple[int, Any]]:
    with unmarked_errors():
        return list(messages.decode_rows(rows.collect()))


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
