"""Suggesting items for carts, each with the rule behind it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of
from basketry.core.items.blocks import encode
from basketry.core.items.labels import Cleaning
from basketry.core.items.matching import places_by_value
from basketry.core.serving.search import ALL_BASKETS, FIRST_SEGMENT, NO_NODE
from basketry.core.serving.trie import Paths, Trie, order_by
from basketry.core.sets import NO_ITEM, Sets

RULE_COLUMNS = ["antecedent", "consequent", "confidence", "lift", "freq"]
# Where a suggestion comes from, in the order of the roots.
SOURCES = ("best_sellers", "all_baskets", "segment")


class Scorer:
    """`rules` has the RULE_COLUMNS, each rule's `root`, and the bits of its `settings`.

    A best seller is a rule with no left side. The root of `segments[i]` is FIRST_SEGMENT + i.
    """

    def __init__(self, rules: pa.Table, rank_by: str, segments: pa.Array | None = None) -> None:
        self.segments = segments
        self.items, (antecedents, consequents) = sides_of(rules)
        roots = rules["root"].to_numpy()
        paths = Paths.of(antecedents, roots, FIRST_SEGMENT + len(segments or ()))
        rule, sources = consequents.owners, np.minimum(roots, FIRST_SEGMENT).astype(np.int8)
        score, freq, nodes = rules[rank_by].to_numpy()[rule], rules["freq"].to_numpy()[rule], paths.ends[rule]
        keys = [-sources[rule], -score, -freq, consequents.items, nodes]
        if len(rule) > len(rules):
            # Rules that differ only in the rest of their right side are told apart too.
            keys += [-rules[name].to_numpy()[rule] for name in RULE_COLUMNS[2:4]]
        order = order_by(*keys)
        # For each rank, the offer's item and its rule.
        self.offered, self.rules = consequents.items[order], rule[order]
        self.antecedents, self.sources = antecedents, sources
        self.confidence, self.lift = rules["confidence"].to_numpy(), rules["lift"].to_numpy()
        settings = rules["settings"].to_numpy()[self.rules]
        self.trie = Trie(paths, nodes[order], self.offered, settings, len(self.items))

    def carts(self, lists: pa.Array, cleaning: Cleaning) -> Sets:
        """Lists of the user's items as ids, without those that no rule has."""
        raw, labels, codes = encode(pa.chunked_array([lists]), cleaning)
        return raw.recode(np.append(places_by_value(labels, self.items), NO_ITEM)[codes])

    def roots(self, segments: pa.Array) -> np.ndarray:
        """Where the rules of each segment start, or NO_NODE."""
        encoded = pc.dictionary_encode(segments, "encode")
        places = places_by_value(encoded.dictionary, self.segments)
        return np.where(places < 0, NO_NODE, places + FIRST_SEGMENT)[np.asarray(encoded.indices)]

    def rows(self, carts: np.ndarray, ranks: np.ndarray, filled: bool) -> pa.RecordBatch:
        """Offers that a search found, numbered within each cart. Only filled lists have several sources."""
        rules, rows = self.rules[ranks], np.arange(len(carts))
        firsts = np.maximum.accumulate(rows * (np.diff(carts, prepend=-1) != 0))
        columns = {
            "rank": (rows + 1 - firsts).astype(np.int32),
            "item": self.items.take(self.offered[ranks]),
            "confidence": self.confidence[rules],
            "lift": self.lift[rules],
            "antecedent": self._lists(self.antecedents.take(rules)),
        }
        source = {"source": pa.array(SOURCES).take(self.sources[rules])} if filled else {}
        return pa.RecordBatch.from_pydict(columns | source)

    def predictions(self, lists: pa.Array) -> pa.Array:
        """A list of all the suggested items for each cart, best first."""
        carts, roots = self.carts(lists, Cleaning()), np.full(len(lists), ALL_BASKETS)
        lengths, items = np.zeros(len(lists), np.int64), [self.offered[:0]]
        for found in self.trie.best_of_each(carts, roots, len(self.items), False):
            np.add.at(lengths, found.carts, 1)
            items.append(self.offered[found.ranks])
        return self._lists(Sets.of_lengths(lengths, np.concatenate(items)))

    def _lists(self, sets: Sets) -> pa.Array:
        return pa.ListArray.from_arrays(sets.offsets.astype(np.int32), self.items.take(sets.items))


def sides_of(rules: pa.Table) -> tuple[pa.Array, Iterator[Sets]]:
    """The rules' items in order, and both sides as places among those."""
    sides = [rules[name] for name in RULE_COLUMNS[:2]]
    both = pa.chunked_array([chunk for side in sides for chunk in side.chunks], sides[0].type)
    encoded = pc.list_flatten(both).dictionary_encode().combine_chunks()
    order = np.asarray(pc.sort_indices(encoded.dictionary))
    ids = np.argsort(order).astype(np.int32)[np.asarray(encoded.indices)]
    sets = Sets(offsets_of(pc.list_value_length(both).to_numpy()), ids)
    halves = (sets.slice(start, start + len(rules)).sorted() for start in (0, len(rules)))
    return encoded.dictionary.take(order), halves
