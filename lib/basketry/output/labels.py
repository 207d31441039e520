"""Showing items by their names."""

import pyarrow as pa
import pyarrow.compute as pc


def labelled(items: pa.Array | pa.ChunkedArray, labels: pa.Table | None) -> pa.Array:
    """Items, or lists of items, as text: the label where `labels` (item, label) has one, else the id."""
    if isinstance(items, pa.ChunkedArray):
        items = items.combine_chunks()
    if pa.types.is_list(items.type) or pa.types.is_large_list(items.type):
        return with_values(items, labelled(items.flatten(), labels))
    ids = as_text(items)
    if labels is None:
        return ids
    positions = pc.index_in(ids, value_set=as_text(labels["item"].combine_chunks()))
    return pc.coalesce(as_text(labels["label"].combine_chunks()).take(positions), ids)


def as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_binary(values.type):
        return pa.array([None if value is None else value.hex() for value in values.to_pylist()], pa.string())
    return values.cast(pa.string())


def with_values(lists: pa.Array, values: pa.Array) -> pa.Array:
    """Lists of the same lengths, filled with `values` in place of `lists.flatten()`."""
    ends = pc.cumulative_sum(pc.list_value_length(lists).fill_null(0).cast(pa.int32()))
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), ends])
    return pa.ListArray.from_arrays(offsets, values, mask=lists.is_null())


def with_labels(batch: pa.RecordBatch, labels: pa.Table) -> pa.RecordBatch:
    """Suggestions, with the names of their items beside the ids."""
    named = [labelled(batch[name], labels) for name in ("item", "antecedent")]
    return pa.RecordBatch.from_arrays(
        [*batch.columns, *named], [*batch.schema.names, "label", "antecedent_labels"]
    )
