"""The in-memory miner that every algorithm shares.

It searches depth first. Each step projects the baskets on one item, counts the items that remain,
and sets the perfect extensions aside. A projection is held as lists while it has over 64 frequent
items, and after that as a sheet of bits.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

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
_PROBES = 150


class Wanted(NamedTuple):
    """`min_counts` has the threshold of the sets rooted at each item."""

    min_counts: np.ndarray
    kind: str
    min_length: int
    max_length: int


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

        For generators this finds a superset of them, which `kinds.generator_steps` completes. Sets shorter
        than `min_length` come only as part of a family that reaches it.
        """
        search = self.search(Wanted(min_counts, kind, min_length, max_length))
        return search.run([self._root.names] if roots is None else roots)

    def search(self, wanted: Wanted) -> "Search":
        return Search(self._root, self._ranks, wanted)


class Search:
    """One thread's search of a miner's baskets."""

    def __init__(self, root: state.Root, ranks: np.ndarray, wanted: Wanted) -> None:
        self._root, self._ranks, self._wanted = root, ranks, wanted
        self._min_counts = wanted.min_counts[root.names].astype(np.int64)
        is_sheet = len(root.names) <= state.MASK_BITS
        # A mask has at most one row for each binary digit of its weight.
        self._work = state.workspace(root, is_sheet * sheets.size_for(int(np.frexp(root.weights)[1].sum())))
        if is_sheet:
            sheets.make_root(
                len(root.masks), -1 if len(root.names) == 64 else 2 ** len(root.names) - 1, self._work
            )

    @property
    def worked(self) -> int:
        """About how many cells and words it has visited."""
        return int(self._work.cursor[0].worked)

    def run(self, roots: Iterable[np.ndarray], is_sample: bool = False) -> Iterator[CompactItemsets]:
        """A batch comes at every pause, even if it is empty."""
        root, (_, kind, min_length, max_length) = self._root, self._wanted
        found = state.output(root)
        for items in roots:
            ranks = self._ranks[items].astype(np.int64)
            ranks = ranks[root.freq[ranks] >= self._min_counts[ranks]]
            goal = state.Goal(ranks, self._min_counts, state.KINDS[kind], min_length, max_length, is_sample)
            self._work.frames[0].next = len(ranks)
            while (outcome := search(root, goal, self._work, found)) != DONE:
                checkpoint()
                if outcome == NEEDS_ROOM:
                    self._work = state.enlarged(self._work)
                else:
                    yield state.drain(self._work, found)
        if self._work.cursor[0].found:
            yield state.drain(self._work, found)

    def sample(self, roots: np.ndarray, seed: int) -> Iterator[CompactItemsets]:
        """Follow only a few branches, for the `estimate`. The batches are empty."""
        self._work.cursor[0].random, self._work.probes[0] = seed, _PROBES
        return self.run([roots], is_sample=True)

    @property
    def estimate(self) -> float:
        """How many families the whole search would find, by the sample."""
        return float(self._work.estimate[0])
