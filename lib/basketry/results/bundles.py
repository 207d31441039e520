"""The table `bundles`."""

import pyarrow as pa

from basketry.core.chance import LEVEL
from basketry.core.ordering import first_rows
from basketry.results import columns as shared
from basketry.results.columns import ESTIMATE, Column
from basketry.results.kind import Facts, TableKind
from basketry.run_log import money, plural

_COLUMNS = {
    "items": shared.ITEMS._replace(heading="Bundle", meaning="Its items, with a plus between them."),
    "freq": shared.BASKETS,
    "customers": shared.CUSTOMERS,
    "expected_freq": shared.EXPECTED._replace(
        meaning="The most baskets that one of its items would share with the others with no link."
    ),
    "excess": Column("Extra baskets", ESTIMATE, "The baskets with the whole bundle, less those expected."),
    "adjusted_lift": shared.LIFT,
    "value": shared.VALUE,
    "excess_value": Column(
        "Estimated extra value", shared.MONEY, "The share of the value that the extra baskets have."
    ),
    "p_value": shared.P_VALUE,
    "evidence": shared.EVIDENCE,
    "effective_customers": shared.EFFECTIVE_CUSTOMERS,
    "frequent": shared.PASSES._replace(is_main=False),
}


class _Bundles(TableKind):
    name, title, columns = "bundles", "Bundles", _COLUMNS
    brief = ("items", "freq", "expected_freq", "value", "excess_value", "customers", "p_value")
    order = "The most extra value, or else extra baskets, come first. What could be chance comes last."

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        return first_rows(
            rows, limit, sort or ("excess_value" if "excess_value" in rows.column_names else "excess")
        )

    def for_people(self, rows: pa.Table, manifest: Facts, limit: int | None = None) -> pa.Table:
        is_clear = rows["p_value"].to_numpy() <= LEVEL
        parts = [
            self.for_programs(rows.filter(each), manifest, None, limit)
            for each in (is_clear, ~is_clear)
            if each.any()
        ]
        return pa.concat_tables(parts or [rows])[:limit]

    def in_words(self, row: Facts) -> str:
        counted = (
            f"{row['items']} sold together in {plural(row['freq'], 'basket')}, where the best part of "
            f"that set would explain {row['expected_freq']:,.1f}."
        )
        if "excess_value" not in row:
            return counted
        return (
            f"{counted} Of the {money(row['value'])} spent on them there, an estimated "
            f"{money(round(row['excess_value'], 2))} is extra."
        )


BUNDLES = _Bundles()
