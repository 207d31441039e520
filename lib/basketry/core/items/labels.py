"""The user's items: cleaning them, and summing their counts."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text, with_one_zero
from basketry.core.sets import NO_ITEM
from basketry.errors import InputError


class Cleaning(NamedTuple):
    """What happens to an item between the input and the count."""

    from_text: bool = False
    fold_case: bool = False
    exclude: tuple[Any, ...] = ()
    # Items and the categories that replace them. Unmatched items keep their id.
    levels: pa.Table | None = None

    def spelled(self, labels: pa.Array) -> pa.Array:
        """The labels with their spelling made uniform."""
        if not is_text(labels.type):
            return with_one_zero(labels)
        if self.from_text:
            labels = _composed(pc.utf8_trim_whitespace(labels))
        return pc.utf8_lower(labels) if self.fold_case else labels

    def named(self, values: Sequence[Any], item_type: pa.DataType) -> pa.Array:
        """Items that the user named in an option, as the input has them."""
        try:
            return self.spelled(pa.array([pa.scalar(v).cast(item_type) for v in values], item_type))
        except pa.ArrowException:
            raise InputError(f"The items are of type {item_type}, and {list(values)} are not.") from None

    def __call__(self, labels: pa.Array) -> pa.Array:
        """The labels to count, with null for those to drop."""
        labels = self.spelled(labels)
        dropped = pc.is_null(labels, nan_is_null=True)
        if is_text(labels.type):
            dropped = pc.or_kleene(dropped, pc.equal(labels, ""))
        if self.levels is not None:
            places = pc.index_in(labels, self.spelled(self.levels["item"].combine_chunks()).cast(labels.type))
            labels = labels.cast(pa.string())
            dropped = pc.or_(dropped, self._excluded(labels))
            categories = self.spelled(self.levels["value"].combine_chunks()).cast(pa.string())
            labels = pc.coalesce(categories.take(places), labels)
        return pc.if_else(pc.or_(dropped, self._excluded(labels)), pa.scalar(None, labels.type), labels)

    def _excluded(self, labels: pa.Array) -> pa.Array:
        return pc.is_in(labels, self.named(self.exclude, labels.type))


class LabelCounts(NamedTuple):
    labels: pa.Array
    counts: np.ndarray  # int64

    @staticmethod
    def sum(parts: Iterable["LabelCounts"]) -> "LabelCounts":
        """Add up at least one part. Null is a label like any other."""
        held: list[LabelCounts] = []
        waiting = 0
        for part in parts:
            held.append(part)
            waiting += len(part.counts)
            # Merging only once the total has doubled keeps the work linear.
            if waiting > 2 * len(held[0].counts) + 2**20:
                held = [_merged(held)]
                waiting = len(held[0].counts)
        return _merged(held) if len(held) > 1 else held[0]

    def take(self, rows: np.ndarray) -> "LabelCounts":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return LabelCounts(self.labels.take(rows), self.counts[rows])

    def sorted(self) -> "LabelCounts":
        return self.take(np.asarray(pc.sort_indices(self.labels)))

    def top(self, limit: int) -> "LabelCounts":
        """The most frequent, with ties in the labels' order."""
        table = pa.table({"count": self.counts, "label": self.labels})
        rows = pc.select_k_unstable(table, limit, [("count", "descending"), ("label", "ascending")])
        return self.take(np.asarray(rows))


def places_in(labels: pa.Array, known: pa.Array) -> np.ndarray:
    """Where each label stands in `known`, or NO_ITEM."""
    if labels.type != known.type:
        labels, known = labels.cast(pa.string()), known.cast(pa.string())
    return np.asarray(pc.index_in(labels, known).fill_null(NO_ITEM))


def case_clashes(labels: pa.Array, limit: int = 5) -> list[list[str]]:
    """A few groups of labels that differ only in letter case."""
    if not is_text(labels.type) or (folded := pc.utf8_lower(labels)).equals(labels):
        return []
    codes = np.asarray(folded.dictionary_encode().indices)
    clashing = labels.filter(np.bincount(codes)[codes] > 1).sort()
    folded = pc.utf8_lower(clashing)
    return [clashing.filter(pc.equal(folded, key)).to_pylist() for key in folded.unique().sort()[:limit]]


def _merged(parts: list[LabelCounts]) -> LabelCounts:
    encoded = pc.dictionary_encode(pa.concat_arrays([part.labels for part in parts]), "encode")
    counts = np.zeros(len(encoded.dictionary), np.int64)
    np.add.at(counts, np.asarray(encoded.indices), np.concatenate([part.counts for part in parts]))
    return LabelCounts(encoded.dictionary, counts)


def _composed(labels: pa.Array) -> pa.Array:
    # Arrow's utf8_normalize does not compose in every release that we support.
    accented = pc.invert(pc.string_is_ascii(labels)).fill_null(False)
    composed = [unicodedata.normalize("NFC", label) for label in labels.filter(accented).to_pylist()]
    return pc.replace_with_mask(labels, accented, pa.array(composed, labels.type)) if composed else labels
