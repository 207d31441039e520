"""Between Spark's types and Arrow's."""

import inspect

import pyarrow as pa
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type
from pyspark.sql.types import DataType, StructField, StructType

from basketry.engine.arrow_types import simple_type, text_if_null

# Spark's timestamps are instants. Releases differ in whether they ask which zone to show them in.
_ZONE = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_type).parameters else {}


def arrow_type(kind: DataType) -> pa.DataType:
    return simple_type(to_arrow_type(kind, **_ZONE), text_if_null)  # type: ignore[arg-type]


def arrow_schema(schema: StructType) -> pa.Schema:
    return pa.schema([(field.name, arrow_type(field.dataType)) for field in schema])


def spark_schema(schema: pa.Schema) -> StructType:
    return StructType([StructField(field.name, from_arrow_type(field.type, True)) for field in schema])
