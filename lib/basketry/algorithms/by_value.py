"""The itemsets that are worth the most (high-utility itemsets). The search is split as projection's is."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from basketry.algorithms import planner
from basketry.algorithms.projection import group_count, plan_groups, roots_of_group, shares_of
from basketry.core.items.blocks import Fingerprint
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.core.sets import numbering
from basketry.core.value.itemsets import ValuedItemsets
from basketry.core.value.miner import BYTES_PER_ITEM, Limits, ValueMiner, highest, valued_prefixes
from basketry.core.value.money import MOST_TICKS, ValuedBaskets
from basketry.engine import Stream
from basketry.engine.threads import Threads
from basketry.passes.chunks import Received, exchange
from basketry.passes.columns.values import ValuedParts, ticks_of_sets
from basketry.passes.itemsets import MinedItemsets
from basketry.passes.job import Job

# Any machine has so much for a thread's projections.
_LEAST_MEMORY = 2**26


class Share(NamedTuple):
    """One task's part of the search."""

    number: int
    miner: ValueMiner
    # Its roots, for each of two searches. Threads draw from the same ones.
    roots: tuple[Iterator[np.ndarray], Iterator[np.ndarray]]


class Tasks(NamedTuple):
    shares: Callable[[], Stream[Share]]
    # The sets on which the search was split, which no task finds.
    split: ValuedItemsets


def by_value(job: Job, parts: ValuedParts, counted: Lengths) -> tuple[MinedItemsets, float | None]:
    """The valuable itemsets, and the least value that was asked of them, if any.

    Only sets of the `counted` lengths count towards --top-k.
    """
    search, money = job.search, job.dataset.stats.money
    min_value = -MOST_TICKS if search.min_value is None else money.ticks_to_reach(search.min_value)
    find = _search if search.kind == "all" and job.is_root.any() else _filter
    found, reached = find(job, parts, counted, min_value)
    if reached > min_value:
        return replace(found, money=money), reached / 10**money.decimals
    return replace(found, money=money), None if search.min_value is None else float(search.min_value)


def flood(job: Job) -> str:
    """Says why too many itemsets are valuable, and what would work."""
    ties = ", with the ties of --top-k" if job.search.top_k else ""
    return (
        f"More than {job.tuning.max_results:,} itemsets (--max-results) are valuable enough{ties}. Every "
        f"large subset of a dear basket is, and the longest has {job.dataset.stats.longest:,} items.\n"
        f"  A --min-count above {job.min_count:,} keeps only the sets that more baskets share.\n"
        "  A higher --min-value, --max-length, or --max-basket-size for long baskets, also gives fewer."
    )


def _search(job: Job, parts: ValuedParts, counted: Lengths, min_value: int) -> tuple[MinedItemsets, int]:
    memory = max(job.engine.task_memory, _LEAST_MEMORY)
    limits = Limits(job.vocabulary.min_counts, job.lengths, job.tuning.max_results, memory)
    is_shared = job.engine.shares_memory and job.tasks_for(BYTES_PER_ITEM) <= job.cores
    tasks = _on_shared_baskets(job, parts) if is_shared else _in_groups(job, parts)
    if job.search.top_k:
        # More sets than may be listed end the run later, and must not fill the memory before.
        k = min(job.search.top_k, limits.max_results + 1)
        with job.run_log.timed("Find the least value of the top sets"):
            min_value = _kth(
                _best_values(tasks, limits._replace(lengths=counted), k, min_value), k, min_value
            )
    split = tasks.split.reaching(job.lengths, min_value)

    def mine(share: Share) -> Iterator[CompactItemsets]:
        yield from share.miner.mine(limits, min_value, share.roots[0])
        if share.number == 0 and split.sets.size:
            yield split

    with job.run_log.timed("Search by value") as this:
        found = MinedItemsets.searched(lambda: tasks.shares().flat_map(mine), job.lengths, limits.max_results)
        this.survivors = found.itemset_count.rows
    return found, min_value


def _filter(job: Job, parts: ValuedParts, counted: Lengths, min_value: int) -> tuple[MinedItemsets, int]:
    """Whether a set is closed, maximal or a generator depends on counts alone, so those are mined first."""
    found, _, _ = planner.find(replace(job, tuning=replace(job.tuning, algorithm="projection")))
    try:
        job.check_fits(int(found.itemset_count.nbytes), f"The itemsets of --kind {job.search.kind}")
        sets, freq = found.collect()
    finally:
        found.release()
    with job.run_log.timed("Sum the values", sets.size):
        valued = ValuedItemsets.made(sets, freq, ticks_of_sets(job, sets, parts))
    if job.search.top_k:
        min_value = _kth([valued.reaching(counted, min_value).ticks], job.search.top_k, min_value)
    kept: Stream[CompactItemsets] = job.engine.over([[valued.reaching(job.lengths, min_value)]])
    found = MinedItemsets.cached(kept, job.lengths, job.tuning.max_results)
    return found, min_value


def _best_values(tasks: Tasks, limits: Limits, k: int, min_value: int) -> list[np.ndarray]:
    """Arrays that hold the k highest values. Items and pairs go first, which gives the rest a floor."""
    (least, most), floor = limits.lengths, np.array([min_value])
    stages = Lengths(least, min(most, 2)), Lengths(max(least, 3), most)

    def best(share: Share) -> Iterator[np.ndarray]:
        for lengths, roots in zip(stages, share.roots, strict=True):
            if lengths.least <= lengths.most:
                yield share.miner.best(limits._replace(lengths=lengths), k, floor, roots)

    return [*tasks.shares().flat_map(best).collect(), tasks.split.reaching(limits.lengths, min_value).ticks]


def _kth(values: list[np.ndarray], k: int, if_fewer: int) -> int:
    best = highest(values, k)
    return int(best.min()) if len(best) == k else if_fewer


def _on_shared_baskets(job: Job, parts: ValuedParts) -> Tasks:
    miner = ValueMiner([valued for _, valued in parts.collect()], job.order, each=Threads(job.cores).map)
    dealt = shares_of(miner.most_promising_first(np.flatnonzero(job.is_root)), job.cores)

    def shares() -> Stream[Share]:
        roots = iter(dealt), iter(dealt)
        return job.engine.over([[Share(thread, miner, roots)] for thread in range(job.cores)])

    return Tasks(shares, ValuedItemsets.none())


def _in_groups(job: Job, parts: ValuedParts) -> Tasks:
    order, (branches, split) = job.order, plan_groups(job, BYTES_PER_ITEM)
    ranks, groups = numbering(order, len(order)), group_count(branches)

    def deal(part: tuple[Fingerprint, ValuedBaskets]) -> Iterator[tuple[int, ValuedBaskets]]:
        for prefix, group_of in branches:
            yield from valued_prefixes(part[1], prefix, ranks, group_of)

    def share(received: Received) -> Share:
        prefix, roots = roots_of_group(branches, order, received.number)
        miner = ValueMiner(list(received.pieces), order, prefix)
        roots = miner.most_promising_first(roots)
        return Share(received.number, miner, (iter([roots]), iter([roots])))

    ticks = ticks_of_sets(job, split.sets, parts) if split.size else np.empty(0, np.int64)
    return Tasks(lambda: exchange(job, parts, deal, groups).map(share), ValuedItemsets.made(*split, ticks))
