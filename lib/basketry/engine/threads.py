"""Running kernels side by side. They release the GIL, so threads are enough."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from basketry.interrupts import abandoned, checkpoint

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
        """What the function yields for each value.

        An error or Ctrl-C stops all at their next yield or `checkpoint`.
        """
        if self.size == 1 or len(values) <= 1:
            return [_listed(function(value)) for value in values]
        stopped, outer = threading.Event(), abandoned.get()

        def run(value: T) -> list[U]:
            abandoned.set((*outer, stopped))
            return _listed(function(value))

        pool = ThreadPoolExecutor(self.size)
        try:
            runs = [pool.submit(run, value) for value in values]
            ended = wait(runs, return_when=FIRST_EXCEPTION).done
            return [each.result() for each in runs if each in ended]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)


def _listed(values: Iterable[T]) -> list[T]:
    listed = []
    for value in values:
        checkpoint()
        listed.append(value)
    return listed
