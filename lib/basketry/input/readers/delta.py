"""A Delta table, read through its log by the `deltalake` package."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from importlib.util import find_spec

import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine import Engine, Stream
from basketry.engine.arrow_types import conformed_batch, portable, simple_type
from basketry.engine.table import Table, as_sample
from basketry.errors import InputError
from basketry.locations.location import Location
from basketry.redact import redact

# About how much larger than its Parquet files a table's rows are.
_EXPANSION = 4


def delta_table(engine: Engine, folder: Location) -> Table:
    """Spark's own connector comes first, since it spreads the reading over a cluster."""
    try:
        return engine.readers.source_table(str(folder), "delta", [folder.uri])
    except InputError as error:
        if not folder.is_picklable:
            raise
        if not find_spec("deltalake"):
            # Of the same kind, so that an embedded run may start again on Spark.
            raise type(error)(
                f"{folder} is a Delta table, which takes `pip install deltalake` or Spark's Delta "
                f"connector. {error.message}"
            ) from error
    return _DeltaTable(folder)


class _DeltaTable(Table):
    def __init__(self, folder: Location) -> None:
        from deltalake import DeltaTable

        self.name, self._uri = str(folder), folder.path if folder.is_local else folder.uri
        with _explained(self.name):
            table = DeltaTable(self._uri)
            # Every pass reads this version, whatever is written meanwhile.
            self._version, fields = table.version(), pa.schema(table.schema().to_arrow())
            self._size = pc.sum(pa.table(table.get_add_actions())["size_bytes"]).as_py() or 0
        self.schema = pa.schema([(field.name, simple_type(field.type, portable)) for field in fields])

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        names = [self.names[at] for at in columns]
        scan = partial(_scan, self._uri, self._version, self.schema_of(columns))
        # One task is enough: the package reads on threads of its own.
        return engine.over([[names]], _EXPANSION * self._size).flat_map(scan)

    def sample(self, column: int) -> list[str]:
        return as_sample(self._first_rows[column]) if self._first_rows else []

    @cached_property
    def _first_rows(self) -> pa.RecordBatch | None:
        return next(filter(len, _scan(self._uri, self._version, self.schema, self.names)), None)


def _scan(uri: str, version: int, schema: pa.Schema, names: list[str]) -> Iterator[pa.RecordBatch]:
    from deltalake import DeltaTable

    with _explained(uri):
        for batch in pa.RecordBatchReader.from_stream(DeltaTable(uri, version).scan(sorted(set(names)))):
            yield conformed_batch((batch[name] for name in names), schema)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from deltalake.exceptions import DeltaError

    try:
        yield
    except (DeltaError, OSError, pa.ArrowException) as error:
        raise InputError(redact(f"{name} cannot be read as a Delta table: {error}")) from None
