"""The rows that pass --where, with the columns that every layout may add to its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.input.columns import has_column
from basketry.input.items.rows import ItemRows
from basketry.input.layouts.cells import compound
from basketry.input.table import require_flat
from basketry.input.where import mentioned, selected
from basketry.options import CatalogOptions, InputOptions, TimedOptions

_EXPRESSION = re.compile(r"\(|\|\||\sAS\s|^\s*CASE\s", re.IGNORECASE)
# How programs write a missing customer in text. Na and Nan are left, since they are names.
_NO_ONE = ["NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "?", "-"]


@dataclass(frozen=True)
class Wanted:
    """What is asked of a table."""

    table: Table
    options: InputOptions
    catalog: CatalogOptions
    keys: bool = False
    value: str | None = None
    on_rows: ItemRows | None = None
    histories: bool = False

    def columns(self, names: Sequence[str], flag: str) -> list[int]:
        return list(dict.fromkeys(require_flat(self.table, name, flag) for name in names))

    @property
    def basket(self) -> list[int]:
        return self.columns(self.options.basket, "--basket")

    @property
    def customer(self) -> list[int]:
        return self.columns([self.catalog.customer] if self.catalog.customer else [], "--customer")

    @property
    def time(self) -> str | None:
        return self.catalog.time if isinstance(self.catalog, TimedOptions) else None

    @property
    def time_columns(self) -> list[int]:
        return mentioned(self.table, self.time, "--time") if self.time else []

    @cached_property
    def tested(self) -> list[int]:
        """The columns that --where uses."""
        return mentioned(self.table, self.options.where, "--where") if self.options.where else []

    @property
    def by(self) -> list[int | str]:
        """Each part of the segment: a column, or an expression."""
        return [
            part if is_expression(self.table, part) else require_flat(self.table, part, "--by")
            for part in self.catalog.by
        ]

    @property
    def by_columns(self) -> list[int]:
        """The columns from which the segment is made."""
        used = ([part] if isinstance(part, int) else mentioned(self.table, part, "--by") for part in self.by)
        return [column for columns in used for column in columns]

    @property
    def apart(self) -> set[int]:
        """Where a row is a basket, the columns that hold none of its items."""
        return {*self.basket, *self.by_columns, *self.customer, *self.time_columns}


@dataclass(frozen=True)
class Selection:
    """Batches of a layout's own columns, then those of `customer`, `values`, `time` and `segment` in use."""

    batches: Stream[pa.RecordBatch]
    extras: pa.Schema
    segment_field: pa.Field | None
    time_field: pa.Field | None


def select(
    engine: Engine, wanted: Wanted, columns: Sequence[int], every: bool = False, encoded: bool = False
) -> Selection:
    """With `encoded`, text or lists in the first column may come as a dictionary, as many sources hold it."""
    table, by, where, time = wanted.table, wanted.by, wanted.options.where, wanted.time
    plain = [*columns, *wanted.customer, *(part for part in by if isinstance(part, int))]
    expressions, numbers = [part for part in by if isinstance(part, str)], [*filter(None, [wanted.value])]
    is_plain = not (where or expressions or numbers or time)
    kind = table.type_of(columns[0])
    if encoded and is_plain and (pa.types.is_string(kind) or pa.types.is_list(kind)):
        table = table.encoded(columns[:1])
    batches, schema = selected(engine, table, plain, expressions, where, every, numbers, time)
    count = len(columns)
    places = {"customer": count} if wanted.customer else {}
    places |= {"values": len(plain) + len(expressions)} if numbers else {}
    places |= {"time": len(schema) - 1} if time else {}
    extras = [schema.field(at).with_name(name) for name, at in places.items()]
    of_columns, of_expressions = iter(range(count + len(wanted.customer), len(plain))), len(plain)
    parts, names = [], []
    for part in by:
        parts.append(next(of_columns) if isinstance(part, int) else of_expressions)
        names.append(table.names[part] if isinstance(part, int) else schema.names[of_expressions])
        of_expressions += isinstance(part, str)
    segment = pa.field(" / ".join(names), compound_type([schema.types[at] for at in parts])) if by else None
    extras += [segment.with_name("segment")] if segment else []
    from_text = table.from_text and all(is_text(table.type_of(at)) for at in wanted.customer)

    def arranged(batch: pa.RecordBatch) -> pa.RecordBatch:
        found = {f"c{at}": batch[at] for at in range(count)} | {
            name: batch[at] for name, at in places.items()
        }
        if "customer" in found and from_text:
            found["customer"] = pc.if_else(
                pc.is_in(found["customer"], pa.array(_NO_ONE)), None, found["customer"]
            )
        if time and pa.types.is_floating(found["time"].type):
            found["time"] = pc.if_else(pc.is_nan(found["time"]), None, found["time"])
        return pa.record_batch(found | ({"segment": compound([batch[at] for at in parts])} if parts else {}))

    time_field = schema.field(len(schema) - 1) if time else None
    return Selection(batches.map(arranged) if extras else batches, pa.schema(extras), segment, time_field)


def is_expression(table: Table, text: str) -> bool:
    return bool(_EXPRESSION.search(text)) and not has_column(table.names, text)


def compound_type(types: Sequence[pa.DataType]) -> pa.DataType:
    return types[0] if len(types) == 1 else pa.string()
