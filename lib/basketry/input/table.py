"""What a table's columns hold, and finding the one that a user names."""

import pyarrow as pa

from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import position

# The metadata of a column that is a field inside another, such as order.lines.sku.
INNER = {b"basketry": b"inner"}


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
