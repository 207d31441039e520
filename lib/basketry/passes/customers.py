"""The column `customers` of itemsets and rules: how many different ones have a basket with all the items.

Baskets are dealt by customer, so that the tasks' counts add up. A segment takes part as one more item of
its baskets and of its rows.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.counting.counter import Trie
from basketry.core.counting.pairs import Tally
from basketry.core.customers import Purchases
from basketry.core.hashing import label_hashes
from basketry.core.index import FreqIndex
from basketry.core.items.blocks import Block, Fingerprint
from basketry.core.items.labels import places_in
from basketry.core.ordering import distinct_rows
from basketry.core.sets import Itemsets, Sets, groups
from basketry.engine import Rows
from basketry.errors import LimitError
from basketry.passes.chunks import Received, exchange
from basketry.passes.counting import Blocks, Table, count
from basketry.passes.job import Job
from basketry.passes.tables import Listed

COLUMN = "customers"
# What a task needs for each item of its baskets: as they came, joined, sorted, and laid out with customers.
_BYTES_PER_CELL = 32
# So few baskets are no danger to any task, and chance alone may deal them unevenly.
_FEW_CELLS = 2**14
# The least that a row takes as a set, with its count and its place in the trie.
_BYTES_PER_ROW = 32

# Baskets, and the customer of each or null.
Sales = tuple[Sets, pa.Array]


class RowSets(NamedTuple):
    """Turns rows into sets of ids: first the items', and then the segments' in the column `by`."""

    items: pa.Array
    by: str | None
    segments: pa.Array | None

    def __call__(self, rows: pa.RecordBatch) -> Sets:
        names = [name for name in ("items", "antecedent", "consequent") if name in rows.schema.names]
        owners = [np.asarray(pc.list_parent_indices(rows[name])) for name in names]
        ids = [places_in(rows[name].flatten(), self.items) for name in names]
        if self.by:
            owners.append(np.arange(len(rows)))
            ids.append(len(self.items) + places_in(rows[self.by], self.segments))
        keys = np.sort(np.concatenate(owners) << 32 | np.concatenate(ids))
        return Sets.of_lengths(np.bincount(keys >> 32, minlength=len(rows)), keys.astype(np.int32))


def of_itemsets(job: Job, itemsets: Listed, by: str | None, min_customers: int | None) -> Listed:
    """Count the customers of each row in the baskets."""
    vocabulary, segments = job.vocabulary, job.dataset.segments() if by else None
    row_sets = RowSets(vocabulary.labels, by, segments and segments.labels)

    def sales(block: Block) -> tuple[Fingerprint, Sales]:
        baskets = vocabulary.baskets_of(block)
        if segments:
            tags = vocabulary.size + block.segments_among(segments.labels)
            baskets = baskets.take(np.arange(baskets.size), add=tags)
        return block.stats.fingerprint, (baskets, block.customers)

    with job.run_log.timed("Count customers", itemsets.rows.size):
        sets = _collected(itemsets.rows, row_sets).sets
        trie = Trie.of(sets, np.append(vocabulary.counts, segments.counts if segments else []))
        customers, size = np.zeros(sets.size, np.int64), sets.size
        table = Table(lambda purchases: [Tally(np.arange(size), trie.count_in(purchases))], size)
        tally, _ = count(job, table, by_customer(job, job.dataset.blocks.map(sales), job.items + job.baskets))
        customers[tally.keys] = tally.counts
    return _with_column(itemsets, row_sets, Itemsets(sets, customers), min_customers)


def of_rules(
    rules: Listed, itemsets: Rows, items: pa.Array, by: str | None, min_customers: int | None
) -> Listed:
    """A rule has the customers of its itemset. One whose itemset had too few is not among `itemsets`."""
    segments = None
    if by:
        found = itemsets.batches.map(lambda rows: rows[by].unique()).collect()
        segments = pa.chunked_array(found, itemsets.schema.field(by).type).unique()
    row_sets = RowSets(items, by, segments)
    return _with_column(rules, row_sets, _collected(itemsets, row_sets), min_customers)


def by_customer(job: Job, sales: Blocks, cells: int) -> Blocks:
    """(fingerprint, Sales) -> (fingerprint, Purchases). `cells` is about the items and baskets in all."""
    engine, first = job.engine, job.dataset.stats.fingerprint
    capacity = engine.task_memory // _BYTES_PER_CELL
    tasks = max(engine.cores, math.ceil(2 * cells / capacity))
    most = max(_FEW_CELLS, capacity * (engine.cores if engine.shares_memory else 1))

    def deal(block: tuple[Fingerprint, Sales]) -> Iterator[tuple[int, Sales]]:
        baskets, customers = block[1]
        nobody = customers.is_null().to_numpy(zero_copy_only=False)
        for task, rows in groups(np.where(nobody, np.arange(baskets.size), label_hashes(customers)) % tasks):
            yield task, (baskets.take(rows), customers.take(rows))

    def grouped(received: Received) -> tuple[Fingerprint, Purchases]:
        # Each task has checked all the blocks, so one of them passes their fingerprint on.
        return first if received.number == 0 else Fingerprint(), _purchases(_at_most(received.pieces, most))

    return exchange(job, sales, deal, tasks).map(grouped)


def _at_most(pieces: Iterable[Sales], cells: int) -> list[Sales]:
    held = []
    for baskets, customers in pieces:
        held.append((baskets, customers))
        if (cells := cells - len(baskets.items) - baskets.size) < 0:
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
    return Purchases(Sets.join(baskets), numbers.astype(np.int32)).take(np.argsort(numbers, kind="stable"))


def _collected(itemsets: Rows, row_sets: RowSets) -> Itemsets:
    """The rows as sets, with their customers if they have any yet."""
    budget = itemsets.batches.engine.budget
    too_many = LimitError(
        f"Counting the customers of {itemsets.size:,} itemsets takes too much memory. Raise --min-count, or "
        "--task-memory on Spark and --memory otherwise. --max-length and --kind closed also give fewer sets."
    )

    def as_sets(batches: Iterator[pa.RecordBatch]) -> Iterator[Itemsets]:
        nbytes = 0
        for rows in batches:
            counted = COLUMN in rows.schema.names
            part = Itemsets(row_sets(rows), rows[COLUMN].to_numpy() if counted else np.zeros(len(rows), int))
            if (nbytes := nbytes + part.nbytes) > budget:
                raise too_many
            yield part

    if itemsets.size * _BYTES_PER_ROW > budget:
        raise too_many
    if (found := Itemsets.join(itemsets.batches.pipe(as_sets).collect())).nbytes > budget:
        raise too_many
    return found


def _with_column(listed: Listed, row_sets: RowSets, counted: Itemsets, least: int | None) -> Listed:
    (rows, passing), by = listed, row_sets.by
    # The segment's column and `frequent` stay the last.
    place = len(rows.schema) - 2 * bool(by)
    schema = rows.schema.insert(place, pa.field(COLUMN, pa.int64()))

    def extended(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        customers_of = FreqIndex(counted)
        for batch in filter(len, batches):
            columns = [
                *batch.columns[:place],
                pa.array(customers_of(row_sets(batch))),
                *batch.columns[place:],
            ]
            batch = pa.RecordBatch.from_arrays(columns, schema=schema)
            yield _passing(batch, least, by) if least else batch

    batches, size = rows.batches.pipe(extended), rows.size
    if least:
        sizes = batches.map(lambda batch: (len(batch), batch["frequent"].true_count if by else len(batch)))
        size, passing = np.sum([(0, 0), *sizes.collect()], axis=0).tolist()
    return Listed(Rows(batches, schema, size), passing)


def _passing(rows: pa.RecordBatch, least: int, by: str | None) -> pa.RecordBatch:
    """What passes in one segment keeps its row in each. All those rows are in one batch."""
    passes = rows[COLUMN].to_numpy() >= least
    if not by:
        return rows.filter(passes)
    passes &= rows["frequent"].to_numpy(zero_copy_only=False)
    _, numbers = distinct_rows(pa.Table.from_batches([rows]))
    marked = pa.RecordBatch.from_arrays([*rows.columns[:-1], pa.array(passes)], schema=rows.schema)
    return marked.filter(np.bincount(numbers, passes)[numbers] > 0)
