"""What the input or its catalogs say about each item: a name, a category."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import as_items, cleaned_text, is_blank, places_or_null, written
from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.errors import InputError, LimitError
from basketry.input.columns import has_column, listed
from basketry.input.layouts.cells import compound
from basketry.input.opening import open_table
from basketry.input.table import require_flat
from basketry.input.values import is_key_name

MOST_CATALOG_ITEMS = 5_000_000
# Respells distinct items, and makes null those that are not wanted.
Respelling = Callable[[pa.Array], pa.Array]


class Catalogs:
    """Tables about the items. Each is joined to the items, or to an earlier one."""

    def __init__(
        self, engine: Engine, given: Sequence[str | Table], item: Sequence[str], encoding: str | None
    ) -> None:
        self._engine, self._given, self._item, self._encoding = engine, given, item, encoding

    @cached_property
    def tables(self) -> list[Table]:
        return [
            open_table(self._engine, each if isinstance(each, Table) else [str(each)], self._encoding)
            for each in self._given
        ]

    def has(self, column: str) -> bool:
        return any(has_column(table.names, column) for table in self.tables)

    def values(self, column: str, item_type: pa.DataType, wanted: Respelling) -> pa.Table:
        """`item`, `value` and `count`, for the wanted items that have a value in `column`."""
        holder = next(at for at, table in enumerate(self.tables) if has_column(table.names, column))
        return self._looked_up(holder, column, item_type, wanted)

    def _looked_up(self, at: int, column: str, item_type: pa.DataType, wanted: Respelling) -> pa.Table:
        catalog = self.tables[at]
        if at == 0 or self._has_item(catalog):
            return self._pairs(catalog, self._key(catalog), column, item_type, wanted)
        links = [
            (name, earlier)
            for name in catalog.names
            for earlier in range(at)
            if has_column(self.tables[earlier].names, name)
        ]
        if not links:
            raise InputError(
                f"{catalog.name} shares no column with the catalogs before it, so it cannot be joined to "
                f"them. Its columns are: {listed(catalog.names)}."
            )
        # Two tables may both have a `name`; an id is the likelier link.
        link, earlier = max(links, key=lambda each: is_key_name(each[0]))
        near = self._looked_up(earlier, link, item_type, wanted)
        far = self._pairs(catalog, [link], column, pa.string(), cleaned_text)
        values = far["value"].take(places_or_null(near["value"], far["item"]))
        return near.set_column(1, "value", values).drop_null()

    def _has_item(self, catalog: Table) -> bool:
        return bool(self._item) and all(has_column(catalog.names, name) for name in self._item)

    def _key(self, catalog: Table) -> Sequence[str]:
        if self._has_item(catalog):
            return self._item
        if named := [name for name in ("item", "id") if has_column(catalog.names, name)]:
            return named[:1]
        if self._item:
            raise InputError(
                f"{catalog.name} has no column {' and '.join(map(repr, self._item))} to join the items on. "
                f"Its columns are: {listed(catalog.names)}. Rename the one that holds the items."
            )
        return catalog.names[:1]

    def _pairs(
        self, catalog: Table, key: Sequence[str], column: str, key_type: pa.DataType, wanted: Respelling
    ) -> pa.Table:
        columns = [require_flat(catalog, name, "--catalog") for name in (*key, column)]

        def keys(values: pa.Array) -> pa.Array:
            # They are respelled only afterwards, since two spellings of a key are no conflict.
            typed = as_items(values, key_type)
            return pc.if_else(wanted(typed).is_valid(), typed, None)

        pairs = counted_pairs(catalog.read(self._engine, columns), key_type, keys).sort_by("item")
        if (at := pc.index(pc.equal(pairs["item"][1:], pairs["item"][:-1]), True).as_py()) >= 0:
            name, (one, other) = " and ".join(key), sorted(pairs["value"][at : at + 2].to_pylist())
            raise InputError(
                f"{catalog.name}: {name} {pairs['item'][at].as_py()!r} is there more than once, with "
                f"{column} {one!r} and {other!r}. Keep one row for each {name}."
            )
        return pairs.set_column(0, "item", wanted(pairs["item"].combine_chunks()))


def counted_pairs(rows: Stream[pa.RecordBatch], item_type: pa.DataType, wanted: Respelling) -> pa.Table:
    """How many rows have each `item` and `value`. The last column has the value, and the others the item."""

    def counted(batch: pa.RecordBatch) -> pa.Table:
        *parts, value = batch.columns
        pairs = summed(pa.table({"item": compound(parts) if parts[1:] else parts[0], "value": value}))
        item, value = (pairs[name].combine_chunks() for name in ("item", "value"))
        item, value = wanted(item), pc.if_else(is_blank(value), None, cleaned_text(written(value)))
        return pa.table({"item": item, "value": value, "count": pairs["count"]}).drop_null()

    def of_task(batches: Iterator[pa.RecordBatch]) -> Iterable[pa.Table]:
        parts = [counted(batch) for batch in batches if len(batch)]
        return [summed(pa.concat_tables(parts))] if parts else []

    parts = rows.pipe(of_task).collect()
    if not parts:
        return pa.schema({"item": item_type, "value": pa.string(), "count": pa.int64()}).empty_table()
    if len(pairs := summed(pa.concat_tables(parts))) > MOST_CATALOG_ITEMS:
        raise LimitError(
            f"A catalog may have at most {MOST_CATALOG_ITEMS:,} items. Join it to the input first."
        )
    return pairs


def summed(pairs: pa.Table) -> pa.Table:
    """Each different `item` and `value` once, with the sum of its `count`, or else the number of its rows."""
    item, value = (_encoded(pairs[name].combine_chunks()) for name in ("item", "value"))
    width = max(len(value.dictionary), 1)
    both = pa.array(
        np.asarray(item.indices, np.int64) * width + np.asarray(value.indices)
    ).dictionary_encode()
    weights = pairs["count"].to_numpy() if "count" in pairs.column_names else None
    items, values = np.divmod(np.asarray(both.dictionary), width)
    counts = np.bincount(np.asarray(both.indices), weights).astype(np.int64)
    return pa.table(
        {"item": item.dictionary.take(items), "value": value.dictionary.take(values), "count": counts}
    )


def commonest(pairs: pa.Table) -> pa.Table:
    """Each `item`, in order, with the `value` that most of its rows have, or the first such value."""
    ranked = summed(pairs).sort_by([("item", "ascending"), ("count", "descending"), ("value", "ascending")])
    firsts = pc.index_in(ranked["item"].unique(), ranked["item"])
    return ranked.take(firsts).select(["item", "value"]).combine_chunks()


def _encoded(values: pa.Array) -> pa.DictionaryArray:
    plain = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    return pc.dictionary_encode(plain, "encode")
