"""A table of a result as Parquet files, with a checksum on every page."""

import itertools
import math
import uuid
from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.engine import Engine, Rows
from basketry.locations.faults import storage_errors
from basketry.locations.location import Location

# A group is what a reader holds at once, and small ones make slow, large files.
_LEAST_GROUP_ROWS, _MOST_GROUP_ROWS = 2**16, 2**18
_LEAST_GROUP_BYTES = 2**20


def tasks_reach(engine: Engine, place: Location) -> bool:
    """Elsewhere only Spark has the cluster's connectors, and a commit that outlasts lost executors."""
    return engine.shares_memory or (place.is_picklable and (engine.is_local or place.system.lacks_connector))


def write_rows(rows: Rows, folder: Location) -> None:
    engine = rows.batches.engine
    if not tasks_reach(engine, folder):
        engine.readers.write_parquet(rows, folder)
        return
    # Arrow writes lists several times as fast as Spark, and the rows need not cross to the JVM.
    folder.make_folder()
    write = partial(_write_part, folder, None if rows.coded else rows.schema, engine.task_memory // 8)
    written = set((rows.coded or rows.batches).pipe(write).collect())
    if not engine.shares_memory:
        # The rest are those of failed attempts.
        for name in folder.entries().keys() - written:
            (folder / name).delete()
    if not written:
        write_table(rows.schema.empty_table(), folder)


def write_table(table: pa.Table, folder: Location) -> None:
    folder.make_folder()
    with (folder / _new_name()).create() as file, parquet_writer(file, table.schema) as writer:
        writer.write_table(table, _MOST_GROUP_ROWS)


def parquet_writer(file: object, schema: pa.Schema, store_schema: bool = True) -> pq.ParquetWriter:
    # Items and counts repeat, and measures do not. Rows have no order, so statistics would skip nothing.
    repeating = [
        _leaf_path(field.name, field.type) for field in schema if not pa.types.is_floating(field.type)
    ]
    return pq.ParquetWriter(
        file,
        schema,
        use_dictionary=repeating,
        write_statistics=False,
        write_page_checksum=True,
        store_schema=store_schema,
    )


def _leaf_path(path: str, kind: pa.DataType) -> str:
    return _leaf_path(f"{path}.list.element", kind.value_type) if pa.types.is_list(kind) else path


def groups(batches: Iterable[pa.RecordBatch], room: float = math.inf) -> Iterator[pa.Table]:
    """The rows in tables of a size that suits a row group, or smaller ones if those outgrow `room` bytes."""
    held: list[pa.RecordBatch] = []
    count = nbytes = 0
    for batch in batches:
        for start in range(0, len(batch), _MOST_GROUP_ROWS):
            held.append(batch.slice(start, _MOST_GROUP_ROWS))
            count, nbytes = count + len(held[-1]), nbytes + held[-1].nbytes
            if count >= _LEAST_GROUP_ROWS or nbytes >= max(room, _LEAST_GROUP_BYTES):
                yield pa.Table.from_batches(held)
                held, count, nbytes = [], 0, 0
    if held:
        yield pa.Table.from_batches(held)


def _write_part(
    folder: Location, schema: pa.Schema | None, room: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[str]:
    """Without a schema the batches are coded. Their own is not stored, so they read back as plain text."""
    tables = groups(
        (batch if schema is None or batch.schema == schema else batch.cast(schema) for batch in batches), room
    )
    for first in tables:
        name = _new_name()
        with (
            storage_errors("write", folder),
            (folder / name).create() as file,
            parquet_writer(file, first.schema, store_schema=schema is not None) as writer,
        ):
            for table in itertools.chain([first], tables):
                writer.write_table(table)
                # A value for each group lets Ctrl-C stop a thread here.
                yield name


def _new_name() -> str:
    return f"part-{uuid.uuid4().hex}.parquet"
