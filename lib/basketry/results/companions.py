"""The table `companions`."""

import pyarrow as pa

from basketry.results import columns as shared
from basketry.results.columns import COUNT, ESTIMATE, NAMES, Column, folded
from basketry.results.kind import Facts
from basketry.results.pairs import PairKind
from basketry.run_log import plural

_COLUMNS = {
    "item": Column("Item", NAMES, "The item whose companions were looked for."),
    "companion": Column("Companion", NAMES, "What sells with it."),
    "confidence": shared.HOW_OFTEN._replace(
        meaning="The share of the item's baskets that have the companion."
    ),
    "freq": shared.BASKETS,
    "customers": shared.CUSTOMERS,
    "expected_freq": shared.EXPECTED,
    "excess": Column("Extra baskets", ESTIMATE, "The baskets with both, less those expected."),
    "adjusted_lift": shared.LIFT,
    "excess_value": Column(
        "Estimated extra value",
        shared.MONEY,
        "The extra baskets, times what a basket with both spent on the companion. It is an estimate.",
    ),
    "p_value": shared.P_VALUE,
    "rank": folded("Rank", "The companion's place among those of the item.", shared.WHOLE),
    "evidence": shared.EVIDENCE,
    "effective_customers": shared.EFFECTIVE_CUSTOMERS,
    "lift": shared.PLAIN_LIFT,
    "item_freq": folded("Baskets with the item", "The baskets that have the item.", COUNT),
    "companion_freq": folded("Baskets with the companion", "The baskets that have the companion.", COUNT),
    "frequent": shared.PASSES._replace(is_main=False),
}


class _Companions(PairKind):
    name, title, columns = "companions", "Companions", _COLUMNS
    brief = (
        *("item", "companion", "confidence", "freq", "expected_freq", "adjusted_lift"),
        *("excess", "excess_value", "customers", "p_value"),
    )
    order = "The most extra value, or else extra baskets, come first. What could be chance comes last."

    def score(self, rows: pa.Table) -> str:
        return "excess_value" if "excess_value" in rows.column_names else "excess"

    def labelled_columns(self, manifest: Facts) -> list[str]:
        return ["item"] if manifest["companion_level"] else self.item_columns

    def in_words(self, row: Facts) -> str:
        return (
            f"{row['item']} and {row['companion']} are together in {plural(row['freq'], 'basket')}. "
            f"With no link between them, baskets of the same sizes would give {row['expected_freq']:,.1f}."
        )


COMPANIONS = _Companions()
