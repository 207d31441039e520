"""Companions: item by item, count what shares its baskets, and keep the best. No place holds all pairs.

One pass counts each item in the baskets of each size. A second brings every item's baskets to it: threads
share one copy, and on Spark each group of items receives its own. An item with more baskets than a task
can hold is counted where they are, and its group receives the counts.
"""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.companions.counter import SUMS, PairCounter, PairCounts
from basketry.core.companions.judge import Judge
from basketry.core.customers import Purchases
from basketry.core.items.blocks import Block, Fingerprint
from basketry.core.sets import NO_ITEM, groups
from basketry.engine import Stream
from basketry.passes.chunks import Received, even_groups, exchange, fitting_groups
from basketry.passes.columns.customers import Sales, by_customer
from basketry.passes.counting import Blocks
from basketry.passes.job import Job

# What a task needs for each item of its baskets: the pieces, the joined baskets, their layout and customers.
_BYTES_PER_CELL = 24
# Its ticks are held as often.
_BYTES_PER_VALUED_CELL = 48
_SHARES_PER_THREAD = 16


class Groups(NamedTuple):
    group_of: np.ndarray  # for each id, or NO_ITEM if its companions are not wanted
    is_large: np.ndarray  # whether its baskets exceed a task


def companions(job: Job, judge: Judge, chosen: np.ndarray) -> Stream[pa.RecordBatch]:
    """The rows for the chosen members."""
    fits = min(judge.members.loads[chosen].sum(), _cells(job, judge)) <= _capacity(job, judge)
    plan = on_shared_baskets if job.engine.shares_memory and fits else in_groups
    return plan(job, judge, chosen).map(judge.rows)


def on_shared_baskets(job: Job, judge: Judge, chosen: np.ndarray) -> Stream[PairCounts]:
    """Threads count in one copy of the baskets, and draw items until none is left."""
    members, min_count = judge.members, judge.wanted.min_count
    parts = _purchases(job, judge, chosen).collect()
    counter = PairCounter(Purchases.join(purchases for _, purchases in parts), members.size)
    items = np.flatnonzero(chosen)[np.argsort(-members.loads[chosen], kind="stable")]
    step = min(len(items), _SHARES_PER_THREAD * job.cores)
    shares = iter([items[start::step] for start in range(step)])
    threads = job.engine.over([[thread] for thread in range(job.cores)])
    return threads.flat_map(lambda _: counter.count(shares, min_count))


def in_groups(job: Job, judge: Judge, chosen: np.ndarray) -> Stream[PairCounts]:
    plan = _plan(job, judge, chosen)
    job.run_log.details["groups"] = tasks = int(plan.group_of.max(initial=0)) + 1
    received = exchange(job, _purchases(job, judge, chosen), functools.partial(_deal, plan), tasks)
    return received.flat_map(functools.partial(_count_group, plan, judge.wanted.min_count))


def _plan(job: Job, judge: Judge, chosen: np.ndarray) -> Groups:
    members, capacity = judge.members, job.engine.task_memory // _cell_bytes(judge)
    group_of, is_large = np.full(members.size, NO_ITEM), np.zeros(members.size, bool)
    if chosen.any() and _cells(job, judge) <= capacity:
        group_of[chosen] = even_groups(members.loads[chosen], min(job.cores, chosen.sum()))
    elif chosen.any():
        # A large item costs its group one row of counts.
        is_large = chosen & (members.loads > capacity)
        sizes = np.where(is_large, min(members.size, capacity), members.loads)
        group_of[chosen] = fitting_groups(sizes[chosen], capacity, job.cores)
    return Groups(group_of, is_large)


def _deal(plan: Groups, block: tuple[Fingerprint, Purchases]) -> Iterator[tuple[int, Any]]:
    """Purchases -> (group, those with one of its items), and (group, the PairCounts of one large item)."""
    purchases, owners = block[1], block[1].baskets.owners
    receivers = np.where(plan.is_large, NO_ITEM, plan.group_of) + 1
    for shifted, entries in groups(receivers[purchases.baskets.items]):
        if shifted:
            rows = owners[entries]
            yield shifted - 1, purchases.take(rows[np.diff(rows, prepend=-1) != 0])
    if len(large := np.flatnonzero(plan.is_large)):
        for pairs in PairCounter(purchases, len(plan.group_of)).count(large[:, np.newaxis], 1):
            yield int(plan.group_of[pairs.items[0]]), pairs


def _count_group(plan: Groups, min_count: int, received: Received) -> Iterator[PairCounts]:
    size, own = len(plan.group_of), plan.group_of == received.number
    sums = {item: np.zeros((SUMS, size), np.int64) for item in np.flatnonzero(own & plan.is_large).tolist()}

    def purchases() -> Iterator[Purchases]:
        for piece in received.pieces:
            if isinstance(piece, Purchases):
                yield piece
            else:
                sums[piece.items[0]][:, piece.companions.items] += piece.sums

    counter = PairCounter(Purchases.join(purchases()), size)
    yield from counter.count([np.flatnonzero(own & ~plan.is_large)], min_count)
    for item, row in sums.items():
        yield PairCounts.of_row(item, row, min_count)


def _purchases(job: Job, judge: Judge, chosen: np.ndarray) -> Blocks:
    """(fingerprint, Purchases), with only the baskets that hold a chosen item."""
    members, has_customers = judge.members, judge.has_customers
    money = judge.money if judge.wanted.value else None
    is_narrowed = chosen.sum() < members.is_item.sum()

    def wanted(block: Block) -> tuple[Fingerprint, Sales]:
        purchases, customers = members.purchases_of(block, money), block.customers
        if is_narrowed:
            rows = np.flatnonzero(purchases.baskets.sums(chosen[purchases.baskets.items]))
            purchases, customers = purchases.take(rows), None if customers is None else customers.take(rows)
        return block.stats.fingerprint, (purchases, customers)

    blocks = job.dataset.blocks.map(wanted)
    if has_customers:
        return by_customer(job, blocks, _cells(job, judge))
    return blocks.map(lambda block: (block[0], block[1][0]))


def _cells(job: Job, judge: Judge) -> int:
    """Those of a layout of all the baskets."""
    return int(judge.members.counts.sum()) + job.baskets


def _capacity(job: Job, judge: Judge) -> int:
    """The cells that all threads have room for together."""
    return min(job.engine.task_memory * job.cores // _cell_bytes(judge), 2**31 - 2)


def _cell_bytes(judge: Judge) -> int:
    return _BYTES_PER_VALUED_CELL if judge.wanted.value else _BYTES_PER_CELL
