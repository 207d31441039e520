"""Counting which values stand beside each item. A table of pairs has `item`, `value` and `count`."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import cleaned_text, is_blank, written
from basketry.engine import Stream
from basketry.engine.arrow_types import conformed
from basketry.errors import LimitError
from basketry.input.layouts.cells import compound

MOST_ITEMS = 5_000_000
# Respells distinct items, and makes null those that are not wanted.
Respelling = Callable[[pa.Array], pa.Array]


def counted_pairs(
    rows: Stream[pa.RecordBatch], item_columns: int, item_type: pa.DataType, wanted: Respelling
) -> pa.Table:
    """The first columns of the rows have the item, and the others the value."""

    def of_task(batches: Iterator[pa.RecordBatch]) -> Iterable[pa.Table]:
        parts = [respelled(_pairs_in(batch.columns, item_columns), wanted) for batch in batches if len(batch)]
        return [summed(pa.concat_tables(parts))] if parts else []

    return _total(rows.pipe(of_task).collect(), item_type)


class Tally:
    """Counts the pairs in a long table while its baskets are read in this process, to spare a second read."""

    def __init__(self, item: Sequence[int], value: Sequence[int]) -> None:
        self.columns, self._item_columns = (*item, *value), len(item)
        self._parts: list[pa.Table] = []
        self.is_complete = False

    def see(self, columns: Sequence[pa.Array]) -> None:
        if not self.is_complete and len(columns[0]):
            self._parts.append(_pairs_in(columns, self._item_columns))

    def pairs(self, item_type: pa.DataType, wanted: Respelling) -> pa.Table:
        self._parts = [summed(pa.concat_tables(self._parts))] if self._parts else []
        return _total([respelled(part, wanted) for part in self._parts], item_type)


def respelled(pairs: pa.Table, wanted: Respelling) -> pa.Table:
    """The pairs of the wanted items, with their values as text that is not blank."""
    item, value = (pairs[name].combine_chunks() for name in ("item", "value"))
    text = cleaned_text(written(value))
    value = pc.if_else(pc.or_(is_blank(value), is_blank(text)), None, text)
    return pa.table({"item": wanted(item), "value": value, "count": pairs["count"]}).drop_null()


def summed(pairs: pa.Table) -> pa.Table:
    """Each different pair once, with the sum of its `count`, or else the number of its rows."""
    item, value = (_encoded(pairs[name].combine_chunks()) for name in ("item", "value"))
    width = max(len(value.dictionary), 1)
    both = pa.array(
        np.asarray(item.indices, np.int64) * width + np.asarray(value.indices)
    ).dictionary_encode()
    items, values = np.divmod(np.asarray(both.dictionary), width)
    counts = np.bincount(both.indices, pairs["count"].to_numpy() if "count" in pairs.column_names else None)
    return pa.table(
        {
            "item": item.dictionary.take(items),
            "value": value.dictionary.take(values),
            "count": counts.astype(np.int64),
        }
    )


def commonest(pairs: pa.Table) -> pa.Table:
    """Each `item`, in order, with the `value` that most of its rows have, or the first such value."""
    ranked = summed(pairs).sort_by([("item", "ascending"), ("count", "descending"), ("value", "ascending")])
    firsts = pc.index_in(ranked["item"].unique(), ranked["item"])
    return ranked.take(firsts).select(["item", "value"]).combine_chunks()


def _pairs_in(columns: Sequence[pa.Array], item_columns: int) -> pa.Table:
    return summed(
        pa.table({"item": compound(columns[:item_columns]), "value": compound(columns[item_columns:])})
    )


def no_pairs(item_type: pa.DataType) -> pa.Table:
    return pa.schema({"item": item_type, "value": pa.string(), "count": pa.int64()}).empty_table()


def _total(parts: list[pa.Table], item_type: pa.DataType) -> pa.Table:
    if not parts:
        return no_pairs(item_type)
    pairs = summed(pa.concat_tables(parts))
    if len(pairs) > MOST_ITEMS:
        raise LimitError(
            f"At most {MOST_ITEMS:,} items can be looked up. Give a larger table with --join, not --catalog."
        )
    return pairs


def _encoded(values: pa.Array) -> pa.DictionaryArray:
    if pa.types.is_dictionary(values.type):
        values = conformed(values, values.type.value_type)
    return pc.dictionary_encode(values, "encode")
