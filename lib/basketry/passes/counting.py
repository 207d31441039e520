"""One counting pass: each task fills one table, and the executors sum its slices."""

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from basketry.core.counting.counter import Trie
from basketry.core.counting.pairs import TRIANGLE_BYTES, TRIPLE_BYTES, Tally, Triples, add_keys
from basketry.core.hashing import mixed
from basketry.core.items.blocks import Fingerprint
from basketry.core.sets import Itemsets, Sets, groups, narrowed
from basketry.engine import Stream
from basketry.errors import CandidatesDoNotFitError
from basketry.passes.dataset import FingerprintSum, check_unchanged
from basketry.passes.job import Job

_SLICE = 2**22
_MOST_PASSES = 200

# Keys to count: each once, or a Tally of different keys with their counts.
Keys = Callable[[Any], Iterable[np.ndarray | Tally]]


class Table(NamedTuple):
    """What to count: keys below `size`, from the baskets of each block."""

    keys: Keys
    size: int
    # If set, the table is triples, and at most this many different keys occur. Otherwise it is an array.
    occurring: int | None = None
    # Sums below this are dropped on the executors.
    least: int = 1
    # Whether counts stop at `least`, because only reaching it matters.
    capped: bool = False


def count(job: Job, table: Table, blocks: Stream[tuple[Fingerprint, Any]] | None = None) -> tuple[Tally, int]:
    """The keys that reach the table's least count, in order, and how many keys occurred at all."""
    most = job.budget // 16
    slices = reduce_counts(job, table, lambda tally: tally if len(tally.keys) <= most else None, blocks)
    tallies = [tally for tally, _ in slices if tally is not None]
    if len(tallies) < len(slices) or sum(len(tally.keys) for tally in tallies) > most:
        raise CandidatesDoNotFitError.of("The frequent sets of one pass")
    keys, counts = np.hstack([np.empty((2, 0), np.int64), *tallies])
    order = np.argsort(keys)
    return Tally(keys[order], counts[order]), sum(occurred for _, occurred in slices)


def count_sets(job: Job, candidates: Sets) -> np.ndarray:
    """The freq of each candidate. Those that cannot be sent at once are counted in stripes."""
    freq = np.zeros(candidates.size, np.int64)
    stripe = math.ceil(candidates.size / max(1, math.ceil(2 * candidates.nbytes / job.budget)))
    for start in range(0, candidates.size, max(stripe, 1)):
        sets = candidates.slice(start, start + stripe)
        tally, _ = count(job, Table(set_keys(sets, job.vocabulary.counts), sets.size))
        freq[start + tally.keys] = tally.counts
    return freq


