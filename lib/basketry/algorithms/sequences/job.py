"""What a search for sequences is given, and the passes over its customers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from basketry.core.counting.pairs import Tally
from basketry.core.items.blocks import Fingerprint
from basketry.core.sequences.blocks import HistoryBlock
from basketry.core.sequences.miner import BYTES_PER_CELL, MOST_CELLS, SequenceMiner
from basketry.core.sequences.miner.state import Goal, Guide
from basketry.core.sequences.tokens import Histories
from basketry.engine import Stream
from basketry.passes.chunks import exchange
from basketry.passes.counting import CountPlan, summed
from basketry.passes.job import Job

_BYTES_PER_CANDIDATE = 64
# So many candidates are no danger to any task, and fewer would only mean more passes.
_FEW_CANDIDATES = 2**17


@dataclass(frozen=True)
class SequenceJob:
    """`items` has the packed customers and their frequent items, to which a customer is one basket."""

    items: Job
    goal: Goal

    @property
    def size(self) -> int:
        return self.items.vocabulary.size

    @property
    def histories(self) -> Stream[tuple[Fingerprint, Histories]]:
        """Each block's customers, with only the frequent items."""
        ids, blocks = self.items.vocabulary.ids, cast(Stream[HistoryBlock], self.items.dataset.blocks)
        return blocks.map(
            lambda block: (block.stats.fingerprint, block.histories.recode(ids(block.items.labels)))
        )

    @property
    def capacity(self) -> int:
        """The cells that one miner can take. Threads pool their memory to share them."""
        engine = self.items.engine
        memory = engine.task_memory * (engine.cores if engine.shares_memory else 1)
        return min(memory // BYTES_PER_CELL, MOST_CELLS)

    @cached_property
    def cells(self) -> int:
        """The frequent items in all the histories, or any larger number that is within the capacity."""
        if self.items.dataset.stats.items <= self.capacity:
            return self.items.dataset.stats.items
        return sum(self.histories.map(lambda block: len(block[1].tokens.items)).collect())

    @property
    def stripe(self) -> int:
        """How many candidates one pass takes."""
        return max(self.items.budget // _BYTES_PER_CANDIDATE, _FEW_CANDIDATES)

    def miners(self, tasks: int, fraction: float = 1) -> Stream[tuple[int, SequenceMiner]]:
        """The number of each task, with a miner of all the customers, or of a random share of them."""
        size, room = self.size, self.items.engine.task_memory

        def deal(block: tuple[Fingerprint, Histories]) -> Iterator[tuple[int, Histories]]:
            fingerprint, histories = block
            if fraction < 1:
                draws = np.random.default_rng(fingerprint.checksum).random(histories.tokens.size)
                histories = histories.take(draws < fraction)
            return ((task, histories) for task in range(tasks))

        received = exchange(self.items, self.histories, deal, tasks)
        return received.map(
            lambda each: (each.number, SequenceMiner(Histories.join(each.pieces), size, room))
        )

    def count(self, guide: Guide, keys: int) -> Tally:
        """One pass. Map: each block's customers count what follows the guide's sequences. Reduce: sum."""
        size, room = self.size, self.items.engine.task_memory
        # What is rare in one block may be frequent in all.
        goal = Goal.of_all(size, 1, self.goal.gaps)._replace(
            no_repeats=self.goal.no_repeats, may_start=self.goal.may_start
        )
        table = CountPlan(
            lambda histories: SequenceMiner(histories, size, room).count(goal, guide),
            keys,
            least=self.goal.min_count,
        )
        return Tally(
            *np.hstack([each.kept for each in summed(self.items, [table], np.array, self.histories)])
        )
