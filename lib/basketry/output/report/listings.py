"""The tables of the page: the result's own, and those of its items and their pairs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.chance import LEVEL
from basketry.output.labels import as_text
from basketry.output.report.judging import Judge, has_every_pair
from basketry.output.report.scopes import Scope
from basketry.output.report.shortlist import Order, Shortlist, items_in
from basketry.results import ITEMSETS, RULES
from basketry.results.columns import COUNT, NAMES, SMALL_SHARE, Column
from basketry.results.kind import TableKind
from basketry.store.readable import Readable

# The most rows of a table on the page. Itemsets get fewer, because the best sellers among them say little.
ROOM = {"any": 30_000, ITEMSETS.name: 10_000}
_PAIR_COLUMNS = ("antecedent", "consequent", "confidence", "freq", "adjusted_lift")


@dataclass(frozen=True)
class Listing:
    id: str
    title: str
    noun: str  # what its rows are, in the plural
    columns: Mapping[str, Column]  # those that the page shows
    rows: pa.Table  # as a Shortlist gives them
    totals: Counter[int]  # for each scope, the rows that there are, on the page or not
    kind: TableKind | None = None
    item_totals: pa.Table | None = None  # the same for each item, if some rows are not on the page
    unlabelled: tuple[str, ...] = ()  # the columns of categories, to which the items' labels do not apply
    unseen: tuple[str, ...] = ()  # more columns that the page's script needs
    facts: Mapping[str, Any] = field(default_factory=dict)  # what else it needs

    @property
    def sides(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.style.is_items]


def stored_listing(result: Readable, kind: TableKind, scopes: list[Scope], judge: Judge) -> Listing:
    """One of the result's tables, as its descriptor shows it."""
    stored = _without_singles(judge.passing(kind), kind)
    # Within a scope, the rows are those of a result without segments.
    manifest = dict(result.manifest) | {"by": None}
    shown = {name: kind.columns[name] for name in kind.brief if name in kind.columns and name != "p_value"}
    labelled = kind.labelled_columns(manifest)
    return Listing(
        kind.name,
        kind.title,
        kind.title.lower(),
        kind=kind,
        unlabelled=tuple(name for name in kind.item_columns if name not in labelled),
        facts={"hasMirrors": kind.has_mirrors(manifest)},
        **_chosen(kind.name, stored, shown, lambda rows: kind.for_people(rows, manifest), scopes, "p_value"),
    )


def pair_listing(result: Readable, pairs: Iterable[pa.Table], scopes: list[Scope]) -> Listing:
    columns = {name: RULES.columns[name] for name in _PAIR_COLUMNS}
    return Listing(
        "pairs",
        "What sells with",
        "pairs",
        kind=RULES,
        unseen=("consequent_freq",),
        facts={"isComplete": has_every_pair(result)},
        **_chosen("pairs", pairs, columns, lambda rows: RULES.for_people(rows, {}), scopes, "own_p_value"),
    )


def item_listing(result: Readable, singles: pa.Table, scopes: list[Scope], others: list[Listing]) -> Listing:
    """Every item that was counted, with its number of rows in each of the `others` that lack some."""
    scope, freq = singles["scope"].to_numpy(), singles["freq"].to_numpy()
    baskets, least = np.array([(each.baskets, each.min_count) for each in scopes])[scope].T
    rows = singles.append_column("support", [freq / baskets]).append_column("is_rare", [freq < least])
    cut = {f"{each.id}_total": each.item_totals for each in others if each.item_totals is not None}
    for name, totals in cut.items():
        found = pc.index_in(_keys(rows), _keys(totals))
        rows = rows.append_column(name, totals["rows"].take(found).fill_null(0))
    unit = result.kind.unit
    columns = {
        "item": Column("Item", NAMES),
        "freq": Column(unit.capitalize(), COUNT),
        "support": Column(f"Share of {unit}", SMALL_SHARE),
    }
    order = [("freq", "descending"), ("item", "ascending")]
    chosen = _chosen("items", [rows], columns, lambda rows: rows.sort_by(order), scopes)
    del chosen["item_totals"]
    if not scopes[0].name:
        # A result stores the counts of its best sellers only.
        chosen["totals"][0] = max(chosen["totals"][0], result.manifest.get("items", 0))
    return Listing("items", "Items", "items", unseen=("is_rare", *cut), **chosen)


def _keys(rows: pa.Table) -> pa.Array:
    scope, item = (as_text(rows[name].combine_chunks()) for name in ("scope", "item"))
    return pc.binary_join_element_wise(scope, item, " ")


def _without_singles(stored: Iterable[pa.Table], kind: TableKind) -> Iterator[pa.Table]:
    """The table of items has those, but not their value."""
    for rows in stored:
        lengths = sum(np.bincount(items_in(rows[side])[1], minlength=len(rows)) for side in kind.item_columns)
        yield rows.filter((lengths > 1) | ("value" in rows.column_names))


def _chosen(
    name: str,
    offered: Iterable[pa.Table],
    columns: Mapping[str, Column],
    order: Order,
    scopes: list[Scope],
    test: str = "",
) -> dict[str, Any]:
    """The fields of a listing that depend on its rows. `test` is the p-value that marks them."""
    sides = [side for side, column in columns.items() if column.style.is_items]
    shortlist = Shortlist(sides, order, ROOM.get(name, ROOM["any"]), len(scopes))
    for rows in offered:
        shortlist.add(rows.select([each for each in rows.column_names if each != "frequent"]))
    rows = shortlist.rows()
    if test in rows.column_names:
        rows = rows.append_column("could_be_chance", pc.greater(rows[test], LEVEL))
    return {
        "columns": {each: column for each, column in columns.items() if each in rows.column_names},
        "rows": rows,
        "totals": shortlist.offered,
        "item_totals": shortlist.offered_by_item() if len(rows) < shortlist.offered.total() else None,
    }
