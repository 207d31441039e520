"""What a table's columns hold, and finding the one that a user names."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import position

# The metadata of a column that is a field inside another, such as order.lines.sku.
INNER = {b"basketry": b"inner"}
# Some of a table's columns, by their places in it.
Cells = dict[int, pa.Array]


class MappedTable(Table):
    """A table whose batches go through a function, which may change their values or refuse them."""

    def __init__(self, table: Table, function: Callable[[Cells], Cells]) -> None:
        self._table, self._function = table, function
        self.name, self.schema, self.from_text = table.name, table.schema, table.from_text

    @property
    def input_files(self) -> list[str]:
        return self._table.input_files

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        function = self._function

        def mapped(batch: pa.RecordBatch) -> pa.RecordBatch:
            if not len(batch):
                return batch
            cells = function(dict(zip(columns, batch.columns, strict=True)))
            return pa.record_batch([cells[at] for at in columns], batch.schema.names)

        return self._table.encoded(list(self._encoded)).read(engine, columns, every).map(mapped)

    def sample(self, column: int) -> list[str]:
        return self._table.sample(column)


def find(table: Table, name: str) -> int:
    return position(table.names, name, table.name)


def own_columns(table: Table) -> list[int]:
    """The columns, without those that repeat a field inside another."""
    return [at for at, field in enumerate(table.schema) if field.metadata != INNER]


def is_flat(kind: pa.DataType) -> bool:
    return not pa.types.is_nested(kind)


def require_flat(table: Table, name: str, flag: str) -> int:
    column = find(table, name)
    if not is_flat(kind := table.type_of(column)):
        advice = " For an array of items, give --items." if flag == "--item" else ""
        raise InputError(f"{flag}: the column {name!r} holds {kind}, not plain values.{advice}")
    return column
