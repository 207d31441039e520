"""--level: a category that the input has on each row, and a category's name that several parents share."""

import itertools
import shlex
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.arrays import is_text
from basketry.engine import Engine, Stream
from basketry.engine.table import Table
from basketry.input.items.pairs import summed
from basketry.input.table import find
from basketry.options import as_flags
from basketry.run_log import log, plural

# The category of an excluded product. A row with none at all would not keep its basket in the count.
EXCLUDED = "(excluded)"
_JUDGED_ROWS = 200_000


def warn_of_shared_names(engine: Engine, table: Table, level: str, others: Sequence[str]) -> None:
    """PREMIUM ice cream and PREMIUM bacon are counted as one, if the level says only PREMIUM.

    A parent is a coarser column that has one value for most categories. `others` are known not to be one.
    """
    column, not_parents = find(table, level), {find(table, name) for name in others if name in table.names}
    categories = len(set(table.sample(column)))
    coarser = [
        at
        for at, kind in enumerate(table.schema.types)
        if at not in {column, *not_parents} and is_text(kind) and 0 < len(set(table.sample(at))) <= categories
    ]
    if not coarser:
        return
    rows = _first_rows(table.read(engine, [column, *coarser]))
    found = [
        (pc.count_distinct(parents).as_py(), table.names[at], shared)
        for at, parents in zip(coarser, rows.columns[1:], strict=True)
        if len(shared := _shared(rows[0], parents))
    ]
    for _, parent, shared in sorted(found, key=lambda each: -each[0])[:1]:
        name = shared["item"][0]
        parents = shared.filter(pc.equal(shared["item"], name))["value"][:3].to_pylist()
        log.warning(
            "--level %s: %s under more than one %s, such as %r under %s. Each is counted as one category. "
            "To tell them apart, give %s.",
            level,
            f"{plural(len(shared['item'].unique()), 'name')} found",
            parent,
            name.as_py(),
            " and ".join(map(repr, parents)),
            shlex.join(as_flags({"level": (parent, level)})),
        )


def _shared(categories: pa.ChunkedArray, parents: pa.ChunkedArray) -> pa.Table:
    """The pairs whose category has several parents, the commonest first. None, if it is no hierarchy."""
    pairs = summed(pa.table({"item": categories, "value": parents}).drop_null())
    codes = np.asarray(pairs["item"].combine_chunks().dictionary_encode().indices)
    parent_counts, rows = np.bincount(codes), pairs["count"].to_numpy()
    is_shared = parent_counts[codes] > 1
    is_coarser = len(pairs["value"].unique()) <= min(len(parent_counts), rows.sum() - 1)
    is_hierarchy = (
        2 * (parent_counts > 1).sum() <= len(parent_counts) and 3 * rows[is_shared].sum() <= 2 * rows.sum()
    )
    shared = pairs.filter(is_shared & (is_coarser and is_hierarchy))
    return shared.sort_by([("count", "descending"), ("item", "ascending"), ("value", "ascending")])


def _first_rows(rows: Stream[pa.RecordBatch]) -> pa.Table:
    batches, count = [], 0
    for batch in rows.pipe(lambda batches: itertools.islice(batches, 20)).iterate():
        batches.append(batch)
        if (count := count + len(batch)) >= _JUDGED_ROWS:
            break
    return pa.Table.from_batches(batches)
