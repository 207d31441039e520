"""Dropping rules that a simpler rule makes needless.

Whatever a needless rule beats, the rule that beats it beats too. So rules are taken from the shortest,
and each is held only against those that were kept, which are in a trie for each consequent.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.hashing import mix, wrapping
from basketry.core.index import MISSING, SetIndex
from basketry.core.jit import kernel, step
from basketry.core.rules.maker import Rules
from basketry.core.sets import Sets, narrowed


class _Compared(NamedTuple):
    antecedents: Sets
    roots: np.ndarray  # a negative number for each consequent, which stands for the root of its trie
    freq: np.ndarray
    base: np.ndarray  # the antecedent's freq
    confidence: np.ndarray


class _Trie(NamedTuple):
    """The antecedents of the kept rules. `slots` is a hash table of the nodes, by their keys."""

    slots: np.ndarray
    keys: np.ndarray  # a node's parent and its item
    rules: np.ndarray  # the rule whose antecedent ends there, or MISSING
    ceilings: np.ndarray  # the highest confidence there or below


def needed(rules: Rules) -> np.ndarray:
    """Which rules are more confident than all with the same consequent and part of their antecedent."""
    left, freq, base = rules.antecedents, rules.freq, rules.antecedent_freq
    compared = _Compared(left, ~SetIndex(rules.consequents).originals, freq, base, freq / base)
    nodes = len(left.items)
    slots = np.full(1 << (nodes + nodes // 2).bit_length(), MISSING, np.int32)
    trie = _Trie(slots, np.empty(nodes, np.int64), np.empty(nodes, np.int32), np.empty(nodes))
    stack = np.empty((left.lengths.max(initial=0) + 1, 2), np.int64)
    kept = np.zeros(rules.size, bool)
    _keep_unbeaten(compared, np.argsort(narrowed(left.lengths), kind="stable"), trie, stack, kept)
    return kept


def drop_redundant(rules: Rules) -> Rules:
    return rules.take(needed(rules))


@kernel
def _keep_unbeaten(
    rules: _Compared, order: np.ndarray, trie: _Trie, stack: np.ndarray, kept: np.ndarray
) -> None:
    nodes = 0
    for at in range(len(order)):
        if not _is_beaten(rules, order[at], trie, stack):
            kept[order[at]] = True
            nodes = _insert(rules, order[at], trie, nodes)


@step
def _is_beaten(rules: _Compared, row: int, trie: _Trie, stack: np.ndarray) -> bool:
    """`stack[d]` has the node of a part of d items, and the position of the next item to try."""
    start, stop = rules.antecedents.offsets[row], rules.antecedents.offsets[row + 1]
    stack[0, 0], stack[0, 1], depth = rules.roots[row], start, 0
    while depth >= 0:
        position = stack[depth, 1]
        if position == stop or depth + 1 == stop - start:
            depth -= 1
            continue
        stack[depth, 1] += 1
        node = trie.slots[_slot(trie, stack[depth, 0] << 32 | np.int64(rules.antecedents.items[position]))]
        if node == MISSING or trie.ceilings[node] < rules.confidence[row]:
            continue
        if trie.rules[node] != MISSING and _is_as_confident(rules, trie.rules[node], row):
            return True
        depth += 1
        stack[depth, 0], stack[depth, 1] = node, position + 1
    return False


@step
def _is_as_confident(rules: _Compared, one: int, other: int) -> bool:
    if rules.confidence[one] != rules.confidence[other]:
        return bool(rules.confidence[one] > rules.confidence[other])
    # The products may overflow, but they are so close that their difference does not.
    less = wrapping(rules.freq[other], rules.base[one], 0)
    return bool(wrapping(rules.freq[one], rules.base[other], -less) >= 0)


@step
def _insert(rules: _Compared, row: int, trie: _Trie, nodes: int) -> int:
    """Returns the new number of nodes."""
    node = rules.roots[row]
    for position in range(rules.antecedents.offsets[row], rules.antecedents.offsets[row + 1]):
        key = node << 32 | np.int64(rules.antecedents.items[position])
        slot = _slot(trie, key)
        if trie.slots[slot] == MISSING:
            trie.slots[slot], trie.keys[nodes], trie.rules[nodes], trie.ceilings[nodes] = (
                nodes,
                key,
                MISSING,
                0,
            )
            nodes += 1
        node = np.int64(trie.slots[slot])
        trie.ceilings[node] = max(trie.ceilings[node], rules.confidence[row])
    trie.rules[node] = row
    return nodes


@step
def _slot(trie: _Trie, key: np.int64) -> np.int64:
    """Where the node with this key is, or would go."""
    wrap = len(trie.slots) - 1
    slot = mix(key) & wrap
    while trie.slots[slot] != MISSING and trie.keys[trie.slots[slot]] != key:
        slot = (slot + 1) & wrap
    return np.int64(slot)
