"""The items that moved and the links that changed, between a segment and the rest, or another one."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance import LEVEL
from basketry.output.comparison import compare
from basketry.output.report.listings import Listing
from basketry.output.report.scopes import Scope, is_mined
from basketry.output.report.shortlist import Shortlist
from basketry.results import COMPANIONS
from basketry.results import columns as shared
from basketry.results.columns import COUNT, NAMES, POINTS, RATIO, SHARE, Column
from basketry.store.readable import Readable

ROOM = 15_000
# The most rows of the segments that are compared, which bounds the memory, and of all the comparisons.
MAX_ROWS, MAX_TESTS = 3_000_000, 12_000_000
# In place of the second segment of a comparison.
THE_REST = -1


def _on_both_sides(name: str, heading: str, style: shared.Style) -> dict[str, Column]:
    return {f"{name}_a": Column(f"{heading} here", style), f"{name}_b": Column(f"{heading} there", style)}


_COUNTS = _on_both_sides("freq", "Baskets", COUNT) | _on_both_sides("customers", "Customers", COUNT)
_MOVED = (
    {"item": Column("Item", NAMES)}
    | _on_both_sides("support", "Share", SHARE)
    | {"difference": Column("Gap", POINTS)}
    | _COUNTS
)
_CHANGED = (
    {"antecedent": shared.FIRST, "consequent": shared.SECOND, "items": shared.ITEMS}
    | {name: COMPANIONS.columns[name] for name in COMPANIONS.item_columns}
    | _on_both_sides("adjusted_lift", "Lift", RATIO)
    | _COUNTS
)


def difference_listings(result: Readable, scopes: list[Scope]) -> list[Listing]:
    """None unless the result has segments that can be compared."""
    if len(result.manifest.get("segments") or []) < 2 or not (is_mined(result) or result.has("pairs")):
        return []
    pairs = _affordable_pairs(result, scopes)
    # As the second of a pair, None would stand for the rest.
    named = {at: "null" if scope.segment is None else scope.segment for at, scope in enumerate(scopes)}
    moved, changed = {}, {}
    made = compare(result, [(scopes[a].segment, named.get(b)) for a, b in pairs])
    for pair, each in zip(pairs, made, strict=True):
        moved[pair], changed[pair] = (each.moved_items, len(each.items)), (each.changed_links, len(each.rows))
    return [
        _listing("moved", "Items that moved", _MOVED, "q_value", result.manifest, moved),
        _listing("changed", "Links that changed", _CHANGED, "link_q_value", result.manifest, changed),
    ]


def _affordable_pairs(result: Readable, scopes: list[Scope]) -> list[tuple[int, int]]:
    """Each segment with the rest, and then each two segments, the largest first."""
    stored = max(result.rows(name) for name in ("itemsets", "rules", "pairs") if result.has(name))
    rows = max(stored // len(result.manifest["segments"]), 1)
    named = [at for at, scope in enumerate(scopes) if scope.name][: max(MAX_ROWS // rows, 1)]
    pairs = [(a, THE_REST) for a in named] + sorted(combinations(named, 2), key=lambda pair: pair[::-1])
    return pairs[: max(MAX_TESTS // rows, 1)]


def _listing(
    id: str,
    title: str,
    columns: Mapping[str, Column],
    test: str,
    manifest: Mapping[str, Any],
    found: Mapping[tuple[int, int], tuple[pa.Table, int]],
) -> Listing:
    """`found` has, for each pair of scopes, the rows that differ and the number of those that were tested."""
    stored = next(iter(found.values()))[0].column_names
    columns = {name: column for name, column in columns.items() if name in stored}
    sides = [name for name, column in columns.items() if column.style.is_items]
    # Where a reader sees all the segments at once, each has had its own chance to differ by luck.
    strictest = LEVEL / sum(other == THE_REST for _, other in found)
    shortlist, comparisons = Shortlist(sides, lambda rows: rows, ROOM, len(found)), []
    for at, ((scope, other), (rows, tested)) in enumerate(found.items()):
        is_headline = (rows[test].to_numpy() <= strictest) & (other == THE_REST)
        rows = rows.append_column("is_headline", [is_headline]).append_column(
            "scope", [np.full(len(rows), at)]
        )
        shortlist.add(rows)
        counts = {"tested": tested, "differing": len(rows), "headlines": int(is_headline.sum())}
        comparisons.append({"scope": scope, "other": other} | counts)
    rows = shortlist.rows()
    scope, other = np.array(list(found))[rows["scope"].to_numpy()].T
    rows = rows.drop_columns("scope").append_column("scope", [scope]).append_column("other", [other])
    if len(rows):
        # The clearest of all the comparisons come first.
        rows = rows.set_column(
            rows.column_names.index("place"), "place", pc.rank(rows[test], tiebreaker="first")
        )
    if "difference" in rows.column_names:
        # A comparison gives the second less the first, and the page here less there.
        rows = rows.set_column(
            rows.column_names.index("difference"), "difference", pc.negate(rows["difference"])
        )
    return Listing(
        id,
        title,
        title.lower(),
        {"segment": Column(manifest["by"]), "against": Column("Compared with")} | columns
        if len(rows)
        else {},
        rows,
        Counter(),
        unlabelled=("companion",) * bool(manifest.get("companion_level")),
        unseen=("other", "is_headline"),
        facts={"areDifferences": True, "comparisons": comparisons},
    )
