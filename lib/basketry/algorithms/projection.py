"""Projection (the idea of PFP and Dist-Eclat): split the search, not the baskets.

Each itemset belongs to its least frequent item, its root. Roots are dealt to groups of about equal
cost, each group receives the basket prefixes that its roots need, and mines them at the true
threshold. There are no candidates, and the results stay on the executors.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.miner import BYTES_PER_ITEM, Miner, Wanted
from basketry.core.miner.compact import CompactItemsets
from basketry.core.miner.forecasting import with_forecast
from basketry.core.miner.projections import holding, prefixes, projection_sizes
from basketry.core.sets import NO_ITEM, Itemsets, Sets, numbering
from basketry.engine import Stream
from basketry.engine.threads import Threads
from basketry.errors import LimitError
from basketry.passes.chunks import Chunk, even_groups, fitting_groups, gather
from basketry.passes.counting import count_arrays
from basketry.passes.itemsets import MinedItemsets, Searching
from basketry.passes.job import Job, RankedBlock

_MOST_PREFIXES = 2_000
_SHARES_PER_THREAD = 16
_MOST_COPYING = 1.8


class Branch(NamedTuple):
    """The sets that are `prefix` plus a set with one of the roots. `group_of` has each root's group."""

    prefix: tuple[int, ...]
    group_of: np.ndarray


def projection(job: Job) -> MinedItemsets:
    with job.run_log.timed("Mine the projections") as this:
        plan = on_shared_baskets if job.engine.shares_memory and job.fits_one_miner else in_groups
        found = MinedItemsets.searched(plan(job), job.lengths, job.tuning.max_results)
        this.survivors = found.itemset_count.rows
    return found


def on_shared_baskets(job: Job) -> Searching:
    """Threads need no groups: they search one copy of the baskets, and draw roots until none is left."""
    order, limit = job.order, job.tuning.max_results
    wanted = Wanted(job.vocabulary.min_counts, job.search.kind, job.shortest, job.lengths.most)
    miner = Miner([part.baskets for part in job.parts.collect()], order, len(order), Threads(job.cores).map)
    all_roots = order[job.is_root[order]]

    def search() -> Stream[CompactItemsets]:
        roots = reversed(shares_of(all_roots, job.cores))

        def mine(thread: int) -> Iterator[CompactItemsets]:
            if thread:
                return miner.search(wanted).run(roots)
            return with_forecast(miner, wanted, roots, all_roots, limit)

        return job.engine.over([[thread] for thread in range(job.cores)]).flat_map(mine)

    return search


def shares_of(roots: np.ndarray, threads: int) -> list[np.ndarray]:
    count = min(len(roots), _SHARES_PER_THREAD * threads)
    return [roots[start::count] for start in range(count)]


def in_groups(job: Job) -> Searching:
    kind, order, shortest, most = job.search.kind, job.order, job.shortest, job.lengths.most
    ranks, min_counts, whole = (
        numbering(order, len(order)),
        job.vocabulary.min_counts,
        _needs_whole_baskets(job),
    )
    limit, (branches, split) = job.tuning.max_results, plan_groups(job, BYTES_PER_ITEM)

    def deal(part: RankedBlock) -> Iterator[tuple[int, Sets]]:
        for prefix, group_of in branches:
            yield from prefixes(holding(part.baskets, prefix, len(order)), ranks, group_of, whole)

    def mine(chunk: Chunk) -> Iterator[CompactItemsets]:
        prefix, roots = roots_of_group(branches, order, chunk.number)
        miner, given = Miner(chunk.baskets, order, len(order)), len(prefix)
        wanted = Wanted(min_counts, kind, shortest - given, most - given)
        for families in with_forecast(miner, wanted, iter([roots]), roots, limit):
            yield families.prefixed(prefix)
        if chunk.number == 0 and split.size:
            yield CompactItemsets.of(split)

    return lambda: gather(job, deal, group_count(branches)).flat_map(mine)


