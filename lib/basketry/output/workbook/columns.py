"""The heading, format and meaning of each column."""

from typing import NamedTuple


class Column(NamedTuple):
    heading: str
    format: str = "General"
    meaning: str = ""
    is_main: bool = True
    """The others are folded away."""


_COUNT, _SHARE, _SMALL_SHARE, _RATIO = "#,##0", "0.0%", "0.00%", "#,##0.00"
_POINTS = "+0.0%;-0.0%;0.0%"
_CHANCE = '[<0.001]"under 0.1%";0.0%'


def _rare(heading: str, meaning: str, format: str = "#,##0.000") -> Column:
    return Column(heading, format, meaning, is_main=False)


_ITEMS = Column("Items", meaning="One item, or several with a plus between them.")
_FIRST = Column("Baskets with", meaning="The first items. A plus joins those that are in one basket.")
_SECOND = Column("Also have", meaning="What those baskets often have as well.")
_HOW_OFTEN = Column(
    "How often",
    _SHARE,
    "The share of the baskets with the first items that also have the others (confidence).",
)
_LIFT = Column("Lift", _RATIO, "How many times the usual rate that is. 1 means no link.")
_BASKETS = Column("Baskets", _COUNT, "The baskets that have all the items of the row.")
_SUPPORT = Column("Share of baskets", _SMALL_SHARE, "Those baskets as a share of all (support).")
_CUSTOMERS = Column("Customers", _COUNT, "The different customers who bought those baskets.")
_P_VALUE = Column(
    "Risk of chance",
    _CHANCE,
    "How easily chance alone gives such a link, allowing for all that were tried (p-value).",
)
_FIRST_FREQ = _rare("Baskets with the first", "The baskets that have the first items.", _COUNT)
_SECOND_FREQ = _rare("Baskets with the second", "The baskets that have the other items.", _COUNT)
_PASSES = Column("Passes here", meaning="Whether the row reaches the thresholds in its own segment.")

_TABLES = {
    "itemsets": {
        "items": _ITEMS,
        "freq": _BASKETS,
        "support": _SUPPORT,
        "customers": _CUSTOMERS,
        "frequent": _PASSES,
    },
    "rules": {
        "antecedent": _FIRST,
        "consequent": _SECOND,
        "confidence": _HOW_OFTEN,
        "lift": _LIFT,
        "freq": _BASKETS,
        "support": _SUPPORT,
        "customers": _CUSTOMERS,
        "p_value": _P_VALUE,
        "frequent": _PASSES,
        "g_score": _rare("Evidence", "How far the counts are from chance (the G statistic).", "#,##0.0"),
        "antecedent_freq": _FIRST_FREQ,
        "consequent_freq": _SECOND_FREQ,
        "interest": _rare("Interest", "How often, less the usual rate.", _POINTS),
        "leverage": _rare("Leverage", "The share of baskets, less what no link would give.", "0.000%"),
        "conviction": _rare("Conviction", "How many times more often the rule would fail with no link."),
        "certainty": _rare("Certainty", "How much of the way from the usual rate to always the rule goes."),
        "jaccard": _rare("Jaccard", "The baskets with both sides, over those with either."),
        "kulczynski": _rare("Kulczynski", "The mean of how often the rule and its reverse hold."),
        "zhangs_metric": _rare("Zhang's metric", "From -1 for never together to 1 for only together."),
    },
    "companions": {
        "item": Column("Item", meaning="The item whose companions were looked for."),
        "companion": Column("Companion", meaning="What sells with it."),
        "confidence": _HOW_OFTEN._replace(meaning="The share of the item's baskets that have the companion."),
        "freq": _BASKETS,
        "customers": _CUSTOMERS,
        "expected_freq": Column(
            "Expected", "#,##0.0", "What baskets of the same sizes would give with no link."
        ),
        "excess": Column("Extra baskets", "#,##0.0", "The baskets with both, less those expected."),
        "adjusted_lift": Column(
            "Lift", _RATIO, "The baskets with both, over those expected. 1 means no link."
        ),
        "excess_value": Column(
            "Extra value",
            _RATIO,
            "What the extra baskets spent on the companion. The link need not be the cause of it.",
        ),
        "p_value": _P_VALUE,
        "rank": _rare("Rank", "The companion's place among those of the item.", "0"),
        "lift": _rare("Plain lift", "The lift with no allowance for the size of baskets.", _RATIO),
        "item_freq": _rare("Baskets with the item", "The baskets that have the item.", _COUNT),
        "companion_freq": _rare("Baskets with the companion", "The baskets that have the companion.", _COUNT),
        "frequent": _PASSES._replace(is_main=False),
    },
    "recommendations": {
        "rank": Column("Rank", "0", "1 is the best suggestion for the basket."),
        "item": Column("Suggestion", meaning="An item that the basket does not have."),
        "antecedent": Column(
            "Because it has", meaning="The items of the basket that lead to the suggestion."
        ),
        "confidence": _HOW_OFTEN._replace(
            meaning="The share of baskets with those that have the suggestion."
        ),
        "lift": _LIFT,
        "source": Column("Source", meaning="Whose rules gave the suggestion, or that it is a best seller."),
    },
}


def columns_of(table: str, segments: tuple[str, str]) -> dict[str, Column]:
    """In the order in which they are shown. `segments` are the two of a comparison."""
    if table != "comparison":
        return _TABLES[table]
    columns = {"items": _ITEMS, "antecedent": _FIRST, "consequent": _SECOND}
    for side, name in zip("ab", segments, strict=True):
        columns |= {
            f"confidence_{side}": _HOW_OFTEN._replace(heading=f"How often in {name}"),
            f"support_{side}": _SUPPORT._replace(
                heading=f"Share in {name}", meaning="The share of baskets there."
            ),
            f"freq_{side}": _BASKETS._replace(heading=f"Baskets in {name}"),
            f"antecedent_freq_{side}": _FIRST_FREQ._replace(heading=f"Baskets with the first in {name}"),
            f"baskets_{side}": _rare(
                f"All baskets in {name}", "The baskets that were counted there.", _COUNT
            ),
        }
    return columns | {
        "difference": Column(
            "Gap", _POINTS, "The share in {1}, less that in {0}, in points.".format(*segments)
        ),
        "difference_low": Column("Gap, at least", _POINTS, "The low end of the gap's 95% interval."),
        "difference_high": Column("Gap, at most", _POINTS, "The high end of that interval."),
        "q_value": _P_VALUE._replace(
            meaning="Of the gaps as clear as this one, the share that chance alone may give (q-value). "
            "Trust those under 5%."
        ),
    }
