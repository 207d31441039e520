"""The table `pairs`, which `compare` reads: listed companions and single items, counted in every segment.

A pair that is an item's best in one segment need not be listed in another, and its count is needed there too.
"""

import numpy as np
import pyarrow as pa

from basketry.core.chance.baseline import Baseline, Side
from basketry.core.companions.members import Coding
from basketry.core.counting.counter import Trie
from basketry.core.counting.pairs import Tally
from basketry.core.customers import Purchases
from basketry.core.items.blocks import Block, Fingerprint
from basketry.core.items.labels import places_in
from basketry.core.sets import Sets
from basketry.engine import Rows
from basketry.passes.columns.customers import Sales, count_customers
from basketry.passes.counting import CountPlan, count
from basketry.passes.job import Job

# There are at most so many rows of pairs, and of items. Those with the most evidence, or baskets, are kept.
MOST_ROWS = 500_000


def in_every_segment(
    job: Job, coding: Coding, baseline: Baseline, companions: Rows, has_customers: bool
) -> pa.Table:
    """An item's own row has no companion. Without customers `sizes` has its counts, so it has no row."""
    assert coding.segments is not None
    width, item_freq = coding.segment_count, baseline.item_freq()
    pairs, listed = _listed(coding, companions, MOST_ROWS // width)
    sellers = np.argsort(-item_freq.sum(axis=0)[: len(coding.items)], kind="stable")
    sellers = sellers[: has_customers * MOST_ROWS // width]
    item, companion = np.repeat(np.hstack([pairs, [sellers, sellers]]), width, axis=1)
    segment = np.arange(len(item)) % width
    # A segment takes part as one more item.
    sets = Sets.of_rows(np.column_stack([item, companion, coding.width + segment])).deduplicated()
    trie = Trie.of(sets, np.append(item_freq.sum(axis=0), np.full(width, job.baskets)))

    def sales(block: Block) -> tuple[Fingerprint, Sales]:
        baskets = Sets.recode(*coding.coded(block))
        baskets = baskets.take(np.arange(baskets.size), add=coding.width + coding.segments_of(block))
        return block.stats.fingerprint, (Purchases(baskets), block.customers)

    freq, customers, blocks = np.zeros(sets.size, np.int64), {}, job.dataset.blocks.map(sales)
    table = CountPlan(lambda each: [Tally(np.arange(len(freq)), trie.freq_in(each[0].baskets))], sets.size)
    with job.run_log.timed("Count in every segment", sets.size):
        tally, _ = count(job, table, blocks)
        freq[tally.keys] = tally.counts
        customers = count_customers(job, trie, freq, blocks) if has_customers else {}
    left, right = (Side.single(codes, item_freq[segment, codes]) for codes in (item, companion))
    labels = coding.companion_labels(companion[: listed.size])
    columns = {
        "item": coding.items.take(item),
        "companion": pa.concat_arrays([labels, pa.nulls(len(item) - listed.size, labels.type)]),
        "freq": freq,
        "item_freq": left.freq,
        "companion_freq": right.freq,
        "expected_freq": baseline.expected_freq(left, right, segment) * (item != companion),
    }
    frequent = np.append(listed.ravel(), np.zeros(len(item) - listed.size, bool))
    return pa.table(
        columns | customers | {str(coding.by): coding.segments.take(segment), "frequent": frequent}
    )


def _listed(coding: Coding, companions: Rows, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes of the different pairs, in two rows, and for each pair the segments that list it."""

    def coded(rows: pa.RecordBatch) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        item = places_in(rows["item"], coding.items).astype(np.int64)
        keys = item * coding.width + coding.companion_codes(rows["companion"])
        return keys, places_in(rows[str(coding.by)], coding.segments), np.asarray(rows["evidence"])

    parts = [
        coded(pa.RecordBatch.from_pylist([], companions.schema)),
        *companions.batches.map(coded).collect(),
    ]
    keys, segments, evidence = map(np.concatenate, zip(*parts, strict=True))
    keys, numbers = np.unique(keys, return_inverse=True)
    best = np.full(len(keys), -np.inf)
    np.maximum.at(best, numbers, evidence)
    kept = np.sort(np.argsort(-best, kind="stable")[:most])
    listed, is_kept = np.zeros((len(kept), coding.segment_count), bool), np.isin(numbers, kept)
    listed[np.searchsorted(kept, numbers[is_kept]), segments[is_kept]] = True
    return np.array(np.divmod(keys[kept], max(coding.width, 1))), listed
