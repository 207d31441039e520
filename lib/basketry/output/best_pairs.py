"""The best pairs among all items' companions. It needs no Numba."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.ordering import distinct_keys, streamed

if TYPE_CHECKING:
    from basketry.store.readable import Readable


def best_pairs(result: "Readable", limit: int | None = None) -> pa.Table:
    """The first `limit` rows of `companions`, or all: the best first, and each pair once."""
    best = leading_pairs(result.batches("companions"), result.manifest, limit)
    return result.schema("companions").empty_table() if best is None else best


def leading_pairs(
    batches: Iterable[pa.RecordBatch], manifest: Mapping[str, Any], limit: int | None
) -> pa.Table | None:
    """The same for any batches. None if there are none."""
    return streamed(batches, limit, lambda rows: each_pair_once(rows, manifest, limit))


def each_pair_once(rows: pa.Table, manifest: Mapping[str, Any], limit: int | None = None) -> pa.Table:
    """The rows from the best down, with only the better of a with b and b with a."""
    score = "excess_value" if "excess_value" in rows.column_names else "excess"
    if limit and 2 * limit < len(rows):
        # No pair has more than two rows.
        scores = rows[score].to_numpy()
        rows = rows.filter(scores >= np.partition(scores, -2 * limit)[-2 * limit])
    segment = [manifest["by"]] if manifest["by"] else []
    ties = [(name, "ascending") for name in ("item", "companion", *segment)]
    rows = rows.sort_by([(score, "descending"), *ties])
    if len(rows) and not manifest["companion_level"]:
        items, companions = (rows[name].combine_chunks() for name in ("item", "companion"))
        sides = np.asarray(pc.dictionary_encode(pa.concat_arrays([items, companions])).indices).reshape(2, -1)
        keys = [*map(pa.array, np.sort(sides, axis=0)), *(rows[name].combine_chunks() for name in segment)]
        rows = rows.take(np.sort(distinct_keys(keys)[0]))
    return rows.slice(0, limit)
