"""All the offers for a cart, from the rules that it fires and from what its customer bought before.

With a history, an item's score is (confidence + 4 x share) x lift^0.25. The confidence and the lift are
those of a rule that the cart fires. With none they are 0 and 1. The share is that of the customer's
baskets that hold the item, with later baskets counting more.
"""

from typing import NamedTuple

import numpy as np

from basketry.core.jit import kernel, step
from basketry.core.serving import walk as w
from basketry.core.serving.walk import Walk, enter_cart, leave_cart, stack_children

# These four were chosen on a gift shop's and a grocer's sales together. Values near them do about as well.
SHARE_WEIGHT, LIFT_POWER = 4.0, 0.25
# A basket counts this much less for each that follows it, and so half after twenty.
FADING = 0.5 ** (1 / 20)
# A share is taken among so many more baskets, so that one purchase in one basket is not yet a habit.
UNSEEN_BASKETS = 8.0
# A weight fades no further, so that what was ever bought stays above zero.
_LEAST_WEIGHT = 1e-100
# A kernel returns after about so many offers, which lets a signal stop the work.
MOST_WORK = 2**23
_BARRED = -2


class Histories(NamedTuple):
    """Baskets by customer and time. The history of cart i is those from `starts[i]` up to `stops[i]`.

    It is quickest if each customer's carts come together, the earliest first.
    """

    offsets: np.ndarray
    items: np.ndarray
    fading: np.ndarray  # for each basket, what the weights of the earlier ones are multiplied by
    starts: np.ndarray
    stops: np.ndarray
    # Whether what was bought is barred from the lists, and so adds to no score.
    new_only: bool


class Sweep(NamedTuple):
    """What scores are made of, and one sweep's working memory."""

    confidences: np.ndarray  # for each offer
    boosts: np.ndarray  # for each offer, its lift's factor in the score
    as_best_seller: np.ndarray  # for each item, that offer, or -1
    # The customer's baskets that hold each item, weighted. The last entry has all their baskets.
    weights: np.ndarray
    bought: np.ndarray  # the items with a weight
    known: (
        np.ndarray
    )  # one record: the `start` and `stop` of the baskets in `weights`, and the items `bought`
    # The cart's offers, and their scores.
    offers: np.ndarray
    scores: np.ndarray


def fading_of(is_later: np.ndarray) -> np.ndarray:
    """`is_later` says which baskets differ in customer or time from the one before."""
    firsts, fading = np.flatnonzero(is_later), np.ones(len(is_later))
    fading[firsts] = FADING ** np.diff(firsts, append=len(is_later))
    return fading


@kernel
def list_with_history(
    walk: Walk,
    sweep: Sweep,
    histories: Histories,
    offsets: np.ndarray,
    items: np.ndarray,
    roots: np.ndarray,
    limit: int,
    fill: bool,
    found: np.ndarray,
    shares: np.ndarray,
) -> tuple[int, int]:
    """As `search.search`. A row whose score is mostly owed to the history gets its share, and others 0."""
    count = work = done = 0
    while done < len(roots) and work < MOST_WORK and count + min(limit, len(walk.marks)) <= len(found):
        recall(walk, sweep, histories, done)
        length = enter_cart(walk, offsets, items, done)
        _, size = gather(walk, sweep, histories.new_only, length, roots[done], limit if fill else 0)
        leave_cart(walk, length)
        listed = found[count:, 0]
        for place in range(_list_best(walk, sweep, size, limit, listed)):
            offer = sweep.offers[listed[place]]
            item = walk.offers[offer, w.GROUP]
            share, alone = share_of(sweep, item), sweep.as_best_seller[item]
            is_habit = (
                share > 0
                and alone >= 0
                and (offer == alone or SHARE_WEIGHT * share > sweep.confidences[offer])
            )
            found[count, 0], found[count, 1] = done, walk.offers[alone if is_habit else offer, w.OFFER_RANK]
            shares[count] = share if is_habit else 0.0
            count += 1
        done, work = done + 1, work + 1 + size
    forget(sweep)
    return done, count


@step
def _list_best(walk: Walk, sweep: Sweep, size: int, limit: int, listed: np.ndarray) -> int:
    """List the place of each item's best offer, the best first. Returns how many."""
    ranks, length = walk.offers[:, w.OFFER_RANK], 0
    for at in range(size):
        item = walk.offers[sweep.offers[at], w.GROUP]
        if not walk.marks[item] or is_ahead(sweep, ranks, at, walk.marks[item] - 1):
            walk.marks[item] = at + 1
    for at in range(size):
        item = walk.offers[sweep.offers[at], w.GROUP]
        if walk.marks[item] != at + 1:
            continue
        walk.marks[item] = 0
        if length < limit or is_ahead(sweep, ranks, at, listed[length - 1]):
            length = min(length + 1, limit)
            hole = length - 1
            while hole and is_ahead(sweep, ranks, at, listed[hole - 1]):
                listed[hole] = listed[hole - 1]
                hole -= 1
            listed[hole] = at
    return length


