from typing import Any

import rich_click as click

from basketry.cli.flags import general


@click.command("export")
@click.argument("result")
@click.option("--table", metavar="NAME", help="The table to write. Default: the last that the result has.")
@click.option("--to", required=True, metavar="FILE", help="A .csv, .jsonl or .xlsx file.")
@click.option("--sort", metavar="MEASURE", help="Put the highest of this column first.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Write only the first N rows.")
@general()
def command(
    result: str, table: str | None, to: str, sort: str | None, limit: int | None, **values: Any
) -> None:
    """Write a table of a result as CSV, JSON Lines or Excel."""
    from basketry.cli.printing import say
    from basketry.output.export import TABLES, export
    from basketry.store.result import open_result

    stored = open_result(result)
    table = table or [name for name in TABLES if stored.has(name)][-1]
    rows = export(stored, table, to, sort, limit, values["overwrite"])
    say(f"Wrote {rows:,} {'' if stored.manifest['exact'] else 'approximate '}{table} to {to}")
