"""The table `itemsets`."""

import pyarrow as pa

from basketry.core.ordering import first_rows
from basketry.results.columns import BASKETS, CUSTOMERS, EFFECTIVE_CUSTOMERS, ITEMS, PASSES, SUPPORT, VALUE
from basketry.results.kind import Facts, TableKind
from basketry.run_log import money, percent, plural

_COLUMNS = {
    "items": ITEMS,
    "freq": BASKETS,
    "support": SUPPORT,
    "value": VALUE,
    "customers": CUSTOMERS,
    "frequent": PASSES,
    "effective_customers": EFFECTIVE_CUSTOMERS,
}


class _Itemsets(TableKind):
    name, title, columns = "itemsets", "Combinations", _COLUMNS
    brief = ("items", "freq", "value", "customers", "support")
    order = "The most valuable, or else the most common, come first."

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        return first_rows(rows, limit, sort or ("value" if "min_value" in manifest else None))

    def for_people(self, rows: pa.Table, manifest: Facts, limit: int | None = None) -> pa.Table:
        has_value = "value" in rows.column_names and manifest.get("by") != "value"
        return first_rows(rows, limit, "value" if has_value else None)

    def in_words(self, row: Facts) -> str:
        counted = f"{row['items']} is in {plural(row['freq'], 'basket')}, which is {percent(row['support'])}."
        if isinstance(value := row.get("value"), float):
            return f"{counted} In those, it brought in {money(value)}."
        return counted


ITEMSETS = _Itemsets()
