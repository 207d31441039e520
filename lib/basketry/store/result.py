"""A stored result: Parquet tables and a manifest in one folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.core.rules.measures import with_g_score
from basketry.engine import Engine, Rows
from basketry.errors import BasketryError, InputError
from basketry.locations.faults import is_storage_fault, storage_errors
from basketry.locations.locate import locate
from basketry.locations.location import Location
from basketry.results import KINDS
from basketry.store.commit import current
from basketry.store.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    Manifest,
    StoredTable,
    checksum,
    data_files,
    lacking_key,
    read_manifest,
)
from basketry.store.parquet import tasks_reach
from basketry.store.readable import Readable

# A file, and the numbers of some of its row groups, or None for all.
_Piece = tuple[Location, Sequence[int] | None]
# Parquet holds rows in far fewer bytes than they take to work on.
_UNPACKING = 8
# A reader takes no claim, so one look may catch a swap and mix the earlier result with the new one.
_LOOKS = 5


@dataclass(frozen=True)
class Stored(Readable):
    """A result that was found whole."""

    folder: Location
    manifest: Manifest
    _checked: set[str] = field(default_factory=set, compare=False, repr=False)

    def has(self, table: str) -> bool:
        return table in self.manifest["tables"]

    def rows(self, table: str) -> int:
        return self._described(table)["rows"]

    def schema(self, table: str) -> pa.Schema:
        with _opened(self._files(table)[0]) as parquet:
            return _completed(pa.RecordBatch.from_pylist([], parquet.schema_arrow), table).schema

    def batches(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        return (batch for file in self._files(table) for batch in _read((file, None), columns))

    def read(self, engine: Engine, table: str) -> Rows:
        """The table in the engine's tasks, which check each page as they read it."""
        files, schema = self._files(table), self.schema(table)
        size = _UNPACKING * sum(self._described(table)["files"].values())
        if not tasks_reach(engine, self.folder):
            with _opened(files[0]) as parquet:
                batches = engine.readers.read_parquet(files, parquet.schema_arrow.remove_metadata(), size)
            return Rows(batches.map(partial(_completed, table=table)), schema, self.rows(table))
        tasks = engine.task_count(size)
        pieces: list[_Piece] = [(file, None) for file in files]
        if len(files) < tasks:
            pieces = [piece for file in files for piece in _row_groups(file)]
        shares = [pieces[at::tasks] for at in range(min(tasks, len(pieces)))]
        return Rows(engine.over(shares, size).flat_map(_read), schema, self.rows(table))

    def _files(self, table: str) -> list[Location]:
        described = self._described(table)
        files = [self.folder / table / name for name in described["files"]]
        if table not in self._checked and self.folder.is_local:
            expected = described.get("checksums", {})
            for file in files:
                with _reading(file):
                    if file.name in expected and checksum(file) != expected[file.name]:
                        raise _damaged(
                            self.folder, f"{table}/{file.name} cannot be read (its CRC has changed)"
                        )
            self._checked.add(table)
        return files

    def _described(self, table: str) -> StoredTable:
        if self.has(table):
            return self.manifest["tables"][table]
        if table == "rules" and self.has("itemsets"):
            raise InputError(
                f"{self.folder} has no rules. Make them with `basketry rules {self.folder} "
                "--min-confidence 0.5`, or give `basketry mine` a rule flag."
            )
        raise InputError(f"{self.folder} has no {table}. It holds: {', '.join(self.manifest['tables'])}.")


def open_result(path: str | os.PathLike[str], engine: Engine | None = None) -> Stored:
    """Open the result at `path`, checking that every file of its tables is there."""
    target = engine.locate(path) if engine else locate(path, any_scheme=True)
    with storage_errors("read", target):
        for _ in range(_LOOKS - 1):
            with suppress(InputError, FileNotFoundError):
                return _whole(target)
        return _whole(target)


def _whole(target: Location) -> Stored:
    if (entry := target.entry()) and not entry.is_folder:
        raise InputError(f"{target} is a file. Give the folder that `basketry mine -o` wrote.")
    folder = current(target)
    manifest = _manifest_of(folder)
    for table, described in manifest["tables"].items():
        _check_files(folder, table, described["files"])
    return Stored(folder, manifest)


def _manifest_of(folder: Location) -> Manifest:
    if (manifest := read_manifest(folder)) is None:
        if folder.entry() is None:
            raise InputError(f"There is no result at {folder}. `basketry mine INPUT -o RESULT` writes one.")
        if KINDS.keys() & folder.entries().keys():
            raise _damaged(folder, f"{MANIFEST} is missing or unreadable")
        raise InputError(f"{folder} is not a Basketry result. Give the folder that `basketry mine -o` wrote.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{folder} is in format {manifest['format_version']}, from Basketry {manifest['version']}, "
            f"and this release reads up to format {FORMAT_VERSION}. Upgrade Basketry to open it."
        )
    if key := lacking_key(manifest):
        raise _damaged(folder, f"{MANIFEST} has no valid `{key}`")
    return manifest


def _check_files(folder: Location, table: str, written: dict[str, int]) -> None:
    found = data_files(folder / table)
    for name in sorted(written.keys() | found.keys()):
        if written.get(name) != found.get(name):
            fault = "is missing" if name not in found else "has changed" if name in written else "was added"
            raise _damaged(folder, f"{table}/{name} {fault}")
    if not found:
        raise _damaged(folder, f"{table} has no files")


def _row_groups(file: Location) -> list[_Piece]:
    with _opened(file) as parquet:
        return [(file, [group]) for group in range(parquet.num_row_groups)]


def _read(piece: _Piece, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
    file, groups = piece
    with _opened(file) as parquet:
        stored = columns and set(columns) <= set(parquet.schema_arrow.names)
        for batch in parquet.iter_batches(row_groups=groups, columns=columns if stored else None):
            batch = batch if stored else _completed(batch, file.parent.name)
            yield batch.select(columns).replace_schema_metadata() if columns else batch


def _completed(batch: pa.RecordBatch, table: str) -> pa.RecordBatch:
    """Rules that were stored without a `g_score` get it from their counts."""
    return (with_g_score(batch) if table == "rules" else batch).replace_schema_metadata()


@contextmanager
def _reading(file: Location) -> Iterator[None]:
    with storage_errors("read", file):
        try:
            yield
        except FileNotFoundError as error:
            raise BasketryError(
                f"The result at {file.parent.parent} was replaced or deleted after it was opened. Try again."
            ) from error


@contextmanager
def _opened(place: Location) -> Iterator[pq.ParquetFile]:
    with _reading(place):
        try:
            with place.open() as file:
                yield pq.ParquetFile(file, page_checksum_verification=True, pre_buffer=False)
        except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError, UnicodeDecodeError) as error:
            if is_storage_fault(error):
                raise
            fault = f"{place.parent.name}/{place.name} cannot be read ({error})"
            raise _damaged(place.parent.parent, fault) from error


def _damaged(folder: Location, fault: str) -> InputError:
    return InputError(f"The result at {folder} is damaged: {fault}. Restore it from a copy, or mine again.")
