"""Giving the rows of itemsets and rules more columns, which are counted in the baskets.

A segment takes part as one more item of its baskets and of its rows.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import offsets_of
from basketry.core.counting.counter import Trie
from basketry.core.index import SetIndex
from basketry.core.items.blocks import Block
from basketry.core.items.labels import LabelCounts, places_in
from basketry.core.items.vocabulary import Vocabulary
from basketry.core.sets import Sets
from basketry.engine import Rows
from basketry.errors import LimitError

# The least that a row takes as a set, with its figure and its place in the trie.
_BYTES_PER_ROW = 32


class SetFigures(NamedTuple):
    """Sets, and what some columns have for each."""

    sets: Sets
    figures: dict[str, np.ndarray]

    @property
    def nbytes(self) -> int:
        return self.sets.nbytes + sum(column.nbytes for column in self.figures.values())


class RowSets(NamedTuple):
    """Turns rows into sets of ids: first the items', and then the segments' in the column `by`."""

    items: pa.Array
    by: str | None
    segments: pa.Array | None

    @staticmethod
    def of_table(itemsets: Rows, items: pa.Array, by: str | None) -> "RowSets":
        """For the segments that a table has."""
        if not by:
            return RowSets(items, None, None)
        found = itemsets.batches.map(lambda rows: rows[by].unique()).collect()
        return RowSets(items, by, pa.chunked_array(found, itemsets.schema.field(by).type).unique())

    def __call__(self, rows: pa.RecordBatch) -> Sets:
        names = [name for name in ("items", "antecedent", "consequent") if name in rows.schema.names]
        owners = [np.asarray(pc.list_parent_indices(rows[name])) for name in names]
        ids = [places_in(rows[name].flatten(), self.items) for name in names]
        if self.by:
            owners.append(np.arange(len(rows)))
            ids.append(len(self.items) + places_in(rows[self.by], self.segments))
        keys = np.sort(np.concatenate(owners) << 32 | np.concatenate(ids))
        return Sets.of_lengths(np.bincount(keys >> 32, minlength=len(rows)), keys.astype(np.int32))

    def labelled(self, sets: Sets) -> tuple[pa.Array, dict[str, Any]]:
        """The way back: the sets' items as lists, and their segments' columns."""
        is_item = sets.items < len(self.items)
        offsets = offsets_of(sets.sums(is_item)).astype(np.int32)
        lists = pa.ListArray.from_arrays(offsets, self.items.take(sets.items[is_item]))
        if self.segments is None:
            return lists, {}
        segments = self.segments.take(sets.items[~is_item] - len(self.items))
        return lists, {str(self.by): segments, "frequent": np.ones(sets.size, bool)}

    def with_segments(self, baskets: Sets, block: Block) -> Sets:
        """The block's baskets, each with its segment as a last item."""
        if not self.by:
            return baskets
        return baskets.take(
            np.arange(baskets.size), add=len(self.items) + block.segments_among(self.segments)
        )

    def collected(self, itemsets: Rows, *columns: str) -> SetFigures:
        """The rows as sets, with their figures of those columns that they have."""
        present = [name for name in columns if name in itemsets.schema.names]
        budget = itemsets.batches.engine.budget
        too_many = LimitError(
            f"Counting the {columns[0]} of {itemsets.size:,} itemsets takes too much memory. Raise "
            "--min-count, or --task-memory on Spark and --memory otherwise. --max-length and --kind closed "
            "also give fewer sets."
        )

        def as_sets(batches: Iterator[pa.RecordBatch]) -> Iterator[SetFigures]:
            nbytes = 0
            for rows in batches:
                part = SetFigures(self(rows), {name: rows[name].to_numpy() for name in present})
                if (nbytes := nbytes + part.nbytes) > budget:
                    raise too_many
                yield part

        if itemsets.size * _BYTES_PER_ROW > budget:
            raise too_many
        parts = itemsets.batches.pipe(as_sets).collect()
        if sum(part.nbytes for part in parts) > budget:
            raise too_many
        none = itemsets.schema.empty_table()
        figures = {
            name: np.concatenate([none[name].to_numpy(), *(part.figures[name] for part in parts)])
            for name in present
        }
        return SetFigures(Sets.join(part.sets for part in parts), figures)

    def with_columns(self, rows: Rows, known: SetFigures) -> Rows:
        """Each row gets the figures of its set, or zeros if that is not known."""
        # The segment's column and `frequent` stay the last.
        place, fields = len(rows.schema) - 2 * bool(self.by), list(rows.schema)
        fields[place:place] = [
            pa.field(name, pa.from_numpy_dtype(each.dtype)) for name, each in known.figures.items()
        ]
        schema = pa.schema(fields)

        def extended(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            index, figures = SetIndex(known.sets), [np.append(each, 0) for each in known.figures.values()]
            for batch in filter(len, batches):
                places, columns = index.find(self(batch)), batch.columns
                columns[place:place] = [pa.array(each[places]) for each in figures]
                yield pa.RecordBatch.from_arrays(columns, schema=schema)

        return Rows(rows.batches.pipe(extended), schema, rows.size)


def trie_of(sets: Sets, vocabulary: Vocabulary, segments: LabelCounts | None) -> Trie:
    return Trie.of(sets, np.append(vocabulary.counts, segments.counts if segments else []))
