"""SON (Savasere, Omiecinski and Navathe): two MapReduce rounds.

A set that is frequent in all the baskets is frequent, in proportion, in at least one chunk of them.
So the chunks' own frequent sets are candidates that miss nothing, and one count settles them.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from basketry.algorithms.son.bounds import Bounds, Candidates, Report
from basketry.algorithms.son.plan import Plan, plans
from basketry.core.index import set_hashes
from basketry.core.miner import Miner
from basketry.core.miner.compact import Lengths, listed
from basketry.core.sets import Itemsets, Sets, groups
from basketry.errors import BasketryError, CandidatesDoNotFitError
from basketry.passes.chunks import Chunk, gather, mine_within
from basketry.passes.counting import count_sets
from basketry.passes.job import Job, RankedBlock
from basketry.run_log import plural

_MOST_DEALS = 3


def son(job: Job) -> Itemsets:
    for plan in plans(job):
        candidates = round_one(job, plan)
        if candidates is not None:
            job.run_log.details |= {"chunks": plan.chunks, "candidates": candidates.reported}
            return round_two(job, candidates)
    raise CandidatesDoNotFitError.of(f"SON's candidates from {plural(plan.chunks, 'chunk')}")


def round_one(job: Job, plan: Plan) -> Candidates | None:
    """Map: mine each chunk. Reduce: the union. None if the candidates exceed their budget."""
    for _ in range(_MOST_DEALS):
        with job.run_log.timed(f"SON round 1, {plural(plan.chunks, 'chunk')}") as this:
            chunks = gather(job, partial(deal, plan.chunks), plan.chunks)
            reports = chunks.flat_map(partial(mine_chunk, plan))
            shares = reports.shuffle(plan.reducers).pipe(partial(unite, plan)).collect()
            if any(share is None for share in shares):
                return None
            candidates = Candidates.join(filter(None, shares))
            this.candidates = candidates.reported
            this.survivors = candidates.settled.size + candidates.open.size
        # A task that was run again may have dealt its baskets in another order, so that chunks overlap.
        if candidates.dealt_alike:
            return candidates if candidates.nbytes <= job.budget else None
    raise BasketryError(
        f"Spark lost tasks in each of {_MOST_DEALS} tries, and the input's rows came in another order "
        "each time. Save the input as files first, or use --algorithm projection."
    )


def round_two(job: Job, candidates: Candidates) -> Itemsets:
    """Map: block -> (candidate, count). Reduce: (candidate, counts) -> freq. Keep the frequent ones."""
    with job.run_log.timed("SON round 2", candidates.open.size) as this:
        counted = Itemsets(candidates.open, count_sets(job, candidates.open))
        frequent = counted.frequent(job.vocabulary.min_counts)
        this.survivors = frequent.size
    return Itemsets.join([candidates.settled, frequent])


def deal(chunks: int, block: RankedBlock) -> Iterator[tuple[int, Sets]]:
    """block -> (chunk, baskets). In turn, because a file's own order puts similar baskets side by side."""
    baskets = block.baskets
    for turn in range(min(chunks, baskets.size)):
        yield (
            (turn + block.fingerprint.checksum) % chunks,
            baskets.take(np.arange(turn, baskets.size, chunks)),
        )


def mine_chunk(plan: Plan, chunk: Chunk) -> Iterator[tuple[int, Report | None]]:
    """Map: chunk -> (reducer, its frequent sets that hash to that reducer), or None if they are too many."""
    miner, size = Miner(chunk.baskets, plan.order, len(plan.order)), chunk.baskets.size
    for margin in plan.margins:
        compact = mine_within(miner, plan.thresholds.of(size, margin), plan.max_length, plan.budget)
        if compact is not None:
            found = Itemsets.join(listed(compact, Lengths(1, plan.max_length)))
            shares = dict(groups(set_hashes(found.sets) % plan.reducers))
            for reducer in range(plan.reducers):
                share = found.take(shares.get(reducer, np.empty(0, int)))
                yield reducer, Report(share, size, margin, chunk.sequence)
            return
    yield from ((reducer, None) for reducer in range(plan.reducers))


def unite(plan: Plan, reports: Iterator[Report | None]) -> Iterator[Candidates | None]:
    """Reduce: every chunk's report -> their union, or None if that is too large."""
    bounds = Bounds(plan.thresholds)
    for report in reports:
        if report is None or bounds.nbytes > 1.1 * plan.budget / plan.reducers:
            yield None
            return
        bounds.add(report)
    yield bounds.candidates()
