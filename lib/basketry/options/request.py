"""Every option, defined once for the CLI, TOML files and Python."""

import math
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any

from basketry.errors import InputError
from basketry.options import (
    Options,
    flag,
    label,
    memory,
    number,
    one_of,
    option,
    positive_share,
    share,
    split_options,
    support,
    switch,
    text,
    whole,
)

UNLIMITED = 2**31 - 1
ALGORITHMS = ("auto", "son", "apriori", "pcy", "toivonen", "projection", "sample", "naive")
KINDS = ("all", "closed", "maximal", "generators")
LAYOUTS = ("lines", "long", "list", "one-hot")


def _whole_or_all(value: Any) -> int:
    return UNLIMITED if value == "all" else min(whole()(value), UNLIMITED)


def _setting(value: Any) -> str:
    if "=" not in text(value):
        raise ValueError("expected KEY=VALUE.")
    return str(value)


@dataclass(frozen=True)
class Search(Options):
    """Which itemsets"""

    min_support: Fraction | None = option(None, support, "SHARE", "Least share of the baskets: 0.01 or 1%.")
    min_count: int | None = option(None, whole(), "N", "Least number of baskets.")
    top_k: int | None = option(None, whole(), "K", "The K most frequent itemsets, and their ties.")
    min_length: int = option(1, _whole_or_all, "N", "Fewest items in an itemset.")
    max_length: int = option(UNLIMITED, _whole_or_all, "N", "Most items in an itemset. No cap by default.")
    kind: str = option("all", one_of(*KINDS), "KIND", "all, closed, maximal or generators.")

    def check(self) -> None:
        if self.min_support is None and self.min_count is None and self.top_k is None:
            raise InputError(
                "Say how frequent an itemset must be: --min-support 1%, --min-count 50 or --top-k 100. "
                "`basketry inspect` helps to choose."
            )
        if self.min_length > self.max_length:
            raise InputError(f"--min-length {self.min_length} is above --max-length {self.max_length}.")
        if self.top_k and self.kind == "maximal":
            raise InputError(
                "--top-k does not go with --kind maximal, because which sets are maximal depends on the "
                "threshold. Use --kind closed, or give --min-support."
            )

    def count_for(self, baskets: int) -> int:
        """The least count that the support and count thresholds allow among so many baskets."""
        return max(1, self.min_count or 1, math.ceil((self.min_support or 0) * baskets))


@dataclass(frozen=True)
class RuleFilter(Options):
    """Which rules (any of these asks for rules)"""

    min_confidence: Fraction | None = option(None, share, "SHARE", "Least confidence: 0.5 or 50%.")
    min_lift: Fraction | None = option(None, number, "X", "Least lift.")
    min_interest: Fraction | None = option(None, share, "SHARE", "Least absolute interest.")
    max_consequent: int | None = option(None, _whole_or_all, "N|all", "Items on the right side. Default 1.")
    antecedent: tuple[Any, ...] = option((), label, "ITEM", "The left side holds one of these items.")
    consequent: tuple[Any, ...] = option((), label, "ITEM", "The right side holds only these items.")
    drop_redundant: bool = option(False, switch, "", "Drop a rule when a simpler one is as confident.")
    max_p_value: Fraction | None = option(None, positive_share, "P", "Fisher's test, Bonferroni-corrected.")
    across: str | None = option(None, text, "COLUMN", "The two sides share no value of this column.")


RULE_OPTIONS = {declared.name for declared in fields(RuleFilter)}


@dataclass(frozen=True)
class InputOptions(Options):
    """How to read the input"""

    layout: str | None = option(None, one_of(*LAYOUTS), "LAYOUT", "lines, long, list or one-hot.")
    basket: tuple[str, ...] = option((), text, "COLUMN", "The basket's key. Repeat for a compound key.")
    item: str | None = option(None, text, "COLUMN", "The item, in a table with a row per basket and item.")
    items: str | None = option(None, text, "COLUMN", "An array column, or one delimited cell.")
    where: str | None = option(None, text, "SQL", "Keep only the rows that pass this condition.")
    exclude: tuple[Any, ...] = option((), label, "ITEM", "Ignore this item; its baskets still count.")
    max_basket_size: int | None = option(None, whole(), "N", "Skip baskets with more distinct items.")
    fold_case: bool = option(False, switch, "", "Treat items that differ only in letter case as one.")
    separator: str | None = option(None, text, "CHAR", "The separator in text. Found by default.")
    encoding: str | None = option(None, text, "NAME", "The encoding of text. Default UTF-8.")
    format: str | None = option(None, text, "NAME", "The format, when the extension does not tell.")
    from_table: str | None = option(None, text, "NAME", "Read a table of Spark's catalog instead of files.")


