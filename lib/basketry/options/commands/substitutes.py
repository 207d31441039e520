"""Which substitutes are asked for."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from basketry.options.declaring import Options, option
from basketry.options.parsers import as_given, positive_share, text, whole, whole_or_all


@dataclass(frozen=True)
class SubstituteOptions(Options):
    """Which substitutes"""

    within: str | None = option(None, text, "COLUMN", "Both items have the same category in this column.")
    for_: tuple[Any, ...] = option((), as_given, "ITEM", "Only this item's: an id, a label or a pattern.")
    min_count: int = option(5, whole(), "N", "Least number of baskets expected with both. Default 5.")
    limit: int = option(10, whole_or_all, "N|all", "Substitutes for each item. Default 10.")
    max_p_value: Fraction | None = option(None, positive_share, "P", "Highest corrected p-value.")
    min_customers: int | None = option(None, whole(), "N", "Least number of customers who buy both.")
