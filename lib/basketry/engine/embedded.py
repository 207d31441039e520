"""Streams that start from what the driver has: pieces of files, or values that it holds.

A Spark job costs a tenth of a second or more, which is all that mining a small input takes. Where Spark
is local, the driver has the same cores as the executors, so its threads can run such tasks. Whatever
then outgrows the driver's memory is done again on the executors.
"""

import io
import itertools
import math
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from basketry.engine.threads import Threads, usable_cores
from basketry.engine.spark import session
from basketry.engine.spark.stream import Partitions
from basketry.engine.base import Cache, Stream

T = TypeVar("T")
U = TypeVar("U")
Task = Callable[[], Iterator[T]]
# Less than the first is not worth another Python worker.
LEAST_TASK_BYTES, MOST_TASK_BYTES = 2**22, 2**26


def task_count(spark: SparkSession, size: int) -> int:
    """Tasks for so many bytes: few for a small input, and whole rounds of the cores for a large one."""
    if size <= LEAST_TASK_BYTES:
        return 1
    cores = session.parallelism(spark)
    return min(math.ceil(size / LEAST_TASK_BYTES), cores * math.ceil(size / MOST_TASK_BYTES / cores))


class _OutgrownError(Exception):
    pass


@dataclass(frozen=True)
class _Driver:
    threads: Threads
    memory: int

    def run(self, tasks: Sequence[Task[T]], limit: float = math.inf) -> list[list[T]]:
        """Each task's values, unless together they take more than `limit` bytes."""
        held, lock = 0, threading.Lock()

        def weighed(task: Task[T]) -> Iterator[T]:
            nonlocal held
            for value in task():
                with lock:
                    if limit < math.inf and (held := held + _Scales(value).nbytes) > limit:
                        raise _OutgrownError
                yield value

        return self.threads.lists(weighed, tasks)


@dataclass(frozen=True)
class Tasks(Stream[T]):
    """One stream in two forms: `plan` gives its tasks for threads, and `spread` puts it on the executors."""

    spark: SparkSession
    plan: Callable[[_Driver], list[Task[T]]]
    spread: Callable[[], Partitions[T]]
    size: int = 0
    driver: _Driver | None = None

    @staticmethod
    def over(spark: SparkSession, shares: Sequence[Sequence[U]], size: int = 0) -> "Tasks[U]":
        """A task for each share, which has that share's values."""

        def spread() -> Partitions[U]:
            return Partitions(
                spark.range(0, len(shares), 1, max(len(shares), 1)),
                lambda batches: (v for batch in batches for at in batch[0].to_pylist() for v in shares[at]),
            )

        return Tasks(spark, lambda _: [partial(iter, share) for share in shares], spread, size)

    def on_driver(self, memory: int) -> "Tasks[T]":
        # Packed, a source is rarely under a quarter of its size, so a larger one is not even tried.
        if not memory or self.size > 4 * memory or not session.is_local(self.spark):
            return self
        return replace(
            self, driver=_Driver(Threads(min(session.parallelism(self.spark), usable_cores())), memory)
        )

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "Tasks[U]":
        def piped(task: Task[T]) -> Iterator[U]:
            return iter(function(task()))

        return self._then(
            lambda tasks, _: [partial(piped, task) for task in tasks], lambda s: s.pipe(function)
        )

    def coalesce(self, tasks: int) -> "Tasks[T]":
        def chained(some: list[Task[T]]) -> Iterator[T]:
            return (value for task in some for value in task())

        return self._then(
            lambda each, _: [partial(chained, each[at::tasks]) for at in range(min(tasks, len(each)))],
            lambda spread: spread.coalesce(tasks),
        )

    def shuffle(self: "Tasks[tuple[int, U]]", tasks: int) -> "Tasks[U]":
        def routed(senders: list[Task[tuple[int, U]]], driver: _Driver) -> list[Task[U]]:
            received: list[deque[U]] = [deque() for _ in range(tasks)]
            for task, value in itertools.chain(*driver.run(senders, driver.memory * driver.threads.size)):
                received[task].append(value)
            return [partial(_drained, values) for values in received]

        return self._then(routed, lambda spread: spread.shuffle(tasks))

    def keep(self: "Tasks[tuple[int, Any]]") -> Cache:
        if self.driver and (held := self._run(self.driver, self.driver.memory)) is not None:
            return Held(self.spark, held, self.driver.memory)
        return self.spread().keep()

    def collect(self) -> list[T]:
        if self.driver and (made := self._run(self.driver, math.inf)) is not None:
            return list(itertools.chain(*made))
        return self.spread().collect()

    def to_frame(self, schema: StructType | str) -> DataFrame:
        return self.spread().to_frame(schema)

    def _then(
        self,
        on_threads: Callable[[list[Task[T]], _Driver], list[Task[U]]],
        on_executors: Callable[[Partitions[T]], Partitions[U]],
    ) -> "Tasks[U]":
        return Tasks(
            self.spark,
            lambda driver: on_threads(self.plan(driver), driver),
            lambda: on_executors(self.spread()),
            self.size,
            self.driver,
        )

    def _run(self, driver: _Driver, limit: float) -> list[list[T]] | None:
        try:
            return driver.run(self.plan(driver), limit)
        except _OutgrownError:
            return None


@dataclass(frozen=True)
class Held(Cache):
    """Each task's (channel, value) pairs, in the driver's memory."""

    spark: SparkSession
    shares: list[list[tuple[int, Any]]]
    memory: int

    @staticmethod
    def of(kept: Cache, spark: SparkSession, memory: int) -> "Held":
        """Move what is kept to the driver."""
        pairs, cores = kept.everything(), session.parallelism(spark)
        kept.release()
        by_channel = sorted(pairs, key=lambda pair: pair[0])
        return Held(spark, [by_channel[at::cores] for at in range(cores)], memory)

    def stream(self, channel: int) -> Stream[Any]:
        shares = [[value for key, value in share if key == channel] for share in self.shares]
        return Tasks.over(self.spark, list(filter(None, shares))).on_driver(self.memory)

    def collect(self, channel: int) -> list[Any]:
        return [value for key, value in self.everything() if key == channel]

    def everything(self) -> list[tuple[int, Any]]:
        return list(itertools.chain(*self.shares))

    def release(self) -> None:
        """Spark caches nothing for these."""


def _drained(values: deque[T]) -> Iterator[T]:
    """Lets go of each value as it is taken, so that a task does not hold its input twice."""
    while values:
        yield values.popleft()


class _Scales(pickle.Pickler):
    """Weighs a value without copying its arrays."""

    def __init__(self, value: Any) -> None:
        super().__init__(rest := io.BytesIO())
        self.nbytes = 0
        self.dump(value)
        self.nbytes += rest.tell()

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, np.ndarray | pa.Array | pa.RecordBatch):
            self.nbytes += part.nbytes
            return tuple, ()
        # A named tuple may pickle smaller than it is, so its fields are weighed.
        return (tuple, (list(part),)) if isinstance(part, tuple) else NotImplemented
