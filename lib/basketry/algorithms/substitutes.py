"""Substitutes: sum up each customer's habits, and judge each category's pairs in one task."""

import functools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from basketry.core.customers import Purchases
from basketry.core.items.blocks import Block, Fingerprint
from basketry.core.substitutes.counter import avoiding_pairs
from basketry.core.substitutes.judge import Judge
from basketry.core.substitutes.strata import Habits
from basketry.engine import Stream
from basketry.errors import LimitError
from basketry.passes.chunks import Received, exchange, fitting_groups
from basketry.passes.columns.customers import Sales, by_customer
from basketry.passes.counting import Blocks
from basketry.passes.job import Job

# What a task needs for each item of its baskets: in a basket, a stratum and a customer, with their indexes.
_BYTES_PER_CELL = 48


def substitutes(job: Job, judge: Judge, sizes: np.ndarray) -> Stream[pa.RecordBatch]:
    """`sizes` are those of the baseline's bands."""
    group_of, reach = _groups(job, judge), judge.reach()
    tasks = int(group_of.max(initial=0)) + 1
    shared = Habits.join([])
    if not judge.has_customers:
        shared = shared._replace(strata=judge.size_strata(sizes))

    def deal(block: tuple[Fingerprint, Habits]) -> Iterator[tuple[int, Habits]]:
        return ((group, block[1].about(group_of == group)) for group in range(tasks))

    def judged(received: Received) -> Iterator[pa.RecordBatch]:
        own = group_of == received.number
        habits, items = Habits.join([shared.about(own), *received.pieces]), np.flatnonzero(own & judge.chosen)
        return map(judge.rows, avoiding_pairs(habits, items, reach, judge.wanted.min_count))

    return exchange(job, _habits(job, judge), deal, tasks).flat_map(judged)


def _groups(job: Job, judge: Judge) -> np.ndarray:
    """The task of each id, or -1 if nothing is asked about its category."""
    engine, category_of = job.engine, judge.category_of
    cells = np.bincount(category_of, judge.members.counts[judge.member_of]).astype(np.int64)
    is_asked = (np.bincount(category_of, judge.chosen) > 0) & (np.bincount(category_of) > 1)
    capacity, group_of = engine.task_memory // _BYTES_PER_CELL, np.full(len(cells), -1)
    if not is_asked.any():
        return group_of[category_of]
    if (largest := cells[is_asked].max()) > capacity * (engine.cores if engine.shares_memory else 1):
        raise LimitError(
            f"One category has {largest:,} sales, which do not fit in a task. Give --within a column with "
            "smaller categories, or raise --task-memory on Spark and --memory otherwise."
        )
    group_of[is_asked] = fitting_groups(np.minimum(cells[is_asked], capacity), capacity, job.cores)
    return group_of[category_of]


def _habits(job: Job, judge: Judge) -> Blocks:
    """(fingerprint, Habits)"""
    members, category_of, ids = judge.members, judge.category_of, np.argsort(judge.member_of)

    def sales(block: Block) -> tuple[Fingerprint, Sales]:
        baskets = members.purchases_of(block).baskets.recode(ids)
        return block.stats.fingerprint, (Purchases(baskets), block.customers)

    blocks = job.dataset.blocks.map(sales)
    if not judge.has_customers:
        return blocks.map(lambda block: (block[0], Habits.of_baskets(block[1][0].baskets, category_of)))
    habits = functools.partial(
        Habits.of_customers, category_of=category_of, segment_of=members.segments[judge.member_of]
    )
    # Sorting a task's baskets takes about twice the room that counting them does.
    return by_customer(job, blocks, 2 * (job.items + job.baskets)).map(
        lambda each: (each[0], habits(each[1]))
    )
