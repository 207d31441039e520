"""--where, and the expressions that --by, --value, --time and --label take.

They are parsed (`parsing`), their text is given the meaning that its context asks for (`meanings`), and
`engine.sql` evaluates them. Only the modules that plan import sqlglot, which is slow to load, and which
executors may lack.
"""

from collections.abc import Callable, Sequence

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
    time: str | None = None,
    flag: str = "--by",
) -> tuple[Stream[pa.RecordBatch], pa.Schema]:
    """The rows that pass: `columns` as c0, c1, ..., then `expressions`, `numbers` as float64, and `time`.

    The first column holds the items, unless `every` column does. A row with none there stops no run.
    Messages name the `expressions` by their `flag`.
    """
    if where is None and not expressions and not numbers and not time:
        return table.read(engine, columns, every), table.schema_of(columns)
    from basketry.input.where.query import Query

    return Query(engine, table, columns, every).run(where, expressions, numbers, time, flag)


def mentioned(table: Table, expression: str, flag: str = "The expression") -> list[int]:
    """The columns that an expression uses."""
    from basketry.input.where.parsing import parsed

    return parsed(table, flag, expression).columns


def passing(schema: pa.Schema, where: str) -> Callable[[pa.RecordBatch], pa.RecordBatch]:
    """A function that keeps the rows of a batch that pass, in this process."""
    from basketry.engine.embedded import EmbeddedEngine, Tasks

    rows, _ = selected(EmbeddedEngine(), _Given(schema), range(len(schema)), where=where, every=True)
    assert isinstance(rows, Tasks)
    return lambda batch: pa.record_batch(next(iter(rows.work(iter([batch])))).columns, batch.schema.names)


class _Given(Table):
    """Stands for batches that will be handed to a task's work."""

    name = "the result"

    def __init__(self, schema: pa.Schema) -> None:
        self.schema = schema

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        batches: Stream[pa.RecordBatch] = engine.over([])
        return batches.map(lambda batch: batch.select(columns))

    def sample(self, column: int) -> list[str]:
        return []
