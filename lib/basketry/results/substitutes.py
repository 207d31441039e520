"""The table `substitutes`."""

import pyarrow as pa

from basketry.results import columns as shared
from basketry.results.columns import COUNT, NAMES, Column, folded
from basketry.results.kind import Facts
from basketry.results.pairs import PairKind
from basketry.run_log import plural

_COLUMNS = {
    "item": Column("Item", NAMES, "The item whose substitutes were looked for."),
    "substitute": Column("Substitute", NAMES, "What sells in its place."),
    "customers": Column("Customers who buy both", COUNT, "They have bought each of the two at some time."),
    "freq": Column("Baskets with both", COUNT, "The baskets that have the two together."),
    "expected_freq": shared.EXPECTED._replace(
        meaning="What baskets of those sizes, and of the same customers if known, would give with no link."
    ),
    "adjusted_lift": shared.LIFT,
    "p_value": shared.P_VALUE,
    "rank": folded("Rank", "The substitute's place among those of the item.", shared.WHOLE),
    "evidence": shared.EVIDENCE,
    "item_freq": folded("Baskets with the item", "The baskets that have the item.", COUNT),
    "substitute_freq": folded("Baskets with the substitute", "The baskets that have the substitute.", COUNT),
    "frequent": shared.PASSES._replace(is_main=False),
}


class _Substitutes(PairKind):
    name, title, columns = "substitutes", "Substitutes", _COLUMNS
    brief = ("item", "substitute", "customers", "freq", "expected_freq", "p_value")
    under_threshold = "the pairs that were expected in fewer than {:,} baskets"
    order = "The furthest beyond chance come first."

    def score(self, rows: pa.Table) -> str:
        return "evidence"

    def in_words(self, row: Facts) -> str:
        pair, expected = f"{row['item']} and {row['substitute']}", f"{row['expected_freq']:,.1f}"
        together = f"are together in {plural(row['freq'], 'basket')}"
        if "customers" not in row:
            return (
                f"{pair} {together}, where baskets of the same sizes would give {expected}. "
                "Shoppers may switch between them, or different shoppers may buy them."
            )
        return (
            f"{plural(row['customers'], 'customer')} bought both {pair}. The two {together}, "
            f"where those customers' habits would give {expected}."
        )


SUBSTITUTES = _Substitutes()
