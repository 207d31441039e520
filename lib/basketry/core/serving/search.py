"""The search for a cart's best offers. An offer is a rule with one item of its right side.

The left sides form a trie, and each node knows the best rank under it. A heap holds the nodes and offers
that the cart has reached, so offers leave it from the best, and the search ends once the list is full.

Several settings are served at once, a bit for each: an offer has the bits of those that keep its rule.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.hashing import mix
from basketry.core.jit import kernel, step

# The columns of nodes and of offers. A node's SETTINGS, RANK and GIVES sum up the offers of its descendants.
ITEM, SETTINGS, RANK = range(3)
FIRST_OFFER, FIRST_CHILD, GIVES = range(3, 6)
NODE = 3
# The roots. Those of the segments follow.
BEST_SELLERS, ALL_BASKETS, FIRST_SEGMENT = range(3)
NO_NODE = -1
# GIVES has a bit for each of the items that are offered most, and the next for all the others.
BITS = 62
_IN_CART = _TOO_MANY = -1
# Past these, a sweep of all that a cart fires loses to the heap, which skips what is listed already.
_MOST_SWEPT_OFFERS, _MOST_SWEPT_ITEMS = 2**12, 2**8


class _Walk(NamedTuple):
    nodes: np.ndarray
    offers: np.ndarray  # by node, and then by rank
    slots: np.ndarray  # a hash table of the nodes, by parent and item
    bits: np.ndarray  # each item's bit in GIVES, or 0
    listed: np.ndarray  # the settings whose list has the item, or _IN_CART. It is zero between carts
    cart: np.ndarray
    heap: np.ndarray
    lengths: np.ndarray  # of each setting's list


@kernel
def link(nodes: np.ndarray, offers: np.ndarray, slots: np.ndarray, bits: np.ndarray) -> None:
    """Fill in the slots, and what each node says of its descendants."""
    for parent in range(len(nodes) - 2, -1, -1):
        for child in range(nodes[parent, FIRST_CHILD], nodes[parent + 1, FIRST_CHILD]):
            slot = _first_slot(slots, parent, nodes[child, ITEM])
            while slots[slot] != NO_NODE:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = child
            _sum_up(nodes, parent, nodes[child, SETTINGS], nodes[child, RANK], nodes[child, GIVES])
            for at in range(nodes[child, FIRST_OFFER], nodes[child + 1, FIRST_OFFER]):
                bit = bits[offers[at, ITEM]]
                _sum_up(nodes, parent, offers[at, SETTINGS], offers[at, RANK], bit if bit else 1 << BITS)


@step
def _sum_up(nodes: np.ndarray, node: int, settings: int, rank: int, gives: int) -> None:
    nodes[node, SETTINGS] |= settings
    nodes[node, RANK] = min(nodes[node, RANK], rank)
    nodes[node, GIVES] |= gives


@step
def _first_slot(slots: np.ndarray, parent: int, item: int) -> int:
    return mix(parent << 32 | item) & (len(slots) - 1)


@kernel
def search(
    nodes: np.ndarray,
    offers: np.ndarray,
    slots: np.ndarray,
    bits: np.ndarray,
    listed: np.ndarray,
    cart: np.ndarray,
    heap: np.ndarray,
    lengths: np.ndarray,
    offsets: np.ndarray,
    items: np.ndarray,
    roots: np.ndarray,
    limit: int,
    fill: bool,
    found: np.ndarray,
) -> tuple[int, int]:
    """Write rows of (cart, rank, settings) to `found` until it is full. Returns how many carts and rows.

    The arguments are plain arrays, because passing a named tuple would take longer than one cart does.
    """
    walk, count = _Walk(nodes, offers, slots, bits, listed, cart, heap, lengths), 0
    for row in range(len(roots)):
        if count + min(min(limit, len(listed)) * len(lengths), len(offers)) > len(found):
            return row, count
        length = 0
        for position in range(offsets[row], offsets[row + 1]):
            if items[position] >= 0 and listed[items[position]] != _IN_CART:
                listed[items[position]], cart[length] = _IN_CART, items[position]
                length += 1
        start, wants_all = count, limit >= len(listed) and len(lengths) == 1 and not fill
        count = _list_all(walk, length, roots[row], found, start) if wants_all else _TOO_MANY
        if count == _TOO_MANY:
            count = _list_best(walk, length, roots[row], limit, fill, found, start)
        for at in range(length):
            listed[cart[at]] = 0
        for at in range(start, count):
            listed[found[at, 0]], found[at, 0] = 0, row
    return len(roots), count


@step
def _list_best(
    walk: _Walk, length: int, root: int, limit: int, fill: bool, found: np.ndarray, count: int
) -> int:
    """Add one cart's rows of (item, rank, settings). `useless` has the bits of items that no list lacks."""
    unfilled, useless, size = (1 << len(walk.lengths)) - 1, 0, 0
    for setting in range(len(walk.lengths)):
        walk.lengths[setting] = 0
    for at in range(length):
        useless |= walk.bits[walk.cart[at]]
    if root != NO_NODE:
        size = _reach(walk, size, root, unfilled, useless)
    for fallback in range(FIRST_SEGMENT if fill else 0):
        if fallback != root:
            size = _reach(walk, size, fallback, unfilled, useless)
    while size and unfilled:
        entry, size = _pop(walk.heap, size), size - 1
        at = (entry & 0xFFFFFFFF) >> 1
        if entry & 1:
            if _may_add(walk, at, unfilled, useless):
                size = _reach_children(walk, size, at, length, unfilled, useless)
        else:
            item = walk.offers[at, ITEM]
            lacking = walk.offers[at, SETTINGS] & unfilled & ~walk.listed[item]
            if lacking:
                found[count, 0], found[count, 1], found[count, 2] = item, walk.offers[at, RANK], lacking
                count += 1
                unfilled = _add_to_lists(walk, item, lacking, limit)
                useless |= 0 if unfilled & ~walk.listed[item] else walk.bits[item]
            size = _push_offer(walk, size, walk.offers[at, NODE], at + 1, unfilled)
    return count


