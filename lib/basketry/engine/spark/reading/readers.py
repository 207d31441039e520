"""Spark's own readers and writer, for what takes its catalog, its connectors or its codecs."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from urllib.parse import unquote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, DataFrameReader
from pyspark.sql import functions as F

from basketry.engine.base import Rows, Stream
from basketry.engine.spark.complaints import explained
from basketry.engine.spark.engine import SparkEngine
from basketry.engine.spark.failures import unmarked_errors
from basketry.engine.spark.reading.frames import FrameRows, FrameTable
from basketry.engine.spark.reading.server_files import on_server
from basketry.engine.spark.starting import session
from basketry.engine.spark.types import arrow_schema, spark_schema
from basketry.engine.sql.zones import INSTANT, TIME
from basketry.engine.table import Readers, Table
from basketry.errors import InputError
from basketry.locations.location import Location

_VERIFY = ("parquet.page.verify-checksum.enabled", "true")
_LINES = pa.schema([("content", pa.large_binary()), ("start", pa.int64()), ("path", pa.string())])


class SparkReaders(Readers):
    def __init__(self, engine: SparkEngine) -> None:
        self._engine, self._spark = engine, engine.spark

    def on_server(self, path: str) -> Location | None:
        return None if session.is_classic(self._spark) else on_server(self._spark, path)

    def catalog_table(self, name: str) -> Table:
        with explained(f"--from-table {name}"):
            return FrameTable(self._spark.table(name), f"The table {name}")

    def source_table(self, name: str, format: str, paths: Sequence[str]) -> Table:
        with explained(f"{name} cannot be read as {format}", "Check the input and its --format."):
            frame = self._spark.read.format(format).load(paths[0] if len(paths) == 1 else list(paths))
            return FrameTable(_analysed(frame), name)

    def file_schema(self, files: Sequence[Location], format: str) -> pa.Schema:
        return arrow_schema(_load(self._spark.read, files, format).schema)

    def file_rows(
        self, files: Sequence[Location], format: str, schema: pa.Schema
    ) -> Stream[tuple[int, pa.RecordBatch]]:
        # ORC's timestamps have no zone, but Spark reads them only as instants in the JVM's zone.
        naive = [each.name for each in schema if format == "orc" and each.type == TIME]
        stored = pa.schema([each.with_type(INSTANT) if each.name in naive else each for each in schema])
        frame = _load(self._spark.read.schema(spark_schema(stored)), files, format)
        frame = frame.select("*", F.col("_metadata.file_path"))
        for name in naive:
            clock = F.col(f"`{name.replace('`', '``')}`").cast("timestamp_ntz")
            frame = frame.withColumn(name, F.convert_timezone(None, self._jvm_zone(), clock))
        rows = FrameRows(self._engine, frame, schema.append(pa.field("", pa.string())))
        return rows.flat_map(partial(_by_file, _numbers(files), 1))

    def _jvm_zone(self) -> Column:
        if not session.is_classic(self._spark):
            return F.current_timezone()
        return F.lit(self._spark._jvm.java.util.TimeZone.getDefault().getID())  # type: ignore[union-attr]

    def file_lines(self, files: Sequence[Location], whole: bool) -> Stream[tuple[int, int, bytes]]:
        frame = _load(self._spark.read.option("wholetext", whole), files, "text")
        # As a string, Spark would turn bytes that are not UTF-8 into U+FFFD.
        frame = frame.selectExpr("CAST(value AS binary)", "_metadata.file_block_start", "_metadata.file_path")
        runs = FrameRows(self._engine, frame, _LINES).flat_map(partial(_by_file, _numbers(files), 2))
        return runs.map(partial(_joined, b"" if whole else b"\n"))

    def read_parquet(self, files: Sequence[Location], schema: pa.Schema, size: int) -> Stream[pa.RecordBatch]:
        reader = self._spark.read.option(*_VERIFY).schema(spark_schema(schema))
        with explained(f"Spark does not see {files[0].parent} as this machine does"):
            frame = _analysed(reader.parquet(*(file.pattern for file in files)))
        return FrameRows(self._engine, frame, schema, size)

    def write_parquet(self, rows: Rows, folder: Location) -> None:
        writer = self._engine.frame(rows.batches, rows.schema).write
        with unmarked_errors():
            writer.option("parquet.page.write-checksum.enabled", "true").parquet(folder.uri)


def _load(reader: DataFrameReader, files: Sequence[Location], format: str) -> DataFrame:
    for file in files:
        if file.name.startswith(("_", ".")):
            raise InputError(
                f"Spark passes over {file}, since its name starts with {file.name[0]}. Rename it."
            )
    with explained(f"{files[0]} cannot be read as {format}", "Check the input and its --format."):
        # That option keeps Spark from making columns of the folders.
        reader = reader.format(format).option("recursiveFileLookup", "true").option(*_VERIFY)
        return _analysed(reader.load([file.pattern for file in files]))


def _analysed(frame: DataFrame) -> DataFrame:
    """Spark Connect looks at nothing until it is asked for the schema."""
    if not frame.columns:
        raise InputError("The input is empty: Spark finds no columns in it.")
    return frame


def _numbers(files: Sequence[Location]) -> dict[tuple[str, str], int]:
    return {(urlsplit(file.system.prefix).netloc, file.path): at for at, file in enumerate(files)}


def _by_file(
    numbers: dict[tuple[str, str], int], keys: int, batch: pa.RecordBatch
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Runs of rows that agree on the last `keys` columns, of which the very last is the file's URI."""
    changes = [np.asarray(pc.not_equal(column[1:], column[:-1])) for column in batch.columns[-keys:]]
    edges = [0, *(np.flatnonzero(np.any(changes, axis=0)) + 1), len(batch)] if len(batch) else []
    for start, end in itertools.pairwise(edges):
        uri = urlsplit(batch.columns[-1][start].as_py())
        place = unquote(uri.netloc), unquote(uri.path)
        number = numbers[place] if place in numbers else numbers["", place[1]]
        yield number, batch[start:end].select(range(batch.num_columns - 1))


def _joined(end: bytes, run: tuple[int, pa.RecordBatch]) -> tuple[int, int, bytes]:
    number, rows = run
    lines = pa.LargeListArray.from_arrays([0, len(rows)], rows["content"])
    content = pc.binary_join(lines, pa.scalar(b"\n", pa.large_binary()))[0].as_py()
    return number, rows["start"][0].as_py(), content + end
