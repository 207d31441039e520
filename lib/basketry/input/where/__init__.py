"""--where, and the expressions that --by and --value take."""

from collections.abc import Sequence

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.table import Table


def selected(
    engine: Engine,
    table: Table,
    columns: Sequence[int],
    expressions: Sequence[str] = (),
    where: str | None = None,
    every: bool = False,
    numbers: Sequence[str] = (),
) -> tuple[Stream[pa.RecordBatch], pa.Schema]:
    """The rows that pass: `columns` as c0, c1, ..., then `expressions`, then `numbers` as float64."""
    if where is None and not expressions and not numbers:
        return table.read(engine, columns, every), table.schema_of(columns)
    from basketry.input.where.query import Query

    return Query(table, columns, expressions, where, numbers).run(engine, every)


def mentioned(table: Table, expression: str) -> list[int]:
    """The columns that an expression uses."""
    from basketry.input.where.parsing import columns_in

    return columns_in(table, expression)
