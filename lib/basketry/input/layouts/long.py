"""The layout with one row for each basket and item."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text, stored_values
from basketry.core.items.grouping import runs
from basketry.core.items.labels import is_blank
from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input.items.rows import ItemRows
from basketry.input.layouts.histories import as_numbers, number_type
from basketry.input.layouts.selection import Wanted, compound, compound_type, select
from basketry.input.source import Source
from basketry.input.values import refuse_rounded


def long_source(engine: Engine, wanted: Wanted) -> Source:
    table, basket, item = wanted.table, wanted.basket, wanted.columns(wanted.options.item, "--item")
    on_rows = wanted.on_rows or ItemRows()
    rows = select(engine, wanted, [*item, *basket, *on_rows.columns], encoded=len(item) == 1)
    item_type = on_rows.item_type(compound_type([table.type_of(at) for at in item]))
    keys = [pa.field(f"key_{at}", table.type_of(column)) for at, column in enumerate(basket)]
    # Where the key is the customer, a basket is their rows at one time.
    is_step = bool(wanted.time) and basket == wanted.customer
    # For sequences they are all grouped at once, which spares a second shuffle.
    if is_history := is_step and wanted.histories:
        times = pa.schema([("times", number_type(rows.extras.field("time").type))])
        rows = replace(rows, batches=rows.batches.map(partial(_dated, len(item))), extras=times)
    grouping = ("segment", "time") if is_step else ("segment",)
    group = [*keys, *(field for field in rows.extras if field.name in grouping)]
    carried = [field for field in rows.extras if field.name not in grouping]
    lists = [field.with_type(pa.list_(field.type)) for field in (pa.field("items", item_type), *carried)]
    schema = pa.schema([*lists, ("skipped", pa.int64()), *group])
    names = tuple(table.names[at] for at in (*item, *basket))
    in_runs = rows.batches.map(_Runs(table.name, names, len(item), grouping, table.from_text, on_rows))
    baskets = engine.group(in_runs, schema, [field.name for field in group]).map(on_rows.finished)
    if is_history:
        baskets = baskets.map(lambda batch: batch.append_column("customer", batch["key_0"]))
        schema = schema.append(keys[0].with_name("customer"))
    elif wanted.customer:
        options = {"basket": (*wanted.options.basket, wanted.catalog.customer)}
        baskets = baskets.map(partial(_with_one_customer, options))
    if wanted.time and not is_step:
        baskets = baskets.map(_with_earliest_time)
    kept = [name for name in schema.names if wanted.keys or not name.startswith("key_")]
    return Source(
        baskets.map(lambda batch: batch.select(kept)),
        item_type,
        from_text=table.from_text,
        segment_field=rows.segment_field,
        time_field=rows.time_field,
        key_fields=tuple(table.schema.field(at) for at in basket) if wanted.keys else (),
        description={"basket": list(names[len(item) :]), "item": " / ".join(names[: len(item)])},
        has_histories=is_history,
    )


@dataclass(frozen=True)
class _Runs:
    """Joins the rows that stand together, so that far fewer are left to group."""

    origin: str
    # The item's columns, and then the key's.
    names: tuple[str, ...]
    item_columns: int
    # The extra columns that also tell baskets apart.
    grouping: tuple[str, ...]
    from_text: bool
    on_rows: ItemRows

    def __call__(self, rows: pa.RecordBatch) -> pa.RecordBatch:
        columns, extras = rows.columns[: len(self.names)], len(self.names) + len(self.on_rows.columns)
        for name, cells in zip(self.names, map(stored_values, columns), strict=True):
            if self.from_text and is_text(cells.type):
                refuse_rounded(cells, f"{self.origin}: the column {name!r}")
        item = self.on_rows.items(compound(columns[: self.item_columns]), rows.columns[len(columns) : extras])
        if is_text(item.type):
            item = item.dictionary_encode()
        keys = {f"key_{at}": column for at, column in enumerate(columns[self.item_columns :])}
        used = np.ones(len(rows), bool)
        for column in (item, *keys.values()):
            if (lacking := self._lacking(column)).true_count:
                used &= ~lacking.to_numpy(zero_copy_only=False)
        lists = {"items": item}
        for name in rows.schema.names[extras:]:
            (keys if name in self.grouping else lists)[name] = rows[name]
        return runs(lists, keys, used)

    def _lacking(self, column: pa.Array) -> pa.BooleanArray:
        """Which cells are null, NaN or blank."""
        if self.from_text:
            return column.is_null()
        if pa.types.is_dictionary(column.type):
            return is_blank(column.dictionary).take(column.indices).fill_null(True)
        return is_blank(column)


def _dated(key: int, rows: pa.RecordBatch) -> pa.RecordBatch:
    """The rows with `times` as their only extra column. One with no customer or time has no key."""
    own = rows.drop_columns(["customer", "time"]).append_column("times", as_numbers(rows["time"]))
    customers = (
        pc.if_else(rows["time"].is_valid(), rows["customer"], None)
        if rows["time"].null_count
        else rows["customer"]
    )
    return own.set_column(key, own.schema.names[key], customers)


def _with_one_customer(options: Mapping[str, object], baskets: pa.RecordBatch) -> pa.RecordBatch:
    """Each basket's customer, whom any of its rows may name."""
    named, owners = baskets["customer"].flatten(), pc.list_parent_indices(baskets["customer"])
    known = pc.invert(pc.is_null(named, nan_is_null=True))
    named, owners = named.filter(known), owners.filter(known).to_numpy()
    places = np.full(len(baskets), -1)
    places[owners] = np.arange(len(owners))
    customers = named.take(pa.array(places, mask=places < 0))
    if (at := pc.index(pc.equal(named, customers.take(owners)), False).as_py()) >= 0:
        raise InputError(
            f"--customer: the basket {baskets['key_0'][owners[at]]} has two customers, {named[at]} and "
            f"{customers[owners[at]]}. If they bought separately, make the customer part of the key.",
            options,
        )
    return baskets.set_column(baskets.schema.get_field_index("customer"), "customer", customers)


def _with_earliest_time(baskets: pa.RecordBatch) -> pa.RecordBatch:
    times = baskets["time"]
    rows = pa.table({"owner": pc.list_parent_indices(times), "time": times.flatten()})
    earliest = rows.group_by("owner", use_threads=False).aggregate([("time", "min")])
    places = np.full(len(baskets), -1)
    places[earliest["owner"].to_numpy()] = np.arange(len(earliest))
    times = earliest["time_min"].combine_chunks().take(pa.array(places, mask=places < 0))
    return baskets.set_column(baskets.schema.get_field_index("time"), "time", times)
