"""The in-memory search for valuable itemsets, with the bounds of EFIM (Zida and others).

A superset may be worth more than its subsets, so the search prunes by what a branch could be worth at most.
Each step projects the baskets on one item, drops the items that cannot reach the minimum, and merges the
rows that have become equal.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.jit import records
from basketry.core.miner.compact import Lengths
from basketry.core.miner.projections import prefixes
from basketry.core.occurrences import Mapper
from basketry.core.sets import Sets, numbering
from basketry.core.value import rows, state
from basketry.core.value.itemsets import ValuedItemsets
from basketry.core.value.money import ValuedBaskets
from basketry.core.value.search import DONE, FLOOD_ITEMS, FLOODED, NEEDS_ROOM, search
from basketry.core.value.state import Cells, Found
from basketry.errors import LimitError, TooManyItemsetsError
from basketry.interrupts import checkpoint

# What a task needs for each item of its baskets: the baskets, their rows, and projections.
BYTES_PER_ITEM = 64
_BATCH_ITEMSETS = 2**15
# The search for the best raises its minimum after each batch, so it takes small ones.
_BATCH_OF_BEST = 2**10


class Limits(NamedTuple):
    """What the sets must be, besides valuable. `min_counts` is for the sets rooted at each item."""

    min_counts: np.ndarray
    lengths: Lengths
    max_results: int
    # The bytes that one thread's projections may take.
    memory: int


class ValueMiner:
    """Baskets with their money, ready to be searched from any number of threads.

    `order` lists all the items. An itemset's root is its item that comes last there. Every basket holds
    the items of `prefix`, and so does every set that is found.
    """

    def __init__(
        self,
        parts: Sequence[ValuedBaskets],
        order: np.ndarray,
        prefix: tuple[int, ...] = (),
        each: Mapper = map,
    ) -> None:
        self._places = numbering(order, len(order))
        self._places[list(prefix)] = rows.IN_PREFIX
        sizes = [len(part.values) + part.baskets.size * (1 - len(prefix)) for part in parts]
        if (firsts := offsets_of(np.array(sizes, np.int64)))[-1] >= 2**31:
            raise LimitError("One process can mine at most two billion items. Use --engine spark.")
        cells, members = Cells.empty(firsts[-1]), records(len(order), *state.MEMBER)
        list(each(lambda at: rows.lay_out(parts[at], self._places, firsts[at], cells), range(len(parts))))
        members["item_id"] = order
        rows.index_root(cells, members)
        longest = max([len(prefix), *(int(part.baskets.lengths.max(initial=0)) for part in parts)])
        self._root = state.Root(cells, members, np.array(prefix, np.int32), longest)

    def most_promising_first(self, roots: np.ndarray) -> np.ndarray:
        return roots[np.argsort(-self._root.members["bound"][self._places[roots]], kind="stable")]

    def mine(self, limits: Limits, min_value: int, roots: Iterable[np.ndarray]) -> Iterator[ValuedItemsets]:
        """The sets with one of the roots that are worth at least `min_value` ticks, in bounded batches."""
        stops_at_flood = limits.max_results < 2**FLOOD_ITEMS
        return self._search(limits, np.array([min_value]), roots, _BATCH_ITEMSETS, stops_at_flood)

    def best(self, limits: Limits, k: int, floor: np.ndarray, roots: Iterable[np.ndarray]) -> np.ndarray:
        """The k highest values of such sets that reach `floor[0]`, which rises as they are found.

        Threads may share the floor. It rises past the k-th value, because ties would not change that.
        """
        best, pending = np.empty(0, np.int64), []
        for found in self._search(limits, floor, roots, max(_BATCH_OF_BEST, min(k // 8, 2**20)), False):
            pending.append(found.ticks)
            if 8 * sum(map(len, pending)) >= len(best):
                best, pending = highest([best, *pending], k), []
                if len(best) == k:
                    floor[0] = max(floor[0], best.min() + 1)
        return highest([best, *pending], k)

    def _search(
        self, limits: Limits, min_value: np.ndarray, roots: Iterable[np.ndarray], batch: int, stops: bool
    ) -> Iterator[ValuedItemsets]:
        root = self._root
        work, found = state.workspace(root), Found.empty(batch, root.longest)
        min_counts = limits.min_counts[root.members["item_id"]].astype(np.int64)
        for items in roots:
            places = self._places[items].astype(np.int64)
            goal, outcome = state.Goal(places, min_counts, min_value, *limits.lengths, stops), None
            work.frames[0].next = 0
            while outcome != DONE:
                checkpoint()
                if (outcome := search(root, goal, work, found)) == FLOODED:
                    raise TooManyItemsetsError
                if outcome == NEEDS_ROOM:
                    work = _enlarged(work, limits.memory, root.longest)
                elif outcome != DONE or work.cursor[0].found:
                    yield found.drained(work)


def highest(values: Sequence[np.ndarray], k: int) -> np.ndarray:
    """The k highest of all the values, in any order."""
    joined = np.concatenate([np.empty(0, np.int64), *values])
    return joined if len(joined) <= k else np.partition(joined, -k)[-k:]


def valued_prefixes(
    valued: ValuedBaskets, prefix: tuple[int, ...], ranks: np.ndarray, group_of: np.ndarray
) -> Iterator[tuple[int, ValuedBaskets]]:
    """What `projections.prefixes` makes of the baskets that hold `prefix`. They keep its items."""
    baskets, values = valued
    # Cutting the entries' positions, in place of their items, brings the values along.
    positions = Sets(baskets.offsets, np.arange(len(values), dtype=np.int32))
    if prefix:
        positions = positions.take(baskets.sums(np.isin(baskets.items, prefix)) == len(prefix))
        ranks = np.where(np.isin(np.arange(len(ranks)), prefix), 0, ranks)
    for group, (offsets, kept) in prefixes(positions, ranks[baskets.items], group_of[baskets.items], False):
        yield group, ValuedBaskets(Sets(offsets, baskets.items[kept]), values[kept])


def _enlarged(work: state.Workspace, memory: int, longest: int) -> state.Workspace:
    if state.bytes_needed(work) > memory:
        raise LimitError(
            f"The search by value needs more memory for baskets of up to {longest:,} items. Raise "
            "--min-count, set --max-length or --max-basket-size, or raise --task-memory on Spark and "
            "--memory otherwise."
        )
    return state.enlarged(work)
