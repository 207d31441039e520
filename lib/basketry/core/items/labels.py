"""The user's items: cleaning them, and summing their counts."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import NO_ITEM, is_text, with_one_zero

# Control characters other than tabs and line ends, the byte-order mark and the zero-width space.
_STRAY = r"[\x00-\x08\x0e-\x1f\x7f\x{feff}\x{200b}]"
_NO_BREAK_SPACE = r"[\x{a0}\x{2007}\x{202f}]"


class Cleaning(NamedTuple):
    """What happens to an item between the input and the count."""

    from_text: bool = False
    fold_case: bool = False
    # Ids, and with `levels` also categories.
    exclude: tuple[Any, ...] = ()
    # Each `item` and the `value` that replaces it, both spelled already. Unmatched items keep their id.
    levels: pa.Table | None = None
    # Tells an item from a category of the same name, as in sku=1.
    item_column: str = "item"

    def spelled(self, labels: pa.Array) -> pa.Array:
        """The labels with their spelling made uniform."""
        if not is_text(labels.type):
            return with_one_zero(labels)
        if self.from_text:
            labels = cleaned_text(labels)
        return pc.utf8_lower(labels) if self.fold_case else labels

    def named(self, values: Sequence[Any], item_type: pa.DataType) -> pa.Array:
        """Ids that the user typed, as the input has them. Null for one that is not of the items' type."""
        if all(isinstance(value, str) for value in values):
            return self.spelled(as_items(pa.array(values, pa.string()), item_type))
        return self.spelled(pa.array([_as_item(value, item_type) for value in values], item_type))

    def __call__(self, labels: pa.Array) -> pa.Array:
        """The labels to count, with null for those to drop."""
        labels = self.spelled(labels)
        dropped = is_blank(labels)
        if self.levels is not None:
            categories = self.levels["value"].take(places_or_null(labels, self.levels["item"]))
            own = self.beside_categories(labels)
            dropped = pc.or_(dropped, self.excluded(own))
            labels = pc.coalesce(categories.combine_chunks(), own)
        return pc.if_else(pc.or_(dropped, self.excluded(labels)), pa.scalar(None, labels.type), labels)

    def beside_categories(self, labels: pa.Array) -> pa.Array:
        """Spelled items as text that is no category's name."""
        assert self.levels is not None
        text = written(labels)
        prefix = self.spelled(pa.array([self.item_column]))[0]
        taken = pc.is_in(text, self.levels["value"].unique())
        return pc.if_else(taken, pc.binary_join_element_wise(prefix, text, "="), text)

    def excluded(self, labels: pa.Array) -> pa.Array:
        return pc.is_in(labels, self.named(self.exclude, labels.type), skip_nulls=True)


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
        if limit >= len(self.counts):
            ordered = self.sorted()
            return ordered.take(np.argsort(-ordered.counts, kind="stable"))
        table = pa.table({"count": self.counts, "label": self.labels})
        rows = pc.select_k_unstable(table, limit, [("count", "descending"), ("label", "ascending")])
        return self.take(np.asarray(rows))


def places_in(labels: pa.Array, known: pa.Array) -> np.ndarray:
    """Where each label stands in `known`, or NO_ITEM."""
    return np.asarray(places_or_null(labels, known).fill_null(NO_ITEM))


def places_or_null(labels: pa.Array, known: pa.Array) -> pa.Array:
    if labels.type != known.type:
        labels, known = labels.cast(pa.string()), known.cast(pa.string())
    return pc.index_in(labels, known)


def cleaned_text(cells: pa.Array) -> pa.Array:
    """Text in NFC, without stray control characters, no-break spaces or the spaces around it."""
    unusual = pc.invert(pc.ascii_is_printable(cells)).fill_null(False)
    if unusual.true_count:
        mended = pc.replace_substring_regex(cells.filter(unusual), _STRAY, "")
        mended = pc.replace_substring_regex(mended, _NO_BREAK_SPACE, " ")
        # Arrow's utf8_normalize does not compose in every release that we support.
        composed = [unicodedata.normalize("NFC", cell) for cell in mended.to_pylist()]
        cells = pc.replace_with_mask(cells, unusual, pa.array(composed, cells.type))
    return pc.utf8_trim_whitespace(cells)


def is_blank(cells: pa.Array) -> pa.Array:
    """Which cells are null, NaN or nothing but spaces."""
    absent = pc.is_null(cells, nan_is_null=True)
    return (
        pc.or_kleene(absent, pc.equal(pc.utf8_ltrim_whitespace(cells), "")) if is_text(cells.type) else absent
    )


def written(values: pa.Array) -> pa.Array:
    """Values as text. A whole float has no point, since pandas turns ids into floats once one is missing."""
    if pa.types.is_binary(values.type):
        return pa.array([None if value is None else value.hex() for value in values.to_pylist()], pa.string())
    if not pa.types.is_floating(values.type):
        return values.cast(pa.string())
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
    integers = pc.if_else(whole, values, None).cast(pa.int64(), safe=False)
    return pc.coalesce(integers.cast(pa.string()), values.cast(pa.string()))


def written_value(value: object) -> str:
    """The same for one of Python's values."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def without_point_zero(text: pa.Array) -> pa.Array:
    """The same for floats that are text already: 7.0 becomes 7."""
    has_any = pc.ends_with(text, ".0").true_count
    return pc.replace_substring_regex(text, r"^(-?\d+)\.0$", r"\1") if has_any else text


def as_items(values: pa.Array, item_type: pa.DataType) -> pa.Array:
    """The values in the items' type, with null for those that it cannot hold."""
    if is_text(item_type):
        return written(values).cast(item_type)
    try:
        return values.cast(item_type)
    except pa.ArrowException:
        return pa.array([_as_item(value, item_type) for value in values.to_pylist()], item_type)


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


def _as_item(value: Any, item_type: pa.DataType) -> Any:
    if isinstance(value, str) and pa.types.is_integer(item_type):
        value = value.strip().removesuffix(".0")
    try:
        return pa.scalar(value).cast(item_type).as_py()
    except (pa.ArrowException, OverflowError):
        return None
