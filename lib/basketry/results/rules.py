"""The table `rules`."""

import pyarrow as pa

from basketry.core.ordering import first_rows, leading_rules
from basketry.results import columns as shared
from basketry.results.columns import folded
from basketry.results.kind import Facts, TableKind
from basketry.run_log import percent, plural

_COLUMNS = {
    "antecedent": shared.FIRST,
    "consequent": shared.SECOND,
    "confidence": shared.HOW_OFTEN,
    "adjusted_lift": shared.LIFT,
    "freq": shared.BASKETS,
    "expected_freq": shared.EXPECTED,
    "support": shared.SUPPORT,
    "value": shared.VALUE,
    "customers": shared.CUSTOMERS,
    "p_value": shared.P_VALUE,
    "frequent": shared.PASSES,
    "evidence": shared.EVIDENCE,
    "effective_customers": shared.EFFECTIVE_CUSTOMERS,
    "lift": shared.PLAIN_LIFT,
    "g_score": folded(
        "G score", "The G statistic, with no allowance for sizes or the search.", shared.ESTIMATE
    ),
    "antecedent_freq": shared.FIRST_FREQ,
    "consequent_freq": shared.SECOND_FREQ,
    "interest": folded("Interest", "How often, less the usual rate.", shared.POINTS),
    "leverage": folded("Leverage", "The share of baskets, less what no link would give.", shared.TINY_SHARE),
    "conviction": folded("Conviction", "How many times more often the rule would fail with no link."),
    "certainty": folded("Certainty", "How much of the way from the usual rate to always the rule goes."),
    "jaccard": folded("Jaccard", "The baskets with both sides, over those with either."),
    "kulczynski": folded("Kulczynski", "The mean of how often the rule and its reverse hold."),
    "zhangs_metric": folded("Zhang's metric", "From -1 for never together to 1 for only together."),
}


class _Rules(TableKind):
    name, title, columns = "rules", "Rules", _COLUMNS
    brief = (
        *("antecedent", "consequent", "confidence", "freq", "expected_freq", "adjusted_lift"),
        *("value", "customers", "p_value"),
    )
    shown_after = ("itemsets",)
    order = "The furthest beyond chance come first. Rules with the same items as a better one come last."

    def for_programs(
        self, rows: pa.Table, manifest: Facts, sort: str | None = None, limit: int | None = None
    ) -> pa.Table:
        return first_rows(rows, limit, sort)

    def for_people(self, rows: pa.Table, manifest: Facts, limit: int | None = None) -> pa.Table:
        if "predicted" in manifest:
            # The order in which they decide.
            return rows.sort_by([("confidence", "descending"), ("freq", "descending")])[:limit]
        return leading_rules(rows, limit)

    def in_words(self, row: Facts) -> str:
        counted = (
            f"Of the {plural(row['antecedent_freq'], 'basket')} with {row['antecedent']}, "
            f"{row['freq']:,} also have {row['consequent']}. That is {percent(row['confidence'])}."
        )
        if "expected_freq" not in row:
            return counted
        return f"{counted} With no link, baskets of the same sizes would give {row['expected_freq']:,.1f}."


RULES = _Rules()
