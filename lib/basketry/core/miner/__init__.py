"""The in-memory miner that every algorithm shares.

It searches depth first. Each step projects the baskets on one item, counts the items that remain,
and sets the perfect extensions aside. A projection is held as lists while it has over 64 frequent
items, and after that as a sheet of bits.
"""

from collections.abc import Iterator

import numpy as np

from basketry.core.miner import masks, sheets, state
from basketry.core.miner.compact import CompactItemsets
from basketry.core.miner.search import DONE, NEEDS_ROOM, search
from basketry.core.occurrences import Mapper, lay_out, lay_out_parts
from basketry.core.sets import Sets, numbering
from basketry.interrupts import checkpoint
from basketry.options import UNLIMITED

# What a task needs for each item of its baskets: the baskets, their layout, and projections.
BYTES_PER_ITEM = 20


def by_frequency(counts: np.ndarray) -> np.ndarray:
    """Items from the most frequent to the least. The search is fastest in this order."""
    return np.argsort(-counts, kind="stable")


class Miner:
    """Baskets, ready to be searched from any number of threads.

    `order` lists the items to use. An itemset's root is its item that comes last there. Baskets that
    come in parts are prepared with `each`.
    """

    def __init__(self, baskets: Sets | list[Sets], order: np.ndarray, size: int, each: Mapper = map) -> None:
        parts = baskets if isinstance(baskets, list) else [baskets]
        self.size, self._ranks = size, numbering(order, size)
        longest = max(int(part.lengths.max(initial=0)) for part in parts)
        freq = np.zeros(len(order), np.int64)
        if len(order) <= state.MASK_BITS:
            layout = lay_out(Sets.join([]), self._ranks, len(order))
            held, weights = masks.of_baskets(parts, self._ranks, freq, each)
        else:
            layout = lay_out_parts(parts, self._ranks, len(order), each)
            held = weights = np.empty(0, np.int64)
            freq[:] = np.diff(layout.starts[:-1])
        self._root = state.Root(layout, held, weights, freq, order.astype(np.int32), longest)

    def mine(
        self,
        min_counts: np.ndarray,
        kind: str = "all",
        max_length: int = UNLIMITED,
        roots: Iterator[np.ndarray] | None = None,
        min_length: int = 1,
    ) -> Iterator[CompactItemsets]:
        """Find the frequent itemsets, or those whose roots come from `roots`, in bounded batches.

        `min_counts` has the threshold of the sets rooted at each item. For generators this finds a
        superset of them, which `kinds.generator_steps` completes. Sets shorter than `min_length` come
        only as part of a family that reaches it.
        """
        work, found = self._workspace(), state.output(self._root)
        floors = min_counts[self._root.names].astype(np.int64)
        for items in [self._root.names] if roots is None else roots:
            ranks = self._ranks[items].astype(np.int64)
            ranks = ranks[self._root.freq[ranks] >= floors[ranks]]
            goal = state.Goal(ranks, floors, state.KINDS[kind], min_length, max_length)
            work.frames[0].next = len(ranks)
            while (outcome := search(self._root, goal, work, found)) != DONE:
                checkpoint()
                if outcome == NEEDS_ROOM:
                    work = state.enlarged(work)
                else:
                    yield state.drain(work, found)
                    found = state.output(self._root)
        if work.cursor[0].found:
            yield state.drain(work, found)

    def _workspace(self) -> state.Workspace:
        root = self._root
        if len(root.names) > state.MASK_BITS:
            return state.workspace(root, 0)
        # A mask has a row for each bit of its weight.
        work = state.workspace(root, sheets.size_for(int(np.frexp(root.weights)[1].sum())))
        sheets.make_root(len(root.masks), -1 if len(root.names) == 64 else 2 ** len(root.names) - 1, work)
        return work
