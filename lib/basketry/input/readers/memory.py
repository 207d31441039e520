"""Data that is in memory already, as a table: lists, pandas, Polars, Arrow, NumPy and SciPy."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from basketry.core.arrays import offsets_of
from basketry.engine import Engine, Stream
from basketry.engine.arrow_types import conformed_batch, is_list, simple_type, text_if_null
from basketry.engine.table import Table, as_sample
from basketry.errors import InputError
from basketry.input.readers.python_lists import NOT_LISTS, arrow_lists, arrow_values, lists_at
from basketry.input.table import INNER, own_columns
from basketry.options import InputOptions

_BATCH_BYTES = 2**24


def memory_table(data: Any, columns: Sequence[Any] | None = None) -> Table:
    """`columns` names the items of a matrix."""
    if hasattr(data, "sparkSession"):
        raise InputError("This is a Spark DataFrame. Use basketry.mine for it.")
    if hasattr(data, "tocsr"):
        return _Matrix(_from_sparse(data.tocsr(), columns))
    if isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf":
        if data.dtype == bool or columns is not None:
            return _Matrix(_from_marks(data, columns))
        return _Numbers(data)
    if columns is not None:
        raise InputError("columns= names the items of a NumPy or SciPy matrix, and this input is not one.")
    if hasattr(data, "collect_schema"):
        data = data.lazy().collect()
    if hasattr(data, "iloc"):
        return _from_pandas(data) if data.ndim == 2 else _baskets(_from_series(data))
    if hasattr(data, "to_arrow"):
        data = data.to_arrow()
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return _baskets(data)
    if isinstance(data, pa.Table | pa.RecordBatch) or hasattr(data, "__arrow_c_stream__"):
        return _from_stream(data)
    return _baskets(arrow_lists(data))


class MemoryTable(Table):
    name = "The input"

    def __init__(self, rows: pa.Table) -> None:
        if not len(rows):
            raise InputError("The input has no baskets.")
        self._rows = rows
        self.schema = pa.schema(each.with_type(simple_type(each.type, text_if_null)) for each in rows.schema)

    def with_layout(self, options: InputOptions) -> tuple[Table, InputOptions]:
        """The table and the options, with what the container itself says of the layout."""
        is_marks = all(pa.types.is_boolean(self.type_of(at)) for at in own_columns(self))
        unsaid = not (options.layout or options.item or options.items)
        return self, replace(options, layout="one-hot") if is_marks and unsaid else options

    def read(self, engine: Engine, columns: Sequence[int], every: bool = False) -> Stream[pa.RecordBatch]:
        rows = self._rows.select(columns)
        size = sum(map(_nbytes, rows.columns))
        tasks = engine.task_count(size)
        step = math.ceil(len(rows) / tasks / math.ceil((size + 1) / tasks / _BATCH_BYTES))
        slices = [rows.slice(start, step) for start in range(0, len(rows), step)]
        batches = partial(_batches, self.schema_of(columns), self.encoded_among(columns))
        return engine.deal(slices, [size * len(each) // len(rows) for each in slices]).flat_map(batches)

    def sample(self, column: int) -> list[str]:
        return as_sample(self._rows[column])


class _Matrix(MemoryTable):
    """A matrix of marks, whose rows are lists already."""

    def __init__(self, lists: pa.Array) -> None:
        super().__init__(pa.table([lists], ["items"]))

    def with_layout(self, options: InputOptions) -> tuple[Table, InputOptions]:
        return self, replace(options, layout=None) if options.layout == "one-hot" else options


class _Numbers(MemoryTable):
    """A matrix of numbers, which are items unless the layout is one-hot."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix = matrix
        offsets = np.arange(len(matrix) + 1) * matrix.shape[1]
        super().__init__(
            pa.table([lists_at(offsets, pa.array(np.asanyarray(matrix).reshape(-1)))], ["items"])
        )

    def with_layout(self, options: InputOptions) -> tuple[Table, InputOptions]:
        if options.layout == "one-hot":
            return _Matrix(_from_marks(self._matrix, None)).with_layout(options)
        first = self._matrix[:1000]
        if not options.layout and first.shape[1] > 2 and np.isin(first[first == first], (0, 1)).all():
            raise InputError(
                "The matrix holds only 0 and 1, which may be marks or the items themselves.",
                {"layout": "one-hot"},
                {"layout": "list"},
            )
        return self, options


def _nbytes(column: pa.ChunkedArray) -> int:
    try:
        return int(column.nbytes)
    except pa.ArrowTypeError:  # Older releases cannot weigh a slice of Polars' text.
        return int(column.get_total_buffer_size())


def _batches(schema: pa.Schema, encoded: list[int], rows: pa.Table) -> list[pa.RecordBatch]:
    return [conformed_batch(batch.columns, schema, encoded) for batch in rows.to_batches()]


def _baskets(lists: pa.Array | pa.ChunkedArray) -> Table:
    if len(lists) and not is_list(lists.type):
        raise InputError(NOT_LISTS)
    return MemoryTable(pa.table([lists], ["items"]))


def _from_stream(data: Any) -> Table:
    with suppress(pa.ArrowInvalid):
        return MemoryTable(pa.table(data))
    # The stream of a single column is not a table's.
    return _baskets(pa.chunked_array(data))


def _from_pandas(frame: Any) -> Table:
    columns = [_from_series(frame.iloc[:, at]) for at in range(frame.shape[1])]
    fields = [pa.field(str(name), each.type) for name, each in zip(frame.columns, columns, strict=True)]
    # A named index can be asked for, but it is no item of a one-hot table.
    for name in frame.index.names:
        if name is not None and name not in frame.columns:
            columns.append(_from_series(frame.index.get_level_values(name)))
            fields.append(pa.field(str(name), columns[-1].type, metadata=INNER))
    return MemoryTable(pa.table(columns, schema=pa.schema(fields)))


def _from_series(series: Any) -> pa.Array | pa.ChunkedArray:
    series = series.sparse.to_dense() if hasattr(series, "sparse") else series
    if series.dtype != object:
        with suppress(pa.ArrowException):
            return pa.array(series, from_pandas=True)
    return arrow_values(series.to_numpy(dtype=object), np.asarray(series.isna()))


def _from_marks(matrix: np.ndarray, columns: Sequence[Any] | None) -> pa.Array:
    marks = np.asarray(np.ma.filled(matrix, 0))
    marks = marks if marks.dtype == bool else marks > 0
    return _named(offsets_of(marks.sum(axis=1)), np.nonzero(marks)[1], columns, marks.shape[1])


def _from_sparse(matrix: Any, columns: Sequence[Any] | None) -> pa.Array:
    offsets, indices = matrix.indptr, matrix.indices
    if not (present := matrix.data > 0).all():
        offsets, indices = offsets_of(present)[offsets], indices[present]
    return _named(offsets, indices, columns, matrix.shape[1])


def _named(offsets: np.ndarray, indices: np.ndarray, columns: Sequence[Any] | None, width: int) -> pa.Array:
    names = pa.array(np.arange(width)) if columns is None else arrow_lists([list(columns)]).flatten()
    if len(names) != width:
        raise InputError(f"The matrix has {width:,} columns, and columns= has {len(names):,} names.")
    names = names.cast(simple_type(names.type, text_if_null))
    return lists_at(offsets, pa.DictionaryArray.from_arrays(indices, names, safe=False))
