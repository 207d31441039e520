"""The counting pass. Map: each task fills its tables from its blocks. Reduce: sum them, slice by slice."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from basketry.core.counting.counter import Trie
from basketry.core.counting.pairs import Tally
from basketry.core.items.blocks import Fingerprint
from basketry.core.sets import Itemsets, Sets
from basketry.engine import Stream
from basketry.errors import CandidatesDoNotFitError
from basketry.passes.counting.sums import CountPlan, Sum, sums_of
from basketry.passes.dataset import FingerprintSum, check_unchanged
from basketry.passes.job import Job

Blocks = Stream[tuple[Fingerprint, Any]]
# If the tasks send no more than this in all, the driver adds it up, which spares a shuffle and a stage.
_MOST_SUMMED_ON_DRIVER = 2**24


class Seen(NamedTuple):
    """What a table held before the sums under its least count were dropped."""

    keys: int
    total: int


class Slice(NamedTuple):
    """One reducer's part of a summed table."""

    table: int
    kept: Any
    seen: Seen


def count(job: Job, table: CountPlan, blocks: Blocks | None = None) -> tuple[Tally, Seen]:
    """The keys that reach the table's least count, in order."""
    return count_together(job, [table], blocks)[0]


def count_together(
    job: Job, tables: Sequence[CountPlan], blocks: Blocks | None = None
) -> list[tuple[Tally, Seen]]:
    """Several tables, each with keys of its own, in one pass."""
    most = job.budget // 16
    slices = summed(job, tables, lambda tally: tally if len(tally.keys) <= most else None, blocks)
    if sum(most + 1 if each.kept is None else len(each.kept.keys) for each in slices) > most:
        raise CandidatesDoNotFitError.of("The frequent sets of one pass")
    return [_joined([each for each in slices if each.table == table]) for table in range(len(tables))]


def count_arrays(
    job: Job, arrays_of: Callable[[Sets], Iterable[np.ndarray]], rows: int, width: int
) -> Iterator[np.ndarray]:
    """Sum, over the blocks, each of the `rows` arrays of `width` counts that `arrays_of` makes of one."""

    def keys(baskets: Sets) -> Iterator[Tally]:
        for row, counts in enumerate(arrays_of(baskets)):
            yield Tally(row * width + np.flatnonzero(counts), counts[counts > 0])

    tally, _ = count(job, CountPlan(keys, rows * width, occurring=rows * width))

    def row_of(start: int, stop: int) -> np.ndarray:
        sums = np.zeros(width, np.int64)
        sums[tally.keys[start:stop] % width] = tally.counts[start:stop]
        return sums

    return itertools.starmap(
        row_of, itertools.pairwise(np.searchsorted(tally.keys, width * np.arange(rows + 1)))
    )


def count_sets(job: Job, candidates: Sets) -> np.ndarray:
    """The freq of each candidate. Those that cannot be sent at once are counted in stripes."""
    freq = np.zeros(candidates.size, np.int64)
    stripe = math.ceil(candidates.size / max(1, math.ceil(candidates.nbytes / job.budget)))
    for start in range(0, candidates.size, max(stripe, 1)):
        tally, _ = count(job, set_table(job, candidates.slice(start, start + stripe)))
        freq[start + tally.keys] = tally.counts
    return freq


def set_table(job: Job, candidates: Sets, least: int = 1) -> CountPlan:
    """Counts each candidate under the number of its row."""
    trie, size = Trie.of(candidates, job.vocabulary.counts), candidates.size
    return CountPlan(lambda baskets: [Tally(np.arange(size), trie.freq_in(baskets))], size, least=least)


def frequent_among(job: Job, candidates: Iterable[Sets]) -> tuple[Itemsets, int]:
    """Count as many candidates in a pass as fit. Returns the frequent ones, and how many were tried."""
    frequent, tried = Itemsets.join([]), 0
    for sets in in_stripes(candidates, job.budget):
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


def summed(
    job: Job, tables: Sequence[CountPlan], keep: Callable[[Tally], Any], blocks: Blocks | None = None
) -> list[Slice]:
    """The summed tables in slices. `keep` makes what the caller gets of a slice's keys and counts."""
    memory, slices = job.engine.task_memory // 2, []
    for stripes in itertools.zip_longest(*(sums_of(table, memory) for table in tables)):
        sums = {table: each for table, each in enumerate(stripes) if each is not None}
        reducers = [(table, reducer) for table, each in sums.items() for reducer in range(each.reducers)]
        sent = (blocks or job.parts).pipe(partial(_map, sums, {key: at for at, key in enumerate(reducers)}))
        reduce, nbytes = partial(_reduce, sums, keep), sum(each.nbytes for each in sums.values())
        if job.dataset.tasks * nbytes <= min(job.budget, _MOST_SUMMED_ON_DRIVER):
            pairs = sent.collect()
            received = ((value for to, value in pairs if to == at) for at in range(len(reducers)))
            reduced = [part for values in received for part in reduce(values)]
        else:
            reduced = sent.shuffle(len(reducers)).pipe(reduce).collect()
        for fingerprint, part in reduced:
            check_unchanged(fingerprint, job.dataset.stats.fingerprint)
            slices.append(part)
    return slices


def _map(
    sums: dict[int, Sum], reducers: dict[tuple[int, int], int], blocks: Iterator[tuple[Fingerprint, Any]]
) -> Iterator[tuple[int, tuple[Fingerprint, int, Any]]]:
    """(fingerprint, block) -> (reducer, (fingerprint, table, counts)). The fingerprint is sent last."""
    fingerprints, counters = FingerprintSum(), {table: each.counter() for table, each in sums.items()}
    for block in itertools.chain(fingerprints.of(blocks), [None]):
        for table, counter in counters.items():
            for reducer, counts in (
                counter.close() if block is None else counter.add(sums[table].table.keys(block))
            ):
                yield reducers[table, reducer], (Fingerprint(), table, counts)
    for (table, _), reducer in reducers.items():
        yield reducer, (fingerprints.total, table, None)


def _reduce(
    sums: dict[int, Sum], keep: Callable[[Tally], Any], sent: Iterator[tuple[Fingerprint, int, Any]]
) -> Iterator[tuple[Fingerprint, Slice]]:
    """(fingerprint, table, counts) -> the fingerprint of all the blocks, and a Slice of that one table."""
    first, fingerprints = next(sent), FingerprintSum()
    table, marked = (
        first[1],
        ((fingerprint, counts) for fingerprint, _, counts in itertools.chain([first], sent)),
    )
    keys, counts = sums[table].reduce(counts for counts in fingerprints.of(marked) if counts is not None)
    kept = (counts >= sums[table].table.least) | sums[table].table.is_wide
    yield (
        fingerprints.total,
        Slice(table, keep(Tally(keys[kept], counts[kept])), Seen(len(keys), int(counts.sum()))),
    )


def _joined(slices: list[Slice]) -> tuple[Tally, Seen]:
    keys, counts = np.hstack([np.empty((2, 0), np.int64), *(each.kept for each in slices)])
    order = np.argsort(keys, kind="stable")
    seen = Seen(sum(each.seen.keys for each in slices), sum(each.seen.total for each in slices))
    return Tally(keys[order], counts[order]), seen
