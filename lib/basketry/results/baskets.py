"""The rows that `baskets` lists. No result stores them."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from basketry.results.columns import NAMES, Column
from basketry.results.kind import Facts, TableKind, by_keys


class BasketsKind(TableKind):
    """`keys` are the user's own columns, which stand before the items."""

    name, title = "baskets", "Baskets"
    order = "The baskets are in the order of their keys."

    def __init__(self, keys: Sequence[str]) -> None:
        items = Column("Items", NAMES, "All the items of the basket, as they were counted.")
        self.columns = {name: Column(name) for name in keys} | {"items": items}
        self.brief = tuple(self.columns)

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        # Shorter text comes first, so that receipt 9 stands before receipt 10.
        keys, sortable = [], rows
        for name in self.columns:
            if pa.types.is_string(rows[name].type):
                keys.append(f"\0length of {name}")
                sortable = sortable.append_column(keys[-1], pc.utf8_length(rows[name]))
            keys.append(name)
        return by_keys(sortable, keys, sort, limit).select(rows.column_names)

    def in_words(self, row: Facts) -> str:
        return f"This basket holds {row['items']}."
