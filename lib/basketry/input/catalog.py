"""What the input or its catalogs say about each item: a name, a category."""

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, DoubleType, FloatType, StringType

from basketry.engine.spark.complaints import explained
from basketry.errors import InputError
from basketry.input.baskets import open_baskets, source_of
from basketry.input.columns import has_column, listed
from basketry.input.layouts.long import has_value
from basketry.input.opening import Origin, open_table
from basketry.input.table import Table, require_flat
from basketry.input.values import is_key_name
from basketry.input.where import filtered
from basketry.options import CatalogOptions, InputOptions


def item_values(
    spark: SparkSession, origin: Origin, reading: InputOptions, naming: CatalogOptions, column: str
) -> DataFrame:
    """One row of `item` and `value` for each item that has a value in `column`."""
    opened = open_baskets(spark, origin, reading, naming)
    table = opened.data if isinstance(opened.data, Table) and reading.item else None
    if table and has_column(table.names, column):
        return _from_input(table, reading, column)
    catalogs = [each for path in naming.catalog if (each := open_table(spark, path, reading.encoding))]
    holder = next((at for at, each in enumerate(catalogs) if has_column(each.names, column)), None)
    if holder is None:
        searched = [f"{each.name} has: {listed(each.names)}." for each in filter(None, [table, *catalogs])]
        advice = [] if catalogs else ["Give a table of the items that has it, with --catalog FILE."]
        raise InputError(" ".join([f"There is no column {column!r} for the items.", *searched, *advice]))
    item_type = source_of(opened, naming, keys=False).item_type
    return _looked_up(catalogs[: holder + 1], column, reading.item, item_type).toDF("item", "value")


def commonest(pairs: DataFrame) -> DataFrame:
    """Each `item` with the `value` that most of its rows have, or the first such value."""
    best = F.min(F.struct((-F.col("count")).alias("rank"), "value"))
    return pairs.groupBy("item", "value").count().groupBy("item").agg(best["value"].alias("value"))


def _from_input(table: Table, reading: InputOptions, column: str) -> DataFrame:
    columns = [table.find(str(reading.item)), require_flat(table, column, column)]
    rows = filtered(table, columns, reading.where).to_frame(table.schema(columns))
    pairs = rows.where(has_value(table, columns[0], "c0")).select(
        F.col("c0").alias("item"), _as_text("c1", table.type_of(columns[1])).alias("value")
    )
    return commonest(pairs.where(F.col("value") != ""))


def _looked_up(catalogs: list[Table], column: str, item: str | None, item_type: DataType) -> DataFrame:
    """`key` and `value`: each item, and its `column` in the last of the catalogs."""
    *earlier, last = catalogs
    if not earlier or (item and has_column(last.names, item)):
        return _pairs(last, _item_column(last, item), column, item_type)
    links = [
        (name, at) for name in last.names for at, each in enumerate(earlier) if has_column(each.names, name)
    ]
    if not links:
        raise InputError(
            f"{last.name} shares no column with the catalogs before it, so it cannot be joined to them. "
            f"Its columns are: {listed(last.names)}."
        )
    # Two tables may both have a `name`; an id is the likelier link.
    link, at = max(links, key=lambda each: is_key_name(each[0]))
    near = _looked_up(earlier[: at + 1], link, item, item_type).toDF("key", "link")
    far = _pairs(last, link, column, StringType()).toDF("link", "value")
    return near.join(far, "link").select("key", "value")


def _item_column(catalog: Table, item: str | None) -> str:
    for name in filter(None, [item, "item", "id"]):
        if has_column(catalog.names, name):
            return name
    if item:
        raise InputError(
            f"{catalog.name} has no column {item!r} to join the items on. Its columns are: "
            f"{listed(catalog.names)}. Rename the one that holds the items."
        )
    return catalog.names[0]


def _pairs(catalog: Table, key: str, column: str, key_type: DataType) -> DataFrame:
    columns = [require_flat(catalog, name, "--catalog") for name in (key, column)]
    own_type, value_type = map(catalog.type_of, columns)
    rows = catalog.rows(columns).withColumn("value", _as_text("c1", value_type))
    if own_type != key_type:
        rows = rows.withColumn("c0", _as_text("c0", own_type))
    pairs = rows.selectExpr(f"try_cast(c0 AS {key_type.simpleString()}) AS key", "value")
    grouped = (
        pairs.where("key IS NOT NULL AND value != ''")
        .groupBy("key")
        .agg(F.min("value").alias("value"), F.max("value").alias("other"))
    )
    with explained(f"{catalog.name} cannot be read"):
        conflicts = grouped.where("value != other").orderBy("key").take(1)
    for repeated, value, other in conflicts:
        raise InputError(
            f"{catalog.name}: {key} {repeated!r} is there more than once, with {column} {value!r} and "
            f"{other!r}. Keep one row for each {key}."
        )
    return grouped.select("key", "value")


def _as_text(name: str, kind: DataType) -> Column:
    text = F.trim(F.col(name).cast("string"))
    if not isinstance(kind, FloatType | DoubleType):
        return text
    # pandas turns a column of ids into floats as soon as one is missing.
    whole = F.expr(f"try_cast({name} AS bigint)")
    return F.when(whole == F.col(name), whole.cast("string")).when(~F.isnan(name), text)
