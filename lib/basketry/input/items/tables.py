"""Looking items up in a chain of catalogs."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from basketry.core.items.labels import as_items, cleaned_text, places_or_null
from basketry.engine import Engine
from basketry.engine.table import Table
from basketry.errors import InputError
from basketry.input.columns import has_column, listed
from basketry.input.items.pairs import Respelling, counted_pairs
from basketry.input.table import require_flat
from basketry.input.values import is_key_name


class Catalogs:
    """Tables about the items. Each is joined to the items, or to an earlier one."""

    def __init__(self, engine: Engine, tables: list[Table], item: Sequence[str]) -> None:
        self._engine, self._tables, self._item = engine, tables, item

    def pairs(self, holder: Table, column: str, item_type: pa.DataType, wanted: Respelling) -> pa.Table:
        """The wanted items, and their values in a column of one of the tables."""
        return self._looked_up(self._tables.index(holder), column, item_type, wanted)

    def _looked_up(self, at: int, column: str, item_type: pa.DataType, wanted: Respelling) -> pa.Table:
        catalog = self._tables[at]
        if at == 0 or self._has_item(catalog):
            return self._pairs(catalog, self._key(catalog), column, item_type, wanted)
        links = [
            (name, earlier)
            for name in catalog.names
            for earlier in range(at)
            if has_column(self._tables[earlier].names, name)
        ]
        if not links:
            raise InputError(
                f"{catalog.name} shares no column with the catalogs before it, so it cannot be joined to "
                f"them. Its columns are: {listed(catalog.names)}."
            )
        # Two tables may both have a `name`; an id is the likelier link.
        link, earlier = max(links, key=lambda each: is_key_name(each[0]))
        near = self._looked_up(earlier, link, item_type, wanted)
        far = self._pairs(catalog, [link], column, pa.string(), cleaned_text)
        values = far["value"].take(places_or_null(near["value"], far["item"]))
        return near.set_column(1, "value", values).drop_null()

    def _has_item(self, catalog: Table) -> bool:
        return bool(self._item) and all(has_column(catalog.names, name) for name in self._item)

    def _key(self, catalog: Table) -> Sequence[str]:
        if self._has_item(catalog):
            return self._item
        if named := [name for name in ("item", "id") if has_column(catalog.names, name)]:
            return named[:1]
        if self._item:
            raise InputError(
                f"{catalog.name} has no column {' and '.join(map(repr, self._item))} to join the items on. "
                f"Its columns are: {listed(catalog.names)}. Rename the one that holds the items."
            )
        return catalog.names[:1]

    def _pairs(
        self, catalog: Table, key: Sequence[str], column: str, key_type: pa.DataType, wanted: Respelling
    ) -> pa.Table:
        columns = [require_flat(catalog, name, "--catalog") for name in (*key, column)]

        def keys(values: pa.Array) -> pa.Array:
            # They are respelled only afterwards, since two spellings of a key are no conflict.
            typed = as_items(values, key_type)
            return pc.if_else(wanted(typed).is_valid(), typed, None)

        pairs = counted_pairs(catalog.read(self._engine, columns), len(key), key_type, keys).sort_by("item")
        if (at := pc.index(pc.equal(pairs["item"][1:], pairs["item"][:-1]), True).as_py()) >= 0:
            name, (one, other) = " and ".join(key), sorted(pairs["value"][at : at + 2].to_pylist())
            raise InputError(
                f"{catalog.name}: {name} {pairs['item'][at].as_py()!r} is there more than once, with "
                f"{column} {one!r} and {other!r}. Keep one row for each {name}."
            )
        return pairs.set_column(0, "item", wanted(pairs["item"].combine_chunks()))