@step
def _list_all(walk: _Walk, length: int, root: int, found: np.ndarray, start: int) -> int:
    """The same for a list with no limit, by a sweep. Meanwhile `listed` has each item's best rank plus 1."""
    walk.heap[0], size, count, swept = root, int(root != NO_NODE), start, 0
    while size and swept < _MOST_SWEPT_OFFERS and count - start < _MOST_SWEPT_ITEMS:
        size -= 1
        node = walk.heap[size]
        first, stop = walk.nodes[node, FIRST_OFFER], walk.nodes[node + 1, FIRST_OFFER]
        swept += 1 + stop - first
        for at in range(first, stop):
            offer = walk.offers[np.uint64(at)]
            item, known = np.uint64(offer[ITEM]), walk.listed[np.uint64(offer[ITEM])]
            if not offer[SETTINGS]:
                continue
            if known:
                walk.listed[item] = min(known, offer[RANK] + 1)
            else:
                found[count, 0], walk.listed[item] = item, offer[RANK] + 1
                count += 1
        size = _stack_children(walk, size, node, length)
    if size or count - start > _MOST_SWEPT_ITEMS:
        for at in range(start, count):
            walk.listed[found[at, 0]] = 0
        return _TOO_MANY
    _sort_by_rank(walk, found[start:count])
    return count


@step
def _stack_children(walk: _Walk, size: int, node: int, length: int) -> int:
    first, stop = walk.nodes[node, FIRST_CHILD], walk.nodes[node + 1, FIRST_CHILD]
    for at in range(min(stop - first, length)):
        walk.heap[np.uint64(size)] = child = _child_in_cart(walk, node, first, stop, length, at)
        size += child != NO_NODE
    return size


