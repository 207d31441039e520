"""Where baskets come from, and what the input or its catalogs say about their items."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from basketry.core.items.labels import Cleaning, places_or_null
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.baskets import open_baskets
from basketry.input.catalog import Catalogs, Respelling, commonest, counted_pairs
from basketry.input.columns import has_column, listed
from basketry.input.source import Source
from basketry.input.table import require_flat
from basketry.input.where import selected
from basketry.options import CatalogOptions, InputOptions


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

    @property
    def paths(self) -> list[str]:
        return self.data if isinstance(self.data, list) else []

    @property
    def files(self) -> list[str]:
        """All that is read, which a result must not replace."""
        given = [*(self.paths or [self.data]), *self.catalog.catalog]
        return [
            str(path)
            for each in given
            for path in (getattr(each, "input_files", []) if isinstance(each, Table | list) else [each])
        ]

    @cached_property
    def source(self) -> Source:
        return open_baskets(self.engine, self.data, self.options, self.catalog, self.keys, self.value)

    @cached_property
    def cleaning(self) -> Cleaning:
        cleaning = Cleaning(self.source.from_text, self.options.fold_case, self.options.exclude)
        if not self.catalog.level:
            return cleaning
        levels = commonest(self._pairs(self.catalog.level[0], self.source.item_type, cleaning.spelled))
        return cleaning._replace(levels=levels, item_column=" / ".join(self.options.item) or "item")

    def values(self, column: str, items: pa.Array, cleaning: Cleaning) -> pa.Table:
        """`item` and `value`, for those of the mined items that have a value in `column`."""
        spelling = Cleaning(cleaning.from_text, cleaning.fold_case)
        return commonest(
            self._pairs(
                column, items.type, lambda own: items.take(places_or_null(spelling.spelled(own), items))
            )
        )

    @cached_property
    def _catalogs(self) -> Catalogs:
        return Catalogs(self.engine, self.catalog.catalog, self.options.item, self.options.encoding)

    def _pairs(self, column: str, item_type: pa.DataType, wanted: Respelling) -> pa.Table:
        table = self.source.table if self.options.item and (self.data or self.options.from_table) else None
        if table and has_column(table.names, column):
            columns = [require_flat(table, name, name) for name in (*self.options.item, column)]
            return counted_pairs(
                selected(self.engine, table, columns, (), self.options.where)[0], item_type, wanted
            )
        if self._catalogs.has(column):
            return self._catalogs.values(column, item_type, wanted)
        tables = [*filter(None, [table]), *self._catalogs.tables]
        searched = [f"{each.name} has: {listed(each.names)}." for each in tables]
        advice = (
            [] if self.catalog.catalog else ["Give a table of the items that has it, with --catalog FILE."]
        )
        raise InputError(" ".join([f"There is no column {column!r} for the items.", *searched, *advice]))
