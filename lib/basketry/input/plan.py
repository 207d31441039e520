"""The read plan: every decision about how an input is read, made once and stored with the result."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from basketry.errors import InputError
from basketry.input.steps.repairs import KINDS, Repair
from basketry.options.declaring import Options, option, plain_values, split_options
from basketry.options.input import LAYOUTS, InputOptions
from basketry.options.parsers import character, one_of, setting, switch, text, whole

MINERS = ("spmf", "spmf-utilities", "spmf-sequences", "cspade")
CELLS = ("delimited", "counted", "bracketed", "r")
# The fields that a flag of the same name settles.
_FLAGGED: tuple[str, ...] = (
    "layout",
    "basket",
    "item",
    "items",
    "fill_down",
    "sparse",
    "bins",
    "encoding",
    "sheet",
)
_FLAGGED += ("header", "title_rows", "footer_rows")


def _field(default: Any, parse: Any) -> Any:
    return option(default, parse, "", "")


def _repair(value: Any) -> Repair:
    return value if isinstance(value, Repair) else split_options(dict(value), Repair)[0]


@dataclass(frozen=True)
class ReadPlan(Options):
    """It holds names and numbers only, each checked like a flag's value, since a stranger may have made it.

    docs/reading/plan.md explains the fields.
    """

    format: str = _field("text", text)
    layout: str | None = _field(None, one_of(*LAYOUTS))

    # How text and sheets are cut into rows and cells.
    encoding: str | None = _field(None, text)
    sheet: tuple[str, ...] = _field((), text)
    separator: str | None = _field(None, character)
    header: bool | None = _field(None, switch)
    title_rows: int | None = _field(None, whole(0))
    footer_rows: int | None = _field(None, whole(0))
    columns: tuple[str, ...] = _field((), text)
    numbered_header: bool = _field(False, switch)
    miner: str | None = _field(None, one_of(*MINERS))

    # How rows become baskets.
    basket: tuple[str, ...] = _field((), text)
    item: tuple[str, ...] = _field((), text)
    items: str | None = _field(None, text)
    fill_down: tuple[str, ...] = _field((), text)
    sparse: tuple[str, ...] = _field((), text)
    coded_keys: tuple[str, ...] = _field((), text)
    float_keys: tuple[str, ...] = _field((), text)
    bins: tuple[str, ...] = _field((), setting)
    writes_zeros: bool = _field(False, switch)

    # How a line or a cell becomes items.
    cell: str | None = _field(None, one_of(*CELLS))
    item_separator: str | None = _field(None, character)
    item_separator_is: str = _field("stated", one_of("stated", "seen", "assumed"))
    repairs: tuple[Repair, ...] = _field((), _repair)

    def check(self) -> None:
        try:
            "\n".encode(codecs.lookup(self.encoding or "utf-8").name)
        except (LookupError, UnicodeError):
            raise InputError(f"--encoding {self.encoding} is unknown. Try utf-8, cp1252 or utf-16.") from None

    @staticmethod
    def asked(format: str, options: InputOptions) -> "ReadPlan":
        """What the flags settle. Detection fills in the rest."""
        return ReadPlan(format, **{name: getattr(options, name) for name in _FLAGGED})

    @staticmethod
    def from_json(stored: Any) -> "ReadPlan":
        try:
            plan: ReadPlan = split_options(dict(stored), ReadPlan)[0]
        except (TypeError, ValueError) as error:
            raise InputError(f"The result's read plan is damaged, or from a later release: {error}") from None
        is_split = plan.cell or (plan.layout == "lines" and plan.format == "text" and not plan.columns)
        needed = {"long": plan.basket and plan.item, "list": plan.items, None: None}.get(plan.layout, True)
        if not needed or (is_split and not plan.item_separator):
            raise InputError("The result's read plan is damaged: it does not say where the items are.")
        return plan

    def to_json(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        found = {"format": self.format} | plain_values(self.given())
        return found | ({"repairs": [each.given() for each in self.repairs]} if self.repairs else {})

    @property
    def named_columns(self) -> list[str]:
        return [*self.basket, *self.item, *filter(None, [self.items])]

    @property
    def known_separator(self) -> str | None:
        """What parted these baskets' items. It settles what few lines, such as carts, would leave open."""
        is_mark = self.item_separator_is != "assumed" and self.item_separator in ("\t", "\n", ";", "|", ",")
        return self.item_separator if is_mark and self.cell in (None, "delimited") else None

    def repair(self, name: str) -> Repair | None:
        return next((each for each in self.repairs if each.name == name), None)

    def flags(self) -> dict[str, Any]:
        """The flags under which other files get these bins, and their items this spelling."""
        settled = sorted(
            (each for each in self.repairs if each.state != "watched"), key=lambda each: each.is_on
        )
        bins: dict[str, Any] = {"bins": self.bins} if self.bins else {}
        return bins | {KINDS[each.name].flag: each.is_on for each in settled}

    @property
    def changes(self) -> list[str]:
        """A sentence for each repair that is made."""
        return [each.in_words for each in self.repairs if each.is_on and each.changed]

    @property
    def in_words(self) -> str:
        basket, separator = " + ".join(self.basket), f"split at {self.item_separator!r}"
        how = {
            "lines": f"a basket on each line, {separator}"
            if self.format == "text"
            else "a basket on each row",
            "long": f"baskets by {basket}, items from {' / '.join(self.item)}",
            "list": f"a basket in each cell of {self.items}" + f", {separator}" * (self.cell == "delimited"),
            "one-hot": "a column for each item",
            "attributes": "an item for each column and value",
        }
        filled = [f"{', '.join(self.fill_down)} filled down"] * bool(self.fill_down)
        return ", ".join(filter(None, [self.miner or self.format, how.get(self.layout or ""), *filled]))


class Replay(NamedTuple):
    """What an input takes from a stored result, besides its flags."""

    # The result's own input follows its plan. Any other is detected anew, under the plan's `flags`.
    plan: ReadPlan | None = None
    separator: str | None = None


def reads_alike(flags: Mapping[str, Any]) -> bool:
    """Whether a plan still holds under these further flags."""
    planned = {each.name for each in fields(ReadPlan)} | {kind.flag for kind in KINDS.values()}
    return planned.isdisjoint(flags)
