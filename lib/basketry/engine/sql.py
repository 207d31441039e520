"""Evaluating SQL expressions on Arrow rows. They are sqlglot's trees, with the meaning that Spark gives them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

import pyarrow as pa

from basketry.engine.base import Stream

if TYPE_CHECKING:
    from sqlglot import exp


class Sql(Protocol):
    def select(
        self,
        batches: Stream[pa.RecordBatch],
        schema: pa.Schema,
        columns: Mapping[str, "exp.Expression"],
        where: "exp.Expression | None" = None,
    ) -> tuple[Stream[pa.RecordBatch], pa.Schema]: ...
