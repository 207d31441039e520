"""Which items are suggested for a cart, and how suggestions are evaluated."""

from dataclasses import dataclass
from typing import Any

from basketry.errors import InputError
from basketry.options.declaring import Options, flag, option
from basketry.options.parsers import UNLIMITED, as_given, one_of, switch, text, whole, whole_or_all

RANKINGS = ("confidence", "lift")


@dataclass(frozen=True)
class Ranking(Options):
    """Which suggestions"""

    cart: tuple[Any, ...] = option((), as_given, "ITEM...", "One cart's items: ids or labels.")
    segment: Any = option(None, as_given, "NAME", "Use this segment's rules, after --by.")
    rank_by: str = option("confidence", one_of(*RANKINGS), "MEASURE", "confidence or lift.")
    limit: int = option(UNLIMITED, whole_or_all, "N", "Keep the best N suggestions for a cart.")
    fill: bool = option(False, switch, "", "Make a short list up to the limit, with best sellers last.")

    def check(self) -> None:
        if self.fill and self.limit == UNLIMITED:
            raise InputError("--fill makes a list up to --limit, so it needs one.", {"limit": 5})


@dataclass(frozen=True)
class Trial(Options):
    """How to evaluate"""

    limit: int = option(5, whole(), "N", "Suggestions for each cart. Default 5.")
    seed: int = option(0, whole(0), "N", "Chooses the item that each basket hides.")
    mined: tuple[Any, ...] = option((), as_given, "INPUT", "Where the mined baskets are, if they have moved.")
    mined_where: str | None = option(None, text, "SQL", "Use this in place of the result's stored --where.")


@dataclass(frozen=True)
class HistoryOptions(Options):
    """What the customers bought before (with --customer and --time)"""

    history: tuple[Any, ...] = option((), as_given, "INPUT", "Baskets with customers and times. Repeatable.")
    history_where: str | None = option(None, text, "SQL", "Keep only these rows of the history.")
    new_only: bool = option(False, switch, "", "Suggest nothing that the customer has bought.")

    def check(self) -> None:
        if not self.history and (given := self.given()):
            raise InputError(f"{flag(next(iter(given)))} needs the earlier baskets. Give --history INPUT.")


@dataclass(frozen=True)
class Prediction(Options):
    """Predicting a column"""

    predict: str | None = option(None, text, "COLUMN", "Keep a short list of rules that predict this column.")


def with_defaults_for_predicting(values: dict[str, Any]) -> dict[str, Any]:
    """A rule that a person can read has few conditions, and rests on more than a few rows."""
    given = {name: value for name, value in values.items() if value is not None}
    if "predict" not in given:
        return values
    has_threshold = given.keys() & {"min_support", "min_count", "top_k"}
    return (
        {"layout": "attributes", "max_length": 4}
        | ({} if has_threshold else {"min_support": "0.5%", "min_count": 10})
        | given
    )
