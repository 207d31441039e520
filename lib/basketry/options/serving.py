"""Which items are suggested for a cart, and how suggestions are evaluated."""

from dataclasses import dataclass
from typing import Any

from basketry.errors import InputError
from basketry.options.declaring import Options, option
from basketry.options.parsers import UNLIMITED, as_given, one_of, switch, whole, whole_or_all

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
