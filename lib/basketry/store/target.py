"""Deciding whether a result may be written to a place."""

import os
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from basketry.engine import Engine
from basketry.errors import InputError
from basketry.locations.faults import storage_errors
from basketry.locations.location import Location
from basketry.redact import redact
from basketry.store.commit import current, is_vacant
from basketry.store.contents import is_mllib_model, other_entries, own_files
from basketry.store.lease import claiming
from basketry.store.manifest import is_data


def check_target(
    engine: Engine,
    path: str | os.PathLike[str],
    overwrite: bool,
    inputs: Sequence[str] = (),
    model: bool = False,
) -> None:
    """Refuse a place that a result must not go to. A `model` may also replace one that MLlib saved."""
    target = engine.locate(path)
    with storage_errors("write", target):
        _check_path(target)
        try:
            replacing = _has_result(target, model)
        except (InputError, FileNotFoundError):
            # That may have been a glimpse of another run's swap. Under the claim, nothing moves.
            with claiming(target):
                replacing = _has_result(target, model)
        if replacing:
            _require_overwrite(target, overwrite)
            for each in inputs:
                if _holds(target, each, engine):
                    raise InputError(
                        f"{target} contains the input {redact(str(each))}. Choose another folder."
                    )


def check_claimed(target: Location, overwrite: bool, model: bool, tables: Collection[str] = ()) -> bool:
    """Returns whether there is a result to replace. `tables` are the folders that the new one needs."""
    if replacing := _has_result(target, model, tables):
        _require_overwrite(target, overwrite)
    return replacing


def _require_overwrite(target: Location, overwrite: bool) -> None:
    if not overwrite:
        raise InputError(f"{target} already holds a result. Add --overwrite to replace it.")


def _has_result(target: Location, model: bool, tables: Collection[str] = ()) -> bool:
    """Refuses a place that holds anything else, or that cannot be changed."""
    if (entry := target.entry()) and not entry.is_folder:
        raise InputError(f"{target} is a file, and a result is a folder. Choose another path.")
    if entry and target.is_local:
        _check_access(Path(target.path), Path(target.path))
    if current(target) == target:
        if is_vacant(target):
            return False
        if own := own_files(target):
            _check_room(target, own, tables)
        elif not (model and is_mllib_model(target)):
            raise InputError(
                f"{target} is not a Basketry result, and even --overwrite replaces nothing else. "
                "Choose a new or empty folder."
            )
    return True


def _check_room(target: Location, own: list[str], tables: Collection[str]) -> None:
    """The user's files are kept, which cannot be where they would be read as part of a table."""
    for other in other_entries(target, own):
        table, _, name = other.partition("/")
        if table in tables and not name and (entry := (target / table).entry()) and entry.is_folder:
            in_the_way = any(map(is_data, (target / table).entries()))
        else:
            in_the_way = is_data(name) if name else table in tables
        if in_the_way:
            raise InputError(
                f"{target / other} is not listed in the result's manifest, and is in the way of its tables. "
                "Move it, or choose another folder."
            )


def _holds(target: Location, source: str, engine: Engine) -> bool:
    """Whether a path, or anything that it matches as a glob, is the target or lies in it."""
    if target.is_local and "://" in source and not source.startswith("file:"):
        return False  # Finding out more would mean connecting to it.
    try:
        place = engine.locate(source)
    except InputError:
        return False  # Not on a file system: a JDBC URL, for example.
    folders, patterns = target.uri.split("/"), place.uri.split("/")
    return len(patterns) >= len(folders) and all(
        name == pattern or fnmatchcase(name, pattern)
        for name, pattern in zip(folders, patterns, strict=False)
    )


def _check_path(target: Location) -> None:
    if target.is_local:
        _check_local(Path(target.path))
    if not target.name:
        raise InputError(f"{target} is the top of a file system. Name a folder inside it.")


def _check_local(target: Path) -> None:
    if os.path.ismount(target) or Path.cwd().is_relative_to(target):
        raise InputError(
            f"{target} cannot be replaced, because it is a mount point or holds the working folder. "
            f"Name a folder of its own, such as {target / 'result'}."
        )
    parent = next(folder for folder in target.parents if folder.exists())
    if not parent.is_dir():
        raise InputError(f"Cannot write {target}: {parent} is a file, not a folder.")
    _check_access(target, parent)


def _check_access(target: Path, folder: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {target}: there is no permission to write in {folder}.")
