"""What an engine offers: map, shuffle and cache for Python values, and a few operations on Arrow rows.

A function that is given to a stream may be sent to another machine, so it must not capture an engine,
a stream or a job.
"""

import math
import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pyarrow as pa

from basketry.locations.location import Location

if TYPE_CHECKING:
    from basketry.engine.sql import Sql
    from basketry.engine.table import Readers

T = TypeVar("T")
U = TypeVar("U")
_MOST_TASK_BYTES = 2**26


class Stream(ABC, Generic[T]):
    """Values, in tasks. Nothing runs until they are asked for, and a chain of `pipe`s is one stage."""

    engine: "Engine"
    # About how many bytes the tasks start from, or 0 where that is not known.
    size: int

    @abstractmethod
    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "Stream[U]":
        """Apply a function to each task's values together. There may be none."""

    def map(self, function: Callable[[T], U]) -> "Stream[U]":
        return self.pipe(lambda values: map(function, values))

    def flat_map(self, function: Callable[[T], Iterable[U]]) -> "Stream[U]":
        return self.pipe(lambda values: (each for value in values for each in function(value)))

    def shuffle(self: "Stream[tuple[int, U]]", tasks: int) -> "Stream[U]":
        """Send each (task, value) to that task."""
        return self.engine.shuffle([self], tasks)

    @abstractmethod
    def coalesce(self, tasks: int) -> "Stream[T]":
        """The same values in at most so many tasks."""

    @abstractmethod
    def cache(self: "Stream[tuple[int, Any]]") -> "Cache":
        """Keep (channel, value) pairs. All the channels are computed together."""

    @abstractmethod
    def collect(self) -> list[T]: ...

    @abstractmethod
    def iterate(self) -> Iterator[T]:
        """The values one after another, without holding them all."""


class Cache(ABC):
    engine: "Engine"

    @abstractmethod
    def stream(self, channel: int) -> Stream[Any]: ...

    @abstractmethod
    def pairs(self, *channels: int) -> list[tuple[int, Any]]:
        """The (channel, value) pairs of these channels."""

    def collect(self, channel: int) -> list[Any]:
        return [value for _, value in self.pairs(channel)]

    @abstractmethod
    def release(self) -> None:
        """Free what Spark caches, as dropping the cache and its streams does. The streams still work."""


@dataclass(frozen=True)
class Rows:
    """A table of a result, made as it streams out of the tasks."""

    batches: Stream[pa.RecordBatch]
    schema: pa.Schema
    size: int
    # If set, the same rows with their text as dictionaries, which Parquet then need not build again.
    coded: Stream[pa.RecordBatch] | None = None


class Engine(ABC):
    name: str
    # Why this engine was chosen, for the user.
    reason: str = "it was asked for"
    # How many tasks run at once, and the bytes that each may use.
    cores: int
    task_memory: int
    # Whether tasks run in this process, and so can use one object together.
    shares_memory: bool
    # Whether tasks run on this machine.
    is_local: bool
    # Fewer bytes of input are not worth a task of their own.
    least_task_bytes: int

    @property
    def budget(self) -> int:
        """The bytes that the caller may hold of a pass's findings, and give to every task."""
        return self.task_memory // 4

    def task_count(self, size: int) -> int:
        """Tasks for so many bytes: few for a small input, and whole rounds of the cores for a large one."""
        rounds = math.ceil(size / _MOST_TASK_BYTES / self.cores)
        return max(1, min(math.ceil(size / self.least_task_bytes), self.cores * rounds))

    def deal(self, parts: Sequence[T], sizes: Sequence[int]) -> Stream[T]:
        """The parts in order, in tasks of about the same size. A part goes where its middle falls."""
        total, before = sum(sizes), 0
        tasks, shares = self.task_count(total), defaultdict(list)
        for part, size in zip(parts, sizes, strict=True):
            shares[(2 * before + size) * tasks // (2 * total + 1)].append(part)
            before += size
        return self.over(list(shares.values()), total)

    @abstractmethod
    def over(self, shares: Sequence[Sequence[T]], size: int = 0) -> Stream[T]:
        """A task for each share, which has that share's values."""

    @abstractmethod
    def shuffle(self, streams: Sequence[Stream[tuple[int, T]]], tasks: int) -> Stream[T]:
        """Send each (task, value) to that task, where the values of an earlier stream arrive first."""

    @abstractmethod
    def group(
        self, batches: Stream[pa.RecordBatch], schema: pa.Schema, keys: Sequence[str]
    ) -> Stream[pa.RecordBatch]:
        """One row for each key, null included, in the same schema. Lists are joined, and numbers summed.

        The lists of one row are joined in the same order. Their values may be dictionary-encoded.
        """

    @abstractmethod
    def require(self, nbytes: float) -> None:
        """Raise OutgrownError if this process has no room for so many more bytes. Spark spills instead."""

    @abstractmethod
    def locate(self, path: str | os.PathLike[str]) -> Location:
        """What a path or URI means on this engine, for input and output alike."""

    @property
    @abstractmethod
    def sql(self) -> "Sql": ...

    @property
    @abstractmethod
    def readers(self) -> "Readers":
        """Spark's own readers and writer. The embedded engine's raise NeedsSparkError."""
