"""The commands and their flags. Each imports its work only when it runs, which keeps `--help` quick."""

import importlib
from collections.abc import Iterator, Mapping
from typing import Any

import rich_click as click

from basketry import __version__

_NAMES = (
    "inspect",
    "mine",
    "rules",
    "companions",
    "bundles",
    "substitutes",
    "sequences",
    "compare",
    "baskets",
    "recommend",
    "evaluate",
    "export",
    "report",
)


class _Commands(Mapping[str, Any]):
    """Imports only the command that is asked for, because declaring the flags of all takes a while."""

    def __getitem__(self, name: str) -> Any:
        if name not in _NAMES:
            raise KeyError(name)
        return importlib.import_module(f"{__name__}.{name}").command

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


@click.group()
@click.rich_config(
    {
        "max_width": 110,
        "options_table_column_types": ["opt_short", "opt_long", "metavar", "help"],
        "text_paragraph_linebreaks": "\n\n",
        "padding_helptext_first_line": (0, 0, 1, 0),
    }
)
@click.version_option(__version__)
@click.help_option("-h", "--help")
def basketry() -> None:
    """Find what sells together: exact frequent itemsets and association rules, on one machine or on Spark."""


basketry.commands = _Commands()  # type: ignore[assignment]
