"""What exports and reports need of a result, whether it is stored or not."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import pyarrow as pa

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
    def batches(self, table: str) -> Iterator[pa.RecordBatch]:
        """The table's rows in bounded batches. An empty table may have none."""

    def table(self, table: str) -> pa.Table:
        """A whole table in memory."""
        return pa.Table.from_batches(self.batches(table), self.schema(table))
