"""What the report shows, gathered from a result of any size."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.rules.measures import Counts, g_score
from basketry.output.comparison import compare
from basketry.output.labels import with_names
from basketry.output.report.scopes import Scope, scoped_rows, scopes_of
from basketry.output.report.shortlist import Shortlist
from basketry.store.readable import Readable

# The most rows of each table on the page.
ROOM = {
    "items": 10_000,
    "combinations": 10_000,
    "pairs": 30_000,
    "rules": 30_000,
    "companions": 40_000,
    "differences": 10_000,
}
_SCORES = {
    "items": "freq",
    "combinations": "freq",
    "pairs": "g_score",
    "rules": "g_score",
    "companions": "excess",
    "differences": "clarity",
}
# A comparison holds all its rows in memory, so only as many segments are compared as stay within this.
MAX_TESTS = 3_000_000
# The G test is not to be trusted on fewer baskets.
CLEAR_COUNT = 5
_COMPANION_FIGURES = ("expected_freq", "adjusted_lift", "excess", "excess_value", "p_value")


@dataclass(frozen=True)
class Contents:
    scopes: list[Scope]
    tables: dict[str, pa.Table]
    """Rows with a `scope` and named items, those with the best claim to a place first. None is empty."""
    totals: dict[str, Counter[int]]
    """For each table and scope, the rows that there are, on the page or not."""
    tested: dict[int, int]
    """For each segment that was compared with the others, the rules or itemsets that were tested."""
    scores: dict[str, str]
    """The column by which each table's best rows are chosen."""

    def shortened(self) -> "Contents":
        """With two thirds of the rows."""
        tables = {name: rows[: len(rows) * 2 // 3] for name, rows in self.tables.items() if len(rows) > 1}
        return replace(self, tables=tables)


def gather(result: Readable) -> Contents:
    scopes = scopes_of(result)
    money = result.has("companions") and "excess_value" in result.schema("companions").names
    scores = _SCORES | ({"companions": "excess_value"} if money else {})
    lists = {name: Shortlist(scores[name], room, len(scopes)) for name, room in ROOM.items()}
    counted = list(_singles(result, scopes))
    for rows in counted:
        lists["items"].add(rows)
    tested: dict[int, int] = {}
    if result.has("companions"):
        for rows in scoped_rows(result, "companions", scopes):
            lists["companions"].add(_companions(rows))
    else:
        for rows in scoped_rows(result, "itemsets", scopes):
            is_combination = pc.greater(pc.list_value_length(rows["items"]), 1)
            passing = pc.and_(rows["frequent"], is_combination)
            lists["combinations"].add(_only(rows, "items", "freq").filter(passing))
            lists["pairs"].add(_scored(_pairs(rows, pa.concat_tables(counted), len(scopes)), scopes))
    if result.has("rules"):
        for rows in scoped_rows(result, "rules", scopes):
            lists["rules"].add(_scored(rows.filter(rows["frequent"]), scopes))
    if len(scopes) > 2 and not result.has("companions"):
        tested = _add_differences(result, scopes, lists["differences"])
    labels = result.table("labels") if result.has("labels") else None
    tables = {name: with_names(each.rows(), labels, result.manifest) for name, each in lists.items()}
    totals = {name: each.offered for name, each in lists.items()}
    return Contents(
        scopes, {name: rows for name, rows in tables.items() if len(rows)}, totals, tested, scores
    )


def _only(rows: pa.Table, *names: str) -> pa.Table:
    return rows.select([name for name in ("scope", *names, "customers") if name in rows.column_names])


def _singles(result: Readable, scopes: list[Scope]) -> Iterator[pa.Table]:
    """The counts of single items."""
    if result.has("items") and not result.manifest.get("by"):
        # These are complete, which the itemsets of a condensed or narrowed result are not.
        sellers = result.table("items")
        sellers = sellers.filter(pc.greater_equal(sellers["freq"], result.manifest["min_count"]))
        items = _alone(sellers["item"].combine_chunks())
        yield pa.table({"scope": np.zeros(len(items), np.int64), "items": items, "freq": sellers["freq"]})
        return
    for rows in scoped_rows(result, "itemsets", scopes):
        is_single = pc.equal(pc.list_value_length(rows["items"]), 1)
        yield rows.select(["scope", "items", "freq"]).filter(pc.and_(is_single, pc.greater(rows["freq"], 0)))


def _pairs(rows: pa.Table, singles: pa.Table, scopes: int) -> pa.Table:
    """The pairs among the itemsets, each as a rule from its rarer item to the other."""
    worth_showing = pc.or_(rows["frequent"], pc.greater_equal(rows["freq"], CLEAR_COUNT))
    rows = rows.filter(pc.and_(pc.equal(pc.list_value_length(rows["items"]), 2), worth_showing))
    known, items = (each["items"].combine_chunks().flatten() for each in (singles, rows))

    def keys(some: pa.Array, scope: np.ndarray) -> pa.Array:
        return pc.add(pc.multiply(pc.index_in(some, known).cast(pa.int64()), scopes), scope)

    wanted = keys(items, np.repeat(rows["scope"].to_numpy(), 2))
    counts = singles["freq"].take(pc.index_in(wanted, keys(known, singles["scope"].to_numpy())))
    freq = counts.fill_null(0).to_numpy()
    rarer = 2 * np.arange(len(rows)) + (freq[1::2] < freq[::2])
    for side, at in (("antecedent", rarer), ("consequent", rarer ^ 1)):
        rows = rows.append_column(side, _alone(items.take(at)))
        rows = rows.append_column(f"{side}_freq", pa.array(freq[at]))
    # A condensed result may lack an item's own count.
    return rows.filter(freq[rarer] > 0)


def _alone(items: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(len(items) + 1, dtype=np.int32), items)


def _scored(rules: pa.Table, scopes: list[Scope]) -> pa.Table:
    counts = ("freq", "antecedent_freq", "consequent_freq")
    baskets = np.array([scope.baskets for scope in scopes])[rules["scope"].to_numpy()]
    freq, left, right = (rules[name].to_numpy() for name in counts)
    scores = g_score(Counts(freq, left, right, baskets))
    return _only(rules, "antecedent", "consequent", *counts).append_column("g_score", pa.array(scores))


def _companions(rows: pa.Table) -> pa.Table:
    figures = _only(rows, "freq", *_COMPANION_FIGURES).append_column("antecedent_freq", rows["item_freq"])
    for side, name in (("antecedent", "item"), ("consequent", "companion")):
        figures = figures.append_column(side, _alone(rows[name].combine_chunks()))
    return figures


def _add_differences(result: Readable, scopes: list[Scope], differences: Shortlist) -> dict[int, int]:
    """Compare each of the largest segments with all the others. Returns how many rows each tested."""
    stored = (result.has("rules") and result.rows("rules")) or result.rows("itemsets") or 1
    compared = scopes[1 : 1 + max(1, MAX_TESTS * len(result.manifest["segments"]) // stored)]
    tested = {}
    for at, comparison in enumerate(compare(result, [(scope.segment, None) for scope in compared]), 1):
        rows = comparison.rows[: comparison.differing]
        among = "antecedent_freq" if comparison.table == "rules" else "baskets"
        sides = ["antecedent", "consequent"] if comparison.table == "rules" else ["items"]
        columns = {
            "scope": np.full(len(rows), at),
            "freq": rows["freq_a"],
            "among": rows[f"{among}_a"],
            "other_freq": rows["freq_b"],
            "other_among": rows[f"{among}_b"],
            # A comparison gives the others less the segment, and the page the segment less the others.
            "difference": pc.negate(rows["difference"]),
            "low": pc.negate(rows["difference_high"]),
            "high": pc.negate(rows["difference_low"]),
            "q_value": rows["q_value"],
            "clarity": pc.negate(rows["q_value"]),
        }
        differences.add(pa.table(columns | {side: rows[side] for side in sides}))
        tested[at] = len(comparison.rows)
    return tested
