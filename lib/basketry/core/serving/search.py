"""The search for a cart's best offers by their rank.

Each node knows the best rank below it. A heap holds the nodes and offers that the cart has reached, so
offers leave it from the best, and the search ends once the list is full.
"""

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.serving import walk as w
from basketry.core.serving.walk import Walk, child_in_cart, enter_cart, leave_cart, stack_children

_TOO_MANY = -1
# Past these, a sweep of all that a cart fires loses to the heap, which skips what is listed already.
_MOST_SWEPT_OFFERS, _MOST_SWEPT_ITEMS = 2**12, 2**8


@kernel
def search(
    nodes: np.ndarray,
    offers: np.ndarray,
    slots: np.ndarray,
    bits: np.ndarray,
    groups: np.ndarray,
    marks: np.ndarray,
    cart: np.ndarray,
    waiting: np.ndarray,
    offsets: np.ndarray,
    items: np.ndarray,
    roots: np.ndarray,
    limit: int,
    fill: bool,
    found: np.ndarray,
) -> tuple[int, int]:
    """Write rows of (cart, rank) to `found` until it is full. Returns how many carts and rows.

    The arguments are plain arrays, because passing a named tuple would take longer than one cart does.
    """
    walk, count = Walk(nodes, offers, slots, bits, groups, marks, cart, waiting), 0
    for row in range(len(roots)):
        if count + min(limit, len(marks)) > len(found):
            return row, count
        length, start = enter_cart(walk, offsets, items, row), count
        wants_all = limit >= len(marks) and not fill
        count = _list_all(walk, length, roots[row], found, start) if wants_all else _TOO_MANY
        if count == _TOO_MANY:
            count = _list_best(walk, length, roots[row], limit, fill, found, start)
        leave_cart(walk, length)
        for at in range(start, count):
            marks[found[at, 0]], found[at, 0] = 0, row
    return len(roots), count


@step
def _list_best(
    walk: Walk, length: int, root: int, limit: int, fill: bool, found: np.ndarray, start: int
) -> int:
    """Add one cart's rows of (group, rank). `useless` has the bits of the groups that cannot be added."""
    useless, size, count = 0, 0, start
    for at in range(length):
        useless |= walk.bits[walk.groups[walk.cart[at]]]
    if root != w.NO_NODE:
        size = _reach(walk, size, root, useless)
    for fallback in range(w.FIRST_SEGMENT if fill else 0):
        if fallback != root:
            size = _reach(walk, size, fallback, useless)
    while size and count - start < limit:
        entry, size = _pop(walk.waiting, size), size - 1
        at = (entry & 0xFFFFFFFF) >> 1
        if entry & 1:
            if walk.nodes[at, w.GIVES] & ~useless:
                size = _reach_children(walk, size, at, length, useless)
        else:
            group = walk.offers[at, w.GROUP]
            if not walk.marks[group]:
                found[count, 0], found[count, 1], walk.marks[group] = group, walk.offers[at, w.OFFER_RANK], 1
                count += 1
                useless |= walk.bits[group]
            size = _push_offer(walk, size, walk.offers[at, w.NODE], at + 1)
    return count


@step
def _list_all(walk: Walk, length: int, root: int, found: np.ndarray, start: int) -> int:
    """The same for a list with no limit, by a sweep. Meanwhile `marks` has each group's best rank plus 1."""
    walk.waiting[0], size, count, swept = root, int(root != w.NO_NODE), start, 0
    while size and swept < _MOST_SWEPT_OFFERS and count - start < _MOST_SWEPT_ITEMS:
        size -= 1
        node = walk.waiting[size]
        first, stop = walk.nodes[node, w.FIRST_OFFER], walk.nodes[node + 1, w.FIRST_OFFER]
        swept += 1 + stop - first
        for at in range(first, stop):
            offer = walk.offers[np.uint64(at)]
            group, known = np.uint64(offer[w.GROUP]), walk.marks[np.uint64(offer[w.GROUP])]
            if known:
                walk.marks[group] = min(known, offer[w.OFFER_RANK] + 1)
            else:
                found[count, 0], walk.marks[group] = group, offer[w.OFFER_RANK] + 1
                count += 1
        size = stack_children(walk, size, node, length)
    if size or count - start > _MOST_SWEPT_ITEMS:
        for at in range(start, count):
            walk.marks[found[at, 0]] = 0
        return _TOO_MANY
    _sort_by_rank(walk, found[start:count])
    return count


@step
def _sort_by_rank(walk: Walk, rows: np.ndarray) -> None:
    """Make rows of (group, rank) from the groups in the first column."""
    for at in range(len(rows)):
        group, rank, hole = rows[at, 0], walk.marks[rows[at, 0]] - 1, at
        while hole and rows[hole - 1, 1] > rank:
            rows[hole, 0], rows[hole, 1] = rows[hole - 1, 0], rows[hole - 1, 1]
            hole -= 1
        rows[hole, 0], rows[hole, 1] = group, rank


@step
def _reach(walk: Walk, size: int, node: int, useless: int) -> int:
    if walk.nodes[node, w.GIVES] & ~useless:
        size = _push(walk.waiting, size, walk.nodes[node, w.RANK] << 32 | node << 1 | 1)
    return _push_offer(walk, size, node, walk.nodes[node, w.FIRST_OFFER])


@step
def _reach_children(walk: Walk, size: int, node: int, length: int, useless: int) -> int:
    first, stop = walk.nodes[node, w.FIRST_CHILD], walk.nodes[node + 1, w.FIRST_CHILD]
    for at in range(min(stop - first, length)):
        child = child_in_cart(walk, node, first, stop, length, at)
        if child != w.NO_NODE:
            size = _reach(walk, size, child, useless)
    return size


@step
def _push_offer(walk: Walk, size: int, node: int, start: int) -> int:
    """Push the node's first offer, from `start` on, that the list still lacks."""
    for at in range(start, walk.nodes[node + 1, w.FIRST_OFFER]):
        if not walk.marks[walk.offers[at, w.GROUP]]:
            return _push(walk.waiting, size, walk.offers[at, w.OFFER_RANK] << 32 | at << 1)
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
