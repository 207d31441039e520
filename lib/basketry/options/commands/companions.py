"""Which companions are asked for."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Generic, TypeVar

from basketry.options.catalog import CatalogOptions
from basketry.options.commands.substitutes import SubstituteOptions
from basketry.options.declaring import Options, option, split_options
from basketry.options.input import InputOptions
from basketry.options.parsers import as_given, positive_share, text, whole, whole_or_all
from basketry.options.request import Request
from basketry.options.running import Tuning
from basketry.options.search import RuleFilter, Search

# The rest of Tuning is about the search for itemsets.
LIMITS = ("max_results", "min_results")
_USUALLY_SHOWN, _MOST_SHOWN = 10, 100


@dataclass(frozen=True)
class CompanionOptions(Options):
    """Which companions"""

    for_: tuple[Any, ...] = option((), as_given, "ITEM", "Only this item's: an id, a label or a pattern.")
    min_count: int = option(5, whole(), "N", "Least number of baskets with both. Default 5.")
    limit: int = option(10, whole_or_all, "N|all", "Companions for each item. Default 10.")
    value: str | None = option(None, text, "SQL", "The money on each row. Ranks by excess_value.")
    companion_level: str | None = option(None, text, "COLUMN", "Companions are this column's categories.")
    across: str | None = option(None, text, "COLUMN", "Item and companion differ in this column.")
    max_p_value: Fraction | None = option(None, positive_share, "P", "Highest corrected p-value.")
    min_customers: int | None = option(None, whole(), "N", "Least number of customers with both.")


Wanted = TypeVar("Wanted", CompanionOptions, SubstituteOptions)


@dataclass(frozen=True)
class PairRequest(Generic[Wanted]):
    """All that one run of `companions` or `substitutes` was asked. `items` is about the single items."""

    wanted: Wanted
    items: Request

    @classmethod
    def of(cls, group: type[Wanted], /, **values: Any) -> "PairRequest[Wanted]":
        limits = {name: values.pop(name) for name in LIMITS if name in values}
        values = {"for_" if name == "for" else name: value for name, value in values.items()}
        wanted, input, catalog = split_options(values, group, InputOptions, CatalogOptions)
        search, rules = Search(min_count=wanted.min_count), RuleFilter(min_customers=wanted.min_customers)
        return cls(wanted, Request(search, rules, input, catalog, Tuning(**limits)))

    @property
    def shown(self) -> int:
        """The rows of a summary. Whoever names items wants to see their pairs, and may store no result."""
        return max(min(len(self.wanted.for_) * self.wanted.limit, _MOST_SHOWN), _USUALLY_SHOWN)

    def given(self) -> dict[str, Any]:
        return self.items.given() | {name.rstrip("_"): value for name, value in self.wanted.given().items()}
