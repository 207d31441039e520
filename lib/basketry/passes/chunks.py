"""Bringing baskets together in tasks, and mining them there within a budget."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.items.blocks import Fingerprint
from basketry.core.miner import Miner
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.core.miner.itemset_count import ItemsetCount
from basketry.core.sets import Sets
from basketry.engine import Stream
from basketry.passes.dataset import FingerprintSum, check_unchanged
from basketry.passes.job import Job, RankedBlock


class Chunk(NamedTuple):
    number: int
    baskets: Sets
    # Equal in all chunks unless a task was run again and dealt its baskets differently.
    sequence: int


def gather(job: Job, deal: Callable[[RankedBlock], Iterable[tuple[int, Sets]]], chunks: int) -> Stream[Chunk]:
    """Give each chunk, in a task of its own, the baskets that `deal` picks for it from each block."""
    first = job.dataset.stats.fingerprint

    def send(
        parts: Iterator[RankedBlock],
    ) -> Iterator[tuple[int, tuple[Fingerprint, tuple[int, Sets | None]]]]:
        fingerprint = Fingerprint()
        for part in parts:
            fingerprint = fingerprint.plus(part.fingerprint)
            for number, baskets in deal(part):
                yield number, (Fingerprint(), (number, baskets))
        for number in range(chunks):
            yield number, (fingerprint, (number, None))

    def receive(sent: Iterator[tuple[Fingerprint, tuple[int, Sets | None]]]) -> Iterator[Chunk]:
        fingerprints = FingerprintSum()
        numbers, pieces = zip(*fingerprints.of(sent), strict=True)
        check_unchanged(fingerprints.total, first)
        baskets = Sets.join(piece for piece in pieces if piece is not None)
        del pieces
        yield Chunk(numbers[0], baskets, fingerprints.total.sequence)

    return job.parts.pipe(send).shuffle(chunks).pipe(receive)


def gather_sample(job: Job, fraction: float, seed: int) -> Stream[Chunk]:
    """One chunk, which has each basket with the given chance."""

    def draw(part: RankedBlock) -> list[tuple[int, Sets]]:
        random = np.random.default_rng([seed, part.fingerprint.checksum])
        return [(0, part.baskets.take(random.random(part.baskets.size) < fraction))]

    return gather(job, draw, 1)


def scaled(min_counts: np.ndarray, part: int, whole: int) -> np.ndarray:
    """The thresholds for `part` of the baskets: a set passes when count * whole >= min_count * part."""
    distinct, places = np.unique(min_counts, return_inverse=True)
    return np.array([max(1, -(-count * part // whole)) for count in distinct.tolist()], np.int64)[places]


def mine_within(
    miner: Miner, min_counts: np.ndarray, max_length: int, budget: int
) -> list[CompactItemsets] | None:
    """All the frequent sets, or None as soon as listing them would take more than `budget` bytes."""
    itemset_count, found = ItemsetCount(Lengths(1, max_length)), []
    for families in itemset_count.watch(miner.mine(min_counts, "all", max_length)):
        if itemset_count.nbytes > budget:
            return None
        found.append(families)
    return found
