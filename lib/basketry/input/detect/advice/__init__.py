"""Advice for a table that comes with no layout."""

from collections.abc import Sequence

import pyarrow as pa

from basketry.core.items.labels import is_blank, written
from basketry.engine import Engine
from basketry.engine.table import SAMPLE_ROWS, Table
from basketry.errors import InputError
from basketry.input import values
from basketry.input.columns import listed
from basketry.input.detect.advice.column import Column
from basketry.input.detect.advice.scoring import MOST_READINGS, readings
from basketry.input.readers.text.delimited import TextTable
from basketry.input.table import is_flat, own_columns
from basketry.options import InputOptions


def array_columns(table: Table) -> list[str]:
    return [table.names[at] for at in own_columns(table) if pa.types.is_list(table.type_of(at))]


def no_layout(engine: Engine, table: Table, options: InputOptions) -> InputError:
    names = table.names
    flat = [at for at in own_columns(table) if is_flat(table.type_of(at))]
    lists = [
        at
        for at, kind in enumerate(table.schema.types)
        if pa.types.is_list(kind) and is_flat(kind.value_type)
    ]
    lists.sort(key=lambda at: -Column(names[at].rpartition(".")[2], ()).named(values.FIELD_WORDS))
    tries = [{"items": names[at]} for at in lists[:MOST_READINGS]]
    if not tries and flat:
        tries = readings(
            {names[at]: cells for at, cells in first_cells(engine, table, flat).items()}, options
        )
    missing = "--item or --items" if options.basket else "flag"
    return InputError(
        f"{table.name} is a table, and no {missing} says where its items are.\n"
        f"Its columns are: {listed(names)}."
        + "\nIf there is no header and every line is a basket, give --layout lines."
        * table.from_text,
        *tries,
    )


def first_cells(engine: Engine, table: Table, columns: list[int]) -> dict[int, Sequence[str]]:
    """The first rows of some columns as text, with the empty cells in their places."""
    if isinstance(table, TextTable):
        return {at: table.cells(at) for at in columns}
    batch = next(filter(len, table.read(engine, columns).iterate()), None)
    heads = (
        [column[:SAMPLE_ROWS] for column in batch.columns]
        if batch
        else [pa.array([], pa.string())] * len(columns)
    )
    return {
        at: [
            "" if blank else text.strip()
            for text, blank in zip(written(head).to_pylist(), is_blank(head).to_pylist(), strict=True)
        ]
        for at, head in zip(columns, heads, strict=True)
    }
