"""Files that carry their own types, as one table with their folders' values as further columns."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from basketry.engine import Engine, Stream
from basketry.engine.arrow_types import conformed_batch, portable, simple_type, text_if_null
from basketry.engine.table import Table, as_sample
from basketry.errors import InputError
from basketry.input.columns import folded, tidy
from basketry.input.files import Files, InputFile

# Starts the key of a column that goes by its exact name.
_EXACT = "\0"
# What a table's reader gives: some rows, and the file that they are from.
Found = tuple[InputFile, pa.RecordBatch]


class FileTable(Table):
    """`keys` name the columns that tell baskets or items apart, and so must be read without rounding."""

    def __init__(self, files: Files, schemas: Sequence[pa.Schema], keys: Iterable[str]) -> None:
        self.name, self._files, self._keys = files.name, files, frozenset(map(folded, keys))
        # One file for each schema.
        self._examples: dict[pa.Schema, str] = {}
        for schema, file in zip(schemas, files, strict=True):
            self._examples.setdefault(schema, str(file))
        names: dict[str, str] = {}
        # Each stored column's type in those of these files that have it.
        self._types: dict[str, dict[str, pa.DataType]] = {}
        for schema, example in self._examples.items():
            if twice := [name for name, count in Counter(schema.names).items() if count > 1]:
                raise InputError(f"{example} has two columns named {twice[0]!r}. Rename one.")
            for key, field in _by_key(schema).items():
                names.setdefault(key, tidy(field.name))
                self._types.setdefault(key, {})[example] = simple_type(field.type, portable)
        common = {key: _common_type(list(types.values())) for key, types in self._types.items()}
        self._clashing = {key for key, kind in common.items() if kind is None}
        stored = [
            pa.field(
                names[key],
                simple_type(
                    next(iter(types.values())) if key in self._clashing else common[key], text_if_null
                ),
            )
            for key, types in self._types.items()
        ]
        folders = files.folder_fields(names.values())
        self.schema, self._sources = pa.schema(stored + folders), [*names, *(each.name for each in folders)]

    @abstractmethod
    def _rows(self, engine: Engine, wanted: "ColumnPicker") -> Stream[Found]: ...

    @abstractmethod
    def _first_rows(self) -> Found | None: ...

    def types_by_file(self, column: int) -> Mapping[str, pa.DataType]:
        """A stored column's type in one file of each schema."""
        return self._types[self._sources[column]] if column < len(self._types) else {}

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        for column in range(len(self._types)) if every else columns:
            types, key = self.types_by_file(column), self._sources[column]
            if types and (key in self._clashing or len(types) < len(self._examples)):
                raise differing(key, {file: types.get(file) for file in self._examples.values()})
        wanted = self._picker(columns)
        return self._rows(engine, wanted).map(lambda found: wanted.batch(found[0], _columns_of(found[1])))

    def sample(self, column: int) -> list[str]:
        if self._sources[column] in self._clashing or not self._head:
            return []
        return as_sample(self._picker([column]).batch(*self._head)[0])

    @cached_property
    def _head(self) -> tuple[InputFile, dict[str, pa.Array]] | None:
        return (found[0], _columns_of(found[1])) if (found := self._first_rows()) else None

    def _picker(self, columns: Sequence[int]) -> "ColumnPicker":
        sources = [self._sources[at] for at in columns]
        in_folders = frozenset(place for place, at in enumerate(columns) if at >= len(self._types))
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
        return [field.name for key, field in _by_key(schema).items() if key in wanted]

    def batch(self, file: InputFile, stored: Mapping[str, pa.Array]) -> pa.RecordBatch:
        nulls = stored[_EXACT]
        columns = [
            pa.repeat(pa.scalar(file.folders.get(source), pa.string()).cast(self.schema[at].type), len(nulls))
            if at in self.in_folders
            else stored.get(source, nulls)
            for at, source in enumerate(self.sources)
        ]
        for source, values in zip(self.sources, columns, strict=True):
            if source in self.keys and pa.types.is_timestamp(values.type):
                _refuse_nanoseconds(file, source, values)
        try:
            return conformed_batch(columns, self.schema, self.encoded)
        except pa.ArrowException as error:
            raise InputError(f"{file} cannot be read in the types of the other files: {error}.") from None


def differing(name: str, types: Mapping[str, pa.DataType | None]) -> InputError:
    """The refusal of a column or field whose type is not the same in these files. None means missing."""
    examples = {"missing" if kind is None else kind: file for file, kind in types.items()}
    places = " and ".join(f"{kind} in {file}" for kind, file in examples.items())
    return InputError(f"The column {name!r} is {places}. Give files that have the same columns.")


def _by_key(schema: pa.Schema) -> dict[str, pa.Field]:
    """Files may spell a column in different letter case. Two such columns in one file keep their spelling."""
    counts = Counter(map(folded, schema.names))
    return {
        folded(each.name) if counts[folded(each.name)] == 1 else _EXACT + each.name: each for each in schema
    }


def _columns_of(rows: pa.RecordBatch) -> dict[str, pa.Array]:
    """Each column under both keys that it may have, and a column of nulls under the empty name."""
    named = zip(rows.schema.names, rows.columns, strict=True)
    columns = {key: values for name, values in named for key in (folded(name), _EXACT + name)}
    return columns | {_EXACT: pa.nulls(len(rows))}


def _common_type(types: Sequence[pa.DataType]) -> pa.DataType | None:
    """The type that holds them all, as int64 does int32. A field keeps its first spelling."""
    if all(map(pa.types.is_struct, types)):
        fields = [_by_key(pa.schema(kind)) for kind in types]
        names = {key: each[key].name for each in reversed(fields) for key in each}
        keys = dict.fromkeys(key for each in fields for key in each)
        inner = {names[key]: _common_type([each[key].type for each in fields if key in each]) for key in keys}
        return None if any(kind is None for kind in inner.values()) else pa.struct(inner)
    if all(map(pa.types.is_list, types)):
        element = _common_type([kind.value_type for kind in types])
        return None if element is None else pa.list_(element)
    if len(set(types)) == 1:
        return types[0]
    if pa.null() in types:
        return _common_type([kind for kind in types if kind != pa.null()])
    with suppress(pa.ArrowException):
        return pa.unify_schemas([pa.schema([("", kind)]) for kind in types], promote_options="permissive")[
            0
        ].type
    return None


def _refuse_nanoseconds(file: InputFile, name: str, values: pa.Array) -> None:
    try:
        values.cast(portable(values.type))
    except pa.ArrowInvalid:
        raise InputError(
            f"{file}: times are read to the microsecond, and the column {name!r} has finer ones, which could "
            "tell baskets or items apart. Save it as integers or as text."
        ) from None
