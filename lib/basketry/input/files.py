"""The files of an input, and their format."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from basketry.errors import InputError
from basketry.input.columns import folded
from basketry.locations.faults import is_storage_fault, storage_errors
from basketry.locations.location import LocalFiles, Location
from basketry.locations.versions import Version
from basketry.redact import redact

TEXT, WORKBOOK = "text", "xlsx"
FORMATS = {
    **dict.fromkeys(("text", "txt", "csv", "tsv", "dat", "arff"), TEXT),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), WORKBOOK),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("parquet", "parq", "pq"), "parquet"),
    "orc": "orc",
    "avro": "avro",
}
_ARROW_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_HADOOP_CODECS = (".snappy", ".deflate", ".lz4")
_COMPRESSION_RATIO = 5
# The metadata of a column that comes from the folders' names.
FOLDER = {b"basketry": b"folder"}
# The values of such a column that lose nothing as a number or a date. 007 stays text.
_EXACTLY = {pa.int64(): re.compile(r"0|-?[1-9][0-9]{0,17}"), pa.date32(): re.compile(r"\d{4}-\d\d-\d\d")}


@dataclass(frozen=True)
class InputFile(Version):
    # The columns that Spark and Hive write as folders, such as store=7/, below the path that was given.
    folders: Mapping[str, str | None] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        return str(self.location)

    @property
    def size(self) -> int:
        return self.entry.size

    @property
    def codec(self) -> str | None:
        return _ARROW_CODECS.get(self._suffix)

    @property
    def is_compressed(self) -> bool:
        return self._suffix in (*_ARROW_CODECS, *_HADOOP_CODECS)

    @property
    def weight(self) -> int:
        """Roughly how many bytes `open` gives."""
        return self.size * (_COMPRESSION_RATIO if self.is_compressed else 1)

    @property
    def opens_in_tasks(self) -> bool:
        """Otherwise it takes Hadoop's connectors or codecs, which only Spark's own readers have."""
        return self.location.is_picklable and self._suffix not in _HADOOP_CODECS

    @property
    def detached(self) -> "InputFile":
        """The file as a task may know it, by its name and folders, when Spark does the reading."""
        return replace(self, location=Location(LocalFiles(), str(self)))

    @contextmanager
    def open(self, format: str) -> Iterator[Any]:
        """A binary file, seekable unless text is being decompressed. A fault in reading it names the file."""
        try:
            with self.opened() as file:
                is_wrapped = self.codec and format not in ("Parquet", "ORC")
                yield pa.CompressedInputStream(file, self.codec) if is_wrapped else file
        except FileNotFoundError:
            raise InputError(
                f"{self} is gone, or is not on the machine that runs the task. On a cluster, put the input "
                "on storage that every executor sees, and give its path or URI."
            ) from None
        except (OSError, pa.ArrowException) as error:
            if is_storage_fault(error):
                with storage_errors("read", self):
                    raise
            fault = redact(f"{self} cannot be read as {format}: {str(error).rstrip('.')}")
            raise InputError(f"{fault}. It may be damaged or cut short, or need another --format.") from None

    @property
    def _suffix(self) -> str:
        return PurePosixPath(self.location.name.lower()).suffix


@dataclass(frozen=True)
class Stretch:
    """Bytes `start` to `end` of a file, which are one task's work. No `end` means all."""

    file: InputFile
    start: int = 0
    end: int | None = None

    @property
    def weight(self) -> int:
        return (self.end or self.file.weight) - self.start


@dataclass(frozen=True)
class Files:
    """An input's files, none of them empty. `name` is what the user gave, fit to be shown."""

    name: str
    format: str
    files: Sequence[InputFile]
    # Those whose folders show that none of their rows passes --where.
    skipped: Sequence[InputFile] = ()

    def __iter__(self) -> Iterator[InputFile]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    @property
    def open_in_tasks(self) -> bool:
        return all(file.opens_in_tasks for file in self)

    @property
    def folder_columns(self) -> list[str]:
        """A file that is under no such folder has null in that column."""
        return list(dict.fromkeys(name for file in (*self, *self.skipped) for name in file.folders))

    def folder_fields(self, own: Iterable[str] = ()) -> list[pa.Field]:
        """The folders' columns, but for those that the files have themselves. Beside text, they are text."""
        taken, is_text = set(map(folded, own)), self.format in (TEXT, WORKBOOK)
        return [
            pa.field(name, pa.string() if is_text else self._folder_type(name), metadata=FOLDER)
            for name in self.folder_columns
            if folded(name) not in taken
        ]

    def _folder_type(self, name: str) -> pa.DataType:
        values = list({value for file in (*self, *self.skipped) if (value := file.folders.get(name))})
        for kind, exactly in _EXACTLY.items():
            with suppress(pa.ArrowInvalid):
                if values and all(map(exactly.fullmatch, values)):
                    return pa.array(values).cast(kind).type
        return pa.string()


def extension(name: str) -> str:
    """`csv` for sales.CSV.gz."""
    path = PurePosixPath(name.lower())
    if path.suffix in (*_ARROW_CODECS, *_HADOOP_CODECS):
        path = path.with_suffix("")
    return path.suffix[1:]
