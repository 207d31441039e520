"""Map, shuffle and cache for Python values, which is all that an algorithm asks of Spark.

`partitions.py` does it on the DataFrame API. `tasks.py` can also do it on the driver's threads.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

T = TypeVar("T")
U = TypeVar("U")


class Stream(ABC, Generic[T]):
    """Values, in tasks. Steps added with `pipe` run in the same task, so a chain costs one Python stage."""

    spark: SparkSession
    # About how many bytes the tasks start from, where that is known.
    size: int | None = None

    @abstractmethod
    def pipe(self, function: Callable[[Iterator[T]], Iterable[U]]) -> "Stream[U]":
        """Apply a function to each task's values together. There may be none."""

    def map(self, function: Callable[[T], U]) -> "Stream[U]":
        return self.pipe(lambda values: map(function, values))

    def flat_map(self, function: Callable[[T], Iterable[U]]) -> "Stream[U]":
        return self.pipe(lambda values: (each for value in values for each in function(value)))

    @abstractmethod
    def coalesce(self, tasks: int) -> "Stream[T]": ...

    @abstractmethod
    def shuffle(self: "Stream[tuple[int, U]]", tasks: int) -> "Stream[U]":
        """Send each (task, value) to that task."""

    @abstractmethod
    def keep(self: "Stream[tuple[int, Any]]") -> "Cache":
        """Cache (channel, value) pairs. All the channels are computed together."""

    @abstractmethod
    def collect(self) -> list[T]: ...

    @abstractmethod
    def to_frame(self, schema: StructType | str) -> DataFrame:
        """A DataFrame of the values, which are Arrow batches."""

    @property
    def in_jvm(self) -> bool:
        """Whether the values are a DataFrame's rows, which have not come to Python yet."""
        return False

    def on_driver(self, memory: int) -> "Stream[T]":
        """The same values, made without Spark jobs if that is possible and they fit in `memory`."""
        return self


class Cache(ABC):
    @abstractmethod
    def stream(self, channel: int) -> Stream[Any]: ...

    @abstractmethod
    def collect(self, channel: int) -> list[Any]: ...

    @abstractmethod
    def everything(self) -> list[tuple[int, Any]]:
        """The (channel, value) pairs."""

    @abstractmethod
    def release(self) -> None:
        """Free what Spark caches. The streams still work: they are computed again."""
