"""The baskets that a reader can choose to look at: all of them, or one segment."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.ordering import distinct_rows
from basketry.output.about import segment_name
from basketry.store.manifest import json_ready
from basketry.store.readable import Readable

MAX_SEGMENTS = 100
_ITEMS = ("items", "antecedent", "consequent", "item", "companion")
_COUNTS = ("freq", "antecedent_freq", "consequent_freq")


class Scope(NamedTuple):
    name: str
    """Empty for all the baskets."""
    baskets: int
    min_count: int | None
    segment: Any = None


def scopes_of(result: Readable) -> list[Scope]:
    """All the baskets, and then the largest segments."""
    manifest = result.manifest
    largest = sorted(manifest.get("segments") or [], key=lambda each: -each["baskets"])[:MAX_SEGMENTS]
    segments = [
        Scope(segment_name(each["segment"]), each["baskets"], each.get("min_count"), each["segment"])
        for each in largest
    ]
    # A segment's companions are not counted in the others, so they have no totals.
    if segments and result.has("companions"):
        return segments
    return [Scope("", manifest["baskets"], None if segments else manifest["min_count"]), *segments]


def scoped_rows(result: Readable, table: str, scopes: list[Scope]) -> Iterator[pa.Table]:
    """The table's rows, each with its `scope`, a position in `scopes`, and whether it is `frequent` there."""
    by, segments = result.manifest.get("by"), len(result.manifest.get("segments") or [])
    positions = {json_ready(scope.segment): at for at, scope in enumerate(scopes) if scope.name}
    waiting: list[pa.Table] = []
    for batch in filter(len, result.batches(table)):
        rows = pa.Table.from_batches([batch])
        if not by:
            yield _in_scope(rows, 0).append_column("frequent", pa.repeat(True, len(rows)))
            continue
        values = pc.dictionary_encode(batch.column(batch.num_columns - 2), "encode")
        known = np.array([positions.get(value, -1) for value in json_ready(values.dictionary.to_pylist())])
        scope, rows = known[values.indices.to_numpy()], rows.remove_column(batch.num_columns - 2)
        yield _in_scope(rows, scope).filter(scope >= 0)
        if not scopes[0].name:
            totals, unfinished = _summed(pa.concat_tables([*waiting, rows]), segments)
            waiting = [unfinished]
            yield _in_scope(totals, 0)


def _in_scope(rows: pa.Table, scope: np.ndarray | int) -> pa.Table:
    return rows.append_column("scope", pa.array(np.broadcast_to(scope, len(rows)).astype(np.int64)))


def _summed(rows: pa.Table, segments: int) -> tuple[pa.Table, pa.Table]:
    """The counts over all segments, and the rows of the sets and rules that have not met them all yet.

    Each has a row in every segment, and those rows are stored together, so few ever wait.
    """
    first, which = distinct_rows(rows)
    columns = {}
    for name in rows.column_names:
        if name in _ITEMS:
            columns[name] = rows[name].take(first)
        elif name in (*_COUNTS, "frequent"):
            columns[name] = pa.array(np.bincount(which, rows[name].to_numpy())).cast(rows[name].type)
        else:
            # Not even customers add up, since one may buy in two segments.
            columns[name] = pa.nulls(len(first), rows[name].type)
    finished = np.bincount(which) == segments
    return pa.table(columns).filter(finished), rows.filter(~finished[which])
