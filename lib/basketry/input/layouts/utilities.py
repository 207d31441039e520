"""SPMF's utility files. A line is `items:total:values`, and may end in `:period`."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of
from basketry.errors import InputError
from basketry.input.layouts.lines import Lines, line_rows, named
from basketry.input.plan import ReadPlan
from basketry.input.readers.text.text import Text
from basketry.input.source import Source

_NUMBERS = r"(?: *[-+]?(?:\d{1,30}\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?(?: +|$))+"
_SHOWN = 200


def utilities_source(text: Text, plan: ReadPlan, keys: bool) -> Source:
    key_fields = (pa.field("cart", pa.string()),) if keys else ()
    baskets = line_rows(text, plan).map(partial(_baskets, keys))
    return Source(baskets, pa.string(), from_text=True, key_fields=key_fields)


def _baskets(keys: bool, read: Lines) -> pa.RecordBatch:
    """The total is not used: with losses, files differ in whether it counts them."""
    is_basket = read.rows.is_valid()
    lines = pc.binary_join(read.rows.filter(is_basket), " ")
    parts = pc.split_pattern(lines, ":")
    _require(np.isin(parts.value_lengths(), (3, 4)), lines, read.origin, "is not items:total:values")
    items, amounts = (pc.utf8_trim_whitespace(pc.list_element(parts, at)) for at in (0, 2))
    are_numbers = np.asarray(pc.match_substring_regex(amounts, f"^{_NUMBERS}$"))
    _require(are_numbers, lines, read.origin, "has a value that is no finite number")
    item_lists, values = pc.ascii_split_whitespace(items), pc.ascii_split_whitespace(amounts)
    sizes = np.asarray(item_lists.value_lengths())
    _require(sizes == np.asarray(values.value_lengths()), lines, read.origin, "needs one value for each item")

    # Blank lines and comments stay, as nulls, so that they are counted as skipped.
    lengths = np.zeros(len(is_basket), np.int32)
    lengths[np.asarray(is_basket)] = sizes
    lists = partial(pa.ListArray.from_arrays, offsets_of(lengths).astype(np.int32), mask=read.rows.is_null())
    codes = lists(item_lists.flatten())
    columns = {"items": named(codes, read.names), "values": lists(values.flatten().cast(pa.float64()))}
    return pa.record_batch(columns | ({"key_0": pc.binary_join(codes, " ")} if keys else {}))


def _require(holds: np.ndarray, lines: pa.Array, origin: str, fault: str) -> None:
    if not holds.all():
        line = lines[int(holds.argmin())].as_py()
        raise InputError(
            f"{origin} is a utility file in SPMF's format, but the line {line[:_SHOWN]!r} {fault}."
        )
