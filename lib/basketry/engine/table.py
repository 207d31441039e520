"""Rows with named columns, wherever they come from, and the sources that only Spark can open."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pyarrow as pa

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

    @property
    def names(self) -> list[str]:
        return list(self.schema.names)

    def type_of(self, column: int) -> pa.DataType:
        return self.schema.field(column).type

    def schema_of(self, columns: Sequence[int]) -> pa.Schema:
        return pa.schema([(f"c{at}", self.type_of(column)) for at, column in enumerate(columns)])

    @abstractmethod
    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        """With `every`, a file that has further columns is refused, since they would be items."""

    @abstractmethod
    def sample(self, column: int) -> list[str]:
        """The values in the column's first rows, as text and without the nulls."""


class Readers(ABC):
    @abstractmethod
    def catalog_table(self, name: str) -> Table: ...

    @abstractmethod
    def write_parquet(self, rows: Rows, folder: Location) -> None:
        """Write with Spark's connectors, and with a commit that outlasts lost executors."""


class NoReaders(Readers):
    def catalog_table(self, name: str) -> Table:
        raise NeedsSparkError("Only Spark has a catalog for --from-table.")

    def write_parquet(self, rows: Rows, folder: Location) -> None:
        raise NeedsSparkError(f"Only Spark can write to {folder}.")
