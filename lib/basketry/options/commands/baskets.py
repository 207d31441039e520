"""Which baskets are to be listed."""

from dataclasses import dataclass
from typing import Any

from basketry.errors import InputError
from basketry.options.declaring import Options, option
from basketry.options.parsers import as_given, switch


@dataclass(frozen=True)
class BasketQuery(Options):
    """Which baskets"""

    with_: tuple[Any, ...] = option((), as_given, "ITEM...", "The items to hold: ids, labels or patterns.")
    exactly: bool = option(False, switch, "", "Only the baskets that hold nothing else.")

    def check(self) -> None:
        if not self.with_:
            raise InputError("Name the items that the baskets must hold, with --with ITEM...")
