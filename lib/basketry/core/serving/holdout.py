"""Hiding one item of each basket, and counting how often each setting suggests it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.arrays import NO_ITEM, offsets_of
from basketry.core.hashing import label_hashes, mixed
from basketry.core.items.blocks import Block
from basketry.core.items.matching import places_by_value
from basketry.core.serving.scorer import Scorer
from basketry.core.serving.search import ALL_BASKETS, FIRST_SEGMENT
from basketry.core.sets import Sets

# The rows of what `hits` returns.
SERVED, HITS, HITS_FILLED = range(3)


class HeldOut(NamedTuple):
    """Baskets of two items or more."""

    lengths: np.ndarray
    roots: np.ndarray
    hashes: np.ndarray  # equal for baskets with the same items and segment
    # For each item of each basket: its id in the scorer or NO_ITEM, and a hash of its label.
    items: np.ndarray
    item_hashes: np.ndarray

    @staticmethod
    def of(block: Block, scorer: Scorer) -> "HeldOut":
        baskets, labels = block.baskets, block.items.labels
        item_hashes = label_hashes(labels)[baskets.items]
        hashes, roots = baskets.sums(item_hashes), np.full(baskets.size, ALL_BASKETS)
        if block.segments is not None:
            segments = block.segments.labels
            roots = scorer.roots(segments)[block.segment_ids]
            # The engines hand a time over in different zones.
            segments = (
                segments.cast(pa.timestamp("us"), False) if pa.types.is_timestamp(segments.type) else segments
            )
            hashes = mixed(hashes) + label_hashes(segments)[block.segment_ids]
        items = places_by_value(labels, scorer.items)[baskets.items]
        return HeldOut(baskets.lengths, roots, hashes, items, item_hashes).take(
            np.flatnonzero(baskets.lengths > 1)
        )

    @staticmethod
    def join(parts: Iterable["HeldOut"]) -> "HeldOut":
        return HeldOut(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> "HeldOut":
        entries = Sets.of_lengths(self.lengths, np.arange(len(self.items))).take(rows).items
        return HeldOut(*(each[rows] for each in self[:3]), *(each[entries] for each in self[3:]))

    def hidden(self, seed: int) -> np.ndarray:
        """The entry of `items` that each basket hides. Baskets that are alike must all be here.

        Those are numbered, so that each draws for itself, and yet the draws do not depend on any order.
        """
        order, rows = np.argsort(self.hashes), np.arange(len(self.hashes))
        copy_numbers = np.empty_like(rows)
        copy_numbers[order] = rows - np.searchsorted(self.hashes[order], self.hashes[order])
        draws = mixed(mixed(mixed(self.hashes) ^ seed) + copy_numbers)
        lots, starts = mixed(self.item_hashes + draws.repeat(self.lengths)), offsets_of(self.lengths)[:-1]
        lowest = np.flatnonzero(lots == np.minimum.reduceat(lots, starts).repeat(self.lengths))
        return lowest[np.searchsorted(lowest, starts)]


def hits(scorer: Scorer, baskets: HeldOut, hidden: np.ndarray, limit: int, settings: int) -> np.ndarray:
    """For each setting, the carts that their own rules serve, the hits of those rules, and all the hits."""
    carts = Sets.of_lengths(baskets.lengths, baskets.items.copy())
    carts.items[hidden], sought = NO_ITEM, baskets.items[hidden]
    own_source = ALL_BASKETS if scorer.segments is None else FIRST_SEGMENT
    counts = np.zeros((HITS_FILLED + 1, settings), np.int64)
    for found in scorer.trie.best_of_each(carts, baskets.roots, limit, fill=True):
        own = found.settings * (scorer.sources[scorer.rules[found.ranks]] == own_source)
        hit = scorer.offered[found.ranks] == sought[found.carts]
        served = np.bitwise_or.reduceat(own, np.flatnonzero(np.diff(found.carts, prepend=-1)))
        counts += [bit_counts(bits, settings) for bits in (served, own[hit], found.settings[hit])]
    return counts


def bit_counts(words: np.ndarray, bits: int) -> np.ndarray:
    """How many of the words have each of the lowest bits."""
    different, counts = np.unique(words, return_counts=True)
    return np.asarray(counts @ (different[:, np.newaxis] >> np.arange(bits) & 1))
