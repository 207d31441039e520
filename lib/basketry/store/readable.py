"""What exports and reports need of a result, whether it is stored or not."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import pyarrow as pa

from basketry.results import main_kind
from basketry.results.kind import TableKind
from basketry.store.manifest import Manifest


class Readable(ABC):
    manifest: Manifest

    @abstractmethod
    def has(self, table: str) -> bool: ...

    @abstractmethod
    def rows(self, table: str) -> int: ...

    @abstractmethod
    def schema(self, table: str) -> pa.Schema: ...

    @abstractmethod
    def batches(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """The table's rows in bounded batches. An empty table may have none."""

    @property
    def kind(self) -> TableKind:
        """The kind of table that this result is about."""
        return main_kind(self.has)

    def table(self, table: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A whole table in memory."""
        schema = self.schema(table).empty_table().select(columns).schema if columns else self.schema(table)
        return pa.Table.from_batches(self.batches(table, columns), schema)
