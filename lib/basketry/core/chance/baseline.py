"""How many baskets would hold two things together if only the baskets' sizes linked them.

Large baskets hold more of everything. So each side's baskets are spread over the sizes, and the two sides
meet at random within each size.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of

# The least size of each band. Sizes are exact up to 16, and bands grow by 15% beyond.
BANDS = np.array(
    [*range(17), *itertools.accumulate(range(90), lambda size, _: math.ceil(size * 1.15), initial=17)]
)
# So many numbers are worked on together, so that they stay in the processor's cache.
_TOGETHER = 2**15


class Side(NamedTuple):
    """One side of some rules. Rule i has `items[offsets[i]:offsets[i + 1]]`, which `freq[i]` baskets hold."""

    offsets: np.ndarray
    items: np.ndarray
    freq: np.ndarray

    @staticmethod
    def single(items: np.ndarray, freq: np.ndarray) -> "Side":
        return Side(np.arange(len(items) + 1), items, freq)


def bands_of(sizes: np.ndarray) -> np.ndarray:
    """The least size of each size's band."""
    return np.asarray(BANDS[np.searchsorted(BANDS, sizes, "right") - 1])


def largest_in_band(sizes: np.ndarray) -> np.ndarray:
    return np.asarray(BANDS[np.searchsorted(BANDS, sizes, "right")] - 1)


class Baseline(NamedTuple):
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
        return self._replace(baskets=self.baskets.sum(axis=0, keepdims=True), keys=keys, counts=counts)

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
        return Side(offsets_of(np.asarray(pc.list_value_length(lists))), ids, freq)

    def expected_freq(self, left: Side, right: Side, segments: np.ndarray | None = None) -> np.ndarray:
        """The baskets that chance would give both sides of each rule, in that rule's segment."""
        segments = None if len(self.baskets) == 1 else segments
        both = left.freq.astype(float) * right.freq
        if len(self.sizes) == 1:
            return np.asarray(both / self.baskets[0 if segments is None else segments, 0])
        # A side of several items may be spread more thickly than a size has room for.
        return np.minimum(both * self._overlap(left, right, segments), np.minimum(left.freq, right.freq))

    def _overlap(self, left: Side, right: Side, segments: np.ndarray | None) -> np.ndarray:
        """The chance that one basket of each side, placed at random, is the same basket."""
        (left_shares, left), (right_shares, right) = (self._shares(side, segments) for side in (left, right))
        baskets, overlap = self.baskets.astype(float), np.zeros(len(left.freq))
        for rows in _of_one_shape(left, right, max(_TOGETHER // len(self.sizes), 256)):
            here = baskets[0] if segments is None else baskets[segments[rows]]
            a, c = _products(left_shares, left, rows), _products(right_shares, right, rows)
            spread = _sums(a, here) * _sums(c, here)
            a *= c
            overlap[rows] = _sums(a, here) / np.maximum(spread, 1e-300)
        return overlap

    def _shares(self, side: Side, segments: np.ndarray | None) -> tuple[np.ndarray, Side]:
        """A row for each item in use, with its share of each band, and the side with those rows as ids."""
        width, cells = len(self.sizes), len(self.baskets) * len(self.items)
        if segments is not None:
            side = side._replace(
                items=np.repeat(segments * len(self.items), np.diff(side.offsets)) + side.items
            )
        if cells <= len(side.items):
            used = np.arange(cells)
        else:
            used, ids = np.unique(side.items.astype(np.int64), return_inverse=True)
            side = side._replace(items=ids)
        starts, stops = np.searchsorted(self.keys, [used * width, (used + 1) * width])
        rows = np.repeat(np.arange(len(used)), stops - starts)
        entries = np.arange(len(rows)) + (starts - offsets_of(stops - starts)[:-1])[rows]
        (segment, _, band), shares = self.places(entries), np.zeros((len(used), width))
        shares[rows, band] = self.counts[entries] / self.baskets[segment, band]
        # Only proportions matter, and a product of many small shares would underflow.
        return shares / np.maximum(shares.max(axis=1, keepdims=True), 1e-300), side

    def places(self, entries: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The segment, item and band of some keys."""
        cell, band = np.divmod(self.keys[entries], len(self.sizes))
        return *np.divmod(cell, max(len(self.items), 1)), band


def _of_one_shape(left: Side, right: Side, most: int) -> list[np.ndarray]:
    """The rules, in groups of at most so many, within which neither side's length varies."""
    right_lengths = np.diff(right.offsets)
    shapes = np.diff(left.offsets) * (right_lengths.max(initial=0) + 1) + right_lengths
    order = np.argsort(shapes.astype(np.min_scalar_type(shapes.max(initial=0))), kind="stable")
    counts = np.bincount(shapes)
    groups = np.split(order, counts[counts > 0].cumsum()[:-1])
    return [rows[start : start + most] for rows in groups for start in range(0, len(rows), most)]


def _products(shares: np.ndarray, side: Side, rows: np.ndarray) -> np.ndarray:
    """For each of these rules and each band, the product of the shares of the side's items."""
    starts = side.offsets[rows]
    products = shares.take(side.items[starts], axis=0)
    for place in range(1, side.offsets[rows[0] + 1] - starts[0]):
        products *= shares.take(side.items[starts + place], axis=0)
    return products


def _sums(shares: np.ndarray, baskets: np.ndarray) -> np.ndarray:
    # BLAS would be as quick, but its sums depend on a row's place, and so on the engine.
    return np.asarray(np.einsum("...j,...j->...", shares, baskets))
