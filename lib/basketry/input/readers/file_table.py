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
# Starts the key of a column that goes by its exact name.
_SPELLED = "\0"
# What a table's reader gives: some rows, and the file that they are from.
Found = tuple[InputFile, pa.RecordBatch]


class FileTable(Table):
    """`keys` name the columns that tell baskets or items apart, and so must be read without rounding."""

    def __init__(self, files: Files, schemas: Sequence[pa.Schema], keys: Iterable[str]) -> None:
        self.name, self._files, self._keys = files.name, files, frozenset(map(folded, keys))
        # One file for each schema, and each column's fields in those files.
        self._examples: dict[pa.Schema, str] = {}
        for schema, file in zip(schemas, files, strict=True):
            self._examples.setdefault(schema, str(file))
        self._fields: dict[str, dict[str, pa.Field]] = {}
        for schema, example in self._examples.items():
            if twice := [name for name, count in Counter(schema.names).items() if count > 1]:
                raise InputError(f"{example} has two columns named {twice[0]!r}. Rename one.")
            for key, field in _keyed(schema).items():
                self._fields.setdefault(key, {})[example] = field
        folders = [name for name in files.folder_columns if folded(name) not in self._fields]
        stored = [(next(iter(each.values())), _common(each)) for each in self._fields.values()]
        self._clashing = {at for at, (_, kind) in enumerate(stored) if kind is None}
        self.schema = pa.schema(
            [
                (tidy(first.name), simple_type(kind or _own_type(first), text_if_null))
                for first, kind in stored
            ]
            + [(name, _folder_type({file.folders.get(name) for file in files})) for name in folders]
        )

    @abstractmethod
    def _rows(self, engine: Engine, wanted: "ColumnPicker") -> Stream[Found]: ...

    @abstractmethod
    def _first_rows(self) -> Found | None: ...

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        for column, (key, found) in enumerate(self._fields.items()):
            if (column in self._clashing or len(found) < len(self._examples)) and (
                every or column in columns
            ):
                files = self._examples.values()
                kinds = {_own_type(found[file]) if file in found else "missing": file for file in files}
                places = " and ".join(f"{kind} in {file}" for kind, file in kinds.items())
                raise InputError(f"The column {key!r} is {places}. Give files that have the same columns.")
        wanted = self._picker(columns)
        return self._rows(engine, wanted).map(wanted.batch)

    def sample(self, column: int) -> list[str]:
        if column in self._clashing or not self._head:
            return []
        return as_sample(self._picker([column]).batch(self._head)[0])

    @cached_property
    def _head(self) -> Found | None:
        return self._first_rows()

    def _picker(self, columns: Sequence[int]) -> "ColumnPicker":
        keys, names = list(self._fields), self.names
        sources = [keys[at] if at < len(keys) else names[at] for at in columns]
        in_folders = frozenset(place for place, at in enumerate(columns) if at >= len(keys))
        return ColumnPicker(
            sources, in_folders, self.schema_of(columns), self.encoded_among(columns), self._keys
        )


@dataclass(frozen=True)
class ColumnPicker:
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
        stored = {
            _SPELLED + name: values for name, values in zip(rows.schema.names, rows.columns, strict=True)
        }
        stored |= {folded(name[1:]): values for name, values in stored.items()}
        columns = [
            pa.repeat(pa.scalar(file.folders.get(source), pa.string()).cast(self.schema[at].type), len(rows))
            if at in self.in_folders
            else stored.get(source, pa.nulls(len(rows)))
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


def _keyed(schema: pa.Schema) -> dict[str, pa.Field]:
    """Files may spell a column in different letter case. Two such columns in one file keep their spelling."""
    counts = Counter(map(folded, schema.names))
    return {
        folded(each.name) if counts[folded(each.name)] == 1 else _SPELLED + each.name: each for each in schema
    }


def _own_type(field: pa.Field) -> pa.DataType:
    return simple_type(field.type, portable)


def _common(fields: Mapping[str, pa.Field]) -> pa.DataType | None:
    """The type that holds them all, as int64 does int32."""
    schemas = [pa.schema([("", _own_type(field))]) for field in fields.values()]
    with suppress(pa.ArrowException):
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    return None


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
