"""Streams on the executors, on the DataFrame API alone."""

import functools
import gc
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from basketry.engine.base import Cache, Stream
from basketry.engine.machine import reuse_freed_memory
from basketry.engine.spark import messages
from basketry.engine.spark.failures import marked_errors, unmarked_errors

if TYPE_CHECKING:
    from basketry.engine.spark.engine import SparkEngine

T = TypeVar("T")
U = TypeVar("U")


class Partitions(Stream[T]):
    """What `work` makes of each partition of `frame`. `caches` stay alive for as long as this does."""

    engine: "SparkEngine"

    def __init__(
        self,
        engine: "SparkEngine",
        frame: DataFrame,
        work: Callable[[Iterator[Any]], Iterable[T]] = iter,
        size: int = 0,
        caches: tuple[Cache, ...] = (),
    ) -> None:
        self.engine, self.frame, self.work, self.size, self.caches = engine, frame, work, size, caches

    @property
    def in_jvm(self) -> bool:
        """Whether the values are a DataFrame's rows, which have not come to Python yet."""
        return self.work is iter

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "Partitions[U]":
        work = self.work
        return Partitions(
            self.engine, self.frame, lambda batches: function(iter(work(batches))), self.size, self.caches
        )

    def coalesce(self, tasks: int) -> "Partitions[T]":
        return Partitions(self.engine, self.frame.coalesce(tasks), self.work, self.size, self.caches)

    def cache(self: "Partitions[tuple[int, Any]]") -> Cache:
        return _SparkCache(self)

    def collect(self) -> list[T]:
        return [value for _, value in _collect(_messages(self.map(lambda value: (0, value))))]

    def iterate(self) -> Iterator[T]:
        with unmarked_errors():
            rows = _messages(self.map(lambda value: (0, value))).toLocalIterator()
            yield from (value for _, value in messages.decode_rows(rows))

    def to_frame(self, schema: StructType | str) -> DataFrame:
        """A DataFrame of the values, which are Arrow batches."""
        if self.in_jvm:
            return self.frame
        work = self.work

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            reuse_freed_memory()
            with marked_errors():
                yield from work(iter(batches))
            _freeze_heap(len(sys.modules))

        frame = self.frame.mapInArrow(run, schema)
        vars(frame)["_basketry_caches"] = self.caches
        return frame


class _SparkCache(Cache):
    engine: "SparkEngine"

    def __init__(self, keyed: Partitions[tuple[int, Any]]) -> None:
        self.engine, self._rows = keyed.engine, _messages(keyed).persist(StorageLevel.MEMORY_AND_DISK)
        self._release = weakref.finalize(self, _unpersist, self._rows)
        self._release.atexit = False

    def stream(self, channel: int) -> Stream[Any]:
        return _decoded(self.engine, self._rows.where(f"key = {channel}"), (self,))

    def pairs(self, *channels: int) -> list[tuple[int, Any]]:
        # Unlike collecting a stream, this starts no Python on the executors.
        return _collect(self._rows.where(f"key IN ({', '.join(map(str, channels))})"))

    def release(self) -> None:
        self._release()


def shuffle(streams: Sequence[Partitions[tuple[int, U]]], tasks: int) -> Partitions[U]:
    keys = _partition_keys(tasks)
    routed = [
        _messages(stream.map(lambda sent: (keys[sent[0]], sent[1])), priority)
        for priority, stream in enumerate(streams)
    ]
    rows = functools.reduce(lambda left, right: left.union(right), routed).repartition(tasks, "key")
    caches = tuple(cache for stream in streams for cache in stream.caches)
    return _decoded(streams[0].engine, rows.sortWithinPartitions("message", "countdown"), caches)


def _unpersist(rows: DataFrame) -> None:
    def unpersist() -> None:
        with suppress(Exception):  # The session may have stopped, and its blocks with it.
            rows.unpersist()

    # The garbage collector may call this in the middle of a call to the JVM. A thread has a line of its own.
    thread = threading.Thread(target=unpersist, daemon=True)
    thread.start()
    thread.join()


@functools.cache
def _freeze_heap(modules: int) -> None:
    """Hide what imports have made from the collector, whenever the number of modules is new.

    A worker collects garbage after every task, and walking Numba's objects takes longer than a small task.
    """
    gc.freeze()


def _messages(keyed: Stream[tuple[int, Any]], priority: int = 0) -> DataFrame:
    assert isinstance(keyed, Partitions)
    return keyed.pipe(lambda pairs: messages.encode(pairs, priority)).to_frame(messages.SCHEMA)


def _decoded(engine: "SparkEngine", rows: DataFrame, caches: tuple[Cache, ...]) -> Partitions[Any]:
    return Partitions(engine, rows.select("countdown", "piece"), messages.decode, caches=caches)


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
