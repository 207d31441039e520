"""Which sequences are asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from basketry.errors import InputError
from basketry.options.catalog import TimedOptions
from basketry.options.commands.companions import LIMITS
from basketry.options.declaring import Options, flag, option, split_options
from basketry.options.durations import Duration, duration
from basketry.options.input import InputOptions
from basketry.options.parsers import UNLIMITED, as_given, one_of, support, switch, whole, whole_or_all
from basketry.options.request import Request
from basketry.options.running import Tuning
from basketry.options.search import RuleFilter, Search


@dataclass(frozen=True)
class SequenceOptions(Options):
    """Which sequences"""

    min_support: Fraction | None = option(None, support, "SHARE", "Least share of the customers: 0.01 or 1%.")
    min_count: int | None = option(None, whole(), "N", "Least number of customers.")
    top_k: int | None = option(None, whole(), "K", "The K most frequent sequences, and their ties.")
    min_length: int = option(1, whole_or_all, "N", "Fewest items, in all the steps together.")
    max_length: int = option(UNLIMITED, whole_or_all, "N", "Most items, likewise. No cap by default.")
    kind: str = option("all", one_of("all", "closed"), "KIND", "all or closed.")
    min_gap: str | None = option(None, duration, "TIME", "Least time from one step to the next.")
    max_gap: str | None = option(None, duration, "TIME", "Most time from one to the next: 14d, 2h or 3.")
    max_span: str | None = option(None, duration, "TIME", "Most time from the first step to the last.")
    starts_with: tuple[Any, ...] = option((), as_given, "ITEM", "The first step has one of these items.")
    ends_with: tuple[Any, ...] = option((), as_given, "ITEM", "The last step has one of these items.")
    no_repeats: bool = option(False, switch, "", "No item comes twice in a sequence.")

    def check(self) -> None:
        if self.min_support is None and self.min_count is None and self.top_k is None:
            raise InputError(
                "Say how frequent a sequence must be: --min-support 1%, --min-count 50 or --top-k 100."
            )
        _ = self.search
        if self.kind == "closed" and (self.min_gap or self.max_gap):
            raise InputError(
                "--kind closed does not go with --min-gap or --max-gap, under which a closed sequence does "
                "not tell the counts of its parts. Drop one. --max-span does go with it."
            )
        bounds = durations_in(self.given())
        for name in ("max_gap", "max_span"):
            if {"min_gap", name} <= bounds.keys() and bounds["min_gap"].exceeds(bounds[name]):
                raise InputError(f"--min-gap {self.min_gap} is above {flag(name)} {getattr(self, name)}.")

    @property
    def search(self) -> Search:
        """The thresholds and lengths, which mean what they do for itemsets."""
        return Search(self.min_support, self.min_count, self.top_k, self.min_length, self.max_length)


def durations_in(options: Mapping[str, Any]) -> dict[str, Duration]:
    """The bounds on time among these options."""
    return {
        name: Duration.of(options[name]) for name in ("min_gap", "max_gap", "max_span") if name in options
    }


@dataclass(frozen=True)
class SequenceRequest:
    """All that one run of `sequences` was asked."""

    wanted: SequenceOptions
    input: InputOptions
    catalog: TimedOptions
    tuning: Tuning

    @classmethod
    def of(cls, **values: Any) -> "SequenceRequest":
        limits = {name: values.pop(name) for name in LIMITS if name in values}
        wanted, input, catalog = split_options(values, SequenceOptions, InputOptions, TimedOptions)
        return cls(wanted, input, catalog, Tuning(**limits))

    def __post_init__(self) -> None:
        if self.catalog.by:
            raise InputError("Sequences have no --by. Choose one segment with --where.")
        customer, time = self.catalog.customer, self.catalog.time
        if (self.input.item or time) and not (customer and time):
            raise InputError(
                "Sequences in a table need both --customer COLUMN, which says whose each row is, and "
                "--time COLUMN, which puts their rows in order."
            )

    @property
    def items(self) -> Request:
        """The request for the single items."""
        return Request(self.wanted.search, RuleFilter(), self.input, self.catalog, self.tuning)

    def given(self) -> dict[str, Any]:
        return self.items.given() | self.wanted.given()
