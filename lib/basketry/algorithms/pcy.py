"""PCY (Park, Chen and Yu): A-Priori, with a filter on the pairs that costs no pass.

While pass 1 counts the items, it also hashes every pair of every basket to a bucket. A pair cannot be
more frequent than its bucket, so pass 2 keeps a counter only for pairs of frequent items whose bucket
is frequent.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from basketry.algorithms.apriori import apriori
from basketry.core.counting.pairs import TRIANGLE_BYTES, Tally, Triangle, buckets_of, in_marked_buckets
from basketry.core.hashing import label_hashes
from basketry.core.sets import Itemsets, Sets
from basketry.engine import Engine
from basketry.errors import CandidatesDoNotFitError
from basketry.passes.counting import CountPlan, count_together, summed
from basketry.passes.counting.sums import Filled
from basketry.passes.job import Job

_BUCKETS = (2**16, 2**22)


def bucket_count(engine: Engine, asked: int | None, input_bytes: int) -> int:
    """They are chosen before any basket is seen: one for each two bytes of input, as far as they fit."""
    fitting = engine.task_memory // 2 // TRIANGLE_BYTES
    if asked and asked > min(fitting, 2**31):
        raise CandidatesDoNotFitError.of(f"{asked:,} buckets (--buckets)")
    return asked or min(int(np.clip(input_bytes // 2 or _BUCKETS[1], *_BUCKETS)), fitting)


def pcy(job: Job) -> Itemsets:
    return apriori(job, lambda job: filtered_pairs(job, frequent_buckets(job)))


def frequent_buckets(job: Job) -> np.ndarray:
    """A bitmap, with a bit set for each bucket whose count in pass 1 reaches the minimum count."""
    buckets = job.dataset.bucket_count
    bitmap = np.zeros(buckets // 8 + 1, np.uint8)
    # Only reaching the count matters, so the tasks count no further.
    table = CountPlan(partial(_capped, job.min_count), buckets, least=job.min_count, capped=True)
    with job.run_log.timed("Sum the buckets of pass 1", buckets) as this:
        pieces = [each.kept for each in summed(job, [table], _bitmap_piece, job.dataset.buckets)]
        for piece in pieces:
            bitmap[piece.first_byte : piece.first_byte + len(piece.bits)] |= piece.bits
        this.survivors = sum(piece.buckets for piece in pieces)
    job.run_log.details |= {"buckets": buckets, "frequent_bucket_share": round(this.survivors / buckets, 6)}
    return bitmap


def filtered_pairs(job: Job, bitmap: np.ndarray) -> Itemsets:
    """Pass 2: count, as triples, the pairs of frequent items whose bit is set."""
    triangle, hashes = Triangle(job.vocabulary.size), label_hashes(job.vocabulary.labels)
    buckets = job.dataset.bucket_count

    def passing(baskets: Sets) -> Iterator[np.ndarray]:
        for keys, bucket in zip(triangle.keys(baskets), buckets_of(baskets, hashes, buckets), strict=True):
            yield in_marked_buckets(keys, bucket, bitmap)

    def all_pairs(baskets: Sets) -> list[Tally]:
        return [Tally(np.zeros(1, np.int64), np.array([baskets.lengths @ (baskets.lengths - 1) // 2]))]

    counted = CountPlan(passing, triangle.size, min(triangle.size, job.dataset.stats.pairs), job.min_count)
    with job.run_log.timed("Pass 2") as this:
        (tally, passed), (_, offered) = count_together(job, [counted, CountPlan(all_pairs, 1, occurring=1)])
        pairs = Itemsets(triangle.pairs(tally.keys), tally.counts).frequent(job.vocabulary.min_counts)
        this.candidates, this.survivors = passed.keys, pairs.size
    job.run_log.details |= {"pair_counters": passed.keys, "pairs_removed": offered.total - passed.total}
    return pairs


class _BitmapPiece(NamedTuple):
    """One reducer's stretch of the bitmap, and the number of frequent buckets in it."""

    first_byte: int
    bits: np.ndarray
    buckets: int


def _bitmap_piece(frequent: Tally) -> _BitmapPiece:
    first_byte = int(frequent.keys[0]) // 8 if len(frequent.keys) else 0
    is_frequent = np.bincount(frequent.keys - 8 * first_byte).astype(bool)
    return _BitmapPiece(first_byte, np.packbits(is_frequent, bitorder="little"), len(frequent.keys))


def _capped(min_count: int, counts: np.ndarray) -> list[Filled]:
    return [Filled(np.minimum(counts, min(min_count, np.iinfo(counts.dtype).max)))]
