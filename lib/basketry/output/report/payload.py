"""The report's contents as compact JSON. Rows are arrays, and items are positions in one list of names."""

import math
from collections import Counter
from typing import Any

import pyarrow as pa

from basketry.output.labels import labelled
from basketry.output.report.contents import Contents, Row

MAX_NAME = 300


def payload(contents: Contents) -> dict[str, Any]:
    """What `page/data.js` unpacks."""
    positions: dict[Any, int] = {}

    def sides(row: Row) -> list[list[int]]:
        lists = [row["items"]] if "items" in row else [row["antecedent"], row["consequent"]]
        return [[positions.setdefault(item, len(positions)) for item in items] for items in lists]

    def packed(row: Row) -> list[Any]:
        return [sides(row), _measures(row), *([segment_name(row[contents.by])] if contents.by else [])]

    def across_segments(rows: list[Row]) -> list[Any]:
        cells = {str(row[contents.by or ""]): [_measures(row), row["frequent"]] for row in rows}
        return [sides(rows[0]), [cells.get(str(each["segment"])) for each in contents.segments]]

    data = {
        "baskets": contents.baskets,
        "by": contents.by,
        "rules": [packed(row) for row in contents.rules],
        "itemsets": [packed(row) for row in contents.itemsets],
        "items": [[*sides(row)[0], row["freq"]] for row in contents.items],
        "pairs": [[*sides(row)[0], row["freq"]] for row in contents.pairs],
        "segments": [[segment_name(each["segment"]), each["baskets"]] for each in contents.segments],
        "compared": [across_segments(rows) for rows in contents.compared],
    }
    return data | {"names": item_names(list(positions), contents)}


def item_names(items: list[Any], contents: Contents) -> list[str]:
    """The labels of distinct items. Those that share a label are told apart by their ids."""
    values = pa.array(items, contents.item_type)
    ids, names = labelled(values, None).to_pylist(), labelled(values, contents.labels).to_pylist()
    uses = Counter(names)
    return [_cut(f"{name} ({id_})" if uses[name] > 1 else name) for id_, name in zip(ids, names, strict=True)]


def segment_name(segment: Any) -> str:
    return "(none)" if segment is None else _cut(str(segment))


def _cut(name: str) -> str:
    return name if len(name) <= MAX_NAME else name[:MAX_NAME] + "…"


def _measures(row: Row) -> list[float | None]:
    shares = [row[name] for name in ("support", "confidence", "lift") if name in row]
    return [row["freq"], *(float(f"{x:.5g}") if x is not None and math.isfinite(x) else None for x in shares)]
