"""The commands and their flags. Each imports its work only when it runs, which keeps `--help` quick."""

from typing import Any

import rich_click as click

from basketry import __version__
from basketry.cli.flags import flags_of, general, given, taken
from basketry.options import (
    CatalogOptions,
    Connection,
    InputOptions,
    Ranking,
    Request,
    RuleFilter,
    Search,
    Tuning,
)

_LIMITS = ("task_memory", "max_results", "min_results")
_inputs = click.argument("input", nargs=-1)
_result = click.argument("result")


@click.group()
@click.rich_config(
    {"max_width": 110, "options_table_column_types": ["opt_short", "opt_long", "metavar", "help"]}
)
@click.version_option(__version__)
@click.help_option("-h", "--help")
def basketry() -> None:
    """Exact frequent itemsets and association rules on Apache Spark."""


@basketry.command()
@_inputs
@flags_of(Search)
@flags_of(RuleFilter)
@general("Store the result here.")
@flags_of(InputOptions)
@flags_of(CatalogOptions)
@flags_of(Tuning)
@flags_of(Connection)
def mine(input: tuple[str, ...], output: str | None, overwrite: bool, verbose: bool, **values: Any) -> None:
    """Mine itemsets, and rules too when a rule flag is given."""
    connection, request = taken(Connection, values), Request.of(**given(values))
    from basketry.cli import on_spark

    on_spark.mine(list(input), request, on_spark.Setting(connection, verbose, output, overwrite))


@basketry.command()
@_inputs
@general(overwrite=False)
@flags_of(InputOptions)
@flags_of(CatalogOptions, only=("catalog", "level"))
@flags_of(Tuning, only=("task_memory", "seed"))
@flags_of(Connection)
def inspect(input: tuple[str, ...], verbose: bool, **values: Any) -> None:
    """Show how an input is read, and how many itemsets each support would give."""
    connection, reading, naming, tuning = (
        taken(group, values) for group in (Connection, InputOptions, CatalogOptions, Tuning)
    )
    from basketry.cli import on_spark

    on_spark.inspect(list(input), reading, naming, tuning, on_spark.Setting(connection, verbose))


@basketry.command()
@_result
@flags_of(RuleFilter, panel="Which rules")
@flags_of(CatalogOptions, only=("catalog",), panel="Which rules")
@general("Store the itemsets and the new rules here.")
@flags_of(Tuning, only=_LIMITS)
@flags_of(Connection)
def rules(result: str, output: str | None, overwrite: bool, verbose: bool, **values: Any) -> None:
    """Make rules from stored itemsets, without mining again."""
    connection, wanted, naming, tuning = (
        taken(group, values) for group in (Connection, RuleFilter, CatalogOptions, Tuning)
    )
    from basketry.cli import on_spark

    on_spark.rules(result, wanted, naming, tuning, on_spark.Setting(connection, verbose, output, overwrite))


@basketry.command()
@_result
@_inputs
@click.option_panel("One cart")
@click.option(
    "--cart", multiple=True, metavar="ITEM...", help="The cart's items: ids or labels.", panel="One cart"
)
@click.option("--segment", metavar="NAME", help="The cart's segment, after --by.", panel="One cart")
@flags_of(Ranking)
@general("Store the suggestions for every basket of INPUT here.")
@flags_of(InputOptions)
@flags_of(CatalogOptions, only=("catalog", "level", "by"))
@flags_of(Connection)
def recommend(
    result: str, input: tuple[str, ...], cart: tuple[str, ...], segment: str | None, **values: Any
) -> None:
    """Rank items to add to one cart, or to every basket of INPUT."""
    verbose, output, overwrite = (values.pop(name) for name in ("verbose", "output", "overwrite"))
    connection = taken(Connection, values)
    if cart and not output:
        from basketry.cli.one_cart import recommend_for

        # A flag takes one value, so the cart's further items arrive as arguments.
        recommend_for(result, [*cart, *input], segment, taken(Ranking, values))
    elif output and not cart and not segment:
        from basketry.cli import on_spark

        on_spark.recommend(
            result, list(input), given(values), on_spark.Setting(connection, verbose, output, overwrite)
        )
    else:
        raise click.UsageError("Give --cart ITEM... (and --segment) for one cart, or INPUT with -o for many.")


@basketry.command()
@_result
@click.option(
    "--table", metavar="NAME", help="itemsets, rules or recommendations. Default: the last that it has."
)
@click.option("--to", required=True, metavar="FILE", help="A .csv, .jsonl or .xlsx file.")
@click.option("--sort", metavar="MEASURE", help="Put the highest of this column first.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Write only the first N rows.")
@general()
def export(
    result: str, table: str | None, to: str, sort: str | None, limit: int | None, **general: bool
) -> None:
    """Write a table of a result as CSV, JSON Lines or Excel."""
    from basketry.cli.printing import say
    from basketry.output.export import TABLES, export
    from basketry.store.result import open_result

    stored = open_result(result)
    table = table or [name for name in TABLES if stored.has(name)][-1]
    rows = export(stored, table, to, sort, limit, general["overwrite"])
    say(f"Wrote {rows:,} {'' if stored.manifest['exact'] else 'approximate '}{table} to {to}")


@basketry.command()
@_result
@click.option("--to", required=True, metavar="FILE.html", help="The page to write.")
@general()
def report(result: str, to: str, **general: bool) -> None:
    """Write one self-contained HTML page about a result."""
    from basketry.cli.printing import say
    from basketry.output.report import write_report
    from basketry.store.result import open_result

    write_report(open_result(result), to, general["overwrite"])
    say(f"Wrote {to}")
