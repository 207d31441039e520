"""Showing items by their names."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.results.kind import Facts, TableKind
from basketry.store.readable import Readable


def item_names(items: pa.Array | pa.ChunkedArray, labels: pa.Table | None) -> pa.Array:
    """Items, or lists of items, as people read them: by label, and as `tea (17)` where two would look alike.

    All of `labels` (item, label) is compared, so an item has the same name in every row and table.
    """
    if labels is None:
        return labelled(items, None)
    labels = labels.filter(labels["label"].is_valid())
    ids, names = (labelled(labels[column], None) for column in ("item", "label"))
    shown = pc.unique(leaves(labelled(items, None)))
    bare_ids = shown.filter(pc.invert(pc.is_in(shown, ids))).drop_null()
    looks = pc.replace_substring_regex(pa.concat_arrays([names, bare_ids]), r"[\s\pZ]+", " ")
    look = np.asarray(pc.utf8_trim_whitespace(looks).dictionary_encode().indices)
    alike = np.bincount(look)[look[: len(names)]] > 1
    names = pc.if_else(alike, pc.binary_join_element_wise(names, " (", ids, ")", ""), names)
    return labelled(items, pa.table({"item": ids, "label": names}))


def joined_names(names: pa.Array) -> pa.Array:
    """Each list of names as one text, `gin + limes`, and each list of those as `cot → mattress + sheets`.

    A name with such a plus or arrow of its own is quoted.
    """
    if not pa.types.is_list(names.type):
        return names
    if pa.types.is_list(names.type.value_type):
        return pc.binary_join(with_values(names, joined_names(names.flatten())), " → ")
    quoted = pc.replace_substring_regex(names.flatten(), r"(?s)^(.* [+→] .*)$", r'"\1"')
    return pc.binary_join(with_values(names, quoted), " + ")


def leaves(values: pa.Array) -> pa.Array:
    """The plain values in lists of any depth."""
    return leaves(values.flatten()) if pa.types.is_list(values.type) else values


def labelled(items: pa.Array | pa.ChunkedArray, labels: pa.Table | None) -> pa.Array:
    """Items, or lists of items, as text for programs: the label where there is one, else the id."""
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


def named_rows(rows: pa.Table, labels: pa.Table | None, kind: TableKind, manifest: Facts) -> pa.Table:
    """The rows of a result with `item_names` in place of their items."""
    have_labels = kind.labelled_columns(manifest)
    for at, name in enumerate(rows.column_names):
        if name in kind.item_columns:
            rows = rows.set_column(at, name, item_names(rows[name], labels if name in have_labels else None))
    return rows


class Annotator:
    """Puts labels beside a batch's items, and a column that says so if the result is approximate."""

    def __init__(self, result: Readable, kind: TableKind) -> None:
        self._labels = result.table("labels") if result.has("labels") and not kind.stored_labels else None
        self._exact = result.manifest.get("exact", True)
        self._labelled = kind.labelled_columns(result.manifest)

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = []
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            columns.append((name, column))
            if self._labels is not None and name in self._labelled:
                suffix = "labels" if pa.types.is_list(column.type) else "label"
                columns.append((f"{name}_{suffix}", labelled(column, self._labels)))
        if not self._exact:
            columns.append(("approximate", pa.repeat(True, len(batch))))
        return pa.record_batch([column for _, column in columns], [name for name, _ in columns])
