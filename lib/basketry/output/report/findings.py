"""The few rows that the report opens on, as sentences."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup, escape

from basketry.core.chance import LEVEL
from basketry.output.report.contents import Contents
from basketry.output.report.listings import Listing
from basketry.run_log import percent, plural
from basketry.store.readable import Readable

Row = dict[str, Any]

LINKS = 5
DIFFERENCES = 3
_LOOKED_AT = 1_000
_NAMED = 5
# What a row's `freq` is set against.
_YARDSTICKS = ("expected_freq", "reverse_freq")


class Finding(NamedTuple):
    sentence: Markup
    bars: list[tuple[str, float, str]]  # the name, value and text of each of two, or none


class Findings(NamedTuple):
    rows: list[Finding]
    source: str  # the id of the listing that they come from
    are_tested: bool  # whether they lie beyond chance, or are only the first of their table
    moved: list[Finding]
    changed: list[Finding]


class Finder:
    """`tables` has the listings' rows in reading order, with positions among `names` for their items."""

    def __init__(
        self, result: Readable, contents: Contents, tables: Mapping[str, pa.Table], names: list[str]
    ) -> None:
        self._listings, self._scopes, self._tables, self._names = (
            contents.listings,
            contents.scopes,
            tables,
            names,
        )
        main, asked = result.kind.name, result.manifest.get("request") or {}
        by_value = "min_value" in asked or asked.get("rank_by") == "value"
        # Itemsets that are only common say nothing, since best sellers meet often with no link between them.
        leads = by_value or "pairs" not in tables or "p_value" in tables[main].column_names
        self._sources = [main] * leads + ["pairs"] * ("pairs" in tables)

    def of(self, scope: int) -> Findings:
        for source in self._sources:
            rows, listing = self._in(source, scope), self._listings[source]
            if are_tested := "p_value" in rows.column_names or not len(rows):
                rows = rows.filter(pc.less_equal(rows["p_value"], LEVEL)) if len(rows) else rows
            if found := [self._of_row(row, listing) for row in _varied(rows, listing.sides, LINKS)]:
                break
        differences = (self._differences(name, scope) for name in ("moved", "changed"))
        return Findings(found, source, are_tested, *differences)

    def _in(self, id: str, scope: int) -> pa.Table:
        return self._tables[id].filter(pc.equal(self._tables[id]["scope"], scope))

    def _of_row(self, row: Row, listing: Listing) -> Finding:
        assert listing.kind
        columns = listing.kind.columns
        sentence = listing.kind.in_words(self._safe(row, listing))
        if row.get("customers") and "customer" not in sentence:
            sentence += f" That rests on {plural(row['customers'], 'customer')}."
        names = next((("freq", name) for name in _YARDSTICKS if name in row), ())
        return Finding(
            Markup(sentence),
            [
                (columns[name].heading, row[name], format(row[name], columns[name].style.text))
                for name in names
            ],
        )

    def _differences(self, id: str, scope: int) -> list[Finding]:
        if not len(self._tables.get(id, ())):
            return []
        rows = self._in(id, scope) if self._scopes[scope].name else self._tables[id]
        listing = self._listings[id]
        worded = _moved if id == "moved" else partial(_changed, listing.sides)
        chosen = _varied(rows.filter(rows["is_headline"]), listing.sides, DIFFERENCES)
        return [worded(self._safe(row, listing), escape(self._scopes[row["scope"]].name)) for row in chosen]

    def _safe(self, row: Row, listing: Listing) -> Row:
        """The row with its text escaped and its items as markup, so that any sentence made of it is safe."""
        safe = {name: str(escape(value)) if isinstance(value, str) else value for name, value in row.items()}
        return safe | {side: self._spoken(row[side]) for side in listing.sides}

    def _spoken(self, items: Any) -> str:
        if not isinstance(items, list):
            return f'<span class="item" data-item="{items}">{escape(self._names[items])}</span>'
        parts = [self._spoken(each) for each in items[:_NAMED]]
        parts += [f"{len(items) - _NAMED:,} more"] * (len(items) > _NAMED)
        return (" → " if isinstance(items[0], list) else " + ").join(parts)


def _moved(row: Row, segment: str) -> Finding:
    here, there = row["support_a"], row["support_b"]
    sentence = (
        f"In {segment}, {row['item']} is in {percent(here)} of the baskets, "
        f"against {percent(there)} elsewhere."
    )
    return Finding(Markup(sentence), [("There", here, percent(here)), ("Elsewhere", there, percent(there))])


def _changed(sides: Sequence[str], row: Row, segment: str) -> Finding:
    here, there = row["adjusted_lift_a"], row["adjusted_lift_b"]
    link = " with ".join(row[side] for side in sides)
    sentence = f"In {segment}, the lift of {link} is {here:.1f}, against {there:.1f} elsewhere."
    return Finding(Markup(sentence), [("There", here, f"{here:.1f}"), ("Elsewhere", there, f"{there:.1f}")])


def _varied(rows: pa.Table, sides: Sequence[str], limit: int) -> list[Row]:
    """The first rows that say something new: no earlier one has their last side, or two of their items."""
    chosen: list[tuple[set[int], Row]] = []
    for batch in rows[:_LOOKED_AT].to_batches(50):
        for row in batch.to_pylist():
            items = set(_flat([row[side] for side in sides]))
            if not any(
                len(items & earlier) >= min(2, len(items)) or row[sides[-1]] == other[sides[-1]]
                for earlier, other in chosen
            ):
                chosen.append((items, {name: value for name, value in row.items() if value is not None}))
        if len(chosen) >= limit:
            break
    return [row for _, row in chosen[:limit]]


def _flat(items: Any) -> list[int]:
    return [item for each in items for item in _flat(each)] if isinstance(items, list) else [items]
