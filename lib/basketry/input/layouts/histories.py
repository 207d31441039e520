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


def histories_of(engine: Engine, baskets: Source, customer: str | None) -> Source:
    """Each customer's baskets together. Without customers and times, a basket's items in their order."""
    if baskets.time_field is None or baskets.table is None or customer is None:
        if customer or baskets.description["layout"] not in ("lines", "list"):
            raise InputError(
                "Sequences in a table need both --customer COLUMN and --time COLUMN. If each row is a list "
                "of all of one customer's items, in their order, give only --items."
            )
        return replace(baskets, batches=baskets.batches.map(_one_item_to_a_step))
    customer_type = baskets.table.type_of(find(baskets.table, customer))
    time_type = pa.float64() if pa.types.is_floating(baskets.time_field.type) else pa.int64()
    lists = [("items", pa.list_(baskets.item_type)), ("times", pa.list_(time_type))]
    schema = pa.schema(
        [*lists, ("skipped", pa.int64()), ("baskets", pa.int64()), ("customer", customer_type)]
    )
    dated = baskets.batches.map(partial(_dated, baskets.description["layout"] == "long", time_type))
    return replace(baskets, batches=engine.group(dated, schema, ["customer"]).map(_with_empty_histories))


def of_steps(rows: pa.ListArray) -> dict[str, pa.Array]:
    """`items` and `times` from lists of steps. A step that is null or empty is none."""
    steps = rows.flatten()
    lengths = lengths_of(steps)
    ends = offsets_of(lengths)[offsets_of(lengths_of(rows))]
    return history_lists(ends, steps.flatten(), np.repeat(np.cumsum(lengths > 0), lengths), rows.is_null())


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
    return pa.record_batch(dict(zip(rows.schema.names, rows.columns, strict=True)) | lists)


def _dated(is_long: bool, time_type: pa.DataType, baskets: pa.RecordBatch) -> pa.RecordBatch:
    """Give each item its basket's time. A basket with no customer or time is counted as skipped rows."""
    items, time, lengths = baskets["items"], baskets["time"], lengths_of(baskets["items"])
    is_there = items.is_valid().to_numpy(zero_copy_only=False)
    lacks = pc.or_(is_blank(baskets["customer"]), time.is_null()).to_numpy(zero_copy_only=False) & is_there
    skipped = baskets["skipped"].to_numpy() if "skipped" in baskets.schema.names else ~is_there
    skipped = skipped + lacks * (lengths if is_long else 1)
    values = items.flatten().filter(np.repeat(~lacks, lengths)) if lacks.any() else items.flatten()
    numbers = time.view(pa.int32()).cast(time_type) if pa.types.is_date(time.type) else time.view(time_type)
    lengths = lengths * ~lacks
    times = np.repeat(numbers.fill_null(0).to_numpy(), lengths)
    lists = history_lists(offsets_of(lengths), values, times, pa.array(lengths == 0))
    counts = {"skipped": skipped.astype(np.int64), "baskets": (is_there & ~lacks).astype(np.int64)}
    return pa.record_batch({**lists, **counts, "customer": baskets["customer"]})


def _with_empty_histories(rows: pa.RecordBatch) -> pa.RecordBatch:
    """Grouping leaves an empty list null, but whoever has only empty baskets is a customer."""
    ends, no_one = offsets_of(lengths_of(rows["items"])), pc.equal(rows["baskets"], 0)
    lists = history_lists(ends, rows["items"].flatten(), rows["times"].flatten().to_numpy(), no_one)
    return pa.record_batch({**lists, "skipped": rows["skipped"], "customer": rows["customer"]})
