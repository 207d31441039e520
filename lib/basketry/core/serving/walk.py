"""The arrays of the index, and the steps that every search of it takes.

An offer is a rule with one item of its right side. The rules' left sides form a trie, whose nodes hold the
offers. Offers are numbered from the best: that is their rank.

A list has at most one item of each group, and none of a group that the cart has. The values of one column
of an attribute table are a group. Any other item is a group by itself.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.hashing import mix
from basketry.core.jit import kernel, step

# The columns of nodes. RANK is the best rank below the node, and GIVES has the groups that are offered there.
ITEM, FIRST_OFFER, FIRST_CHILD, CHILDREN, RANK, GIVES = range(6)
# The columns of offers. SETTINGS has a bit for each of the thresholds under trial that keeps the rule.
GROUP, OFFER_RANK, NODE, SETTINGS = range(4)
# The roots. Those of the segments follow.
BEST_SELLERS, ALL_BASKETS, FIRST_SEGMENT = range(3)
NO_NODE = -1
# GIVES has a bit for each of the groups that are offered most, and the next for all the others.
BITS = 62
IN_CART = -1


class Walk(NamedTuple):
    """The index, and one search's working memory."""

    nodes: np.ndarray
    offers: np.ndarray  # by node, and then by rank
    slots: np.ndarray  # a hash table of the nodes, by parent and item
    bits: np.ndarray  # each group's bit in GIVES, or 0
    groups: np.ndarray  # each item's group. Items and groups are numbered together
    marks: np.ndarray  # IN_CART for the cart's items and their groups. It is zero between carts
    cart: np.ndarray
    waiting: np.ndarray  # a stack or a heap of what the cart has reached


@kernel
def link(nodes: np.ndarray, offers: np.ndarray, slots: np.ndarray, bits: np.ndarray) -> None:
    """Fill in the slots, and what each node says of its descendants."""
    for parent in range(len(nodes) - 2, -1, -1):
        for child in range(nodes[parent, FIRST_CHILD], nodes[parent + 1, FIRST_CHILD]):
            slot = _first_slot(slots, parent, nodes[child, ITEM])
            while slots[slot] != NO_NODE:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = child
            nodes[parent, CHILDREN] |= _child_bit(nodes[child, ITEM])
            _sum_up(nodes, parent, nodes[child, RANK], nodes[child, GIVES])
            for at in range(nodes[child, FIRST_OFFER], nodes[child + 1, FIRST_OFFER]):
                bit = bits[offers[at, GROUP]]
                _sum_up(nodes, parent, offers[at, OFFER_RANK], bit if bit else 1 << BITS)


@step
def _sum_up(nodes: np.ndarray, node: int, rank: int, gives: int) -> None:
    nodes[node, RANK] = min(nodes[node, RANK], rank)
    nodes[node, GIVES] |= gives


@step
def _first_slot(slots: np.ndarray, parent: int, item: int) -> int:
    return mix(parent << 32 | item) & (len(slots) - 1)


@step
def _child_bit(item: int) -> int:
    """CHILDREN has this bit of each child's item, which spares most look-ups that would fail."""
    return 1 << min(item & 63, BITS)


@step
def enter_cart(walk: Walk, offsets: np.ndarray, items: np.ndarray, row: int) -> int:
    """Mark a cart's items and put each in `walk.cart` once. Returns how many there are."""
    length = 0
    for position in range(offsets[row], offsets[row + 1]):
        item = items[np.uint64(position)]
        if item >= 0 and walk.marks[np.uint64(item)] != IN_CART:
            walk.marks[np.uint64(item)] = walk.marks[np.uint64(walk.groups[np.uint64(item)])] = IN_CART
            walk.cart[length] = item
            length += 1
    return length


@step
def leave_cart(walk: Walk, length: int) -> None:
    for at in range(length):
        item = np.uint64(walk.cart[at])
        walk.marks[item] = walk.marks[np.uint64(walk.groups[item])] = 0


@step
def stack_children(walk: Walk, size: int, node: int, length: int) -> int:
    """Put the node's children whose item is in the cart on `waiting`, and return its new size."""
    first, stop = walk.nodes[node, FIRST_CHILD], walk.nodes[node + 1, FIRST_CHILD]
    for at in range(min(stop - first, length)):
        walk.waiting[np.uint64(size)] = child = child_in_cart(walk, node, first, stop, length, at)
        size += child != NO_NODE
    return size


@step
def child_in_cart(walk: Walk, node: int, first: int, stop: int, length: int, at: int) -> int:
    """`at` goes through the node's children or through the cart, whichever is shorter."""
    if stop - first > length:
        return _child(walk, node, first, stop, walk.cart[at])
    item = walk.nodes[np.uint64(first + at), ITEM]
    return first + at if walk.marks[np.uint64(item)] == IN_CART else NO_NODE


@step
def _child(walk: Walk, parent: int, first: int, stop: int, item: int) -> int:
    if item <= walk.nodes[parent, ITEM] or not walk.nodes[parent, CHILDREN] & _child_bit(item):
        return NO_NODE
    slot = _first_slot(walk.slots, parent, item)
    while True:
        node = np.int64(walk.slots[slot])
        if node == NO_NODE or (first <= node < stop and walk.nodes[node, ITEM] == item):
            return int(node)
        slot = (slot + 1) & (len(walk.slots) - 1)
