"""Finding a column about the items: in a long input first, and otherwise in the catalogs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from basketry.core.items.labels import places_or_null
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import has_column, listed
from basketry.input.items.pairs import Respelling, Tally, commonest, counted_pairs
from basketry.input.items.tables import Catalogs
from basketry.input.layouts.cells import compound
from basketry.input.opening import open_table
from basketry.input.table import require_flat
from basketry.input.where import selected
from basketry.options import InputOptions

Names = Sequence[str]


class Lookup:
    def __init__(
        self, engine: Engine, table: Table | None, options: InputOptions, catalogs: Sequence[Any]
    ) -> None:
        self._engine, self._table, self._options, self._given = engine, table, options, catalogs
        self._tallies: dict[tuple[int, ...], Tally] = {}

    def in_input(self, columns: Names) -> bool:
        return self._table is not None and all(has_column(self._table.names, name) for name in columns)

    def places(self, columns: Names) -> list[int]:
        """Of columns of the input."""
        assert self._table is not None
        item = self._options.item
        return [require_flat(self._table, name, "--item" if name in item else name) for name in columns]

    def holder(self, column: str) -> Table:
        if self._table and self.in_input([column]):
            return self._table
        for table in self.catalogs:
            if has_column(table.names, column):
                return table
        searched = [
            f"{each.name} has: {listed(each.names)}." for each in (self._table, *self.catalogs) if each
        ]
        advice = [] if self._given else ["Give a table of the items that has it, with --catalog FILE."]
        raise InputError(" ".join([f"There is no column {column!r} for the items.", *searched, *advice]))

    def tallies_for(self, questions: Sequence[tuple[Names, Names]]) -> list[Tally]:
        """Watchers of the input's rows, which will answer these calls of `values` without another read."""
        for item, columns in questions:
            if self._engine.shares_memory and self.in_input(columns):
                tally = Tally(self.places(item), self.places(columns))
                self._tallies[tally.columns] = tally
        return list(self._tallies.values())

    def values(self, item: Names, columns: Names, item_type: pa.DataType, wanted: Respelling) -> pa.Table:
        """Each wanted `item`, in order, that has a `value`. Several columns make one compound value."""
        if self._table and self.in_input(columns):
            places = (*self.places(item), *self.places(columns))
            if (tally := self._tallies.get(places)) and tally.is_complete:
                return commonest(tally.pairs(item_type, wanted))
            rows, _ = selected(self._engine, self._table, places, where=self._options.where)
            return commonest(counted_pairs(rows, len(item), item_type, wanted))
        if len(columns) == 1:
            catalogs = Catalogs(self._engine, self.catalogs, item)
            return commonest(catalogs.pairs(self.holder(columns[0]), columns[0], item_type, wanted))
        parts = [self.values(item, [column], item_type, wanted) for column in columns]
        items = pa.concat_tables(parts)["item"].unique().sort()
        cells = [part["value"].take(places_or_null(items, part["item"])).combine_chunks() for part in parts]
        return pa.table({"item": items, "value": compound(cells)})

    @cached_property
    def catalogs(self) -> list[Table]:
        given = (each if isinstance(each, Table) else str(each) for each in self._given)
        return [open_table(self._engine, each, self._options.encoding) for each in given]
