"""From rules to the offers that can reach a list, in the order of their ranks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of
from basketry.core.index import MISSING, SetIndex, distinct
from basketry.core.serving.walk import FIRST_SEGMENT, NO_NODE
from basketry.core.sets import NO_ITEM, Sets, spans

RULE_COLUMNS = ["antecedent", "consequent", "confidence", "lift", "freq"]


class Rules(NamedTuple):
    """A best seller is a rule with no left side."""

    antecedents: Sets
    consequents: Sets
    confidence: np.ndarray
    lift: np.ndarray
    freq: np.ndarray
    roots: np.ndarray
    settings: np.ndarray

    @staticmethod
    def of(table: pa.Table) -> tuple[pa.Array, "Rules"]:
        """The items in order, and the rules with places among those."""
        items, (antecedents, consequents) = sides_of(table)
        names = (*RULE_COLUMNS[2:], "root", "settings")
        return items, Rules(antecedents, consequents, *(table[name].to_numpy() for name in names))

    def take(self, rows: np.ndarray) -> "Rules":
        return Rules(
            self.antecedents.take(rows), self.consequents.take(rows), *(each[rows] for each in self[2:])
        )

    def outranked(self) -> np.ndarray:
        """Which rules no list shows, since one with an item less on the left is as good in every way."""
        sides, outranked = self.antecedents, np.zeros(len(self.roots), bool)
        # The root and the right side become one more item of the left side.
        rest = _sorted_distinct(self.roots << 32 | distinct(self.consequents)[1])[1]
        keyed = sides.take(np.arange(sides.size), add=rest + sides.items.max(initial=0) + 1)
        index, lengths = SetIndex(keyed), sides.lengths
        for start, stop in spans(lengths):
            rows = np.arange(start, stop)
            for depth in range(lengths[start:stop].max()):
                rows = rows[(lengths[rows] > depth) & ~outranked[rows]]
                shorter = index.find(keyed.take(rows, drop=sides.items[sides.offsets[rows] + depth]))
                longer, shorter = rows[shorter != MISSING], shorter[shorter != MISSING]
                as_good = self.settings[longer] & ~self.settings[shorter] == 0
                for measure in (self.confidence, self.lift, self.freq):
                    as_good &= measure[shorter] >= measure[longer]
                outranked[longer[as_good]] = True
        return outranked


class Paths(NamedTuple):
    """The nodes that some left sides make. Under one root they are numbered by length, and then by items."""

    parents: np.ndarray
    items: np.ndarray
    ends: np.ndarray  # the node of each left side

    @staticmethod
    def of(sides: Sets, roots: np.ndarray, root_count: int) -> "Paths":
        parents, items = [np.full(root_count, NO_NODE)], [np.full(root_count, NO_ITEM)]
        ends, lengths, rows = roots.astype(np.int64), sides.lengths, np.arange(sides.size)
        for depth in range(lengths.max(initial=0)):
            rows = rows[lengths[rows] > depth]
            edges, places = _sorted_distinct(ends[rows] << 32 | sides.items[sides.offsets[rows] + depth])
            ends[rows] = sum(map(len, parents)) + places
            parents.append(edges >> 32)
            items.append(edges & 0xFFFFFFFF)
        return Paths(np.concatenate(parents), np.concatenate(items), ends)


class Offers(NamedTuple):
    """Each rule with each item of its right side."""

    rules: np.ndarray
    items: np.ndarray
    nodes: np.ndarray
    sources: np.ndarray  # the rule's root, but FIRST_SEGMENT for every segment
    confidence: np.ndarray
    lift: np.ndarray
    freq: np.ndarray
    settings: np.ndarray

    @staticmethod
    def ranked(rules: Rules, nodes: np.ndarray, rank_by: str) -> "Offers":
        """`nodes` has each rule's left side."""
        own, sources = rules.consequents.owners, np.minimum(rules.roots, FIRST_SEGMENT).astype(np.int8)
        of_rules = (nodes, sources, rules.confidence, rules.lift, rules.freq, rules.settings)
        offers = Offers(own, rules.consequents.items, *(each[own] for each in of_rules))
        order = offers.order(rank_by)
        return Offers(*(each[order] for each in offers))

    def order(self, rank_by: str) -> np.ndarray:
        keys = [-self.sources, -getattr(self, rank_by), -self.freq, self.items, self.nodes]
        if len(self.rules) > self.rules.max(initial=0) + 1:
            # Rules that differ only in the rest of their right side are told apart too.
            keys += [-self.confidence, -self.lift]
        return order_by(*keys)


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
