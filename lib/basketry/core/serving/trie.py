"""Offers in one index for all segments, so that those unrelated to a cart cost it nothing."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.arrays import offsets_of
from basketry.core.serving import search as s
from basketry.core.sets import NO_ITEM, Sets

_BATCH_ROWS = 2**18


class Paths(NamedTuple):
    """The nodes that some left sides make. Under one root they are numbered by length, and then by items."""

    parents: np.ndarray
    items: np.ndarray
    ends: np.ndarray  # the node of each left side

    @staticmethod
    def of(sides: Sets, roots: np.ndarray, root_count: int) -> "Paths":
        parents, items = [np.full(root_count, s.NO_NODE)], [np.full(root_count, NO_ITEM)]
        ends, lengths, rows = roots.astype(np.int64), sides.lengths, np.arange(sides.size)
        for depth in range(lengths.max(initial=0)):
            rows = rows[lengths[rows] > depth]
            edges, places = _sorted_distinct(ends[rows] << 32 | sides.items[sides.offsets[rows] + depth])
            ends[rows] = sum(map(len, parents)) + places
            parents.append(edges >> 32)
            items.append(edges & 0xFFFFFFFF)
        return Paths(np.concatenate(parents), np.concatenate(items), ends)


class Found(NamedTuple):
    """Offers by cart and then by rank, each with the settings that list it."""

    carts: np.ndarray
    ranks: np.ndarray
    settings: np.ndarray


class Trie:
    """Offer r has the rank r, the left side `nodes[r]`, the item `items[r]` and the bits `settings[r]`.

    Nothing in it changes and it takes no lock, so threads and forks can share it.
    """

    def __init__(
        self, paths: Paths, nodes: np.ndarray, items: np.ndarray, settings: np.ndarray, item_count: int
    ) -> None:
        count = len(paths.items)
        ranks = np.sort(nodes << 32 | np.arange(len(nodes))) & 0xFFFFFFFF
        offers = np.column_stack([items[ranks], settings[ranks], ranks, nodes[ranks]]).astype(np.int64)
        table = np.zeros((count + 1, s.GIVES + 1), np.int64)
        table[:-1, s.ITEM], table[:, s.RANK] = paths.items, len(offers)
        table[:, s.FIRST_OFFER] = offsets_of(np.bincount(nodes, minlength=count))
        table[:, s.FIRST_CHILD] = np.cumsum(np.bincount(paths.parents + 1, minlength=count + 1))
        bits, most_offered = np.zeros(item_count, np.int64), np.argsort(-np.bincount(items))[: s.BITS]
        bits[most_offered] = 1 << np.arange(len(most_offered))
        slots = np.full(1 << (3 * count).bit_length(), s.NO_NODE, np.int32)
        s.link(table, offers, slots, bits)
        self._index = table, offers, slots, bits
        self._settings = max(int(settings.max(initial=0)).bit_length(), 1)
        # Idle searches, each with its working memory. Taking from a list and adding to it are atomic.
        self._spare: list[tuple[Any, ...]] = []

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_spare": []}

    def best(self, cart: list[int], root: int, limit: int, fill: bool) -> list[int]:
        """The ranks of one cart's offers."""
        spare = search, offsets, roots, found = self._take_spare()
        offsets[1], roots[0] = len(cart), root
        _, count = search(offsets, np.array(cart, np.int32), roots, limit, fill, found)
        ranks: list[int] = found[:count, 1].tolist()
        self._spare.append(spare)
        return ranks

    def best_of_each(self, carts: Sets, roots: np.ndarray, limit: int, fill: bool) -> Iterator[Found]:
        """In bounded batches that do not split a cart. A cart may repeat an item, or have NO_ITEM."""
        spare = search, _, _, found = self._take_spare()
        start, roots = 0, roots.astype(np.int64)
        while start < carts.size:
            done, count = search(carts.offsets[start:], carts.items, roots[start:], limit, fill, found)
            yield Found(found[:count, 0] + start, found[:count, 1].copy(), found[:count, 2].copy())
            start += done
        self._spare.append(spare)

    def _take_spare(self) -> tuple[Any, ...]:
        try:
            return self._spare.pop()
        except IndexError:
            nodes, offers, _, bits = self._index
            # Most of these pages are never touched, and so take no memory.
            listed, cart = np.zeros((2, len(bits)), np.int64)
            heap, lengths = np.empty(2 * len(nodes), np.int64), np.empty(self._settings, np.int64)
            search = partial(s.search, *self._index, listed, cart, heap, lengths)
            found = np.empty((_BATCH_ROWS + min(len(bits) * self._settings, len(offers)), 3), np.int64)
            return search, np.zeros(2, np.int64), np.zeros(1, np.int64), found


def order_by(*keys: np.ndarray) -> np.ndarray:
    """The order by the first key, then the second and so on. Hashing makes it far quicker than np.lexsort."""
    joined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        values, places = _sorted_distinct(key)
        if int(joined.max(initial=0) + 1) * len(values) >= 2**63:
            joined = _sorted_distinct(joined)[1]
        joined = joined * len(values) + places
    return np.argsort(joined)


def _sorted_distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different values in order, and the place of each given value among them."""
    encoded = pa.array(values).dictionary_encode()
    different, places = np.unique(np.asarray(encoded.dictionary), return_inverse=True)
    return different, places[np.asarray(encoded.indices)]
