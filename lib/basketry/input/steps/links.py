"""--join and --catalog: on which columns each further table is matched."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from basketry.core.items.labels import written
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import folded, has_column, listed
from basketry.input.opening import open_table
from basketry.input.steps.joining import JoinedTable, Link
from basketry.input.steps.matching import KeyReader, Spelling, spelling_for
from basketry.input.table import find, own_columns, require_flat
from basketry.input.values import is_key_name
from basketry.options import CatalogOptions, InputOptions

Names = Sequence[str]


class OtherTables:
    """The joins and the catalogs of one input. A catalog is a join whose key is the item."""

    def __init__(self, engine: Engine, options: InputOptions, catalog: CatalogOptions) -> None:
        self._engine, self._options, self._catalog = engine, options, catalog

    @cached_property
    def catalogs(self) -> list[Table]:
        return self._opened(self._catalog.catalog, "catalog")

    def added_to(self, table: Table) -> Table:
        """The input with the joins' columns, and with the catalogs' too if it has an item on each row."""
        unused = list(self._catalog.on)
        for other in self._joins:
            ours, theirs = self._join_key(table, other, unused)
            link = self._link(table, ours, other, theirs, is_catalog=False)
            table = JoinedTable(table, link, may_be_items=self._options.layout == "attributes")
        if unused:
            tables = " ".join(f"{each.name} has: {listed(each.names)}." for each in self._joins)
            raise InputError(f"--on {unused[0]}: no --join shares such a column with the input. {tables}")
        if not self._options.item or not self.catalogs:
            return table
        item, level = self._options.item, self._catalog.level
        keys = [item, level] if level and all(has_column(table.names, name) for name in level) else [item]
        return self.with_catalogs(
            table, [(key, [require_flat(table, name, name) for name in key]) for key in keys]
        )

    def with_catalogs(self, table: Table, keys: Sequence[tuple[Names, list[int]]]) -> Table:
        """`keys` are the names and the places of what a catalog may be about. The last is what is mined."""
        starts: list[int] = []
        for at, catalog in enumerate(self.catalogs):
            if about := [(key, ours) for key, ours in keys if has_all(catalog, key)]:
                key, ours = about[0]
            elif at == 0:
                key, ours = self.item_key(at, keys[-1][0]), keys[-1][1]
            else:
                earlier, name = self._link_to_earlier(at)
                key, ours = [name], [starts[earlier] + find(self.catalogs[earlier], name)]
            starts.append(len(table.schema))
            theirs = [require_flat(catalog, name, "--catalog") for name in key]
            table = JoinedTable(table, self._link(table, ours, catalog, theirs, is_catalog=True))
        return table

    def item_key(self, at: int, item: Names) -> Names:
        """The columns of a catalog that hold the items. One that hangs on an earlier catalog has none."""
        catalog = self.catalogs[at]
        if has_all(catalog, item) or at > 0:
            return item if has_all(catalog, item) else []
        if named := [name for name in ("item", "id") if has_column(catalog.names, name)]:
            return named[:1]
        if item:
            raise InputError(
                f"{catalog.name} has no column {' and '.join(map(repr, item))} to join the items on. "
                f"Its columns are: {listed(catalog.names)}. Rename the one that holds the items."
            )
        return catalog.names[:1]

    @cached_property
    def _joins(self) -> list[Table]:
        return self._opened(self._catalog.join, "join")

    def _opened(self, given: Sequence[Any], kind: str) -> list[Table]:
        """A table that is no file goes by its kind and number, such as join1."""
        tables = (
            _named(each, f"{kind}{at}") if isinstance(each, Table) else str(each)
            for at, each in enumerate(given, 1)
        )
        return [open_table(self._engine, each, self._options.encoding) for each in tables]

    def _join_key(self, table: Table, other: Table, unused: list[str]) -> tuple[list[int], list[int]]:
        """Our columns and theirs. The values of --on that it takes are struck from `unused`."""
        pairs: dict[str, tuple[str, str]] = {}
        # Two tables may each have an `id`, and then take `customer=id` and `store=id` in turn.
        for on in [*unused, *self._catalog.on]:
            ours, _, theirs = (on, "", on) if has_column(other.names, on) else on.partition("=")
            if (
                has_column(table.names, ours)
                and has_column(other.names, theirs)
                and folded(theirs) not in pairs
            ):
                pairs[folded(theirs)] = ours, theirs
                unused[:] = [each for each in unused if each != on]
        shared = [other.names[at] for at in own_columns(other) if has_column(table.names, other.names[at])]
        if not (names := list(pairs.values()) or [(name, name) for name in shared]):
            raise InputError(
                f"{other.name} shares no column with {table.name}. Name the two that match, with --on "
                f"OURS=THEIRS. Ours are: {listed(table.names)}. Theirs are: {listed(other.names)}."
            )
        return (
            [require_flat(table, ours, "--on") for ours, _ in names],
            [require_flat(other, theirs, "--on") for _, theirs in names],
        )

    def _link_to_earlier(self, at: int) -> tuple[int, str]:
        catalog = self.catalogs[at]
        links = [
            (earlier, name)
            for name in catalog.names
            for earlier in range(at)
            if has_column(self.catalogs[earlier].names, name)
        ]
        if not links:
            raise InputError(
                f"{catalog.name} shares no column with the catalogs before it, so it cannot be joined to "
                f"them. Its columns are: {listed(catalog.names)}."
            )
        # Two tables may both have a `name`; an id is the likelier link.
        return max(links, key=lambda each: is_key_name(each[1]))

    def _link(self, table: Table, ours: list[int], other: Table, theirs: list[int], is_catalog: bool) -> Link:
        def reader(own: Table, columns: list[int], others: list[pa.DataType]) -> KeyReader:
            spellings: list[Spelling] = [written]
            if not is_catalog or len(ours) == len(theirs) == 1:
                spellings = [
                    spelling_for(self._engine, own, *each) for each in zip(columns, others, strict=True)
                ]
            return KeyReader(tuple(spellings), is_catalog, self._options.fold_case)

        our_keys = reader(table, ours, [other.type_of(at) for at in theirs])
        their_keys = reader(other, theirs, [table.type_of(at) for at in ours])
        return Link(other, ours, theirs, our_keys, their_keys, is_catalog)


def _named(table: Table, name: str) -> Table:
    table = copy.copy(table)
    table.name = name
    return table


def has_all(table: Table, names: Names) -> bool:
    return bool(names) and all(has_column(table.names, name) for name in names)


def joins_of(table: object) -> list[JoinedTable]:
    """The steps that --join has added to a table, in order."""
    if not isinstance(table, JoinedTable):
        return []
    return [*joins_of(table.inner), *[table] * (not table.link.is_catalog)]


def all_counted(joins: list[JoinedTable], baskets: pa.RecordBatch) -> pa.RecordBatch:
    """No basket of a long table is finished before every row has been seen."""
    for misses in filter(None, (table.misses for table in joins)):
        misses.is_complete = True
    return baskets


def without_catalogs(table: Table) -> Table:
    return (
        without_catalogs(table.inner) if isinstance(table, JoinedTable) and table.link.is_catalog else table
    )
