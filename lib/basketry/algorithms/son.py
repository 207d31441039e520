"""SON (Savasere, Omiecinski and Navathe): two MapReduce rounds.

A set that is frequent in all the baskets is frequent, in proportion, in at least one chunk of them.
So the chunks' own frequent sets are candidates that miss nothing, and one count settles them.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.index import distinct, set_hashes
from basketry.core.miner import Miner
from basketry.core.sets import Itemsets, Sets, groups
from basketry.errors import CandidatesDoNotFitError
from basketry.passes.chunks import Chunk, gather, mine_within, scaled
from basketry.passes.counting import count_sets
from basketry.passes.job import Job, RankedBlock
from basketry.run_log import plural

# Below this count in a chunk, chance alone makes many sets frequent there.
LEAST_LOCAL_COUNT = 50
# From this many items on, a second pass costs more than mining each chunk a little deeper.
_MARGIN_FROM_ITEMS = 2_000_000


class Report(NamedTuple):
    """What one chunk tells one reducer."""

    found: Itemsets | None  # None if the chunk ran over its budget
    baskets: int
    margin: float
    sequence: int


class Candidates(NamedTuple):
    settled: Itemsets  # every chunk reported these, so their counts are complete
    open: Sets
    reported: int


def son(job: Job) -> Itemsets:
    fewest = max(1, math.ceil(job.mining_tasks))
    chunks = max(fewest, job.tuning.chunks or min(job.cores, job.min_count // LEAST_LOCAL_COUNT))
    while (candidates := round_one(job, chunks)) is None:
        if chunks == fewest:
            raise CandidatesDoNotFitError.of(f"SON's candidates from {plural(chunks, 'chunk')}")
        chunks, earlier = max(fewest, chunks // 2), chunks
        job.run_log.note(f"{earlier} chunks gave too many candidates, so they were merged into {chunks}.")
    job.run_log.details |= {"chunks": chunks, "candidates": candidates.reported}
    return round_two(job, candidates)


def round_one(job: Job, chunks: int) -> Candidates | None:
    """Map: mine each chunk. Reduce: the union. None if the candidates exceed their budget."""
    min_counts, total, order = job.vocabulary.min_counts, job.baskets, job.order
    max_length, budget, reducers = job.max_length, job.budget, min(chunks, job.cores)
    margins = (4.0, 0.0) if job.items >= _MARGIN_FROM_ITEMS and chunks > 1 else (0.0,)

    def local_counts(min_counts: np.ndarray, baskets: int, margin: float) -> np.ndarray:
        # A chunk also reports its near misses, `margin` standard deviations down, to spare round 2.
        local = scaled(min_counts, baskets, total)
        spread = np.sqrt(local * np.maximum(0, 1 - min_counts / total) * (1 - baskets / total))
        return local - np.where(local >= 4 * margin * spread, margin * spread, 0).astype(np.int64)

    def deal(part: RankedBlock) -> Iterator[tuple[int, Sets]]:
        # Round-robin, because a file's own order puts similar baskets side by side.
        for turn in range(min(chunks, part.baskets.size)):
            yield (
                (turn + part.fingerprint.checksum) % chunks,
                part.baskets.take(np.arange(turn, part.baskets.size, chunks)),
            )

    def mine(chunk: Chunk) -> Iterator[tuple[int, Report]]:
        miner, size = Miner(chunk.baskets, order, len(order)), chunk.baskets.size
        for margin in margins:
            if found := mine_within(miner, local_counts(min_counts, size, margin), max_length, budget):
                break
        shares = dict(groups(set_hashes(found.sets) % reducers)) if found else {}
        for reducer in range(reducers):
            share = found and found.take(shares.get(reducer, np.empty(0, int)))
            yield reducer, Report(share, size, margin, chunk.sequence)

    def unite(reports: Iterator[Report]) -> Iterator[tuple[Candidates | None, bool]]:
        # For each set: its reported counts, how many chunks reported it, and how far above their silence.
        union, sums = Sets.join([]), np.empty((3, 0), np.int64)
        silence, sequences = np.zeros(len(min_counts), np.int64), set()
        for found, size, margin, sequence in reports:
            if found is None or union.nbytes + 8 * union.size > 1.1 * budget / reducers:
                yield None, True
                return
            most_unreported = local_counts(min_counts, size, margin) - 1
            silence += most_unreported
            sequences.add(sequence)
            known = union.size
            union, places = distinct(Sets.join([union, found.sets]))
            sums = np.pad(sums, ((0, 0), (0, union.size - known)))
            above = found.freq - most_unreported[found.sets.firsts]
            sums[:, places[known:]] += [found.freq, np.ones(found.size, np.int64), above]
        counts, reporters, above = sums
        possible = silence[union.firsts] + above >= min_counts[union.firsts]
        settled = Itemsets(union, counts).take(possible & (reporters == chunks))
        yield (
            Candidates(settled, union.take(possible & (reporters < chunks)), union.size),
            len(sequences) == 1,
        )

    with job.run_log.timed(f"SON round 1, {plural(chunks, 'chunk')}") as this:
        united = gather(job, deal, chunks).flat_map(mine).shuffle(reducers).pipe(unite).collect()
        if not all(dealt_alike for _, dealt_alike in united):
            # A retried task dealt its baskets in another order, so the chunks overlap.
            return round_one(job, chunks)
        shares = [share for share, _ in united if share is not None]
        if len(shares) < reducers:
            return None
        settled, still_open, reported = zip(*shares, strict=True)
        candidates = Candidates(Itemsets.join(settled), Sets.join(still_open), sum(reported))
        this.candidates, this.survivors = candidates.reported, candidates.settled.size + candidates.open.size
        return candidates if candidates.settled.nbytes + candidates.open.nbytes <= budget else None


def round_two(job: Job, candidates: Candidates) -> Itemsets:
    """Map: count the open candidates in all the baskets. Reduce: sum. Keep those that are frequent."""
    with job.run_log.timed("SON round 2", candidates.open.size) as this:
        counted = Itemsets(candidates.open, count_sets(job, candidates.open)).frequent(
            job.vocabulary.min_counts
        )
        this.survivors = counted.size
    return Itemsets.join([candidates.settled, counted])