def plan_groups(job: Job, bytes_per_item: int) -> tuple[list[Branch], Itemsets]:
    """The branches for a miner that needs so many bytes, and the itemsets that became their prefixes."""
    fits = job.tasks_for(bytes_per_item) <= 1
    branches, split = (
        plan_in_memory(job) if fits else plan_by_size(job, job.engine.task_memory // bytes_per_item)
    )
    job.run_log.details["groups"] = group_count(branches)
    return branches, split


def group_count(branches: list[Branch]) -> int:
    return max([1] + [int(branch.group_of.max()) + 1 for branch in branches])


def roots_of_group(
    branches: list[Branch], order: np.ndarray, group: int
) -> tuple[tuple[int, ...], np.ndarray]:
    """A group belongs to one branch. This is its prefix, and the group's roots in it."""
    for prefix, group_of in branches:
        if len(roots := order[group_of[order] == group]):
            return prefix, roots
    return (), order[:0]


def plan_in_memory(job: Job) -> tuple[list[Branch], Itemsets]:
    """Groups of about equal cost, when any group would fit in a task."""
    counts, order = job.vocabulary.counts, job.order
    # A root's baskets, times the items that come before it in a typical one.
    costs = np.empty(len(order))
    costs[order] = counts[order] * np.cumsum(counts[order], dtype=float)
    roots, group_of = job.is_root, np.full(len(order), NO_ITEM)
    group_of[roots] = even_groups(costs[roots], min(worthwhile_groups(job), roots.sum()))
    return [Branch((), group_of)], Itemsets.join([])


def plan_by_size(job: Job, capacity: int) -> tuple[list[Branch], Itemsets]:
    """Groups of at most `capacity` items. A root that alone does not is split on longer prefixes.

    Also returns the itemsets that became such prefixes, since no group mines them.
    """
    vocabulary, ranks = job.vocabulary, numbering(job.order, job.vocabulary.size)
    branches, split, groups, prefix_count = [], [], 0, 0
    pending: dict[tuple[int, ...], int] = {(): job.baskets}
    while pending:
        measured, pending = _measure(job, list(pending), ranks, pending), {}
        for prefix, freq, counts, sizes in measured:
            frequent = counts >= vocabulary.min_counts
            if prefix and _is_of_kind(job.search.kind, freq, counts, frequent):
                split.append(Itemsets(Sets.of_rows(np.sort([prefix])), np.array([freq])))
            roots = (
                frequent
                & (ranks < ranks[prefix[-1]] if prefix else job.is_root)
                & (len(prefix) < job.lengths.most)
            )
            pending |= {
                (*prefix, int(root)): int(counts[root]) for root in np.flatnonzero(roots & (sizes > capacity))
            }
            if (fitting := roots & (sizes <= capacity)).any():
                group_of = np.full(len(ranks), NO_ITEM)
                group_of[fitting] = groups + fitting_groups(
                    sizes[fitting], capacity, 1 if prefix else worthwhile_groups(job)
                )
                branches.append(Branch(prefix, group_of))
                groups = group_of.max() + 1
        if (prefix_count := prefix_count + len(pending)) > _MOST_PREFIXES:
            raise LimitError(
                f"The baskets of more than {_MOST_PREFIXES:,} itemsets do not fit in --task-memory. "
                "Raise it, or try --algorithm son, which splits the baskets instead."
            )
    job.run_log.details["split_prefixes"] = prefix_count
    return branches, Itemsets.join(split)


def _measure(
    job: Job, wanted: list[tuple[int, ...]], ranks: np.ndarray, freqs: dict[tuple[int, ...], int]
) -> Iterator[tuple[tuple[int, ...], int, np.ndarray, np.ndarray]]:
    """For each prefix, among the baskets that hold it: each item's count, and the size of its projection."""
    size, whole = len(ranks), _needs_whole_baskets(job)

    def measures(baskets: Sets) -> Iterator[np.ndarray]:
        for prefix in wanted:
            held = holding(baskets, prefix, size)
            yield np.bincount(held.items, minlength=size)
            yield projection_sizes(held, ranks, whole)

    with job.run_log.timed("Measure the projections"):
        sums = count_arrays(job, measures, 2 * len(wanted), size)
    return ((prefix, freqs[prefix], next(sums), next(sums)) for prefix in wanted)


def worthwhile_groups(job: Job) -> int:
    """A group for each core, unless that would copy the baskets about twice as much as two do."""
    counts = job.dataset.stats.lengths
    # Each length of basket, with only its share of frequent items.
    lengths = np.arange(len(counts))[counts > 0] * job.items / max(job.dataset.stats.items, 1)

    def copied(groups: int) -> float:
        """A group gets a basket if it has a root there, but not the items after the last such root."""
        missed = (1 - 1 / groups) ** lengths
        cut = 0 if _needs_whole_baskets(job) else (groups - 1) * (1 - missed) - lengths * missed
        return float(groups * counts[counts > 0] @ ((lengths + 1) * (1 - missed) - cut))

    groups = min(2, job.cores)
    while groups < job.cores and copied(groups + 1) <= _MOST_COPYING * copied(2):
        groups += 1
    return groups


def _needs_whole_baskets(job: Job) -> bool:
    """Whether a set is closed or maximal also depends on the items after its root."""
    return job.search.kind in ("closed", "maximal")


def _is_of_kind(kind: str, freq: int, extension_counts: np.ndarray, frequent: np.ndarray) -> bool:
    return not {"closed": extension_counts == freq, "maximal": frequent}.get(kind, np.zeros(1, bool)).any()
