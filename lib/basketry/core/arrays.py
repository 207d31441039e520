"""Small things about Arrow and NumPy arrays. They need no Numba, so input is checked before that loads."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NO_ITEM = -1


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def list_keys(offsets: np.ndarray, numbers: np.ndarray) -> pa.Array:
    """A byte string for each list of non-negative int32s. They compare as the lists do."""
    buffers = [None, pa.py_buffer(offsets * 4), pa.py_buffer(numbers.astype(">i4"))]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def is_text(item_type: pa.DataType) -> bool:
    return bool(pa.types.is_string(item_type) or pa.types.is_large_string(item_type))


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The type without the choices that only Arrow makes."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(plain_type(kind.value_type))
    return pa.string() if str(kind) in ("large_string", "string_view") else kind


def with_one_zero(values: pa.Array) -> pa.Array:
    """Turn -0.0 into 0.0, which Arrow's hash tables would tell apart."""
    return pc.add(values, pa.scalar(0, values.type)) if pa.types.is_floating(values.type) else values


def stored_values(column: pa.Array) -> pa.Array:
    """The dictionary of a column that has one, and otherwise the column."""
    return column.dictionary if pa.types.is_dictionary(column.type) else column


def text_bytes(cells: pa.StringArray) -> np.ndarray:
    """All the cells' bytes, end to end. A look at them is far quicker than a look at each cell."""
    _, offsets, data = cells.buffers()
    if not len(cells) or data is None:
        return np.empty(0, np.uint8)
    ends = np.frombuffer(offsets, np.int32)
    return np.frombuffer(data, np.uint8)[ends[cells.offset] : ends[cells.offset + len(cells)]]
