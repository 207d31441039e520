"""Reading baskets from files, tables and DataFrames."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, StringType

from basketry.errors import InputError
from basketry.request import Naming, Reading
from basketry.spark.source import Source


def check_input(paths: Sequence[str], reading: Reading, naming: Naming) -> None:
    for path in paths:
        if not Path(path).exists():
            raise InputError(f"{path} does not exist.")


def read_source(
    spark: SparkSession, paths: Sequence[str], reading: Reading, naming: Naming, keys: bool = False
) -> Source:
    if paths[0].endswith(".parquet"):
        return frame_source(spark.read.parquet(*paths), reading, naming, keys)
    separator = reading.separator or ("," if paths[0].endswith(".csv") else " ")
    return Source(spark.read.text(list(paths)), StringType(), partial(_split, separator), from_text=True)


def frame_source(frame: DataFrame, reading: Reading, naming: Naming, keys: bool = False) -> Source:
    name, kind = next((f.name, f.dataType) for f in frame.schema if isinstance(f.dataType, ArrayType))
    return Source(frame.select(F.col(name).alias("items")), kind.elementType)


def _split(separator: str, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield pa.record_batch({"items": pc.split_pattern(batch[0], separator)})
