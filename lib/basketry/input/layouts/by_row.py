"""The layouts in which a table's row is a basket: list, one-hot, and lines with a header."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.layouts.cells import Cell, Columns, OneHot, all_null, one_in_each
from basketry.input.layouts.selection import Wanted, select
from basketry.input.source import Source
from basketry.input.table import find, is_flat, own_columns, require_flat
from basketry.input.text.records import without
from basketry.input.values import FALSE, TOTALS, is_key_name


@dataclass(frozen=True)
class Items:
    """Where a row's items are, and how to get them out."""

    columns: list[int]
    extract: Callable[[Columns], pa.ListArray]
    type: pa.DataType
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


def row_source(engine: Engine, wanted: Wanted) -> Source:
    table, basket, keys, layout = wanted.table, wanted.basket, wanted.keys, wanted.options.layout
    items = row_items(wanted)
    if keys and not basket and layout == "list":
        basket = [at for at in own_columns(table) if at not in items.columns and is_flat(table.type_of(at))]
    read = basket if keys or layout != "list" else []
    rows = select(engine, wanted, items.columns + read, every=layout != "list")
    named = [f"key_{at}" if keys else "" for at in range(len(read))] + rows.extras.names
    is_sheet = layout == "one-hot" and table.from_text
    writes_zeros = is_sheet and _writes_zeros([table.sample(at) for at in items.columns])
    shape = _Shape(items.extract, tuple(named), is_sheet, writes_zeros, keys and not basket)
    key_fields = tuple(table.schema.field(at) for at in basket) or (pa.field("cart", pa.list_(items.type)),)
    return Source(
        rows.batches.map(shape),
        items.type,
        from_text=items.from_text,
        segment_field=rows.segment_field,
        key_fields=key_fields if keys else (),
        description=_described(table, items),
    )


def row_items(wanted: Wanted) -> Items:
    table, layout = wanted.table, wanted.options.layout
    if layout == "list":
        return _list_items(table, find(table, str(wanted.options.items)), wanted.options.separator)
    others = {*wanted.basket, *wanted.by_columns, *wanted.customer}
    columns = [at for at in own_columns(table) if at not in others]
    if not columns:
        raise InputError(f"{table.name} has no column left for the items. Check --basket and --separator.")
    if layout == "one-hot":
        return _one_hot_items(table, columns)
    types = {table.type_of(require_flat(table, table.names[at], "--layout lines")) for at in columns}
    return Items(columns, one_in_each, types.pop() if len(types) == 1 else pa.string(), table.from_text)


def _list_items(table: Table, column: int, separator: str | None) -> Items:
    kind, name = table.type_of(column), table.names[column]
    if pa.types.is_string(kind):
        cell = Cell.like(f"{table.name}: the column {name!r}", table.sample(column), separator)
        return Items([column], cell, pa.string(), from_text=True)
    if not pa.types.is_list(kind):
        raise InputError(
            f"--items {name}: the column holds {kind}, not an array or delimited text. "
            "For a table with one item on each row, give --basket and --item."
        )
    if not is_flat(kind.value_type):
        raise InputError(
            f"--items {name}: an item must be a plain value, not {kind.value_type}. "
            "Select the field that identifies the item first."
        )
    return Items([column], itemgetter(0), kind.value_type, from_text=False)


def _one_hot_items(table: Table, columns: list[int]) -> Items:
    for at in columns:
        name = table.names[at]
        # An id would pass for a quantity, and so for an item in every basket.
        is_key = is_key_name(name) and len(set(sample := table.sample(at))) > max(2, len(sample) // 2)
        if (
            is_key
            or name.casefold() in TOTALS
            or pa.types.is_temporal(table.type_of(at))
            or not is_flat(table.type_of(at))
        ):
            raise InputError(
                f"{table.name}: the column {name!r} does not look like an item. Name it, and any other "
                f"such column, with --basket."
            )
    names = tuple(table.names[at] for at in columns)
    return Items(columns, OneHot(table.name, names), pa.string(), table.from_text)


def _writes_zeros(samples: list[list[str]]) -> bool:
    """Whether every column is filled in for the same rows, and some with a zero. A pivot table has gaps."""
    values = {value.casefold() for sample in samples for value in sample}
    return len(set(map(len, samples))) == 1 and not values.isdisjoint({*FALSE, "0", "0.0"})


def _described(table: Table, items: Items) -> dict[str, str]:
    cell = {"item_separator": items.extract.separator} if isinstance(items.extract, Cell) else {}
    return {"items": table.names[items.columns[0]], **cell} if len(items.columns) == 1 else {}
