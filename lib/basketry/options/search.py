"""Which itemsets and rules are asked for."""

import math
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any

from basketry.errors import InputError
from basketry.options.declaring import Options, option
from basketry.options.parsers import (
    UNLIMITED,
    amount,
    as_given,
    number,
    one_of,
    positive_share,
    share,
    support,
    switch,
    text,
    whole,
    whole_or_all,
)

KINDS = ("all", "closed", "maximal", "generators")


@dataclass(frozen=True)
class Search(Options):
    """Which itemsets"""

    min_support: Fraction | None = option(None, support, "SHARE", "Least share of the baskets: 0.01 or 1%.")
    min_count: int | None = option(None, whole(), "N", "Least number of baskets.")
    top_k: int | None = option(None, whole(), "K", "The K most frequent itemsets, and their ties.")
    min_length: int = option(1, whole_or_all, "N", "Fewest items in an itemset.")
    max_length: int = option(UNLIMITED, whole_or_all, "N", "Most items in an itemset. No cap by default.")
    kind: str = option("all", one_of(*KINDS), "KIND", "all, closed, maximal or generators.")
    value: str | None = option(None, text, "SQL", "The money on each row. Adds the column value.")
    min_value: Fraction | None = option(
        None, amount, "X", "Least value of an itemset, however cheap its subsets."
    )
    rank_by: str = option(
        "freq", one_of("freq", "value"), "freq|value", "What --top-k goes by. Default freq."
    )

    @property
    def by_value(self) -> bool:
        """Whether value decides which itemsets are found."""
        return self.min_value is not None or self.rank_by == "value"

    def check(self) -> None:
        if self.by_value:
            self._check_by_value()
        if self.min_support is None and self.min_count is None and self.top_k is None:
            raise InputError(
                "Say how frequent an itemset must be: --min-support 1%, --min-count 50 or --top-k 100. "
                "`basketry inspect` helps to choose."
            )
        if self.min_length > self.max_length:
            raise InputError(f"--min-length {self.min_length} is above --max-length {self.max_length}.")
        if self.top_k and self.kind == "maximal" and not self.by_value:
            raise InputError(
                "--top-k does not go with --kind maximal, because which sets are maximal depends on the "
                "threshold. Use --kind closed, or give --min-support."
            )

    def _check_by_value(self) -> None:
        if self.min_support is None and self.min_count is None:
            raise InputError(
                "A search by value also needs --min-count or --min-support, because every subset of one dear "
                "basket is valuable. --min-count 10 asks for a habit, and --min-count 1 for every set."
            )
        if self.rank_by == "value" and self.top_k is None and self.min_value is None:
            raise InputError("--rank-by value says what --top-k goes by. Give --top-k K, or --min-value X.")
        if self.rank_by != "value" and self.top_k:
            raise InputError("With --min-value, --top-k gives the most valuable sets. Add --rank-by value.")

    def count_for(self, baskets: int) -> int:
        """The least count that the support and count thresholds allow among so many baskets."""
        return max(1, self.min_count or 1, math.ceil((self.min_support or 0) * baskets))


@dataclass(frozen=True)
class RuleFilter(Options):
    """Which rules (any of these asks for rules)"""

    min_confidence: Fraction | None = option(None, share, "SHARE", "Least confidence: 0.5 or 50%.")
    min_lift: Fraction | None = option(None, number, "X", "Least lift.")
    min_interest: Fraction | None = option(None, share, "SHARE", "Least absolute interest.")
    max_consequent: int | None = option(None, whole_or_all, "N|all", "Items on the right side. Default 1.")
    antecedent: tuple[Any, ...] = option((), as_given, "ITEM", "The left side holds one of these items.")
    consequent: tuple[Any, ...] = option((), as_given, "ITEM", "The right side holds only these items.")
    drop_redundant: bool = option(False, switch, "", "Drop a rule when a simpler one is as confident.")
    max_p_value: Fraction | None = option(
        None, positive_share, "P", "Drop rules that chance gives more easily."
    )
    across: str | None = option(None, text, "COLUMN", "The two sides share no value of this column.")
    min_customers: int | None = option(
        None, whole(), "N", "Least customers, also of itemsets. Alone, it asks for no rules."
    )

    @property
    def longest_consequent(self) -> int:
        return self.max_consequent or 1

    @property
    def named(self) -> dict[str, tuple[Any, ...]]:
        """The sides for which items were named."""
        return {side: names for side in ("antecedent", "consequent") if (names := getattr(self, side))}


RULE_OPTIONS = {declared.name for declared in fields(RuleFilter)}