def frequent_among(job: Job, candidates: Iterable[Sets]) -> tuple[Itemsets, int]:
    """Count as many candidates in a pass as fit. Returns the frequent ones, and how many were tried."""
    frequent, tried = Itemsets.join([]), 0
    for sets in in_stripes(candidates, job.budget // 2):
        tried += sets.size
        counted = Itemsets(sets, count_sets(job, sets))
        frequent = Itemsets.join([frequent, counted.frequent(job.vocabulary.min_counts)])
        job.check_fits(frequent.nbytes, "The frequent sets of one pass")
    return frequent, tried


def in_stripes(batches: Iterable[Sets], budget: int) -> Iterator[Sets]:
    held: list[Sets] = []
    for batch in batches:
        if held and sum(sets.nbytes for sets in held) + batch.nbytes > budget:
            yield Sets.join(held)
            held = []
        held.append(batch)
    yield Sets.join(held)


def set_keys(candidates: Sets, item_counts: np.ndarray, first_key: int = 0) -> Keys:
    """Counts candidate i under the key `first_key + i`."""
    trie, size = Trie.of(candidates, item_counts), candidates.size
    return lambda baskets: [Tally(first_key + np.arange(size), trie.freq_in(baskets))]


def reduce_counts(
    job: Job,
    table: Table,
    finish: Callable[[Tally], Any],
    blocks: Stream[tuple[Fingerprint, Any]] | None = None,
) -> list[tuple[Any, int]]:
    """For each slice of the summed table, `finish` of it and how many of its keys occurred."""
    memory = job.engine.task_memory // 2
    passes: list[Any]
    if table.occurring is None:
        stripe = memory // TRIANGLE_BYTES
        if table.size > _MOST_PASSES * stripe:
            raise CandidatesDoNotFitError.of(
                f"An array of {table.size:,} counts, even in {_MOST_PASSES} stripes,"
            )
        passes = [
            _ArraySum(table, range(at, min(at + stripe, table.size))) for at in range(0, table.size, stripe)
        ]
    else:
        passes = [_TriplesSum(table, math.ceil(2 * table.occurring * TRIPLE_BYTES / memory) or 1, memory)]
    slices = []
    for each in passes:
        sums = (blocks or job.parts).pipe(functools.partial(_map, each)).shuffle(each.reducers)
        for fingerprint, finished, occurred in sums.pipe(functools.partial(_reduce, each, finish)).collect():
            check_unchanged(fingerprint, job.dataset.stats.fingerprint)
            slices.append((finished, occurred))
    return slices


def _map(
    summer: Any, blocks: Iterator[tuple[Fingerprint, Any]]
) -> Iterator[tuple[int, tuple[Fingerprint, Any]]]:
    fingerprints = FingerprintSum()
    for reducer, counts in summer.map(
        keys for block in fingerprints.of(blocks) for keys in summer.table.keys(block)
    ):
        yield reducer, (Fingerprint(), counts)
    for reducer in range(summer.reducers):
        yield reducer, (fingerprints.total, None)


def _reduce(
    summer: Any, finish: Callable[[Tally], Any], sent: Iterator[tuple[Fingerprint, Any]]
) -> Iterator[Any]:
    fingerprints = FingerprintSum()
    keys, counts = summer.reduce(counts for counts in fingerprints.of(sent) if counts is not None)
    kept = counts >= summer.table.least
    yield fingerprints.total, finish(Tally(keys[kept], counts[kept])), len(keys)


class _ArraySum:
    """Counts one stripe of the keys in an array."""

    def __init__(self, table: Table, stripe: range) -> None:
        self.table, self._stripe, self.reducers = table, stripe, math.ceil(len(stripe) / _SLICE)

    def map(self, batches: Iterable[np.ndarray | Tally]) -> Iterator[tuple[int, tuple[int, np.ndarray]]]:
        start, counts = self._stripe.start, np.zeros(len(self._stripe), np.uint32)
        for keys in batches:
            if isinstance(keys, Tally):
                inside = (keys.keys >= start) & (keys.keys < self._stripe.stop)
                counts[keys.keys[inside] - start] += keys.counts[inside].astype(np.uint32)
            else:
                add_keys(counts, start, keys)
        for reducer, at in enumerate(range(0, len(counts), _SLICE)):
            piece = counts[at : at + _SLICE]
            yield (
                reducer,
                (start + at, narrowed(np.minimum(piece, self.table.least) if self.table.capped else piece)),
            )

    def reduce(self, pieces: Iterable[tuple[int, np.ndarray]]) -> Tally:
        start, totals = 0, np.zeros(min(_SLICE, len(self._stripe)), np.int64)
        for start, piece in pieces:  # noqa: B007
            totals[: len(piece)] += piece
        occurred = np.flatnonzero(totals)
        return Tally(start + occurred, totals[occurred])


class _TriplesSum:
    """Counts the keys that occur in a hash table. Each reducer's share of them is a stripe that fits."""

    def __init__(self, table: Table, reducers: int, memory: int) -> None:
        self.table, self.reducers, self._memory = table, reducers, memory

    def map(self, batches: Iterable[np.ndarray | Tally]) -> Iterator[tuple[int, Tally]]:
        for keys, counts in Triples(self._memory).tallies(batches):
            for reducer, rows in groups((mixed(keys) >> 32) % self.reducers):
                yield reducer, Tally(keys[rows], counts[rows])

    def reduce(self, tallies: Iterable[Tally]) -> Tally:
        (total,) = Triples(math.inf).tallies(tallies)
        return total
