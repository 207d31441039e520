"""One model of the items: their spelling, their categories, their labels, and which are excluded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import Cleaning, places_or_null
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError, LimitError
from basketry.input.items.exclusion import Items, excluded_ids
from basketry.input.items.levels import EXCLUDED, warn_of_shared_names
from basketry.input.items.lookup import Lookup
from basketry.input.items.pairs import commonest
from basketry.input.items.rows import ItemRows
from basketry.input.layouts.cells import compound
from basketry.input.layouts.selection import compound_type
from basketry.input.source import Source
from basketry.input.steps.links import OtherTables
from basketry.options import CatalogOptions, InputOptions


@dataclass(frozen=True)
class ItemModel:
    """A product is what --item names. What is mined is the product, or under --level its category.

    A level that the input has on each row is read in place of the product. Any other is looked up for each
    product, and `cleaning` replaces the products by it.
    """

    engine: Engine
    options: InputOptions
    catalog: CatalogOptions
    others: OtherTables
    # The input, if it has one item on each row. In the other layouts, only the baskets tell of the items.
    table: Table | None
    source: Callable[[], Source]

    @property
    def mined_columns(self) -> tuple[str, ...]:
        return self.catalog.level if self._is_level_on_rows else self.options.item

    @cached_property
    def on_rows(self) -> ItemRows:
        """What must be done to the rows of a long table while its baskets are made."""
        later = [(self.options.item, self.catalog.level)] if self._is_level_on_rows else []
        later += [(self.mined_columns, (self.catalog.label,))] if self.catalog.label else []
        tallies = self._lookup.tallies_for(later)
        if self._is_level_on_rows and self._excluded[0]:
            return ItemRows(tallies, self._lookup.places(self.options.item), self._without_products)
        return ItemRows(tallies)

    @cached_property
    def cleaning(self) -> Cleaning:
        level, (products, categories) = self.catalog.level, self._excluded
        if len(level) == 1:
            keys = [*self.options.basket, *self.options.item]
            warn_of_shared_names(self.engine, self._lookup.holder(level[0]), level[0], keys)
        if not level:
            return self._without_products
        if self._is_level_on_rows:
            return self._spelling._replace(exclude=(*categories, *[EXCLUDED] * bool(products)))
        cleaning = self._spelling._replace(levels=self.levels)
        ids = cleaning.beside_categories(cleaning.named(products, self._products.type).drop_null())
        return cleaning._replace(exclude=tuple(dict.fromkeys([*ids.to_pylist(), *categories])))

    @cached_property
    def levels(self) -> pa.Table | None:
        """Under --level, each `item` and its category as `value`. If its rows differ, the commonest."""
        if not self.catalog.level:
            return None
        try:
            found = self._spelled(self._of_products(self.catalog.level))
        except LimitError:
            if self._is_level_on_rows:
                # Mining does not need them.
                return None
            raise
        if not self._is_level_on_rows:
            if not len(found):
                raise InputError(
                    f"No item has a value in the column {' / '.join(self.catalog.level)} (--level)."
                )
            return found
        is_out = (
            self._without_products.excluded(found["item"].combine_chunks()) if self._excluded[0] else False
        )
        return self._spelled(found.set_column(1, "value", pc.if_else(is_out, EXCLUDED, found["value"])))

    def values(self, column: str | Sequence[str], items: pa.Array, cleaning: Cleaning) -> pa.Table:
        """`item` and `value`, for those of the mined items that have a value in the column, or columns."""
        columns = [column] if isinstance(column, str) else column

        def mined(own: pa.Array) -> pa.Array:
            return items.take(places_or_null(cleaning._replace(exclude=())(own), items))

        if cleaning.levels is None:
            return self._lookup.values(self.mined_columns, columns, items.type, mined, items)
        # The mined items are categories, and each takes the value that most of its products have.
        products = self._lookup.values(
            self.options.item, columns, cleaning.levels["item"].type, cleaning.spelled
        )
        return commonest(products.set_column(0, "item", mined(products["item"].combine_chunks())).drop_null())

    def categories(self, column: str, items: pa.Array, cleaning: Cleaning) -> tuple[pa.Array, int]:
        """What --level would make of each mined item, and how many it would find no category for."""
        levels = self._spelled(self.values(column, items, cleaning))
        return Cleaning(levels=levels, item_column=cleaning.item_column)(items), len(items) - len(levels)

    def _of_products(self, columns: Sequence[str]) -> pa.Table:
        return self._lookup.values(self.options.item, columns, self._products.type, self._spelling.spelled)

    def _spelled(self, found: pa.Table) -> pa.Table:
        return found.set_column(1, "value", self._spelling.spelled(found["value"].combine_chunks()))

    @property
    def _is_level_on_rows(self) -> bool:
        return self._lookup.on_rows(self.catalog.level)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.engine, self.table, self.others, self.options.where, self.catalog.label)

    @cached_property
    def _spelling(self) -> Cleaning:
        from_text = self.table.from_text if self.table else self.source().from_text
        return Cleaning(
            from_text, self.options.fold_case, item_column=" / ".join(self.options.item) or "item"
        )

    @property
    def _without_products(self) -> Cleaning:
        return self._spelling._replace(exclude=tuple(self._excluded[0]))

    @cached_property
    def _products(self) -> Items:
        if self.table:
            return self._items_in(self.table, self.options.item)
        source = self.source()
        return Items("item", source.item_type, source.batches.map(lambda rows: rows["items"].flatten()))

    @cached_property
    def _excluded(self) -> tuple[list[Any], list[Any]]:
        """The ids of the products, and of the categories."""
        names, level, label = self.options.exclude, self.catalog.level, self.catalog.label
        if not names:
            return [], []
        categories = None
        if self._is_level_on_rows and self.table:
            categories = self._items_in(self.table, level)
        elif self.levels is not None:
            categories = Items(
                " / ".join(level), pa.string(), self.engine.over([self.levels["value"].chunks])
            )

        def labels() -> pa.Table | None:
            return self._of_products([label]).rename_columns(["item", "label"]) if label else None

        return excluded_ids(names, self._spelling, self._products, categories, labels)

    def _items_in(self, table: Table, names: Sequence[str]) -> Items:
        columns = self._lookup.places(names)
        values = table.read(self.engine, columns).map(lambda rows: compound(rows.columns))
        return Items(" / ".join(names), compound_type([table.type_of(at) for at in columns]), values)
