"""What can be in a pair: items or their categories, each with an id of its own in each segment."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.companions.ranking import SizeProfiles
from basketry.core.counting.pairs import Tally
from basketry.core.items.blocks import Block
from basketry.core.items.labels import places_in
from basketry.core.sets import NO_ITEM, Sets, numbering
from basketry.core.value.money import Money


class Categories(NamedTuple):
    labels: pa.Array
    of_items: np.ndarray  # each item's place in `labels`


class Coding(NamedTuple):
    """Codes number the items, and after them any categories."""

    items: pa.Array
    categories: Categories | None
    sizes: np.ndarray  # of baskets, those that occur
    by: str | None
    segments: pa.Array | None

    @property
    def width(self) -> int:
        """The number of codes. The last stands for a basket itself."""
        return len(self.items) + (0 if self.categories is None else len(self.categories.labels)) + 1

    @property
    def segment_count(self) -> int:
        return 1 if self.segments is None else len(self.segments)

    @property
    def key_count(self) -> int:
        return self.segment_count * len(self.sizes) * self.width

    def as_companions(self, items: np.ndarray) -> np.ndarray:
        """The code of what each item counts as when it is a companion."""
        return items if self.categories is None else len(self.items) + self.categories.of_items[items]

    def baskets_of(self, block: Block) -> Sets:
        baskets = block.baskets.recode(places_in(block.items.labels, self.items))
        if self.categories is None:
            return baskets
        both = np.column_stack([baskets.items, self.as_companions(baskets.items)])
        return Sets.of_lengths(2 * baskets.lengths, both.ravel()).deduplicated()

    def segments_of(self, block: Block) -> np.ndarray:
        if self.segments is None:
            return np.zeros(block.baskets.size, np.int64)
        return block.segments_among(self.segments).astype(np.int64)

    def keys(self, block: Block) -> list[np.ndarray]:
        """(segment, size, code) as one number, for each basket and for all that it holds."""
        size = numbering(self.sizes, self.sizes[-1] + 1)[block.baskets.lengths]
        starts = (self.segments_of(block) * len(self.sizes) + size) * self.width
        baskets = self.baskets_of(block)
        held = np.repeat(starts, baskets.lengths)
        held += baskets.items
        return [starts + self.width - 1, held]


class Members(NamedTuple):
    """The codes that are in enough baskets of a segment. Ids go by segment, and then by code."""

    coding: Coding
    segments: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    baskets: np.ndarray  # of each segment
    profiles: SizeProfiles
    loads: np.ndarray  # the most cells that a layout of its baskets can have

    @staticmethod
    def of(coding: Coding, tally: Tally, min_count: int) -> "Members":
        """From the counts of the coding's keys, in order."""
        stratum, code = np.divmod(tally.keys, coding.width)
        segment, is_basket = stratum // len(coding.sizes), code == coding.width - 1
        cells = coding.sizes[stratum % len(coding.sizes)] * (1 if coding.categories is None else 2) + 1
        # Each stratum that occurs ends with the key of its baskets.
        stratum = np.cumsum(is_basket) - is_basket
        keys = segment * coding.width + code
        order = np.flatnonzero(~is_basket)[np.argsort(keys[~is_basket], kind="stable")]
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        entries = Sets(np.append(starts, len(order)), stratum[order].astype(np.int32))
        counts, loads = (entries.sums(each[order]) for each in (tally.counts, tally.counts * cells))
        kept = counts >= min_count
        first, order = order[starts[kept]], order[np.repeat(kept, entries.lengths)]
        profiles = SizeProfiles(
            entries.take(kept), tally.counts[order].astype(float), tally.counts[is_basket].astype(float)
        )
        baskets = np.bincount(segment[is_basket], profiles.baskets).astype(np.int64)
        return Members(coding, segment[first], code[first], counts[kept], baskets, profiles, loads[kept])

    @property
    def size(self) -> int:
        return len(self.codes)

    @property
    def is_item(self) -> np.ndarray:
        return self.codes < len(self.coding.items)

    @property
    def is_companion(self) -> np.ndarray:
        return self.is_item if self.coding.categories is None else ~self.is_item

    @property
    def item_labels(self) -> pa.Array:
        return self.coding.items.take(self.codes[self.is_item])

    def itemsets(self) -> pa.Table:
        """The single items, as `mine` would list them."""
        ids = np.flatnonzero(self.is_item)
        items = pa.ListArray.from_arrays(np.arange(len(ids) + 1, dtype=np.int32), self.item_labels)
        freq, baskets = self.counts[ids], self.baskets[self.segments[ids]]
        return pa.table({"items": items, "freq": freq, "support": freq / baskets} | self.segment_columns(ids))

    def segment_columns(self, ids: np.ndarray) -> dict[str, Any]:
        if (segments := self.coding.segments) is None:
            return {}
        return {str(self.coding.by): segments.take(self.segments[ids]), "frequent": np.ones(len(ids), bool)}

    def ids(self, block: Block, baskets: Sets) -> np.ndarray:
        """The id, or NO_ITEM, of each entry of `baskets`, which are the block's as codes."""
        width = self.coding.width
        known = np.append(self.segments * width + self.codes, self.coding.segment_count * width)
        keys = np.repeat(self.coding.segments_of(block) * width, baskets.lengths) + baskets.items
        places = np.searchsorted(known, keys)
        return np.where(known[places] == keys, places, NO_ITEM)

    def baskets_of(self, block: Block) -> Sets:
        """The block's baskets with these ids."""
        baskets = self.coding.baskets_of(block)
        if self.coding.segments is None:
            is_all = self.size == self.coding.width - 1
            return baskets if is_all else baskets.recode(numbering(self.codes, self.coding.width))
        ids = self.ids(block, baskets)
        return Sets.of_lengths(baskets.sums(ids != NO_ITEM), ids[ids != NO_ITEM])

    def values_in(self, block: Block, money: Money) -> np.ndarray:
        """The ticks that the block has for each companion."""
        items = places_in(block.items.labels, self.coding.items)[block.baskets.items]
        known = items != NO_ITEM
        sold = Sets.of_lengths(block.baskets.sums(known), self.coding.as_companions(items[known]))
        ticks = np.zeros(self.size + 1, np.int64)
        np.add.at(ticks, self.ids(block, sold) + 1, block.valued(money).values[known])
        return ticks[1:]

    def pairs_tried(self, chosen: np.ndarray) -> np.ndarray:
        """For each segment, the pairs with a chosen item. A with b and b with a are one test."""
        items, companions = (
            np.bincount(self.segments[mask], minlength=len(self.baskets))
            for mask in (chosen, self.is_companion)
        )
        mirrored = items * (items - 1) // 2 if self.coding.categories is None else 0
        return items * (companions - 1) - mirrored
