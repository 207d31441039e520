"""The embedded engine: a pool of threads over this process's memory.

It does not spill, retry or schedule. It weighs what it holds, and gives up when that is too much.
"""

import io
import itertools
import math
import os
import pickle
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa

from basketry.core.items.grouping import merged
from basketry.engine.base import Cache, Engine, Stream
from basketry.engine.machine import reuse_freed_memory, usable_cores, usable_memory
from basketry.engine.table import NoReaders, Readers
from basketry.engine.threads import Threads
from basketry.errors import OutgrownError
from basketry.locations.locate import locate
from basketry.locations.location import Location

if TYPE_CHECKING:
    from basketry.engine.sql import Sql

T = TypeVar("T")
U = TypeVar("U")
# Grouping holds its rows as they came, joined, and in their new order.
_GROUPING_COPIES = 3
# With less, the blocks that malloc keeps for reuse would be a large share of it.
_AMPLE_MEMORY = 2**30


class EmbeddedEngine(Engine):
    name = "embedded"
    shares_memory = is_local = True
    least_task_bytes = 2**21

    def __init__(
        self, memory: int | None = None, threads: int | None = None, task_memory: int | None = None
    ) -> None:
        self.memory, self.cores = memory or usable_memory() // 2, threads or usable_cores()
        if self.memory >= _AMPLE_MEMORY:
            reuse_freed_memory()
        # Half of the memory is for the tasks at work, and half for what is held between them.
        self.task_memory = task_memory or self.memory // (2 * self.cores)
        self._room, self._held = self.memory // 2, weakref.WeakSet[_Held]()

    @property
    def budget(self) -> int:
        # The threads share one copy.
        return self.task_memory * self.cores // 4

    def over(self, shares: Sequence[Sequence[T]], size: int = 0) -> "Tasks[T]":
        return Tasks(self, lambda: shares, iter, size)

    def shuffle(self, streams: Sequence[Stream[tuple[int, T]]], tasks: int) -> "Tasks[T]":
        def routed() -> list[Iterator[T]]:
            received: list[deque[T]] = [deque() for _ in range(tasks)]
            sent = [self.hold(stream) for stream in streams]
            for held in sent:
                for task, value in itertools.chain(*held.shares):
                    received[task].append(value)
                held.shares.clear()
            return [_drained(values, sent) for values in received]

        return Tasks(self, routed, iter, sum(stream.size for stream in streams))

    def group(
        self, batches: Stream[pa.RecordBatch], schema: pa.Schema, keys: Sequence[str]
    ) -> "Tasks[pa.RecordBatch]":
        def grouped() -> list[list[pa.RecordBatch]]:
            held = self.hold(batches)
            self.require((_GROUPING_COPIES - 1) * held.nbytes)
            if not (parts := [batch for share in held.shares for batch in share if len(batch)]):
                return []
            rows = merged(parts, keys)
            step = math.ceil(len(rows) / self.task_count(held.nbytes))
            return [[rows.slice(start, step)] for start in range(0, len(rows), step)]

        return Tasks(self, grouped, iter, batches.size)

    def require(self, nbytes: float) -> None:
        if nbytes + sum(held.nbytes for held in list(self._held)) > self._room:
            raise OutgrownError(self.memory)

    def locate(self, path: str | os.PathLike[str]) -> Location:
        return locate(path)

    @cached_property
    def sql(self) -> "Sql":
        from basketry.engine.sql import Sql
        from basketry.engine.sql.zones import machine_zone

        return Sql(machine_zone())

    @property
    def readers(self) -> Readers:
        return NoReaders()

    def hold(self, stream: Stream[Any]) -> "_Held":
        """Run the tasks. Their values count against the memory for as long as the answer is kept."""
        assert isinstance(stream, Tasks)
        held, lock, work = _Held(), threading.Lock(), stream.work

        def weighed(share: Iterable[Any]) -> Iterator[Any]:
            for value in work(iter(share)):
                nbytes = _Scales(value).nbytes
                with lock:
                    held.nbytes += nbytes
                    self.require(0)
                yield value

        self._held.add(held)
        try:
            held.shares = Threads(self.cores).lists(weighed, stream.shares())
        except BaseException as error:
            self._held.discard(held)
            if isinstance(error, MemoryError):
                raise OutgrownError(self.memory) from error
            raise
        return held


class _Held:
    """Each task's values, and their weight."""

    def __init__(self) -> None:
        self.shares: list[list[Any]] = []
        self.nbytes = 0


@dataclass(frozen=True)
class Tasks(Stream[T]):
    """What `work` makes of each share of some values."""

    engine: EmbeddedEngine
    shares: Callable[[], Sequence[Iterable[Any]]]
    work: Callable[[Iterator[Any]], Iterable[T]]
    size: int

    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "Tasks[U]":
        work = self.work
        return Tasks(self.engine, self.shares, lambda values: function(iter(work(values))), self.size)

    def coalesce(self, tasks: int) -> "Tasks[T]":
        def fewer() -> list[Iterable[Any]]:
            shares = self.shares()
            return [itertools.chain(*shares[at::tasks]) for at in range(min(tasks, len(shares)))]

        return replace(self, shares=fewer)

    def cache(self: "Tasks[tuple[int, Any]]") -> Cache:
        return MemoryCache(self.engine, self.engine.hold(self))

    def collect(self) -> list[T]:
        return list(itertools.chain(*self.engine.hold(self).shares))

    def iterate(self) -> Iterator[T]:
        return (value for share in self.shares() for value in self.work(iter(share)))


@dataclass(frozen=True)
class MemoryCache(Cache):
    engine: EmbeddedEngine
    held: _Held

    def stream(self, channel: int) -> Stream[Any]:
        def dealt() -> list[list[Any]]:
            # Dealt anew, because one task may have found far more than another.
            values, cores = self.collect(channel), self.engine.cores
            return [values[at::cores] for at in range(min(cores, len(values)))]

        return Tasks(self.engine, dealt, iter, self.held.nbytes)

    def pairs(self, *channels: int) -> list[tuple[int, Any]]:
        return [pair for share in self.held.shares for pair in share if pair[0] in channels]

    def release(self) -> None:
        """Python frees the values with the last stream that uses them."""


def _drained(values: deque[T], weight: list[_Held]) -> Iterator[T]:
    """Lets go of each value as it is taken. `weight` counts for as long as a task has some left."""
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
        if isinstance(part, np.ndarray | pa.Array | pa.ChunkedArray | pa.RecordBatch | pa.Table):
            self.nbytes += part.nbytes
            return tuple, ()
        # A named tuple may pickle smaller than it is, so its fields are weighed.
        return (tuple, (list(part),)) if isinstance(part, tuple) else NotImplemented
