"""Formats that carry their own types, which Spark reads: Parquet, ORC, JSON and any other source."""

import atexit
import codecs
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from basketry.core.arrays import plain_type
from basketry.engine.base import Stream
from basketry.engine.spark.complaints import explained
from basketry.engine.spark.failures import refuse
from basketry.errors import InputError
from basketry.input.columns import folded, has_column
from basketry.input.files import Files, is_uri, matches
from basketry.input.table import FrameTable
from basketry.input.text.file_splits import FileSplit, open_piece

# Columnar files are about this much smaller than their rows in a shuffle.
_EXPANSION = 4


class ParquetTable(FrameTable):
    """Spark takes the schema of one file, and would read a column that another lacks as null."""

    def __init__(self, spark: SparkSession, files: Files) -> None:
        self._schemas = {_parquet_schema(path): path for path in files.local}
        super().__init__(self._load(spark, files), files.name, _size(files))

    def find(self, name: str) -> int:
        if not has_column(self.names, name) and any(has_column(each.names, name) for each in self._schemas):
            raise InputError(
                f"{self.name}: Spark cannot read the column {name!r}. Either it is missing from some files, "
                "or it holds nanoseconds and should be saved with coerce_timestamps='us'."
            )
        return super().find(name)

    def read(self, columns: Sequence[int], every: bool = False) -> Stream:
        types = {
            path: {folded(field.name): _plain(field.type) for field in schema}
            for schema, path in self._schemas.items()
        }
        everywhere = sorted({name for found in types.values() for name in found})
        for name in everywhere if every else (folded(self.names[column]) for column in columns):
            examples = {found.get(name, "missing"): path for path, found in types.items()}
            if len(examples) > 1:
                places = " and ".join(f"{kind} in {path}" for kind, path in examples.items())
                raise InputError(f"The column {name!r} is {places}. Give files that have the same columns.")
        return super().read(columns)

    def _load(self, spark: SparkSession, files: Files) -> DataFrame:
        try:
            return _load(spark, files, {} if files.local else {"mergeSchema": "true"})
        except InputError as error:
            if "NANOS" not in str(error.__cause__) or not self._schemas:
                raise
        # Spark cannot read pandas' nanosecond timestamps, but it can read the columns beside them.
        from pyspark.sql.pandas.types import from_arrow_schema

        schema = next(iter(self._schemas))
        fields = [field.with_type(plain_type(field.type)) for field in schema if "[ns" not in str(field.type)]
        return spark.read.schema(from_arrow_schema(pa.schema(fields))).parquet(*spark_paths(files))


def typed_table(spark: SparkSession, files: Files, encoding: str | None) -> FrameTable:
    if files.format == "parquet":
        return ParquetTable(spark, files)
    if files.format == "json":
        return FrameTable(_json(spark, files, encoding), files.name, _size(files))
    options = {"mergeSchema": "true"} if files.format == "orc" else {}
    return FrameTable(_load(spark, files, options), files.name, _size(files))


def catalog_table(spark: SparkSession, name: str) -> FrameTable:
    with explained(f"--from-table {name}"):
        return FrameTable(spark.table(name), f"The table {name}")


def spark_paths(files: Files) -> list[str]:
    """The paths, written so that Spark finds the files that we do."""
    if any(path.name.startswith(("_", ".")) for path in files.local):
        return [_literal(_visible(path)) for path in files.local]
    found = [[] if is_uri(path) else list(map(_literal, matches(path))) for path in files.paths]
    return [each for path, local in zip(files.paths, found, strict=True) for each in local or [path]]


def _load(spark: SparkSession, files: Files, options: dict[str, str]) -> DataFrame:
    # Spark enters only the subfolders that are named like store=7, and would pass over the rest.
    plain_folders = files.local and not any("=" in path.parent.name for path in files.local)
    if plain_folders and files.format in ("parquet", "orc", "json"):
        options = {**options, "recursiveFileLookup": "true"}
    with explained(f"{files.name} cannot be read as {files.format}", "Check the file and its --format."):
        frame = spark.read.format(str(files.format)).options(**options).load(spark_paths(files))
        # Spark Connect looks at nothing until it is asked for the schema.
        if not frame.columns:
            raise InputError(f"{files.name} is empty.")
    return frame


def _json(spark: SparkSession, files: Files, encoding: str | None) -> DataFrame:
    if encoding and not codecs.lookup(encoding).name.startswith("utf-8"):
        raise InputError(f"{files.name}: JSON is read only as UTF-8. Save the file in that encoding.")
    head = open_piece(FileSplit(files.local[0]), "utf-8").head.text if files.opens_directly else ""
    if re.match(r"\s*\[(?!\s*[{\[]).*\]\s*(\n|$)", head):
        return _json_arrays(spark, files)
    options = {"mode": "FAILFAST"}
    # One array of objects, over many lines. JSON Lines must not be read so: only its first would be.
    if re.match(r"\s*\[(?!.*\]\s*\n\s*\S)", head):
        options["multiLine"] = "true"
    return _load(spark, files, options)


def _json_arrays(spark: SparkSession, files: Files) -> DataFrame:
    """Lines such as ["milk", "bread"], which Spark's JSON reader does not take."""
    line = F.regexp_replace("value", "^\ufeff", "")
    items = F.from_json(line, "array<string>")
    broken = (items.isNull() & line.rlike(r"^(?!\s*(null)?\s*$)")) | line.contains("\ufffd")
    message = F.concat(
        F.lit(f"{files.name} has a line that is not a JSON array in UTF-8: "), line.substr(1, 120)
    )
    lines = spark.read.text(spark_paths(files))
    return lines.select(F.when(broken, refuse(message)).otherwise(items).alias("items"))


def _parquet_schema(path: Path) -> pa.Schema:
    import pyarrow.parquet as pq

    try:
        return pq.read_schema(path).remove_metadata()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error} Check its --format.") from None


def _plain(kind: pa.DataType) -> str:
    return "timestamp" if pa.types.is_timestamp(kind) else str(plain_type(kind))


def _size(files: Files) -> int | None:
    return _EXPANSION * sum(path.stat().st_size for path in files.local) or None


def _literal(path: Path) -> str:
    return "file:" + re.sub(r"([\\*?\[\]{}])", r"\\\1", path.as_posix())


def _visible(path: Path) -> Path:
    """Spark skips a file whose name starts with _ or a dot, even when asked for it, but follows a link."""
    if not path.name.startswith(("_", ".")):
        return path
    folder = Path(tempfile.mkdtemp(prefix="basketry-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    link = folder / f"link{path.name}"
    link.symlink_to(path)
    return link
