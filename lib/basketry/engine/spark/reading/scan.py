"""A DataFrame's rows, read straight from its files where it is a plain scan of Parquet.

Arrow decodes Parquet about ten times as fast as the JVM turns it into rows and then into Arrow. Whatever
Spark would do beyond decoding, such as a filter, a cast or a missing column, leaves the reading to Spark.
So does any surprise in the plan, whose classes are private to Spark.
"""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, types

from basketry.core.arrays import plain_type
from basketry.engine.arrow_types import conformed_batch
from basketry.engine.base import Engine, Stream
from basketry.engine.parquet import RowGroup, read_group, row_groups
from basketry.errors import InputError
from basketry.locations.locate import locate
from basketry.locations.versions import Version

_PARQUET = "org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat"
# Dates and times are missing on purpose: Spark may shift them as it reads.
_PLAIN = (types.IntegralType, types.FloatType, types.DoubleType, types.BooleanType, types.StringType)
_LOCAL_FILE = re.compile(r"FileStatus\{path=file:(?://)?(/.*?); isDirectory=false; length=(\d+);")
_ATTRIBUTE = re.compile(r"(.*)#\d+L?", re.DOTALL)


@dataclass(frozen=True)
class Scan:
    paths: list[str]
    # For each of the frame's columns, its name in the files, if it is nothing but that.
    stored: list[str | None]

    @staticmethod
    def of(frame: DataFrame) -> "Scan | None":
        try:
            return _scan(frame)
        except Exception:  # Connect has no plan to show, and another Spark may have other methods.
            return None

    def read(
        self, engine: Engine, columns: Sequence[int], schema: pa.Schema, encoded: Collection[int]
    ) -> Stream[pa.RecordBatch] | None:
        """None unless every file has these very columns. `encoded` are places in `columns`."""
        names = [name for column in columns if (name := self.stored[column])]
        if len(names) < len(columns):
            return None
        groups = []
        for path in self.paths:
            try:
                entry = (location := locate(path)).entry()
                footer = pq.read_metadata(path)
                found = footer.schema.to_arrow_schema()
                if not entry or [plain_type(found.field(name).type) for name in names] != schema.types:
                    return None
            except (KeyError, OSError, pa.ArrowException):
                return None
            groups += [(Version(location, entry), group) for group in row_groups(footer, names)]
        sizes = [group.size for _, group in groups]
        return engine.deal(groups, sizes).flat_map(partial(_read, names, schema, encoded))


def _scan(frame: Any) -> Scan | None:
    # A call to the JVM costs a millisecond, so sequences come over as one string each.
    plan = frame._jdf.queryExecution().optimizedPlan()
    picked = None
    if (node := plan.nodeName()) == "Project":
        picked, plan = plan.projectList().mkString("\0").split("\0"), plan.child()
        node = plan.nodeName()
    if (
        node != "LogicalRelation"
        or (relation := plan.relation()).fileFormat().getClass().getName() != _PARQUET
    ):
        return None
    if frame.sparkSession.conf.get("spark.sql.parquet.fieldId.read.enabled") == "true":
        return None
    # Not `inputFiles`, which has summary files too, and the files beside partition folders.
    index, no_filters = relation.location(), plan.children()
    files = _LOCAL_FILE.findall(index.listFiles(no_filters, no_filters).mkString("\n"))
    sizes = [int(size) for _, size in files]
    if sum(sizes) != index.sizeInBytes() or sizes != [os.path.getsize(path) for path, _ in files]:
        return None
    from_folders = {field["name"].lower() for field in json.loads(index.partitionSchema().json())["fields"]}
    scanned = plan.output().mkString("\0").split("\0")
    names = {each: _ATTRIBUTE.sub(r"\1", each) for each in scanned}
    names = {each: name for each, name in names.items() if name.lower() not in from_folders}
    stored = [
        names.get(value.split(" AS ")[0]) if _is_plain(field.dataType) else None
        for value, field in zip(picked or scanned, frame.schema, strict=True)
    ]
    return Scan([path for path, _ in files], stored)


def _is_plain(kind: types.DataType) -> bool:
    if isinstance(kind, types.ArrayType):
        return _is_plain(kind.elementType)
    return isinstance(kind, _PLAIN) and getattr(kind, "collation", "UTF8_BINARY") == "UTF8_BINARY"


def _read(
    names: list[str], schema: pa.Schema, encoded: Collection[int], part: tuple[Version, RowGroup]
) -> Iterator[pa.RecordBatch]:
    version, group = part
    try:
        with version.opened() as file:
            for batch in read_group(file, group, names, [names[at] for at in encoded]):
                yield conformed_batch((batch[name] for name in names), schema, encoded)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{version.location} cannot be read as Parquet: {error} It may be damaged, "
            "or be missing from the machine that runs the task."
        ) from None
