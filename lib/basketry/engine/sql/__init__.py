"""Evaluating SQL on Arrow rows, with the meaning that Spark gives it."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from basketry.engine.base import Stream

if TYPE_CHECKING:
    from sqlglot import exp


class Expression(NamedTuple):
    # How a message about it starts.
    what: str
    # Its functions are `Anonymous` nodes with Spark's names.
    tree: "exp.Expr"
    # The names that the tree has for the columns of the batches, and their types.
    schema: pa.Schema


class Sql(ABC):
    """Division by zero and the size of null are null, as they are in some of Spark's modes."""

    # The time zone in which an instant has a date and an hour.
    zone: str

    @abstractmethod
    def appended(
        self, batches: Stream[pa.RecordBatch], expression: Expression
    ) -> tuple[Stream[pa.RecordBatch], pa.DataType]:
        """The batches with the expression's values as their last column, and the type of that."""

    def pushed_down(
        self, batches: Stream[pa.RecordBatch], condition: Expression
    ) -> Stream[pa.RecordBatch] | None:
        """The rows that pass, if the engine still has them and so can avoid reading the others."""
        return None