@step
def _sort_by_rank(walk: _Walk, rows: np.ndarray) -> None:
    """Make rows of (item, rank, settings) from the items in the first column."""
    for at in range(len(rows)):
        item, rank, hole = rows[at, 0], walk.listed[rows[at, 0]] - 1, at
        while hole and rows[hole - 1, 1] > rank:
            rows[hole, 0], rows[hole, 1] = rows[hole - 1, 0], rows[hole - 1, 1]
            hole -= 1
        rows[hole, 0], rows[hole, 1], rows[at, 2] = item, rank, 1


@step
def _add_to_lists(walk: _Walk, item: int, settings: int, limit: int) -> int:
    """Returns the settings whose lists are still short."""
    walk.listed[item] |= settings
    unfilled = 0
    for setting in range(len(walk.lengths)):
        walk.lengths[setting] += settings >> setting & 1
        unfilled |= int(walk.lengths[setting] < limit) << setting
    return unfilled


@step
def _may_add(walk: _Walk, node: int, unfilled: int, useless: int) -> bool:
    """Whether a descendant may have something for a list."""
    return walk.nodes[node, SETTINGS] & unfilled != 0 and walk.nodes[node, GIVES] & ~useless != 0


@step
def _reach(walk: _Walk, size: int, node: int, unfilled: int, useless: int) -> int:
    if _may_add(walk, node, unfilled, useless):
        size = _push(walk.heap, size, walk.nodes[node, RANK] << 32 | node << 1 | 1)
    return _push_offer(walk, size, node, walk.nodes[node, FIRST_OFFER], unfilled)


@step
def _reach_children(walk: _Walk, size: int, node: int, length: int, unfilled: int, useless: int) -> int:
    first, stop = walk.nodes[node, FIRST_CHILD], walk.nodes[node + 1, FIRST_CHILD]
    for at in range(min(stop - first, length)):
        child = _child_in_cart(walk, node, first, stop, length, at)
        if child != NO_NODE:
            size = _reach(walk, size, child, unfilled, useless)
    return size


@step
def _child_in_cart(walk: _Walk, node: int, first: int, stop: int, length: int, at: int) -> int:
    """`at` goes through the node's children or through the cart, whichever is shorter."""
    if stop - first > length:
        return _child(walk, node, first, stop, walk.cart[at])
    item = walk.nodes[np.uint64(first + at), ITEM]
    return first + at if walk.listed[np.uint64(item)] == _IN_CART else NO_NODE


@step
def _child(walk: _Walk, parent: int, first: int, stop: int, item: int) -> int:
    if item <= walk.nodes[parent, ITEM]:
        return NO_NODE
    slot = _first_slot(walk.slots, parent, item)
    while True:
        node = np.int64(walk.slots[slot])
        if node == NO_NODE or (first <= node < stop and walk.nodes[node, ITEM] == item):
            return int(node)
        slot = (slot + 1) & (len(walk.slots) - 1)


@step
def _push_offer(walk: _Walk, size: int, node: int, start: int, unfilled: int) -> int:
    """Push the node's first offer, from `start` on, that some list still lacks."""
    for at in range(start, walk.nodes[node + 1, FIRST_OFFER]):
        if walk.offers[at, SETTINGS] & unfilled & ~walk.listed[walk.offers[at, ITEM]]:
            return _push(walk.heap, size, walk.offers[at, RANK] << 32 | at << 1)
    return size


@step
def _push(heap: np.ndarray, size: int, entry: int) -> int:
    hole = size
    while hole and heap[(hole - 1) >> 1] > entry:
        heap[hole], hole = heap[(hole - 1) >> 1], (hole - 1) >> 1
    heap[hole] = entry
    return size + 1


@step
def _pop(heap: np.ndarray, size: int) -> int:
    least, last, hole = heap[0], heap[size - 1], 0
    while 2 * hole + 1 < size - 1:
        child = 2 * hole + 1
        child += heap[child + 1] < heap[child]
        if heap[child] >= last:
            break
        heap[hole], hole = heap[child], child
    heap[hole] = last
    return int(least)
