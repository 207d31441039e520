"""The commands and their flags. Each imports its work only when it runs, which keeps `--help` quick."""

import rich_click as click

from basketry import __version__
from basketry.cli.commands import (
    baskets,
    bundles,
    companions,
    compare,
    evaluate,
    export,
    inspect,
    mine,
    recommend,
    report,
    rules,
    sequences,
    substitutes,
)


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


for module in (
    inspect,
    mine,
    rules,
    companions,
    bundles,
    substitutes,
    sequences,
    compare,
    baskets,
    recommend,
    evaluate,
    export,
    report,
):
    basketry.add_command(module.command)
