"""Choosing what the report shows. Tables are streamed, so a result may be larger than memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.ordering import top_rows
from basketry.output.json_text import joined, json_text
from basketry.store.result import Stored

MAX_RULES = 10_000
MAX_ITEMSETS = 5_000
MAX_ITEMS = 1_000
MAX_PAIRS = 20_000
MAX_COMPARED = 1_000
MAX_SEGMENTS = 8

SIDES = {"itemsets": ["items"], "rules": ["antecedent", "consequent"]}

Row = dict[str, Any]


@dataclass(frozen=True)
class Contents:
    """Each list holds its best rows first."""

    baskets: int
    by: str | None
    labels: pa.Table | None
    item_type: pa.DataType
    totals: dict[str, int]
    """The rows of each table that pass, shown or not."""
    rules: list[Row]
    itemsets: list[Row]
    items: list[Row]
    """(items, freq) of single items, over all segments."""
    pairs: list[Row]
    segments: list[Row]
    """The largest segments, as the manifest has them."""
    compared: list[list[Row]]
    """For a rule, or an itemset if there are no rules, its rows in those segments."""

    @property
    def size(self) -> int:
        return sum(map(len, self._lists().values()))

    def shortened(self) -> "Contents":
        """With two thirds of the rows."""
        return replace(self, **{name: rows[: len(rows) * 2 // 3] for name, rows in self._lists().items()})

    def _lists(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("rules", "itemsets", "items", "pairs", "compared")}


def gather(stored: Stored) -> Contents:
    by = stored.manifest.get("by")
    item_type = stored.schema("itemsets").field("items").type.value_type
    totals = {
        table: sum(map(len, _passing(stored, table))) if by else stored.rows(table)
        for table in SIDES
        if stored.has(table)
    }
    items = _most_frequent(stored, 1, MAX_ITEMS)
    segments = sorted(stored.manifest.get("segments") or [], key=lambda each: -each["baskets"])[:MAX_SEGMENTS]
    return Contents(
        baskets=stored.manifest["baskets"],
        by=by,
        labels=stored.table("labels") if stored.has("labels") else None,
        item_type=item_type,
        totals=totals,
        rules=_best(_passing(stored, "rules"), MAX_RULES) if stored.has("rules") else [],
        itemsets=_best(_passing(stored, "itemsets"), MAX_ITEMSETS),
        items=items,
        pairs=_most_frequent(stored, 2, MAX_PAIRS, pa.array([row["items"][0] for row in items], item_type)),
        segments=segments,
        compared=_compared(stored, "rules" if totals.get("rules") else "itemsets", segments) if by else [],
    )


def _best(batches: Iterable[pa.RecordBatch], limit: int, sort: str | None = None) -> list[Row]:
    best = top_rows(batches, limit, sort)
    return [] if best is None else best.to_pylist()


def _passing(stored: Stored, table: str) -> Iterator[pa.RecordBatch]:
    for batch in stored.batches(table):
        yield batch.filter(batch["frequent"]) if stored.manifest.get("by") else batch


def _most_frequent(stored: Stored, length: int, limit: int, among: pa.Array | None = None) -> list[Row]:
    """The top itemsets of one length. Every set is counted in every segment, so the sums are complete."""
    places = [str(place) for place in range(length)]
    sums = None
    for batch in stored.batches("itemsets"):
        batch = batch.filter(pc.equal(pc.list_value_length(batch["items"]), length))
        rows = pa.table(
            {p: pc.list_element(batch["items"], int(p)) for p in places} | {"freq": batch["freq"]}
        )
        for place in places if among is not None else []:
            rows = rows.filter(pc.is_in(rows[place], among))
        if len(rows):
            rows = rows if sums is None else pa.concat_tables([sums, rows])
            sums = rows.group_by(places).aggregate([("freq", "sum")])
            sums = sums.select([*places, "freq_sum"]).rename_columns([*places, "freq"])
    if sums is None:
        return []
    best = sums.sort_by([("freq", "descending")] + [(place, "ascending") for place in places])[:limit]
    return [{"items": [row[place] for place in places], "freq": row["freq"]} for row in best.to_pylist()]


def _compared(stored: Stored, table: str, segments: list[Row]) -> list[list[Row]]:
    by, names = stored.manifest["by"], {str(each["segment"]) for each in segments}

    def in_segments(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            # The manifest is JSON, so it has a date or a decimal as text.
            values = pc.unique(batch[by])
            shown = values.filter(pa.array([str(value) in names for value in values.to_pylist()], pa.bool_()))
            yield batch.filter(pc.is_in(batch[by], shown))

    def keys(batch: pa.RecordBatch) -> pa.Array:
        return joined(*(json_text(batch[side]) for side in SIDES[table]))

    # By support, because counts would let the largest segment choose every row.
    best = top_rows(in_segments(_passing(stored, table)), MAX_COMPARED, "support")
    if best is None:
        return []
    groups: dict[str, list[Row]] = {key: [] for batch in best.to_batches() for key in keys(batch).to_pylist()}
    wanted = pa.array(list(groups), pa.string())
    for batch in in_segments(stored.batches(table)):
        batch = batch.filter(pc.is_in(keys(batch), wanted))
        for key, row in zip(keys(batch).to_pylist(), batch.to_pylist(), strict=True):
            groups[key].append(row)
    return list(groups.values())
