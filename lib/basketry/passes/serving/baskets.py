"""Baskets on their way between tasks: as Arrow rows with the scorer's ids, and hashes for what they are."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text, plain_type
from basketry.core.hashing import label_hashes, mixed
from basketry.core.items.labels import Cleaning, written
from basketry.core.sets import Sets, groups
from basketry.engine import Engine
from basketry.input import Input


class Baskets(NamedTuple):
    """An input, and what makes its items those of a result."""

    input: Input
    cleaning: Cleaning

    @property
    def is_long(self) -> bool:
        """Whether a basket is all the rows with its key. Only then does the key surely stand for one."""
        return bool(self.input.source.description["layout"] == "long" and self.input.options.basket)

    @property
    def key_columns(self) -> list[str]:
        """A basket with no key of its own has its items in that place."""
        fields = self.input.source.key_fields
        is_own = bool(self.input.options.basket) or [field.name for field in fields] != ["cart"]
        return [f"key_{at}" for at in range(len(fields) * is_own)]


def whole_baskets(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Without the rows that stand for skipped input."""
    return batch.filter(batch["items"].is_valid()) if batch["items"].null_count else batch


def value_hashes(batch: pa.RecordBatch, columns: Iterable[str]) -> np.ndarray:
    """A hash of each row's values, which is the same for 17, 17.0 and the text of either."""
    hashes = np.zeros(len(batch), np.int64)
    for name in columns:
        values = batch[name].cast(plain_type(batch[name].type))
        if pa.types.is_timestamp(values.type):
            # The engines hand a time over in different zones.
            values = values.cast(pa.timestamp("us"), False)
        if is_text(values.type) and pc.any(pc.ends_with(values, ".0")).as_py():
            values = pc.replace_substring_regex(values, r"^(\d+)\.0$", r"\1")
        hashes = mixed(hashes) + label_hashes(written(values))
    return hashes


def as_lists(sets: Sets) -> pa.Array:
    return pa.ListArray.from_arrays(sets.offsets.astype(np.int32), sets.items)


def as_sets(lists: pa.Array) -> Sets:
    """A copy, which may be changed."""
    return Sets.of_lengths(np.diff(lists.offsets), np.array(lists.flatten()))


def shuffle_tasks(engine: Engine, *sizes: int) -> int:
    """For streams of these sizes, of which 0 is one that is not known."""
    return engine.task_count(sum(sizes)) if all(sizes) or engine.shares_memory else 4 * engine.cores


def sent_by(hashes: np.ndarray, tasks: int, rows: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
    """For a shuffle in which rows with the same hash meet."""
    return ((task, rows.take(places)) for task, places in groups(hashes % tasks))


def joined(parts: Iterable[pa.RecordBatch], marker: str) -> list[pa.RecordBatch | None]:
    """What two streams sent to a task, as one batch each. Only the second has the column `marker`."""
    sides: tuple[list[pa.RecordBatch], ...] = ([], [])
    for part in parts:
        sides[marker in part.schema.names].append(part)
    return [pa.Table.from_batches(side).combine_chunks().to_batches()[0] if side else None for side in sides]
