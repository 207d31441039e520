"""The fields inside structs and arrays, as further columns with names such as order.lines.sku."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.engine import Engine, Stream
from basketry.engine.arrow_types import lengths_of, with_values
from basketry.engine.table import Table, as_sample
from basketry.errors import InputError
from basketry.input.columns import folded
from basketry.input.readers.file_table import FileTable, differing
from basketry.input.table import INNER

# From a column down to a field: a step is a struct's field by its name, or None for an array's elements.
Steps = tuple[str | None, ...]


class _Path(NamedTuple):
    column: int
    steps: Steps

    def follows(self, other: "_Path") -> int:
        """How many steps the two have in common."""
        pairs = zip(self.steps, other.steps, strict=False) if self.column == other.column else ()
        return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def with_fields(engine: Engine, table: Table, flat: Iterable[str]) -> Table:
    """Where one of the `flat` columns lies in an array, each of that array's elements becomes a row."""
    taken = set(map(folded, table.names))
    inner = {
        name: (_Path(column, steps), kind)
        for column, field in enumerate(table.schema)
        for steps, kind in leaves(field.type)
        if folded(name := ".".join([field.name, *filter(None, steps)])) not in taken
    }
    if not inner:
        return table
    wanted = set(map(folded, flat))
    arrays = {name: _arrays_of(path) for name, (path, _) in inner.items() if folded(name) in wanted}
    rows = max(arrays.values(), key=lambda path: len(path.steps), default=_Path(0, ()))
    if apart := [name for name, path in arrays.items() if path.follows(rows) < len(path.steps)]:
        other = next(name for name, path in arrays.items() if path == rows)
        raise InputError(f"{apart[0]} and {other} lie in different arrays, so no row has one of each.")
    return _NestedTable(engine, table, inner, rows)


class _NestedTable(Table):
    def __init__(
        self, engine: Engine, table: Table, inner: dict[str, tuple[_Path, pa.DataType]], rows: _Path
    ) -> None:
        self.name, self._engine, self._table, self._rows = table.name, engine, table, rows
        self._paths = [_Path(at, ()) for at in range(len(table.schema))] + [
            path for path, _ in inner.values()
        ]
        fields = list(table.schema)
        for name, (path, kind) in inner.items():
            for _ in range(path.steps[path.follows(rows) :].count(None)):
                kind = pa.list_(kind)
            fields.append(pa.field(name, kind, metadata=INNER))
        self.schema = pa.schema(fields)
        self._samples: dict[int, list[str]] = {}

    @property
    def input_files(self) -> list[str]:
        return self._table.input_files

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        paths = [self._paths[at] for at in columns]
        for path in paths:
            self._refuse_missing_fields(path)
        return self._picked(engine, paths, [columns[at] for at in self.encoded_among(columns)], every)

    def sample(self, column: int) -> list[str]:
        if not self._paths[column].steps:
            return self._table.sample(column)
        if column not in self._samples:
            outer = self._paths[column].column
            inner = [at for at, path in enumerate(self._paths) if path.column == outer]
            first = next(self._picked(self._engine, [self._paths[at] for at in inner]).iterate(), None)
            self._samples |= {at: as_sample(first[place]) if first else [] for place, at in enumerate(inner)}
        return self._samples[column]

    def _picked(
        self, engine: Engine, paths: list[_Path], encoded: Sequence[int] = (), every: bool = False
    ) -> Stream[pa.RecordBatch]:
        outer = list(dict.fromkeys(path.column for path in [*paths, *[self._rows] * bool(self._rows.steps)]))
        return self._table.encoded(encoded).read(engine, outer, every).map(_Picker(outer, paths, self._rows))

    def _refuse_missing_fields(self, path: _Path) -> None:
        """Each file must have all the fields at or below the path, as it must have every column in use."""
        name = self.schema[path.column].name
        types = self._table.types_by_file(path.column) if isinstance(self._table, FileTable) else {}
        # A column of nothing but nulls has no fields, and so lacks none.
        found = {
            file: fields
            for file, own in types.items()
            if (fields := {_dotted(name, steps): kind for steps, kind in leaves(own)})
        }
        for field in {field for own in found.values() for field in own}:
            is_used = f"{field}.".startswith(f"{_dotted(name, path.steps)}.")
            if is_used and not all(field in own for own in found.values()):
                raise differing(field, {file: own.get(field) for file, own in found.items()})


@dataclass(frozen=True)
class _Picker:
    """From a batch of the `outer` columns to one of the `paths`, with a row for each element of `rows`."""

    outer: list[int]
    paths: list[_Path]
    rows: _Path

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = dict(zip(self.outer, batch.columns, strict=True))
        # The values after each step towards the rows. A step into an array also notes each one's origin.
        reached, parents = [columns.get(self.rows.column)], []
        for step in self.rows.steps:
            values, origins = (
                _elements(reached[-1]) if step is None else (_picked(reached[-1], (step,)), None)
            )
            reached.append(values)
            parents.append(origins)
        picked = []
        for path in self.paths:
            shared = path.follows(self.rows)
            values = _picked(reached[shared] if shared else columns[path.column], path.steps[shared:])
            for origins in parents[shared:]:
                values = values if origins is None else values.take(origins)
            picked.append(values)
        return pa.record_batch(picked, names=[f"c{at}" for at in range(len(picked))])


def _dotted(column: str, steps: Steps) -> str:
    return folded(".".join([column, *filter(None, steps)]))


def leaves(kind: pa.DataType, steps: Steps = ()) -> Iterator[tuple[Steps, pa.DataType]]:
    if pa.types.is_struct(kind):
        for field in kind:
            yield from leaves(field.type, (*steps, field.name))
    elif pa.types.is_list(kind):
        yield from leaves(kind.value_type, (*steps, None))
    elif any(steps):
        yield steps, kind


def _arrays_of(path: _Path) -> _Path:
    """The path as far as the elements of its last array."""
    return _Path(path.column, path.steps[: len(path.steps) - [*reversed(path.steps), None].index(None)])


def _picked(values: pa.Array, steps: Steps) -> pa.Array:
    if not steps:
        return values
    if steps[0] is None:
        return with_values(values, _picked(values.flatten(), steps[1:]))
    return _picked(pc.struct_field(values, [steps[0]]), steps[1:])


def _elements(lists: pa.ListArray) -> tuple[pa.Array, np.ndarray]:
    """The elements and their rows. A list with none gives a null, so that its row counts as skipped."""
    lengths = lengths_of(lists)
    origins = np.repeat(np.arange(len(lists)), np.maximum(lengths, 1))
    present = lengths[origins] > 0
    return lists.flatten().take(pa.array(np.cumsum(present) - 1, mask=~present)), origins
