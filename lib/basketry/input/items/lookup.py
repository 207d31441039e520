"""Finding what a column says about each item: on the rows of a long input, and otherwise in the catalogs."""

from collections.abc import Sequence

import pyarrow as pa

from basketry.core.items.labels import as_items
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import has_column, listed
from basketry.input.items.pairs import Respelling, Tally, commonest, counted_pairs, no_pairs
from basketry.input.layouts.selection import is_expression
from basketry.input.readers.memory import MemoryTable
from basketry.input.steps.links import Names, OtherTables, has_all, without_catalogs
from basketry.input.table import require_flat
from basketry.input.where import mentioned, selected


class Lookup:
    """`table` is the input with its joins and catalogs, if it has one item on each row."""

    def __init__(
        self, engine: Engine, table: Table | None, others: OtherTables, where: str | None, label: str | None
    ) -> None:
        self._engine, self._table, self._others, self._where, self._label = (
            engine,
            table,
            others,
            where,
            label,
        )
        self._rows = table and without_catalogs(table)
        self._tallies: dict[tuple[int, ...], Tally] = {}

    def on_rows(self, columns: Names) -> bool:
        """Whether these are columns of the input or its joins."""
        return self._rows is not None and has_all(self._rows, columns)

    def places(self, columns: Names) -> list[int]:
        assert self._table is not None
        return [require_flat(self._table, name, name) for name in columns]

    def holder(self, column: str) -> Table:
        """The input, or the first catalog, that has the column."""
        tables = [each for each in (self._rows, *self._others.catalogs) if each]
        for table in tables:
            if has_column(table.names, column):
                return table
        searched = [f"{each.name} has: {listed(each.names)}." for each in tables]
        advice = (
            [] if self._others.catalogs else ["Give a table of the items that has it, with --catalog FILE."]
        )
        raise InputError(" ".join([f"There is no column {column!r} for the items.", *searched, *advice]))

    def tallies_for(self, questions: Sequence[tuple[Names, Names]]) -> list[Tally]:
        """Counters of the input's rows, which will answer these calls of `values` without another read."""
        for item, columns in questions:
            if self._engine.shares_memory and self.on_rows(columns):
                tally = Tally(self.places(item), self.places(columns))
                self._tallies[tally.columns] = tally
        return list(self._tallies.values())

    def values(
        self,
        item: Names,
        columns: Names,
        item_type: pa.DataType,
        wanted: Respelling,
        items: pa.Array | None = None,
    ) -> pa.Table:
        """Each wanted `item`, in order, that has a `value`. Several columns make one compound value.

        The catalogs are asked about `items`, or else about all the items that they have.
        """
        if self._table and self._needs_rows(item, columns):
            table, key, where = self._table, self.places(item), self._where
        else:
            items = self._items_of_catalogs(item, item_type, wanted) if items is None else items
            if not len(items):
                return commonest(no_pairs(item_type))
            base = MemoryTable(pa.table({" / ".join(item) or "item": items}))
            table, key, where = self._others.with_catalogs(base, [(item, [0])]), [0], None
        if expression := self._expression(table, columns):
            rows, _ = selected(self._engine, table, key, [expression], where, flag="--label")
            return commonest(counted_pairs(rows, len(key), item_type, wanted))
        for name in columns if not has_all(table, columns) else ():
            self.holder(name)
        places = (*key, *(require_flat(table, name, name) for name in columns))
        if table is self._table and (tally := self._tallies.get(places)) and tally.is_complete:
            return commonest(tally.pairs(item_type, wanted))
        rows, _ = selected(self._engine, table, places, where=where)
        return commonest(counted_pairs(rows, len(key), item_type, wanted))

    def _needs_rows(self, item: Names, columns: Names) -> bool:
        """Not if all the columns are those of catalogs that hang on the item alone."""
        assert self._table is not None
        table, expression = self._table, self._expression(self._table, columns)
        if not expression and not has_all(table, columns):
            return False
        used = mentioned(table, expression, "--label") if expression else self.places(columns)
        names = [table.names[at] for at in used]
        in_catalogs = all(
            not self.on_rows([name]) and any(has_column(each.names, name) for each in self._others.catalogs)
            for name in names
        )
        return not (in_catalogs and set(table.origins(used)) <= set(table.origins(self.places(item))))

    def _expression(self, table: Table, columns: Names) -> str | None:
        """Only --label may be one. A stored result's is confined, and its other columns' names are not."""
        label = self._label
        return label if label and list(columns) == [label] and is_expression(table, label) else None

    def _items_of_catalogs(self, item: Names, item_type: pa.DataType, wanted: Respelling) -> pa.Array:
        def as_wanted(keys: pa.Array) -> pa.Array:
            return wanted(as_items(keys, item_type))

        found = [no_pairs(item_type)]
        for at, catalog in enumerate(self._others.catalogs):
            if key := [require_flat(catalog, name, "--catalog") for name in self._others.item_key(at, item)]:
                rows = catalog.read(self._engine, key).map(_with_constant)
                found.append(counted_pairs(rows, len(key), item_type, as_wanted))
        return pa.concat_tables(found)["item"].unique()


def _with_constant(keys: pa.RecordBatch) -> pa.RecordBatch:
    """Counted beside one constant, keys give one pair each."""
    return pa.record_batch([*keys.columns, pa.repeat(True, len(keys))], [*keys.schema.names, "constant"])
