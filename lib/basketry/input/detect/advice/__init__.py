"""Advice for a table that comes with no layout."""

import pyarrow as pa

from basketry.engine import Engine
from basketry.engine.table import SAMPLE_ROWS, Table
from basketry.errors import InputError
from basketry.input import values
from basketry.input.columns import listed
from basketry.input.detect.advice.column import Column
from basketry.input.detect.advice.scoring import MOST_READINGS, readings
from basketry.input.detect.sample import first_cells
from basketry.input.table import is_flat, own_columns
from basketry.options import InputOptions

# A file that is sorted by its products shows its baskets only in many rows.
_ROWS, _CELLS = 10_000, 200_000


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
        sample = first_cells(engine, table, flat, min(_ROWS, max(_CELLS // len(flat), SAMPLE_ROWS)))
        tries = readings({names[at]: cells for at, cells in sample.items()}, options)
    missing = "--item or --items" if options.basket else "flag"
    return InputError(
        f"{table.name} is a table, and no {missing} says where its items are.\n"
        f"Its columns are: {listed(names)}."
        + "\nIf there is no header and every line is a basket, give --layout lines."
        * table.from_text,
        *tries,
    )
