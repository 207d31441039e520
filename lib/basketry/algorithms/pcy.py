"""PCY (Park, Chen and Yu): A-Priori, with a filter on the pairs.

Pass 1 also hashes every pair of every basket to a bucket. A pair cannot be more frequent than its
bucket, so pass 2 keeps a counter only for pairs of frequent items whose bucket is frequent.
"""

from collections.abc import Iterator

import numpy as np

from basketry.algorithms.apriori import apriori
from basketry.core.counting.pairs import TRIANGLE_BYTES, Tally, Triangle, buckets_of
from basketry.core.hashing import label_hashes
from basketry.core.items.blocks import Block
from basketry.core.sets import Itemsets, Sets
from basketry.passes.counting import Table, count, reduce_counts
from basketry.passes.job import Job


def pcy(job: Job) -> Itemsets:
    return apriori(job, lambda job: filtered_pairs(job, *frequent_buckets(job)))


def frequent_buckets(job: Job) -> tuple[np.ndarray, int]:
    """A bitmap with a bit set for each bucket that reaches the minimum count, and the number of buckets."""
    # More buckets than put a sixteenth of the minimum count in each would filter no better.
    enough = max(1024, 16 * job.dataset.stats.pairs // job.min_count)
    buckets = job.tuning.buckets or min(enough, job.engine.task_memory // 2 // TRIANGLE_BYTES)
    job.check_fits(buckets // 8 if buckets <= 2**31 else job.budget + 1, f"A bitmap of {buckets:,} buckets")

    def hashed_pairs(block: Block) -> Iterator[np.ndarray]:
        # Ids differ from block to block, so a pair is hashed by its labels.
        return buckets_of(block.baskets, label_hashes(block.items.labels), buckets)

    def to_bits(frequent: Tally) -> tuple[int, np.ndarray, int]:
        first_byte = int(frequent.keys[0]) // 8 if len(frequent.keys) else 0
        bits = np.bincount(frequent.keys - 8 * first_byte).astype(bool)
        return first_byte, np.packbits(bits, bitorder="little"), len(frequent.keys)

    bitmap, table = (
        np.zeros(buckets // 8 + 1, np.uint8),
        Table(hashed_pairs, buckets, None, job.min_count, True),
    )
    with job.run_log.timed("Pass 1, buckets", buckets) as this:
        blocks, this.survivors = job.dataset.blocks.map(lambda block: (block.stats.fingerprint, block)), 0
        for (first_byte, bits, frequent), _ in reduce_counts(job, table, to_bits, blocks):
            bitmap[first_byte : first_byte + len(bits)] |= bits
            this.survivors += frequent
    job.run_log.details |= {"buckets": buckets, "frequent_bucket_share": round(this.survivors / buckets, 6)}
    return bitmap, buckets


def filtered_pairs(job: Job, bitmap: np.ndarray, buckets: int) -> Itemsets:
    triangle, hashes = Triangle(job.vocabulary.size), label_hashes(job.vocabulary.labels)
    min_count, removed_key = job.min_count, triangle.size

    def passing(baskets: Sets) -> Iterator[np.ndarray | Tally]:
        removed = 0
        for keys, bucket in zip(triangle.keys(baskets), buckets_of(baskets, hashes, buckets), strict=True):
            kept = keys[(bitmap[bucket >> 3] >> (bucket & 7) & 1).astype(bool)]
            removed += len(keys) - len(kept)
            yield kept
        # One key past the pairs counts the removed ones. Its twin lets that be read even below the threshold.
        yield Tally(np.array([removed_key, removed_key + 1]), np.array([removed + min_count, min_count]))

    with job.run_log.timed("Pass 2") as this:
        occurring = min(triangle.size, job.dataset.stats.pairs) + 2
        (keys, counts), counters = count(job, Table(passing, triangle.size + 2, occurring, min_count))
        pairs = Itemsets(triangle.pairs(keys[:-2]), counts[:-2]).frequent(job.vocabulary.min_counts)
        this.candidates, this.survivors = counters - 2, pairs.size
    job.run_log.details |= {"pair_counters": counters - 2, "pairs_removed": int(counts[-2] - counts[-1])}
    return pairs
