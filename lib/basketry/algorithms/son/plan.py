"""How SON cuts the baskets into chunks, and what it does if they give too many candidates."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from basketry.algorithms.son.bounds import ChunkThresholds
from basketry.passes.job import Job

# Below this count in a chunk, chance alone makes many sets frequent there.
LEAST_LOCAL_COUNT = 50
# Each chunk finds about the same candidates, so one that is smaller than this repeats more than it saves.
_LEAST_CHUNK_ITEMS = 1_000_000
# From this many items on, a second pass costs more than mining each chunk a little deeper.
_MARGIN_FROM_ITEMS = 2_000_000


class Plan(NamedTuple):
    """What every task of round 1 knows."""

    chunks: int
    reducers: int
    thresholds: ChunkThresholds
    margins: tuple[float, ...]  # to try in turn
    order: np.ndarray
    max_length: int
    budget: int


def plans(job: Job) -> Iterator[Plan]:
    """The plans to try in turn. Each has half the chunks of the last, since larger ones err less."""
    fewest = max(1, math.ceil(job.mining_tasks))
    worthwhile = min(job.cores, job.min_count // LEAST_LOCAL_COUNT, job.items // _LEAST_CHUNK_ITEMS)
    chunks = max(fewest, job.tuning.chunks or max(2, worthwhile))
    yield _plan(job, chunks)
    while chunks > fewest:
        chunks, earlier = max(fewest, chunks // 2), chunks
        job.run_log.note(f"{earlier} chunks gave too many candidates, so they were merged into {chunks}.")
        yield _plan(job, chunks)


def _plan(job: Job, chunks: int) -> Plan:
    margins = (4.0, 0.0) if job.items >= _MARGIN_FROM_ITEMS and chunks > 1 else (0.0,)
    thresholds = ChunkThresholds(job.vocabulary.min_counts, job.baskets)
    reducers = min(chunks, job.cores, max(2, chunks // 8))
    return Plan(chunks, reducers, thresholds, margins, job.order, job.max_length, job.budget)
