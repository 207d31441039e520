"""Rows with named columns, wherever they come from."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, MapType, StructField, StructType

from basketry.engine.base import Stream
from basketry.engine.spark.complaints import explained
from basketry.engine.spark.scan import batches_of
from basketry.errors import InputError
from basketry.input.columns import position, tidy

SAMPLE_ROWS = 1000


class Table(ABC):
    """Columns go by position, and come out as c0, c1, ..., so no name ever needs quoting."""

    name: str
    fields: list[StructField]
    # Cells of text come trimmed, in NFC, and null when empty.
    from_text: bool = False
    # Bytes of input, when that is known without a job.
    size: int | None = None

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    def find(self, name: str) -> int:
        return position(self.names, name, self.name)

    def type_of(self, column: int) -> DataType:
        return self.fields[column].dataType

    def schema(self, columns: Sequence[int]) -> StructType:
        return StructType([StructField(f"c{at}", self.type_of(column)) for at, column in enumerate(columns)])

    def rows(self, columns: Sequence[int]) -> DataFrame:
        return self.read(columns).to_frame(self.schema(columns))

    @abstractmethod
    def read(self, columns: Sequence[int], every: bool = False) -> Stream:
        """With `every`, a file that has further columns is refused, since they would be items."""

    @abstractmethod
    def sample(self, column: int) -> list[str]:
        """The column's first values, as text."""


class FrameTable(Table):
    def __init__(self, frame: DataFrame, name: str = "The DataFrame", size: int | None = None) -> None:
        self.name, self.size = name, size
        self.fields = [StructField(tidy(field.name), field.dataType) for field in frame.schema]
        self._frame = frame.toDF(*(f"column{index}" for index in range(len(self.fields))))

    def read(self, columns: Sequence[int], every: bool = False) -> Stream:
        return batches_of(self._frame.selectExpr(*(f"column{of} AS c{at}" for at, of in enumerate(columns))))

    def sample(self, column: int) -> list[str]:
        return [value.strip() for row in self._first_rows if (value := row[column]) is not None]

    @cached_property
    def _first_rows(self) -> Sequence[Sequence[str | None]]:
        with explained(f"{self.name} cannot be read"):
            return self._frame.select(*(F.col(c).cast("string") for c in self._frame.columns)).take(
                SAMPLE_ROWS
            )


def is_flat(kind: DataType) -> bool:
    return not isinstance(kind, ArrayType | MapType | StructType)


def require_flat(table: Table, name: str, flag: str) -> int:
    column = table.find(name)
    if not is_flat(kind := table.type_of(column)):
        advice = " For an array of items, give --items." if flag == "--item" else ""
        raise InputError(
            f"{flag}: the column {name!r} holds {kind.simpleString()}, not plain values.{advice}"
        )
    return column
