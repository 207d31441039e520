"""Reading Parquet by row group, in the tasks."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.engine.arrow_types import simple_type

_BATCH_BYTES, _VALUE_BYTES = 2**22, 4
_READING: dict[str, Any] = {"buffer_size": 2**20, "pre_buffer": False, "page_checksum_verification": True}
# Nanoseconds, which are Arrow's default for Spark's timestamps, end in the year 2262.
_READING |= {"coerce_int96_timestamp_unit": "us"}


class RowGroup(NamedTuple):
    number: int
    rows: int
    size: int  # about the bytes of the wanted columns, decoded


def arrow_schema(footer: pq.FileMetaData) -> pa.Schema:
    """Spark's timestamps (INT96) are instants, unless Arrow wrote the file and noted that they are not."""
    schema = footer.schema.to_arrow_schema().remove_metadata()
    if "timestamp[ns]" not in str(schema.types) or b"ARROW:schema" in (footer.metadata or {}):
        return schema
    if all(footer.schema.column(at).physical_type != "INT96" for at in range(footer.num_columns)):
        return schema
    instant = {pa.timestamp("ns"): pa.timestamp("us", "UTC")}
    return pa.schema(simple_type(pa.struct(schema), lambda kind: instant.get(kind, kind)))


def row_groups(footer: pq.FileMetaData, columns: Collection[str]) -> Iterator[RowGroup]:
    leaves = list(_leaves(footer, columns))
    for number in range(footer.num_row_groups):
        if (group := footer.row_group(number)).num_rows:
            chunks = map(group.column, leaves)
            size = sum(chunk.total_uncompressed_size + _VALUE_BYTES * chunk.num_values for chunk in chunks)
            yield RowGroup(number, group.num_rows, size or group.num_rows)


def read_group(
    file: Any, group: RowGroup, columns: Sequence[str], encoded: Collection[str] = ()
) -> Iterator[pa.RecordBatch]:
    """The text of the `encoded` columns keeps the file's dictionary, which spares making and hashing it."""
    footer = pq.read_metadata(file)
    batch_rows = math.ceil(group.rows / math.ceil(group.size / _BATCH_BYTES))
    paths = list(_leaves(footer, encoded).values())
    reader = pq.ParquetFile(file, metadata=footer, read_dictionary=paths, **_READING)
    return reader.iter_batches(batch_rows, [group.number], sorted(set(columns)), use_threads=False)


def _leaves(footer: pq.FileMetaData, columns: Collection[str]) -> dict[int, str]:
    """The numbers and paths of the stored columns behind these."""
    schema, wanted = footer.schema, set(columns)
    paths = (schema.column(at).path for at in range(footer.num_columns if wanted else 0))
    return {at: path for at, path in enumerate(paths) if path in wanted or path.split(".")[0] in wanted}
