"""Where baskets come from, and what the input or its catalogs say about their items."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from basketry.core.items.labels import Cleaning, places_in
from basketry.engine.spark.stream import Partitions
from basketry.errors import InputError, LimitError
from basketry.input import frame_source, item_values, read_source
from basketry.input.catalog import commonest
from basketry.input.columns import has_column
from basketry.input.opening import is_frame, open_input
from basketry.input.source import Source
from basketry.input.table import Table
from basketry.options import CatalogOptions, InputOptions

MOST_CATALOG_ITEMS = 5_000_000


@dataclass(frozen=True)
class Origin:
    spark: SparkSession
    data: DataFrame | Sequence[str]
    reading: InputOptions
    naming: CatalogOptions
    # Whether the baskets' keys are wanted.
    keys: bool = False

    @staticmethod
    def of(
        data: Any,
        spark: SparkSession | None,
        reading: InputOptions,
        naming: CatalogOptions,
        keys: bool = False,
    ) -> "Origin":
        if is_frame(data):
            spark = data.sparkSession
        else:
            data = [data] if isinstance(data, str | os.PathLike) else data
            if not isinstance(data, list | tuple) or not all(isinstance(p, str | os.PathLike) for p in data):
                raise InputError(
                    "Give a Spark DataFrame or paths. For data in memory, use basketry.local.mine."
                )
            data, spark = list(map(str, data)), spark or SparkSession.active()
        if naming.level and reading.item:
            opened = open_input(spark, data, reading)
            if opened and isinstance(opened.data, Table) and has_column(opened.data.names, naming.level):
                reading, naming = replace(reading, item=naming.level), replace(naming, level=None)
        return Origin(spark, data, reading, naming, keys)

    @property
    def paths(self) -> list[str]:
        return self.data if isinstance(self.data, list) else []

    @cached_property
    def source(self) -> Source:
        if is_frame(self.data):
            return frame_source(self.data, self.reading, self.naming, self.keys)
        return read_source(self.spark, self.paths, self.reading, self.naming, self.keys)

    @cached_property
    def cleaning(self) -> Cleaning:
        cleaning = Cleaning(self.source.from_text, self.reading.fold_case, self.reading.exclude)
        if not self.naming.level:
            return cleaning
        values = self._values(self.naming.level).limit(MOST_CATALOG_ITEMS + 1)
        batches = Partitions[pa.RecordBatch](values).collect()
        if not batches:
            raise InputError(f"No item has a value in the column {self.naming.level} (--level).")
        if sum(map(len, batches)) > MOST_CATALOG_ITEMS:
            raise LimitError(
                f"--level takes a catalog of at most {MOST_CATALOG_ITEMS:,} items. Join it in Spark."
            )
        return cleaning._replace(levels=pa.Table.from_batches(batches).combine_chunks().sort_by("item"))

    def values(self, column: str, items: pa.Array, cleaning: Cleaning) -> pa.Table:
        """`item` and `value`, for those of the mined items that have a value in `column`."""
        values, spelling = self._values(column), cleaning._replace(levels=None)
        if self.naming.level:
            # The mined items are categories, and each takes its products' most common value.
            categories = self._values(self.naming.level).toDF("item", "category")
            values = commonest(values.join(categories, "item").selectExpr("category AS item", "value"))

        def matched(batch: pa.RecordBatch) -> tuple[np.ndarray, pa.Array]:
            places = places_in(spelling.spelled(batch["item"]), items)
            return places[places >= 0], batch["value"].filter(places >= 0).cast(pa.string())

        places, found = zip(
            (np.empty(0, int), pa.array([], pa.string())),
            *Partitions[Any](values).map(matched).collect(),
            strict=True,
        )
        pairs = pa.table({"place": np.concatenate(places), "value": pa.concat_arrays(found)})
        # Two spellings of an item may have become one.
        one_each = pairs.group_by("place").aggregate([("value", "min")]).sort_by("place")
        return pa.table({"item": items.take(one_each["place"]), "value": one_each["value_min"]})

    def _values(self, column: str) -> DataFrame:
        return item_values(self.spark, self.data, self.reading, self.naming, column)
