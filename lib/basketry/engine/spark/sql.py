"""SQL on Spark: the trees become Spark SQL again."""

import copy
from typing import TYPE_CHECKING

import pyarrow as pa
from sqlglot import exp

from basketry.engine.arrow_types import conformed_batch, portable
from basketry.engine.base import Stream
from basketry.engine.spark.complaints import explained
from basketry.engine.spark.reading.frames import FrameRows
from basketry.engine.spark.stream import Partitions
from basketry.engine.spark.types import arrow_type
from basketry.engine.sql import Expression, Sql

if TYPE_CHECKING:
    from basketry.engine.spark.engine import SparkEngine


class SparkSql(Sql):
    def __init__(self, engine: "SparkEngine") -> None:
        super().__init__(str(engine.spark.conf.get("spark.sql.session.timeZone")))
        self._engine = engine

    def appended(
        self, batches: Stream[pa.RecordBatch], expression: Expression
    ) -> tuple[Stream[pa.RecordBatch], pa.DataType]:
        own = pa.schema([(f"c{at}", kind) for at, kind in enumerate(expression.schema.types)])
        rows = self._engine.frame(batches.map(lambda batch: conformed_batch(batch.columns, own)), own)
        with explained(expression.what):
            rows = rows.toDF(*expression.schema.names).selectExpr(
                "*", f"{spark_text(expression.tree)} AS value"
            )
            value = pa.field("value", portable(arrow_type(rows.schema[-1].dataType)))
        appended = FrameRows(self._engine, rows.toDF(*own.names, value.name), own.append(value))
        appended.size, appended.caches = batches.size, getattr(batches, "caches", ())
        return appended, value.type

    def pushed_down(
        self, batches: Stream[pa.RecordBatch], condition: Expression
    ) -> Stream[pa.RecordBatch] | None:
        if not isinstance(batches, Partitions) or not batches.in_jvm:
            return None
        passing, rows = copy.copy(batches), batches.frame
        with explained(condition.what):
            named = rows.toDF(*condition.schema.names).where(spark_text(condition.tree))
            # Spark Connect finds a mistake only when it is asked about the result.
            _ = named.schema
        passing.frame = named.toDF(*rows.columns)
        return passing


def spark_text(tree: exp.Expr) -> str:
    """SQL that means the same with and without spark.sql.ansi.enabled."""
    root = exp.paren(tree)
    for node in list(root.find_all(exp.Div, exp.Anonymous))[::-1]:
        arguments = list(node.iter_expressions())
        if isinstance(node, exp.Div) or node.name in ("mod", "pmod", "div"):
            for divisor in arguments[1:]:
                divisor.replace(
                    exp.Anonymous(this="nullif", expressions=[divisor.copy(), exp.Literal.number(0)])
                )
        elif node.name in ("size", "cardinality") and arguments:
            node.replace(exp.case().when(exp.paren(arguments[0]).is_(exp.Null()).not_(), node.copy()))
    # Spark would put a variable's value in place of ${env:NAME}, even inside quotes.
    return root.sql("spark", comments=False).replace("${", r"$\{")
