"""Input that only a Spark Connect server reaches. Its client has no Hadoop, so Spark lists the files."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NoReturn

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from basketry.engine.spark.complaints import explained
from basketry.locations.locate import URI
from basketry.locations.location import Entry, FileSystem, Location
from basketry.redact import redact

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
        with explained(f"{location} cannot be read"):
            rows = [] if (found := self._listing(location.pattern)) is None else found.collect()
        files = [(re.sub(r"^[^:/]+:(//[^/]*)?", "", path), size) for path, size in rows]
        return files + [(path, 1) for path in self._hidden(location, [path for path, _ in files])]

    def _hidden(self, root: Location, files: list[str]) -> Iterator[str]:
        """Spark lists no file whose name starts with _, but does tell whether a glob matches one.

        The glob then stands for those files, and is refused by whoever would read it.
        """
        endings = {"".join(PurePosixPath(file).suffixes[-1:]) for file in files if file != root.path} - {""}
        folders = {str(above) for file in files for above in PurePosixPath(file).parents}
        by_depth = defaultdict(list)
        for folder in folders:
            if PurePosixPath(folder).is_relative_to(root.path):
                by_depth[len(PurePosixPath(folder).relative_to(root.path).parts)].append(
                    Location(self, folder)
                )
        for ending, (depth, some) in itertools.product(endings, by_depth.items()):
            # One request clears all the folders of a depth, as a rule.
            if self._listing(f"{root.pattern}{'/*' * depth}/_*{ending}") is not None:
                hiding = (each for each in some if self._listing(f"{each.pattern}/_*{ending}") is not None)
                yield from (f"{each.path}/_*{ending}" for each in hiding)

    def _listing(self, pattern: str) -> DataFrame | None:
        """None if nothing matches."""
        reader = self._spark.read.format("binaryFile").option("recursiveFileLookup", "true")
        with explained(f"{redact(pattern)} cannot be read"), suppress(AnalysisException):
            found = reader.load(pattern).select("path", "length")
            return found if found.columns else None
        return None

    def _refuse(self, path: str, to: str = "") -> NoReturn:
        raise OSError(f"only the Spark Connect server reaches {Location(self, path)}")

    open = create = make_folder = copy = rename = delete = _refuse
