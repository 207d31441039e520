"""What can be in a pair: items or their categories, each with an id of its own in each segment."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from basketry.core.chance.baseline import Baseline, largest_in_band
from basketry.core.companions.ranking import SizeProfiles
from basketry.core.customers import Purchases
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
    by: str | None
    segments: pa.Array | None

    @property
    def width(self) -> int:
        """The number of codes."""
        return len(self.items) + (0 if self.categories is None else len(self.categories.labels))

    @property
    def segment_count(self) -> int:
        return 1 if self.segments is None else len(self.segments)

    def as_companions(self, items: np.ndarray) -> np.ndarray:
        """The code of what each item counts as when it is a companion."""
        return items if self.categories is None else len(self.items) + self.categories.of_items[items]

    def companion_labels(self, codes: np.ndarray) -> pa.Array:
        items, categories = self.items, self.categories
        return items.take(codes) if categories is None else categories.labels.take(codes - len(items))

    def companion_codes(self, labels: pa.Array) -> np.ndarray:
        items, categories = self.items, self.categories
        return (
            places_in(labels, items)
            if categories is None
            else len(items) + places_in(labels, categories.labels)
        )

    def coded(self, block: Block) -> tuple[Sets, np.ndarray]:
        """The block's baskets, and the code or NO_ITEM of each number in them."""
        codes = places_in(block.items.labels, self.items)
        if self.categories is None:
            return block.baskets, codes
        baskets = block.baskets.recode(codes)
        both = np.column_stack([baskets.items, self.as_companions(baskets.items)])
        return Sets.of_lengths(2 * baskets.lengths, both.ravel()).deduplicated(), np.arange(self.width)

    def values_of(self, block: Block, baskets: Sets, money: Money) -> np.ndarray:
        """The ticks of each companion in `baskets`, which are the block's as codes."""
        sold, ticks = block.valued(money).recode(places_in(block.items.labels, self.items))
        if self.categories is None:
            return ticks
        entries, values = baskets.owners << 32 | baskets.items, np.zeros(len(baskets.items), np.int64)
        np.add.at(values, np.searchsorted(entries, sold.owners << 32 | self.as_companions(sold.items)), ticks)
        return values

    def segments_of(self, block: Block) -> np.ndarray:
        if self.segments is None:
            return np.zeros(block.baskets.size, np.int64)
        return block.segments_among(self.segments).astype(np.int64)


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
    def of(coding: Coding, baseline: Baseline, min_count: int) -> "Members":
        """From the baseline of the coding's codes."""
        (segment, code, band), bands = baseline.places(), len(baseline.sizes)
        starts = np.flatnonzero(np.diff(baseline.keys // bands, prepend=-1))
        strata = Sets(np.append(starts, len(band)), (segment * bands + band).astype(np.int32))
        cells = largest_in_band(baseline.sizes)[band] * (1 if coding.categories is None else 2) + 1
        counts, loads = strata.sums(baseline.counts), strata.sums(baseline.counts * cells)
        kept = counts >= min_count
        first, held = starts[kept], baseline.counts[np.repeat(kept, strata.lengths)]
        profiles = SizeProfiles(strata.take(kept), held.astype(float), baseline.baskets.ravel().astype(float))
        baskets = baseline.baskets.sum(axis=1)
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

    def purchases_of(self, block: Block, money: Money | None = None) -> Purchases:
        """The block's baskets with these ids, and with their values if there is `money`."""
        baskets = Sets.recode(*self.coding.coded(block))
        values = None if money is None else self.coding.values_of(block, baskets, money)
        if self.coding.segments is not None:
            ids = self.ids(block, baskets)
        elif self.size < self.coding.width:
            ids = numbering(self.codes, self.coding.width)[baskets.items]
        else:
            return Purchases(baskets, None, values)
        kept = ids != NO_ITEM
        return Purchases(
            Sets.of_lengths(baskets.sums(kept), ids[kept]), None, values if values is None else values[kept]
        )

    def pairs_tried(self, chosen: np.ndarray) -> np.ndarray:
        """For each segment, the pairs with a chosen item. A with b and b with a are one test."""
        items, companions = (
            np.bincount(self.segments[mask], minlength=len(self.baskets))
            for mask in (chosen, self.is_companion)
        )
        mirrored = items * (items - 1) // 2 if self.coding.categories is None else 0
        return items * (companions - 1) - mirrored
