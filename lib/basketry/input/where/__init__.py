"""--where, and the expressions that --by and --value take.

They are parsed (`parsing`), and their text is given the meaning that its context asks for (`meanings`).
Arrow evaluates the plain ones in the tasks (`steps`), and the engine's SQL all others. Only the modules that
plan import sqlglot, which is slow to load, and which executors lack.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.table import Table


class Watcher(Protocol):
    """Is shown some columns of the rows that pass, in the tasks."""

    columns: tuple[int, ...]

    def see(self, columns: Sequence[pa.Array]) -> None: ...


def selected(
    engine: Engine,
    table: Table,
    columns: Sequence[int],
    expressions: Sequence[str] = (),
    where: str | None = None,
    every: bool = False,
    numbers: Sequence[str] = (),
    watchers: Sequence[Watcher] = (),
    time: str | None = None,
) -> tuple[Stream[pa.RecordBatch], pa.Schema]:
    """The rows that pass: `columns` as c0, c1, ..., then `expressions`, `numbers` as float64, and `time`.

    The first column holds the items, unless `every` column does. A row with none there stops no run.
    """
    if watchers:
        read = [*columns, *{at for watcher in watchers for at in watcher.columns} - set(columns)]
        batches, schema = selected(engine, table, read, expressions, where, every, numbers, time=time)
        kept = [*range(len(columns)), *range(len(read), len(schema))]

        def watched(batch: pa.RecordBatch) -> pa.RecordBatch:
            for watcher in watchers:
                watcher.see([batch[read.index(at)] for at in watcher.columns])
            return batch.select(kept)

        return batches.map(watched), pa.schema([schema.field(at) for at in kept])
    if where is None and not expressions and not numbers and not time:
        return table.read(engine, columns, every), table.schema_of(columns)
    from basketry.input.where.query import Query

    return Query(engine, table, columns, every).run(where, expressions, numbers, time)


def mentioned(table: Table, expression: str) -> list[int]:
    """The columns that an expression uses."""
    from basketry.input.where.parsing import parsed

    return parsed(table, "The expression", expression).columns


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
