"""Opening an input, and settling its layout."""

import codecs
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeGuard

from pyspark.sql import DataFrame, SparkSession

from basketry.engine.spark import session
from basketry.engine.spark.complaints import explained
from basketry.errors import InputError
from basketry.input.advice import array_columns, no_layout
from basketry.input.columns import folded, has_column
from basketry.input.files import Files, format_of, locate
from basketry.input.formats.typed import catalog_table, spark_paths, typed_table
from basketry.input.layouts.lines import is_spmf, separator_of
from basketry.input.table import FrameTable, Table
from basketry.input.text import dialect
from basketry.input.text.delimited import TextTable
from basketry.input.text.text import Text
from basketry.input.values import numbered
from basketry.options import CatalogOptions, InputOptions

Origin = Sequence[str] | DataFrame


@dataclass(frozen=True)
class Opened:
    """An input. In `reading`, the layout is filled in if it can be told, and the separator is a cell's."""

    data: Table | Text
    reading: InputOptions
    description: dict[str, Any]


def check_flags(reading: InputOptions, naming: CatalogOptions) -> None:
    """Refuse flags that contradict each other, whatever the input."""
    dialect.stated_separator(reading.separator)
    try:
        "\n".encode(codecs.lookup(reading.encoding or "utf-8").name)
    except (LookupError, UnicodeError):
        raise InputError(f"--encoding {reading.encoding} is unknown. Try utf-8, cp1252 or utf-16.") from None
    if reading.item and reading.items:
        raise InputError("Give --item for one item on each row, or --items for a list of them, not both.")
    for flag, value, layout in (("--item", reading.item, "long"), ("--items", reading.items, "list")):
        if value and reading.layout not in (None, layout):
            raise InputError(f"{flag} belongs to --layout {layout}, not to --layout {reading.layout}.")
    if (reading.item or reading.layout == "long") and not (reading.item and reading.basket):
        raise InputError("A table with one item on each row needs both --basket COLUMN and --item COLUMN.")
    if reading.item and has_column(reading.basket, reading.item):
        raise InputError(f"--basket and --item both name {reading.item}. They must be different columns.")
    if naming.by and folded(naming.by) == folded(reading.item or reading.items or ""):
        raise InputError(f"--by {naming.by} names the items' own column. Give a column such as the store.")
    if reading.where is not None and not reading.where.strip():
        raise InputError('--where is empty. Give a condition, such as "Quantity > 0".')


def open_input(spark: SparkSession | None, origin: Origin, reading: InputOptions) -> Opened | None:
    """None when it takes Spark to look at the input, and there is no `spark`."""
    reading = replace(reading, separator=dialect.stated_separator(reading.separator))
    if reading.item or reading.items:
        reading = replace(reading, layout="long" if reading.item else "list")
    if is_frame(origin):
        with explained("The DataFrame cannot be read"):
            return _with_table(FrameTable(origin), reading, {"format": "DataFrame"})
    given: Any = [origin] if isinstance(origin, str | os.PathLike) else origin
    paths = list(map(str, given))
    if bool(paths) == bool(reading.from_table):
        both = ", not both" if paths else ""
        raise InputError(f"Give the input's files, or a table with --from-table{both}.")
    if reading.from_table:
        if spark is None:
            return None
        return _with_table(catalog_table(spark, reading.from_table), reading, {"format": "table"})
    files = _located(spark, paths, reading.format)
    if spark is None and not (files.is_text and files.opens_directly):
        return None
    described = {"format": files.format, **({"files": len(files.local)} if files.local else {})}
    if spark and not files.is_text:
        return _with_table(typed_table(spark, files, reading.encoding), reading, described)
    wanted = [*reading.basket, *filter(None, [reading.item, reading.items])]
    return _with_text(Text(spark, files, reading.encoding, wanted), reading, described)


def settled(opened: Opened, naming: CatalogOptions) -> Opened:
    """The input, once it is certain that the flags say how to read it."""
    data, reading = opened.data, opened.reading
    if isinstance(data, Table):
        if reading.layout is None or (reading.layout == "list" and not reading.items):
            raise no_layout(data, reading)
        return opened
    for flag, value in (("--by", naming.by), ("--where", reading.where)):
        if value:
            raise InputError(
                f"{flag} needs columns, and {data.files.name} is read as one basket on each line. If it has "
                "a header, name its columns with --basket and --item, or with --items."
            )
    return opened


def is_frame(origin: object) -> TypeGuard[DataFrame]:
    # On Spark 3.5, a Connect DataFrame is not a pyspark.sql.DataFrame.
    return hasattr(origin, "sparkSession")


def open_table(spark: SparkSession | None, origin: Origin, encoding: str | None) -> Table | None:
    """A table that holds no baskets, such as a catalog."""
    opened = open_input(spark, origin, InputOptions(layout="list", encoding=encoding))
    return opened.data if opened and isinstance(opened.data, Table) else None


def _located(spark: SparkSession | None, paths: list[str], format: str | None) -> Files:
    if spark is None:
        elsewhere = session.submitted() or "SPARK_REMOTE" in os.environ or "HADOOP_CONF_DIR" in os.environ
        return locate(paths, format, elsewhere)
    files = locate(paths, format, not session.is_local(spark) or "HADOOP_CONF_DIR" in os.environ)
    if files.format:
        return files
    with explained(f"{files.name} cannot be read"):
        reader = spark.read.format("binaryFile").option("recursiveFileLookup", "true")
        names = reader.load(spark_paths(files)).inputFiles()
    if not names:
        raise InputError(f"{files.name} is empty. Under a URI, Spark skips names that start with _ or a dot.")
    return replace(files, format=format_of(names))


def _with_table(table: Table, reading: InputOptions, described: dict[str, Any]) -> Opened:
    if reading.layout in (None, "list") and not reading.items and len(arrays := array_columns(table)) == 1:
        reading = replace(reading, layout="list", items=arrays[0])
    elif reading.layout == "lines" and len(table.fields) == 1:
        # What spark.read.text gives.
        reading = replace(reading, layout="list", items=table.names[0])
    return Opened(table, reading, described)


def _with_text(text: Text, reading: InputOptions, described: dict[str, Any]) -> Opened:
    if not text.opener.is_workbook:
        described = {**described, "encoding": text.opener.encoding}
    if not reading.basket and (
        reading.layout == "lines" or (reading.layout is None and not _has_header(text, reading.separator))
    ):
        return Opened(text, replace(reading, layout="lines"), described)
    table = TextTable(text, reading.separator)
    if reading.items and reading.separator and len(table.header.names) == 1:
        # It does not part the columns, so it is meant for the items in the cell.
        table = TextTable(text, None)
    if reading.separator == table.header.separator and not text.opener.is_workbook:
        reading = replace(reading, separator=None)
    if len(table.header.names) > 1 and not text.opener.is_workbook:
        described = {**described, "separator": table.header.separator}
    return Opened(table, reading, described)


def _has_header(text: Text, separator: str | None) -> bool:
    if is_spmf(text.head):
        return False
    mark = dialect.declaration(text.head)[0] or separator or separator_of(text.head)
    rows = dialect.head_rows(text.head, mark, 200)[0]
    at = dialect.evident_header(rows)
    # A header of nothing but Item 1, Item 2, ... needs no flags: the reader of lines skips it.
    return at is not None and not (at == 0 and numbered(rows[0]) == rows[0])
