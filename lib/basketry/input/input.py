"""Where baskets come from, and what the input, its joins and its catalogs say about their items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from basketry.core.items.labels import Cleaning
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.input.baskets import open_baskets, source_of
from basketry.input.items.model import ItemModel
from basketry.input.opening import Opened
from basketry.input.plan import ReadPlan, Replay
from basketry.input.source import Source
from basketry.input.steps.joining import JoinedTable
from basketry.input.steps.links import OtherTables, all_counted, joins_of
from basketry.input.table import find
from basketry.options import CatalogOptions, InputOptions, TimedOptions


@dataclass(frozen=True)
class Input:
    """With no `data`, as for a stored result, only the catalogs are asked."""

    engine: Engine
    data: list[str] | Table
    options: InputOptions
    catalog: CatalogOptions
    # Whether the baskets' keys are wanted, and the money on each row.
    keys: bool = False
    value: str | None = None
    # Whether a row of the source is to be a customer's whole history, as `layouts.histories` describes.
    histories: bool = False
    replay: Replay | None = None

    @property
    def paths(self) -> list[str]:
        return self.data if isinstance(self.data, list) else []

    @property
    def files(self) -> list[str]:
        """All that is read, which a result must not replace."""
        own = self.data if isinstance(self.data, list) else [self.data]
        given = [*own, *self.catalog.join, *self.catalog.catalog]
        return [
            path for each in given for path in (each.input_files if isinstance(each, Table) else [str(each)])
        ]

    @property
    def catalogs(self) -> list[Table]:
        return self._others.catalogs

    @cached_property
    def source(self) -> Source:
        opened, mined = self._opened, self._items.mined_columns
        opened = replace(opened, options=replace(opened.options, item=mined))
        on_rows = self._items.on_rows if self._long_table else None
        # Tasks in this process can count the rows with no match as they go, which spares a second read.
        is_counted = bool(self.catalog.join and self._long_table and self.engine.shares_memory)
        opened = replace(opened, data=self._counting) if is_counted else opened
        source = source_of(self.engine, opened, self.catalog, self.keys, self.value, on_rows, self.histories)
        if not is_counted:
            return source
        batches = source.batches.map(partial(all_counted, joins_of(self._counting)))
        return replace(source, batches=batches, table=self._long_table)

    @property
    def plan(self) -> ReadPlan:
        return self._opened.plan

    @property
    def cleaning(self) -> Cleaning:
        return self._items.cleaning

    @property
    def levels(self) -> pa.Table | None:
        """Under --level, each `item` and its category as `value`."""
        return self._items.levels

    def values(self, column: str | Sequence[str], items: pa.Array, cleaning: Cleaning) -> pa.Table:
        """`item` and `value`, for those of the mined items that have a value in the column, or columns."""
        return self._items.values(column, items, cleaning)

    def categories(self, column: str, items: pa.Array, cleaning: Cleaning) -> tuple[pa.Array, int]:
        """Each mined item's category in the column, and how many have none and so stand for themselves."""
        return self._items.categories(column, items, cleaning)

    @cached_property
    def joins(self) -> list[dict[str, Any]]:
        """For the manifest: each join's `table`, the columns that it is `on`, and its `unmatched` rows."""
        return [
            {
                "table": PurePosixPath(table.link.table.name).name,
                "on": [table.names[at] for at in table.link.ours],
                "unmatched": table.unmatched(self.engine),
            }
            for table in joins_of(self._counting)
        ]

    @cached_property
    def _counting(self) -> JoinedTable:
        table, options = self._opened.data, self._opened.options
        assert isinstance(table, JoinedTable)
        items = [find(table, name) for name in (*options.item, *filter(None, [options.items]))]
        return table.counting(table.origins(items))

    @cached_property
    def _opened(self) -> Opened:
        options, customer = self.options, self.catalog.customer
        time = self.catalog.time if isinstance(self.catalog, TimedOptions) else None
        if options.item and not options.basket and customer and time:
            options = replace(options, basket=(customer,))
        return open_baskets(self.engine, self.data, options, self.catalog, self._others.added_to, self.replay)

    @cached_property
    def _long_table(self) -> Table | None:
        """The input, if it has one item on each row."""
        is_long = self.options.item and (self.data or self.options.from_table)
        return self._opened.data if is_long and isinstance(self._opened.data, Table) else None

    @cached_property
    def _others(self) -> OtherTables:
        return OtherTables(self.engine, self.options, self.catalog)

    @cached_property
    def _items(self) -> ItemModel:
        return ItemModel(
            self.engine, self.options, self.catalog, self._others, self._long_table, lambda: self.source
        )
