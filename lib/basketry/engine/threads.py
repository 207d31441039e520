"""Running kernels side by side. They release the GIL, so threads are enough."""

import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


class Threads:
    def __init__(self, size: int) -> None:
        self.size = size

    def map(self, function: Callable[[T], U], values: Sequence[T]) -> list[U]:
        return self.flat_map(lambda value: [function(value)], values)

    def flat_map(self, function: Callable[[T], Iterable[U]], values: Sequence[T]) -> list[U]:
        return [each for made in self.lists(function, values) for each in made]

    def lists(self, function: Callable[[T], Iterable[U]], values: Sequence[T]) -> list[list[U]]:
        """What the function yields for each value. An error or Ctrl-C stops all at their next yield."""
        if self.size == 1 or len(values) <= 1:
            return [list(function(value)) for value in values]
        stopped = threading.Event()

        def run(value: T) -> list[U]:
            return list(itertools.takewhile(lambda _: not stopped.is_set(), function(value)))

        pool = ThreadPoolExecutor(self.size)
        try:
            runs = [pool.submit(run, value) for value in values]
            ended = wait(runs, return_when=FIRST_EXCEPTION).done
            return [each.result() for each in runs if each in ended]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
