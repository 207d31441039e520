"""Writing a table of a result as Parquet files."""

import itertools
import uuid
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.engine.spark import session
from basketry.locations.location import Location
from basketry.store.target import unwritable_as_error

if TYPE_CHECKING:
    from basketry.engine.rows import Rows

_SPARK_TYPES = "org.apache.spark.sql.parquet.row.metadata"


def write_rows(rows: "Rows", folder: Location) -> None:
    if not (folder.is_local and session.is_local(rows.batches.spark)):
        # Only Spark's writer has the cluster's connectors, and a commit that outlasts lost executors.
        rows.frame().write.parquet(folder.uri)
        return
    # Arrow writes lists several times as fast, and the rows need not cross to the JVM.
    # Spark's own note of the types is there for those that Parquet lacks, such as intervals.
    schema = rows.schema.with_metadata({_SPARK_TYPES: rows.spark_schema.json()})
    write_table(schema.empty_table(), folder)
    written = rows.batches.pipe(partial(_write_part, folder.path, schema)).collect()
    # The rest are the empty file, and those of failed attempts.
    for name in folder.entries().keys() - written if written else ():
        (folder / name).delete()


def write_table(table: pa.Table, folder: Location) -> None:
    pq.write_table(table, content := pa.BufferOutputStream(), write_page_checksum=True)
    (folder / _new_name()).write(content.getvalue().to_pybytes())


def _write_part(folder: str, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> Iterator[str]:
    for first in batches:
        name = _new_name()
        with (
            unwritable_as_error(folder),
            pq.ParquetWriter(f"{folder}/{name}", schema, write_page_checksum=True) as writer,
        ):
            for batch in itertools.chain([first], batches):
                writer.write_table(pa.Table.from_batches([batch]).cast(schema))
                # A value for each batch lets Ctrl-C stop a thread here.
                yield name


def _new_name() -> str:
    return f"part-{uuid.uuid4().hex}.parquet"
