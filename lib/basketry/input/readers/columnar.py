"""Parquet and ORC, read by Arrow in the tasks, and files that only Spark can read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from basketry.engine import Engine, Stream
from basketry.engine.parquet import RowGroup, arrow_schema, read_group, row_groups
from basketry.engine.table import SAMPLE_ROWS
from basketry.engine.threads import Threads
from basketry.errors import NeedsSparkError
from basketry.input.columns import folded
from basketry.input.files import Files, InputFile
from basketry.input.readers.file_table import ColumnPicker, FileTable, Found

# Reading a footer is mostly waiting for an object store.
_REQUESTS = 16
# About how much larger than an ORC file its decoded columns are.
_EXPANSION = 4
_MAY_WRAP = int(pa.__version__.split(".")[0]) < 27


class ParquetTable(FileTable):
    def __init__(self, files: Files, keys: Iterable[str]) -> None:
        self._footers = Threads(_REQUESTS).map(_parquet_footer, files.files)
        self._schemas = list(map(arrow_schema, self._footers))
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
        for file, footer, schema in zip(self._files, self._footers, self._schemas, strict=True):
            for group in row_groups(footer, ()):
                return next(_parquet_rows((file, RowGroup(group.number, SAMPLE_ROWS, 1), schema.names, [])))
        return None


class SparkFileTable(FileTable):
    """Read by Spark: Avro, and what only Hadoop's connectors reach."""

    def __init__(self, engine: Engine, files: Files, keys: Iterable[str]) -> None:
        # Given all the files at once, Spark would read a column that one of them lacks as null.
        schemas = Threads(_REQUESTS).map(partial(_schema, engine, files.format), files.files)
        self._engine = engine
        super().__init__(files, schemas, keys)

    def _rows(self, engine: Engine, wanted: ColumnPicker) -> Stream[Found]:
        return _read_by_spark(engine, self._files, next(iter(self._examples)), wanted)

    def _first_rows(self) -> Found | None:
        shared = [
            at
            for at, (key, types) in enumerate(self._types.items())
            if len(types) == len(self._examples) and key not in self._clashing
        ]
        return next(self._rows(self._engine, self._picker(shared)).iterate(), None)


class OrcTable(FileTable):
    """Arrow reads its timestamps as nanoseconds, which end in the year 2262. Later ones take Spark."""

    def __init__(self, files: Files, keys: Iterable[str]) -> None:
        self._footers = Threads(_REQUESTS).map(_orc_footer, files.files)
        super().__init__(files, [schema for schema, _ in self._footers], keys)

    def _rows(self, engine: Engine, wanted: ColumnPicker) -> Stream[Found]:
        parts, sizes = [], []
        for file, (schema, stripes) in zip(self._files, self._footers, strict=True):
            # Without a column, Arrow would not tell how many rows there are.
            names = wanted.names_in(schema) or (_without_times(schema) or schema.names)[:1]
            parts += [(file, stripe, names) for stripe in range(stripes)]
            sizes += [_EXPANSION * file.size // stripes for _ in range(stripes)]
        rows = engine.deal(parts, sizes)
        has_times = len(_without_times(wanted.schema)) < len(wanted.schema)
        if has_times and engine.name == "spark" and not all(rows.map(_arrow_reads).collect()):
            return _read_by_spark(engine, self._files, next(iter(self._examples)), wanted)
        return rows.map(_orc_rows)

    def _first_rows(self) -> Found | None:
        for file, (schema, stripes) in zip(self._files, self._footers, strict=True):
            for names in (schema.names, _without_times(schema)) if stripes else ():
                with suppress(NeedsSparkError):
                    return _orc_rows((file, 0, names))
        return None


def _read_by_spark(engine: Engine, files: Files, first: pa.Schema, wanted: ColumnPicker) -> Stream[Found]:
    names = wanted.names_in(first) or first.names[:1]
    types = dict(zip(wanted.sources, wanted.schema.types, strict=True))
    schema = pa.schema([(name, types.get(folded(name), first.field(name).type)) for name in names])
    rows = engine.readers.file_rows([file.location for file in files], files.format, schema)
    detached = [file.detached for file in files]
    return rows.map(lambda found: (detached[found[0]], found[1]))


def _schema(engine: Engine, format: str, file: InputFile) -> pa.Schema:
    if format == "avro" or not file.location.system.opens_files:
        return engine.readers.file_schema([file.location], format)
    return arrow_schema(_parquet_footer(file)) if format == "parquet" else _orc_footer(file)[0]


def _parquet_footer(file: InputFile) -> pq.FileMetaData:
    with file.open("Parquet") as opened:
        return pq.read_metadata(opened)


def _parquet_rows(part: tuple[InputFile, RowGroup, list[str], list[str]]) -> Iterator[Found]:
    file = part[0]
    with file.open("Parquet") as opened:
        yield from ((file, batch) for batch in read_group(opened, *part[1:]))


def _orc_footer(file: InputFile) -> tuple[pa.Schema, int]:
    from pyarrow.orc import ORCFile

    with file.open("ORC") as opened:
        footer = ORCFile(opened)
        return footer.schema.remove_metadata(), footer.nstripes


def _orc_rows(part: tuple[InputFile, int, Sequence[str]]) -> Found:
    from pyarrow.orc import ORCFile

    file, stripe, names = part
    far = NeedsSparkError(f"Only Spark reads the times after 2262 or before 1677 in {file}.")
    with file.open("ORC") as opened:
        try:
            rows = ORCFile(opened).read_stripe(stripe, names)
        except pa.ArrowInvalid as error:
            raise (far if "nanosecond" in str(error) else error) from None
    # Older releases let such a time wrap around, which leaves it with odd nanoseconds.
    if _MAY_WRAP and any(map(_has_nanoseconds, rows.columns)):
        raise far
    return file, rows


def _has_nanoseconds(values: pa.Array) -> bool:
    if pa.types.is_struct(values.type):
        return any(map(_has_nanoseconds, values.flatten()))
    if pa.types.is_list(values.type):
        return _has_nanoseconds(values.flatten())
    return pa.types.is_timestamp(values.type) and bool(pc.max(pc.nanosecond(values)).as_py())


def _arrow_reads(part: tuple[InputFile, int, Sequence[str]]) -> bool:
    with suppress(NeedsSparkError):
        return bool(_orc_rows(part))
    return False


def _without_times(schema: pa.Schema) -> list[str]:
    return [field.name for field in schema if "timestamp[" not in str(field.type)]
