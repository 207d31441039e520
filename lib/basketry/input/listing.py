"""Which files the user's paths stand for. Paths, globs and URIs go through the same steps on any engine."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from urllib.parse import unquote

from basketry.engine import Engine
from basketry.errors import InputError
from basketry.input.files import FORMATS, TEXT, WORKBOOK, Files, InputFile, extension
from basketry.input.readers.logged import refuse_bypassed_logs
from basketry.locations.faults import storage_errors
from basketry.locations.location import Entry, Location
from basketry.redact import redact

_ARCHIVES = ("zip", "7z", "rar", "tar", "tgz", "xz")
_WILDCARD = re.compile(r"[*?\[{]")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MARKER = re.compile(
    r"_[^=.]*|_(SUCCESS|temporary|(common_)?metadata)\..*|(\.|~\$).*|.*_\$folder\$|Thumbs\.db|desktop\.ini"
)


def list_files(engine: Engine, paths: Sequence[str], format: str | None = None) -> Files:
    """`format` is one of `FORMATS`' values, or None to go by the extensions."""
    found: dict[str, InputFile] = {}
    for path in paths:
        with storage_errors("read", path):
            files = _files_of(engine, path, format)
        found |= {file.location.uri: file for file in files if file.location.uri not in found}
    examples = {format or FORMATS.get(extension(uri), TEXT): str(file) for uri, file in found.items()}
    if len(examples) > 1:
        raise InputError(f"The input mixes formats: {' and '.join(examples.values())}. Give one at a time.")
    for uri, file in found.items():
        if file.is_compressed and (plain := found.get(uri.rpartition(".")[0])):
            raise InputError(
                f"{file} seems to be a compressed copy of {plain}, whose baskets would then count twice. "
                "Choose one kind with a glob, or rename one of the two."
            )
    return Files(name_of(paths), next(iter(examples)), tuple(found.values()))


def name_of(paths: Sequence[str]) -> str:
    return redact(paths[0]) + (f" (and {len(paths) - 1} more)" if len(paths) > 1 else "")


def located(engine: Engine, path: str) -> Location:
    location = engine.readers.on_server(path) or engine.locate(path)
    if location.is_local and path.startswith("file:") and not location.entry():
        # Hadoop takes such a URI as it is spelled, and Python's `as_uri` escapes it.
        location = engine.locate(path := unquote(path))
    if location.is_local and os.path.islink(path) and os.path.isfile(path):
        # It is the link's own name that tells the format.
        return engine.locate(os.path.dirname(path) or ".") / os.path.basename(path)
    return location


def _files_of(engine: Engine, path: str, format: str | None) -> list[InputFile]:
    walk, given = _Walk(), located(engine, path)
    root, matches = walk.matches(given)
    if not matches:
        raise InputError(f"{redact(path)}: no such file or folder.")
    below = [(location, list(walk.files(location, entry))) for location, entry in matches]
    files = [file for _, some in below for file in some]
    refuse_bypassed_logs([file.location for file in files], walk.listed)
    for location, some in below if format in (None, TEXT, WORKBOOK) else ():
        _refuse_several_kinds(location, some)
    for file in files:
        _refuse_unreadable(file.location)
    if not any(file.size for file in files):
        raise InputError(f"{redact(path)} is empty.")
    return [replace(file, folders=_folder_values(file.location, root)) for file in files if file.size]


class _Walk:
    """Lists each folder once, since that is a request to an object store."""

    def __init__(self) -> None:
        self.listed: dict[Location, dict[str, Entry]] = {}

    def matches(self, given: Location) -> tuple[Location, list[tuple[Location, Entry]]]:
        """The path if it exists, brackets and all, or else its matches and the folder that they are in."""
        with suppress(OSError if _WILDCARD.search(given.path) else FileNotFoundError):
            if entry := given.entry():
                return given, [(given, entry)]
        root, patterns = given.parent, [given.name]
        while _WILDCARD.search(root.path) and not root.entry():
            root, patterns = root.parent, [root.name, *patterns]
        return root, list(dict(self._glob(root, patterns)).items()) if _WILDCARD.search(given.path) else []

    def files(self, location: Location, entry: Entry) -> Iterator[InputFile]:
        if not entry.is_folder:
            yield InputFile(location, entry)
            return
        for name, inner in self._entries(location):
            if not _MARKER.fullmatch(name):
                yield from self.files(location / name, inner)

    def _glob(self, folder: Location, patterns: list[str]) -> Iterator[tuple[Location, Entry]]:
        pattern, *rest = patterns
        if pattern == "**" and rest:
            yield from self._glob(folder, rest)
            rest = patterns
        for name, entry in self._entries(folder):
            if name == pattern or (_fits(name, pattern) and not _MARKER.fullmatch(name)):
                if not rest:
                    yield folder / name, entry
                elif entry.is_folder:
                    yield from self._glob(folder / name, rest)

    def _entries(self, folder: Location) -> list[tuple[str, Entry]]:
        if folder not in self.listed:
            self.listed[folder] = folder.system.all_entries(folder.path)
        return sorted(self.listed[folder].items())


def _fits(name: str, pattern: str) -> bool:
    """Hadoop's globs also have choices, as in {jan,feb}.csv."""
    if not (choice := _CHOICE.search(pattern)):
        return fnmatchcase(name, pattern.replace("[^", "[!"))
    before, after = pattern[: choice.start()], pattern[choice.end() :]
    return any(_fits(name, before + each + after) for each in choice[1].split(","))


def _refuse_several_kinds(folder: Location, files: list[InputFile]) -> None:
    """A README among the data would otherwise be mined. Numbers, as in sales.001, are not kinds."""
    kinds = [extension(file.location.name).strip("0123456789") for file in files]
    examples = dict(zip(kinds, files, strict=True))
    if len(examples) > 1:
        sizes = Counter[str]()
        for kind, file in zip(kinds, files, strict=True):
            sizes[kind] += file.weight
        usual = examples[max(sizes, key=sizes.__getitem__)]
        ending = "".join(PurePosixPath(usual.location.name).suffixes[-1 - usual.is_compressed :])
        names = ", ".join(each.location.name for each in examples.values())
        raise InputError(
            f"{folder} holds several kinds of file: {names}. "
            f"Choose with a glob, such as '{folder}/**/*{ending}'."
        )


def _refuse_unreadable(file: Location) -> None:
    if file.is_local and not (os.path.isfile(file.path) and os.access(file.path, os.R_OK)):
        raise InputError(f"{file} is not a readable file. Check its permissions; save a pipe to a file.")
    if extension(file.name) in _ARCHIVES:
        raise InputError(f"{file} is an archive. Unpack it first; gzip and bzip2 are read as they are.")


def _folder_values(file: Location, root: Location) -> dict[str, str | None]:
    folders = posixpath.dirname(file.path.removeprefix(root.path)).split("/")
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    return {name: None if value in ("", "__HIVE_DEFAULT_PARTITION__") else value for name, value in pairs}
