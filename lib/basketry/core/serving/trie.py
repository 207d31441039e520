"""Offers in one index for all segments, so that those unrelated to a cart cost it nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from basketry.core.arrays import offsets_of
from basketry.core.jit import records
from basketry.core.serving import walk as w
from basketry.core.serving.offers import Offers, Paths
from basketry.core.serving.search import search
from basketry.core.serving.sweep import LIFT_POWER, Histories, Sweep, list_with_history
from basketry.core.serving.trial import OUTCOME, Trial, try_carts
from basketry.core.sets import Sets

# One call of a kernel gives at most about so many rows, for so many carts.
_BATCH_ROWS, _BATCH_CARTS = 2**18, 2**15


class Carts(NamedTuple):
    """A cart may repeat an item, or have NO_ITEM."""

    items: Sets
    roots: np.ndarray  # int64
    histories: Histories | None = None

    def arguments(self, start: int) -> tuple[Histories, np.ndarray, np.ndarray, np.ndarray]:
        """What a kernel takes of one batch of the carts from `start` on."""
        roots = self.roots[start : start + _BATCH_CARTS]
        none = np.zeros(len(roots), np.int64)
        if (histories := self.histories) is None:
            histories = Histories(none, self.items.items, np.empty(0), none, none, False)
        else:
            histories = histories._replace(starts=histories.starts[start:], stops=histories.stops[start:])
        return histories, self.items.offsets[start:], self.items.items, roots


class Found(NamedTuple):
    """Offers by cart, the best first."""

    carts: np.ndarray
    ranks: np.ndarray
    # With histories: the item's share of the customer's baskets if that is why it is listed, or else 0.
    shares: np.ndarray | None = None


class _Memory:
    """What one search works in. Most of its pages are never touched, and so take no memory."""

    def __init__(self, trie: "Trie") -> None:
        nodes, self._offers, _, bits, _ = trie.index
        marks, cart = np.zeros((2, len(bits)), np.int64)
        self.walk = w.Walk(*trie.index, marks, cart, np.empty(2 * len(nodes), np.int64))
        self.search, self._scoring = partial(search, *self.walk), trie.scoring
        self.found = np.empty((_BATCH_ROWS + len(bits), 2), np.int64)
        self.shares = np.empty(len(self.found))
        # The arguments for one cart.
        self.offsets, self.roots = np.zeros(2, np.int64), np.zeros(1, np.int64)

    @cached_property
    def sweep(self) -> Sweep:
        items = len(self.walk.marks)
        habits = np.zeros(items + 1), np.empty(items, np.int64), records(1, "start", "stop", "bought")
        room = len(self._offers) + items + 1
        return Sweep(*self._scoring, *habits, np.empty(room, np.int64), np.empty(room))


class Trie:
    """Nothing in it changes and it takes no lock, so threads and forks can share it."""

    def __init__(self, paths: Paths, offers: Offers, groups: np.ndarray) -> None:
        count, ranks = (
            len(paths.items),
            np.sort(offers.nodes << 32 | np.arange(len(offers.nodes))) & 0xFFFFFFFF,
        )
        listed = np.empty((len(ranks), w.SETTINGS + 1), np.int64)
        listed[:, w.GROUP], listed[:, w.OFFER_RANK] = groups[offers.items[ranks]], ranks
        listed[:, w.NODE], listed[:, w.SETTINGS] = offers.nodes[ranks], offers.settings[ranks]
        nodes = np.zeros((count + 1, w.GIVES + 1), np.int64)
        nodes[:-1, w.ITEM], nodes[:, w.RANK] = paths.items, len(listed)
        nodes[:, w.FIRST_OFFER] = offsets_of(np.bincount(offers.nodes, minlength=count))
        nodes[:, w.FIRST_CHILD] = np.cumsum(np.bincount(paths.parents + 1, minlength=count + 1))
        bits, most_offered = np.zeros(len(groups), np.int64), np.argsort(-np.bincount(listed[:, w.GROUP]))
        bits[most_offered[: w.BITS]] = 1 << np.arange(min(len(most_offered), w.BITS))
        slots = np.full(1 << (3 * count).bit_length(), w.NO_NODE, np.int32)
        w.link(nodes, listed, slots, bits)
        self.index = nodes, listed, slots, bits, groups
        best_sellers, as_best_seller = (
            np.arange(nodes[w.ALL_BASKETS, w.FIRST_OFFER]),
            np.full(len(groups), -1),
        )
        as_best_seller[listed[best_sellers, w.GROUP]] = best_sellers
        boosts = np.maximum(offers.lift[ranks], 1) ** LIFT_POWER
        self.scoring = offers.confidence[ranks], boosts, as_best_seller
        # Idle searches' memory. Taking from a list and adding to it are atomic.
        self._spare: list[_Memory] = []

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_spare": []}

    def best(self, cart: list[int], root: int, limit: int, fill: bool) -> list[int]:
        """The ranks of one cart's offers."""
        memory = self._take_memory()
        offsets, roots, found = memory.offsets, memory.roots, memory.found
        offsets[1], roots[0] = len(cart), root
        _, count = memory.search(offsets, np.array(cart, np.int32), roots, limit, fill, found)
        ranks: list[int] = found[:count, 1].tolist()
        self._spare.append(memory)
        return ranks

    def best_of_each(self, carts: Carts, limit: int, fill: bool) -> Iterator[Found]:
        """In bounded batches that do not split a cart."""
        with self._memory() as memory:
            start, found, shares = 0, memory.found, None
            while start < len(carts.roots):
                batch = carts.arguments(start)
                if carts.histories is None:
                    done, count = memory.search(*batch[1:], limit, fill, found)
                else:
                    done, count = list_with_history(
                        memory.walk, memory.sweep, *batch, limit, fill, found, memory.shares
                    )
                    shares = memory.shares[:count].copy()
                yield Found(found[:count, 0] + start, found[:count, 1].copy(), shares)
                start += done

    def outcomes(self, carts: Carts, hidden: np.ndarray, trial: Trial) -> Iterator[np.ndarray]:
        """In bounded batches, a column of the words of OUTCOME for each cart."""
        with self._memory() as memory:
            start = 0
            while start < len(hidden):
                words = np.zeros((len(OUTCOME), min(len(hidden) - start, _BATCH_CARTS)), np.int64)
                done = try_carts(
                    memory.walk, memory.sweep, *carts.arguments(start), hidden[start:], trial, words
                )
                yield words[:, :done]
                start += done

    def _take_memory(self) -> _Memory:
        try:
            return self._spare.pop()
        except IndexError:
            return _Memory(self)

    @contextmanager
    def _memory(self) -> Iterator[_Memory]:
        """Memory that a failure may have left in use is not given back."""
        yield (memory := self._take_memory())
        self._spare.append(memory)
