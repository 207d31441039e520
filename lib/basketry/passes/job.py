"""What every algorithm is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from basketry.core.items.blocks import Block, Fingerprint
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.miner import BYTES_PER_ITEM, by_frequency
from basketry.core.miner.compact import Lengths
from basketry.core.sets import Sets
from basketry.engine import Engine, Stream
from basketry.errors import CandidatesDoNotFitError
from basketry.options import Search, Tuning
from basketry.passes.dataset import Dataset
from basketry.run_log import RunLog


class RankedBlock(NamedTuple):
    """One block's baskets, with the block's stamp."""

    fingerprint: Fingerprint
    baskets: Sets


@dataclass(frozen=True)
class Job:
    """Packed baskets, as seen through the ids of their frequent items, and what to find in them."""

    dataset: Dataset
    parts: Stream[RankedBlock]
    vocabulary: Vocabulary
    search: Search
    tuning: Tuning
    run_log: RunLog
    # If set, a mask of items: only the itemsets that hold one of them are wanted.
    sought: np.ndarray | None = None

    @property
    def baskets(self) -> int:
        return self.dataset.stats.baskets

    @property
    def engine(self) -> Engine:
        return self.dataset.engine

    @property
    def cores(self) -> int:
        return self.engine.cores

    @property
    def items(self) -> int:
        """How many frequent items the baskets hold in all."""
        return int(self.vocabulary.counts.sum())

    @property
    def order(self) -> np.ndarray:
        """An itemset belongs to its item that comes last here, so the `sought` come after all others."""
        order = by_frequency(self.vocabulary.counts)
        return order if self.sought is None else order[np.argsort(self.sought[order], kind="stable")]

    @property
    def is_root(self) -> np.ndarray:
        return np.ones(self.vocabulary.size, bool) if self.sought is None else self.sought

    @property
    def min_count(self) -> int:
        """The lowest threshold. Segments each have their own."""
        return int(self.vocabulary.min_counts.min(initial=self.baskets))

    @property
    def lengths(self) -> Lengths:
        return Lengths.of(self.search)

    @property
    def shortest(self) -> int:
        """The search may skip shorter sets. The left sides of rules are one item under --min-length."""
        return self.search.min_length - 1 if self.search.min_length > 3 else 1

    @property
    def max_length(self) -> int:
        """How long candidates get. Closed and maximal sets are told from supersets one item longer."""
        return self.search.max_length + (self.search.kind in ("closed", "maximal"))

    @property
    def mining_tasks(self) -> float:
        """How many tasks' memory the miner would need for all the baskets."""
        return self.tasks_for(BYTES_PER_ITEM)

    def tasks_for(self, bytes_per_item: int) -> float:
        return (self.items + self.baskets) * bytes_per_item / self.engine.task_memory

    @property
    def fits_one_miner(self) -> bool:
        """Whether every core can search all the baskets. Threads pool their memory to share them."""
        return self.mining_tasks <= (self.cores if self.engine.shares_memory else 1)

    @property
    def budget(self) -> int:
        return self.engine.budget

    def check_fits(self, nbytes: int, what: str) -> None:
        if nbytes > self.budget:
            raise CandidatesDoNotFitError.of(what)

    def changed(self, change: Callable[[Sets], Sets]) -> "Job":
        return replace(
            self, parts=self.parts.map(lambda part: RankedBlock(part.fingerprint, change(part.baskets)))
        )


def ranked(block: Block, vocabulary: Vocabulary) -> RankedBlock:
    return RankedBlock(block.stats.fingerprint, vocabulary.baskets_of(block))
