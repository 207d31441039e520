"""Finding the file system that a path or URI is on."""

import os
import re
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
from pyarrow import fs
from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import SparkSession

from basketry.errors import InputError
from basketry.engine.spark.hadoop import hadoop_place
from basketry.locations.location import ArrowFiles, LocalFiles, Location
from basketry.redact import redact
from basketry.engine.spark.session import is_classic, submitted

_URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+):(?://([^/]*)|(?=/))(.*)", re.DOTALL)
_ARROW_SCHEMES = {"s3a": "s3", "s3n": "s3"}


def locate(path: str | os.PathLike[str], spark: SparkSession | None) -> Location:
    """The place that `path` names: through Hadoop on classic Spark, and otherwise through Arrow."""
    path = os.path.expanduser(path)
    if not path:
        raise InputError("The path of the result is empty.")
    try:
        if spark is not None and is_classic(spark):
            place = hadoop_place(spark, path)
            if place.system.prefix != "file://":
                return place
            # The JVM's working folder is the one it started in, which need not be ours any more.
            return _local(place.path if _URI.match(path) else path)
        if not (uri := _URI.match(path)):
            return _local(path)
        return _local(uri[3]) if uri[1] == "file" else _remote(uri[1], uri[2] or "", uri[3])
    except (OSError, pa.ArrowException, PySparkException) as error:
        raise InputError(redact(f"Cannot reach {path} from this machine: {error}")) from error


def is_surely_local(path: str | os.PathLike[str]) -> bool:
    """Whether a path is local whatever Spark turns out to have as its default file system."""
    if uri := _URI.match(os.fspath(path)):
        return uri[1] == "file"
    return not (submitted() or "HADOOP_CONF_DIR" in os.environ or "YARN_CONF_DIR" in os.environ)


def check_shared(file: Location, spark: SparkSession) -> None:
    """Refuse a Spark Connect server that does not see a file which this client sees."""
    if is_classic(spark):
        return
    try:
        _ = spark.read.text(file.pattern).schema
    except AnalysisException as error:
        raise InputError(
            f"The Spark Connect server does not see {file.parent} as this machine does. "
            "Use a place that both reach, such as an object store or a shared mount."
        ) from error


def _local(path: str) -> Location:
    # Links are followed, so that the folder behind one is replaced and the link stays.
    return Location(LocalFiles(), Path(os.path.realpath(path)).as_posix())


def _remote(scheme: str, authority: str, path: str) -> Location:
    path = path.rstrip("/")
    files, inner = fs.FileSystem.from_uri(f"{_ARROW_SCHEMES.get(scheme, scheme)}://{authority}{quote(path)}")
    return Location(ArrowFiles(files, f"{scheme}://{authority}", inner.removesuffix(path)), path or "/")
