"""Parquet and ORC, read by Arrow in the tasks, and files that only Spark can read."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.engine import Engine, Stream
from basketry.engine.parquet import RowGroup, read_group, row_groups
from basketry.engine.table import SAMPLE_ROWS
from basketry.engine.threads import Threads
from basketry.input.columns import folded
from basketry.input.files import Files, InputFile
from basketry.input.readers.file_table import ColumnPicker, FileTable, Found, reading

# Reading a footer is mostly waiting for an object store.
_REQUESTS = 16
# About how much larger than an ORC file its decoded columns are.
_EXPANSION = 4


class ParquetTable(FileTable):
    def __init__(self, files: Files, keys: Iterable[str]) -> None:
        self._footers = Threads(_REQUESTS).map(_parquet_footer, files.files)
        self._schemas = [footer.schema.to_arrow_schema().remove_metadata() for footer in self._footers]
        super().__init__(files, self._schemas, keys)

    def _rows(self, engine: Engine, wanted: ColumnPicker) -> Stream[Found]:
        names = {
            each: (wanted.names_in(each), wanted.names_in(each, wanted.encoded)) for each in self._examples
        }
        parts = [
            (file, group, *names[schema])
            for file, footer, schema in zip(self._files, self._footers, self._schemas, strict=True)
            for group in row_groups(footer, names[schema][0])
        ]
        return engine.deal(parts, [part[1].size for part in parts]).flat_map(_parquet_rows)

    def _first_rows(self) -> Found | None:
        for file, footer in zip(self._files, self._footers, strict=True):
            for group in row_groups(footer, ()):
                with reading(file, "Parquet"), file.open(decompressed=False) as opened:
                    return file, next(pq.ParquetFile(opened).iter_batches(SAMPLE_ROWS, [group.number]))
        return None


class OrcTable(FileTable):
    def __init__(self, files: Files, keys: Iterable[str]) -> None:
        self._footers = Threads(_REQUESTS).map(_orc_footer, files.files)
        super().__init__(files, [schema for schema, _ in self._footers], keys)

    def _rows(self, engine: Engine, wanted: ColumnPicker) -> Stream[Found]:
        parts, sizes = [], []
        for file, (schema, stripes) in zip(self._files, self._footers, strict=True):
            # Without a column, Arrow would not tell how many rows there are.
            names = wanted.names_in(schema) or schema.names[:1]
            parts += [(file, stripe, names) for stripe in range(stripes)]
            sizes += [_EXPANSION * file.size // stripes for _ in range(stripes)]
        return engine.deal(parts, sizes).flat_map(_orc_rows)

    def _first_rows(self) -> Found | None:
        files = (file for file, (_, stripes) in zip(self._files, self._footers, strict=True) if stripes)
        return next((rows for file in files for rows in _orc_rows((file, 0, None))), None)


class SparkFileTable(FileTable):
    """The same files and columns, read by Spark: Avro, and what only Hadoop's connectors reach."""

    def __init__(self, engine: Engine, files: Files, keys: Iterable[str]) -> None:
        self._engine, self._locations = engine, [file.location for file in files]
        if files.format in _SCHEMAS and all(each.system.opens_files for each in self._locations):
            # Spark would read a column that one file lacks as null.
            schemas = list(map(_SCHEMAS[files.format], files))
        else:
            schemas = [engine.readers.file_schema(self._locations, files.format)] * len(files)
        super().__init__(files, schemas, keys)

    def _rows(self, engine: Engine, wanted: ColumnPicker) -> Stream[Found]:
        first = next(iter(self._examples))
        names = wanted.names_in(first) or first.names[:1]
        types = dict(zip(wanted.sources, wanted.schema.types, strict=True))
        schema = pa.schema([(name, types.get(folded(name), first.field(name).type)) for name in names])
        rows = engine.readers.file_rows(self._locations, self._files.format, schema)
        return rows.map(partial(_with_file, [file.detached for file in self._files]))

    def _first_rows(self) -> Found | None:
        shared = [at for at, each in enumerate(self._fields.values()) if len(each) == len(self._examples)]
        shared = [at for at in shared if at not in self._clashing]
        return next(self._rows(self._engine, self._picker(shared)).iterate(), None)


def _parquet_footer(file: InputFile) -> pq.FileMetaData:
    with reading(file, "Parquet"), file.open(decompressed=False) as opened:
        return pq.read_metadata(opened)


def _parquet_rows(part: tuple[InputFile, RowGroup, list[str], list[str]]) -> Iterator[Found]:
    file = part[0]
    with reading(file, "Parquet"), file.open(decompressed=False) as opened:
        yield from ((file, batch) for batch in read_group(opened, *part[1:]))


def _orc_footer(file: InputFile) -> tuple[pa.Schema, int]:
    from pyarrow.orc import ORCFile

    with reading(file, "ORC"), file.open(decompressed=False) as opened:
        footer = ORCFile(opened)
        return footer.schema.remove_metadata(), footer.nstripes


def _orc_rows(part: tuple[InputFile, int, list[str] | None]) -> Iterator[Found]:
    from pyarrow.orc import ORCFile

    file, stripe, names = part
    with reading(file, "ORC"), file.open(decompressed=False) as opened:
        yield file, ORCFile(opened).read_stripe(stripe, names)


def _with_file(files: list[InputFile], rows: tuple[int, pa.RecordBatch]) -> Found:
    return files[rows[0]], rows[1]


_SCHEMAS = {
    "parquet": lambda file: _parquet_footer(file).schema.to_arrow_schema().remove_metadata(),
    "orc": lambda file: _orc_footer(file)[0],
}
