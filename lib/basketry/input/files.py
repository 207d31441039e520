"""Which files the user's paths stand for, and in what format."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from basketry.errors import InputError
from basketry.redact import redact

TEXT, WORKBOOK = "text", "xlsx"
_FORMATS = {
    **dict.fromkeys(("text", "txt", "csv", "tsv", "dat"), TEXT),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), WORKBOOK),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("parquet", "parq", "pq"), "parquet"),
    "orc": "orc",
    "avro": "avro",
}
ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_HADOOP_CODECS = (".snappy", ".deflate", ".lz4")
_ARCHIVES = ("zip", "7z", "rar", "tar", "tgz", "xz")


@dataclass(frozen=True)
class Files:
    """An input. `local` lists its files, unless only Spark can reach them."""

    paths: tuple[str, ...]
    format: str | None
    local: tuple[Path, ...] = ()

    @property
    def name(self) -> str:
        return redact(self.paths[0]) + (f" (and {len(self.paths) - 1} more)" if len(self.paths) > 1 else "")

    @property
    def is_text(self) -> bool:
        return self.format in (TEXT, WORKBOOK)

    @property
    def opens_directly(self) -> bool:
        return bool(self.local) and not any(path.suffix in _HADOOP_CODECS for path in self.local)


def locate(paths: Sequence[str], format: str | None, maybe_remote: bool = False) -> Files:
    """With `maybe_remote`, a plain path that is not on this machine is left for Spark to find."""
    paths = tuple(map(str, paths))
    stated = _FORMATS.get(format.lower(), format) if format else None
    local: dict[Path, None] = {}
    remote = []
    for path in paths:
        if is_uri(path) or (maybe_remote and not matches(path)):
            remote.append(path)
        else:
            local.update(dict.fromkeys(_files_of(path, stated)))
    if remote:
        return Files(paths, stated or _FORMATS.get(extension(remote[0])))
    return Files(paths, stated or format_of([str(path) for path in local]), tuple(local))


def is_uri(path: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+:/", path) is not None


def matches(path: str) -> list[Path]:
    """The path itself if it exists, brackets and all, and otherwise what it matches as a glob."""
    path = os.path.expanduser(path)
    found = [path] if os.path.exists(path) else sorted(glob.glob(path, recursive=True))
    return [Path(os.path.abspath(each)) for each in found if each == path or not _is_bookkeeping(Path(each))]


def extension(name: str) -> str:
    """`csv` for sales.CSV.gz."""
    path = PurePosixPath(name.lower())
    if path.suffix in (*ARROW_CODECS, *_HADOOP_CODECS):
        path = path.with_suffix("")
    return path.suffix[1:]


def format_of(names: Sequence[str]) -> str:
    examples = {_FORMATS.get(extension(name), TEXT): redact(name) for name in names}
    if len(examples) > 1:
        raise InputError(f"The input mixes formats: {' and '.join(examples.values())}. Give one at a time.")
    return next(iter(examples), TEXT)


def _files_of(path: str, format: str | None) -> list[Path]:
    found = matches(path)
    if not found:
        raise InputError(f"{path}: no such file or folder.")
    files = [file for each in found for file in (_folder(each, format) if each.is_dir() else [each])]
    for file in files:
        if not file.is_file() or not os.access(file, os.R_OK):
            raise InputError(f"{file} is not a readable file. Check its permissions; save a pipe to a file.")
        if extension(file.name) in _ARCHIVES:
            raise InputError(f"{file} is an archive. Unpack it first; gzip and bzip2 are read as they are.")
    if not any(file.stat().st_size for file in files):
        raise InputError(f"{path} is empty.")
    return [file for file in files if file.stat().st_size]


def _folder(folder: Path, format: str | None) -> list[Path]:
    if not format and (folder / "_delta_log").is_dir():
        raise InputError(f"{folder} is a Delta table, whose files include deleted rows. Give --format delta.")
    files = list(_walk(folder))
    # A README among the data would otherwise be mined. Numbers, as in sales.001, are not kinds.
    kinds = {extension(file.name).strip("0123456789"): file for file in files}
    if len(kinds) > 1 and format in (None, TEXT, WORKBOOK):
        kind = max(kinds, key=lambda each: sum(extension(file.name) == each for file in files))
        raise InputError(
            f"{folder} holds several kinds of file: {', '.join(file.name for file in kinds.values())}. "
            f"Choose with a glob, such as '{folder}/*{''.join(kinds[kind].suffixes[-2:])}'."
        )
    return files


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}.") from None
    for entry in entries:
        if not _is_bookkeeping(entry):
            yield from _walk(entry) if entry.is_dir() else [entry]


def _is_bookkeeping(path: Path) -> bool:
    """_SUCCESS, checksums and Excel's lock files are; _sales.csv and _day=1 are not."""
    if path.name.startswith("_"):
        return extension(path.name) not in _FORMATS and "=" not in path.name
    return path.name.startswith((".", "~$")) or path.name in ("Thumbs.db", "desktop.ini")
