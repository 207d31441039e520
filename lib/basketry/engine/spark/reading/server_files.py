"""Input that only a Spark Connect server reaches. Its client has no Hadoop, so Spark lists the files."""

import os
import re
from typing import NoReturn

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from basketry.engine.spark.complaints import explained
from basketry.locations.locate import URI
from basketry.locations.location import Entry, FileSystem, Location

_FOLDER = Entry(True, 0, 0)
# Spark lists these only when it is asked for them by name.
_LOGS = ("_delta_log", "_spark_metadata", ".hoodie")


def on_server(spark: SparkSession, path: str) -> Location | None:
    """None for a path on this machine, which the server is then taken to see too."""
    uri = URI.match(path)
    if uri and uri[1] != "file":
        return Location(ServerFiles(spark, f"{uri[1]}://{uri[2] or ''}"), uri[3].rstrip("/") or "/")
    start = re.sub(r"/[^/]*[*?\[{].*", "/", path)
    return (
        None if not path.startswith("/") or os.path.exists(start) else Location(ServerFiles(spark, ""), path)
    )


class ServerFiles(FileSystem):
    renames_folders = opens_files = False

    def __init__(self, spark: SparkSession, prefix: str) -> None:
        self._spark, self.prefix = spark, prefix
        self._folders: dict[str, dict[str, Entry]] = {}

    def entry(self, path: str) -> Entry | None:
        if path in self._folders:
            return _FOLDER
        for file, size in self._files_under(Location(self, path)):
            if file == path:
                return Entry(False, size, 0)
            below, entry = Location(self, file), Entry(False, size, 0)
            while below.path not in (path, "/"):
                self._folders.setdefault(below.parent.path, {})[below.name] = entry
                below, entry = below.parent, _FOLDER
        return _FOLDER if path in self._folders else None

    def entries(self, folder: str) -> dict[str, Entry]:
        if not self.entry(folder):
            return {}
        here = Location(self, folder)
        logs = {} if "=" in here.name else {log: _FOLDER for log in _LOGS if (here / log).entry()}
        return self._folders.get(folder, {}) | logs

    def _files_under(self, location: Location) -> list[tuple[str, int]]:
        reader = self._spark.read.format("binaryFile").option("recursiveFileLookup", "true")
        with explained(f"{location} cannot be read"):
            try:
                rows = reader.load(location.pattern).select("path", "length").collect()
            except AnalysisException:
                return []
        return [(re.sub(r"^[^:/]+:(//[^/]*)?", "", path), size) for path, size in rows]

    def _refuse(self, path: str, to: str = "") -> NoReturn:
        raise OSError(f"only the Spark Connect server reaches {Location(self, path)}")

    open = create = make_folder = copy = rename = delete = _refuse
