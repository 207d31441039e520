"""Files that carry their own types, as one table with their folders' values as further columns."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.arrow_types import conformed_batch, portable, simple_type, text_if_null
from basketry.engine.table import Table, as_sample
from basketry.errors import InputError
from basketry.input.columns import folded, tidy
from basketry.input.files import Files, InputFile
from basketry.locations.faults import is_storage_fault, storage_errors
from basketry.redact import redact

# The values of a folder column that lose nothing as a number or a date. 007 stays text.
_EXACTLY = {pa.int64(): re.compile(r"0|-?[1-9][0-9]{0,17}"), pa.date32(): re.compile(r"\d{4}-\d\d-\d\d")}
# What a table's reader gives: some rows, and the file that they are from.
Found = tuple[InputFile, pa.RecordBatch]


class FileTable(Table):
    """`keys` name the columns that tell baskets or items apart, and so must be read without rounding."""

    def __init__(self, files: Files, schemas: Sequence[pa.Schema], keys: Iterable[str]) -> None:
        self.name, self._files, self._keys = files.name, files, frozenset(map(folded, keys))
        # One file for each schema, and each column's fields in those files.
        self._examples = dict(zip(reversed(schemas), reversed(files.files), strict=True))
        self._fields: dict[str, dict[InputFile, pa.Field]] = {}
        for schema in dict.fromkeys(schemas):
            for key, field in _keyed(schema, self._examples[schema]).items():
                self._fields.setdefault(key, {})[self._examples[schema]] = field
        folders = [name for name in files.folder_columns if folded(name) not in self._fields]
        stored = [(tidy(next(iter(each.values())).name), _common(each)) for each in self._fields.values()]
        self.schema = pa.schema(
            [(name, simple_type(kind or pa.null(), text_if_null)) for name, kind in stored]
            + [(name, _folder_type({file.folders.get(name) for file in files})) for name in folders]
        )

    @abstractmethod
    def _rows(self, engine: Engine, wanted: "Wanted") -> Stream[Found]: ...

    @abstractmethod
    def _first_rows(self) -> Found | None: ...

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        keys = list(self._fields)
        for column in range(len(keys)) if every else columns:
            if column < len(keys):
                self._refuse_disagreement(keys[column])
        wanted = self._wanted(columns)
        return self._rows(engine, wanted).map(wanted.batch)

    def sample(self, column: int) -> list[str]:
        return as_sample(self._wanted([column]).batch(self._head)[0]) if self._head else []

    @cached_property
    def _head(self) -> Found | None:
        return self._first_rows()

    def _wanted(self, columns: Sequence[int]) -> "Wanted":
        keys, names = list(self._fields), self.names
        sources = [keys[at] if at < len(keys) else names[at] for at in columns]
        in_folders = frozenset(place for place, at in enumerate(columns) if at >= len(keys))
        return Wanted(sources, in_folders, self.schema_of(columns), self.encoded_among(columns), self._keys)

    def _refuse_disagreement(self, key: str) -> None:
        found = self._fields[key]
        if len(found) < len(self._examples) or _common(found) is None:
            kinds = {
                _own_type(found[file]) if file in found else "missing": file
                for file in reversed(self._examples.values())
            }
            places = " and ".join(f"{kind} in {file}" for kind, file in sorted(kinds.items(), key=_by_path))
            raise InputError(f"The column {key!r} is {places}. Give files that have the same columns.")


@dataclass(frozen=True)
class Wanted:
    """The columns to read: each is a stored column's key, or at the places `in_folders` a folder's name."""

    sources: Sequence[str]
    in_folders: frozenset[int]
    schema: pa.Schema
    encoded: Sequence[int]
    keys: frozenset[str]

    def names_in(self, schema: pa.Schema, places: Iterable[int] | None = None) -> list[str]:
        """What a file calls the wanted columns, or those at these places."""
        places = range(len(self.sources)) if places is None else places
        wanted = {self.sources[at] for at in places if at not in self.in_folders}
        return [field.name for key, field in _keyed(schema).items() if key in wanted]

    def batch(self, found: Found) -> pa.RecordBatch:
        file, rows = found
        stored = dict(zip(rows.schema.names, rows.columns, strict=True))
        by_folded = {folded(name): values for name, values in stored.items()}
        columns = [
            pa.repeat(pa.scalar(file.folders.get(source), pa.string()).cast(self.schema[at].type), len(rows))
            if at in self.in_folders
            else by_folded.get(source, stored.get(source.removeprefix("\0"), pa.nulls(len(rows))))
            for at, source in enumerate(self.sources)
        ]
        with reading(file):
            for source, values in zip(self.sources, columns, strict=True):
                if source in self.keys and pa.types.is_timestamp(values.type):
                    _refuse_nanoseconds(file, source, values)
            return conformed_batch(columns, self.schema, self.encoded)


@contextmanager
def reading(file: InputFile, format: str | None = None) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        if is_storage_fault(error):
            with storage_errors("read", file):
                raise
        cause = f"as {format}: {str(error).rstrip('.')}. It may be damaged, or need another --format"
        raise InputError(redact(f"{file} cannot be read {cause if format else f'({error})'}.")) from None


def _keyed(schema: pa.Schema, file: InputFile | None = None) -> dict[str, pa.Field]:
    """Files may spell a column in different letter case. Two such columns in one file keep their spelling."""
    if file and len(set(schema.names)) < len(schema):
        twice = next(name for name in schema.names if schema.names.count(name) > 1)
        raise InputError(f"{file} has two columns named {twice!r}. Rename one.")
    counts = Counter(map(folded, schema.names))
    return {
        folded(each.name) if counts[folded(each.name)] == 1 else "\0" + each.name: each for each in schema
    }


def _own_type(field: pa.Field) -> pa.DataType:
    return simple_type(field.type, portable)


def _common(fields: Mapping[InputFile, pa.Field]) -> pa.DataType | None:
    """The type that holds them all, as int64 does int32."""
    schemas = [pa.schema([("", _own_type(field))]) for field in fields.values()]
    with suppress(pa.ArrowException):
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    return None


def _by_path(example: tuple[object, InputFile]) -> str:
    return example[1].location.path


def _folder_type(values: set[str | None]) -> pa.DataType:
    present = [value for value in values if value is not None]
    for kind, exactly in _EXACTLY.items():
        with suppress(pa.ArrowInvalid):
            if present and all(map(exactly.fullmatch, present)):
                return pa.array(present).cast(kind).type
    return pa.string()


def _refuse_nanoseconds(file: InputFile, name: str, values: pa.Array) -> None:
    try:
        values.cast(portable(values.type))
    except pa.ArrowInvalid:
        raise InputError(
            f"{file}: times are read to the microsecond, and the column {name!r} has finer ones, which could "
            "tell baskets or items apart. Save it as integers or as text."
        ) from None
