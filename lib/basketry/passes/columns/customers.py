"""The customers of itemsets and rules: how many have a basket with all the items, and how unevenly.

Baskets are dealt by customer, so that the tasks' counts add up.
"""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pyarrow as pa

from basketry.core.chance.binomial import effective_customers
from basketry.core.chance.links import with_repeats
from basketry.core.chance.searched import Searched
from basketry.core.counting.counter import Trie
from basketry.core.counting.pairs import Tally
from basketry.core.customers import Purchases
from basketry.core.hashing import label_hashes
from basketry.core.items.blocks import Block, Fingerprint
from basketry.core.ordering import distinct_rows
from basketry.core.sets import Sets, groups
from basketry.engine import Rows
from basketry.errors import LimitError
from basketry.options import RuleFilter
from basketry.passes.chunks import Received, exchange
from basketry.passes.columns.row_sets import RowSets, SetFigures, trie_of
from basketry.passes.counting import Blocks, CountPlan, count
from basketry.passes.job import Job
from basketry.passes.tables import Listed

COLUMN, EFFECTIVE = "customers", "effective_customers"
# What a task needs for each item of its baskets: as they came, joined, sorted, and laid out with customers.
_BYTES_PER_CELL = 32
# So few baskets are no danger to any task, and chance alone may deal them unevenly.
_FEW_CELLS = 2**14

# Baskets, and the customer of each or null.
Sales = tuple[Purchases, pa.Array]


def of_itemsets(job: Job, itemsets: Listed, by: str | None, min_customers: int | None) -> Listed:
    """Count the customers of each row in the baskets."""
    vocabulary, segments = job.vocabulary, job.dataset.segments() if by else None
    row_sets = RowSets(vocabulary.labels, by, segments and segments.labels)

    def sales(block: Block) -> tuple[Fingerprint, Sales]:
        baskets = row_sets.with_segments(vocabulary.baskets_of(block), block)
        return block.stats.fingerprint, (Purchases(baskets), block.customers)

    with job.run_log.timed("Count customers", itemsets.rows.size):
        sets, known = row_sets.collected(itemsets.rows, COLUMN, "freq")
        trie = trie_of(sets, vocabulary, segments)
        counted = count_customers(job, trie, known["freq"], job.dataset.blocks.map(sales))
    rows = row_sets.with_columns(itemsets.rows, SetFigures(sets, counted))
    if not min_customers:
        return itemsets._replace(rows=rows)
    return _only(rows, by, lambda batch: batch[COLUMN].to_numpy() >= min_customers)


def count_customers(job: Job, trie: Trie, freq: np.ndarray, sales: Blocks) -> dict[str, np.ndarray]:
    """Both columns for the trie's sets, whose freq is known."""
    size = 2 * len(freq)
    table = CountPlan(
        lambda each: [Tally(np.arange(size), trie.customers_in(each).ravel())], size, is_wide=True
    )
    tally, _ = count(job, table, by_customer(job, sales, job.items + job.baskets))
    sums = np.zeros(size, np.int64)
    sums[tally.keys] = tally.counts
    return {COLUMN: sums[: len(freq)], EFFECTIVE: effective_customers(freq, sums[len(freq) :])}


def of_rules(
    rules: Listed, itemsets: Rows, items: pa.Array, by: str | None, wanted: RuleFilter, searched: Searched
) -> Listed:
    """A rule has the customers of its itemset. One whose itemset had too few is not among `itemsets`."""
    row_sets = RowSets.of_table(itemsets, items, by)
    rows = row_sets.with_columns(rules.rows, row_sets.collected(itemsets, COLUMN, EFFECTIVE))
    rows = Rows(rows.batches.map(lambda batch: with_repeats(batch, searched)), rows.schema, rows.size)
    if not (wanted.min_customers or wanted.max_p_value):
        return rules._replace(rows=rows)
    least, most = wanted.min_customers or 0, float(wanted.max_p_value or 1)
    return _only(
        rows, by, lambda batch: (batch[COLUMN].to_numpy() >= least) & (batch["p_value"].to_numpy() <= most)
    )


def by_customer(job: Job, sales: Blocks, cells: int) -> Blocks:
    """(fingerprint, Sales) -> (fingerprint, Purchases). `cells` is about the items and baskets in all."""
    engine, first = job.engine, job.dataset.stats.fingerprint
    capacity = engine.task_memory // _BYTES_PER_CELL
    tasks = max(engine.cores, math.ceil(2 * cells / capacity))
    most = max(_FEW_CELLS, capacity * (engine.cores if engine.shares_memory else 1))

    def deal(block: tuple[Fingerprint, Sales]) -> Iterator[tuple[int, Sales]]:
        baskets, customers = block[1]
        nobody = customers.is_null().to_numpy(zero_copy_only=False)
        for task, rows in groups(np.where(nobody, np.arange(len(nobody)), label_hashes(customers)) % tasks):
            yield task, (baskets.take(rows), customers.take(rows))

    def grouped(received: Received) -> tuple[Fingerprint, Purchases]:
        # Each task has checked all the blocks, so one of them passes their fingerprint on.
        return first if received.number == 0 else Fingerprint(), _purchases(_at_most(received.pieces, most))

    return exchange(job, sales, deal, tasks).map(grouped)


def _at_most(pieces: Iterable[Sales], cells: int) -> list[Sales]:
    held = []
    for purchases, customers in pieces:
        held.append((purchases, customers))
        if (cells := cells - len(purchases.baskets.items) - len(customers)) < 0:
            counted = pa.chunked_array([each for _, each in held]).value_counts()
            largest = counted[int(np.argmax(counted.field("counts")))]["values"]
            raise LimitError(
                f"The baskets of the customer {largest} do not fit in --task-memory. Raise it. If that is a "
                "placeholder for unknown buyers, leave the cell empty or drop the rows with --where."
            )
    return held


def _purchases(pieces: list[Sales]) -> Purchases:
    if not pieces:
        return Purchases(Sets.join([]), np.empty(0, np.int32))
    baskets, customers = zip(*pieces, strict=True)
    numbers = np.asarray(pa.concat_arrays(customers).dictionary_encode().indices.fill_null(-1))
    # A basket with no customer has one of its own.
    numbers = np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)
    purchases = Purchases.join(baskets)._replace(customers=numbers.astype(np.int32))
    return purchases.take(np.argsort(numbers, kind="stable"))


def _only(rows: Rows, by: str | None, passes: Callable[[pa.RecordBatch], np.ndarray]) -> Listed:
    batches = rows.batches.map(lambda batch: _passing(batch, passes(batch), by))
    sizes = batches.map(lambda batch: (len(batch), batch["frequent"].true_count if by else len(batch)))
    size, passing = np.sum([(0, 0), *sizes.collect()], axis=0).tolist()
    return Listed(Rows(batches, rows.schema, size), passing)


def _passing(rows: pa.RecordBatch, passes: np.ndarray, by: str | None) -> pa.RecordBatch:
    """What passes in one segment keeps its row in each. All those rows are in one batch."""
    if not by:
        return rows.filter(passes)
    passes &= rows["frequent"].to_numpy(zero_copy_only=False)
    _, numbers = distinct_rows(pa.Table.from_batches([rows]))
    marked = pa.RecordBatch.from_arrays([*rows.columns[:-1], pa.array(passes)], schema=rows.schema)
    return marked.filter(np.bincount(numbers, passes)[numbers] > 0)
