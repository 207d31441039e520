"""How many baskets would hold two things together if only the baskets' sizes linked them.

Large baskets hold more of everything. So each side's baskets are spread over the sizes, and the two sides
meet at random within each size.
"""

import itertools
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of

# The least size of each band. Sizes are exact up to 16, and bands grow by 15% beyond.
BANDS = np.array(
    [*range(17), *itertools.accumulate(range(90), lambda size, _: math.ceil(size * 1.15), initial=17)]
)
# Up to so many shares are kept for all the items. Past that, each batch works out those that it needs.
_MOST_KEPT = 2**21
_PAIRS_TOGETHER = 2**11


class Side(NamedTuple):
    """One side of some rules, which `freq[i]` baskets hold.

    Rule i has `items[offsets[i]:offsets[i + 1]]` or, with no offsets, the one item `items[i]`.
    """

    offsets: np.ndarray | None
    items: np.ndarray
    freq: np.ndarray

    @staticmethod
    def single(items: np.ndarray, freq: np.ndarray) -> "Side":
        return Side(None, items, freq)

    @property
    def lengths(self) -> np.ndarray:
        return np.ones(len(self.freq), np.int64) if self.offsets is None else np.diff(self.offsets)


def bands_of(sizes: np.ndarray) -> np.ndarray:
    """The least size of each size's band."""
    return np.asarray(BANDS[np.searchsorted(BANDS, sizes, "right") - 1])


def largest_in_band(sizes: np.ndarray) -> np.ndarray:
    return np.asarray(BANDS[np.searchsorted(BANDS, sizes, "right")] - 1)


