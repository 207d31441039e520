"""The names on the page. Each is written once, and an item is then its position among them."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from basketry.output.labels import as_text, item_names, with_values
from basketry.output.report.listings import Listing
from basketry.output.report.shortlist import items_in
from basketry.store.readable import Readable

MAX_NAME = 300
_NAME_END = 40


def labels_of(result: Readable) -> pa.Table | None:
    """The labels of the frequent items, and those of the rare ones, which stand beside their counts."""
    tables = [
        name for name in ("labels", "items") if result.has(name) and "label" in result.schema(name).names
    ]
    if not tables:
        return None
    rows = pa.concat_tables(
        [result.table(name, ["item", "label"]) for name in tables], promote_options="permissive"
    )
    return rows.take(pc.index_in(pc.unique(rows["item"]), rows["item"]))


def cut(name: str) -> str:
    """The end stays, because that is where an id tells two names apart."""
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - _NAME_END - 1]}…{name[-_NAME_END:]}"


class Names:
    def __init__(self, listings: Iterable[Listing], more_ids: list[str], labels: pa.Table | None) -> None:
        items, categories = [pa.array(more_ids, pa.string())], [pa.array([], pa.string())]
        for listing in listings:
            for side in listing.sides:
                used = as_text(pc.unique(items_in(listing.rows[side])[0]))
                (categories if side in listing.unlabelled else items).append(used)
        self._ids = pc.unique(pa.concat_arrays(items))
        named = item_names(self._ids, labels)
        self._names = pc.unique(pa.concat_arrays([named, *categories])).sort()
        self._positions = pc.index_in(named, self._names)
        self.shown = [cut(name) for name in self._names.to_pylist()]
        self.position_of = dict(zip(self._ids.to_pylist(), self._positions.to_pylist(), strict=True))
        own_ids = self._ids.take(pc.index_in(self._names, named))
        # For each name, its id if that differs.
        self.ids = [
            each and cut(each)
            for each in pc.if_else(pc.equal(own_ids, self._names), None, own_ids).to_pylist()
        ]

    def with_positions(self, listing: Listing) -> pa.Table:
        """The listing's rows in reading order, with positions in place of their items."""
        rows = listing.rows.sort_by([("place", "ascending"), ("scope", "ascending")])
        for side in listing.sides:
            positions = self._of(rows[side].combine_chunks(), side in listing.unlabelled)
            rows = rows.set_column(rows.column_names.index(side), side, positions)
        return rows

    def _of(self, items: pa.Array, are_categories: bool) -> pa.Array:
        if pa.types.is_list(items.type):
            return with_values(items, self._of(items.flatten(), are_categories))
        if are_categories:
            return pc.index_in(as_text(items), self._names)
        return self._positions.take(pc.index_in(as_text(items), self._ids))
