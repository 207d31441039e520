"""From an input and its flags to a Source."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from basketry.input.advice import guess_flags
from basketry.input.layouts.by_row import row_items, row_source
from basketry.input.layouts.lines import lines_source
from basketry.input.layouts.long import long_columns, long_source
from basketry.input.opening import Opened, Origin, check_flags, is_frame, open_input, open_table, settled
from basketry.input.source import Source
from basketry.input.table import Table
from basketry.options import CatalogOptions, InputOptions


def check_input(paths: Sequence[str], reading: InputOptions, naming: CatalogOptions) -> None:
    """Refuse all that can be refused before Spark starts."""
    check_flags(reading, naming)
    for catalog in naming.catalog:
        if not is_frame(catalog):
            open_table(None, catalog, reading.encoding)
    opened = open_input(None, paths, reading)
    if opened is None or not isinstance(table := settled(opened, naming).data, Table):
        return
    if opened.reading.layout == "long":
        long_columns(table, opened.reading, naming)
        return
    for name in (*reading.basket, *filter(None, [naming.by])):
        table.find(name)
    row_items(table, str(opened.reading.layout), opened.reading, naming)


def read_source(
    spark: SparkSession,
    paths: Sequence[str],
    reading: InputOptions,
    naming: CatalogOptions,
    keys: bool = False,
) -> Source:
    """The baskets in files, folders, globs or URIs, or in the table that `reading` names."""
    return source_of(open_baskets(spark, paths, reading, naming), naming, keys)


def frame_source(
    frame: DataFrame, reading: InputOptions, naming: CatalogOptions, keys: bool = False
) -> Source:
    """The baskets in a DataFrame."""
    return source_of(open_baskets(frame.sparkSession, frame, reading, naming), naming, keys)


def layout_flags(
    paths: Sequence[str], reading: InputOptions, spark: SparkSession | None = None
) -> dict[str, Any]:
    """The Reading options that would fit a table whose layout is not given. Empty if none are needed.

    Without `spark`, only text files and workbooks on disk are looked at.
    """
    opened = open_input(spark, paths, reading)
    if opened is None or not isinstance(opened.data, Table) or opened.reading.layout is not None:
        return {}
    flags = guess_flags(opened.data)
    return flags | ({"basket": reading.basket} if reading.basket else {})


def open_baskets(
    spark: SparkSession, origin: Origin, reading: InputOptions, naming: CatalogOptions
) -> Opened:
    check_flags(reading, naming)
    opened = open_input(spark, origin, reading)
    assert opened is not None
    return settled(opened, naming)


def source_of(opened: Opened, naming: CatalogOptions, keys: bool) -> Source:
    data, reading = opened.data, opened.reading
    if not isinstance(data, Table):
        source = lines_source(data, reading.separator, keys)
    elif reading.layout == "long":
        source = long_source(data, reading, naming, keys)
    else:
        source = row_source(data, str(reading.layout), reading, naming, keys)
    return replace(source, description=opened.description | source.description)
