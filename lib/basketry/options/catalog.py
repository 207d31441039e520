"""What else is known about the items and the baskets."""

from dataclasses import dataclass
from typing import Any

from basketry.errors import InputError
from basketry.options.declaring import Options, option
from basketry.options.parsers import as_given, text


@dataclass(frozen=True)
class CatalogOptions(Options):
    """Names, categories and segments"""

    catalog: tuple[Any, ...] = option((), as_given, "FILE", "A product table. Repeat to chain tables.")
    join: tuple[Any, ...] = option((), as_given, "FILE", "Add this table's columns to each row. Repeatable.")
    on: tuple[str, ...] = option((), text, "OURS[=THEIRS]", "Join on this column, not on all shared ones.")
    label: str | None = option(None, text, "COLUMN", "Show items by this column, or by an SQL expression.")
    level: tuple[str, ...] = option((), text, "COLUMN", "Mine this column, a category, instead of the item.")
    by: tuple[str, ...] = option((), text, "COLUMN", "Mine each segment (store, country) at its own support.")
    customer: str | None = option(None, text, "COLUMN", "Who bought each basket. Adds the column customers.")

    def check(self) -> None:
        if self.on and not self.join:
            raise InputError(
                "--on names the columns that a join matches on. Give its table with --join FILE."
            )


@dataclass(frozen=True)
class TimedOptions(CatalogOptions):
    """Names, categories, customers and times"""

    time: str | None = option(None, text, "SQL", "When each basket was bought: a column or an expression.")
