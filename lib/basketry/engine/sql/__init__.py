"""Spark's SQL on Arrow rows.

Arrow evaluates the everyday operators and functions on both engines, so the two cannot disagree on them
(`compiling`). Any other expression goes whole to Spark, through the engine's `Sql`.
"""

from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from basketry.engine.base import Stream
from basketry.errors import NeedsSparkError

if TYPE_CHECKING:
    from sqlglot import exp


class Expression(NamedTuple):
    # How a message about it starts.
    what: str
    # Its functions are `Anonymous` nodes with Spark's names.
    tree: "exp.Expr"
    # The names that the tree has for the columns of the batches, and their types.
    schema: pa.Schema


class Sql:
    """What an engine adds to Arrow. The embedded engine adds nothing but its time zone."""

    def __init__(self, zone: str) -> None:
        # The time zone in which an instant has a date and an hour.
        self.zone = zone

    def appended(
        self, batches: Stream[pa.RecordBatch], expression: Expression
    ) -> tuple[Stream[pa.RecordBatch], pa.DataType]:
        """The batches with the expression's values as their last column, and the type of that."""
        from basketry.engine.sql.functions import functions

        unknown = {node.name for node in expression.tree.walk() if node.key == "anonymous"}
        named = [f"{name}() in " for name in sorted(unknown - functions(self.zone).keys())]
        raise NeedsSparkError(f"Only Spark can evaluate {''.join(named[:1])}{expression.what}.")

    def pushed_down(
        self, batches: Stream[pa.RecordBatch], condition: Expression
    ) -> Stream[pa.RecordBatch] | None:
        """The rows that pass, if the engine still has them and so can avoid reading the others."""
        return None
