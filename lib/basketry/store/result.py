"""A stored result: Parquet tables and a manifest in one folder, written aside and swapped in."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from basketry.errors import BasketryError, InputError
from basketry.locations.locate import check_shared, locate
from basketry.locations.location import Location
from basketry.redact import redact
from basketry.store import commit as swap
from basketry.store.lease import check_held, claiming
from basketry.store.manifest import FORMAT_VERSION, MANIFEST, data_files, read_manifest, write_manifest
from basketry.store.parquet import write_rows, write_table
from basketry.store.target import check_target, unwritable_as_error

if TYPE_CHECKING:
    from basketry.engine.rows import Rows

__all__ = ["Draft", "Stored", "check_target", "open_result", "writing"]


@dataclass
class Draft:
    """A result that is being written. Set `manifest` to the facts of the run."""

    folder: Location
    manifest: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)

    def write(self, table: str, rows: "Rows | pa.Table") -> None:
        place = self.folder / table
        if isinstance(rows, pa.Table):
            write_table(rows, place)
            expected = len(rows)
        else:
            write_rows(rows, place)
            expected = rows.size
        # Even an empty table has a file.
        if not (files := data_files(place)):
            raise InputError(
                f"Spark's executors do not see {self.folder.parent} as this machine does. "
                "Use a place that all of them reach, such as HDFS, an object store or a shared mount."
            )
        count = 0
        for name in files:
            with (place / name).open() as file:
                count += pq.read_metadata(file).num_rows
        if count != expected:
            raise BasketryError(
                f"{count:,} of the {expected:,} {table} arrived in {self.folder.parent}. Either the input "
                "changed meanwhile, or some executors do not see that place as this machine does."
            )
        self.tables[table] = {"rows": count, "files": files}


@contextmanager
def writing(
    spark: SparkSession | None, path: str | os.PathLike[str], overwrite: bool, inputs: Sequence[str] = ()
) -> Iterator[Draft]:
    """Yield a draft, which replaces the result at `path` only if the block ends without an error."""
    check_target(path, overwrite, inputs, spark)
    target = locate(path, spark)
    with ExitStack() as stack:
        with unwritable_as_error(target):
            claim = stack.enter_context(claiming(target))
            swap.tidy(target)
        stack.callback(_tidy_if_held, claim, target)
        if spark is not None:
            check_shared(claim, spark)
        # Another run may have finished while this one waited for its claim.
        check_target(path, overwrite, inputs, spark)
        draft = Draft(swap.new_draft(target))
        yield draft
        check_held(claim, target)
        check_target(path, overwrite, inputs, spark)
        with unwritable_as_error(target):
            write_manifest(draft.folder, draft.manifest, draft.tables)
            swap.swap_in(draft.folder, target)


def _tidy_if_held(claim: Location, target: Location) -> None:
    with suppress(Exception):  # This must not hide the run's own error, and the next run tidies too.
        check_held(claim, target)
        swap.tidy(target)


@dataclass(frozen=True)
class Stored:
    """A result that was found whole."""

    folder: Location
    manifest: dict[str, Any]

    def has(self, table: str) -> bool:
        return table in self.manifest["tables"]

    def rows(self, table: str) -> int:
        return int(self._described(table)["rows"])

    def frame(self, spark: SparkSession, table: str) -> DataFrame:
        files = self._files(table)
        check_shared(files[0], spark)
        # By file, because Spark would answer for the folder from a cache of the result that it replaced.
        return spark.read.parquet(*(file.pattern for file in files))

    def schema(self, table: str) -> pa.Schema:
        with self._parquet(self._files(table)[0]) as parquet:
            return parquet.schema_arrow.remove_metadata()

    def batches(self, table: str) -> Iterator[pa.RecordBatch]:
        """The table's rows in bounded batches, read without Spark. An empty table has no batches."""
        return self._batches(self._files(table))

    def table(self, table: str) -> pa.Table:
        """A whole table in memory."""
        return pa.Table.from_batches(self.batches(table), self.schema(table))

    def _batches(self, files: list[Location]) -> Iterator[pa.RecordBatch]:
        for file in files:
            with self._parquet(file) as parquet:
                yield from parquet.iter_batches()

    @contextmanager
    def _parquet(self, place: Location) -> Iterator[pq.ParquetFile]:
        try:
            with place.open() as file:
                yield pq.ParquetFile(file, page_checksum_verification=True)
        except (OSError, pa.ArrowInvalid) as error:
            raise _damaged(
                self.folder, f"{place.parent.name}/{place.name} cannot be read ({error})"
            ) from error

    def _files(self, table: str) -> list[Location]:
        return [self.folder / table / name for name in self._described(table)["files"]]

    def _described(self, table: str) -> dict[str, Any]:
        if self.has(table):
            return self.manifest["tables"][table]
        if table == "rules" and self.has("itemsets"):
            raise InputError(
                f"{self.folder} has no rules. Make them with `basketry rules {self.folder} "
                "--min-confidence 0.5`, or give `basketry mine` a rule flag."
            )
        raise InputError(f"{self.folder} has no {table}. It holds: {', '.join(self.manifest['tables'])}.")


def open_result(path: str | os.PathLike[str], spark: SparkSession | None = None) -> Stored:
    """Open the result at `path`, checking that every file of its tables is there."""
    target = locate(path, spark)
    try:
        if (entry := target.entry()) and not entry.is_folder:
            raise InputError(f"{target} is a file. Give the folder that `basketry mine -o` wrote.")
        folder = swap.current(target)
        manifest = _manifest_of(folder)
        for table, described in manifest["tables"].items():
            _check_files(folder, table, described["files"])
    except OSError as error:
        raise InputError(redact(f"Cannot read {target}: {error}")) from error
    except (AttributeError, KeyError, TypeError) as error:
        raise _damaged(target, f"{MANIFEST} does not list its tables' files") from error
    return Stored(folder, manifest)


def _manifest_of(folder: Location) -> dict[str, Any]:
    if folder.entry() is None:
        raise InputError(f"There is no result at {folder}. `basketry mine INPUT -o RESULT` writes one.")
    if (manifest := read_manifest(folder)) is None:
        if {"itemsets", "rules", "recommendations"} & set(folder.entries()):
            raise _damaged(folder, f"{MANIFEST} is missing or unreadable")
        raise InputError(f"{folder} is not a Basketry result. Give the folder that `basketry mine -o` wrote.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} is in format {manifest['format_version']}, from Basketry {manifest['version']}, "
            f"and this release reads up to format {FORMAT_VERSION}. Upgrade Basketry to open it."
        )
    return manifest


def _check_files(folder: Location, table: str, written: dict[str, int]) -> None:
    found = data_files(folder / table)
    for name in sorted(written.keys() | found.keys()):
        if written.get(name) != found.get(name):
            fault = "is missing" if name not in found else "has changed" if name in written else "was added"
            raise _damaged(folder, f"{table}/{name} {fault}")


def _damaged(folder: Location, fault: str) -> InputError:
    return InputError(f"The result at {folder} is damaged: {fault}. Restore it from a copy, or mine again.")
