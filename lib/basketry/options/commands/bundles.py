"""Which bundles are asked for."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from basketry.options.catalog import CatalogOptions
from basketry.options.commands.companions import LIMITS
from basketry.options.declaring import Options, option, split_options
from basketry.options.input import InputOptions
from basketry.options.parsers import positive_share, support, text, whole
from basketry.options.request import Request
from basketry.options.running import Tuning
from basketry.options.search import RuleFilter, Search

# With no threshold given: these, which keep the search short whatever the data.
_LEAST_BASKETS, _MOST_SETS, _SEGMENT_SUPPORT = 10, 100_000, Fraction(1, 100)


@dataclass(frozen=True)
class BundleOptions(Options):
    """Which bundles"""

    value: str | None = option(None, text, "SQL", "The money on each row. Ranks by excess_value.")
    min_support: Fraction | None = option(None, support, "SHARE", "Least share of the baskets: 0.01 or 1%.")
    min_count: int | None = option(None, whole(), "N", "Least number of baskets.")
    top_k: int | None = option(None, whole(), "K", "Try the K most frequent sets. Default 100,000.")
    min_length: int = option(3, whole(2), "N", "Fewest items in a bundle. Default 3.")
    max_length: int | None = option(None, whole(2), "N", "Most items in a bundle. Default 4.")
    max_p_value: Fraction | None = option(None, positive_share, "P", "Highest corrected p-value.")
    min_customers: int | None = option(None, whole(), "N", "Least number of customers.")


@dataclass(frozen=True)
class BundleRequest:
    """All that one run of `bundles` was asked. `rules` is the request for every split of the sets to try."""

    wanted: BundleOptions
    limits: Tuning
    rules: Request

    @classmethod
    def of(cls, **values: Any) -> "BundleRequest":
        limits = Tuning(**{name: values.pop(name) for name in LIMITS if name in values})
        wanted, input, catalog = split_options(values, BundleOptions, InputOptions, CatalogOptions)
        thresholds = {name: getattr(wanted, name) for name in ("min_support", "min_count", "top_k")}
        if not any(thresholds.values()):
            bound = {"min_support": _SEGMENT_SUPPORT} if catalog.by else {"top_k": _MOST_SETS}
            thresholds = {"min_count": _LEAST_BASKETS, **bound}
        longest = wanted.max_length or max(wanted.min_length, 4)
        search = Search(**thresholds, min_length=wanted.min_length, max_length=longest, value=wanted.value)
        splits = RuleFilter(max_consequent=longest // 2, min_customers=wanted.min_customers)
        return cls(
            wanted, limits, Request(search, splits, input, catalog, Tuning(max_results=limits.max_results))
        )

    def given(self) -> dict[str, Any]:
        groups = self.wanted, self.limits, self.rules.input, self.rules.catalog
        return {name: value for group in groups for name, value in group.given().items()}
