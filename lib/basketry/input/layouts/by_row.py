"""The layouts in which a table's row is a basket: list, one-hot, attributes, and lines with a header."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import plain_type
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.layouts.attributes import Attributes
from basketry.input.layouts.cells import Columns, all_null, cell_items, one_in_each, repaired_items
from basketry.input.layouts.histories import of_steps
from basketry.input.layouts.one_hot import OneHot
from basketry.input.layouts.selection import Wanted, select
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.delimited import TextTable
from basketry.input.readers.text.records import without
from basketry.input.source import Source
from basketry.input.table import find, is_flat, own_columns, require_flat
from basketry.input.values import FIELD_WORDS, TOTALS, is_key_name, names_one_of


@dataclass(frozen=True)
class _Items:
    """Where a row's items are, and how to get them out."""

    columns: list[int]
    extract: Callable[[Columns], pa.ListArray]
    from_text: bool
    type: pa.DataType = field(default_factory=pa.string)
    description: dict[str, Any] = field(default_factory=dict)
    # Whether the lists hold a customer's steps, each of which is a list of items.
    are_steps: bool = False


@dataclass(frozen=True)
class _Shape:
    """Turns the columns of the items, those of the key, and then the extra ones into a batch of baskets."""

    extract: Callable[[Columns], pa.ListArray]
    item_columns: int
    key_columns: int
    keys: bool
    # Whether rows that are blank, or hold totals, would otherwise pass for baskets.
    is_sheet: bool
    # Whether the sheet writes out its zeros, so that a row with only a key is a note or a footer.
    writes_zeros: bool

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns, extra = batch.columns, self.item_columns + self.key_columns
        cells, key = columns[: self.item_columns], columns[self.item_columns : extra]
        items = self.extract(cells)
        if self.is_sheet:
            dropped = all_null(cells if self.writes_zeros else columns)
            if self.writes_zeros and (dropped & ~all_null(columns)).any():
                _refuse_gaps(cells, int(dropped.sum()))
            if key:
                is_total = np.asarray(pc.is_in(pc.utf8_lower(key[0]), pa.array(TOTALS)))
                dropped = dropped | is_total | (all_null(key) & (np.diff(items.offsets) == 0))
            items = without(items, dropped)
        keys = (
            {f"key_{at}": each for at, each in enumerate(key or [items.cast(plain_type(items.type))])}
            if self.keys
            else {}
        )
        extras = dict(zip(batch.schema.names[extra:], columns[extra:], strict=True))
        return pa.record_batch({"items": items, **extras, **keys})


def _refuse_gaps(cells: Columns, empty_rows: int) -> None:
    if any(column.null_count > empty_rows for column in cells):
        raise InputError(
            "The table writes 0 for an absent item, but further down it leaves cells empty, so a row with "
            "only a key may be a basket or a note. Fill in the zeros, or remove the notes."
        )


def row_source(engine: Engine, wanted: Wanted, plan: ReadPlan) -> Source:
    table, layout, basket = wanted.table, plan.layout, wanted.basket
    if layout == "lines" and isinstance(table, TextTable):
        wanted, origin = replace(wanted, table=table.with_other_cells(sorted(wanted.apart))), table.name
        items = _Items([len(table.schema)], lambda cells: repaired_items(origin, plan, cells[0]), True)
    else:
        items = _list_items(wanted, plan) if layout == "list" else _column_items(wanted, plan)
    if wanted.keys and not basket and layout == "list":
        basket = [at for at in own_columns(table) if at not in items.columns and is_flat(table.type_of(at))]
    # One-hot reads its keys even when they are not asked for: a row with only a key may be a basket.
    key = basket if wanted.keys or layout != "list" else []
    every = layout != "list" and wanted.table is table
    rows = select(
        engine, wanted, items.columns + key, every, encoded=not items.from_text and layout == "list"
    )
    is_sheet = layout == "one-hot" and table.from_text
    key_fields = tuple(table.schema.field(at) for at in basket) or (pa.field("cart", pa.list_(items.type)),)
    shape = _Shape(items.extract, len(items.columns), len(key), wanted.keys, is_sheet, plan.writes_zeros)
    return Source(
        rows.batches.map(shape).map(of_steps) if items.are_steps else rows.batches.map(shape),
        items.type,
        from_text=items.from_text,
        segment_field=rows.segment_field,
        time_field=rows.time_field,
        key_fields=key_fields if wanted.keys else (),
        description=items.description,
        has_histories=items.are_steps,
    )


def _list_items(wanted: Wanted, plan: ReadPlan) -> _Items:
    table, column = wanted.table, find(wanted.table, str(plan.items))
    kind, name = table.type_of(column), table.names[column]
    if pa.types.is_string(kind):
        return _Items([column], partial(cell_items, f"{table.name}: the column {name!r}", plan), True)
    if not pa.types.is_list(kind):
        raise InputError(
            f"--items {name}: the column holds {kind}, not an array or delimited text. "
            "For a table with one item on each row, give --basket and --item."
        )
    if wanted.histories and pa.types.is_list(kind.value_type) and is_flat(kind.value_type.value_type):
        if wanted.customer:
            raise InputError(
                f"Each row of {name} is one customer's steps, in order. Drop --customer and --time."
            )
        return _Items([column], itemgetter(0), False, kind.value_type.value_type, are_steps=True)
    if not is_flat(kind.value_type):
        raise _not_plain(table, name, kind.value_type)
    return _Items([column], itemgetter(0), False, kind.value_type)


def _not_plain(table: Table, name: str, kind: pa.DataType) -> InputError:
    cause = f"--items {name}: an item must be a plain value, not {kind}."
    depths = {field.name: _depth(field.type) for field in table.schema}
    if pa.types.is_list(kind):
        outer = [each for each in depths if depths[each] == 1 and each.startswith(name.split(".")[0] + ".")]
        keys = sorted(outer, key=lambda each: not is_key_name(each.rpartition(".")[2]))
        return InputError(
            f"{cause} If each of those lists is a basket, name its key with --basket. If they are one "
            "customer's steps, `basketry sequences` reads them.",
            *({"basket": (key,)} for key in keys[:1]),
        )
    # The innermost array is the likeliest to hold one basket's items.
    inner = [each for each in depths if each.startswith(f"{name}.")]
    inner.sort(key=lambda each: (-depths[each], not names_one_of(each.rpartition(".")[2], FIELD_WORDS)))
    example = f", such as {inner[0]}" if inner else ""
    return InputError(f"{cause} Name the field that identifies the item{example}.")


def _depth(kind: pa.DataType) -> int:
    return 1 + _depth(kind.value_type) if pa.types.is_list(kind) else 0


def _column_items(wanted: Wanted, plan: ReadPlan) -> _Items:
    table, names, apart = wanted.table, wanted.table.names, wanted.apart
    columns = [at for at in own_columns(table) if at not in apart]
    if plan.layout == "one-hot":
        return _Items(columns, OneHot(table.name, tuple(names[at] for at in columns)), table.from_text)
    types = {table.type_of(at) for at in columns}
    for at in columns if not all(map(is_flat, types)) else ():
        require_flat(table, names[at], f"--layout {plan.layout}")
    if plan.layout == "attributes":
        own = [names[at] for at in columns]
        return _Items(
            columns, Attributes.of(table.name, own, plan.bins), True, description={"attributes": own}
        )
    return _Items(columns, one_in_each, table.from_text, types.pop() if len(types) == 1 else pa.string())
