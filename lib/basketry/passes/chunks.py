"""Bringing baskets together in tasks, and mining them there within a budget."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from basketry.core.items.blocks import Fingerprint
from basketry.core.miner import Miner
from basketry.core.miner.compact import CompactItemsets, Lengths
from basketry.core.miner.itemset_count import ItemsetCount
from basketry.core.sets import Sets
from basketry.engine import Stream
from basketry.passes.counting import Blocks
from basketry.passes.dataset import FingerprintSum, check_unchanged
from basketry.passes.job import Job, RankedBlock

# (fingerprint, block) -> (task, piece)
Deal = Callable[[Any], Iterable[tuple[int, Any]]]


class Chunk(NamedTuple):
    number: int
    baskets: Sets
    # Equal in all chunks unless a task was run again and dealt its baskets differently.
    sequence: int


class Received(NamedTuple):
    """All that one task of an `exchange` was sent."""

    number: int
    pieces: Iterator[Any]
    # Complete once the pieces have been read.
    fingerprints: FingerprintSum


def exchange(job: Job, blocks: Blocks | Stream[RankedBlock], deal: Deal, tasks: int) -> Stream[Received]:
    """Give each task the pieces that `deal` makes for it of each block. They need not fit in it together."""
    first = job.dataset.stats.fingerprint

    def send(marked: Iterator[tuple[Fingerprint, Any]]) -> Iterator[tuple[int, tuple[Fingerprint, int, Any]]]:
        fingerprint = Fingerprint()
        for block in marked:
            fingerprint = fingerprint.plus(block[0])
            for number, piece in deal(block):
                yield number, (Fingerprint(), number, piece)
        for number in range(tasks):
            yield number, (fingerprint, number, None)

    def receive(sent: Iterator[tuple[Fingerprint, int, Any]]) -> Iterator[Received]:
        head, fingerprints = next(sent), FingerprintSum()

        def pieces() -> Iterator[Any]:
            marked = ((fingerprint, piece) for fingerprint, _, piece in itertools.chain([head], sent))
            yield from (piece for piece in fingerprints.of(marked) if piece is not None)
            check_unchanged(fingerprints.total, first)

        yield Received(head[1], pieces(), fingerprints)

    return blocks.pipe(send).shuffle(tasks).pipe(receive)


def gather(job: Job, deal: Callable[[RankedBlock], Iterable[tuple[int, Sets]]], chunks: int) -> Stream[Chunk]:
    """Give each chunk, in a task of its own, the baskets that `deal` picks for it from each block."""

    def joined(received: Received) -> Chunk:
        return Chunk(received.number, Sets.join(received.pieces), received.fingerprints.total.sequence)

    return exchange(job, job.parts, deal, chunks).map(joined)


def gather_sample(job: Job, fraction: float, seed: int) -> Stream[Chunk]:
    """One chunk, which has each basket with the given chance."""

    def draw(part: RankedBlock) -> list[tuple[int, Sets]]:
        random = np.random.default_rng([seed, part.fingerprint.checksum])
        return [(0, part.baskets.take(random.random(part.baskets.size) < fraction))]

    return gather(job, draw, 1)


def even_groups(costs: np.ndarray, groups: int) -> np.ndarray:
    """A group for each cost, dealt from the highest, back and forth."""
    turn = np.argsort(np.argsort(-costs, kind="stable")) % (2 * groups)
    return np.minimum(turn, 2 * groups - 1 - turn)


def fitting_groups(sizes: np.ndarray, capacity: int, fewest: int) -> np.ndarray:
    """The same, in as many groups as keep each within the capacity. No size may exceed it."""
    groups = min(len(sizes), max(fewest, math.ceil(sizes.sum() / capacity)))
    while np.bincount(dealt := even_groups(sizes, groups), sizes).max() > capacity:
        groups = min(len(sizes), math.ceil(groups * 1.2))
    return dealt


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
