"""Clocks, memory and tables."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import psutil

K = TypeVar("K")
MIB = 2**20


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def median_time(work: Callable[[], Any], runs: int = 3) -> float:
    return statistics.median(timed(work)[0] for _ in range(runs))


def in_turn(works: Mapping[K, Callable[[], Any]], runs: int = 3, warm: bool = True) -> dict[K, float]:
    """Median times after one warm-up. Taking turns lets a slow moment of the machine hit all alike."""
    rounds = [{name: timed(work)[0] for name, work in works.items()} for _ in range(runs + warm)]
    return {name: statistics.median(each[name] for each in rounds[warm:]) for name in works}


@contextmanager
def peak_memory(process: psutil.Process | None = None, pause: float = 0.05) -> Iterator[dict[str, int]]:
    """The highest resident MiB of any one `python` or `java` process in the process's tree."""
    root, peaks, done = process or psutil.Process(), {"python": 0, "java": 0}, threading.Event()

    def watch() -> None:
        while not done.wait(pause):
            try:
                for each in (root, *root.children(recursive=True)):
                    kind = "java" if each.name() == "java" else "python"
                    peaks[kind] = max(peaks[kind], each.memory_info().rss // MIB)
            except psutil.Error:
                continue

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


class Table:
    """Prints as Markdown, row by row."""

    def __init__(self, title: str) -> None:
        self.title = title
        self.rows: list[dict[str, Any]] = []
        self._in_means: list[dict[str, Any]] = []

    def add(self, row: dict[str, Any], in_means: bool = True) -> None:
        if not self.rows:
            print(f"\n### {self.title}\n\n| {' | '.join(row)} |\n|{'---|' * len(row)}")
        self.rows.append(row)
        self._in_means += [row] * in_means
        print(f"| {' | '.join(map(_cell, row.values()))} |", flush=True)

    def summarise(self, *columns: str) -> None:
        for name, of in (("Geometric mean", statistics.geometric_mean), ("Lowest", min)):
            figures = {column: of(row[column] for row in self._in_means) for column in columns}
            cells = (_cell(figures.get(column, "")) for column in list(self.rows[0])[1:])
            print(f"| **{name}** | {' | '.join(cells)} |")


def agree(ours: Any, theirs: Any, what: str) -> None:
    if ours != theirs:
        raise SystemExit(f"The answers differ on {what}: {ours} and {theirs}")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if value < 100 else f"{value:,.0f}"
    return f"{value:,}" if isinstance(value, int) else str(value)
