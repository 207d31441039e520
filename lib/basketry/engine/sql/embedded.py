"""SQL on the embedded engine: DuckDB evaluates it, on one batch at a time, and reaches nothing else."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa

from basketry.engine.arrow_types import portable, simple_type
from basketry.engine.base import Stream
from basketry.engine.sql import Expression, Sql
from basketry.errors import InputError, NeedsSparkError

if TYPE_CHECKING:
    import duckdb

_CONFINED = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    # The tasks are the threads.
    "threads": 1,
}


class EmbeddedSql(Sql):
    def __init__(self, zone: str | None = None) -> None:
        """By default in the machine's zone, which is Spark's default too."""
        named = zone or os.environ.get("TZ") or os.path.realpath("/etc/localtime")
        named = named.lstrip(":").split("zoneinfo/")[-1]
        self.zone = named if _is_zone(named) else "UTC"

    def appended(
        self, batches: Stream[pa.RecordBatch], expression: Expression
    ) -> tuple[Stream[pa.RecordBatch], pa.DataType]:
        import duckdb

        from basketry.engine.sql.duckdb_dialect import Translation, UntranslatableError

        what = expression.what
        try:
            translation = Translation(database := self._database, expression)
            sql = translation.of(expression.tree)
            kind = simple_type(_evaluated(database, translation.no_rows, sql).type, portable)
        except (UntranslatableError, duckdb.Error) as error:
            part = f" {error} in" if isinstance(error, UntranslatableError) else ""
            raise NeedsSparkError(f"Only Spark can evaluate{part} {what}.") from None

        def evaluate(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with database.cursor() as cursor:
                for batch in batches:
                    try:
                        values = _evaluated(cursor, translation.used_of(batch), sql).cast(kind)
                    except duckdb.Error as error:
                        raise InputError(f"{what}: {str(error).splitlines()[0]}") from None
                    yield pa.record_batch([*batch.columns, values], [*batch.schema.names, "value"])

        return batches.pipe(evaluate), kind

    @cached_property
    def _database(self) -> "duckdb.DuckDBPyConnection":
        import duckdb

        database = duckdb.connect(config=dict(_CONFINED))
        database.execute(f"SET GLOBAL TimeZone = '{self.zone}'")
        return database.execute("SET lock_configuration = true")


def _evaluated(database: "duckdb.DuckDBPyConnection", rows: pa.Table, sql: str) -> pa.Array:
    return pa.table(database.from_arrow(rows).project(sql))[0].combine_chunks()


def _is_zone(name: str) -> bool:
    try:
        pa.array([0], pa.timestamp("s", name)).cast(pa.string())
    except pa.ArrowInvalid:
        return False
    return True
