"""How the input holds its baskets."""

from dataclasses import dataclass
from typing import Any

from basketry.options.declaring import Options, option
from basketry.options.parsers import as_given, one_of, setting, switch, text, whole

LAYOUTS = ("lines", "long", "list", "one-hot", "attributes")


@dataclass(frozen=True)
class InputOptions(Options):
    """How to read the input"""

    layout: str | None = option(None, one_of(*LAYOUTS), "LAYOUT", "lines, long, list, one-hot or attributes.")
    basket: tuple[str, ...] = option((), text, "COLUMN", "The basket's key. Repeat for a compound key.")
    item: tuple[str, ...] = option((), text, "COLUMN", "The item on each row. Repeat for a compound item.")
    items: str | None = option(None, text, "COLUMN", "An array column, or one delimited cell.")
    where: str | None = option(None, text, "SQL", "Keep only the rows that pass this condition.")
    exclude: tuple[Any, ...] = option((), as_given, "ITEM", "Ignore this item; its baskets still count.")
    max_basket_size: int | None = option(None, whole(), "N", "Skip baskets with more distinct items.")
    fold_case: bool = option(False, switch, "", "Treat items that differ only in letter case as one.")
    header: bool | None = option(None, switch, "", "Whether the first row names the columns.")
    title_rows: int | None = option(None, whole(0), "N", "Pass over so many filled rows at each file's top.")
    footer_rows: int | None = option(None, whole(0), "N", "Pass over so many filled rows at each file's end.")
    sheet: tuple[str, ...] = option((), text, "NAME", "Read only this sheet of a workbook. Repeatable.")
    quantities: bool | None = option(None, switch, "", "Whether 2x before or after a name is a quantity.")
    padding: bool | None = option(
        None, switch, "", "Whether NA or 0 at the ends of lines only fills them up."
    )
    whole_numbers: bool | None = option(None, switch, "", "Whether the items 7.0 and 7 are the same.")
    affixes: bool | None = option(None, switch, "", "Whether to take numbering, stops and totals off lists.")
    comments: bool | None = option(None, switch, "", "Whether a line that starts with `# ` is a comment.")
    fill_down: tuple[str, ...] = option((), text, "COLUMN", "An empty cell takes the value above it.")
    sparse: tuple[str, ...] = option((), text, "COLUMN", "An empty cell has no value. Not --fill-down.")
    bins: tuple[str, ...] = option((), setting, "COLUMN=CUTS", "Cut a number at 18,65, or into 4 equal bins.")
    separator: str | None = option(None, text, "CHAR", "The separator in text. Found by default.")
    encoding: str | None = option(None, text, "NAME", "The encoding of text. Default UTF-8.")
    format: str | None = option(None, text, "NAME", "The format, when the extension does not tell.")
    from_table: str | None = option(None, text, "NAME", "Read a table of Spark's catalog instead of files.")
