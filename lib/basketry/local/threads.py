"""Running kernels side by side. They release the GIL, so threads are enough."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Threads:
    def __init__(self, size: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.size = max(1, size or cores or 1)

    def map(self, function: Callable[[T], U], values: Sequence[T]) -> list[U]:
        if self.size == 1 or len(values) <= 1:
            return list(map(function, values))
        with ThreadPoolExecutor(self.size) as pool:
            return list(pool.map(function, values))

    def flat_map(self, function: Callable[[T], Iterable[U]], values: Sequence[T]) -> list[U]:
        return [each for made in self.map(lambda value: list(function(value)), values) for each in made]