@dataclass(frozen=True)
class Baseline:
    """In how many baskets of each segment and band of sizes each item is. Ids are places in `items`."""

    items: pa.Array
    sizes: np.ndarray  # the least size of each band that occurs
    baskets: np.ndarray  # for each segment and band
    keys: np.ndarray  # (segment * items + item) * bands + band, in ascending order
    counts: np.ndarray  # the baskets of each key

    @staticmethod
    def of_rows(rows: pa.Table, items: pa.Array) -> "Baseline":
        """From the table `sizes`, for these items."""
        size, segments, freq = (rows[name].to_numpy() for name in ("size", "segment", "freq"))
        sizes = np.flatnonzero(np.bincount(size))
        bands, is_all = np.searchsorted(sizes, size), rows["item"].is_null().to_numpy()
        baskets = np.zeros((segments.max() + 1, len(sizes)), np.int64)
        baskets[segments[is_all], bands[is_all]] = freq[is_all]
        ids = pc.index_in(rows["item"], items.cast(rows["item"].type)).fill_null(-1).to_numpy()
        keys = ((segments.astype(np.int64) * len(items) + ids) * len(sizes) + bands)[ids >= 0]
        order = np.argsort(keys, kind="stable")
        return Baseline(items, sizes, baskets, keys[order], freq[ids >= 0][order])

    def rows(self) -> pa.Table:
        """The table `sizes`. A row with no item counts all the baskets of its segment and size."""
        occurring, (segment, item, band) = np.nonzero(self.baskets), self.places()
        nothing = pa.nulls(len(occurring[0]), self.items.type)
        return pa.table(
            {
                "item": pa.concat_arrays([nothing, self.items.take(item)]),
                "segment": np.append(occurring[0], segment).astype(np.int32),
                "size": self.sizes[np.append(occurring[1], band)].astype(np.int32),
                "freq": np.append(self.baskets[occurring], self.counts),
            }
        )

    def pooled(self) -> "Baseline":
        """With all the segments as one."""
        keys, places = np.unique(self.keys % (len(self.items) * len(self.sizes)), return_inverse=True)
        counts = np.bincount(places, self.counts).astype(np.int64)
        return replace(self, baskets=self.baskets.sum(axis=0, keepdims=True), keys=keys, counts=counts)

    def item_freq(self) -> np.ndarray:
        """For each segment and item."""
        cells = len(self.baskets), len(self.items)
        freq = np.bincount(self.keys // len(self.sizes), self.counts, math.prod(cells))
        return freq.astype(np.int64).reshape(cells)

    def side(self, lists: pa.Array | pa.ChunkedArray, freq: np.ndarray) -> Side:
        """From a column of items, or of lists of items. All must be among `items`."""
        if not pa.types.is_list(lists.type):
            return Side.single(np.asarray(pc.index_in(lists, self.items)), freq)
        ids = np.asarray(pc.index_in(pc.list_flatten(lists), self.items))
        lengths = np.asarray(pc.list_value_length(lists))
        return Side(None if (lengths == 1).all() else offsets_of(lengths), ids, freq)

    def expected_freq(self, left: Side, right: Side, segments: np.ndarray | None = None) -> np.ndarray:
        """The baskets that chance would give both sides of each rule, in that rule's segment."""
        segments = None if len(self.baskets) == 1 else segments
        both = left.freq.astype(float) * right.freq
        if len(self.sizes) == 1 or not len(both):
            return np.asarray(both / self.baskets[0 if segments is None else segments, 0])
        # A side of several items may be spread more thickly than a size has room for.
        return np.minimum(both * self._overlap(left, right, segments), np.minimum(left.freq, right.freq))

    def _overlap(self, left: Side, right: Side, segments: np.ndarray | None) -> np.ndarray:
        """The chance that one basket of each side, placed at random, is the same basket."""
        shares, ids = self._shares(left, right, segments)
        baskets, size = self.baskets.astype(float), len(left.freq)
        if left.offsets is None and right.offsets is None:
            # Pairs are most of what a report or a comparison asks about, and those should start quickly.
            overlaps = np.empty(size)
            for rows in np.array_split(np.arange(size), size // _PAIRS_TOGETHER + 1):
                here, (a, c) = (
                    baskets[0 if segments is None else segments[rows]],
                    (shares[each[rows]] for each in ids),
                )
                spread = (here * a).sum(axis=1) * (here * c).sum(axis=1)
                overlaps[rows] = (here * a * c).sum(axis=1) / np.maximum(spread, 1e-300)
            return overlaps
        from basketry.core.chance.overlap import fill_overlaps
        from basketry.core.sets import Sets

        sides = Sets.of_lengths(left.lengths, ids[0]), Sets.of_lengths(right.lengths, ids[1])
        places, overlaps = np.zeros(size, np.int64) + (0 if segments is None else segments), np.empty(size)
        fill_overlaps(sides, shares, baskets, places, np.empty((2, len(self.sizes))), overlaps)
        return overlaps

    def _shares(
        self, left: Side, right: Side, segments: np.ndarray | None
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """A row of shares for each item in use, and the items of both sides as such rows."""
        ids = [left.items, right.items]
        if segments is not None:
            starts = segments.astype(np.int64) * len(self.items)
            ids = [side.items + np.repeat(starts, side.lengths) for side in (left, right)]
        if self.baskets.size * len(self.items) <= _MOST_KEPT:
            return self._all_shares, ids
        used, rows = np.unique(np.concatenate(ids), return_inverse=True)
        return self._shares_of(used.astype(np.int64)), np.split(rows, [len(left.items)])

    @cached_property
    def _all_shares(self) -> np.ndarray:
        return self._shares_of(np.arange(len(self.baskets) * len(self.items)))

    def _shares_of(self, used: np.ndarray) -> np.ndarray:
        """For each of these (segment * items + item), the share of each band's baskets that hold it."""
        width = len(self.sizes)
        starts, stops = np.searchsorted(self.keys, [used * width, (used + 1) * width])
        rows = np.repeat(np.arange(len(used)), stops - starts)
        entries = np.arange(len(rows)) + (starts - offsets_of(stops - starts)[:-1])[rows]
        (segment, _, band), shares = self.places(entries), np.zeros((len(used), width))
        shares[rows, band] = self.counts[entries] / self.baskets[segment, band]
        # Only proportions matter, and a product of many small shares would underflow.
        return np.asarray(shares / np.maximum(shares.max(axis=1, keepdims=True), 1e-300))

    def places(self, entries: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The segment, item and band of some keys."""
        cell, band = np.divmod(self.keys[entries], len(self.sizes))
        return *np.divmod(cell, max(len(self.items), 1)), band
