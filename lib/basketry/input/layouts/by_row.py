"""The layouts in which a table's row is a basket: list, one-hot, and lines with a header."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql.types import ArrayType, BooleanType, DataType, NumericType, StringType, StructField

from basketry.errors import InputError
from basketry.input.layouts.cells import Cell, Columns, OneHot, all_null, one_in_each
from basketry.input.source import Source
from basketry.input.table import Table, is_flat, require_flat
from basketry.input.text.records import without
from basketry.input.values import FALSE, TOTALS, is_key_name
from basketry.input.where import filtered
from basketry.options import CatalogOptions, InputOptions


@dataclass(frozen=True)
class Items:
    """Where a row's items are, and how to get them out."""

    columns: list[int]
    extract: Callable[[Columns], pa.ListArray]
    type: DataType
    from_text: bool


@dataclass(frozen=True)
class _Shape:
    """Turns item columns, then the `named` ones, into a batch of baskets."""

    extract: Callable[[Columns], pa.ListArray]
    named: tuple[str, ...]
    # Whether rows that are blank, or hold totals, would otherwise pass for baskets.
    is_sheet: bool
    # Whether the sheet writes out its zeros, so that a row with only a key is a note or a footer.
    writes_zeros: bool
    cart_as_key: bool

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        count = batch.num_columns - len(self.named)
        items = self.extract(batch.columns[:count])
        if self.is_sheet:
            dropped = all_null(batch.columns[:count] if self.writes_zeros else batch.columns)
            if self.named:
                is_total = pc.is_in(pc.utf8_lower(batch[count].cast(pa.string())), pa.array(TOTALS))
                dropped = pc.or_(dropped, is_total)
            items = without(items, dropped)
        named = {name: batch[at] for at, name in enumerate(self.named, count) if name}
        return pa.record_batch({"items": items, **named, **({"key_0": items} if self.cart_as_key else {})})


def row_source(
    table: Table, layout: str, reading: InputOptions, naming: CatalogOptions, keys: bool
) -> Source:
    basket = [table.find(name) for name in reading.basket]
    segment = [require_flat(table, naming.by, "--by")] if naming.by else []
    items = row_items(table, layout, reading, naming)
    if keys and not basket and layout == "list":
        basket = [
            at for at in range(len(table.fields)) if at not in items.columns and is_flat(table.type_of(at))
        ]
    # One-hot reads its keys even when they are not asked for: a row with only a key may be a basket.
    read = basket if keys or layout != "list" else []
    named = [f"key_{at}" if keys else "" for at in range(len(read))] + ["segment"] * len(segment)
    is_sheet = layout == "one-hot" and table.from_text
    writes_zeros = is_sheet and _writes_zeros([table.sample(at) for at in items.columns])
    shape = _Shape(items.extract, tuple(named), is_sheet, writes_zeros, keys and not basket)
    stream = filtered(table, items.columns + read + segment, reading.where, every=layout != "list").map(shape)
    key_fields = tuple(table.fields[at] for at in basket) or (StructField("cart", ArrayType(items.type)),)
    return Source(
        stream,
        items.type,
        from_text=items.from_text,
        segment_field=table.fields[segment[0]] if segment else None,
        key_fields=key_fields if keys else (),
        description={"layout": layout, **_described(table, items)},
    )


def row_items(table: Table, layout: str, reading: InputOptions, naming: CatalogOptions) -> Items:
    if layout == "list":
        return _list_items(table, table.find(str(reading.items)), reading.separator)
    others = {table.find(name) for name in (*reading.basket, *filter(None, [naming.by]))}
    columns = [at for at in range(len(table.fields)) if at not in others]
    if not columns:
        raise InputError(f"{table.name} has no column left for the items. Check --basket and --separator.")
    if layout == "one-hot":
        return _one_hot_items(table, columns)
    types = {table.type_of(require_flat(table, table.names[at], "--layout lines")) for at in columns}
    return Items(columns, one_in_each, types.pop() if len(types) == 1 else StringType(), table.from_text)


def _list_items(table: Table, column: int, separator: str | None) -> Items:
    kind, name = table.type_of(column), table.names[column]
    if isinstance(kind, StringType):
        cell = Cell.like(f"{table.name}: the column {name!r}", table.sample(column), separator)
        return Items([column], cell, StringType(), from_text=True)
    if not isinstance(kind, ArrayType):
        raise InputError(
            f"--items {name}: the column holds {kind.simpleString()}, not an array or delimited text. "
            "For a table with one item on each row, give --basket and --item."
        )
    if not is_flat(kind.elementType):
        raise InputError(
            f"--items {name}: an item must be a plain value, not {kind.elementType.simpleString()}. "
            "Select the field that identifies the item first."
        )
    return Items([column], itemgetter(0), kind.elementType, from_text=False)


def _one_hot_items(table: Table, columns: list[int]) -> Items:
    for at in columns:
        name = table.names[at]
        # An id would pass for a quantity, and so for an item in every basket.
        is_key = is_key_name(name) and len(set(sample := table.sample(at))) > max(2, len(sample) // 2)
        if (
            is_key
            or name.casefold() in TOTALS
            or not isinstance(table.type_of(at), StringType | BooleanType | NumericType)
        ):
            raise InputError(
                f"{table.name}: the column {name!r} does not look like an item. Name it, and any other "
                f"such column, with --basket."
            )
    names = tuple(table.names[at] for at in columns)
    return Items(columns, OneHot(table.name, names), StringType(), table.from_text)


def _writes_zeros(samples: list[list[str]]) -> bool:
    """Whether every column is filled in for the same rows, and some with a zero. A pivot table has gaps."""
    values = {value.casefold() for sample in samples for value in sample}
    return len(set(map(len, samples))) == 1 and not values.isdisjoint({*FALSE, "0", "0.0"})


def _described(table: Table, items: Items) -> dict[str, str]:
    cell = {"item_separator": items.extract.separator} if isinstance(items.extract, Cell) else {}
    return {"items": table.names[items.columns[0]], **cell} if len(items.columns) == 1 else {}
