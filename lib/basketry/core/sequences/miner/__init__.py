"""The in-memory miner of sequences.

It searches depth first, and grows a sequence at its end: by an item in its last step, or by a new step. A
sequence's matches are lists of their ends while they are sparse, or if gaps or a span apply. Once they are
dense they become a bitmap of steps, for that sequence and all that start with it.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.counting.pairs import Tally
from basketry.core.sequences.miner import lists, state
from basketry.core.sequences.miner.search import DONE, NEEDS_ROOM, TOO_LONG, search
from basketry.core.sequences.miner.state import LONGEST_SEQUENCE, UNGUIDED, Goal, Guide
from basketry.core.sequences.tokens import OPENS, Histories, Sequences
from basketry.errors import LimitError, TooManySequencesError
from basketry.interrupts import checkpoint

# What a task needs for each item of its histories: as they came, joined, and their matches.
BYTES_PER_CELL = 80
MOST_CELLS = 2**31 - 1
# However little memory a task has, a search may take so much.
_LEAST_ROOM = 2**27


class SequenceMiner:
    """Histories of `items` different items, ready to be searched from any number of threads.

    Each search may take `room` bytes.
    """

    def __init__(self, histories: Histories, items: int, room: int) -> None:
        (offsets, cells), counts = histories.tokens, np.zeros((2, items), np.int64)
        lists.count_items(offsets, cells, np.full(items, -1), counts)
        starts, ends = offsets_of(counts[1]), np.empty(len(cells), state.END).view(np.recarray)
        lists.list_items(offsets, cells, starts.copy(), ends)
        has_baskets = not np.bitwise_and.reduce(cells, initial=OPENS)
        self._root = state.Root(offsets, cells, histories.times, ends, starts, counts[0], has_baskets)
        self.freq, self._room = counts[0], max(room, _LEAST_ROOM)

    def mine(self, goal: Goal, shares: Iterable[np.ndarray]) -> Iterator[Sequences]:
        """Find the frequent sequences whose first items come from `shares`, in bounded batches.

        Some may start or end with other items than the goal names. A batch comes after each stretch of
        effort, even if it is empty.
        """
        return self._searched(goal, UNGUIDED, ((items, 0 * items) for items in shares))

    def count(self, goal: Goal, guide: Guide) -> Iterator[Tally]:
        """The frequent ways to extend the guide's sequences, under its keys."""
        nodes = np.arange(*guide.children[:2])
        for found in self._searched(goal, guide, [(guide.tokens[nodes] >> 1, nodes)]):
            yield Tally(found.earlier_freq, found.freq)

    def _searched(
        self, goal: Goal, guide: Guide, shares: Iterable[tuple[np.ndarray, np.ndarray]]
    ) -> Iterator[Sequences]:
        work, found = state.workspace(self._root, goal), state.output(self._root)
        for items, nodes in shares:
            frequent = self.freq[items] >= goal.min_count
            state.start_from(items[frequent], nodes[frequent], self._root, work)
            while (outcome := search(self._root, goal, guide, work, found)) != DONE:
                checkpoint()
                if outcome == TOO_LONG:
                    raise TooManySequencesError(f"sequences of more than {LONGEST_SEQUENCE:,} items")
                if outcome != NEEDS_ROOM:
                    yield state.drain(work, found)
                elif (work := state.enlarged(work)).nbytes > self._room:
                    raise LimitError(
                        f"The matches of a sequence of {work.cursor[0].depth + 1:,} items do not fit in "
                        "memory. --max-length and --no-repeats need less, and --task-memory allows more."
                    )
        yield state.drain(work, found)
