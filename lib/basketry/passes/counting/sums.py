"""How one table of counts is filled in each task, and summed over the tasks."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from basketry.core.counting.pairs import TRIANGLE_BYTES, TRIPLE_BYTES, Tally, Triples, add_keys
from basketry.core.hashing import mixed
from basketry.core.sets import groups, narrowed
from basketry.errors import CandidatesDoNotFitError

_SLICE = 2**22
_MOST_PASSES = 200


class Filled(NamedTuple):
    """A count for every key of an array."""

    counts: np.ndarray


# Keys to count: each once, or a Tally of different keys with their counts.
Keys = np.ndarray | Tally


class CountPlan(NamedTuple):
    """What to count: keys below `size`, from the baskets of each block."""

    keys: Callable[[Any], Iterable[Keys | Filled]]
    size: int
    # If set, the table is triples, and at most this many different keys occur. Otherwise it is an array.
    occurring: int | None = None
    # Sums below this are dropped in the tasks.
    least: int = 1
    # Whether counts stop at `least`, because only reaching it matters.
    capped: bool = False
    # Whether an array has sums that need 64 bits and may be negative, as ticks do. All are kept.
    is_wide: bool = False

    @property
    def count_bytes(self) -> int:
        return 8 if self.is_wide else TRIANGLE_BYTES


class Counter(ABC):
    """One task's counts. Both methods yield (reducer, counts) for whatever is ready to be sent."""

    @abstractmethod
    def add(self, batches: Iterable[Any]) -> Iterator[tuple[int, Any]]: ...

    @abstractmethod
    def close(self) -> Iterator[tuple[int, Any]]: ...


class Sum(ABC):
    """As much of a table as one pass counts."""

    table: CountPlan
    reducers: int
    # The most that one task sends.
    nbytes: int

    @abstractmethod
    def counter(self) -> Counter: ...

    @abstractmethod
    def reduce(self, sent: Iterable[Any]) -> Tally: ...


def sums_of(table: CountPlan, memory: int) -> list[Sum]:
    """A Sum for each pass that the table needs. An array that exceeds the memory is counted in stripes."""
    if table.occurring is not None:
        return [_TriplesSum(table, table.occurring, memory)]
    stripe = memory // table.count_bytes
    if table.size > _MOST_PASSES * stripe:
        raise CandidatesDoNotFitError.of(
            f"An array of {table.size:,} counts, even in {_MOST_PASSES} stripes,"
        )
    return [_ArraySum(table, range(at, min(at + stripe, table.size))) for at in range(0, table.size, stripe)]


class _ArraySum(Sum):
    def __init__(self, table: CountPlan, stripe: range) -> None:
        self.table, self._stripe = table, stripe
        self.reducers, self.nbytes = math.ceil(len(stripe) / _SLICE), table.count_bytes * len(stripe)

    def counter(self) -> Counter:
        return _ArrayCounter(self._stripe, self.table)

    def reduce(self, sent: Iterable[tuple[int, np.ndarray]]) -> Tally:
        start, totals = 0, np.zeros(min(_SLICE, len(self._stripe)), np.int64)
        for start, piece in sent:  # noqa: B007
            totals[: len(piece)] += piece
        occurred = np.flatnonzero(totals)
        return Tally(start + occurred, totals[occurred])


class _ArrayCounter(Counter):
    def __init__(self, stripe: range, table: CountPlan) -> None:
        self._stripe, self._table = stripe, table
        self._counts: np.ndarray = np.zeros(len(stripe), np.int64 if table.is_wide else np.uint32)

    def add(self, batches: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        start, stop = self._stripe.start, self._stripe.stop
        for keys in batches:
            if isinstance(keys, Filled):
                self._counts += keys.counts[start:stop]
            elif isinstance(keys, Tally):
                inside = (keys.keys >= start) & (keys.keys < stop)
                self._counts[keys.keys[inside] - start] += keys.counts[inside].astype(self._counts.dtype)
            else:
                add_keys(self._counts, start, keys)
        return iter(())

    def close(self) -> Iterator[tuple[int, Any]]:
        for reducer, at in enumerate(range(0, len(self._counts), _SLICE)):
            piece = self._counts[at : at + _SLICE]
            piece = piece.clip(0, self._table.least) if self._table.capped else piece
            yield reducer, (self._stripe.start + at, piece if self._table.is_wide else narrowed(piece))


class _TriplesSum(Sum):
    """Counts the keys that occur in a hash table. Each reducer's share of them is a stripe that fits."""

    def __init__(self, table: CountPlan, occurring: int, memory: int) -> None:
        self.table, self._memory, self.nbytes = table, memory, occurring * TRIPLE_BYTES // 2
        self.reducers = math.ceil(2 * occurring * TRIPLE_BYTES / memory) or 1

    def counter(self) -> Counter:
        return _TriplesCounter(Triples(self._memory), self.reducers)

    def reduce(self, sent: Iterable[Tally]) -> Tally:
        total = Triples(math.inf)
        for _ in total.add(sent):
            raise AssertionError("A table with no limit is never full.")
        return total.tally()


class _TriplesCounter(Counter):
    def __init__(self, triples: Triples, reducers: int) -> None:
        self._triples, self._reducers = triples, reducers

    def add(self, batches: Iterable[Any]) -> Iterator[tuple[int, Any]]:
        return (share for full in self._triples.add(batches) for share in self._dealt(full))

    def close(self) -> Iterator[tuple[int, Any]]:
        return self._dealt(self._triples.tally())

    def _dealt(self, tally: Tally) -> Iterator[tuple[int, Tally]]:
        for reducer, rows in groups((mixed(tally.keys) >> 32) % self._reducers):
            yield reducer, Tally(narrowed(tally.keys[rows]), narrowed(tally.counts[rows]))
