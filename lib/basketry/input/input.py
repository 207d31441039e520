"""Where baskets come from, and what the input or its catalogs say about their items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import Cleaning, places_or_null
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError, LimitError
from basketry.input.baskets import settled, source_of
from basketry.input.items.exclusion import Items, excluded_ids
from basketry.input.items.levels import EXCLUDED, WithoutProducts, warn_of_shared_names
from basketry.input.items.lookup import Lookup
from basketry.input.items.pairs import commonest
from basketry.input.layouts.cells import compound
from basketry.input.layouts.selection import compound_type
from basketry.input.opening import Opened
from basketry.input.source import Source
from basketry.options import CatalogOptions, InputOptions, TimedOptions


@dataclass(frozen=True)
class Input:
    """With no `data`, as for a stored result, only the catalogs are asked.

    A --level that the input has on each row is read in place of the item. Any other is looked up for each
    item, and `cleaning` replaces the items by it.
    """

    engine: Engine
    data: list[str] | Table
    options: InputOptions
    catalog: CatalogOptions
    # Whether the baskets' keys are wanted, and the money on each row.
    keys: bool = False
    value: str | None = None

    @property
    def paths(self) -> list[str]:
        return self.data if isinstance(self.data, list) else []

    @property
    def files(self) -> list[str]:
        """All that is read, which a result must not replace."""
        given = [*(self.data if isinstance(self.data, list) else [self.data]), *self.catalog.catalog]
        return [
            path for each in given for path in (each.input_files if isinstance(each, Table) else [str(each)])
        ]

    @property
    def catalogs(self) -> list[Table]:
        return self._lookup.catalogs

    @cached_property
    def source(self) -> Source:
        opened, item = self._opened, self._mined_columns
        if self._has_level and self._table and (products := self._excluded[0]):
            cleaning = self._spelling._replace(exclude=tuple(products))
            table = WithoutProducts(
                self._table, self._lookup.places(self.options.item), self._lookup.places(item), cleaning
            )
            opened, item = replace(opened, data=table), (table.names[-1],)
        opened = replace(opened, options=replace(opened.options, item=item))
        later = [(self.options.item, self.catalog.level)] if self._has_level else []
        later += [(self._mined_columns, (self.catalog.label,))] if self.catalog.label else []
        tallies = self._lookup.tallies_for(later)
        source = source_of(self.engine, opened, self.catalog, self.keys, self.value, tallies)
        for tally in tallies:
            source = replace(source, batches=source.batches.map(tally.complete))
        named = {"item": " / ".join(self.catalog.level)} if self._has_level else {}
        return replace(source, description=source.description | named)

    @cached_property
    def cleaning(self) -> Cleaning:
        level, (products, categories) = self.catalog.level, self._excluded
        if len(level) == 1:
            keys = [*self.options.basket, *self.options.item]
            warn_of_shared_names(self.engine, self._lookup.holder(level[0]), level[0], keys)
        if not level:
            return self._spelling._replace(exclude=tuple(products))
        if self._has_level:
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
            found = self._lookup.values(
                self.options.item, self.catalog.level, self._products.type, self._spelling.spelled
            )
        except LimitError:
            if self._has_level:
                # Mining does not need them.
                return None
            raise
        if not len(found) and not self._has_level:
            raise InputError(f"No item has a value in the column {' / '.join(self.catalog.level)} (--level).")
        values = found["value"].combine_chunks()
        if self._has_level and (products := tuple(self._excluded[0])):
            is_out = self._spelling._replace(exclude=products).excluded(found["item"].combine_chunks())
            values = pc.if_else(is_out, EXCLUDED, values)
        return found.set_column(1, "value", self._spelling.spelled(values))

    def values(self, column: str | Sequence[str], items: pa.Array, cleaning: Cleaning) -> pa.Table:
        """`item` and `value`, for those of the mined items that have a value in the column, or columns."""
        columns = [column] if isinstance(column, str) else column

        def mined(own: pa.Array) -> pa.Array:
            return items.take(places_or_null(cleaning._replace(exclude=())(own), items))

        if cleaning.levels is None:
            return self._lookup.values(self._mined_columns, columns, items.type, mined)
        # The mined items are categories, and each takes the value that most of its products have.
        products = self._lookup.values(
            self.options.item, columns, cleaning.levels["item"].type, cleaning.spelled
        )
        return commonest(products.set_column(0, "item", mined(products["item"].combine_chunks())).drop_null())

    @cached_property
    def _opened(self) -> Opened:
        options, customer = self.options, self.catalog.customer
        time = self.catalog.time if isinstance(self.catalog, TimedOptions) else None
        if options.item and not options.basket and customer and time:
            options = replace(options, basket=(customer,))
        opened = settled(self.engine, self.data, options, self.catalog)
        if time and not isinstance(opened.data, Table):
            raise InputError(
                "--time needs columns, and the input is read as one basket on each line. If it has a header, "
                "name its columns with --item, or with --items."
            )
        return opened

    @cached_property
    def _table(self) -> Table | None:
        """The input, if it has one item on each row."""
        is_long = self.options.item and (self.data or self.options.from_table)
        return self._opened.data if is_long and isinstance(self._opened.data, Table) else None

    @property
    def _has_level(self) -> bool:
        return bool(self.catalog.level) and self._lookup.in_input(self.catalog.level)

    @property
    def _mined_columns(self) -> tuple[str, ...]:
        return self.catalog.level if self._has_level else self.options.item

    @cached_property
    def _spelling(self) -> Cleaning:
        from_text = self._table.from_text if self._table else self.source.from_text
        return Cleaning(
            from_text, self.options.fold_case, item_column=" / ".join(self.options.item) or "item"
        )

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.engine, self._table, self.options, self.catalog.catalog)

    @cached_property
    def _products(self) -> Items:
        if self._table:
            return self._items_in(self._table, self.options.item)
        return Items(
            "item", self.source.item_type, self.source.batches.map(lambda rows: rows["items"].flatten())
        )

    @cached_property
    def _excluded(self) -> tuple[list[Any], list[Any]]:
        """The ids of the products, and of the categories."""
        names, level, label = self.options.exclude, self.catalog.level, self.catalog.label
        if not names:
            return [], []
        products, categories = self._products, None
        if self._has_level and self._table:
            categories = self._items_in(self._table, level)
        elif self.levels is not None:
            categories = Items(
                " / ".join(level), pa.string(), self.engine.over([self.levels["value"].chunks])
            )

        def labels() -> pa.Table | None:
            if label is None:
                return None
            found = self._lookup.values(self.options.item, [label], products.type, self._spelling.spelled)
            return found.rename_columns(["item", "label"])

        return excluded_ids(names, self._spelling, products, categories, labels)

    def _items_in(self, table: Table, names: Sequence[str]) -> Items:
        columns = self._lookup.places(names)
        values = table.read(self.engine, columns).map(lambda rows: compound(rows.columns))
        return Items(" / ".join(names), compound_type([table.type_of(at) for at in columns]), values)
