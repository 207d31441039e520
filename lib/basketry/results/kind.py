"""What there is to know about one kind of result table."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance import LEVEL
from basketry.core.ordering import streamed
from basketry.results.columns import Column

Facts = Mapping[str, Any]


class TableKind(ABC):
    """A kind of table: its columns, its two orders, and how to say a row in words.

    Programs get one order, which is stable between releases. People get another, with the best rows first.
    Both take the result's manifest, and must choose the same first rows from any cut into batches.
    """

    name: str
    # What people call these rows, as on a workbook's tab.
    title: str
    # In the order of a workbook. A table need not have them all, and may have the user's own besides.
    columns: Mapping[str, Column]
    # The columns that a terminal or a notebook shows. With none, a summary shows no rows.
    brief: tuple[str, ...] = ()
    # The tables that a summary shows before this one.
    shown_after: tuple[str, ...] = ()
    # What `freq` counts. The manifest has their number under this key.
    unit = "baskets"
    # What the least count, which takes the place of the braces, leaves out.
    under_threshold = "whatever is in fewer than {:,} baskets"
    # The order for people, as a sentence.
    order: str
    # Where the table stores the labels of its items, the name of each such column by that of its ids.
    stored_labels: Mapping[str, str] = {}

    def has_mirrors(self, manifest: Facts) -> bool:
        """Whether a pair may have two rows, one for each way round. If so, a sorted table lists it once."""
        return False

    @abstractmethod
    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        """The first `limit` rows, or all. With `sort`, the highest of that column come first."""

    def for_people(self, rows: pa.Table, manifest: Facts, limit: int | None = None) -> pa.Table:
        return self.for_programs(rows, manifest, None, limit)

    @abstractmethod
    def in_words(self, row: Facts) -> str:
        """One row as a sentence. Its items are already joined into text."""

    def leading(
        self, batches: Iterable[pa.RecordBatch], manifest: Facts, limit: int | None
    ) -> pa.Table | None:
        """The first rows for people, without holding the others. None if there are no batches."""
        return streamed(batches, limit, lambda rows: self.for_people(rows, manifest, limit))

    @property
    def item_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.style.is_items]

    @property
    def figures(self) -> list[str]:
        """The columns of numbers, which stand to the right."""
        return [name for name, column in self.columns.items() if column.style.text]

    def labelled_columns(self, manifest: Facts) -> list[str]:
        """The item columns that the result's labels apply to."""
        return self.item_columns


def by_keys(rows: pa.Table, keys: Iterable[str], sort: str | None, limit: int | None) -> pa.Table:
    """The rows by these columns, rising, after `sort`, falling."""
    first = [(sort, "descending")] if sort else []
    order = first + [(name, "ascending") for name in keys]
    sortable = pa.table({name: _sortable(rows[name]) for name, _ in order})
    return rows.take(pc.sort_indices(sortable, sort_keys=order)[:limit])


def _sortable(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow cannot sort lists, such as a cart that has no key but its items."""
    is_list = pa.types.is_list(column.type) or pa.types.is_large_list(column.type)
    if is_list and pa.types.is_list(column.type.value_type):
        steps = column.combine_chunks()
        return _sortable(pa.ListArray.from_arrays(steps.offsets, _sortable(steps.values)))
    return pc.binary_join(column.cast(pa.list_(pa.string())), "\0") if is_list else column


def clear_first(rows: pa.Table, score: str, keys: Sequence[str], limit: int | None) -> pa.Table:
    """The rows by `score`, falling, and then by `keys`. Those that could be chance come after the others."""
    # The p-values of format 1, which has no evidence, are too small to clear a row.
    is_clear = rows["p_value"].to_numpy() <= (LEVEL if "evidence" in rows.column_names else 1)
    parts = []
    for part in (rows.filter(is_clear), rows.filter(~is_clear)):
        if limit and limit < len(part):
            scores = part[score].to_numpy()
            part = part.filter(scores >= np.partition(scores, -limit)[-limit])
        parts.append(by_keys(part, keys, score, limit))
    return pa.concat_tables(parts)[:limit]