@step
def is_ahead(sweep: Sweep, ranks: np.ndarray, one: int, other: int) -> bool:
    """Of two places among the cart's offers: by score, and then by rank."""
    if sweep.scores[one] != sweep.scores[other]:
        return bool(sweep.scores[one] > sweep.scores[other])
    return bool(ranks[sweep.offers[one]] < ranks[sweep.offers[other]])


@step
def share_of(sweep: Sweep, item: int) -> float:
    return float(sweep.weights[item] / (sweep.weights[-1] + UNSEEN_BASKETS))


@step
def recall(walk: Walk, sweep: Sweep, histories: Histories, cart: int) -> None:
    """Bring the weights to this cart's history, from that of the last cart if it only adds to it."""
    known, start, stop = sweep.known[0], histories.starts[cart], histories.stops[cart]
    if known.start != start or known.stop > stop:
        forget(sweep)
        known.start = known.stop = start
    for basket in range(known.stop, stop):
        fading = histories.fading[basket]
        for at in range(known.bought if fading < 1 else 0):
            item = np.uint64(sweep.bought[at])
            sweep.weights[item] = max(sweep.weights[item] * fading, _LEAST_WEIGHT)
        sweep.weights[-1] = sweep.weights[-1] * fading + 1
        length = enter_cart(walk, histories.offsets, histories.items, basket)
        for item in walk.cart[:length]:
            if not sweep.weights[item]:
                sweep.bought[known.bought] = item
                known.bought += 1
            sweep.weights[item] += 1
        leave_cart(walk, length)
    known.stop = stop


@step
def forget(sweep: Sweep) -> None:
    known = sweep.known[0]
    for at in range(known.bought):
        sweep.weights[sweep.bought[at]] = 0
    sweep.weights[-1] = known.start = known.stop = known.bought = 0


@step
def gather(walk: Walk, sweep: Sweep, new_only: bool, length: int, root: int, fill: int) -> tuple[int, int]:
    """Put the offers for the cart in `sweep`. Returns how many are of its own rules, and how many in all.

    With `fill`, what could make a list up to that length comes last, with no score.
    """
    bought = sweep.bought[: sweep.known[0].bought]
    for item in bought[: len(bought) * new_only]:
        walk.marks[item] = walk.marks[item] or _BARRED
    size = own = _fire(walk, sweep, root, length, 0)
    if sweep.weights[-1] and not new_only:
        size = scored = _score(walk, sweep, own, bought)
    else:
        scored = 0
    if fill:
        size = size if root == w.ALL_BASKETS else _fire(walk, sweep, w.ALL_BASKETS, length, size)
        size = _add_best_sellers(walk, sweep, fill, size)
    for at in range(scored, size):
        sweep.scores[at] = 0
    for item in bought[: len(bought) * new_only]:
        walk.marks[item] = 0
    return own, size


@step
def _fire(walk: Walk, sweep: Sweep, root: int, length: int, size: int) -> int:
    """Add the offers under the root whose left side the cart holds, and whose item it may get."""
    walk.waiting[0], waiting = root, int(root != w.NO_NODE)
    while waiting:
        waiting -= 1
        node = walk.waiting[waiting]
        for offer in range(walk.nodes[node, w.FIRST_OFFER], walk.nodes[node + 1, w.FIRST_OFFER]):
            sweep.offers[np.uint64(size)] = offer
            size += walk.marks[np.uint64(walk.offers[np.uint64(offer), w.GROUP])] == 0
        waiting = stack_children(walk, waiting, node, length)
    return size


@step
def _score(walk: Walk, sweep: Sweep, size: int, bought: np.ndarray) -> int:
    """Score the rules' offers, and add each item that was bought, by its offer as a best seller."""
    for at in range(size):
        offer = np.uint64(sweep.offers[at])
        habit = SHARE_WEIGHT * share_of(sweep, walk.offers[offer, w.GROUP])
        sweep.scores[at] = (sweep.confidences[offer] + habit) * sweep.boosts[offer]
    for item in bought:
        if not walk.marks[item] and sweep.as_best_seller[item] >= 0:
            sweep.offers[size] = sweep.as_best_seller[item]
            sweep.scores[size] = SHARE_WEIGHT * share_of(sweep, item)
            size += 1
    return size


@step
def _add_best_sellers(walk: Walk, sweep: Sweep, count: int, start: int) -> int:
    size, offer = start, walk.nodes[w.BEST_SELLERS, w.FIRST_OFFER]
    while size - start < count and offer < walk.nodes[w.BEST_SELLERS + 1, w.FIRST_OFFER]:
        if not walk.marks[walk.offers[offer, w.GROUP]]:
            sweep.offers[size], walk.marks[walk.offers[offer, w.GROUP]] = offer, 1
            size += 1
        offer += 1
    for at in range(start, size):
        walk.marks[walk.offers[sweep.offers[at], w.GROUP]] = 0
    return size
