"""Suggesting items for carts, each with the rule behind it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of
from basketry.core.index import distinct
from basketry.core.items.labels import Cleaning, LabelCounts
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.jit import kernel
from basketry.core.sets import Sets
from basketry.core.subsets import Matches, SubsetIndex
from basketry.options import Ranking

RULE_COLUMNS = ["antecedent", "consequent", "confidence", "lift", "freq"]


class Recommender:
    """Rules in an index, so that those unrelated to a cart cost it nothing."""

    def __init__(self, rules: pa.Table, ranking: Ranking, cleaning: Cleaning) -> None:
        labels = pa.chunked_array(
            [pc.list_flatten(rules[side]).combine_chunks() for side in RULE_COLUMNS[:2]]
        ).unique()
        self._vocabulary = Vocabulary.of(LabelCounts(labels, np.ones(len(labels), int)), 1, 1)
        self._cleaning, self._limit = cleaning, ranking.limit
        antecedents, consequents = (
            self._vocabulary.sets(rules[side], Cleaning()).sorted() for side in RULE_COLUMNS[:2]
        )
        # An offer is a rule with one item of its consequent. They are numbered from the best.
        rule, item = consequents.owners, consequents.items
        confidence, lift, freq = (rules[name].to_numpy()[rule] for name in RULE_COLUMNS[2:])
        score = confidence if ranking.rank_by == "confidence" else lift
        simplicity = np.argsort(antecedents.lexical_order())[rule], antecedents.lengths[rule]
        order = np.lexsort((*simplicity, item, -freq, -score))
        self._items, self._antecedents = item[order], antecedents.take(rule[order])
        self._confidence, self._lift = confidence[order], lift[order]
        self._index, self._carts = SubsetIndex(self._antecedents), 0

    def suggestions(self, carts: pa.ChunkedArray) -> Iterator[tuple[np.ndarray, pa.RecordBatch]]:
        """Batches of suggestions, with the cart that each is for."""
        return ((cart, self.rows(cart, offer)) for cart, offer in self._best_offers(carts))

    def rows(self, cart: np.ndarray, offer: np.ndarray) -> pa.RecordBatch:
        return pa.RecordBatch.from_pydict(
            {
                "rank": _ranks(cart).astype(np.int32),
                "item": self._vocabulary.labels.take(self._items[offer]),
                "confidence": self._confidence[offer],
                "lift": self._lift[offer],
                "antecedent": self._vocabulary.lists(self._antecedents.take(offer)),
            }
        )

    def predictions(self, carts: pa.ChunkedArray) -> pa.Array:
        """A list of the suggested items for each cart, best first."""
        none = np.empty((2, 0), np.int64)
        cart, offer = np.hstack([none, *map(np.array, self._best_offers(carts))])
        return self._vocabulary.lists(
            Sets(offsets_of(np.bincount(cart, minlength=len(carts))), self._items[offer])
        )

    def _best_offers(self, carts: pa.ChunkedArray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each cart's best offer of each item that it lacks, by cart and then by rank."""
        sets = self._vocabulary.sets(carts, self._cleaning).deduplicated()
        # Weeding the offers costs about a cart for each, so it waits until that many carts have come.
        before, self._carts = self._carts, self._carts + sets.size
        if before < len(self._items) <= self._carts:
            self._forget_outranked()
        for cart, offer in self._best_for_each_item(sets):
            keys = np.sort(cart << 32 | offer)
            keys = keys[_ranks(keys >> 32) <= self._limit]
            yield keys >> 32, keys & 0xFFFFFFFF

    def _forget_outranked(self) -> None:
        """An offer that loses in the cart that is just its antecedent loses in every cart."""
        useful = np.zeros(len(self._items), bool)
        for _, offer in self._best_for_each_item(distinct(self._antecedents)[0]):
            useful[offer] = True
        self._index = SubsetIndex(self._antecedents, useful)

    def _best_for_each_item(self, carts: Sets) -> Iterator[Matches]:
        for matches in self._index.inside(carts):
            seen, places = np.full(self._vocabulary.size, -1), np.empty(self._vocabulary.size, np.int64)
            count = _keep_best(matches, carts, self._items, seen, places)
            yield Matches(matches.queries[:count], matches.rows[:count])


def _ranks(carts: np.ndarray) -> np.ndarray:
    """1, 2, ... within each run of equal values."""
    rows = np.arange(len(carts))
    return rows + 1 - np.maximum.accumulate(rows * (np.diff(carts, prepend=-1) != 0))


@kernel
def _keep_best(matches: Matches, carts: Sets, items: np.ndarray, seen: np.ndarray, places: np.ndarray) -> int:
    """Shrink the matches, in place, to the best for each cart and new item. Returns how many remain."""
    count, current = 0, -1
    for at in range(len(matches.rows)):
        cart, offer = matches.queries[at], matches.rows[at]
        if cart != current:
            current = cart
            for position in range(carts.offsets[cart], carts.offsets[cart + 1]):
                seen[carts.items[position]], places[carts.items[position]] = cart, -1
        item = items[offer]
        if seen[item] != cart:
            seen[item], places[item] = cart, count
            matches.queries[count], matches.rows[count] = cart, offer
            count += 1
        elif places[item] >= 0:
            matches.rows[places[item]] = min(matches.rows[places[item]], offer)
    return count
