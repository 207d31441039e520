"""The column `value` of itemsets and rules: what was paid for the items, in the baskets with them all."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from basketry.core.counting.counter import Trie
from basketry.core.counting.pairs import Tally
from basketry.core.items.blocks import Block, Fingerprint
from basketry.core.sets import Sets
from basketry.core.value.itemsets import COLUMN as COLUMN
from basketry.core.value.money import ValuedBaskets
from basketry.engine import Rows, Stream
from basketry.passes.columns.row_sets import RowSets, SetFigures, trie_of
from basketry.passes.counting import Blocks, CountPlan, count
from basketry.passes.job import Job
from basketry.passes.tables import Listed

ValuedParts = Stream[tuple[Fingerprint, ValuedBaskets]]


def valued_parts(job: Job, row_sets: RowSets | None = None) -> ValuedParts:
    """The baskets with the vocabulary's ids and their money, and with the segments of `row_sets`."""
    vocabulary, money = job.vocabulary, job.dataset.stats.money

    def valued(block: Block) -> tuple[Fingerprint, ValuedBaskets]:
        baskets, values = block.valued(money).recode(vocabulary.ids(block.items.labels))
        if row_sets and row_sets.by:
            baskets, values = (
                row_sets.with_segments(baskets, block),
                np.insert(values, baskets.offsets[1:], 0),
            )
        return block.stats.fingerprint, ValuedBaskets(baskets, values)

    return job.dataset.blocks.map(valued)


def summed_ticks(job: Job, size: int, ticks_of: Callable[..., np.ndarray], blocks: Blocks) -> np.ndarray:
    """The exact sum of the `size` amounts that `ticks_of` makes of each block."""
    table = CountPlan(lambda block: [Tally(np.arange(size), ticks_of(block))], size, is_wide=True)
    tally, _ = count(job, table, blocks)
    ticks = np.zeros(size, np.int64)
    ticks[tally.keys] = tally.counts
    return ticks


def ticks_of_sets(job: Job, sets: Sets, parts: ValuedParts | None = None) -> np.ndarray:
    """The value of each set of the vocabulary's ids. `job.dataset.stats.money` turns it into amounts."""
    trie = Trie.of(sets, job.vocabulary.counts)
    return summed_ticks(job, sets.size, trie.value_in, parts or valued_parts(job))


def of_itemsets(job: Job, itemsets: Listed, by: str | None) -> Listed:
    segments = job.dataset.segments() if by else None
    row_sets = RowSets(job.vocabulary.labels, by, segments and segments.labels)
    with job.run_log.timed("Sum the values", itemsets.rows.size):
        sets = row_sets.collected(itemsets.rows, COLUMN).sets
        trie = trie_of(sets, job.vocabulary, segments)
        ticks = summed_ticks(job, sets.size, trie.value_in, valued_parts(job, row_sets))
    known = SetFigures(sets, {COLUMN: job.dataset.stats.money.amounts(ticks)})
    return itemsets._replace(rows=row_sets.with_columns(itemsets.rows, known))


def of_rules(rules: Listed, itemsets: Rows, items: pa.Array, by: str | None) -> Listed:
    """A rule has the value of its itemset."""
    row_sets = RowSets.of_table(itemsets, items, by)
    known = row_sets.collected(itemsets, COLUMN)
    return rules._replace(rows=row_sets.with_columns(rules.rows, known))
