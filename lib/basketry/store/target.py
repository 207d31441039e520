"""Deciding whether a result may be written to a place."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from pyspark.sql import SparkSession

from basketry.errors import InputError
from basketry.locations.locate import is_surely_local, locate
from basketry.locations.location import Location
from basketry.redact import redact
from basketry.store.commit import current, is_vacant
from basketry.store.manifest import read_manifest


def check_target(
    path: str | os.PathLike[str],
    overwrite: bool,
    inputs: Sequence[str] = (),
    spark: SparkSession | None = None,
) -> None:
    """Refuse a place that a result must not go to. Without Spark, only local paths are checked."""
    if spark is None:
        if not is_surely_local(path):
            return
        inputs = [each for each in inputs if is_surely_local(each)]
    target = locate(path, spark)
    with unwritable_as_error(target):
        if target.is_local:
            _check_local(Path(target.path))
        if not target.name:
            raise InputError(f"{target} is the top of a file system. Name a folder inside it.")
        if (entry := target.entry()) and not entry.is_folder:
            raise InputError(f"{target} is a file, and a result is a folder. Choose another path.")
        if is_vacant(target):
            if current(target) == target:
                return
        else:
            _check_replaceable(target, inputs, spark)
    if not overwrite:
        raise InputError(f"{target} already holds a result. Add --overwrite to replace it.")


@contextmanager
def unwritable_as_error(target: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(redact(f"Cannot write {target}: {error}")) from error


def _check_replaceable(target: Location, inputs: Sequence[str], spark: SparkSession | None) -> None:
    for each in inputs:
        if _holds(target, each, spark):
            raise InputError(f"{target} contains the input {redact(str(each))}. Choose another folder.")
    if read_manifest(target) is None:
        raise InputError(
            f"{target} is not a Basketry result, and even --overwrite replaces nothing else. "
            "Choose a new or empty folder."
        )


def _holds(target: Location, source: str, spark: SparkSession | None) -> bool:
    """Whether a path, or anything that it matches as a glob, is the target or lies in it."""
    try:
        place = locate(source, spark)
    except InputError:
        return False  # Not on a file system: a JDBC URL, for example.
    folders, patterns = target.uri.split("/"), place.uri.split("/")
    return len(patterns) >= len(folders) and all(
        name == pattern or fnmatchcase(name, pattern)
        for name, pattern in zip(folders, patterns, strict=False)
    )


def _check_local(target: Path) -> None:
    if os.path.ismount(target) or Path.cwd().is_relative_to(target):
        raise InputError(
            f"{target} cannot be replaced, because it is a mount point or holds the working folder. "
            f"Name a folder of its own, such as {target / 'result'}."
        )
    parent = next(folder for folder in target.parents if folder.exists())
    if not parent.is_dir():
        raise InputError(f"Cannot write {target}: {parent} is a file, not a folder.")
    for folder in (parent, target):
        if folder.is_dir() and not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"Cannot write {target}: there is no permission to write in {folder}.")