@dataclass(frozen=True)
class CatalogOptions(Options):
    """Names, categories and segments"""

    catalog: tuple[Any, ...] = option((), label, "FILE", "A product table. Repeat to chain tables.")
    label: str | None = option(None, text, "COLUMN", "Show items by this column of the input or catalog.")
    level: str | None = option(None, text, "COLUMN", "Mine this column, a category, instead of the item.")
    by: str | None = option(None, text, "COLUMN", "Mine each segment (store, country) at its own support.")


@dataclass(frozen=True)
class Tuning(Options):
    """How it runs"""

    algorithm: str = option("auto", one_of(*ALGORITHMS), "NAME", ", ".join(ALGORITHMS) + ".")
    chunks: int | None = option(None, whole(), "N", "The chunks that SON starts with.")
    pair_table: str = option(
        "auto", one_of("auto", "triangular", "triples"), "TABLE", "auto, triangular or triples."
    )
    buckets: int | None = option(None, whole(), "N", "PCY's hash buckets.")
    sample_fraction: Fraction | None = option(None, positive_share, "SHARE", "The share to sample.")
    lowering: Fraction | None = option(None, positive_share, "SHARE", "Lowers the sample's threshold.")
    attempts: int = option(2, whole(), "N", "Toivonen's samples before it completes from the border.")
    seed: int = option(0, whole(0), "N", "The seed of the samples.")
    no_verify: bool = option(False, switch, "", "With --algorithm sample: estimate the counts.")
    task_memory: int = option(512 * 2**20, memory, "SIZE", "What one task may use. Default 512m.")
    max_results: int = option(50_000_000, whole(), "N", "Stop past this many rows. Default 50 million.")
    min_results: int = option(0, whole(0), "N", "Stop, keeping the earlier result, on fewer rows.")

    @property
    def driver_memory(self) -> int:
        """What a local driver may hold to spare Spark jobs. A named algorithm always uses the executors."""
        return self.task_memory // 4 if self.algorithm == "auto" else 0

    def check(self) -> None:
        if self.no_verify and self.algorithm != "sample":
            raise InputError("--no-verify goes only with --algorithm sample.")
        if self.chunks and self.chunks > 100_000:
            raise InputError(f"--chunks {self.chunks}: the limit is 100,000.")


@dataclass(frozen=True)
class Ranking(Options):
    """Which suggestions"""

    rank_by: str = option("confidence", one_of("confidence", "lift"), "MEASURE", "confidence or lift.")
    limit: int = option(UNLIMITED, _whole_or_all, "N", "Keep the best N suggestions for a cart.")


@dataclass(frozen=True)
class Connection(Options):
    """Where it runs"""

    master: str | None = option(None, text, "URL", "Spark's master. Default local[*], on loopback.")
    remote: str | None = option(None, text, "URL", "A Spark Connect server.")
    conf: tuple[str, ...] = option((), _setting, "KEY=VALUE", "A Spark setting.")

    def check(self) -> None:
        if self.master and self.remote:
            raise InputError("Give --master or --remote, not both.")


@dataclass(frozen=True)
class Request:
    """All that one run of `mine` was asked."""

    search: Search
    rules: RuleFilter
    reading: InputOptions
    naming: CatalogOptions
    tuning: Tuning

    @classmethod
    def of(cls, **values: Any) -> "Request":
        return cls(*split_options(values, Search, RuleFilter, InputOptions, CatalogOptions, Tuning))

    def __post_init__(self) -> None:
        if self.naming.by and self.search.top_k:
            raise InputError(
                "--top-k does not go with --by. Give --min-support, which scales to each segment."
            )
        if self.tuning.algorithm == "naive" and self.search.kind != "all":
            raise InputError("--algorithm naive sees only pairs, so it cannot tell --kind. Use another one.")
        if self.tuning.no_verify and self.search.kind != "all":
            raise InputError("--kind compares exact counts, and --no-verify only estimates them. Drop one.")
        if self.tuning.algorithm == "naive" and self.search.min_length > 2:
            raise InputError("--algorithm naive finds only items and pairs. Lower --min-length.")

    @property
    def wants_rules(self) -> bool:
        return bool(self.rules.given())

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults. `Request.of` takes them back."""
        return {k: v for group in fields(self) for k, v in getattr(self, group.name).given().items()}


def plain_values(values: dict[str, Any]) -> dict[str, Any]:
    """Option values as JSON can hold them, without losing exactness."""

    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return [plain(each) for each in value]
        if isinstance(value, Fraction):
            return (
                float(value) if number(float(value)) == value == Fraction(str(float(value))) else str(value)
            )
        if isinstance(value, int) and value == UNLIMITED:
            return "all"
        return value if isinstance(value, str | int | float) else str(value)

    return {name: plain(value) for name, value in values.items()}


def as_flags(values: dict[str, Any]) -> list[str]:
    """The command-line words that give these option values."""
    words = []
    for name, value in plain_values(values).items():
        for each in value if isinstance(value, list) else [value]:
            words += [flag(name)] if each is True else [flag(name), str(each)]
    return words
