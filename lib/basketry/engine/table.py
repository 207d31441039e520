"""Rows with named columns, wherever they come from, and the sources that only Spark can open."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine.base import Engine, Rows, Stream
from basketry.errors import NeedsSparkError
from basketry.locations.location import Location

SAMPLE_ROWS = 1000


class Table(ABC):
    """Columns go by position, and come out as c0, c1, ..., so no name ever needs quoting."""

    name: str
    schema: pa.Schema
    # Cells of text come trimmed, in NFC, and null when empty.
    from_text: bool = False
    _encoded: frozenset[int] = frozenset()

    @property
    def names(self) -> list[str]:
        return list(self.schema.names)

    @property
    def input_files(self) -> list[str]:
        """The files behind a table that did not come as paths, so that no result replaces them."""
        return []

    def type_of(self, column: int) -> pa.DataType:
        return self.schema.field(column).type

    def schema_of(self, columns: Sequence[int]) -> pa.Schema:
        return pa.schema([(f"c{at}", self.type_of(column)) for at, column in enumerate(columns)])

    def origins(self, columns: Sequence[int]) -> list[int]:
        """The input's own columns behind these: for a column of a joined table, those of the key."""
        return list(dict.fromkeys(columns))

    def encoded(self, columns: Sequence[int]) -> "Table":
        """A table that may give the values of these columns dictionary-encoded, also inside lists."""
        table = copy.copy(self)
        table._encoded = frozenset(columns)
        return table

    def encoded_among(self, columns: Sequence[int]) -> list[int]:
        """The places that `read` may give encoded. A column that is read twice is needed plain too."""
        return [at for at, each in enumerate(columns) if each in self._encoded and columns.count(each) == 1]

    @abstractmethod
    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        """With `every`, a file that has further columns is refused, since they would be items."""

    @abstractmethod
    def sample(self, column: int) -> list[str]:
        """The values in the column's first rows, as text and without the nulls."""


def as_sample(values: pa.Array | pa.ChunkedArray) -> list[str]:
    values = values[:SAMPLE_ROWS]
    with suppress(pa.ArrowException):
        return list(
            pc.utf8_trim_whitespace(values.cast(pa.string())).drop_null().to_numpy(zero_copy_only=False)
        )
    return [str(value).strip() for value in values.to_pylist() if value is not None]


class Readers(ABC):
    def on_server(self, path: str) -> Location | None:
        """Where input is that only a Spark Connect server reaches. It can be listed, but not opened."""
        return None

    @abstractmethod
    def catalog_table(self, name: str) -> Table: ...

    @abstractmethod
    def source_table(self, name: str, format: str, paths: Sequence[str]) -> Table:
        """Whatever one of Spark's data sources makes of the paths."""

    @abstractmethod
    def file_schema(self, files: Sequence[Location], format: str) -> pa.Schema:
        """The columns of all the files together."""

    @abstractmethod
    def file_rows(
        self, files: Sequence[Location], format: str, schema: pa.Schema
    ) -> Stream[tuple[int, pa.RecordBatch]]:
        """(number of the file, rows with these columns)."""

    @abstractmethod
    def file_lines(self, files: Sequence[Location], whole: bool) -> Stream[tuple[int, int, bytes]]:
        """(number of the file, start of its split, whole lines), decompressed and in order in each split.

        Spark cuts a file at any newline and gives every line end as a newline, unless it is read `whole`.
        """

    @abstractmethod
    def read_parquet(self, files: Sequence[Location], schema: pa.Schema, size: int) -> Stream[pa.RecordBatch]:
        """The files of a stored table, with their checksums verified."""

    @abstractmethod
    def write_parquet(self, rows: Rows, folder: Location) -> None:
        """Write with Spark's connectors, and with a commit that outlasts lost executors."""


class NoReaders(Readers):
    def catalog_table(self, name: str) -> Table:
        raise NeedsSparkError("Only Spark has a catalog for --from-table.")

    def source_table(self, name: str, format: str, paths: Sequence[str]) -> Table:
        raise NeedsSparkError(f"Only Spark reads the format {format}.")

    def file_schema(self, files: Sequence[Location], format: str) -> pa.Schema:
        raise NeedsSparkError(f"Only Spark reads the format {format}.")

    def file_rows(
        self, files: Sequence[Location], format: str, schema: pa.Schema
    ) -> Stream[tuple[int, pa.RecordBatch]]:
        raise NeedsSparkError(f"Only Spark reads {files[0]}.")

    def file_lines(self, files: Sequence[Location], whole: bool) -> Stream[tuple[int, int, bytes]]:
        raise NeedsSparkError(f"Only Spark reads {files[0]}.")

    def read_parquet(self, files: Sequence[Location], schema: pa.Schema, size: int) -> Stream[pa.RecordBatch]:
        raise NeedsSparkError(f"Only Spark reads {files[0]}.")

    def write_parquet(self, rows: Rows, folder: Location) -> None:
        raise NeedsSparkError(f"Only Spark can write to {folder}.")
