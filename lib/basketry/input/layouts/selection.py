"""The rows that pass --where, with the columns that every layout may add to its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.input.columns import has_column
from basketry.input.layouts.cells import compound
from basketry.input.table import require_flat
from basketry.input.where import Watcher, mentioned, selected
from basketry.options import CatalogOptions, InputOptions

_EXPRESSION = re.compile(r"\(|\sAS\s", re.IGNORECASE)


@dataclass(frozen=True)
class Wanted:
    """What is asked of a table."""

    table: Table
    options: InputOptions
    catalog: CatalogOptions
    keys: bool = False
    value: str | None = None
    watchers: Sequence[Watcher] = ()

    def columns(self, names: Sequence[str], flag: str) -> list[int]:
        return list(dict.fromkeys(require_flat(self.table, name, flag) for name in names))

    @property
    def basket(self) -> list[int]:
        return self.columns(self.options.basket, "--basket")

    @property
    def customer(self) -> list[int]:
        return self.columns([self.catalog.customer] if self.catalog.customer else [], "--customer")

    @cached_property
    def tested(self) -> list[int]:
        """The columns that --where uses."""
        return mentioned(self.table, self.options.where) if self.options.where else []

    @property
    def by(self) -> list[int | str]:
        """Each part of the segment: a column, or an expression."""
        return [
            part
            if _EXPRESSION.search(part) and not has_column(self.table.names, part)
            else require_flat(self.table, part, "--by")
            for part in self.catalog.by
        ]

    @property
    def by_columns(self) -> list[int]:
        """The columns from which the segment is made."""
        used = ([part] if isinstance(part, int) else mentioned(self.table, part) for part in self.by)
        return [column for columns in used for column in columns]


@dataclass(frozen=True)
class Selection:
    """Batches of a layout's own columns, followed by those of `customer`, `values` and `segment` in use."""

    batches: Stream[pa.RecordBatch]
    extras: pa.Schema
    segment_field: pa.Field | None


def select(
    engine: Engine, wanted: Wanted, columns: Sequence[int], every: bool = False, encoded: bool = False
) -> Selection:
    """With `encoded`, text or lists in the first column may come as a dictionary, as many sources hold it."""
    table, by = wanted.table, wanted.by
    plain = [*columns, *wanted.customer, *(part for part in by if isinstance(part, int))]
    expressions, numbers = [part for part in by if isinstance(part, str)], [*filter(None, [wanted.value])]
    is_plain = not (wanted.options.where or expressions or numbers or wanted.watchers)
    kind = table.type_of(columns[0])
    if encoded and is_plain and (pa.types.is_string(kind) or pa.types.is_list(kind)):
        table = table.encoded(columns[:1])
    batches, schema = selected(
        engine, table, plain, expressions, wanted.options.where, every, numbers, wanted.watchers
    )
    count = len(columns)
    places = {"customer": count} if wanted.customer else {}
    places |= {"values": len(schema) - 1} if numbers else {}
    extras = [schema.field(at).with_name(name) for name, at in places.items()]
    of_columns, of_expressions = iter(range(count + len(wanted.customer), len(plain))), len(plain)
    parts, names = [], []
    for part in by:
        parts.append(next(of_columns) if isinstance(part, int) else of_expressions)
        names.append(table.names[part] if isinstance(part, int) else schema.names[of_expressions])
        of_expressions += isinstance(part, str)
    segment = pa.field(" / ".join(names), compound_type([schema.types[at] for at in parts])) if by else None
    extras += [segment.with_name("segment")] if segment else []
    named = [*(f"c{at}" for at in range(count)), *(field.name for field in extras)]

    def arranged(batch: pa.RecordBatch) -> pa.RecordBatch:
        segments = [compound([batch[at] for at in parts])] if parts else []
        return pa.record_batch(
            [*batch.columns[:count], *(batch[at] for at in places.values()), *segments], named
        )

    return Selection(batches.map(arranged) if extras else batches, pa.schema(extras), segment)


def compound_type(types: Sequence[pa.DataType]) -> pa.DataType:
    return types[0] if len(types) == 1 else pa.string()
