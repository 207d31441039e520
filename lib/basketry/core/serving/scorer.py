"""Suggesting items for carts, each with its reason."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.blocks import encode
from basketry.core.items.labels import Cleaning, places_in
from basketry.core.items.matching import places_by_value
from basketry.core.serving.attributes import Attributes
from basketry.core.serving.offers import Offers, Paths, Rules
from basketry.core.serving.trial import Trial
from basketry.core.serving.trie import Carts, Found, Trie
from basketry.core.serving.walk import ALL_BASKETS, FIRST_SEGMENT, NO_NODE, OFFER_RANK
from basketry.core.sets import NO_ITEM, Sets

# Where a suggestion comes from. The first three are in the order of the roots.
_SOURCES = ("best_sellers", "all_baskets", "segment", "history")
_SOURCES_OF_PREDICTIONS = ("commonest", "rule")
HISTORY = _SOURCES.index("history")


class Scorer:
    """`table` has the RULE_COLUMNS, each rule's `root`, and the bits of its `settings`.

    The root of `segments[i]` is FIRST_SEGMENT + i.
    """

    def __init__(
        self,
        table: pa.Table,
        rank_by: str,
        segments: pa.Array | None = None,
        attributes: Attributes | None = None,
    ) -> None:
        self.segments, self.attributes = segments, attributes
        self.predicts = bool(attributes and attributes.target)
        self.sources = _SOURCES_OF_PREDICTIONS if self.predicts else _SOURCES
        self.items, rules = Rules.of(table)
        groups = self._group_items()
        self.starts_a_rule = np.bincount(rules.antecedents.items, minlength=len(groups)) > 0
        rules = rules.take(~rules.outranked())
        paths = Paths.of(rules.antecedents, rules.roots, FIRST_SEGMENT + len(segments or ()))
        self.antecedents, self.offers = rules.antecedents, Offers.ranked(rules, paths.ends, rank_by)
        self.trie = Trie(paths, self.offers, groups)

    def _group_items(self) -> np.ndarray:
        """The group of each id. The columns of an attribute table get the ids after those of the items."""
        ids = np.arange(len(self.items))
        if self.attributes is None:
            return ids
        columns = self.attributes.columns(self.items)
        self._columns = columns.unique().drop_null()
        places = places_in(columns, self._columns)
        return np.append(
            np.where(places < 0, ids, len(ids) + places), len(ids) + np.arange(len(self._columns))
        )

    def ids(self, labels: pa.Array) -> np.ndarray:
        """The id that each clean label has in a cart, or NO_ITEM.

        A value that no rule knows stands for its column, which the cart then has. The value that is to be
        predicted is left out.
        """
        ids = places_by_value(labels, self.items)
        if self.attributes is None:
            return ids
        labels = labels.cast(pa.string())
        columns = places_in(self.attributes.columns(labels), self._columns)
        ids = np.where((ids < 0) & (columns >= 0), len(self.items) + columns, ids)
        return np.where(np.asarray(self.attributes.of_target(labels)), NO_ITEM, ids).astype(np.int32)

    def carts(self, lists: pa.Array, cleaning: Cleaning) -> Sets:
        """Lists of the user's items as ids, without those that mean nothing here."""
        raw, labels, codes = encode(pa.chunked_array([lists]), cleaning)
        return raw.recode(np.append(self.ids(labels), NO_ITEM)[codes])

    def roots(self, segments: pa.Array) -> np.ndarray:
        """Where the rules of each segment start, or NO_NODE."""
        encoded = pc.dictionary_encode(segments, "encode")
        places = places_by_value(encoded.dictionary, self.segments).astype(np.int64)
        return np.where(places < 0, NO_NODE, places + FIRST_SEGMENT)[np.asarray(encoded.indices)]

    def length_and_fill(self, limit: int, fill: bool) -> tuple[int, bool]:
        """A prediction is one value, and the commonest where no rule decides."""
        return (1, True) if self.predicts else (limit, bool(fill))

    def trial(self, limit: int, second_rank_by: str) -> Trial:
        ranks = self.trie.index[1][:, OFFER_RANK]
        second_ranks = np.empty(len(ranks), np.int64)
        second_ranks[self.offers.order(second_rank_by)] = np.arange(len(ranks))
        return Trial.of(limit, self.offers.items[ranks], second_ranks[ranks])

    def rows(self, found: Found, with_source: bool) -> pa.RecordBatch:
        """Offers that a search found, numbered within each cart."""
        offers, ranks, rows = self.offers, found.ranks, np.arange(len(found.ranks))
        firsts = np.maximum.accumulate(rows * (np.diff(found.carts, prepend=-1) != 0))
        confidence, lift, sources = offers.confidence[ranks], offers.lift[ranks], offers.sources[ranks]
        if found.shares is not None:
            # These are best sellers' offers, whose confidence is the item's support.
            habits = np.flatnonzero(found.shares)
            lift[habits] = found.shares[habits] / confidence[habits]
            confidence[habits], sources[habits] = found.shares[habits], HISTORY
        columns = {
            "rank": (rows + 1 - firsts).astype(np.int32),
            "item": self.items.take(offers.items[ranks]),
            "confidence": confidence,
            "lift": lift,
            "antecedent": self._lists(self.antecedents.take(offers.rules[ranks])),
        }
        source = {"source": pa.array(self.sources).take(sources)} if with_source else {}
        return pa.RecordBatch.from_pydict(columns | source)

    def predictions(self, lists: pa.Array) -> pa.Array:
        """A list of all the suggested items for each cart, best first."""
        carts = Carts(self.carts(lists, Cleaning()), np.full(len(lists), ALL_BASKETS))
        lengths, items = np.zeros(len(lists), np.int64), [self.offers.items[:0]]
        for found in self.trie.best_of_each(carts, len(self.items), False):
            np.add.at(lengths, found.carts, 1)
            items.append(self.offers.items[found.ranks])
        return self._lists(Sets.of_lengths(lengths, np.concatenate(items)))

    def _lists(self, sets: Sets) -> pa.Array:
        return pa.ListArray.from_arrays(sets.offsets.astype(np.int32), self.items.take(sets.items))
