"""The baskets that a reader can choose to look at: all of them, or one segment."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance.binomial import effective_customers
from basketry.core.chance.links import repeats_in
from basketry.core.ordering import distinct_rows
from basketry.output.about import segment_name
from basketry.results import ITEMSETS, RULES
from basketry.results.kind import Facts
from basketry.store.manifest import json_ready
from basketry.store.readable import Readable

MAX_SEGMENTS = 100
_SUMMED = ("freq", "antecedent_freq", "consequent_freq", "value", "frequent")


class Scope(NamedTuple):
    name: str  # empty for all the baskets
    baskets: int  # or customers, where the result counts those
    min_count: int  # for all the baskets of a result with segments, the lowest of theirs
    segment: Any = None
    place: int = 0  # among the manifest's segments


def is_mined(result: Readable) -> bool:
    """Whether the result is one of `mine` or `rules`. Only those count each row in every segment."""
    return result.kind in (ITEMSETS, RULES)


def scopes_of(result: Readable) -> list[Scope]:
    """All the baskets, if the result has their totals, and then the largest segments."""
    manifest: Facts = result.manifest
    least = manifest.get("min_count", 1)
    segments = [
        Scope(
            segment_name(each["segment"]),
            each["baskets"],
            each.get("min_count", least),
            each["segment"],
            place,
        )
        for place, each in enumerate(manifest.get("segments") or [])
    ]
    whole = Scope("", manifest[result.kind.unit], min((each.min_count for each in segments), default=least))
    largest = sorted(segments, key=lambda each: -each.baskets)[:MAX_SEGMENTS]
    return largest if segments and not is_mined(result) else [whole, *largest]


def scoped_rows(result: Readable, table: str, scopes: list[Scope]) -> Iterator[pa.Table]:
    """The table's rows, each with its `scope`, a position in `scopes`, and whether it is `frequent` there.

    The rows for all the segments together have only their counts, and the shares that follow from those.
    """
    by, segments = result.manifest.get("by"), len(result.manifest.get("segments") or [])
    positions = {json_ready(scope.segment): at for at, scope in enumerate(scopes) if scope.name}
    waiting: list[pa.Table] = []
    for batch in filter(len, result.batches(table)):
        rows = pa.Table.from_batches([batch])
        if "frequent" not in rows.column_names:
            rows = rows.append_column("frequent", pa.repeat(True, len(rows)))
        if not by:
            yield _in_scope(rows, 0)
            continue
        values, rows = pc.dictionary_encode(batch[by], "encode"), rows.drop_columns(by)
        known = np.array([positions.get(value, -1) for value in json_ready(values.dictionary.to_pylist())])
        scope = known[values.indices.to_numpy()]
        yield _in_scope(rows, scope).filter(scope >= 0)
        if not scopes[0].name:
            totals, unfinished = _summed(pa.concat_tables([*waiting, rows]), segments, scopes[0].baskets)
            waiting = [unfinished]
            yield _in_scope(totals, 0)


def _in_scope(rows: pa.Table, scope: np.ndarray | int) -> pa.Table:
    return rows.append_column("scope", pa.array(np.broadcast_to(scope, len(rows)).astype(np.int64)))


def _summed(rows: pa.Table, segments: int, baskets: int) -> tuple[pa.Table, pa.Table]:
    """The counts over all segments, and the rows of the sets and rules that have not met them all yet.

    Each has a row in every segment, and those rows are stored together, so few ever wait.
    """
    first, which = distinct_rows(rows)
    totals = {
        field.name: rows[field.name].take(first) for field in rows.schema if pa.types.is_list(field.type)
    }
    for name in filter(rows.column_names.__contains__, _SUMMED):
        totals[name] = pa.array(np.bincount(which, rows[name].to_numpy())).cast(rows[name].type)
    freq = totals["freq"].to_numpy()
    totals["support"] = freq / baskets
    if "customers" in rows.column_names:
        # One person may buy in two segments. The sum of squares is highest if they all do, so this is safe.
        roots = np.sqrt(rows["freq"].to_numpy() * repeats_in(rows))
        totals["effective_customers"] = effective_customers(freq, np.bincount(which, roots) ** 2)
    finished = np.bincount(which) == segments
    return pa.table(totals).filter(finished), rows.filter(~finished[which])
