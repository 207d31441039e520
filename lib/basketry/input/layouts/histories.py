"""The layouts in which a row is a customer's whole history.

Such a Source has `times` beside `items`: a list with the time of each entry, as int64 or float64. Entries
with one time are a step, and may stand in any order. Without a `time_field`, the steps are numbered.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of, stored_values
from basketry.core.items.labels import is_blank
from basketry.engine import Engine
from basketry.engine.arrow_types import lengths_of
from basketry.errors import InputError
from basketry.input.source import Source
from basketry.input.table import find


def histories_of(engine: Engine, baskets: Source, customer: str | None, layout: str | None) -> Source:
    """Each customer's baskets together. Without customers and times, a basket's items in their order."""
    if baskets.has_histories:
        return baskets
    if customer and baskets.time_field and baskets.table:
        customer_type = baskets.table.type_of(find(baskets.table, customer))
        return by_customer(engine, baskets, customer_type, layout == "long")
    if customer or layout not in ("lines", "list"):
        raise InputError(
            "Sequences in a table need both --customer COLUMN and --time COLUMN. If each row is a list of "
            "all of one customer's items, in their order, give only --items."
        )
    return replace(baskets, batches=baskets.batches.map(_one_item_to_a_step), has_histories=True)


def by_customer(engine: Engine, baskets: Source, customer_type: pa.DataType, is_long: bool) -> Source:
    """From baskets with a `customer` and a `time`. In a long table, each of their items was a row."""
    assert baskets.time_field is not None
    lists = [
        ("items", pa.list_(baskets.item_type)),
        ("times", pa.list_(number_type(baskets.time_field.type))),
    ]
    schema = pa.schema(
        [*lists, ("skipped", pa.int64()), ("baskets", pa.int64()), ("customer", customer_type)]
    )
    grouped = engine.group(baskets.batches.map(partial(_dated, is_long)), schema, ["customer"])
    return replace(baskets, batches=grouped.map(_with_empty_histories), key_fields=(), has_histories=True)


def number_type(time_type: pa.DataType) -> pa.DataType:
    return pa.float64() if pa.types.is_floating(time_type) else pa.int64()


def as_numbers(times: pa.Array) -> pa.Array:
    """Dates as days, and timestamps as microseconds."""
    times = times.view(pa.int32()) if pa.types.is_date(times.type) else times
    return times.cast(number_type(times.type)).fill_null(0)


def of_steps(rows: pa.RecordBatch) -> pa.RecordBatch:
    """From rows whose `items` are lists of steps. A step that is null or empty is none."""
    steps = rows["items"].flatten()
    lengths = lengths_of(steps)
    ends, times = (
        offsets_of(lengths)[offsets_of(lengths_of(rows["items"]))],
        np.repeat(np.cumsum(lengths > 0), lengths),
    )
    return _with(rows, history_lists(ends, steps.flatten(), times, rows["items"].is_null()))


def history_lists(
    ends: np.ndarray, items: pa.Array, times: np.ndarray, no_one: pa.Array
) -> dict[str, pa.Array]:
    offsets, mask = pa.array(ends, pa.int32()), no_one if no_one.true_count else None
    lists = {"items": items, "times": pa.array(times)}
    return {name: pa.ListArray.from_arrays(offsets, values, mask=mask) for name, values in lists.items()}


def _one_item_to_a_step(rows: pa.RecordBatch) -> pa.RecordBatch:
    items = rows["items"].flatten()
    blank = is_blank(stored_values(items))
    blank = blank.take(items.indices).fill_null(True) if pa.types.is_dictionary(items.type) else blank
    times = np.cumsum(~blank.to_numpy(zero_copy_only=False))
    lists = history_lists(offsets_of(lengths_of(rows["items"])), items, times, rows["items"].is_null())
    return _with(rows, lists)


def _with(rows: pa.RecordBatch, columns: dict[str, pa.Array]) -> pa.RecordBatch:
    return pa.record_batch(dict(zip(rows.schema.names, rows.columns, strict=True)) | columns)


def _dated(is_long: bool, baskets: pa.RecordBatch) -> pa.RecordBatch:
    """Give each item its basket's time. A basket with no customer or time is counted as skipped rows."""
    items, time, lengths = baskets["items"], baskets["time"], lengths_of(baskets["items"])
    is_there = items.is_valid().to_numpy(zero_copy_only=False)
    lacks = pc.or_(is_blank(baskets["customer"]), time.is_null()).to_numpy(zero_copy_only=False) & is_there
    skipped = baskets["skipped"].to_numpy() if "skipped" in baskets.schema.names else ~is_there
    skipped = skipped + lacks * (lengths if is_long else 1)
    values = items.flatten().filter(np.repeat(~lacks, lengths)) if lacks.any() else items.flatten()
    lengths = lengths * ~lacks
    times = np.repeat(as_numbers(time).to_numpy(), lengths)
    lists = history_lists(offsets_of(lengths), values, times, pa.array(lengths == 0))
    counts = {"skipped": skipped.astype(np.int64), "baskets": (is_there & ~lacks).astype(np.int64)}
    return pa.record_batch({**lists, **counts, "customer": baskets["customer"]})


def _with_empty_histories(rows: pa.RecordBatch) -> pa.RecordBatch:
    """Grouping leaves an empty list null, but whoever has only empty baskets is a customer."""
    ends, no_one = offsets_of(lengths_of(rows["items"])), pc.equal(rows["baskets"], 0)
    lists = history_lists(ends, rows["items"].flatten(), rows["times"].flatten().to_numpy(), no_one)
    return pa.record_batch({**lists, "skipped": rows["skipped"], "customer": rows["customer"]})
