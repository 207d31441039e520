"""Baskets that are in memory already: lists, pandas, Polars, Arrow, NumPy and SciPy."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text, offsets_of
from basketry.core.items.grouping import compacted, merged, runs
from basketry.engine.threads import Threads
from basketry.errors import InputError
from basketry.options import InputOptions

_ROWS_PER_BATCH = 2**20
_PRESENT, _ABSENT = ("true", "t", "yes", "y", "x"), ("false", "f", "no", "n", "")


def to_lists(
    data: Any, reading: InputOptions, threads: Threads, columns: Sequence[Any] | None = None
) -> pa.ChunkedArray:
    """A list of items for each basket. `columns` names the columns of a matrix."""
    try:
        if hasattr(data, "tocsr"):
            return _from_sparse(data, columns)
        if (
            isinstance(data, np.ndarray)
            and data.ndim == 2
            and (data.dtype == bool or reading.layout == "one-hot")
        ):
            return _from_marks(data != 0, _names(columns, data.shape[1]))
        if hasattr(data, "columns"):
            return _from_table(_arrow_table(data), reading, threads)
        return _from_column(_arrow_column(data), "The input")
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError) as error:
        raise InputError(
            f"Each basket must be a list of items, all of one type. Arrow says: {error}"
        ) from error


def _arrow_table(data: Any) -> pa.Table:
    if hasattr(data, "sparkSession"):
        raise InputError("This is a Spark DataFrame. Use basketry.mine for it.")
    if hasattr(data, "iloc"):
        dense = (data.iloc[:, at] for at in range(data.shape[1]))
        columns = [
            _arrow_column(each.sparse.to_dense() if hasattr(each, "sparse") else each) for each in dense
        ]
        return pa.table(columns, list(map(str, data.columns)))
    return data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)


def _arrow_column(data: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return data
    if hasattr(data, "to_arrow"):
        return data.to_arrow()
    if hasattr(data, "iloc"):
        return pa.array(data, from_pandas=True)
    if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
        raise InputError(
            "Give a list of baskets, a table or a sparse matrix. To read files, use basketry.mine."
        )
    baskets = data if isinstance(data, list) else list(data)
    kinds = set(map(type, baskets)) - {type(None)}
    if any(issubclass(kind, str | bytes) or not issubclass(kind, Iterable) for kind in kinds):
        raise InputError(_NOT_LISTS.format("The input"))
    if not kinds <= {list, tuple}:
        baskets = [None if basket is None else list(basket) for basket in baskets]
    return pa.array(baskets, _evident_type(baskets), from_pandas=True)


def _evident_type(baskets: list[Any]) -> pa.DataType | None:
    """The type of lists of text or of integers. Naming it spares Arrow a slow pass over every item."""
    first = next(itertools.chain.from_iterable(filter(None, baskets)), None)
    if type(first) is int:
        # Arrow would cut 1.5 down to an integer. A sum is the quickest way to see that there is no such item.
        with suppress(TypeError):
            return pa.list_(pa.int64()) if type(sum(map(sum, baskets))) is int else None
    return pa.list_(pa.string()) if isinstance(first, str) else None


_NOT_LISTS = (
    "{} has plain values where baskets should be. A basket is a list of items: "
    'split text first, as in [line.split(",") for line in lines].'
)


def _from_column(column: pa.Array | pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    if not column.type.num_fields or pa.types.is_struct(column.type):
        raise InputError(_NOT_LISTS.format(name) if len(column) else "The input has no baskets.")
    item_type = column.type.value_type
    if pa.types.is_nested(item_type):
        raise InputError(
            f"{name} has items of type {item_type}. Items must be plain values, such as text or numbers."
        )
    column = column.cast(pa.list_(pa.string())) if pa.types.is_null(item_type) else column
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _from_table(table: pa.Table, reading: InputOptions, threads: Threads) -> pa.ChunkedArray:
    if reading.item:
        if not reading.basket:
            raise InputError("A table with one item on each row needs both basket= and item=.")
        return _from_rows(
            [_column(table, name) for name in reading.basket], _column(table, reading.item), threads
        )
    if reading.items:
        column = _column(table, reading.items)
        return (
            _from_cells(column, reading.separator or ",")
            if is_text(column.type)
            else _from_column(column, reading.items)
        )
    arrays = [field.name for field in table.schema if hasattr(field.type, "value_field")]
    if reading.layout == "one-hot" or all(map(pa.types.is_boolean, table.schema.types)):
        keys = [name.strip().casefold() for name in reading.basket]
        for name in reading.basket:
            _column(table, name)
        names = [name for name in table.column_names if name.strip().casefold() not in keys]
        marks = np.array([_marks(table[name], name) for name in names], bool).reshape(len(names), len(table))
        return _from_marks(marks.T, pa.array(names, pa.string()))
    if len(arrays) == 1:
        return _from_column(table[arrays[0]], arrays[0])
    raise InputError(
        f"Say how the table holds its baskets: basket= and item=, items=, or layout='one-hot'. "
        f"Its columns are: {', '.join(table.column_names)}."
    )


def _column(table: pa.Table, name: str) -> pa.ChunkedArray:
    close = [each for each in table.column_names if each.strip().casefold() == name.strip().casefold()]
    if name not in close and len(close) != 1:
        raise InputError(f"There is no column {name!r}. The columns are: {', '.join(table.column_names)}.")
    column = table[name if name in close else close[0]]
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _from_rows(keys: list[pa.ChunkedArray], items: pa.ChunkedArray, threads: Threads) -> pa.ChunkedArray:
    def baskets_of(rows: pa.RecordBatch) -> pa.RecordBatch:
        return compacted(runs(rows[0], dict(zip(rows.schema.names[1:], rows.columns[1:], strict=True)), {}))

    table = pa.table([items, *keys], [f"column{at}" for at in range(1 + len(keys))])
    if not len(table) or any(map(pa.types.is_null, table.schema.types)):
        raise InputError("The input has no baskets.")
    return pa.chunked_array([merged(threads.map(baskets_of, table.to_batches(_ROWS_PER_BATCH)))["items"]])


def _from_cells(cells: pa.ChunkedArray, separator: str) -> pa.ChunkedArray:
    cells = cells.combine_chunks()
    blank = pc.equal(pc.utf8_trim(cells, separator + " \t"), "")
    lists = pc.split_pattern(cells.filter(pc.invert(blank)), separator)
    return _lists(offsets_of(np.asarray(lists.value_lengths())), pc.utf8_trim_whitespace(lists.flatten()))


def _marks(column: pa.ChunkedArray, name: str) -> np.ndarray:
    if is_text(column.type):
        words = pc.utf8_lower(pc.utf8_trim_whitespace(column))
        column = pc.if_else(
            pc.is_in(words, pa.array(_PRESENT)),
            "1",
            pc.if_else(pc.is_in(words, pa.array(_ABSENT)), "0", words),
        )
    try:
        return column.cast(pa.float64(), safe=False).to_numpy() > 0
    except pa.ArrowException:
        raise InputError(
            f"The column {name!r} is not 0/1, true/false or quantities. If it is a key, name it in basket=."
        ) from None


def _from_marks(marks: np.ndarray, names: pa.Array) -> pa.ChunkedArray:
    columns = np.nonzero(marks)[1].astype(np.int32)
    return _lists(offsets_of(marks.sum(axis=1)), pa.DictionaryArray.from_arrays(columns, names, safe=False))


def _from_sparse(matrix: Any, columns: Sequence[Any] | None) -> pa.ChunkedArray:
    matrix = matrix.tocsr()
    if not (present := matrix.data > 0).all():
        offsets, indices = offsets_of(present)[matrix.indptr], matrix.indices[present]
    else:
        offsets, indices = matrix.indptr, matrix.indices
    return _lists(
        offsets, pa.DictionaryArray.from_arrays(indices, _names(columns, matrix.shape[1]), safe=False)
    )


def _names(columns: Sequence[Any] | None, width: int) -> pa.Array:
    names = pa.array(np.arange(width) if columns is None else columns)
    if len(names) != width:
        raise InputError(f"The matrix has {width:,} columns, and columns= has {len(names):,} names.")
    return names


def _lists(offsets: np.ndarray, values: pa.Array) -> pa.ChunkedArray:
    return pa.chunked_array([pa.LargeListArray.from_arrays(offsets.astype(np.int64), values)])
