"""Whether a cart's list would have its hidden item, under every setting and two rankings, from one sweep.

A word has a bit for each setting. No list is made: the hidden item is in one if fewer items than its length
have an offer ahead of the hidden item's best.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.serving import walk as w
from basketry.core.serving.sweep import MOST_WORK, Histories, Sweep, forget, gather, is_ahead, recall
from basketry.core.serving.walk import Walk, enter_cart, leave_cart

# The words of one cart's outcome: the settings in which its own rules offer anything, in which they offer
# the hidden item, and in which its filled list has that under each ranking. The last is all or none.
OUTCOME = ("served", "offered", "first_hits", "second_hits", "bought_before")
_SERVED, _OFFERED, _FIRST_HITS, _SECOND_HITS, _BOUGHT_BEFORE = range(len(OUTCOME))
_ALL_SETTINGS, _WORD_BITS = -1, 64


class Trial(NamedTuple):
    """The first ranking is the index's own. The second goes by score, and then by `second_ranks`."""

    limit: int
    items: np.ndarray  # for each offer
    second_ranks: np.ndarray  # for each offer
    hidden_places: np.ndarray  # of the hidden item's offers among the cart's
    # Rows of (place, settings), the best first: the hidden item's best offer in each setting.
    bests: np.ndarray
    # A binary counter of the items ahead for each setting. Word i has the i-th digit of them all.
    digits: np.ndarray

    @staticmethod
    def of(limit: int, items: np.ndarray, second_ranks: np.ndarray) -> "Trial":
        bests, digits = np.empty((_WORD_BITS, 2), np.int64), np.empty(limit.bit_length(), np.int64)
        return Trial(limit, items, second_ranks, np.empty(len(items) + 1, np.int64), bests, digits)

    def with_own_memory(self) -> "Trial":
        """For one thread."""
        return Trial.of(self.limit, self.items, self.second_ranks)


@kernel
def try_carts(
    walk: Walk,
    sweep: Sweep,
    histories: Histories,
    offsets: np.ndarray,
    items: np.ndarray,
    roots: np.ndarray,
    hidden: np.ndarray,
    trial: Trial,
    outcomes: np.ndarray,
) -> int:
    """Write the first carts' outcomes to these zeroed columns. Returns how many carts."""
    work = done = 0
    while done < len(roots) and work < MOST_WORK:
        recall(walk, sweep, histories, done)
        length = enter_cart(walk, offsets, items, done)
        own, size = gather(walk, sweep, histories.new_only, length, roots[done], trial.limit)
        leave_cart(walk, length)
        _try_cart(walk, sweep, trial, own, size, hidden[done], outcomes[:, done])
        done, work = done + 1, work + 1 + size
    forget(sweep)
    return done


@step
def _try_cart(
    walk: Walk, sweep: Sweep, trial: Trial, own: int, size: int, hidden: int, outcome: np.ndarray
) -> None:
    served = offered = count = 0
    for at in range(size):
        offer = np.uint64(sweep.offers[at])
        settings = walk.offers[offer, w.SETTINGS] if at < own else 0
        served |= settings
        if trial.items[offer] == hidden:
            offered |= settings
            trial.hidden_places[count] = at
            count += 1
    outcome[_SERVED], outcome[_OFFERED] = served, offered
    if count:
        outcome[_BOUGHT_BEFORE] = _ALL_SETTINGS if sweep.weights[hidden] else 0
        outcome[_SECOND_HITS] = _hits(walk, sweep, trial, trial.second_ranks, size, count, hidden)
        for at in range(size):
            sweep.scores[at] = 0
        outcome[_FIRST_HITS] = _hits(walk, sweep, trial, walk.offers[:, w.OFFER_RANK], size, count, hidden)


@step
def _hits(
    walk: Walk, sweep: Sweep, trial: Trial, ranks: np.ndarray, size: int, count: int, hidden: int
) -> int:
    """Meanwhile `marks` has the settings in which each group is known to be ahead."""
    bests, hits = _find_bests(walk, sweep, trial, ranks, count)
    for digit in range(len(trial.digits)):
        # The counters start so high that they overflow at the limit.
        trial.digits[digit] = -(-trial.limit >> digit & 1)
    for at in range(size):
        ahead, best = 0, bests - 1
        while best >= 0 and is_ahead(sweep, ranks, at, trial.bests[best, 0]):
            ahead |= trial.bests[best, 1]
            best -= 1
        if ahead & hits:
            offer = walk.offers[np.uint64(sweep.offers[at])]
            carry = ahead & offer[w.SETTINGS] & ~walk.marks[offer[w.GROUP]]
            walk.marks[offer[w.GROUP]] |= carry
            # Another value of the hidden item's column takes its place at once.
            for digit in range(len(trial.digits) if offer[w.GROUP] != walk.groups[hidden] else 0):
                trial.digits[digit], carry = trial.digits[digit] ^ carry, trial.digits[digit] & carry
            hits &= ~carry
            if not hits:
                size = at + 1
                break
    for at in range(size):
        walk.marks[np.uint64(walk.offers[np.uint64(sweep.offers[at]), w.GROUP])] = 0
    return hits


@step
def _find_bests(walk: Walk, sweep: Sweep, trial: Trial, ranks: np.ndarray, count: int) -> tuple[int, int]:
    """Fill in `bests`. Returns how many there are, and the settings that offer the hidden item at all."""
    bests = covered = 0
    while True:
        best = -1
        for at in trial.hidden_places[:count]:
            adds = walk.offers[sweep.offers[at], w.SETTINGS] & ~covered
            if adds and (best < 0 or is_ahead(sweep, ranks, at, best)):
                best = at
        if best < 0:
            return bests, covered
        trial.bests[bests, 0] = best
        trial.bests[bests, 1] = walk.offers[sweep.offers[best], w.SETTINGS] & ~covered
        covered |= trial.bests[bests, 1]
        bests += 1
