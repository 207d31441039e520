"""Bringing together the rows of a long table that belong to one basket."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text, offsets_of, with_one_zero


def grouped(keys: Sequence[pa.Array]) -> tuple[np.ndarray, np.ndarray]:
    """An order of the rows that puts equal keys side by side, and the offsets of those runs."""
    numbers = _numbered(keys[0])
    for key in map(_numbered, keys[1:]):
        numbers = _numbered(pa.array(numbers.astype(np.int64) * (int(key.max(initial=0)) + 1) + key))
    return np.argsort(numbers, kind="stable"), offsets_of(np.bincount(numbers))


def has_values(column: pa.Array) -> np.ndarray:
    """Which cells are not null, NaN or blank."""
    if pa.types.is_dictionary(column.type):
        return np.append(has_values(column.dictionary), False)[np.asarray(column.indices.fill_null(-1))]
    absent = pc.is_null(column, nan_is_null=True)
    if is_text(column.type):
        absent = pc.or_kleene(absent, pc.equal(pc.utf8_ltrim(column, " "), ""))
    return ~absent.to_numpy(zero_copy_only=False)


def _numbered(column: pa.Array) -> np.ndarray:
    """Numbers the different values from 0, in the order in which they first occur."""
    values = column.indices if pa.types.is_dictionary(column.type) else with_one_zero(column)
    return np.asarray(pc.dictionary_encode(values, "encode").indices)
