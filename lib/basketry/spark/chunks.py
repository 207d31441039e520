"""Bringing baskets together in tasks, and mining them there within a budget."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from basketry.core.blocks import Stamp
from basketry.core.census import Census
from basketry.core.families import Lengths
from basketry.core.miner import Miner
from basketry.core.sets import Itemsets, Sets
from basketry.spark.job import Job, Part
from basketry.spark.packing import StampSum, check_unchanged
from basketry.spark.stream import Stream


class Chunk(NamedTuple):
    number: int
    baskets: Sets
    # Equal in all chunks unless a task was run again and dealt its baskets differently.
    sequence: int


def gather(job: Job, deal: Callable[[Part], Iterable[tuple[int, Sets]]], chunks: int) -> Stream[Chunk]:
    """Give each chunk, in a task of its own, the baskets that `deal` picks for it from each block."""
    first = job.packed.shape.stamp

    def send(parts: Iterator[Part]) -> Iterator[tuple[int, tuple[Stamp, tuple[int, Sets | None]]]]:
        stamp = Stamp()
        for part in parts:
            stamp = stamp.plus(part.stamp)
            for number, baskets in deal(part):
                yield number, (Stamp(), (number, baskets))
        for number in range(chunks):
            yield number, (stamp, (number, None))

    def receive(sent: Iterator[tuple[Stamp, tuple[int, Sets | None]]]) -> Iterator[Chunk]:
        stamps = StampSum()
        numbers, pieces = zip(*stamps.of(sent), strict=True)
        check_unchanged(stamps.total, first)
        baskets = Sets.join(piece for piece in pieces if piece is not None)
        del pieces
        yield Chunk(numbers[0], baskets, stamps.total.sequence)

    return job.parts.pipe(send).shuffle(chunks).pipe(receive)


def gather_sample(job: Job, fraction: float, seed: int) -> Stream[Chunk]:
    """One chunk, which has each basket with the given chance."""

    def draw(part: Part) -> list[tuple[int, Sets]]:
        random = np.random.default_rng([seed, part.stamp.checksum])
        return [(0, part.baskets.take(random.random(part.baskets.size) < fraction))]

    return gather(job, draw, 1)


def scaled(min_counts: np.ndarray, part: int, whole: int) -> np.ndarray:
    """The thresholds for `part` of the baskets: a set passes when count * whole >= min_count * part."""
    distinct, places = np.unique(min_counts, return_inverse=True)
    return np.array([max(1, -(-count * part // whole)) for count in distinct.tolist()], np.int64)[places]


def mine_within(miner: Miner, min_counts: np.ndarray, max_length: int, budget: int) -> Itemsets | None:
    """All the frequent sets, or None as soon as they would take more than `budget` bytes."""
    census, found = Census(Lengths(1, max_length)), []
    for families in census.watch(miner.mine(min_counts, "all", max_length)):
        if census.nbytes > budget:
            return None
        found.append(families)
    return Itemsets.join(listed for families in found for listed in families.itemsets(census.lengths))
